// The half that is compiled for any machine. It names what the halves disagree on, or else trades with the
// other.
#include <cstdio>
#include <vector>

#include "halves.hpp"

int main() {
  const auto agree = [](auto eigen_choices::* choice, const char* name) {
    const bool same = choices_here.*choice == wide_choices().*choice;
    if (!same) std::printf("the halves disagree on %s\n", name);
    return same;
  };
  if (!agree(&eigen_choices::plain_malloc, "the allocator") ||
      !agree(&eigen_choices::heap_alignment, "the heap's alignment") ||
      !agree(&eigen_choices::assumed_heap_alignment, "what to assume of the heap") ||
      !agree(&eigen_choices::fixed_size_alignment, "the layout of fixed sizes"))
    return 1;

  // Many sizes, all alive at once, so that no address is aligned by luck alone.
  std::vector<parcel> parcels(100);
  Eigen::Index size = 0;
  for (parcel& each : parcels) {
    each.fixed.setOnes();
    each.heap.setOnes(++size);
    double_in_wide_half(each);
    if (each.fixed(3, 3) != 2 || each.heap[0] != 2 || each.heap[size - 1] != 2) return 2;
    each.heap.conservativeResize(size + 1);
    if (each.heap[size - 1] != 2) return 2;
  }
}
