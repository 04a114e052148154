#include "kernels/cuda/line_grid.h"

#include "kernels/cuda/line_job.h"

enum { WARP = 32, USUAL_THREADS = 256, NARROWEST_READ = 8 };

mx_cuda_grid mx_cuda_line_grid(const mx_lines *lines, int share) {
  int64_t count = mx_lines_count(lines);
  bool strided = lines->inner > 1;
  unsigned side = mx_cuda_side(lines->inner, WARP);
  unsigned team = mx_cuda_side((lines->length + share - 1) / share, MX_LARGEST_TEAM / side);
  if (!strided)
    team = MX_MAX(team, mx_cuda_side(lines->length, NARROWEST_READ));
  side = MX_MAX(side, mx_cuda_side(count, USUAL_THREADS / team));
  side = MX_MAX(side, WARP / team);
  return (mx_cuda_grid){{mx_cuda_blocks((count + side - 1) / side)},
                        {strided ? side : team, strided ? team : side}};
}
