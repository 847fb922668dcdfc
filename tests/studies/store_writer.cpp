// Writes the store that store_arviz.py reads, until SIGTERM, and then prints each quantity's label and mean.
#include <chrono>
#include <cstddef>
#include <iomanip>
#include <iostream>

#include <mixwell/io.hpp>
#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const auto target = mw::density(
      [](auto odd, const auto& m, const auto& v) {
        auto squares = (odd * odd) + v.squaredNorm();
        for (int i = 0; i < 3; ++i) {
          for (int j = 0; j < 25; ++j) squares += mw::square(m(i, j) - ((100 * (i + 1)) + j + 1));
        }
        return -squares / 2;
      },
      mw::real("chain"), mw::real("m", 3, 25), mw::real("θ", 35));
  const mw::stop_on_signal signals;
  const mw::store store{arguments[1], {.save_every = std::chrono::milliseconds(20), .draws_per_chunk = 700}};
  const auto fit = mw::sample(
      target, {.chains = 3, .draws = 1'000'000, .thin = 50, .seed = 1, .stop = signals.token()}, store);
  for (std::size_t i = 0; i < fit.quantities().size(); ++i)
    std::cout << fit.quantities().label(i) << ' ' << std::setprecision(17) << fit.row(i).mean << '\n';
}
