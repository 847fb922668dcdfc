// How mixwell's side of the comparison hands a run to race.py.
#pragma once

#include <iomanip>
#include <iostream>
#include <string>
#include <vector>

#include <Eigen/Core>

namespace bench {

/// Prints a line of JSON: the run's cost, and for each quantity its mean over the chains at each draw.
void report_run(const auto& fit, const std::vector<std::string>& labels, double cost) {
  std::cout << std::setprecision(9) << R"({"cost": )" << cost << R"(, "warnings": )" << fit.warnings().size()
            << R"(, "means": [)";
  for (const std::string& label : labels) {
    const Eigen::MatrixXd draws = fit.draws(label);
    std::cout << (&label == labels.data() ? "[" : ", [");
    for (Eigen::Index n = 0; n < draws.rows(); ++n) std::cout << (n == 0 ? "" : ", ") << draws.row(n).mean();
    std::cout << ']';
  }
  std::cout << "]}\n";
}

}  // namespace bench
