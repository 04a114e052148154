#include <string.h>

#include "train/optimizer_parts.h"

#define NUMBER(field, ...) MX_SETTING(mx_update_options, field, FLOAT, __VA_ARGS__)
#define SHARE(field) NUMBER(field, MX_WITHIN(0, 1))
#define SIZE(field) NUMBER(field, MX_AT_LEAST(0))
#define COUNT(field, least) MX_SETTING(mx_update_options, field, INT, MX_WITHIN(least, 1e9))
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
    SIZE(eta),
    MX_SETTING(mx_update_options, momentum_correction, BOOL),
    MX_SETTING(mx_update_options, warmup_strategy, CHOICE,
               MX_CHOICES("linear", "power2", "sqrt", "lars")),
    COUNT(warmup_epochs, 0),
    COUNT(batch_scale, 1),
    COUNT(updates_per_epoch, 1),
    COUNT(begin_epoch, 0),
};
static const mx_op family = MX_FAMILY(mx_update_options, option_table);
static const char shared[] =
    "wd=0 rescale_grad=None clip_gradient=None multi_precision=False begin_num_update=0";

void mx_optimizer_forget(mx_optimizer_memory *memory) {
  for (int i = 0; i < memory->records.count; i++)
    for (int k = 0; k < MX_KEPT_ARRAYS; k++)
      mx_release(memory->records.items[i].states[k]);
  free(memory->records.items);
  mx_table_free(&memory->record_of_index);
}

void mx_optimizer_destroy(void *self) {
  mx_optimizer *optimizer = self;
  mx_optimizer_forget(&optimizer->memory);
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
  optimizer->memory.updates = o->begin_num_update;
  optimizer->memory.history.momentum_product = 1;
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

mx_weight_record *mx_optimizer_record(mx_optimizer_memory *memory, int index, int64_t updates) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the table only hashes it
  const void *key = (const void *)((uintptr_t)(unsigned)index + 1);
  int place = mx_table_get(&memory->record_of_index, key);
  if (place < 0) {
    place = memory->records.count;
    if (MX_PUSH(&memory->records, (mx_weight_record){index, 1, 1, updates, MX_SHAPE_UNKNOWN}))
      return NULL;
    if (mx_table_put(&memory->record_of_index, key, place)) {
      memory->records.count--;
      return NULL;
    }
  }
  return &memory->records.items[place];
}

static mx_weight_record *record_of(mx_optimizer *optimizer, int index) {
  return mx_optimizer_record(&optimizer->memory, index, optimizer->options->begin_num_update);
}

static int check_like(const mx_array *weight, const char *other, const mx_shape *shape,
                      mx_dtype dtype) {
  if (mx_shape_equal(&weight->shape, shape) && weight->dtype == dtype)
    return 0;
  return mx_fail("the weight has shape %s and dtype %s, but %s %s and %s",
                 MX_SHAPE_TEXT(&weight->shape), mx_dtype_name(weight->dtype), other,
                 MX_SHAPE_TEXT(shape), mx_dtype_name(dtype));
}

static int check_update(const mx_weight_record *kept, const mx_array *gradient,
                        const mx_array *weight) {
  if (!mx_dtype_in(weight->dtype, MX_FLOATS))
    return mx_fail("a weight of dtype %s cannot be trained", mx_dtype_name(weight->dtype));
  MX_TRY(check_like(weight, "its gradient has", &gradient->shape, gradient->dtype));
  if (kept->shape.ndim >= 0)
    MX_TRY(check_like(weight, "its index was first used for", &kept->shape, kept->dtype));
  return mx_storage_wait(gradient->storage);
}

// Ties a record to its weight. States from a file must fit it, and move to its device.
static int adopt_weight(mx_weight_record *kept, const mx_array *weight, mx_dtype state_dtype) {
  mx_builder b = mx_unrecorded_builder();
  for (int k = 0; k < MX_KEPT_ARRAYS && !b.failed; k++) {
    mx_array *loaded = kept->states[k];
    if (!loaded)
      continue;
    if (!mx_shape_equal(&loaded->shape, &weight->shape))
      mx_builder_fail(&b, "the weight has shape %s, but its loaded state %s",
                      MX_SHAPE_TEXT(&weight->shape), MX_SHAPE_TEXT(&loaded->shape));
    mx_array *moved = mx_copy_as(&b, loaded, state_dtype, weight->device);
    if (!b.failed) {
      kept->states[k] = mx_retain(moved);
      mx_release(loaded);
    }
  }
  MX_TRY(mx_builder_close(&b));
  kept->shape = weight->shape;
  kept->dtype = weight->dtype;
  return 0;
}

// Counts the update, and works out its rates.
static mx_update begin_update(mx_optimizer *optimizer, mx_weight_record *kept, mx_scales scales) {
  const mx_update_options *o = optimizer->options;
  const mx_update_rule *rule = optimizer->rule;
  mx_optimizer_memory *memory = &optimizer->memory;
  double earlier_rate = mx_optimizer_rate(optimizer);
  kept->updates++;
  memory->updates = MX_MAX(memory->updates, kept->updates);
  double rate = rule->rate_lags ? earlier_rate : mx_optimizer_rate(optimizer);
  if (isnan(scales.wd_mult))
    scales.wd_mult = mx_name_ends_with(scales.name, "_weight") ||
                     (!rule->spares_gamma && mx_name_ends_with(scales.name, "_gamma"));
  return (mx_update){.name = scales.name,
                     .states = kept->states,
                     .lr = rate * kept->lr_mult * scales.lr_mult,
                     .wd = o->wd * kept->wd_mult * scales.wd_mult,
                     .rescale = isnan(o->rescale_grad) ? scales.rescale_grad : o->rescale_grad,
                     .rate = rate,
                     .number = kept->updates,
                     .history = &memory->history};
}

int mx_optimizer_update(mx_optimizer *optimizer, int index, mx_array *gradient, mx_array *weight,
                        mx_scales scales) {
  mx_weight_record *kept = record_of(optimizer, index);
  MX_TRY(!kept || check_update(kept, gradient, weight));
  bool widens = optimizer->options->multi_precision && !mx_dtype_in(weight->dtype, MX_REALS);
  if (kept->shape.ndim < 0)
    MX_TRY(adopt_weight(kept, weight, widens ? MX_FLOAT32 : weight->dtype));

  mx_builder b = mx_unrecorded_builder();
  b.device = weight->device;
  b.np_shape = weight->shape.ndim == 0 || mx_array_size(weight) == 0;
  mx_array **master = &kept->states[MX_MASTER];
  if (widens && !*master) {
    mx_array *copy = mx_copy_as(&b, weight, MX_FLOAT32, b.device);
    *master = b.failed ? NULL : mx_retain(copy);
  }
  if (!b.failed) {
    mx_update update = begin_update(optimizer, kept, scales);
    update.weight = widens ? *master : weight;
    update.gradient = widens ? mx_copy_as(&b, gradient, MX_FLOAT32, b.device) : gradient;
    optimizer->rule->apply(&b, optimizer->options, &update);
    update.history->previous_rate = update.rate;
    if (widens)
      mx_assign(&b, weight, *master);
  }
  return mx_builder_close(&b);
}

int mx_optimizer_set_multipliers(mx_optimizer *optimizer, int index, double lr_mult,
                                 double wd_mult) {
  if (!(lr_mult >= 0 && wd_mult >= 0))
    return mx_fail("lr_mult %g and wd_mult %g must be at least 0", lr_mult, wd_mult);
  mx_weight_record *kept = record_of(optimizer, index);
  if (!kept)
    return -1;
  kept->lr_mult = lr_mult;
  kept->wd_mult = wd_mult;
  return 0;
}

double mx_optimizer_rate(const mx_optimizer *optimizer) {
  double base = optimizer->options->learning_rate;
  return optimizer->schedule
             ? mx_schedule_rate(optimizer->schedule, base, optimizer->memory.updates)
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
