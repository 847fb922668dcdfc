// Estimates made afterwards, from the kept draws of a range of iterations.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

#include <mixwell/diagnostics/iterations.hpp>
#include <mixwell/diagnostics/jackknife.hpp>
#include <mixwell/diagnostics/state_function.hpp>
#include <mixwell/diagnostics/trace.hpp>

namespace mixwell::inline MIXWELL_ABI {

/// Made by `fit.over`. It keeps the draws alive. Every matrix has a row per draw and a column per chain.
class draw_range {
 public:
  draw_range(std::shared_ptr<const trace::result> kept, const iterations& range)
      : kept_(std::move(kept)),
        range_(range),
        chosen_(range.among(1, static_cast<std::int64_t>(kept_->size()))) {}

  /// Draws per chain.
  [[nodiscard]] std::int64_t size() const { return chosen_.count; }

  [[nodiscard]] Eigen::MatrixXd draws(std::string_view label) const {
    return range_.rows_of(kept_->draws(label));
  }

  /// The values of a formula, or of a lambda of the named arguments, for any estimator over stored draws.
  template <class F, argument_name... Names>
    requires(!std::convertible_to<F, std::string_view>)
  [[nodiscard]] Eigen::MatrixXd draws(F f, const Names&... arguments) const {
    return values_of(detail::bind_function(*kept_->shape().quantities, std::make_shared<F>(std::move(f)),
                                           detail::declaration_of(arguments)...));
  }

  /// The mean of `draws(what...)`.
  [[nodiscard]] chain_estimate expectation(auto&&... what) const {
    return mean_estimate(summarize(draws(std::forward<decltype(what)>(what)...), kept_->shape().ensembles));
  }

  /// `f(mean of each...)`, where each is a label or a formula.
  [[nodiscard]] chain_estimate jackknife(auto f, const auto&... each) const {
    return detail::jackknife_draws(f, kept_->shape().ensembles, draws(each)...);
  }

 private:
  /// Puts one chain's values from each of `rows` into a lane of `state`.
  static void gather(const auto& function, const auto& rows, std::size_t chains, std::size_t chain,
                     auto& state) {
    const auto copy = [&](std::size_t quantity) {
      for (std::size_t lane = 0; lane < rows.size(); ++lane)
        state[quantity].set_lane(lane, rows[lane][(quantity * chains) + chain]);
    };
    if constexpr (requires { function.reads(); }) {
      for (const std::size_t quantity : function.reads()) copy(quantity);
    } else {
      for (std::size_t quantity = 0; quantity < state.size(); ++quantity) copy(quantity);
    }
  }

  // Consecutive draws fill the lanes, so that one chain is as fast as many.
  template <class Function>
  [[nodiscard]] Eigen::MatrixXd values_of(const Function& function) const {
    using number = lanes<narrow_width>;
    detail::require(function.size() == 1, "the formula has ", function.size(),
                    " elements; choose one of them");
    typename Function::template evaluator<number> evaluate(function);
    detail::heap_array<number> state(kept_->shape().quantities->size());
    Eigen::MatrixXd values(size(), kept_->shape().chains);
    constexpr auto width = static_cast<std::int64_t>(number::width);
    for (std::int64_t begin = 0; begin < size(); begin += width) {
      const auto filled = static_cast<std::size_t>(std::min(width, size() - begin));
      Eigen::Index column = 0;
      for (const detail::draw_rows& pack : kept_->packs()) {
        std::array<const double*, number::width> rows{};
        for (std::size_t lane = 0; lane < rows.size(); ++lane) {
          const std::int64_t draw = begin + static_cast<std::int64_t>(std::min(lane, filled - 1));
          rows[lane] = pack.written(static_cast<std::size_t>(chosen_.first - 1 + (draw * chosen_.step)));
        }
        for (std::size_t chain = 0; chain < pack.chains(); ++chain, ++column) {
          gather(function, rows, pack.chains(), chain, state);
          number value = 0;
          evaluate(state.data(), number::indices() < filled, &value);
          for (std::size_t lane = 0; lane < filled; ++lane) (&values(begin, column))[lane] = value.lane(lane);
        }
      }
    }
    return values;
  }

  std::shared_ptr<const trace::result> kept_;
  iterations range_;
  iterations::selection chosen_;
};

}  // namespace mixwell::inline MIXWELL_ABI
