#include "train/measures.h"

#include "op/formula.h"
#include "ops/core.h"
#include "ops/index.h"
#include "ops/order.h"

typedef mx_measure_options options;

// The labels, if there are `count` of them; else NULL.
static const double *labels_for(mx_builder *b, int64_t count, const mx_array *label,
                                const mx_array *output) {
  if (mx_array_size(label) != count)
    mx_builder_fail(b, "labels of shape %s do not fit an output of shape %s",
                    MX_SHAPE_TEXT(&label->shape), MX_SHAPE_TEXT(&output->shape));
  return mx_doubles_of(b, label);
}

// The output's shape without the axis of classes, whose size goes to `classes`.
static mx_shape samples_of(mx_builder *b, const mx_array *output, int64_t axis, int64_t *classes) {
  mx_shape shape = output->shape;
  if (axis < -shape.ndim || axis >= shape.ndim) {
    mx_builder_fail(b, "an output of shape %s has no axis %" PRId64 " of classes",
                    MX_SHAPE_TEXT(&shape), axis);
    return shape;
  }
  axis += axis < 0 ? shape.ndim : 0;
  *classes = shape.dim[axis];
  memmove(shape.dim + axis, shape.dim + axis + 1, (--shape.ndim - axis) * sizeof *shape.dim);
  return shape;
}

static bool check_class(mx_builder *b, double label, int64_t classes) {
  if (!(label >= 0 && label < (double)classes))
    mx_builder_fail(b, "the label %g is not one of %" PRId64 " classes", label, classes);
  return !b->failed;
}

static mx_array *best_classes(mx_builder *b, mx_array *scores, int64_t axis) {
  // The index comes in the scores' dtype, and a narrow one cannot count far.
  if (!mx_dtype_in(scores->dtype, MX_REALS))
    scores = mx_op_Cast(b, scores, .dtype = MX_FLOAT32);
  return mx_op_argmax(b, scores, .axis = axis);
}

// An output with the labels' shape holds classes already.
static mx_array *chosen_classes(mx_builder *b, const mx_array *label, mx_array *output,
                                int64_t axis) {
  return mx_shape_equal(&label->shape, &output->shape) ? output : best_classes(b, output, axis);
}

static void add_hits(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                     mx_tally *tally) {
  mx_array *chosen = chosen_classes(b, label, output, o->axis);
  const double *guess = mx_doubles_of(b, chosen);
  const double *truth = labels_for(b, mx_array_size(chosen), label, output);
  for (int64_t i = 0; truth && i < mx_array_size(label); i++, tally->count++)
    tally->sum += trunc(truth[i]) == trunc(guess[i]);
}

static void add_top_hits(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                         mx_tally *tally) {
  if (output->shape.ndim != 2)
    mx_builder_fail(b, "the output must be (samples, classes), not %s",
                    MX_SHAPE_TEXT(&output->shape));
  int64_t samples = output->shape.dim[0], classes = output->shape.dim[1];
  const double *scores = mx_doubles_of(b, output), *truth = labels_for(b, samples, label, output);
  for (int64_t i = 0; truth && i < samples; i++, scores += classes, tally->count++) {
    int64_t own = mx_truncate(truth[i]), ahead = 0;
    if (own < 0 || own >= classes || isnan(scores[own]))
      continue;
    for (int64_t k = 0; k < classes; k++) // of equal scores, the first class wins
      ahead += k < own ? scores[k] >= scores[own] : scores[k] > scores[own];
    tally->sum += ahead < o->top_k;
  }
}

static void add_outcomes(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                         mx_tally *tally) {
  (void)o;
  mx_array *chosen = best_classes(b, output, 1);
  const double *guess = mx_doubles_of(b, chosen);
  const double *truth = labels_for(b, mx_array_size(chosen), label, output);
  for (int64_t i = 0; truth && i < mx_array_size(label) && !b->failed; i++, tally->count++) {
    if (truth[i] != -1) // the other usual name of the negative class
      check_class(b, truth[i], 2);
    tally->outcomes[truth[i] >= 1][guess[i] == 1]++;
  }
}

static double f1(const mx_tally *tally) {
  const double (*n)[2] = tally->outcomes;
  return n[1][1] > 0 ? 2 * n[1][1] / (2 * n[1][1] + n[0][1] + n[1][0]) : 0;
}

static double matthews(const mx_tally *tally) {
  const double (*n)[2] = tally->outcomes;
  double margins =
      (n[1][1] + n[0][1]) * (n[1][1] + n[1][0]) * (n[0][0] + n[0][1]) * (n[0][0] + n[1][0]);
  return margins > 0 ? (n[1][1] * n[0][0] - n[0][1] * n[1][0]) / sqrt(margins) : 0;
}

static void add_classes(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                        mx_tally *tally) {
  (void)o;
  enum { MOST_CLASSES = 1 << 24 }; // which float32 can count
  mx_array *chosen = chosen_classes(b, label, output, 1), *old = tally->classes;
  const double *guess = mx_doubles_of(b, chosen);
  const double *truth = labels_for(b, mx_array_size(chosen), label, output);
  int64_t classes = old ? old->shape.dim[0] : 1, count = mx_array_size(label);
  for (int64_t i = 0; truth && i < count; i++)
    if (check_class(b, truth[i], MOST_CLASSES) && check_class(b, guess[i], MOST_CLASSES))
      classes = MX_MAX(classes, (int64_t)fmax(truth[i], guess[i]) + 1);
  b->device = MX_HOST;
  mx_array *table = mx_op__fill(b, .shape = MX_SHAPE(classes, 2), .dtype = MX_FLOAT64);
  if (b->failed || !truth)
    return;
  double (*times)[2] = table->data;
  if (old)
    memcpy(times, old->data, mx_array_bytes(old));
  for (int64_t i = 0; i < count; i++, tally->count++) {
    times[(int64_t)truth[i]][0]++;
    times[(int64_t)guess[i]][1]++;
    tally->sum += trunc(truth[i]) == trunc(guess[i]);
  }
  tally->classes = mx_retain(table);
  mx_release(old);
}

// Gorodkin's R_K statistic.
static double class_correlation(const mx_tally *tally) {
  double (*times)[2] = tally->classes->data;
  double total = tally->count, covariance = total * tally->sum, spreads[2] = {0};
  for (int64_t k = 0; k < tally->classes->shape.dim[0]; k++) {
    covariance -= times[k][0] * times[k][1];
    for (int side = 0; side < 2; side++)
      spreads[side] += times[k][side] * (total - times[k][side]);
  }
  return spreads[0] * spreads[1] > 0 ? covariance / sqrt(spreads[0] * spreads[1]) : NAN;
}

// Adds -log(max(p + eps, least)) for the probability p of each sample's true class.
static void add_surprise(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                         double least, mx_tally *tally) {
  int64_t classes = 0;
  mx_shape samples = samples_of(b, output, o->axis, &classes);
  const double *truth = labels_for(b, mx_shape_size(&samples), label, output);
  mx_array *index =
      mx_op__view(b, mx_copy_as(b, label, MX_INT64, output->device), .shape = samples);
  const double *chances = mx_doubles_of(b, mx_op_pick(b, output, index, .axis = o->axis));
  for (int64_t i = 0; chances && i < mx_array_size(label); i++)
    if ((o->ignore_label == MX_NONE || truth[i] != (double)o->ignore_label) &&
        check_class(b, truth[i], classes)) {
      tally->sum -= log(chances[i] + o->eps < least ? least : chances[i] + o->eps);
      tally->count++;
    }
}

static void add_log_loss(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                         mx_tally *tally) {
  options own = {.axis = 1, .ignore_label = MX_NONE, .eps = o->eps};
  add_surprise(b, &own, label, output, -INFINITY, tally);
}

static void add_perplexity(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                           mx_tally *tally) {
  add_surprise(b, o, label, output, 1e-10, tally);
}

static double mean_error(mx_builder *b, mx_array *label, mx_array *output, bool squared) {
  int64_t count = mx_array_size(output);
  const double *guess = mx_doubles_of(b, output), *truth = labels_for(b, count, label, output);
  double sum = 0;
  for (int64_t i = 0; truth && i < count; i++) {
    double error = fabs(truth[i] - guess[i]);
    sum += squared ? error * error : error;
  }
  return sum / (double)count;
}

static void add_absolute_error(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                               mx_tally *tally) {
  (void)o;
  tally->sum += mean_error(b, label, output, false);
  tally->count++;
}

static void add_squared_error(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                              mx_tally *tally) {
  (void)o;
  tally->sum += mean_error(b, label, output, true);
  tally->count++;
}

static void add_root_error(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                           mx_tally *tally) {
  (void)o;
  tally->sum += sqrt(mean_error(b, label, output, true));
  tally->count++;
}

// Welford's method, in which nothing large cancels.
static void add_moments(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                        mx_tally *tally) {
  (void)o;
  int64_t count = mx_array_size(output);
  const double *guess = mx_doubles_of(b, output), *truth = labels_for(b, count, label, output);
  for (int64_t i = 0; truth && i < count; i++) {
    double shift[2] = {truth[i] - tally->means[0], guess[i] - tally->means[1]};
    double share = 1 / ++tally->count;
    for (int row = 0; row < 2; row++) {
      tally->means[row] += shift[row] * share;
      for (int column = 0; column < 2; column++)
        tally->products[row][column] += shift[row] * shift[column] * (1 - share);
    }
  }
}

static double correlation(const mx_tally *tally) {
  return tally->products[0][1] / sqrt(tally->products[0][0] * tally->products[1][1]);
}

static void add_losses(mx_builder *b, const options *o, mx_array *label, mx_array *output,
                       mx_tally *tally) {
  (void)o, (void)label;
  const double *losses = mx_doubles_of(b, output);
  for (int64_t i = 0; losses && i < mx_array_size(output); i++, tally->count++)
    tally->sum += losses[i];
}

static double mean(const mx_tally *tally) {
  return tally->sum / tally->count;
}

static double exp_of_mean(const mx_tally *tally) {
  return exp(mean(tally));
}

static const mx_measure measures[] = {
    {{"accuracy acc", "axis=1 name=accuracy"}, add_hits, mean},
    {{"top_k_accuracy top_k_acc topkaccuracy", "top_k name=top_k_accuracy"}, add_top_hits, mean},
    {{"f1", "average=macro name=f1"}, add_outcomes, f1, .pools_outputs = true},
    {{"mcc", "average=macro name=mcc"}, add_outcomes, matthews, .pools_outputs = true},
    {{"pcc", "name=pcc"}, add_classes, class_correlation},
    {{"cross-entropy ce crossentropy", "eps=1e-12 name=cross-entropy"}, add_log_loss, mean},
    {{"nll-loss nll nll_loss negativeloglikelihood", "eps=1e-12 name=nll-loss"},
     add_log_loss,
     mean},
    {{"perplexity", "ignore_label=None axis=-1 name=perplexity"}, add_perplexity, exp_of_mean},
    {{"mae", "name=mae"}, add_absolute_error, mean},
    {{"mse", "name=mse"}, add_squared_error, mean},
    {{"rmse", "name=rmse"}, add_root_error, mean},
    {{"pearsonr pearson pearsoncorrelation", "average=macro name=pearsonr"},
     add_moments,
     correlation},
    {{"loss", "name=loss"}, add_losses, mean, .unlabelled = true},
    {{"torch", "name=torch"}, add_losses, mean, .unlabelled = true},
    {{"caffe", "name=caffe"}, add_losses, mean, .unlabelled = true},
};

const mx_measure *mx_measure_find(const char *name) {
  return MX_KIND_FIND("metric", name, measures);
}
