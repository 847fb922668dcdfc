// Tables, draws, exports, plots and the report, on draws that come from no sampler.
#include <algorithm>
#include <clocale>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <locale>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "io/any_text.hpp"
#include "support/catch.hpp"
#include "support/data.hpp"

namespace mw = mixwell;
namespace fs = std::filesystem;
using mw::test::autoregressive_table;
using mw::test::draws_in;

namespace {

mw::table table_in(const std::string& text, const mw::table_format& format = {}) {
  std::istringstream in(text);
  return mw::table(in, format);
}

std::vector<double> listed(const Eigen::MatrixXd& values) {
  return {values.data(), values.data() + values.size()};
}

std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

struct scratch_folder {
  fs::path path = fs::temp_directory_path() / ("mixwell io " + std::to_string(std::random_device()()));
  scratch_folder() { create_directory(path); }
  ~scratch_folder() { remove_all(path); }
};

}  // namespace

TEST_CASE("tables as people save them give the same numbers") {
  for (const char* text : {"x,y\n1.5,2\n-3,4e2\n",
                           "x,y\r\n1.5,2\r\n-3,4e2",
                           "x,y\r1.5,2\r-3,4e2\r",
                           "\xEF\xBB\xBFx,y\n1.5,2\n-3,400\n",
                           "x\ty\n1.5\t2\n-3\t400\n",
                           "  x   y\n 1.5 \t 2\n  -3  400 \n",
                           "x;y\n1.5;2\n-3;400\n",
                           "x|y\n1.5|2\n-3|400\n",
                           "x , y\n1.5 ,\t+2\n-3, 4E+2\n",
                           "\"x\",\"y\"\n\"1.5\",\"2\"\n\"-3\",\"400\"\n",
                           "\"\",\"x\",\"y\"\n\"a\",1.5,2\n\"b\",-3,400\n",
                           "\"x\" \"y\"\n\"7\" 1.5 2\n\"9\" -3 400\n",
                           "x y\n1 1.5 2\n2 -3 400\n",
                           ",x,y\n0,1.5,2\n1,-3,400\n",
                           "\n\nx,y\n\n1.5,2\n  \n-3,400\n,\n\n",
                           "Run 3 of 4\nx,y\n1.5,2\n-3,400\n",
                           "Run 3 of 4\nx y\n1.5 2\n-3 400\n",
                           "Title,,\n,,\nx,y,\n1.5,2,\n-3,400,\n",
                           "sep=;\nx;y\n1.5;2\n-3;400\n",
                           "# note\nx,y\n1.5,2\n# more\n-3,400\n"}) {
    INFO(text);
    const mw::table read = table_in(text);
    CHECK(read.names() == std::vector<std::string>{"x", "y"});
    CHECK(listed(read.matrix({"x", "y"})) == std::vector{1.5, -3., 2., 400.});
  }
  CHECK(listed(table_in("x;y\n1,5;2\n", {.decimal_comma = true})["x"]) == std::vector{1.5});
  CHECK(listed(table_in("1 2\n3 4\n")["V2"]) == std::vector{2., 4.});
  CHECK(listed(table_in("0,1\n0.5,2\n", {.header = true})["1"]) == std::vector{2.});
  CHECK(listed(table_in("0,1\n0.5,2\n", {.header = false})["V2"]) == std::vector{1., 2.});
  CHECK(listed(table_in("day,inf\n1,7\n")["inf"]) == std::vector{7.});
  CHECK(listed(table_in("name,y\n\"a, b\",1\nc,2\n")["y"]) == std::vector{1., 2.});
  CHECK_THROWS_WITH(table_in("x\n1\n")["z"], mentions("no column 'z'; it has 'x'"));
}

TEST_CASE("a line may end anywhere in the reader's blocks") {
  for (int padding = 0; padding < 4; ++padding) {
    std::string text = std::string(padding, ' ') + "x\r\n";
    for (int i = 0; i < 30'000; ++i) text += "1\r\n";
    CHECK_THROWS_WITH(draws_in(text + "oops\r\n"), mentions("line 30002: column 'x' has 'oops'"));
  }
}

TEST_CASE("what is damaged or ambiguous is refused with the line and the cause") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "no rows"},
      {"x,y\n", "line 1: there are no rows"},
      {"x,y\n1,2\n3\n", "line 3: there are 1 fields, but the table has 2"},
      {"x,y\n1,2\n3,4,5\n", "line 3: there are 3 fields"},
      {"x,y\n1,2\n#NUM!,4\n", "line 3: column 'x' has '#NUM!'"},
      {"x,y\n1,(2)\n3,(4)\n", "line 2: column 'y' has '(2)'"},
      {"x\n1.2.3\n4\n", "line 2: column 'x' has '1.2.3'"},
      {"x\n1\n1e999\n", "line 3: column 'x' has '1e999'"},
      {"x\n1,5\n7,25\n", "if commas are decimal marks, set decimal_comma"},
      {"x\nmissing\n1\n2\n", "line 2: 'missing' and line 1 could both name the columns"},
      {"A title\n5,2\n3,4\n", "line 1: 'A title' has 1 filled fields, but the rows below have 2"},
      {"lp__,draw__\n1,2\n", "every column is an index or a statistic"},
      {"x,x\n1,2\n", "line 1: two columns are called 'x'"},
      {std::string("x\0\n\0", 4), "line 1: there is a zero byte"},
      {std::string(1 << 20, ',') + "1\n", "1048576 columns at most"},
      {"chain,x\n1,1\n1,2\n2,3\n", "chain 2 has 1 draws, but chain 1 has 2"},
      {"draw,x\n1,1\n1,2\n", "two rows of chain 1 have draw = 1"},
      {"chain,x\n0.5,1\n", "not a whole number"},
      {"# method = optimize\nlp__,x\n1,2\n", "the method is 'optimize'"},
      {"# num_samples = 2\nlp__,x\n1,2\n3,4.1", "line 4: the file ends in this row"},
      {"# num_samples = 1\nlp__,x\n1,2\n3,4\n", "there are 2 rows, but its settings make 1"},
      {"# num_samples = 1e30\nlp__,x\n1,2\n", "num_samples must be from 0"}};
  for (const auto& [text, cause] : cases) CHECK_THROWS_WITH(draws_in(text), mentions(cause));
  CHECK_THROWS_WITH(draws_in("x;y\n1.234;2\n", {.decimal_comma = true}),
                    mentions("but decimal_comma is set"));
  CHECK_THROWS_WITH(mw::read_draws({"absent 1.csv", "absent 2.csv"}),
                    mentions("absent 1.csv: there is no such file"));
}

TEST_CASE("indices order the draws, and the sizes that a file claims are only compared") {
  const auto shuffled = draws_in("chain,draw,x\n10,1,4\n9,1,2\n10,0,3\n9,0,1\n");
  CHECK(listed(shuffled.draws("x")) == std::vector{1., 2., 3., 4.});
  CHECK(shuffled.record().shape.chains == 2);

  CHECK_THAT(draws_in("x,remark\n1,fine\n2,\n").notes()[0], mentions("no numbers: 'remark'"));

  const auto claimed = draws_in("# num_samples = 1000000000000\nlp__,a.2,b.999999999.999999999\n1,2,3\n");
  CHECK(claimed.quantities().size() == 2);
  CHECK(claimed.draws("a[2]")(0) == 2);
  CHECK_THAT(claimed.warnings()[0], mentions("999999999999 rows are missing"));

  const auto warm = draws_in(
      "A title\n# num_samples = 3\n# num_warmup = 3\n# save_warmup = true\n# thin = 2\n"
      "lp__,divergent__,x\n0,1,9\n0,1,9\n# Adaptation terminated\n0,0,1\n0,1,2\n");
  CHECK(listed(warm.draws("x")) == std::vector{1., 2.});
  CHECK(warm.record().found.divergences == 1);
}

TEST_CASE("columns of indices and Stan's statistics are recognized in any letter case") {
  for (const std::string header : {".CHAIN,.Iteration", "Chain,Iteration", "CHAIN__,draw__"}) {
    INFO(header);
    const auto fit = draws_in(header + ",DIVERGENT__,x\n1,2,1,2\n1,1,0,1\n2,1,0,3\n2,2,0,4\n");
    CHECK(fit.quantities().size() == 1);
    CHECK(fit.draws("x").cols() == 2);
    CHECK(listed(fit.draws("x")) == std::vector{1., 2., 3., 4.});
    CHECK(fit.record().found.divergences == 1);
  }
  CHECK(draws_in(".chain,.CHAIN\n1,5\n1,6\n").quantities().label(0) == ".CHAIN");
  CHECK(std::isnan(draws_in("x,y\n1,2\n,4\n").draws("x")(1)));
  CHECK(draws_in("x,label\n1,NA\n2,a\n").quantities().size() == 1);
}

TEST_CASE("warm-up rows are dropped, and only they, whichever interface of Stan wrote the file") {
  const std::string rstan = "# Sample generated by Stan\n# iter=7\n# warmup=3\n# thin=2\n";
  const std::string cmdstan =
      "# stan_version_major = 2\n# method = sample\n"
      "# num_samples = 2\n# num_warmup = 2\n# algorithm = hmc (Default)\n";
  const std::string header = "lp__,stepsize__,x\n";
  const std::string warmup = "0,1,8\n0,1,9\n";
  const std::string marker =
      "# Adaptation terminated\n# Diagonal elements of inverse mass matrix:\n# 1, 1, 1\n";
  const std::string draws = "0,1,1\n0,1,2\n";
  const std::string footer = "# \n#  Elapsed Time: 0 seconds (Warm-up)\n";
  const std::vector<std::string> files{
      rstan + "# save_warmup=1\n" + header + warmup + marker + draws + footer,
      rstan + "# save_warmup=0\n" + header + warmup + marker + draws,
      rstan + "# save_warmup=1\n" + header + marker + draws,
      rstan + "# save_warmup=1\n" + header + warmup + draws,
      rstan + "# save_warmup=0\n" + header + draws + footer,
      rstan + "# save_warmup=1\n# sampler_t=Fixed_param\n" + header + draws,
      cmdstan + "# save_warmup = 1\n" + header + warmup + marker + draws,
      cmdstan + "# save_warmup = 1\n" + header + warmup + draws,
      cmdstan + "# save_warmup = 0\n" + header + draws,
      cmdstan + "# save_warmup = 1\nlp__,accept_stat__,x\n" + draws,  // the automatic fixed_param of 2.27
      cmdstan + "# save_warmup = 1\na,b,x\n" + warmup + marker + draws,
      header + warmup + marker + draws};
  for (const std::string& text : files) {
    INFO(text);
    const auto fit = draws_in(text);
    CHECK(listed(fit.draws("x")) == std::vector{1., 2.});
    CHECK(fit.record().found.warnings.empty());
  }
  CHECK(draws_in(files[0]).record().warmup == 3);
  CHECK_THAT(draws_in(rstan + header + warmup + marker + "0,1,1\n").warnings().at(0),
             mentions("1 rows are missing"));
  CHECK_THROWS_WITH(draws_in(rstan + header + warmup), mentions("all 2 rows are from warm-up"));
  CHECK_THROWS_WITH(draws_in(header + marker + draws + marker + draws), mentions("occurs twice"));
}

TEST_CASE("the output of Stan's optimizers and approximations is not read as a chain") {
  for (const std::string start :
       {"# method = laplace\nlog_p__,log_q__", "log_p__,log_q__", "lp__,log_g__", "lp_approx__,lp__",
        "# stan_version_major = 2\n# method = log_prob\na,b", "# Point Estimate Generated by Stan\nlp__,a",
        "# Sample generated by Stan (Variational Bayes)\nlp__,a"}) {
    INFO(start);
    CHECK_THROWS_WITH(draws_in(start + ",x\n0,1,2\n0,2,3\n"), mentions("these are not Markov chains"));
  }
  CHECK(draws_in("# stan_version_major = 2\n# method = generate_quantities\nx\n1\n2\n").record().draws == 2);
  CHECK(draws_in("# method = my own\nx\n1\n2\n").record().draws == 2);
}

TEST_CASE("CmdStan's files give stansummary's numbers") {
  const auto expected_path = mw::test::data_file("stan-output/stansummary.csv");
  if (!expected_path) return;
  std::vector<fs::path> files;
  for (const char* chain : {"1", "2", "3", "4"})
    files.push_back(expected_path->parent_path() / (std::string("eight_schools_") + chain + ".csv"));
  const auto fit = mw::read_draws(files);
  const mw::table expected = mw::read_table(*expected_path);
  REQUIRE(fit.quantities().size() == 18);
  CHECK(fit.quantities().variables().size() == 4);
  for (std::size_t i = 0; i < 18; ++i) {
    const auto row = static_cast<Eigen::Index>(7 + i);
    CHECK(fit.row(i).mean == Approx(expected["Mean"][row]).epsilon(1e-6));
    CHECK(fit.row(i).ess_bulk == Approx(expected["ESS_bulk"][row]).epsilon(1e-3));
    CHECK(fit.row(i).rhat == Approx(expected["R_hat"][row]).epsilon(1e-5));
  }
  CHECK(fit.acceptance_rate() == Approx(expected["Mean"][1]).epsilon(1e-6));
}

TEST_CASE("a field is a number only if all of it is a decimal that a double can hold") {
  using mw::detail::csv::to_number;
  const std::string locale = GENERATE("C", "de_DE.UTF-8");
  if (std::setlocale(LC_NUMERIC, locale.c_str()) == nullptr) WARN(locale + " is not installed");
  CHECK((to_number("-Infinity") == -HUGE_VAL && std::isnan(to_number("-nan(ind)").value_or(0))));
  CHECK(!to_number("1.5", true));
  CHECK((to_number("+.5") == 0.5 && to_number("-1e-2") == -0.01 && to_number("1,5", true) == 1.5));
  for (const char* text : {"", "+", "+-1", "1e", "1.5.", "1,5", " 1", "\v1", "0x10", "1e999", "1e-999"}) {
    INFO(text);
    CHECK(!to_number(text));
  }
  std::setlocale(LC_NUMERIC, "C");
}

TEST_CASE("awkward doubles survive both exports under a decimal-comma locale") {
  struct commas : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] char do_thousands_sep() const override { return '.'; }
    [[nodiscard]] std::string do_grouping() const override { return "\1"; }
  };
  const scratch_folder folder;
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new commas));
  const auto fit =
      draws_in("x\n1000000.1234567891\ninf\n-Inf\n1.5e-322\n100000\n1e300\n0.1\n-0\n1\n2\nNaN\n");
  mw::write_csv(fit, folder.path / "tidy.csv");
  const auto stan = mw::read_draws(mw::write_stan_csv(fit, folder.path / "run"));
  const auto tidy = mw::read_draws(folder.path / "tidy.csv");
  std::locale::global(before);
  for (const auto& back : {stan, tidy}) {
    std::vector<double> values = listed(back.draws("x"));
    CHECK(std::isnan(values.back()));
    values.pop_back();
    CHECK(values ==
          std::vector{1000000.1234567891, HUGE_VAL, -HUGE_VAL, 1.5e-322, 1e5, 1e300, 0.1, 0., 1., 2.});
    CHECK(mw::run_view(back).statistics().empty());
  }
  CHECK_THROWS_WITH(mw::write_csv(fit, folder.path / "absent" / "tidy.csv"), mentions("cannot write"));
  if (fs::exists("/dev/full")) CHECK_THROWS_WITH(mw::write_csv(fit, "/dev/full"), mentions("cannot write"));
}

TEST_CASE("in Stan CSV values follow their labels, and the rows agree with the settings") {
  std::string header = R"("m[1,1]","m[2,1]","m[3,1]","m[1,2]","m[2,2]","m[3,2]")";
  std::string row = "11,21,31,12,22,32";
  for (int i = 1; i <= 12; ++i) {
    header += ",v[" + std::to_string(i) + ']';
    row += ',' + std::to_string(i);
  }
  for (int i = 0; i < 250; ++i) header += '\n' + row;
  const scratch_folder folder;
  const auto paths =
      mw::write_stan_csv(mw::run_view(draws_in(header)).over({.every = 4}), folder.path / "run.csv");
  REQUIRE(paths == std::vector{folder.path / "run_1.csv"});
  CHECK_THAT(contents(paths[0]), mentions("energy__,m.1.1,m.2.1,m.3.1,m.1.2,") && mentions("v.9,v.10,") &&
                                     mentions("num_samples = 248\n"));
  const auto back = mw::read_draws(paths);
  CHECK(back.record().draws == 62);
  CHECK(back.record().thin == 4);
  CHECK(back.record().warmup == 0);
  CHECK_THAT(contents(paths[0]), mentions("num_warmup = 1\n"));
  CHECK(back.record().found.warnings.empty());
  CHECK(back.quantities().variables() == std::vector<mw::variable>{{"m", {3, 2}, 0}, {"v", {12}, 6}});
  CHECK(back.draws("m[3,1]")(0) == 31);
  CHECK(back.draws("v[10]")(61) == 10);
}

TEST_CASE("names stay text") {
  const auto fit = draws_in(
      "\"=cmd|' /C "
      "calc'!A0\",\"<script>&\"\"\",../up,log.sigma,log_sigma,\xFF\xCE\xB8\n1,2,3,4,5,6\n2,3,4,5,6,7\n");
  std::ostringstream tidy;
  mw::write_csv(fit, tidy);
  CHECK_THAT(tidy.str(), mentions(R"(.draw,"'=cmd|' /C calc'!A0","<script>&""","../up")"));
  CHECK(draws_in(tidy.str()).quantities().variables() == fit.quantities().variables());

  const scratch_folder folder;
  CHECK_THAT(contents(mw::write_stan_csv(fit, folder.path / "run")[0]),
             mentions(",x_cmd____C_calc__A0,x_script_,x___up,log_sigma_2,log_sigma,"));
  const std::string page = mw::report_html(fit, {.title = "</title><script>"});
  CHECK_THAT(page, mentions("&#60;script&#62;&#38;&#34;") && mentions("&#65533;\xCE\xB8") &&
                       !mentions("<script") && !mentions("\xFF"));
}

TEST_CASE("a view chooses draws and columns, and summarises those") {
  const auto fit = draws_in(autoregressive_table(2, 1000, 3));
  const mw::run_view part = mw::run_view(fit).over(mw::iterations::parse("51:%15")).only({"x[2]", "lp"});
  CHECK(part.record().draws == 63);
  CHECK(part.draws("x[2]")(1, 1) == fit.draws("x[2]")(74, 1));
  CHECK(part.summary()["x[2]"].mean == fit.over({51, {}, 15}).expectation("x[2]").value);
  CHECK(part.summary()["lp"].q95 < 0);
  std::ostringstream text;
  mw::write_csv(part, text, false);
  CHECK_THAT(text.str(), mentions("\"lp\"\n1,60,1,") && mentions("\n2,990,126,"));
  CHECK_THROWS_WITH(part.only({"y"}), mentions("unknown name 'y'"));
}

TEST_CASE("plots show what is in the draws") {
  namespace drawing = mw::detail::drawing;
  const auto fit = draws_in(autoregressive_table(4, 5000, 2));
  Eigen::MatrixXd x = fit.draws("x[1]");

  const auto divergences = static_cast<std::size_t>(fit.record().found.divergences);
  const std::string pairs = mw::pairs_plot(fit, {"x[1]", "x[2]"}).text;
  const std::size_t marked = pairs.find("class='divergent'");
  CHECK(divergences > 50);
  CHECK(occurrences(pairs.substr(marked, pairs.find("</g>", marked) - marked), "h0") == divergences);

  // Weights exp(x) move a standard normal to a mean of 1.
  Eigen::MatrixXd weights = x;
  for (Eigen::Index i = 0; i < x.size(); ++i) weights(i) = std::exp(x(i));
  const mw::histogram_bins bins = drawing::binned(x, weights);
  double mean = 0;
  for (std::size_t i = 0; i < bins.size(); ++i) mean += bins.centre(i) * bins.weight(i) / bins.total();
  CHECK(mean == Approx(1).margin(0.15));
  CHECK(occurrences(mw::histogram_plot(x, {}, {weights, [](double) { return 0.2; }}).text, "<path") ==
        occurrences(mw::histogram_plot(x).text, "<path") + 1);
  CHECK_THROWS_WITH(mw::histogram_plot(x, {}, {.weights = Eigen::MatrixXd(2, 2)}),
                    mentions("2 by 2 weights"));

  Eigen::MatrixXd ties(4, 2);
  ties << 0, 0, 0, 1, 0, 1, 1, 1;
  CHECK(listed(drawing::rank_shares(ties, 4)) == std::vector{1.5, 1.5, 0.5, 0.5, 0.5, 0.5, 1.5, 1.5});

  Eigen::MatrixXd many = Eigen::MatrixXd::Zero(2, 40);
  many(0, 17) = 1;
  CHECK(drawing::shown_chains(many).back() == 17);

  x(2501, 3) = 1000;
  x(7, 0) = NAN;
  CHECK_THAT(mw::trace_plot(x).text, mentions(">1000</text>") && mentions("1 not finite"));
  CHECK_THAT(mw::trace_plot(Eigen::Vector2d(1e9, 1e9 + 0.01)).text,
             mentions(">+1000000000<") && mentions(">0.01<"));
}

TEST_CASE("the report stays small, and finds the one bad quantity of a thousand") {
  std::string text = autoregressive_table(4, 150, 1000, 0);
  text.replace(text.find("lp__"), 4, "drift");
  // Each draw of the first column gains the digits of its chain.
  for (std::size_t at = text.find('\n'); at + 1 < text.size(); at = text.find('\n', at + 1))
    text.insert(at + 4, 1, text[at + 1]);
  const std::string page = mw::report_html(draws_in(text));
  CHECK(page.size() < 1'500'000);
  CHECK_THAT(page, mentions("<figure id=q0><h3>drift") && mentions("All 1001 quantities") &&
                       mentions("class=warning"));
  CHECK(occurrences(page, "<figure id=") == 20);
  CHECK(occurrences(page, "http") == occurrences(page, "<svg xmlns='http") + occurrences(page, "http-equiv"));

  const std::string sound = mw::report_html(draws_in(autoregressive_table(4, 50'000, 1)));
  CHECK(sound.size() < 200'000);
}

TEST_CASE("any change to a file is refused by name, or read into draws that export and plot") {
  const std::vector<std::string> pieces{",",    ";",     "\t",  " ", "\"", "\n", "\r", "#", ".",    "-", "1",
                                        "e308", "e-320", "nan", "[", "]",  "__", "=",  "'", "\xFF", ""};
  std::set<fs::path> seeds;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::path(__FILE__).parent_path() / "seeds"))
    seeds.insert(entry.path());
  REQUIRE(seeds.size() == 4);
  std::mt19937 rng(1);
  int accepted = 0;
  for (const fs::path& seed : seeds) {
    const std::string clean = contents(seed);
    REQUIRE(mw::test::check_any_text(clean, {}));
    for (int trial = 0; trial < 400; ++trial) {
      std::string text = clean;
      for (int change = 0; change <= trial % 3; ++change) {
        const std::size_t at = rng() % text.size();
        const std::size_t length = rng() % 3;
        text.replace(at, length, pieces[rng() % pieces.size()]);
      }
      INFO(text);
      accepted += mw::test::check_any_text(text, {}) ? 1 : 0;
    }
  }
  CHECK(accepted > 200);
  CHECK(accepted < 1400);
}

TEST_CASE("a copied chain, a stray line under the header and a column of chains are not overlooked") {
  std::istringstream twice("chain,lp__,mu\n1,-1,0.5\n1,-2,0.7\n2,-1,0.5\n2,-2,0.7\n");
  const auto fit = mw::read_draws(twice);
  CHECK(fit.draws("mu").cols() == 2);
  CHECK_THAT(fit.warnings().at(0), mentions("chain 2 is a copy"));
  CHECK_THROWS_WITH(table_in("x,y,z\nerror\n1,2,3\n3,4,5\n"), mentions("line 2: ") && mentions("'error'"));
}
