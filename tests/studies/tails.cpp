// How often `sample`, with default settings and no warning, gets the weight of a wide tail wrong.
#include <cmath>
#include <cstdio>
#include <string>

#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

namespace {

/// Standard normals, whose first `wide` have a common sd of `sd` with probability `weight`.
struct wide_tail {
  int size, wide;
  double weight, sd;

  auto operator()(const auto& x) const {
    const auto squares = x.head(wide).squaredNorm();
    const double log_height = std::log(weight) - (wide * std::log(sd));
    return mw::log_sum_exp(std::log1p(-weight) - (squares / 2), log_height - (squares / (2 * sd * sd))) -
           (x.tail(size - wide).squaredNorm() / 2);
  }
};

void study(const wide_tail& density, int seeds) {
  const double variance = 1 + (density.weight * (mw::square(density.sd) - 1));
  int wrong = 0;
  int warned = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    const auto fit = mw::sample(mw::density(density, mw::real("x", density.size)),
                                {.seed = seed, .threads = 1, .progress = false});
    const mw::statistics squares = mw::summarize(Eigen::MatrixXd(fit.draws("x[1]").array().square()));
    if (!fit.warnings().empty()) {
      ++warned;
    } else if (std::abs(squares.mean - variance) > 4 * squares.mcse_mean) {
      ++wrong;
    }
  }
  std::printf("| %g | %g | %d of %d | %d of %d | %d |\n", density.weight, density.sd, density.wide,
              density.size, wrong, seeds, warned);
  std::fflush(stdout);
}

}  // namespace

int main(int argc, char** argv) {
  const int seeds = argc > 1 ? std::stoi(argv[1]) : 100;
  std::puts(
      "| The tail's weight | Its sd | Coordinates that have it | Variance off by over 4 standard errors | "
      "Warned |\n"
      "|--:|--:|--:|--:|--:|");
  for (const wide_tail& density :
       {wide_tail{1, 1, 0.05, 10}, wide_tail{1, 1, 0.01, 10}, wide_tail{1, 1, 0.05, 100},
        wide_tail{5, 5, 0.05, 10}, wide_tail{20, 20, 0.05, 5}, wide_tail{5, 1, 0.05, 10},
        wide_tail{20, 1, 0.05, 10}})
    study(density, seeds);
}
