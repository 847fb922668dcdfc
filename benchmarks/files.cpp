// Writes Stan CSV, then reads and summarises it as `inspect summary` does, beside CmdStan's stansummary.
// Arguments: the path of stansummary, or - for none; and the draws in each of the 4 chains.
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <mixwell/io/report.hpp>

#include "io/made_up.hpp"
#include "support/race.hpp"

namespace mw = mixwell;
namespace bench = mixwell::bench;
namespace fs = std::filesystem;

namespace {

void timed(const char* what, bench::table& table, const auto& work) {
  const auto begin = std::chrono::steady_clock::now();
  work();
  table.add(what, {std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count()});
}

}  // namespace

int main(int count, char** words) {
  const std::string stansummary = count > 1 ? words[1] : "-";
  const int draws = count > 2 ? std::stoi(words[2]) : 100'000;
  const fs::path folder =
      fs::temp_directory_path() / ("mixwell-files-" + std::to_string(std::random_device()()));
  create_directory(folder);
  bench::table table("4 chains of " + std::to_string(draws) + " draws of 10 quantities", {"seconds"});

  const auto made = mw::test::draws_in(mw::test::autoregressive_table(4, draws, 10));
  std::vector<fs::path> files;
  timed("write Stan CSV", table, [&] { files = mw::write_stan_csv(made, folder / "run"); });
  std::ostringstream text;
  timed("read it and summarise", table, [&] { text << mw::read_draws(files).summary(); });
  timed("write the report", table, [&] { mw::write_report(made, folder / "report.html"); });

  int status = 0;
  if (stansummary != "-") {
    // It runs in the folder, so that the shell sees no path but the one that the user typed.
    const std::string command = '"' + fs::absolute(stansummary).string() + "\" run_?.csv > summary.txt";
    const fs::path home = fs::current_path();
    fs::current_path(folder);
    // NOLINTNEXTLINE(bugprone-command-processor): it times another program
    timed("CmdStan's `stansummary`", table, [&] { status = std::system(command.c_str()); });
    fs::current_path(home);
  }
  remove_all(folder);
  return status == 0 ? 0 : 1;
}
