// The three forms of a user's own proposal, each bound to a pack of chains.
//
// `Space` says how the scalars that the view moves arrive in the user's functions.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <mixwell/kernel/mover.hpp>
#include <mixwell/kernel/proposal/drawn_point.hpp>
#include <mixwell/kernel/proposal/proposal_faults.hpp>
#include <mixwell/target/calls/random_calls.hpp>
#include <mixwell/target/calls/random_purity_test.hpp>

namespace mixwell::inline MIXWELL_ABI::detail {

inline constexpr const char* hastings_name = "metropolis_hastings";

/// `draw(parameters..., random)` returns the proposal.
template <class Space, class Draw, lane_number T>
class drawing_proposer {
 public:
  drawing_proposer(Draw draw, const Space& space, const placement& place)
      : space_(space), draw_(std::move(draw)), from_(space), chains_(place) {}

  template <class View>
  void propose(View& view, basic_generator<T>& random, auto /*phase*/) {
    view.use(scale::declared);
    if constexpr (!takes_doubles<Draw>) {
      if (schedule_.count_call()) [[unlikely]] {
        test_purity(view.position().data(), view.live());
      }
    }
    const outputs<T, false> proposal{view.proposal(), "metropolis_hastings: the proposal"};
    chains_.each(view.live(), random, [&](const auto& where, auto& own) {
      const auto call = [&](auto&&... point) { (void)proposal.take(unwrap(draw_)(point..., own), where); };
      from_.apply(call, space_, view.position().data(), where);
    });
    require_numbers(hastings_name, view);
  }

  void serialize(archive& archive) { archive(chains_); }

 protected:
  [[nodiscard]] const Space& arguments() const { return space_; }

 private:
  [[gnu::cold, gnu::noinline]] void test_purity(const T* from, const typename T::mask active) {
    purity_test_.run({"metropolis_hastings: the function that draws the proposal", use_generator_argument},
                     active, [&](const auto& visit, basic_generator<T>& random) {
                       space_.apply([&](auto&&... point) { visit(unwrap(draw_)(point..., random)); }, from);
                     });
  }

  Space space_;
  Draw draw_;
  purity_schedule schedule_;
  random_purity_test<T> purity_test_;
  point_arguments<Space, Draw> from_;
  random_chains<T, takes_doubles<Draw>> chains_;
};

/// Gives the Hastings term from the two densities, and notices a chain that no proposal can lead back to.
template <lane_number T>
struct hastings_term {
  T one_way = 0;  ///< proposals in a row

  template <class View>
  T operator()(View& view, const T& proposed, const T& forward, const T& backward) {
    constexpr double patience = 1000;
    require_own_density(hastings_name, view, proposed, forward);
    one_way = select(backward > -infinity, 0, one_way + (proposed > -infinity));
    if (any(one_way >= patience)) [[unlikely]] {
      refuse_proposal(hastings_name, view, one_way >= patience, view.position().data(),
                      "cannot reach the current state,",
                      "None of 1000 moves in a row could be undone: widen it, or start elsewhere with .init");
    }
    return backward - forward;
  }
};

/// `log_density(to..., from...)` goes with the draw.
template <class Space, class Draw, class LogDensity, lane_number T>
class weighing_proposer : public drawing_proposer<Space, Draw, T> {
 public:
  weighing_proposer(Draw draw, LogDensity log_density, const Space& space, const placement& place)
      : drawing_proposer<Space, Draw, T>(std::move(draw), space, place),
        log_density_(std::move(log_density)),
        to_(space),
        from_(space) {}

  template <class View>
  T log_hastings(View& view, const T& proposed) {
    const T* const here = view.position().data();
    const T* const there = view.proposal().data();
    if constexpr (!takes_doubles<LogDensity>) {
      if (schedule_.count_call()) [[unlikely]] {
        test_purity(there, here, proposed > -infinity);
      }
    }
    return term_(view, proposed, density(there, here, proposed), density(here, there, proposed));
  }

  void serialize(archive& archive) {
    drawing_proposer<Space, Draw, T>::serialize(archive);
    archive(term_);
  }

 private:
  T density(const T* to, const T* from, const T& proposed) {
    T result = -infinity;
    each_chain<takes_doubles<LogDensity>>(proposed > -infinity, [&](const auto& where) {
      write_to(result, call_log_density(to, from, where), where);
    });
    return result;
  }

  [[gnu::always_inline]] auto call_log_density(const T* to, const T* from, const auto& where) {
    const auto call = [&](auto&&... end) {
      return from_.apply([&](auto&&... start) { return unwrap(log_density_)(end..., start...); },
                         this->arguments(), from, where);
    };
    return to_.apply(call, this->arguments(), to, where);
  }

  [[gnu::cold, gnu::noinline]] void test_purity(const T* to, const T* from, const typename T::mask active) {
    require_pure<T>({"metropolis_hastings: the log density of the proposal"}, active,
                    [&](const auto& visit) { visit(call_log_density(to, from, active)); });
  }

  LogDensity log_density_;
  purity_schedule schedule_;
  point_arguments<Space, LogDensity, 0> to_;
  point_arguments<Space, LogDensity, 1> from_;
  hastings_term<T> term_;
};

/// `law(parameters...)` returns the proposal's distribution, or a tuple of them.
template <class Space, class Law, lane_number T>
class law_proposer {
  using drawn = std::conditional_t<takes_doubles<Law>, double, T>;

 public:
  law_proposer(Law law, const Space& space, const placement& place)
      : space_(space),
        law_(std::move(law)),
        from_(space),
        chains_(place),
        point_(hastings_name, space.size()) {}

  template <class View>
  void propose(View& view, basic_generator<T>& random, auto /*phase*/) {
    view.use(scale::declared);
    if constexpr (!takes_doubles<Law>) {
      if (schedule_.count_call()) [[unlikely]] {
        test_purity(view.position().data(), view.live());
      }
    }
    chains_.each(view.live(), random, [&](const auto& where, auto& own) {
      with_law(view.position().data(), where, [&](const auto& law) {
        point_.draw(law, own);
        write_to(forward_, point_.log_density(law), where);
        for (std::size_t i = 0; i < view.dimension(); ++i)
          write_to(view.proposal()[i], point_.values()[i], where);
      });
    });
    require_numbers(hastings_name, view);
  }

  template <class View>
  T log_hastings(View& view, const T& proposed) {
    T backward = -infinity;
    each_chain<takes_doubles<Law>>(proposed > -infinity, [&](const auto& where) {
      load_point(point_.values(), view.position().data(), where);
      with_law(view.proposal().data(), where,
               [&](const auto& law) { write_to(backward, point_.log_density(law), where); });
    });
    return term_(view, proposed, forward_, backward);
  }

  void serialize(archive& archive) { archive(chains_, term_); }

 private:
  void with_law(const T* values, const auto& where, auto use) {
    from_.apply([&](auto&&... point) { use(unwrap(law_)(point...)); }, space_, values, where);
  }

  [[gnu::cold, gnu::noinline]] void test_purity(const T* from, const typename T::mask active) {
    require_pure<T>({"metropolis_hastings: the function that returns the proposal's distribution"}, active,
                    [&](const auto& visit) { with_law(from, active, visit); });
  }

  Space space_;
  Law law_;
  purity_schedule schedule_;
  point_arguments<Space, Law> from_;
  random_chains<T, takes_doubles<Law>> chains_;
  drawn_point<drawn, Space::extent> point_;
  T forward_ = 0;
  hastings_term<T> term_;
};

}  // namespace mixwell::inline MIXWELL_ABI::detail
