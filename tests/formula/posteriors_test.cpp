#include "support/posteriors.hpp"

#include <string>

#include "formula/evaluation.hpp"

namespace {

namespace mw = mixwell;
namespace test = mixwell::test;
using one = mw::lanes<1>;

/// The gradient is the density's, and the target reports what the reference does.
void check_posterior(const std::string& name, auto make, double radius = 0.8, double step = 1e-5) {
  const auto data = test::data_file("posteriors/" + name + "/data.csv");
  const auto reference = test::data_file("posteriors/" + name + "/reference.csv");
  if (!data || !reference) return;
  const auto target = make(test::read_table(*data));
  test::check_slopes(test::random_view<one>(target, radius), step);
  const auto reported = test::read_table(*reference).text("name");
  CHECK(target.observed()->size() == reported.size());
  for (const std::string& label : reported) CHECK_NOTHROW(target.observed()->find_scalar(label));
}

}  // namespace

// clang-format off
TEST_CASE("posteriors: eight_schools") { check_posterior("eight_schools", [](const auto& data) { return test::posteriors::eight_schools(data); }); }
TEST_CASE("posteriors: kidiq") { check_posterior("kidiq", [](const auto& data) { return test::posteriors::kidiq(data); }); }
TEST_CASE("posteriors: ark") { check_posterior("ark", [](const auto& data) { return test::posteriors::ark(data); }); }
TEST_CASE("posteriors: diamonds") { check_posterior("diamonds", [](const auto& data) { return test::posteriors::diamonds(data); }); }
TEST_CASE("posteriors: wells") { check_posterior("wells", [](const auto& data) { return test::posteriors::wells(data); }); }
TEST_CASE("posteriors: radon") { check_posterior("radon", [](const auto& data) { return test::posteriors::radon(data); }); }
TEST_CASE("posteriors: gauss_mix") { check_posterior("gauss_mix", [](const auto& data) { return test::posteriors::gauss_mix(data); }); }
TEST_CASE("posteriors: garch") { check_posterior("garch", [](const auto& data) { return test::posteriors::garch(data); }); }
TEST_CASE("posteriors: hmm") { check_posterior("hmm", [](const auto& data) { return test::posteriors::hmm(data); }); }
TEST_CASE("posteriors: gp_poisson") { check_posterior("gp_poisson", [](const auto& data) { return test::posteriors::gp_poisson(data); }); }
TEST_CASE("posteriors: lotka_volterra") { check_posterior("lotka_volterra", [](const auto& data) { return test::posteriors::lotka_volterra(data); }); }
// clang-format on
