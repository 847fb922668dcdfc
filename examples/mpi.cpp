// A likelihood of doubles, spread over the ranks of MPI: mpirun -n 4 example_mpi
#include <iostream>

#include <mixwell/mixwell.hpp>
#include <mixwell/mpi.hpp>

namespace mw = mixwell;

namespace {

/// Stands for a slow simulation: logistic growth by Euler's method, compared with counts at five times.
double log_likelihood(double rate, double capacity) {
  double size = 10;
  double sum = 0;
  for (const double count : {21, 43, 64, 83, 92}) {
    for (int step = 0; step < 100; ++step) size += 0.01 * rate * size * (1 - (size / capacity));
    sum += mw::normal(size, 2).log_density(count);
  }
  return sum;
}

}  // namespace

int main() {
  const auto target =
      mw::density(log_likelihood, mw::bounded("rate", 0, 3), mw::bounded("capacity", 50, 200));

  const mw::mpi ranks;
  const auto fit = mw::sample(target, {.seed = 1}, ranks);
  if (ranks.rank() == 0) std::cout << fit.summary();
}
