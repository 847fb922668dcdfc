// Times the kernel MIXWELL_KERNEL of cases.hpp against the expert, and prints a line of CSV for each cell.
// Both sides keep the mean and variance of every coordinate, on one core. An argument chooses one dimension.
//
// With MIXWELL_BRIEF, for the builds with narrower registers, it times only eight chains that run in lanes.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iostream>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include <mixwell/mixwell.hpp>

#include "../support/race.hpp"
#include "cases.hpp"

namespace mw = mixwell;
namespace bench = mixwell::bench;
using bench::cases::kind;

namespace {

constexpr bool brief = MIXWELL_BRIEF;

/// Compiled for packs of eight alone, which is what eight chains run in anyway.
template <class Kernel>
struct narrow : Kernel {
  static constexpr bool narrow_only = true;
};

struct entry {
  std::string label;
  int chains, moved;  ///< for `ensemble` a transition moves more than its column says
  std::function<void(std::int64_t)> take_steps;
  std::function<double()> first_mean;
};

template <class Case>
entry by_hand(const std::string& label, auto chain) {
  std::size_t observed = chain.x.size();
  if constexpr (requires { Case::observed; }) observed = Case::observed;
  struct run {
    decltype(chain) transition;
    std::vector<double> sums, squares = sums;
    hand_written::generator random{1};
    double count = 0;
  };
  const auto kept = std::make_shared<run>(run{chain, std::vector<double>(observed)});
  const auto take_steps = [kept](std::int64_t steps) {
    // In local variables the generator and the chain's scalars can stay in registers.
    run own = std::move(*kept);
    hand_written::generator random = own.random;
    for (std::int64_t step = 0; step < steps; ++step) {
      own.transition(random);
      for (std::size_t k = 0; k < own.sums.size(); ++k) {
        const double x = own.transition.x[k];
        own.sums[k] += x;
        own.squares[k] += x * x;
      }
    }
    own.random = random;
    own.count += static_cast<double>(steps);
    *kept = std::move(own);
  };
  return {label, 1, 1, take_steps, [kept] { return kept->sums[0] / kept->count; }};
}

template <class Case, class Target>
void add_chains(const char* label, const Target& target, const auto& kernel, const bench::signal_model& model,
                std::vector<entry>& entries) {
  const mw::sampler sampler{target, kernel, mw::moments{}};
  mw::options options{.warmup = 0, .thin = 1, .seed = 1, .threads = 1};
  if constexpr (mw::continuous_target<Target>) options.init = {{"x", model.start}};
  constexpr bool walkers = requires { Case::walkers(model); };
  for (const int chains : brief || walkers ? std::vector{8} : std::vector{1, 8, 64}) {
    int moved = chains;
    if constexpr (walkers) moved = Case::walkers(model);
    options.chains = moved;
    const auto live = std::make_shared<decltype(sampler.start(options))>(sampler.start(options));
    entries.push_back({label, chains, moved, [live](std::int64_t steps) { live->draw(steps); },
                       [live] { return live->result().template get<mw::moments>().mean()[0]; }});
  }
}

/// Finds how many steps take a few milliseconds.
bench::rival calibrated(const entry& given, std::size_t index) {
  std::int64_t steps = 1;
  for (;; steps *= 2) {
    const auto begin = std::chrono::steady_clock::now();
    given.take_steps(steps);
    if (std::chrono::steady_clock::now() - begin > std::chrono::microseconds(1500)) break;
  }
  return {std::to_string(index), static_cast<double>(steps * given.moved),
          [&given, steps] { given.take_steps(steps); }};
}

template <class Case>
void compare(const bench::signal_model& model) {
  std::vector<entry> entries;
  std::apply([&](const auto&... each) { (entries.push_back(by_hand<Case>("expert", each)), ...); },
             Case::experts(model));
  const std::size_t experts = entries.size();
  Case::samplers(model, [&]<kind Kind>(bench::cases::as<Kind>, auto target, const auto& kernel) {
    // A custom state is moved by a function of doubles.
    const char* const label =
        std::array{"formula", "auto", "double", "double"}[static_cast<std::size_t>(Kind)];
    if constexpr (!brief || Kind == kind::state) {
      add_chains<Case>(label, target(), kernel, model, entries);
    } else if constexpr (Kind != kind::doubles) {
      add_chains<Case>(label, target(), narrow<std::remove_cvref_t<decltype(kernel)>>{kernel}, model,
                       entries);
    }
  });

  std::vector<bench::rival> rivals;
  for (const entry& each : entries) rivals.push_back(calibrated(each, rivals.size()));
  auto ns = bench::race(rivals, 0.001);
  const double expert = std::min(ns["0"], ns[std::to_string(experts - 1)]);
  for (std::size_t i = experts; i < entries.size(); ++i) {
    // Where the runs are long enough to tell, both sides must have sampled the same distribution.
    mw::detail::require(model.size > 1 || std::abs(entries[i].first_mean() - entries[0].first_mean()) < 0.05,
                        "the library and the expert disagree about the mean");
    std::cout << entries[i].label << ',' << entries[i].chains << ',' << model.size << ','
              << (model.counts.empty() ? "cheap" : "counts") << ',' << expert << ',' << ns[std::to_string(i)]
              << '\n';
  }
}

template <class Case>
void sweep(const std::vector<int>& dimensions) {
  for (const int dimension : dimensions) {
    if constexpr (requires { Case::most_dimensions; }) {
      if (dimension > Case::most_dimensions) continue;
    }
    compare<Case>({dimension, false});
    if constexpr (!requires { Case::without_counts; }) compare<Case>({dimension, true});
  }
}

}  // namespace

int main(int count, char** arguments) {
  sweep<bench::cases::MIXWELL_KERNEL>(count > 1 ? std::vector{std::stoi(arguments[1])}
                                                : std::vector{1, 10, 100, 1000});
}
