// Messages, and the one way in which bad settings are refused.
#pragma once

#include <initializer_list>
#include <locale>
#include <sstream>
#include <stdexcept>
#include <string>

#include <mixwell/core/abi.hpp>

// Rejecting a proposal, and noticing a broken density, both rest on NaN and infinity.
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) || \
    defined(__ASSOCIATIVE_MATH__) || defined(_M_FP_FAST)
#error "mixwell needs NaN, infinity and exact rounding: compile without -ffast-math, -Ofast and their parts"
#endif

namespace mixwell::inline MIXWELL_ABI::detail {

/// Anything printable, with its type forgotten, so that each message costs the compiler next to nothing.
class printable {
 public:
  template <class T>
  printable(const T& value)  // NOLINT(google-explicit-constructor)
      : value_(static_cast<const void*>(&value)),
        print_([](std::ostream& out, const void* held) { out << *static_cast<const T*>(held); }) {}
  printable(const char* text)  // NOLINT(google-explicit-constructor)
      : value_(text),
        print_([](std::ostream& out, const void* held) { out << static_cast<const char*>(held); }) {}

  void print(std::ostream& out) const { print_(out, value_); }

 private:
  const void* value_;
  void (*print_)(std::ostream&, const void*);
};

[[nodiscard, gnu::noinline]] inline std::string joined(std::initializer_list<printable> parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  for (const printable& part : parts) part.print(text);
  return text.str();
}

[[noreturn, gnu::noinline]] inline void throw_invalid(std::initializer_list<printable> parts) {
  throw std::invalid_argument(joined(parts));
}

/// The parts, printed one after another, the same under every locale.
template <class... Parts>
[[nodiscard]] std::string message(const Parts&... parts) {
  return joined({parts...});
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw_invalid({parts...});
}

/// Throws `std::invalid_argument` unless `ok`. The message is put together only then.
template <class... Parts>
void require(bool ok, const Parts&... parts) {
  if (!ok) [[unlikely]] {
    refuse(parts...);
  }
}

}  // namespace mixwell::inline MIXWELL_ABI::detail
