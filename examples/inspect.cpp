// A command that looks into a store, or into CSV files of draws from any sampler.
#include <algorithm>
#include <charconv>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <map>
#include <optional>
#include <span>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <mixwell/diagnostics/stored/estimators.hpp>
#include <mixwell/io/csv.hpp>
#include <mixwell/io/report.hpp>
#include <mixwell/io/store/load.hpp>

namespace mw = mixwell;

namespace {

constexpr std::string_view usage = R"(usage: inspect COMMAND SOURCE... [OPTION...]

A source is a store, a file of Stan CSV or of plain columns, or - for standard input.

  summary    the table of estimates, and the warnings
  state      every quantity and statistic at one iteration: --range 10, or else the last
  columns    the draws as tidy CSV
  lags       autocorrelations, and the standard error that each cut-off gives
  batches    the standard error by batch means
  report     a page with the summary and plots, as HTML
  trace, histogram, autocorrelation, rank, pairs
             one plot, as SVG
  stan       Stan CSV, a file per chain: --out STEM

  --of NAME          only this variable, element or statistic; may be repeated
  --range RANGE      only these draws, from 1: 10, 51:, 51:1000, or 51:%15 for multiples of 15
  --lags N           the last lag (default 20)
  --length N         draws in a batch (default: chosen from the autocorrelation time)
  --out FILE         write there, not to standard output
  --decimal-comma    1,5 is one and a half
  --header, --no-header
                     whether the first line names the columns, if that is not plain
)";

void require(bool ok, const std::string& complaint) {
  if (!ok) throw std::invalid_argument(complaint);
}

struct request {
  std::vector<std::string> sources, wanted;
  std::optional<mw::iterations> range;
  std::optional<Eigen::Index> lags;
  Eigen::Index length = 0;
  std::string out;
  mw::table_format format;

  explicit request(std::span<char*> words) {
    for (std::size_t i = 0; i < words.size(); ++i) {
      const std::string word = words[i];
      if (!word.starts_with("--")) {
        sources.push_back(word);
      } else if (word == "--decimal-comma") {
        format.decimal_comma = true;
      } else if (word == "--header" || word == "--no-header") {
        format.header = word == "--header";
      } else {
        set(word, ++i < words.size() ? words[i] : "");
      }
    }
    require(!sources.empty(), "name a store or a file, or - for standard input");
  }

 private:
  void set(const std::string& option, const std::string& value) {
    const auto count = [&] {
      Eigen::Index number = 0;
      const char* const end = value.data() + value.size();
      require(std::from_chars(value.data(), end, number).ptr == end && number > 0,
              option + " takes a positive whole number, got '" + value + "'");
      return number;
    };
    if (option == "--of") {
      wanted.push_back(value);
    } else if (option == "--range") {
      range = mw::iterations::parse(value);
    } else if (option == "--lags") {
      lags = count();
    } else if (option == "--length") {
      length = count();
    } else {
      require(option == "--out", "unknown option " + option + "; run inspect alone for the list");
      out = value;
    }
    require(!value.empty(), option + " takes a value");
  }
};

void protect_sources(const request& asked, const std::filesystem::path& written) {
  for (const std::string& source : asked.sources) {
    std::error_code absent;
    require(!std::filesystem::equivalent(source, written, absent),
            "--out would overwrite the source " + source);
  }
}

mw::run_view open(const request& asked) {
  if (asked.sources.size() == 1 && std::filesystem::is_directory(asked.sources[0]))
    return mw::load(asked.sources[0]);
  mw::draws_reader reader;
  for (const std::string& source : asked.sources)
    reader.add(source == "-" ? mw::table(std::cin, asked.format, "standard input")
                             : mw::read_table(source, asked.format));
  return reader.result();
}

std::vector<std::string> labels(const mw::run_view& run) {
  std::vector<std::string> all(run.quantities().size());
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = run.quantities().label(i);
  return all;
}

std::string single_label(const mw::run_view& run) {
  require(run.quantities().size() == 1,
          "choose one quantity, as with --of '" + run.quantities().label(0) + "'");
  return run.quantities().label(0);
}

void print_summary(const mw::run_view& run, const request& /*asked*/, std::ostream& out) {
  // A summary's own first line is about the sampler, of which files say little.
  std::ostringstream table;
  table << run.summary();
  out << mw::describe_run(run) << table.view().substr(table.view().find('\n'));
}

void print_state(const mw::run_view& run, const request& asked, std::ostream& out) {
  const Eigen::Index last = run.record().draws - 1;
  require(last >= 0, "there are no draws yet");
  require(last == 0 || !asked.range, "state shows one iteration, such as --range 10");
  std::size_t width = 16;
  for (const std::string& label : labels(run)) width = std::max(width, label.size());
  const auto print = [&](const std::string& label, const Eigen::MatrixXd& values) {
    out << std::left << std::setw(static_cast<int>(width)) << label << std::right;
    for (Eigen::Index chain = 0; chain < values.cols(); ++chain) out << std::setw(14) << values(last, chain);
    out << '\n';
  };
  out << "Iteration " << run.first() + last << ", a column per chain\n\n";
  for (const std::string& label : labels(run)) print(label, run.draws(label));
  if (!asked.wanted.empty()) return;
  for (const std::string& name : run.statistics()) print(name, run.statistic(name));
}

void print_lags(const mw::run_view& run, const request& asked, std::ostream& out) {
  const Eigen::Index last = asked.lags.value_or(std::min<Eigen::Index>(20, run.record().draws - 1));
  for (const std::string& label : labels(run)) {
    const mw::lag_table table = mw::correlogram(run.draws(label), last);
    out << label << "\n lag  correlation  cumulative   mcse_mean\n";
    for (Eigen::Index lag = 0; lag <= last; ++lag) {
      out << std::setw(4) << lag << std::fixed << std::setprecision(3) << std::setw(13)
          << table.correlation[lag] << std::setw(12) << table.cumulative[lag] << std::defaultfloat
          << std::setw(12) << table.mcse[lag] << '\n';
    }
    out << table.reason << '\n';
  }
}

void print_batches(const mw::run_view& run, const request& asked, std::ostream& out) {
  for (const std::string& label : labels(run)) {
    const Eigen::MatrixXd draws = run.draws(label);
    const mw::batch_estimate found = mw::batch_error(
        draws, {asked.length, asked.length > 0 ? mw::batching::plain : mw::batching::lugsail});
    const std::string_view doubt = found.too_short ? "too few or too short to be sure of" : "";
    out << label << ": " << mw::chain_estimate{.value = draws.mean(), .mcse = found.mcse, .reason = {}}
        << " from " << found.batches << " batches of " << found.length;
    out << (found.too_short || !found.reason.empty() ? "; " : "")
        << (found.reason.empty() ? doubt : found.reason) << '\n';
  }
}

using view = const mw::run_view&;
using command = void (*)(view, const request&, std::ostream&);

const std::map<std::string_view, command> commands{
    {"summary", print_summary},
    {"state", print_state},
    {"lags", print_lags},
    {"batches", print_batches},
    {"columns", [](view run, const request& asked,
                   std::ostream& out) { mw::write_csv(run, out, asked.wanted.empty()); }},
    {"report", [](view run, const request&, std::ostream& out) { out << mw::report_html(run); }},
    {"trace",
     [](view run, const request&, std::ostream& out) { out << mw::trace_plot(run, single_label(run)); }},
    {"histogram",
     [](view run, const request&, std::ostream& out) { out << mw::histogram_plot(run, single_label(run)); }},
    {"autocorrelation",
     [](view run, const request& asked, std::ostream& out) {
       out << mw::autocorrelation_plot(run.draws(0), {single_label(run)}, asked.lags.value_or(0));
     }},
    {"rank",
     [](view run, const request&, std::ostream& out) { out << mw::rank_plot(run, single_label(run)); }},
    {"pairs", [](view run, const request&, std::ostream& out) { out << mw::pairs_plot(run, labels(run)); }},
    {"stan",
     [](view run, const request& asked, std::ostream& out) {
       require(!asked.out.empty(), "stan needs --out STEM");
       std::filesystem::path stem = asked.out;
       if (stem.extension() == ".csv") stem.replace_extension();
       for (std::size_t chain = 1; chain <= run.record().shape.chains; ++chain)
         protect_sources(asked, stem.string() + '_' + std::to_string(chain) + ".csv");
       for (const std::filesystem::path& path : mw::write_stan_csv(run, asked.out))
         out << path.string() << '\n';
     }},
};

void carry_out(const std::string& name, const request& asked) {
  mw::run_view run = open(asked);
  if (asked.range) run = run.over(*asked.range);
  if (!asked.wanted.empty()) run = run.only(asked.wanted);
  if (asked.out.empty() || name == "stan") {
    commands.at(name)(run, asked, std::cout);
    require(std::cout.flush().good(), "cannot write to standard output");
    return;
  }
  protect_sources(asked, asked.out);
  // The file is touched only once the command has succeeded.
  std::ostringstream text;
  commands.at(name)(run, asked, text);
  std::ofstream file(asked.out, std::ios::binary);
  require((file << text.view()).flush().good(), "cannot write " + asked.out);
}

}  // namespace

int main(int count, char** words) {
  std::ios::sync_with_stdio(false);
  const std::string name = count > 1 ? words[1] : "--help";
  if (name == "--help" || name == "-h") {
    std::cout << usage;
    return 0;
  }
  try {
    require(commands.contains(name), "unknown command " + name + "; run inspect alone for the list");
    carry_out(name, request(std::span(words + 2, words + count)));
  } catch (const std::exception& error) {
    std::cerr << "inspect: " << error.what() << '\n';
    return 1;
  }
}
