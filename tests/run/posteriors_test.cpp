// The self-tuning random walk, with default settings, against the reference answers of real posteriors.
#include "support/posteriors.hpp"

#include <string>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/harness.hpp"

namespace mw = mixwell;
namespace posteriors = mixwell::test::posteriors;

namespace {

void check_posterior(const std::string& name, auto target_for) {
  const auto data = mw::test::data_file("posteriors/" + name + "/data.csv");
  if (!data) return;
  const auto reference = mw::test::read_table(data->parent_path() / "reference.csv");
  const auto fit = mw::sampler{target_for(mw::test::read_table(*data)), mw::random_walk{}}.run({.seed = 1});
  CAPTURE(name, fit.warnings());
  CHECK(fit.warnings().empty());
  for (const std::string& quantity : reference.text("name")) {
    CHECK(mw::test::matches_reference(fit.draws(quantity), reference, quantity));
  }
}

}  // namespace

TEST_CASE("the default random walk matches five reference posteriors") {
  check_posterior("eight_schools", [](const auto& data) { return posteriors::eight_schools(data); });
  check_posterior("kidiq", [](const auto& data) { return posteriors::kidiq(data); });
  check_posterior("ark", [](const auto& data) { return posteriors::ark(data); });
  check_posterior("garch", [](const auto& data) { return posteriors::garch(data); });
  check_posterior("gauss_mix", [](const auto& data) { return posteriors::gauss_mix(data); });
}
