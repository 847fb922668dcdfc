// What is saved of a user's types that have no `serialize`.
#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <mixwell/kernel/moves.hpp>
#include <mixwell/target/custom_state.hpp>

#include "support/catch.hpp"

namespace mw = mixwell;

namespace {

template <class Member>
struct holder {
  int flags : 3;
  int table[100];  // NOLINT(*-avoid-c-arrays): a member after a built-in array must be found too
  Member member;
};

using mw::detail::contains_pointer;
static_assert(contains_pointer<holder<const double*>>());
static_assert(contains_pointer<holder<int&>>());
static_assert(contains_pointer<holder<void (*)()>>());
static_assert(contains_pointer<holder<std::array<holder<int*>, 2>>>());
static_assert(contains_pointer<holder<std::optional<int*>>>());
static_assert(contains_pointer<holder<std::span<int>>>());
static_assert(contains_pointer<holder<std::string_view>>());
static_assert(contains_pointer<holder<std::vector<int>::iterator>>());
static_assert(contains_pointer<holder<std::reference_wrapper<int>>>());
static_assert(!contains_pointer<holder<std::optional<std::array<holder<double>, 2>>>>());
static_assert(!contains_pointer<holder<mw::lanes<mw::narrow_width>>>());

}  // namespace

TEST_CASE("loading a mutable move restores its counter, and leaves its references alone") {
  const auto target = mw::custom_state(0, mw::observable{"sum", [](int sum) { return sum; }});
  typename decltype(target)::view<mw::lanes<1>> view(target, {.slots = 1, .chains = 1});
  mw::generator random(1);
  view.start(random);
  const auto make_mover = [&view](int& last_count) {
    const auto update = [&last_count, count = 0](int& /*sum*/, mw::attempt& /*attempt*/) mutable {
      last_count = ++count;
    };
    return mw::make_mover(mw::updates(3, update), view);
  };
  int saved_count = 0;
  auto saved = make_mover(saved_count);
  saved.step(view, random);
  mw::archive saving;
  saving(saved);
  const std::vector<std::byte> bytes = std::move(saving).bytes();

  int loaded_count = 0;
  auto loaded = make_mover(loaded_count);
  mw::archive loading(bytes);
  loading(loaded);
  loaded.step(view, random);
  CHECK(loaded_count == 6);
  CHECK(saved_count == 3);
}
