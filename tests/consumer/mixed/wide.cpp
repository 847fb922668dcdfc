// The half that is compiled for this machine's registers.
#include "halves.hpp"

eigen_choices wide_choices() { return choices_here; }

void double_in_wide_half(parcel& given) {
  given.fixed += given.fixed;
  Eigen::VectorXd doubled = given.heap + given.heap;
  given.heap.swap(doubled);
}
