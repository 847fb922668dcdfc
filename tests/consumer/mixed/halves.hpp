// What the two halves of a mixed program share.
#pragma once

#include <cstddef>

#include <Eigen/Core>

struct parcel {
  char tag = 0;
  Eigen::Matrix4d fixed;
  Eigen::VectorXd heap;
};

/// What Eigen has decided in the translation unit that makes one.
struct eigen_choices {
  std::size_t fixed_size_alignment, assumed_heap_alignment, heap_alignment;
  bool plain_malloc;
};

constexpr eigen_choices choices_here{alignof(parcel), EIGEN_MAX_ALIGN_BYTES, EIGEN_DEFAULT_ALIGN_BYTES,
                                     EIGEN_MALLOC_ALREADY_ALIGNED != 0};

eigen_choices wide_choices();

/// Doubles both members. It frees the vector's memory, and leaves memory of its own in its place.
void double_in_wide_half(parcel& given);
