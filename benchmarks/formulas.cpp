// Formulas against the same densities and gradients fused by hand over the same lanes, and one chain against
// a scalar loop.
#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include <mixwell/distribution.hpp>
#include <mixwell/formula.hpp>

#include "support/race.hpp"

namespace {

namespace mw = mixwell;
namespace bench = mixwell::bench;
using pack = mw::lanes<mw::narrow_width>;
using row_major = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// Each problem has its formula, and `by_hand<Gradient>(values, gradient)`, which leaves out constants.

struct gaussian {
  int size;

  [[nodiscard]] auto formula() const { return mw::model(mw::real("x", size).follows(mw::normal(1, 2))); }

  template <bool Gradient, class T>
  T by_hand(const T* x, T* gradient) const {
    T sum = 0;
    for (int i = 0; i < size; ++i) {
      const T gap = x[i] - 1;
      sum += gap * gap;
      if constexpr (Gradient) gradient[i] = -0.25 * gap;
    }
    return -0.125 * sum;
  }
};

struct schools {
  Eigen::VectorXd y, sd, precision = sd.array().pow(-2);

  explicit schools(int count)
      : y(20 * Eigen::VectorXd::Random(count)), sd(Eigen::VectorXd::Random(count).array() + 10) {}

  [[nodiscard]] auto formula() const {
    const auto mu = mw::real("mu");
    const auto tau = mw::positive("tau");
    const auto eta = mw::real("eta", y.size());
    return mw::model(mu.follows(mw::normal(0, 5)), tau.follows(mw::cauchy(0, 5)),
                     eta.follows(mw::normal(0, 1)),
                     mw::data(y).follows(mw::normal(mu + tau * eta, mw::data(sd))));
  }

  template <bool Gradient, class T>
  T by_hand(const T* x, T* gradient) const {
    const T mu = x[0];
    const T tau = x[1];
    const T spread = 1 + (0.04 * tau * tau);
    T prior = 0.04 * mu * mu;
    T misfit = 0;
    T by_mu = -0.04 * mu;
    T by_tau = -0.08 * tau / spread;
    for (Eigen::Index j = 0; j < y.size(); ++j) {
      const T eta = x[2 + j];
      const T gap = y[j] - mu - (tau * eta);
      const T pull = gap * precision[j];
      prior += eta * eta;
      misfit += gap * pull;
      by_mu += pull;
      by_tau += pull * eta;
      if constexpr (Gradient) gradient[2 + j] = (pull * tau) - eta;
    }
    if constexpr (Gradient) {
      gradient[0] = by_mu;
      gradient[1] = by_tau;
    }
    return (-0.5 * (prior + misfit)) - mw::log(spread);
  }
};

/// A generalised linear model with no intercept. `Link` has the likelihood, and its slope in the predictor.
template <class Link, int Columns>
struct regression {
  row_major x;
  Eigen::VectorXd y;

  explicit regression(int rows)
      : x(row_major::Random(rows, Columns)), y((Eigen::ArrayXd::Random(rows) > 0).template cast<double>()) {}

  [[nodiscard]] auto formula() const {
    return mw::model(mw::data(y).follows(Link::distribution(mw::data(x) * mw::real("beta", Columns))));
  }

  template <bool Gradient, class T>
  T by_hand(const T* beta, T* gradient) const {
    T sum = 0;
    std::array<T, Columns> slopes{};
    for (Eigen::Index i = 0; i < y.size(); ++i) {
      const double* const row = &x(i, 0);
      T predictor = 0;
      for (int k = 0; k < Columns; ++k) predictor += row[k] * beta[k];
      const T slope = Link::add(y[i], predictor, sum);
      for (int k = 0; Gradient && k < Columns; ++k) slopes[k] += row[k] * slope;
    }
    if constexpr (Gradient) std::ranges::copy(slopes, gradient);
    return sum;
  }
};

struct logistic {
  static auto distribution(const auto& predictor) { return mw::bernoulli_logit(predictor); }
  template <class T>
  [[gnu::always_inline]] static T add(double y, const T& predictor, T& sum) {
    const T small = mw::exp(-mw::abs(predictor));
    sum += (y * predictor) - mw::max(predictor, 0.0) - mw::log(1 + small);
    return y - (mw::select(predictor > 0, T(1), small) / (1 + small));
  }
};

struct poisson {
  static auto distribution(const auto& predictor) { return mw::poisson_log(predictor); }
  template <class T>
  [[gnu::always_inline]] static T add(double y, const T& predictor, T& sum) {
    const T rate = mw::exp(predictor);
    sum += (y * predictor) - rate;
    return y - rate;
  }
};

struct linear {
  static auto distribution(const auto& predictor) { return mw::normal(predictor, 1); }
  template <class T>
  [[gnu::always_inline]] static T add(double y, const T& predictor, T& sum) {
    const T gap = y - predictor;
    sum -= 0.5 * gap * gap;
    return gap;
  }
};

/// Counts with an effect for each group.
struct grouped {
  int groups;
  Eigen::VectorXi group;
  Eigen::VectorXd y;

  grouped(int rows, int count)
      : groups(count),
        group(((Eigen::ArrayXd::Random(rows) + 1) * (0.499 * count)).cast<int>()),
        y((Eigen::ArrayXd::Random(rows) * 5).abs().floor()) {}

  [[nodiscard]] auto formula() const {
    return mw::model(mw::data(y).follows(mw::poisson_log(at(mw::real("effect", groups), mw::data(group)))));
  }

  template <bool Gradient, class T>
  T by_hand(const T* effect, T* gradient) const {
    T sum = 0;
    if constexpr (Gradient) std::fill_n(gradient, groups, T(0));
    for (Eigen::Index i = 0; i < y.size(); ++i) {
      const T slope = poisson::add(y[i], effect[group[i]], sum);
      if constexpr (Gradient) gradient[group[i]] += slope;
    }
    return sum;
  }
};

constexpr double everywhere = 0.1;

template <bool Gradient, class T>
bench::rival by_hand(const std::string& name, const auto& problem, std::size_t size, int repeats) {
  return {name, static_cast<double>(repeats),
          [&problem, repeats, values = std::vector<T>(size, everywhere),
           slopes = std::vector<T>(size)]() mutable {
            for (int i = 0; i < repeats; ++i) {
              benchmark::ClobberMemory();
              T result = problem.template by_hand<Gradient>(values.data(), slopes.data());
              benchmark::DoNotOptimize(result);
            }
          }};
}

template <bool Gradient, class T, class Target>
bench::rival by_formula(const std::string& name, const Target& target, int repeats,
                        std::size_t chains = T::width) {
  const std::size_t size = target.space().size();
  return {name, static_cast<double>(repeats),
          [evaluate = typename Target::template evaluator<T>(target, mw::placement{.slots = chains}), repeats,
           wanted = T::indices() < chains, values = std::vector<T>(size, everywhere),
           slopes = std::vector<T>(size), log = mw::density_log{}]() mutable {
            for (int i = 0; i < repeats; ++i) {
              benchmark::ClobberMemory();
              const auto parts = Gradient ? evaluate.gradient(values.data(), wanted, 1, slopes.data(), log)
                                          : evaluate(values.data(), wanted, log);
              T result = parts.prior + parts.likelihood;
              benchmark::DoNotOptimize(result);
            }
          }};
}

void compare(const std::string& name, const auto& problem, int repeats, bench::table& table) {
  const auto target = problem.formula();
  const std::size_t size = target.space().size();
  auto ns = bench::race({by_hand<false, pack>("hand", problem, size, repeats),
                         by_formula<false, pack>("formula", target, repeats),
                         by_hand<true, pack>("hand slope", problem, size, repeats),
                         by_formula<true, pack>("formula slope", target, repeats)});
  table.add(name, {ns["hand"], ns["formula"] / ns["hand"], ns["hand slope"],
                   ns["formula slope"] / ns["hand slope"]});
}

void compare_few(const std::string& name, const auto& problem, bench::table& table) {
  const auto target = problem.formula();
  const std::size_t size = target.space().size();
  auto ns = bench::race(
      {by_hand<false, double>("loop", problem, size, 1), by_formula<false, mw::lanes<1>>("one", target, 1),
       by_formula<false, pack>("two", target, 1, 2), by_hand<true, double>("loop slope", problem, size, 1),
       by_formula<true, mw::lanes<1>>("one slope", target, 1)});
  table.add(name, {ns["loop"], ns["loop"] / ns["one"], 2 * ns["loop"] / ns["two"],
                   ns["loop slope"] / ns["one slope"]});
}

}  // namespace

int main() {
  bench::table packs("8 chains",
                     {"density by hand, ns", "formula / hand", "gradient by hand, ns", "formula / hand"});
  compare("Gaussian, 2 parameters", gaussian{2}, 1000, packs);
  compare("Gaussian, 100", gaussian{100}, 100, packs);
  compare("Gaussian, 10,000", gaussian{10'000}, 1, packs);
  compare("8 schools", schools(8), 1000, packs);
  compare("1000 schools", schools(1000), 10, packs);
  compare("logistic, 10 x 4", regression<logistic, 4>(10), 100, packs);
  compare("logistic, 1000 x 4", regression<logistic, 4>(1000), 1, packs);
  compare("logistic, 1,000,000 x 4", regression<logistic, 4>(1'000'000), 1, packs);
  compare("logistic, 10,000 x 50", regression<logistic, 50>(10'000), 1, packs);
  compare("Poisson, 1000 x 4", regression<poisson, 4>(1000), 1, packs);
  compare("Poisson, 100,000 in 10,000 groups", grouped(100'000, 10'000), 1, packs);
  compare("linear, 10 x 4", regression<linear, 4>(10), 1000, packs);
  compare("linear, 1000 x 4", regression<linear, 4>(1000), 10, packs);

  bench::table few("10,000 rows, times the scalar loop's speed",
                   {"scalar loop, ns", "1 chain", "2 chains", "1 chain, gradient"});
  compare_few("logistic, 4 columns", regression<logistic, 4>(10'000), few);
  compare_few("logistic, 50 columns", regression<logistic, 50>(10'000), few);
  compare_few("Poisson, 4 columns", regression<poisson, 4>(10'000), few);
  compare_few("Poisson, 100 groups", grouped(10'000, 100), few);
  compare_few("schools", schools(10'000), few);
}
