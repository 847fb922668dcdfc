// The run of error_bars.cpp, kept in a store: `stored_normal STORE DRAWS` begins it or takes it further, and
// `inspect` looks into it. With no arguments it takes 1000 draws in a folder that it then removes.
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <random>
#include <string>

#include <mixwell/io.hpp>
#include <mixwell/mixwell.hpp>

namespace mw = mixwell;
namespace fs = std::filesystem;

int main(int count, char** words) {
  const fs::path scratch = fs::temp_directory_path() / ("normal-" + std::to_string(std::random_device()()));
  const fs::path path = count > 1 ? words[1] : scratch / "run";
  if (count == 1) create_directory(scratch);
  const int draws = count > 2 ? std::stoi(words[2]) : 1000;

  const auto target = mw::density([](double x) { return -(x - 10) * (x - 10) / 2; }, mw::real("x"));
  const mw::random_walk kernel{{.scale = 1, .adapt = false}};
  mw::options options{.chains = 1, .warmup = 0, .draws = draws, .seed = 1, .init = {{"x", 0}}};

  const mw::stop_on_signal signals;  // Ctrl-C saves the run and returns what there is
  options.stop = signals.token();
  options.progress = mw::log_lines{};
  const auto fit = mw::sampler{target, kernel, mw::store{path}, mw::history{}}.run(options);

  const auto saved = mw::load(path);  // in any program, with no model
  std::cout << saved.summary();
  const bool same = saved.draws("x") == fit.draws("x");

  // A store has the draws and their log densities. What was proposed and rejected is in the history alone.
  const auto& history = fit.get<mw::history>();
  mw::trace_plot(history.energy({1}), {"energy"}).save(path.string() + "-energy.svg");
  mw::trace_plot(history.energy_change({1}), {"proposed change"}).save(path.string() + "-change.svg");
  if (count == 1) remove_all(scratch);
  return same ? EXIT_SUCCESS : EXIT_FAILURE;
}
