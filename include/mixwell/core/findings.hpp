// What the parts of a run have to tell the user.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <string>
#include <vector>

#include <mixwell/core/error.hpp>

namespace mixwell::inline MIXWELL_ABI {

struct dynamics_report;
struct ladder_report;

/// How often one part of a compound kernel accepted, over all chains after warm-up.
struct part_acceptance {
  std::string name;  ///< such as `slice`, or `in_turn/slice` for a part of a part
  double rate;       ///< NaN if it took no step
};

/// A warning or note is a sentence or two in plain words that says what to try.
struct findings {
  std::vector<std::string> warnings;  ///< cast doubt on the result
  std::vector<std::string> notes;     ///< do not, such as remarks on speed
  std::vector<part_acceptance> parts = {};
  std::string method = {};       ///< lines for the summary's heading, each after a newline
  std::int64_t divergences = 0;  ///< judged later, beside the ESS
  std::shared_ptr<const dynamics_report> dynamics = {};  ///< of the first gradient kernel
  std::shared_ptr<const ladder_report> ladder = {};      ///< of `tempering`
  bool misses_mass = false;  ///< some lies nearer to a bound than a double can show

  /// Each prints its parts one after another.
  void warn(const auto&... text) { add(warnings, {text...}); }
  void note(const auto&... text) { add(notes, {text...}); }

 private:
  [[gnu::noinline]] static void add(std::vector<std::string>& list,
                                    std::initializer_list<detail::printable> text) {
    list.push_back(detail::joined(text));
  }
};

}  // namespace mixwell::inline MIXWELL_ABI
