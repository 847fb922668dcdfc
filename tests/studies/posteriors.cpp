// `sample` on eleven real posteriors and 20 seeds each. A run must match the reference or warn, and at most
// one in 20 may warn.
#include "support/posteriors.hpp"

#include <cstdio>
#include <string>

#include <mixwell/mixwell.hpp>

#include "support/catch.hpp"
#include "support/harness.hpp"

namespace mw = mixwell;

namespace {

void study(const std::string& name, auto make) {
  const auto folder = mw::test::data_file("posteriors/" + name);
  if (!folder) return;
  const auto target = make(mw::test::read_table(*folder / "data.csv"));
  const auto reference = mw::test::read_table(*folder / "reference.csv");
  constexpr int seeds = 20;
  int warned = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    INFO(name << ", seed " << seed);
    const auto fit = mw::sample(target, {.ess = 2000, .seed = seed});
    if (!fit.warnings().empty()) {
      ++warned;
      std::printf("%s, seed %d: %s\n", name.c_str(), seed, fit.warnings().front().c_str());
      continue;
    }
    for (const std::string& label : reference.text("name"))
      CHECK(mw::test::matches_reference(fit.draws(label), reference, label));
  }
  std::printf("%s: %d of %d runs warned\n", name.c_str(), warned, seeds);
  CHECK(warned <= 1);
}

}  // namespace

TEST_CASE("the default sampler matches each reference posterior") {
  namespace models = mw::test::posteriors;
  study("eight_schools", [](const auto& data) { return models::eight_schools(data); });
  study("kidiq", [](const auto& data) { return models::kidiq(data); });
  study("ark", [](const auto& data) { return models::ark(data); });
  study("diamonds", [](const auto& data) { return models::diamonds(data); });
  study("wells", [](const auto& data) { return models::wells(data); });
  study("radon", [](const auto& data) { return models::radon(data); });
  study("gauss_mix", [](const auto& data) { return models::gauss_mix(data); });
  study("garch", [](const auto& data) { return models::garch(data); });
  study("hmm", [](const auto& data) { return models::hmm(data); });
  study("gp_poisson", [](const auto& data) { return models::gp_poisson(data); });
  study("lotka_volterra", [](const auto& data) { return models::lotka_volterra(data); });
}
