// The expectation of any function of the state, streamed, with its standard error.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include <mixwell/core/on_demand.hpp>
#include <mixwell/diagnostics/state_function.hpp>
#include <mixwell/diagnostics/streamed/batch_table.hpp>
#include <mixwell/target/concepts.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Adds a row to the summary, with the columns that `ess` gives. `F` is a formula, or a lambda of the named
/// arguments. With none named, it takes what the target's function takes, or a custom state.
template <class F, class... Parameters>
class expectation {
  static constexpr bool of_whole_state = !formula<F> && sizeof...(Parameters) == 0;

 public:
  static constexpr bool repeatable = true;
  static constexpr bool thread_safe = !detail::takes_doubles<F>;

  template <argument_name... Names>
  expectation(std::string name, F f, const Names&... arguments)
      : name_(std::move(name)),
        f_(std::make_shared<F>(std::move(f))),
        parameters_(detail::declaration_of(arguments)...) {}

  /// Its rows of the summary: one, or one for each element of a formula.
  [[nodiscard]] variable own_rows(const names& quantities) const {
    if constexpr (!of_whole_state) {
      if (const std::size_t size = bound(quantities).size(); size > 1) return {name_, {size}};
    }
    return {name_};
  }

 private:
  [[nodiscard]] auto bound(const names& quantities) const {
    [[maybe_unused]] const detail::function_description description{
        .name = "the function of expectation", .label = detail::message(" '", name_, "'")};
    if constexpr (of_whole_state) {
      return whole_state{f_, description};
    } else {
      auto function = std::apply(
          [&](const auto&... each) { return detail::bind_function(quantities, f_, each...); }, parameters_);
      if constexpr (!formula<F>) function.set_description(description);
      return function;
    }
  }

  struct whole_state {
    std::shared_ptr<F> f;
    detail::function_description description;

    template <lane_number T>
    class evaluator {
     public:
      explicit evaluator(const whole_state& function) : f_(function.f), description_(function.description) {}

      template <class View>
      T operator()(View& view, const typename T::mask& wanted) {
        ++log_.evaluations;
        if constexpr (!continuous_view<View>) {
          return of_custom_state(std::as_const(view), wanted);
        } else if constexpr (takes(static_cast<const space_of<View>*>(nullptr))) {
          const auto& space = view.target().space();
          auto& call =
              caller_.get<detail::caller<space_of<View>, F, T>>(*f_, space, placement{}, description_);
          return call(space, view.values().data(), wanted, log_);
        } else {
          return 0;
        }
      }

     private:
      template <class View>
      T of_custom_state(const View& view, const typename T::mask& wanted) {
        auto& function = detail::unwrap(*f_);
        T value = 0;
        if constexpr (View::target_type::called == calling::in_lanes && detail::takes_doubles<F>) {
          for (std::size_t lane = 0; lane < T::width; ++lane) {
            if (is_set(wanted, lane)) value.set_lane(lane, static_cast<double>(function(view.state(lane))));
          }
        } else {
          if constexpr (View::target_type::called == calling::in_lanes) {
            if (detail::is_purity_test_due(log_.evaluations)) [[unlikely]] {
              detail::require_pure<T>(description_, wanted,
                                      [&](const auto& visit) { visit(function(view.state())); });
            }
          }
          each_pass(wanted, [&](const auto& surviving) {
            const T own = function(view.state());
            value = select(surviving, own, value);
          });
        }
        return value;
      }

      std::shared_ptr<F> f_;
      detail::function_description description_;
      detail::on_demand caller_;
      density_log log_;
    };
  };

  template <class View>
  using space_of = typename View::target_type::space_type;

  template <class... Declared>
  static consteval bool takes(const space<Declared...>* /*declared*/) {
    return detail::check_function<F, Declared...>();
  }
  static consteval bool takes(const void* /*found*/) {
    static_assert(
        std::is_void_v<F>,
        "a formula's parameters have no declared order: name the function's arguments after it, such "
        "as \"mu\" or real(\"eta\", 8)");
    return false;
  }

  std::string name_;
  std::shared_ptr<F> f_;
  std::tuple<Parameters...> parameters_;

 public:
  template <lane_number T>
  class accumulator {
   public:
    accumulator(const expectation& policy, const run_shape& shape, const placement& /*place*/)
        : evaluate_(policy.bound(*shape.quantities)),
          values_(policy.own_rows(*shape.quantities).size()),
          sums_(values_.size()) {
      sums_.keep_snapshots(shape);
    }

    void observe(const auto& draw) {
      if constexpr (of_whole_state) {
        values_[0] = evaluate_(draw.view, draw.kept);
      } else {
        evaluate_(draw.values.data(), draw.kept, values_.data());
      }
      sums_.template add<detail::all_together<decltype(draw)>>(draw.kept, values_);
    }

    [[nodiscard]] const detail::running_sums<T>& sums() const { return sums_; }
    void serialize(archive& archive) { archive(sums_); }

   private:
    using function = decltype(std::declval<const expectation&>().bound(std::declval<const names&>()));

    typename function::template evaluator<T> evaluate_;
    detail::heap_array<T> values_;
    detail::running_sums<T> sums_;
  };

  class result {
   public:
    result(const expectation& policy, const run_shape& shape)
        : table_(policy.own_rows(*shape.quantities).size(), shape) {}

    void merge(const auto& pack, const placement& place) { table_.merge(pack.sums(), place); }
    [[nodiscard]] const detail::batch_table& own_rows() const { return table_; }

   private:
    detail::batch_table table_;
  };
};

template <class F, argument_name... Names>
expectation(std::string, F, const Names&...) -> expectation<F, detail::declaration_for<Names>...>;

}  // namespace mixwell::inline MIXWELL_ABI
