// A kernel inside a wrapper behaves as it does alone. tests/studies/wrappers.cpp has every combination.
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/live_chain_checks.hpp"

namespace mw = mixwell;

namespace {

using number = mw::lanes<mw::narrow_width>;
constexpr mw::placement one_pack{.slots = number::width, .chains = number::width};

/// Does not move. Its tuner answers the optional hooks with the flags.
struct hooked_kernel {
  static constexpr bool narrow_only = true;
  bool is_stationary = false, requests_extension = false;
  int* search_count = nullptr;

  struct hooked_tuner : mw::detail::no_tuner {
    const hooked_kernel* kernel;
    [[nodiscard]] bool steady() const { return kernel->is_stationary; }
    [[nodiscard]] bool wants_more() const { return kernel->requests_extension; }
    void take_charge(auto /*movers*/, std::optional<std::int64_t> /*length*/) const {
      ++*kernel->search_count;
    }
  };

  static void step(auto& /*view*/, auto& /*random*/) {}
  [[nodiscard]] hooked_tuner tuner(auto /*movers*/, std::optional<std::int64_t> /*length*/) const {
    return {{}, this};
  }
  static std::size_t default_chains(const auto& /*target*/) { return 5; }
  static std::int64_t default_thin(const auto& /*target*/) { return 3; }
};

}  // namespace

TEST_CASE("in_turn of independence runs the algorithm of independence") {
  mw::test::check_in_turn_is_transparent(mw::test::restrict_width(mw::independence{}));
}

TEST_CASE("every operation on live chains works through every wrapper at once") {
  const mw::at_random scan{mw::update("x", mw::slice{}),
                           mw::repeated{2, mw::update("x", mw::test::counting_walk{})}};
  mw::test::check_live_chain_operations(mw::tempering{mw::gibbs{scan}, {.rungs = 3}});
}

TEST_CASE("wrappers forward the optional members of kernels and tuners") {
  const auto target = mw::test::make_power_target(2, 1);
  mw::density_view<std::remove_const_t<decltype(target)>, number> view(target, one_pack);
  const bool is_stationary = GENERATE(false, true);
  const bool requests_extension = GENERATE(false, true);
  int search_count = 0;
  const hooked_kernel varying{is_stationary, requests_extension, &search_count};
  const hooked_kernel finished{true, false, &search_count};
  const hooked_kernel unused{false, true, &search_count};
  const mw::at_random kernel{{1, 1, 0}, finished, mw::update("x", varying), unused};
  auto mover = mw::make_mover(kernel, view);
  auto* const pointer = &mover;
  const mw::movers_span<decltype(mover)> movers(&pointer, 1);
  auto tuner = mw::make_tuner(kernel, movers, std::nullopt);
  tuner.take_charge(movers, std::nullopt);
  CHECK(search_count == 1);  // neither for a block nor for a part of weight 0
  CHECK(tuner.steady() == is_stationary);
  CHECK(tuner.wants_more() == requests_extension);
  CHECK(mw::tempering{kernel}.default_chains(target) == 5);
  CHECK(mw::tempering{kernel}.default_thin(target) == 3);
  STATIC_REQUIRE(decltype(kernel)::narrow_only);
}
