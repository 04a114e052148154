#include "train/schedule.h"

#include "op/formula.h"

typedef struct {
  double base_lr, warmup_begin_lr, factor, stop_factor_lr, final_lr, pwr;
  int64_t warmup_steps, max_update;
  const char *warmup_mode;
  mx_ints step;
} options;

static const mx_param option_table[] = {
    MX_SETTING(options, base_lr, FLOAT, MX_AT_LEAST(0), .nullable = true),
    MX_SETTING(options, warmup_steps, INT, MX_AT_LEAST(0)),
    MX_SETTING(options, warmup_begin_lr, FLOAT, MX_AT_LEAST(0)),
    MX_SETTING(options, warmup_mode, CHOICE, MX_CHOICES("linear", "constant")),
    MX_SETTING(options, step, INTS, MX_AT_LEAST(1)),
    MX_SETTING(options, factor, FLOAT, MX_WITHIN(0, 1)),
    MX_SETTING(options, stop_factor_lr, FLOAT, MX_AT_LEAST(0)),
    MX_SETTING(options, max_update, INT, MX_AT_LEAST(1)),
    MX_SETTING(options, final_lr, FLOAT, MX_AT_LEAST(0)),
    MX_SETTING(options, pwr, FLOAT, MX_AT_LEAST(0)),
};
static const mx_op family = MX_FAMILY(options, option_table);
static const char shared[] = "base_lr=None warmup_steps=0 warmup_begin_lr=0 warmup_mode=linear";

static double factor(const options *o, double base, int64_t updates) {
  int64_t falls = (updates - 1) / o->step.items[0];
  return falls > 0 ? fmax(base * pow(o->factor, (double)falls), o->stop_factor_lr) : base;
}

static double multi_factor(const options *o, double base, int64_t updates) {
  for (int i = 0; i < o->step.count && updates > o->step.items[i]; i++)
    base *= o->factor;
  return base;
}

// From 0 at the end of the warm-up to 1 at the last update.
static double progress(const options *o, int64_t updates) {
  return (double)(updates - o->warmup_steps) / (double)(o->max_update - o->warmup_steps);
}

static double poly(const options *o, double base, int64_t updates) {
  double remaining = updates < o->max_update ? pow(1 - progress(o, updates), o->pwr) : 0;
  return o->final_lr + remaining * (base - o->final_lr);
}

static double cosine(const options *o, double base, int64_t updates) {
  double remaining = updates < o->max_update ? (1 + cos(M_PI * progress(o, updates))) / 2 : 0;
  return o->final_lr + remaining * (base - o->final_lr);
}

typedef struct {
  mx_kind kind;
  double (*rate)(const options *o, double base, int64_t updates); // after the warm-up
} member;

static const member members[] = {
    {{"factor", "step factor=1 stop_factor_lr=1e-8"}, factor},
    {{"multifactor", "step factor=1"}, multi_factor},
    {{"poly", "max_update pwr=2 final_lr=0"}, poly},
    {{"cosine", "max_update final_lr=0"}, cosine},
};

struct mx_schedule {
  mx_object object;
  const member *member;
  options *options;
};

void mx_schedule_destroy(void *self) {
  mx_params_free(&family, ((mx_schedule *)self)->options);
  free(self);
}

static int check_steps(const member *kind, mx_ints step) {
  if (kind->rate == factor && step.count != 1)
    return mx_fail("factor: step is one number; multifactor takes a list");
  if (kind->rate == multi_factor && step.count == 0)
    return mx_fail("multifactor: step is empty");
  for (int i = 1; i < step.count; i++)
    if (step.items[i] <= step.items[i - 1])
      return mx_fail("multifactor: step must increase, but %" PRId64 " follows %" PRId64,
                     step.items[i], step.items[i - 1]);
  return 0;
}

mx_schedule *mx_schedule_create(const char *name, mx_settings settings) {
  const member *found = MX_KIND_FIND("schedule", name, members);
  mx_schedule *made = found ? mx_object_new(sizeof *made, mx_schedule_destroy) : NULL;
  if (made && (made->options = mx_settings_parse(&family, &found->kind, shared, settings)) &&
      !check_steps(found, made->options->step) &&
      !mx_schedule_check(made, mx_schedule_base(made, INFINITY))) {
    made->member = found;
    return made;
  }
  mx_release(made);
  return NULL;
}

double mx_schedule_base(const mx_schedule *schedule, double otherwise) {
  return isnan(schedule->options->base_lr) ? otherwise : schedule->options->base_lr;
}

int mx_schedule_check(const mx_schedule *schedule, double base) {
  double begin = schedule->options->warmup_begin_lr;
  return begin > base ? mx_fail("warmup_begin_lr %g is above the rate %g", begin, base) : 0;
}

double mx_schedule_rate(const mx_schedule *schedule, double base, int64_t updates) {
  const options *o = schedule->options;
  if (updates >= o->warmup_steps)
    return schedule->member->rate(o, base, updates);
  double climb = mx_is(o->warmup_mode, "linear") ? base - o->warmup_begin_lr : 0;
  return o->warmup_begin_lr + climb * (double)updates / (double)o->warmup_steps;
}
