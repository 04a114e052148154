// Greedy suppression of overlapping boxes, which come best first. A block takes an image, and
// shares out the boxes that each survivor may suppress.
#include "kernels/boxes.h"
#include "kernels/cuda/boxes_job.h"

template <class T>
__global__ void __launch_bounds__(MX_BOX_THREADS) surviving_boxes(JOB(mx_boxes_job)) {
  T *kept = (T *)job.kept;
  auto class_of = [&](int64_t i) { return widen(((const T *)job.classes)[i]); };
  auto box_at = [&](int64_t i) {
    const T *sides = (const T *)job.corners + 4 * i;
    return mx_box{widen(sides[0]), widen(sides[1]), widen(sides[2]), widen(sides[3])};
  };
  for (int64_t image = blockIdx.x; image < job.images; image += gridDim.x) {
    int64_t first = image * job.count, end = first + job.count, survivors = 0;
    for (int64_t i = first + threadIdx.x; i < end; i += blockDim.x)
      kept[i] = convert<T>(widen(((const T *)job.valid)[i]) != 0);
    __syncthreads();
    for (int64_t better = first; better < end; better++) {
      // Only boxes after the next survivor are being written, so all threads skip the same ones.
      if (widen(kept[better]) == 0)
        continue;
      bool is_last = ++survivors == job.most_survivors;
      mx_box box = box_at(better);
      wide<T> kind = class_of(better);
      for (int64_t worse = better + 1 + threadIdx.x; worse < end; worse += blockDim.x)
        if (is_last || (widen(kept[worse]) != 0 && class_of(worse) == kind &&
                        mx_box_overlap(box, box_at(worse)) > job.overlap_limit))
          kept[worse] = T();
      __syncthreads();
    }
  }
}
