// Metropolis-Hastings on three states: the exact transition matrix, and a sampler that follows it.
#include <cmath>
#include <cstdlib>
#include <functional>
#include <iostream>

#include <mixwell/mixwell.hpp>

namespace mw = mixwell;

int main() {
  const Eigen::MatrixXd q{{0.1, 0.6, 0.3}, {0.5, 0.2, 0.3}, {0.2, 0.7, 0.1}};
  const Eigen::Vector3d weights{5, 2, 3};
  const auto chain = mw::metropolis_hastings_chain(q, weights);
  std::cout << "Transitions\n"
            << chain.transitions() << "\nLargest imbalance of flows " << chain.imbalance(weights)
            << "\nStationary " << chain.stationary().transpose() << "\nSpectral gap " << chain.spectral_gap()
            << '\n';
  for (const int steps : {1, 4, 16})
    std::cout << "After " << steps << " from state 2: " << chain.after(steps, 2).transpose() << '\n';

  const mw::finite_chain proposal(q);
  const auto move = [&](Eigen::Index& i, mw::attempt& attempt) {
    const Eigen::Index j = proposal.step(i, attempt.random());
    if (attempt.accepts(std::log(weights[i] / weights[j]), std::log(q(j, i) / q(i, j)))) i = j;
  };
  const auto target = mw::custom_state(Eigen::Index{0}, mw::observable("state", std::identity{}));
  const Eigen::VectorXi path = mw::sampler{target, mw::moves(1, move)}
                                   .run({.chains = 1, .draws = 100'000, .seed = 1})
                                   .draws("state")
                                   .cast<int>();
  Eigen::Array33d counts = Eigen::Array33d::Zero();
  for (Eigen::Index t = 1; t < path.size(); ++t) ++counts(path[t - 1], path[t]);
  const Eigen::Array33d sampled = counts.colwise() / counts.rowwise().sum();
  std::cout << "Sampled transitions\n" << sampled << '\n';

  const mw::finite_chain cycle(Eigen::MatrixXd{{0, 1, 0}, {0, 0, 1}, {1, 0, 0}});
  const mw::finite_chain blocks(Eigen::MatrixXd{{0.5, 0.5, 0}, {0.5, 0.5, 0}, {0, 0, 1}});
  std::cout << std::boolalpha << "A cycle: stationary " << cycle.stationary().transpose() << ", period "
            << cycle.period() << ", reversible " << cycle.reversible() << "\nTwo blocks: irreducible "
            << blocks.irreducible() << '\n';

  // Each state is left about 20,000 times or more, so a share's standard error is below 0.004.
  return (sampled - chain.transitions().array()).abs().maxCoeff() < 0.018 ? EXIT_SUCCESS : EXIT_FAILURE;
}
