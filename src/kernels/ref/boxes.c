// Greedy suppression of overlapping boxes, which come best first.
#include "kernels/boxes.h"

#include "base/threads.h"
#include "op/kernel.h"
#include "ops/detection.h"

typedef struct {
  mx_box corners;
  double class;
  bool alive;
} box;

typedef struct {
  box *boxes;
  int64_t count; // of each image's boxes
  double overlap_limit;
  int64_t most_survivors; // if positive
} suppression;

static double element(const mx_array *array, int64_t index) {
  return array->dtype == MX_FLOAT32 ? ((const float *)array->data)[index]
                                    : ((const double *)array->data)[index];
}

static void suppress_images(void *context, int64_t begin, int64_t end) {
  const suppression *job = context;
  for (int64_t image = begin; image < end; image++) {
    box *first = job->boxes + image * job->count, *past = first + job->count;
    int64_t survivors = 0;
    for (const box *better = first; better < past; better++) {
      bool is_last = better->alive && ++survivors == job->most_survivors;
      for (box *worse = past - 1; better->alive && worse > better; worse--)
        if (is_last || (worse->alive && worse->class == better->class &&
                        mx_box_overlap(better->corners, worse->corners) > job->overlap_limit))
          worse->alive = false;
    }
  }
}

static int run_surviving_boxes(const mx_call *call) {
  const mx_params__surviving_boxes *params = call->params;
  const mx_array *corners = call->in[0], *classes = call->in[1], *valid = call->in[2];
  mx_array *kept = call->out[0];
  int64_t total = mx_array_size(kept);
  suppression job = {mx_scratch(total * sizeof(box)), corners->shape.dim[1], params->overlap_thresh,
                     params->limit};
  if (!job.boxes)
    return -1;
  for (int64_t i = 0; i < total; i++)
    job.boxes[i] = (box){{element(corners, 4 * i), element(corners, 4 * i + 1),
                          element(corners, 4 * i + 2), element(corners, 4 * i + 3)},
                         element(classes, i),
                         element(valid, i) != 0};
  mx_parallel_for(corners->shape.dim[0], 1, suppress_images, &job);
  for (int64_t i = 0; i < total; i++)
    if (kept->dtype == MX_FLOAT32)
      ((float *)kept->data)[i] = job.boxes[i].alive;
    else
      ((double *)kept->data)[i] = job.boxes[i].alive;
  return 0;
}

const mx_kernel mx_ref_surviving_boxes = {MX_REALS, .run = run_surviving_boxes};
