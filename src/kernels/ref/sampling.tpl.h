#include "kernels/sampling.tpl.h"

MX_VECTORIZED static void TYPED(sample_part)(const mx_sampling_job *shared, part share) {
  const mx_sampling_job job = *shared;
  for (int64_t cell = share.cells.begin; cell < share.cells.end; cell++)
    if (job.image[cell] >= share.images.begin && job.image[cell] < share.images.end)
      TYPED(sample_cell)(&job, cell, share.channels.begin, share.channels.end);
}

MX_VECTORIZED static void TYPED(maximize_cells)(void *context, int64_t begin, int64_t end) {
  const mx_sampling_job job = *(const mx_sampling_job *)context;
  for (int64_t cell = begin; cell < end; cell++)
    TYPED(maximize_cell)(&job, cell, 0, job.channels);
}
