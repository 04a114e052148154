#include "train/update_rules.h"

#include "op/formula.h"
#include "ops/broadcast.h"
#include "ops/core.h"
#include "ops/elementwise.h"
#include "ops/optimizer.h"
#include "ops/random.h"
#include "ops/reduce.h"
#include "ops/shape.h"

typedef mx_update_options options;

// The operators take a negative bound for none.
static double bound(double value) {
  return value > 0 ? value : -1;
}

// Runs an update operator on the weight, in place.
#define UPDATE(op, in, ...) \
  mx_apply_into(b, u->weight, &mx_def_##op, &(mx_params_##op){__VA_ARGS__}, in)
#define USUAL \
  .lr = u->lr, .wd = u->wd, .rescale_grad = u->rescale, .clip_gradient = bound(o->clip_gradient)

static mx_array *state(mx_builder *b, const mx_update *u, int which) {
  if (!u->states[which]) {
    mx_array *zeros = mx_op__fill(b, .shape = u->weight->shape, .dtype = u->weight->dtype);
    if (b->failed)
      return zeros;
    u->states[which] = mx_retain(zeros);
  }
  return u->states[which];
}

#define WITH_ONE_STATE MX_ARRAYS(u->weight, u->gradient, state(b, u, 0))
#define WITH_TWO_STATES MX_ARRAYS(u->weight, u->gradient, state(b, u, 0), state(b, u, 1))
#define WITH_THREE_STATES \
  MX_ARRAYS(u->weight, u->gradient, state(b, u, 0), state(b, u, 1), state(b, u, 2))

static mx_array *times(mx_builder *b, mx_array *x, double factor) {
  return mx_op__mul_scalar(b, x, .scalar = mx_number_real(factor), .is_int = false);
}

static mx_array *plus(mx_builder *b, mx_array *x, double term) {
  return mx_op__plus_scalar(b, x, .scalar = mx_number_real(term), .is_int = false);
}

static mx_array *clipped(mx_builder *b, const options *o, mx_array *gradient) {
  if (!(o->clip_gradient > 0))
    return gradient;
  return mx_op_clip(b, gradient, .a_min = mx_number_real(-o->clip_gradient),
                    .a_max = mx_number_real(o->clip_gradient));
}

static mx_array *rescaled(mx_builder *b, const options *o, const mx_update *u) {
  return clipped(b, o, times(b, u->gradient, u->rescale));
}

static mx_array *decayed(mx_builder *b, const options *o, const mx_update *u) {
  mx_array *gradient = times(b, u->gradient, u->rescale);
  return clipped(b, o, mx_op_elemwise_add(b, gradient, times(b, u->weight, u->wd)));
}

static mx_array *add_into(mx_builder *b, mx_array *target, mx_array *x, mx_array *y) {
  mx_apply_into(b, target, &mx_def_elemwise_add, NULL, MX_ARRAYS(x, y));
  return target;
}

// Moves an exponential moving average towards `value`.
static mx_array *average_in(mx_builder *b, mx_array *average, mx_array *value, double keep) {
  return add_into(b, average, times(b, average, keep), times(b, value, 1 - keep));
}

static void move(mx_builder *b, const mx_update *u, mx_array *direction, double distance) {
  add_into(b, u->weight, u->weight, times(b, direction, distance));
}

// Makes up for an average's start at zero.
static double filled_share(double keep, const mx_update *u) {
  return 1 - pow(keep, (double)u->number);
}

static void sgd(mx_builder *b, const options *o, const mx_update *u) {
  if (o->momentum == 0)
    UPDATE(sgd_update, MX_ARRAYS(u->weight, u->gradient), USUAL);
  else
    UPDATE(sgd_mom_update, WITH_ONE_STATE, USUAL, .momentum = o->momentum);
}

// An SGD step along a gradient that is already rescaled and clipped.
static void sgd_along(mx_builder *b, const options *o, const mx_update *u, mx_array *gradient) {
  mx_update plain = *u;
  plain.gradient = gradient;
  plain.rescale = 1;
  sgd(b, &(options){.momentum = o->momentum}, &plain);
}

static void nag(mx_builder *b, const options *o, const mx_update *u) {
  if (o->momentum == 0)
    sgd(b, o, u);
  else
    UPDATE(nag_mom_update, WITH_ONE_STATE, USUAL, .momentum = o->momentum);
}

static void signum(mx_builder *b, const options *o, const mx_update *u) {
  if (o->momentum == 0) // this operator's only decay is decoupled, so the two kinds add up
    UPDATE(signsgd_update, MX_ARRAYS(u->weight, u->gradient), USUAL, .wd = u->wd + o->wd_lh);
  else
    UPDATE(signum_update, WITH_ONE_STATE, USUAL, .momentum = o->momentum, .wd_lh = o->wd_lh);
}

static void dcasgd(mx_builder *b, const options *o, const mx_update *u) {
  if (!u->states[1])
    mx_assign(b, state(b, u, 1), u->weight);
  mx_array *gradient = rescaled(b, o, u), *previous = state(b, u, 1);
  mx_array *curvature = mx_op_elemwise_mul(b, times(b, gradient, o->lamda), gradient);
  mx_array *change = mx_op_elemwise_mul(b, curvature, mx_op_elemwise_sub(b, u->weight, previous));
  mx_assign(b, previous, u->weight);
  sgd_along(b, o, u, mx_op_elemwise_add(b, gradient, change));
}

static void sgld(mx_builder *b, const options *o, const mx_update *u) {
  UPDATE(sgd_update, MX_ARRAYS(u->weight, u->gradient), USUAL, .lr = u->lr / 2);
  add_into(b, u->weight, u->weight,
           mx_op__random_normal(b, .scale = sqrt(u->lr), .shape = u->weight->shape,
                                .dtype = u->weight->dtype));
}

static void adam(mx_builder *b, const options *o, const mx_update *u) {
  double lr = u->lr * sqrt(filled_share(o->beta2, u)) / filled_share(o->beta1, u);
  UPDATE(adam_update, WITH_TWO_STATES, USUAL, .lr = lr, .beta1 = o->beta1, .beta2 = o->beta2,
         .epsilon = o->epsilon);
}

static void adamax(mx_builder *b, const options *o, const mx_update *u) {
  mx_array *gradient = decayed(b, o, u), *peak = state(b, u, 1);
  mx_array *mean = average_in(b, state(b, u, 0), gradient, o->beta1);
  mx_assign(b, peak, mx_op__maximum(b, times(b, peak, o->beta2), mx_op_abs(b, gradient)));
  // An element whose gradient has always been 0 stays where it is.
  mx_array *divisor = mx_op_elemwise_add(b, peak, mx_op_logical_not(b, peak));
  move(b, u, mx_op_elemwise_div(b, mean, divisor), -u->lr / filled_share(o->beta1, u));
}

static double nadam_momentum(const options *o, int64_t number) {
  return o->beta1 * (1 - pow(0.96, (double)number * o->schedule_decay) / 2);
}

static void nadam(mx_builder *b, const options *o, const mx_update *u) {
  mx_array *gradient = decayed(b, o, u);
  mx_array *mean = average_in(b, state(b, u, 0), gradient, o->beta1);
  mx_array *variance = average_in(b, state(b, u, 1), mx_op_square(b, gradient), o->beta2);
  double now = nadam_momentum(o, u->number), next = nadam_momentum(o, u->number + 1);
  double product = u->history->momentum_product *= now;
  mx_array *blend = mx_op_elemwise_add(b, times(b, gradient, (1 - now) / (1 - product)),
                                       times(b, mean, next / (1 - product * next)));
  mx_array *spread = mx_op_sqrt(b, times(b, variance, 1 / filled_share(o->beta2, u)));
  move(b, u, mx_op_elemwise_div(b, blend, plus(b, spread, o->epsilon)), -u->lr);
}

static void adagrad(mx_builder *b, const options *o, const mx_update *u) {
  mx_array *gradient = rescaled(b, o, u), *squares = state(b, u, 0);
  add_into(b, squares, squares, mx_op_square(b, gradient));
  sgd_along(b, o, u, mx_op_elemwise_div(b, gradient, mx_op_sqrt(b, plus(b, squares, o->eps))));
}

static void adadelta(mx_builder *b, const options *o, const mx_update *u) {
  mx_array *gradient = rescaled(b, o, u), *steps = state(b, u, 1);
  mx_array *squares = average_in(b, state(b, u, 0), mx_op_square(b, gradient), o->rho);
  mx_array *ratio = mx_op_elemwise_div(b, plus(b, steps, o->epsilon), plus(b, squares, o->epsilon));
  mx_array *step = mx_op_elemwise_mul(b, gradient, mx_op_sqrt(b, ratio));
  average_in(b, steps, mx_op_square(b, step), o->rho);
  move(b, u, mx_op_elemwise_add(b, step, times(b, u->weight, u->wd)), -1);
}

static void rmsprop(mx_builder *b, const options *o, const mx_update *u) {
  if (o->centered)
    UPDATE(rmspropalex_update, WITH_THREE_STATES, USUAL, .gamma1 = o->gamma1, .gamma2 = o->gamma2,
           .epsilon = o->epsilon, .clip_weights = bound(o->clip_weights));
  else
    UPDATE(rmsprop_update, WITH_ONE_STATE, USUAL, .gamma1 = o->gamma1, .epsilon = o->epsilon,
           .clip_weights = bound(o->clip_weights));
}

static void ftrl(mx_builder *b, const options *o, const mx_update *u) {
  UPDATE(ftrl_update, WITH_TWO_STATES, USUAL, .lamda1 = o->lamda1, .beta = o->beta);
}

static void ftml(mx_builder *b, const options *o, const mx_update *u) {
  UPDATE(ftml_update, WITH_THREE_STATES, .lr = u->lr, .wd = u->wd, .rescale_grad = u->rescale,
         .clip_grad = bound(o->clip_gradient), .beta1 = o->beta1, .beta2 = o->beta2,
         .epsilon = o->epsilon, .t = u->number);
}

static void lamb(mx_builder *b, const options *o, const mx_update *u) {
  mx_array *direction = mx_op_lamb_update_phase1(
      b, u->weight, u->gradient, state(b, u, 0), state(b, u, 1), .beta1 = o->beta1,
      .beta2 = o->beta2, .epsilon = o->epsilon, .t = u->number,
      .bias_correction = o->bias_correction, .wd = u->wd, .rescale_grad = u->rescale,
      .clip_gradient = bound(o->clip_gradient));
  UPDATE(lamb_update_phase2,
         MX_ARRAYS(u->weight, direction, mx_op_norm(b, u->weight), mx_op_norm(b, direction)),
         .lr = u->lr, .lower_bound = bound(o->lower_bound), .upper_bound = bound(o->upper_bound));
}

// Taken in float32, since the squares overflow float16.
static double norm_of(mx_builder *b, mx_array *x) {
  x = x->dtype == MX_FLOAT32 ? x : mx_op_Cast(b, x, .dtype = MX_FLOAT32);
  const double *norm = mx_doubles_of(b, mx_op_norm(b, x));
  return norm ? *norm : 0;
}

static void lars(mx_builder *b, const options *o, const mx_update *u) {
  mx_update scaled = *u;
  if (!mx_name_ends_with(u->name, "gamma") && !mx_name_ends_with(u->name, "beta") &&
      !mx_name_ends_with(u->name, "bias")) {
    double weight = norm_of(b, u->weight), gradient = norm_of(b, u->gradient) * fabs(u->rescale);
    if (weight > 0 && gradient > 0)
      scaled.lr *= o->eta * weight / (gradient + u->wd * weight + o->eps);
  }
  options corrected = *o;
  if (o->momentum_correction && u->history->previous_rate > 0)
    corrected.momentum *= u->rate / u->history->previous_rate;
  sgd(b, &corrected, &scaled);
}

// Climbs from 1 to batch_scale.
static double warmup_multiplier(const options *o, int64_t gradients_seen) {
  double power = mx_is(o->warmup_strategy, "power2") ? 2
                 : mx_is(o->warmup_strategy, "sqrt") ? 0.5
                                                     : 1;
  int64_t length = o->warmup_epochs * o->updates_per_epoch;
  double progress = gradients_seen < length ? (double)gradients_seen / (double)length : 1;
  return 1 + (double)(o->batch_scale - 1) * pow(progress, power);
}

static void lbsgd(mx_builder *b, const options *o, const mx_update *u) {
  mx_array *sum = state(b, u, 1);
  add_into(b, sum, u->gradient, sum);
  int64_t seen = o->begin_epoch * o->updates_per_epoch + u->number - o->begin_num_update;
  if (seen % o->batch_scale)
    return;
  mx_update mean = *u;
  mean.gradient = times(b, sum, 1 / (double)o->batch_scale);
  if (mx_is(o->warmup_strategy, "lars")) {
    double square = pow(norm_of(b, u->weight), 2);
    double ratio = sqrt(square / (pow(norm_of(b, mean.gradient), 2) + u->wd * square + 1e-18));
    mean.lr *= fmin(fmax(ratio, 0.01), 100);
  } else {
    mean.lr *= warmup_multiplier(o, seen);
  }
  sgd(b, o, &mean);
  mx_assign(b, sum, mx_op__fill(b, .shape = sum->shape, .dtype = sum->dtype));
}

static const mx_update_rule rules[] = {
    {{"sgd ccsgd", "learning_rate=0.01 momentum=0"}, sgd},
    {{"nag", "learning_rate=0.01 momentum=0"}, nag},
    {{"signum", "learning_rate=0.01 momentum=0.9 wd_lh=0"}, signum},
    {{"dcasgd", "learning_rate=0.01 momentum=0 lamda=0.04"}, dcasgd},
    {{"sgld", "learning_rate=0.01"}, sgld},
    {{"adam", "learning_rate=0.001 beta1=0.9 beta2=0.999 epsilon=1e-8"}, adam},
    {{"adamax", "learning_rate=0.002 beta1=0.9 beta2=0.999"}, adamax},
    {{"nadam", "learning_rate=0.001 beta1=0.9 beta2=0.999 epsilon=1e-8 schedule_decay=0.004"},
     nadam},
    {{"adagrad", "learning_rate=0.01 eps=1e-7"}, adagrad},
    {{"adadelta", "rho=0.9 epsilon=1e-5"}, adadelta},
    {{"rmsprop", "learning_rate=0.001 gamma1=0.9 gamma2=0.9 epsilon=1e-8 centered=False "
                 "clip_weights=None"},
     rmsprop},
    {{"ftrl", "learning_rate=0.1 lamda1=0.01 beta=1"}, ftrl},
    {{"ftml", "learning_rate=0.01 beta1=0.6 beta2=0.999 epsilon=1e-8"}, ftml},
    {{"lamb", "learning_rate=0.001 beta1=0.9 beta2=0.999 epsilon=1e-6 lower_bound=None "
              "upper_bound=None bias_correction=True"},
     lamb},
    {{"lars", "learning_rate=0.01 momentum=0 eta=0.001 eps=0 momentum_correction=True"},
     lars,
     .spares_gamma = true},
    {{"lbsgd", "learning_rate=0.01 momentum=0 warmup_strategy=linear warmup_epochs=5 batch_scale=1 "
               "updates_per_epoch=32 begin_epoch=0"},
     lbsgd,
     .rate_lags = true},
};

const mx_update_rule *mx_update_rule_find(const char *name) {
  return MX_KIND_FIND("optimizer", name, rules);
}
