// Greedy matching of a matrix's rows with its columns.
#include "base/alloc.h"
#include "base/threads.h"
#include "op/kernel.h"
#include "ops/boxes.h"

typedef struct {
  double score;
  int64_t position;
} pair;

typedef struct {
  const mx_array *scores;
  int64_t *column_of, *row_of;
  pair *pairs; // room for each matrix
  double threshold;
  int64_t limit;
} matching;

static int best_first(const void *first, const void *second) {
  const pair *a = first, *b = second;
  if (a->score != b->score)
    return a->score > b->score ? -1 : 1;
  return (a->position > b->position) - (a->position < b->position);
}

// Lists the pairs of one matrix that are above the threshold, best first, and counts them.
static int64_t rank_pairs(const matching *job, int64_t start, int64_t size) {
  const mx_array *scores = job->scores;
  pair *pairs = job->pairs + start;
  int64_t count = 0;
  for (int64_t i = 0; i < size; i++) {
    double score = scores->dtype == MX_FLOAT32 ? ((const float *)scores->data)[start + i]
                                               : ((const double *)scores->data)[start + i];
    if (score > job->threshold)
      pairs[count++] = (pair){score, i};
  }
  qsort(pairs, count, sizeof *pairs, best_first);
  return count;
}

static void match_matrices(void *context, int64_t begin, int64_t end) {
  const matching *job = context;
  int64_t rows = job->scores->shape.dim[1], columns = job->scores->shape.dim[2];
  for (int64_t matrix = begin; matrix < end; matrix++) {
    int64_t *column_of = job->column_of + matrix * rows, *row_of = job->row_of + matrix * columns;
    for (int64_t row = 0; row < rows; row++)
      column_of[row] = -1;
    for (int64_t column = 0; column < columns; column++)
      row_of[column] = -1;
    int64_t start = matrix * rows * columns, count = rank_pairs(job, start, rows * columns);
    int64_t wanted = MX_MIN(job->limit, MX_MIN(rows, columns));
    for (const pair *next = job->pairs + start; count > 0 && wanted > 0; next++, count--) {
      int64_t row = next->position / columns, column = next->position % columns;
      if (column_of[row] < 0 && row_of[column] < 0) {
        column_of[row] = column;
        row_of[column] = row;
        wanted--;
      }
    }
  }
}

static int run_greedy_matching(const mx_call *call) {
  const mx_params__greedy_matching *params = call->params;
  const mx_array *scores = call->in[0];
  matching job = {scores,
                  call->out[0]->data,
                  call->out[1]->data,
                  mx_scratch((mx_array_size(scores) + 1) * sizeof(pair)),
                  scores->dtype == MX_FLOAT32 ? (float)params->threshold : params->threshold,
                  params->limit > 0 ? params->limit : INT64_MAX};
  if (!job.pairs)
    return -1;
  mx_parallel_for(scores->shape.dim[0], mx_grain_for(mx_shape_span(&scores->shape, 1, 3)),
                  match_matrices, &job);
  return 0;
}

const mx_kernel mx_ref_greedy_matching = {MX_REALS, .run = run_greedy_matching};
