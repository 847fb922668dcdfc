// expect: moves and updates need a custom_state
// expect: a move takes (State&, mixwell::attempt&)
// expect: it must take it as State&
// expect: a function for moves returns nothing
// expect: a state in lanes is
// expect: a custom state needs total_energy(f) or an observable
// expect: after its start, a custom state takes
// expect: a pointer is invalid in the process that loads it
// expect: to be saved, this type needs a member void serialize
#include <vector>

#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

void mismatches() {
  const auto size = mw::observable("n", [](int n) { return n; });
  const auto target = mw::custom_state(0, size);
  mw::sampler no_state{mw::density([](auto x) { return -x * x; }, mw::real("x")),
                       mw::moves(1, [](int&, mw::attempt&) {})};
  mw::sampler other_state{target, mw::moves(1, [](double&, mw::attempt&) {})};
  mw::sampler by_value{target, mw::moves(1, [](int, mw::attempt&) {})};
  mw::sampler returns{target, mw::moves(1, [](int&, mw::attempt&) { return true; })};
  mw::lane_state(0, size);
  mw::custom_state(0);
  mw::custom_state(0, size, 0.44);
}

struct state_with_pointer {
  const double* couplings;
  int spin;
};

struct kernel_with_history {
  std::vector<int> visited;
  void step(auto& view, auto& /*random*/) { visited.push_back(view.state()); }
};

void save_unsavable(mw::archive& archive, state_with_pointer& state) {
  archive(state);
  const auto target = mw::custom_state(0, mw::observable("n", [](int n) { return n; }));
  decltype(target)::view<mw::lanes<1>> view(target, {});
  auto mover = mw::make_mover(kernel_with_history{}, view);
  archive(mover);
}
