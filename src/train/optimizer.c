#include "train/optimizer.h"

#include <string.h>

#include "base/table.h"
#include "train/update_rules.h"

#define NUMBER(field, ...) MX_SETTING(mx_update_options, field, FLOAT, __VA_ARGS__)
#define SHARE(field) NUMBER(field, MX_WITHIN(0, 1))
#define SIZE(field) NUMBER(field, MX_AT_LEAST(0))
#define SIZE_OR_NONE(field) NUMBER(field, MX_AT_LEAST(0), .nullable = true)

static const mx_param option_table[] = {
    SIZE(learning_rate),
    SIZE(wd),
    NUMBER(rescale_grad, .nullable = true),
    SIZE_OR_NONE(clip_gradient),
    MX_SETTING(mx_update_options, begin_num_update, INT, MX_WITHIN(0, 1e18)),
    MX_SETTING(mx_update_options, multi_precision, BOOL),
    SHARE(momentum),
    SIZE(wd_lh),
    SIZE(lamda),
    SHARE(beta1),
    SHARE(beta2),
    SIZE(epsilon),
    SIZE(schedule_decay),
    SIZE(eps),
    SHARE(rho),
    SHARE(gamma1),
    SHARE(gamma2),
    SIZE_OR_NONE(clip_weights),
    SIZE(lamda1),
    SIZE(beta),
    SIZE_OR_NONE(lower_bound),
    SIZE_OR_NONE(upper_bound),
    MX_SETTING(mx_update_options, centered, BOOL),
    MX_SETTING(mx_update_options, bias_correction, BOOL),
};
static const mx_op family = MX_FAMILY(mx_update_options, option_table);
static const char shared[] =
    "wd=0 rescale_grad=None clip_gradient=None multi_precision=False begin_num_update=0";

// What is kept for one weight.
typedef struct {
  double lr_mult, wd_mult;
  int64_t updates;
  mx_shape shape; // unknown before the first update
  mx_dtype dtype;
  mx_array *master, *states[MX_MOST_STATES];
} record;

struct mx_optimizer {
  mx_object object;
  const mx_update_rule *rule;
  mx_update_options *options;
  mx_schedule *schedule;
  int64_t updates; // the most that any weight has had
  double momentum_product;
  MX_LIST(record) records;
  mx_table record_of_index;
};

void mx_optimizer_destroy(void *self) {
  mx_optimizer *optimizer = self;
  for (int i = 0; i < optimizer->records.count; i++) {
    mx_release(optimizer->records.items[i].master);
    for (int k = 0; k < MX_MOST_STATES; k++)
      mx_release(optimizer->records.items[i].states[k]);
  }
  free(optimizer->records.items);
  mx_table_free(&optimizer->record_of_index);
  mx_release(optimizer->schedule);
  mx_params_free(&family, optimizer->options);
  free(optimizer);
}

static int check_has_rate(const mx_optimizer *optimizer) {
  const mx_kind *kind = &optimizer->rule->kind;
  return strstr(kind->signature, "learning_rate") ? 0
                                                  : mx_fail("%s has no learning rate", kind->names);
}

static int set_up(mx_optimizer *optimizer, mx_settings settings, mx_schedule *schedule) {
  mx_update_options *o = mx_settings_parse(&family, &optimizer->rule->kind, shared, settings);
  if (!(optimizer->options = o))
    return -1;
  if (o->beta1 == 1 || o->beta2 == 1)
    return mx_fail("%s: beta1 and beta2 must be below 1", optimizer->rule->kind.names);
  optimizer->updates = o->begin_num_update;
  optimizer->momentum_product = 1;
  if (!schedule)
    return 0;
  MX_TRY(check_has_rate(optimizer));
  double base = mx_schedule_base(schedule, o->learning_rate);
  if (base != o->learning_rate && mx_settings_has(settings, "learning_rate"))
    return mx_fail("learning_rate %g contradicts the schedule's base_lr %g", o->learning_rate,
                   base);
  o->learning_rate = base;
  optimizer->schedule = mx_retain(schedule);
  return mx_schedule_check(schedule, base);
}

mx_optimizer *mx_optimizer_create(const char *name, mx_settings settings, mx_schedule *schedule) {
  const mx_update_rule *rule = mx_update_rule_find(name);
  mx_optimizer *made = rule ? mx_object_new(sizeof *made, mx_optimizer_destroy) : NULL;
  if (!made)
    return NULL;
  made->rule = rule;
  if (set_up(made, settings, schedule) == 0)
    return made;
  mx_release(made);
  return NULL;
}

static record *record_of(mx_optimizer *optimizer, int index) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the table only hashes it
  const void *key = (const void *)((uintptr_t)(unsigned)index + 1);
  int place = mx_table_get(&optimizer->record_of_index, key);
  if (place < 0) {
    record fresh = {1, 1, optimizer->options->begin_num_update, MX_SHAPE_UNKNOWN};
    place = optimizer->records.count;
    if (MX_PUSH(&optimizer->records, fresh) ||
        mx_table_put(&optimizer->record_of_index, key, place))
      return NULL;
  }
  return &optimizer->records.items[place];
}

static int check_like(const mx_array *weight, const char *other, const mx_shape *shape,
                      mx_dtype dtype) {
  if (mx_shape_equal(&weight->shape, shape) && weight->dtype == dtype)
    return 0;
  return mx_fail("the weight has shape %s and dtype %s, but %s %s and %s",
                 MX_SHAPE_TEXT(&weight->shape), mx_dtype_name(weight->dtype), other,
                 MX_SHAPE_TEXT(shape), mx_dtype_name(dtype));
}

static int check_update(const record *kept, const mx_array *gradient, const mx_array *weight) {
  if (!mx_dtype_in(weight->dtype, MX_FLOATS))
    return mx_fail("a weight of dtype %s cannot be trained", mx_dtype_name(weight->dtype));
  MX_TRY(check_like(weight, "its gradient has", &gradient->shape, gradient->dtype));
  if (kept->shape.ndim >= 0)
    MX_TRY(check_like(weight, "its index was first used for", &kept->shape, kept->dtype));
  return mx_storage_wait(gradient->storage);
}

int mx_optimizer_update(mx_optimizer *optimizer, int index, mx_array *gradient, mx_array *weight,
                        mx_scales scales) {
  const mx_update_options *o = optimizer->options;
  record *kept = record_of(optimizer, index);
  MX_TRY(!kept || check_update(kept, gradient, weight));
  kept->shape = weight->shape;
  kept->dtype = weight->dtype;
  kept->updates++;
  optimizer->updates = MX_MAX(optimizer->updates, kept->updates);
  mx_update update = {weight,
                      gradient,
                      kept->states,
                      .lr = mx_optimizer_rate(optimizer) * kept->lr_mult * scales.lr_mult,
                      .wd = o->wd * kept->wd_mult * scales.wd_mult,
                      .rescale = isnan(o->rescale_grad) ? scales.rescale_grad : o->rescale_grad,
                      .number = kept->updates,
                      .momentum_product = &optimizer->momentum_product};

  mx_builder b = mx_train_builder();
  b.device = weight->device;
  b.np_shape = weight->shape.ndim == 0 || mx_array_size(weight) == 0;
  if (o->multi_precision && !mx_dtype_in(weight->dtype, MX_REALS)) {
    update.gradient = mx_copy_as(&b, gradient, MX_FLOAT32, weight->device);
    update.weight = kept->master ? kept->master : mx_copy_as(&b, weight, MX_FLOAT32, b.device);
    if (!kept->master && !b.failed)
      kept->master = mx_retain(update.weight);
  }
  optimizer->rule->apply(&b, o, &update);
  mx_assign(&b, weight, update.weight);
  return mx_builder_close(&b);
}

int mx_optimizer_set_multipliers(mx_optimizer *optimizer, int index, double lr_mult,
                                 double wd_mult) {
  if (!(lr_mult >= 0 && wd_mult >= 0))
    return mx_fail("lr_mult %g and wd_mult %g must be at least 0", lr_mult, wd_mult);
  record *kept = record_of(optimizer, index);
  if (!kept)
    return -1;
  kept->lr_mult = lr_mult;
  kept->wd_mult = wd_mult;
  return 0;
}

double mx_optimizer_rate(const mx_optimizer *optimizer) {
  double base = optimizer->options->learning_rate;
  return optimizer->schedule ? mx_schedule_rate(optimizer->schedule, base, optimizer->updates)
                             : base;
}

int mx_optimizer_set_rate(mx_optimizer *optimizer, double rate) {
  MX_TRY(check_has_rate(optimizer));
  if (optimizer->schedule)
    return mx_fail("the learning rate cannot be set, since a schedule decides it");
  if (!(rate >= 0))
    return mx_fail("the learning rate must be at least 0, not %g", rate);
  optimizer->options->learning_rate = rate;
  return 0;
}
