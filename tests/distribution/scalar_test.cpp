// The distributions of one number, whole and truncated, against the tables that expected.R and
// generate_extremes.py make.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <mixwell/autodiff.hpp>
#include <mixwell/distribution.hpp>

#include "support/catch.hpp"
#include "support/data.hpp"
#include "support/sweep.hpp"

namespace {

namespace mw = mixwell;
using pack = mw::lanes<mw::narrow_width>;
using taped = mw::taped<pack>;

/// x, three parameters, and the bounds.
template <class T>
using arguments = std::array<T, 6>;

struct point {
  arguments<double> at;
  double log_density;
  double share_below;
};

template <class T>
using density_function = T (*)(const arguments<T>&);
template <class T>
using draw_function = T (*)(const arguments<T>&, mw::basic_generator<T>&);

/// One family behind function pointers, so that each check is compiled once.
struct subject {
  std::string name;
  bool cut;
  std::size_t parameters;
  density_function<double> density;
  density_function<pack> pack_density;
  density_function<taped> taped_density;
  draw_function<double> draw;
  draw_function<pack> pack_draw;
  std::vector<std::vector<point>> settings;  // the points that share their parameters and bounds

  [[nodiscard]] bool discrete() const {
    return name.starts_with("bernoulli") || name.starts_with("poisson") || name.contains("binomial");
  }
};

template <class Make, std::size_t Count, bool Cut, class T>
auto made(const arguments<T>& v) {
  auto whole = [&]<std::size_t... I>(std::index_sequence<I...>) {
    return Make{}(v[I + 1]...);
  }(std::make_index_sequence<Count>{});
  if constexpr (Cut) {
    return mw::truncated(whole, v[4], v[5]);
  } else {
    return whole;
  }
}

template <std::size_t Count, bool Cut, class Make>
void add_one(std::vector<subject>& all) {
  const auto density = []<class T>(const arguments<T>& v) -> T {
    return made<Make, Count, Cut>(v).log_density(v[0]);
  };
  const auto draw = []<class T>(const arguments<T>& v, mw::basic_generator<T>& random) -> T {
    return made<Make, Count, Cut>(v).draw(random);
  };
  const char* const name = decltype(made<Make, Count, Cut>(arguments<double>{}))::family::name;
  all.push_back({name, Cut, Count, density, density, density, draw, draw, {}});
}

template <std::size_t Count, bool Truncatable = true, class Make>
void add(std::vector<subject>& all, Make /*make*/) {
  add_one<Count, false, Make>(all);
  if constexpr (Truncatable) add_one<Count, true, Make>(all);
}

std::vector<subject> families() {
  std::vector<subject> all;
  add<2>(all, [](const auto&... p) { return mw::normal(p...); });
  add<2>(all, [](const auto&... p) { return mw::lognormal(p...); });
  add<3>(all, [](const auto&... p) { return mw::student_t(p...); });
  add<2>(all, [](const auto&... p) { return mw::cauchy(p...); });
  add<2>(all, [](const auto&... p) { return mw::double_exponential(p...); });
  add<2>(all, [](const auto&... p) { return mw::logistic(p...); });
  add<1>(all, [](const auto&... p) { return mw::exponential(p...); });
  add<2>(all, [](const auto&... p) { return mw::weibull(p...); });
  add<2>(all, [](const auto&... p) { return mw::gamma(p...); });
  add<2>(all, [](const auto&... p) { return mw::inv_gamma(p...); });
  add<2>(all, [](const auto&... p) { return mw::beta(p...); });
  add<2>(all, [](const auto&... p) { return mw::uniform(p...); });
  add<2, false>(all, [](const auto&... p) { return mw::von_mises(p...); });
  add<1, false>(all, [](const auto&... p) { return mw::bernoulli(p...); });
  add<1, false>(all, [](const auto&... p) { return mw::bernoulli_logit(p...); });
  add<2>(all, [](const auto&... p) { return mw::binomial(p...); });
  add<2>(all, [](const auto&... p) { return mw::binomial_logit(p...); });
  add<1>(all, [](const auto&... p) { return mw::poisson(p...); });
  add<1>(all, [](const auto&... p) { return mw::poisson_log(p...); });
  add<2>(all, [](const auto&... p) { return mw::neg_binomial(p...); });
  add<2>(all, [](const auto&... p) { return mw::neg_binomial_2(p...); });
  add<2>(all, [](const auto&... p) { return mw::neg_binomial_2_log(p...); });
  return all;
}

std::vector<subject> subjects() {
  const auto table = mw::test::read_table(std::filesystem::path(__FILE__).replace_filename("expected.csv"));
  std::vector<Eigen::VectorXd> columns;
  for (const char* name : {"x", "a", "b", "c", "low", "high", "log_density", "share_below"})
    columns.push_back(table.numbers(name));
  const auto names = table.text("family");
  std::vector<subject> all = families();
  for (subject& s : all) {
    for (Eigen::Index row = 0; row < table.rows(); ++row) {
      point p{.at = {}, .log_density = columns[6][row], .share_below = columns[7][row]};
      for (std::size_t i = 0; i < p.at.size(); ++i) p.at[i] = columns[i][row];
      if (names[row] != s.name || s.cut != (std::isfinite(p.at[4]) || std::isfinite(p.at[5]))) continue;
      if (s.settings.empty() ||
          !std::equal(p.at.begin() + 1, p.at.end(), s.settings.back()[0].at.begin() + 1))
        s.settings.emplace_back();
      s.settings.back().push_back(p);
    }
    REQUIRE_FALSE(s.settings.empty());
  }
  return all;
}

arguments<pack> packed(const std::function<arguments<double>(std::size_t)>& of_lane) {
  arguments<pack> result{};
  for (std::size_t lane = 0; lane < pack::width; ++lane) {
    for (std::size_t i = 0; i < result.size(); ++i) result[i].set_lane(lane, of_lane(lane)[i]);
  }
  return result;
}

bool close(double a, double b, double tolerance) {
  return a == b || std::abs(a - b) <= tolerance * (1 + std::min(std::abs(a), std::abs(b)));
}

/// By Chernoff's bound, a right sampler fails one comparison less than twice in e^21 = 1e9.
void check_draws(const std::vector<double>& draws, const std::vector<point>& setting) {
  const auto n = static_cast<double>(draws.size());
  const auto& at = setting[0].at;
  CAPTURE(at, n);
  CHECK(std::ranges::all_of(draws, [&](double x) { return x >= at[4] && x <= at[5]; }));
  for (const point& p : setting) {
    const double seen =
        static_cast<double>(std::ranges::count_if(draws, [&](double x) { return x <= p.at[0]; })) / n;
    // The table rounds its shares.
    const auto surprise = [](double a, double b) { return a == 0 ? 0 : a * std::log(a / (b + 5e-7)); };
    CAPTURE(p.at[0], seen, p.share_below);
    CHECK(n * (surprise(seen, p.share_below) + surprise(1 - seen, 1 - p.share_below)) < 21);
  }
}

/// With a stride of 0 all lanes have one setting, and with 1 neighbours differ.
void check_lane_draws(const subject& s, std::size_t stride, int count, mw::basic_generator<pack>& random) {
  std::vector<std::vector<double>> pooled(s.settings.size());
  for (std::size_t first = 0; first < s.settings.size(); ++first) {
    const auto setting_of = [&](std::size_t lane) { return (first + (stride * lane)) % s.settings.size(); };
    const auto at = packed([&](std::size_t lane) { return s.settings[setting_of(lane)][0].at; });
    std::array<std::vector<double>, pack::width> draws;
    for (int i = 0; i < count; ++i) {
      const pack x = s.pack_draw(at, random);
      for (std::size_t lane = 0; lane < pack::width; ++lane) draws[lane].push_back(x.lane(lane));
    }
    for (std::size_t lane = 0; lane < pack::width; ++lane) {
      check_draws(draws[lane], s.settings[setting_of(lane)]);
      pooled[setting_of(lane)].insert(pooled[setting_of(lane)].end(), draws[lane].begin(), draws[lane].end());
    }
  }
  for (std::size_t k = 0; k < pooled.size(); ++k) check_draws(pooled[k], s.settings[k]);
}

void check_slopes(const subject& s, const point& p) {
  mw::detail::tape<pack> tape;
  arguments<taped> inputs{};
  for (std::uint32_t i = 0; i < inputs.size(); ++i) inputs[i] = {p.at[i], &tape, i};
  REQUIRE(mw::test::sweep_whole(tape, inputs.size(), [&] {
    const taped result = s.taped_density(inputs);
    CHECK(result.node() == inputs.size());  // the only one after the inputs
    return result;
  }));
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double unit = p.at[i] == 0 || std::isinf(p.at[i]) ? 1 : std::abs(p.at[i]);
    const auto moved = [&](double by) {
      arguments<double> at = p.at;
      at[i] += by * unit;
      return s.density(at);
    };
    const double difference = (moved(1e-6) - moved(-1e-6)) / 2e-6;
    // Counts and the edges of a domain have no slope to compare, and a discrete law's bounds make steps.
    if (!std::isfinite(difference) || (s.discrete() && i >= 4)) continue;
    const double slope = tape.adjoints()[i].lane(0) * unit;
    CAPTURE(p.at, i, difference, slope);
    CHECK(close(slope, difference, 2e-4 + (1e-9 * std::abs(p.log_density))));
  }
}

struct extreme_row {
  const subject* family;
  const subject* truncated_family;  ///< null if the family has no distribution function
  arguments<double> at;
  double log_density;
  double cdf;
  arguments<double> gradient;  ///< NaN where there is no derivative
};

const subject* find_subject(const std::string& name, bool is_truncated) {
  static const std::vector<subject> all = families();
  const auto found =
      std::ranges::find_if(all, [&](const subject& s) { return s.name == name && s.cut == is_truncated; });
  return found == all.end() ? nullptr : &*found;
}

std::vector<extreme_row> read_extreme_rows() {
  const auto table = mw::test::read_table(std::filesystem::path(__FILE__).replace_filename("extremes.csv"));
  const std::array<std::string, 6> argument_names{"x", "a", "b", "c", "low", "high"};
  std::vector<Eigen::VectorXd> inputs;
  std::vector<Eigen::VectorXd> partials;
  for (const std::string& name : argument_names) {
    inputs.push_back(table.numbers(name));
    partials.push_back(table.numbers("by_" + name));
  }
  const auto names = table.text("family");
  const Eigen::VectorXd log_density = table.numbers("log_density");
  const Eigen::VectorXd cdf = table.numbers("cdf");
  std::vector<extreme_row> rows;
  for (Eigen::Index k = 0; k < table.rows(); ++k) {
    const bool is_truncated = std::isfinite(inputs[4][k]) || std::isfinite(inputs[5][k]);
    extreme_row row{
        find_subject(names[k], is_truncated), find_subject(names[k], true), {}, log_density[k], cdf[k], {}};
    REQUIRE(row.family != nullptr);
    for (std::size_t i = 0; i < row.at.size(); ++i) {
      row.at[i] = inputs[i][k];
      row.gradient[i] = partials[i][k];
    }
    rows.push_back(row);
  }
  REQUIRE_FALSE(rows.empty());
  return rows;
}

/// The change of the log density when each real argument changes by 4 units in the last place.
double compute_rounding_effect(const extreme_row& row) {
  double effect = 0;
  for (std::size_t i = 0; i < row.at.size(); ++i) {
    const double change = std::abs(0x1p-50 * row.at[i] * row.gradient[i]);
    // A truncated density is exact in x and the bounds, however steep it is.
    if (std::isfinite(change) && !(row.family->cut && (i == 0 || i > 3))) effect += change;
  }
  return effect;
}

/// The length against which a change of argument `index` is measured.
double get_argument_unit(const extreme_row& row, std::size_t index) {
  const std::string& name = row.family->name;
  const bool is_location_family =
      name == "normal" || name == "student_t" || name == "cauchy" || name == "laplace" || name == "logistic";
  const std::size_t scale_index = row.family->parameters;
  if (is_location_family && (index == 0 || index > 3))
    return std::min(row.at[scale_index], row.at[5] - row.at[4]);
  if ((is_location_family || name == "lognormal") && index + 1 == scale_index) return row.at[scale_index];
  if (name.ends_with("logit") || (name.ends_with("_log") && index == 1) || row.at[index] == 0) return 1;
  return std::abs(row.at[index]);
}

/// P(X <= x), from the normalisers of the interval and of its part up to x.
double compute_cdf(const extreme_row& row, double x) {
  arguments<double> at = row.at;
  if (x < at[4]) return 0;
  if (x >= at[5]) return 1;
  at[0] = x;
  const double log_density = row.truncated_family->density(at);
  at[5] = x;
  const double log_part_density = row.truncated_family->density(at);
  return log_part_density == -mw::infinity ? mw::not_a_number : std::exp(log_density - log_part_density);
}

/// The probability integral transform of the order statistics at each decile, each widened by the rounding
/// of a draw. By Hoeffding's bound, a right sampler fails one comparison less than once in e^21 = 1e9.
void check_transformed_draws(const extreme_row& row, std::vector<double> draws) {
  REQUIRE(std::ranges::all_of(
      draws, [&](double x) { return std::isfinite(x) && x >= row.at[4] && x <= row.at[5]; }));
  std::ranges::sort(draws);
  const double tolerance = std::sqrt(10.5 / static_cast<double>(draws.size()));
  for (std::size_t decile = 1; decile < 10 && row.truncated_family != nullptr; ++decile) {
    const double x = draws[decile * draws.size() / 10];
    const double rounding = 0x1p-50 * std::abs(x);
    const bool is_count = row.family->discrete();
    const double previous = is_count ? std::floor(x - rounding) : x - rounding;
    // A draw beyond the range of double is clamped.
    const bool is_lowest = x <= -0x1p1022 || (x >= 0 && x <= 0x1p-1022);
    const double below = is_lowest ? 0 : compute_cdf(row, previous);
    const double above =
        x >= 0x1p1022 ? 1 : compute_cdf(row, is_count ? std::floor(x + rounding) : x + rounding);
    CAPTURE(decile, x, below, above);
    CHECK_FALSE(below > (0.1 * decile) + tolerance);
    CHECK_FALSE(above < (0.1 * decile) - tolerance);
  }
  if (std::isnan(row.cdf)) return;
  // The same bound at the tabulated point, which does not rely on the library's distribution function.
  const double rounding = 0x1p-50 * std::abs(row.at[0]);
  const auto get_fraction_below = [&](double x) {
    return static_cast<double>(std::ranges::upper_bound(draws, x) - draws.begin()) /
           static_cast<double>(draws.size());
  };
  CHECK(get_fraction_below(row.at[0] - rounding) < row.cdf + tolerance);
  CHECK(get_fraction_below(row.at[0] + rounding) > row.cdf - tolerance);
}

}  // namespace

TEST_CASE("log densities match R's, as doubles and in lanes") {
  for (const subject& s : subjects()) {
    std::vector<point> points;
    for (const auto& setting : s.settings) points.insert(points.end(), setting.begin(), setting.end());
    for (std::size_t k = 0; k < points.size(); ++k) {
      const double value = s.density(points[k].at);
      const double in_lane = s.pack_density(packed([&](std::size_t lane) {
                                return points[(k + lane) % points.size()].at;
                              })).lane(0);
      CAPTURE(s.name, points[k].at, points[k].log_density, value, in_lane);
      // Terms of size x log x cancel when a count or shape is 1e5.
      const double tolerance = s.name.starts_with("gamma") || s.discrete() ? 2e-10 : 1e-11;
      CHECK(close(value, points[k].log_density, tolerance));
      CHECK(close(in_lane, points[k].log_density, tolerance));
    }
  }
}

TEST_CASE("draws follow R's distribution functions, as doubles and in every lane") {
  mw::generator random(1);
  mw::basic_generator<pack> lane_random(2);
  for (const subject& s : subjects()) {
    CAPTURE(s.name);
    const int count = s.cut && s.name != "normal" ? 200 : 20'000;
    for (const auto& setting : s.settings) {
      std::vector<double> draws(static_cast<std::size_t>(4 * count));
      for (double& x : draws) x = s.draw(setting[0].at, random);
      check_draws(draws, setting);
    }
    check_lane_draws(s, 0, count, lane_random);
    if (s.settings.size() > 1) check_lane_draws(s, 1, count, lane_random);
  }
}

TEST_CASE("a density is one node on a tape, whose slopes match finite differences") {
  for (const subject& s : subjects()) {
    CAPTURE(s.name);
    for (const auto& setting : s.settings) {
      for (const point& p : setting) {
        if (std::isfinite(p.log_density)) check_slopes(s, p);
      }
    }
  }
}

TEST_CASE("no argument gives a NaN density, stalls a draw, or reaches a neighbouring lane") {
  mw::basic_generator<pack> random(3);
  for (const subject& s : subjects()) {
    const arguments<double> good = s.settings.back()[0].at;
    for (std::size_t i = 0; i < good.size(); ++i) {
      if (i > s.parameters && (i < 4 || !s.cut)) continue;
      for (const double odd :
           {mw::not_a_number, -mw::infinity, -1e300, -1., 0., 1e-300, 0.5, 1e300, mw::infinity}) {
        arguments<double> bad = good;
        bad[i] = odd;
        CAPTURE(s.name, s.cut, bad);
        const auto mixed = packed([&](std::size_t lane) { return lane == 1 ? bad : good; });
        const pack density = s.pack_density(mixed);
        const pack x = s.pack_draw(mixed, random);
        CHECK_FALSE(std::isnan(s.density(bad)));
        CHECK_FALSE(std::isnan(density.lane(1)));
        CHECK(close(density.lane(0), s.density(good), 1e-9));
        CHECK(std::isfinite(x.lane(0)));
        if (!std::isnan(odd)) continue;
        CHECK(density.lane(1) == -mw::infinity);
        CHECK(std::isnan(x.lane(1)) == (i > 0));
      }
    }
  }
}

TEST_CASE("invalid parameters and values outside the support are rejections") {
  for (const double value : {mw::normal(0, 0).log_density(0),
                             mw::normal(0, -1).log_density(0),
                             mw::cauchy(0, -1).log_density(0),
                             mw::student_t(-3, 0, 1).log_density(0),
                             mw::lognormal(0, 1).log_density(0),
                             mw::exponential(1).log_density(-1),
                             mw::gamma(-0.5, 1).log_density(1),
                             mw::gamma(1, 1).log_density(-1),
                             mw::inv_gamma(1, 1).log_density(0),
                             mw::beta(1, 1).log_density(1.5),
                             mw::uniform(1, 1).log_density(1),
                             mw::weibull(1, 1).log_density(-1),
                             mw::von_mises(0, -1).log_density(0),
                             mw::bernoulli(1.5).log_density(1),
                             mw::bernoulli_logit(0).log_density(2),
                             mw::binomial(2.5, 0.5).log_density(1),
                             mw::poisson(2).log_density(0.5),
                             mw::poisson_log(0).log_density(-1),
                             mw::neg_binomial_2(1, 0).log_density(0),
                             mw::truncated(mw::normal(0, 1), 0, 1).log_density(2),
                             mw::truncated(mw::normal(0, 1), 1, 1).log_density(1),
                             mw::truncated(mw::gamma(2, 1), -2, -1).log_density(-1)}) {
    CHECK(value == -mw::infinity);
  }
  mw::generator random(4);
  for (const double x : {mw::normal(0, -1).draw(random), mw::gamma(0, 1).draw(random),
                         mw::poisson(-1).draw(random), mw::truncated(mw::normal(0, 1), 2, 1).draw(random),
                         mw::truncated(mw::gamma(2, 1), -2, -1).draw(random)}) {
    CHECK(std::isnan(x));
  }
}

TEST_CASE("extreme parameters keep their limits") {
  CHECK(mw::bernoulli_logit(800).log_density(0) == -800);
  CHECK(mw::binomial_logit(5, 800).log_density(3) == Approx(std::log(10) - 1600));
  CHECK(mw::neg_binomial_2(5, 1e15).log_density(3) == Approx(mw::poisson(5).log_density(3)).epsilon(1e-12));

  mw::basic_generator<pack> random(5);
  constexpr int count = 5000;
  pack gamma_squares = 0;
  pack poisson_squares = 0;
  pack ones = 0;
  pack logs = 0;
  for (int i = 0; i < count; ++i) {
    gamma_squares += square(mw::gamma(1e20, 1).draw(random) - 1e20) * 1e-20;
    poisson_squares += square(mw::poisson(1e15).draw(random) - 1e15) * 1e-15;
    const pack share = mw::beta(1e-8, 3e-8).draw(random);
    REQUIRE(all((share > 0) & (share < 1) & (mw::gamma(1e-8, 1).draw(random) > 0)));
    ones += share;
    logs += 1e-8 * mw::log_gamma_variate(1e-8, random);
  }
  const double error = 5.5 / std::sqrt(count);
  CHECK(all(abs((gamma_squares / count) - 1) < error * std::sqrt(2)));
  CHECK(all(abs((poisson_squares / count) - 1) < error * std::sqrt(2)));
  CHECK(all(abs((ones / count) - 0.25) < error * std::sqrt(0.25 * 0.75)));
  CHECK(all(abs((logs / count) + 1) < error));
}

TEST_CASE("log densities and distribution functions at extreme arguments match mpmath's") {
  const std::vector<extreme_row> rows = read_extreme_rows();
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const extreme_row& row = rows[k];
    const double scalar = row.family->density(row.at);
    // The other lanes hold other rows, or invalid parameters where those are of another family.
    const double in_lane =
        row.family->pack_density(packed([&](std::size_t lane) { return rows[(k + lane) % rows.size()].at; }))
            .lane(0);
    const double tolerance = 1e-9 + (1e-11 * std::abs(row.log_density)) + compute_rounding_effect(row);
    CAPTURE(row.family->name, row.at, row.log_density, scalar, in_lane);
    for (const double actual : {scalar, in_lane})
      CHECK((std::isfinite(row.log_density) ? std::abs(actual - row.log_density) <= tolerance
                                            : actual == row.log_density));
    if (std::abs(row.log_density) < 1e4 && row.cdf > 0) {
      const double cdf = compute_cdf(row, row.at[0]);
      CAPTURE(row.cdf, cdf);
      CHECK(std::abs(cdf - row.cdf) < 1e-8 + tolerance);
    }
  }
}

TEST_CASE("gradients at extreme arguments and on the boundary of a domain match mpmath's") {
  for (const extreme_row& row : read_extreme_rows()) {
    if (!std::isfinite(row.log_density)) continue;
    mw::detail::tape<pack> tape;
    arguments<taped> inputs{};
    for (std::uint32_t i = 0; i < inputs.size(); ++i) inputs[i] = {row.at[i], &tape, i};
    REQUIRE(mw::test::sweep_whole(tape, inputs.size(), [&] { return row.family->taped_density(inputs); }));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const double expected = row.gradient[i];
      if (!std::isfinite(expected)) continue;
      const double actual = tape.adjoints()[i].lane(0);
      const double absolute_error = 1e-7 + (1e-14 * std::abs(row.log_density)) + compute_rounding_effect(row);
      const double relative_error = 1e-6 + std::min(compute_rounding_effect(row), 1e-4);
      CAPTURE(row.family->name, row.at, row.log_density, i, expected, actual);
      CHECK(std::abs(actual - expected) <= (relative_error * std::abs(expected)) +
                                               (absolute_error / get_argument_unit(row, i)) +
                                               1e-307);  // the table holds 0 for less
    }
  }
}

TEST_CASE(
    "draws at extreme parameters are finite, in the support and uniform after their distribution function") {
  mw::generator random(6);
  mw::basic_generator<pack> lane_random(7);
  const std::vector<extreme_row> rows = read_extreme_rows();
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const extreme_row& row = rows[k];
    if (k > 0 && rows[k - 1].family == row.family &&
        std::equal(row.at.begin() + 1, row.at.end(), rows[k - 1].at.begin() + 1))
      continue;
    CAPTURE(row.family->name, row.at, row.cdf);
    // Half as doubles and half in lanes. A truncated draw may take a quadrature, so there are fewer.
    std::vector<double> draws(row.family->cut ? 800 : 20'000);
    const auto at = packed([&](std::size_t /*lane*/) { return row.at; });
    for (std::size_t i = 0; i < draws.size() / 2; i += pack::width)
      row.family->pack_draw(at, lane_random).store(&draws[i]);
    for (std::size_t i = draws.size() / 2; i < draws.size(); ++i) draws[i] = row.family->draw(row.at, random);
    check_transformed_draws(row, draws);
  }
}

TEST_CASE("an interval without mass, or where the slope overflows, is a rejection") {
  mw::generator random(8);
  const subject& poisson = *find_subject("poisson", true);
  const arguments<double> without_mass{1, 0, 0, 0, 1, mw::infinity};
  CHECK(poisson.density(without_mass) == -mw::infinity);
  CHECK(std::isnan(poisson.draw(without_mass, random)));
  const subject& weibull = *find_subject("weibull", true);
  const arguments<double> overflowing{3, 1000, 1, 0, 3, mw::infinity};
  CHECK(weibull.density(overflowing) == -mw::infinity);
  CHECK(weibull.draw(overflowing, random) == 3);
}

TEST_CASE("any combination of extreme arguments gives no NaN and no infinite density inside the support") {
  constexpr std::array values{1e-300, 1e-160, 1e-16, 0.5, 3., 1e6, 2e7, 1e18, 1e160, 1e300};
  mw::generator random(9);
  for (const subject& s : families()) {
    for (int trial = 0; trial < 30; ++trial) {
      arguments<double> at{};
      for (double& value : at) value = values[random() % values.size()];
      if (at[4] > at[0]) std::swap(at[4], at[0]);
      if (at[5] < at[0]) at[5] = mw::infinity;
      CAPTURE(s.name, s.cut, at);
      CHECK(s.density(at) < mw::infinity);
      CHECK(all(s.pack_density(packed([&](std::size_t /*lane*/) { return at; })) < mw::infinity));
      CHECK_FALSE(std::isinf(s.draw(at, random)));
    }
  }
}
