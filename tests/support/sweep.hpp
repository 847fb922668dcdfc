// Drives a bare tape, as a target's gradient does.
#pragma once

#include <cstddef>

#include <mixwell/autodiff/taped.hpp>

namespace mixwell::test {

/// Records `evaluate()` and sweeps it, again for as long as the tape has to make room. False if it then
/// fails.
template <class T>
[[nodiscard]] bool sweep_whole(detail::tape<T>& tape, std::size_t inputs, const auto& evaluate) {
  for (;;) {
    tape.reset(inputs, detail::tape<T>::keep_all);
    const taped<T> result = evaluate();
    const detail::sweep_outcome outcome = tape.sweep(result.node(), result.scale(), typename T::mask(true));
    if (outcome != detail::sweep_outcome::more_room_made) return outcome == detail::sweep_outcome::done;
  }
}

}  // namespace mixwell::test
