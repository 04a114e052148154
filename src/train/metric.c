#include "train/metric.h"

#include "op/formula.h"
#include "train/measures.h"

static const mx_param option_table[] = {
    MX_SETTING(mx_measure_options, name, STRING),
    MX_SETTING(mx_measure_options, output_names, STRING),
    MX_SETTING(mx_measure_options, label_names, STRING),
    MX_SETTING(mx_measure_options, average, CHOICE, MX_CHOICES("macro", "micro")),
    MX_SETTING(mx_measure_options, axis, INT, MX_WITHIN(-MX_MAX_DIMS, MX_MAX_DIMS)),
    MX_SETTING(mx_measure_options, top_k, INT, MX_AT_LEAST(1)),
    MX_SETTING(mx_measure_options, ignore_label, INT, .nullable = true),
    MX_SETTING(mx_measure_options, eps, FLOAT, MX_AT_LEAST(0)),
};
static const mx_op family = MX_FAMILY(mx_measure_options, option_table);

typedef struct {
  const mx_measure *measure;
  mx_measure_options *options;
  char *name;
  mx_names outputs, labels; // empty for all
  mx_tally tally, draft;
} item;

struct mx_metric {
  mx_object object;
  MX_LIST(item) items;
  // What mx_metric_get lends. They may be longer than `items`.
  MX_LIST(const char *) names;
  MX_LIST(double) values;
};

static void set_tally(mx_tally *tally, mx_tally value) {
  mx_retain(value.classes);
  mx_release(tally->classes);
  *tally = value;
}

static void free_item(item *old) {
  mx_release(old->tally.classes);
  mx_release(old->draft.classes);
  mx_params_free(&family, old->options);
  free(old->name);
  mx_names_free(&old->outputs);
  mx_names_free(&old->labels);
}

void mx_metric_destroy(void *self) {
  mx_metric *metric = self;
  for (int i = 0; i < metric->items.count; i++)
    free_item(&metric->items.items[i]);
  free(metric->items.items);
  free((void *)metric->names.items);
  free(metric->values.items);
  free(metric);
}

mx_metric *mx_metric_create(const char *name, mx_settings settings) {
  mx_metric *made = mx_object_new(sizeof *made, mx_metric_destroy);
  if (made && mx_metric_add(made, name, settings) == 0)
    return made;
  mx_release(made);
  return NULL;
}

static int read_item(item *made, const char *name, mx_settings settings) {
  MX_TRY(!(made->measure = mx_measure_find(name)));
  const char *shared = made->measure->unlabelled ? "output_names=" : "output_names= label_names=";
  const mx_measure_options *o = made->options =
      mx_settings_parse(&family, &made->measure->kind, shared, settings);
  if (!o)
    return -1;
  made->name = o->top_k ? mx_format("%s_%" PRId64, o->name, o->top_k) : mx_strdup(o->name);
  MX_TRY(!made->name || mx_names_split(o->output_names, &made->outputs));
  return o->label_names ? mx_names_split(o->label_names, &made->labels) : 0;
}

static int append(mx_metric *metric, const item *made) {
  if (MX_PUSH(&metric->names, NULL))
    return -1;
  if (MX_PUSH(&metric->values, 0))
    return -1;
  return MX_PUSH(&metric->items, *made);
}

int mx_metric_add(mx_metric *metric, const char *name, mx_settings settings) {
  item made = {0};
  if (!read_item(&made, name, settings) && !append(metric, &made))
    return 0;
  free_item(&made);
  return -1;
}

static mx_arrays choose(mx_builder *b, const char *noun, const mx_names *wanted,
                        const mx_named_arrays *all) {
  if (wanted->count == 0)
    return (mx_arrays){all->arrays, all->count};
  mx_arrays chosen = mx_builder_list(b, wanted->count, NULL);
  int named = all->names ? all->count : 0;
  for (int i = 0; i < chosen.count && !b->failed; i++) {
    int place = mx_names_index(all->names, named, wanted->items[i]);
    if (place < 0)
      mx_builder_check(b, mx_names_refuse(noun, wanted->items[i], all->names, named));
    else
      chosen.items[i] = all->arrays[place];
  }
  return chosen;
}

// A macro average is the mean of each batch's own value.
static bool is_macro(const item *one) {
  return mx_is(one->options->average, "macro");
}

static double value_of(const mx_measure *measure, const mx_tally *tally) {
  return tally->count > 0 ? measure->value(tally) : NAN;
}

static int update_draft(item *one, const mx_named_arrays *all_labels,
                        const mx_named_arrays *all_outputs) {
  const mx_measure *measure = one->measure;
  mx_builder b = mx_unrecorded_builder();
  b.np_shape = true; // shapes are taken as they are
  mx_arrays labels = choose(&b, "label", &one->labels, all_labels);
  mx_arrays outputs = choose(&b, "output", &one->outputs, all_outputs);
  if (!measure->unlabelled && labels.count != outputs.count)
    mx_builder_fail(&b,
                    "there are %d labels for %d outputs; output_names and label_names choose "
                    "among them",
                    labels.count, outputs.count);
  set_tally(&one->draft, one->tally);
  mx_tally batch = {0};
  for (int i = 0; i < outputs.count && !b.failed; i++) {
    measure->add(&b, one->options, measure->unlabelled ? NULL : labels.items[i], outputs.items[i],
                 is_macro(one) ? &batch : &one->draft);
    if (is_macro(one) && (!measure->pools_outputs || i == outputs.count - 1)) {
      one->draft.sum += value_of(measure, &batch);
      one->draft.count++;
      batch = (mx_tally){0};
    }
  }
  return mx_builder_close(&b) ? mx_fail_within("%s", one->name) : 0;
}

int mx_metric_update(mx_metric *metric, const mx_named_arrays *labels,
                     const mx_named_arrays *outputs) {
  for (int i = 0; i < metric->items.count; i++)
    MX_TRY(update_draft(&metric->items.items[i], labels, outputs));
  for (int i = 0; i < metric->items.count; i++)
    set_tally(&metric->items.items[i].tally, metric->items.items[i].draft);
  return 0;
}

void mx_metric_reset(mx_metric *metric) {
  for (int i = 0; i < metric->items.count; i++)
    set_tally(&metric->items.items[i].tally, (mx_tally){0});
}

int mx_metric_get(mx_metric *metric, const char *const **names, const double **values) {
  for (int i = 0; i < metric->items.count; i++) {
    const item *one = &metric->items.items[i];
    metric->names.items[i] = one->name;
    metric->values.items[i] =
        is_macro(one) ? one->tally.sum / one->tally.count : value_of(one->measure, &one->tally);
  }
  *names = metric->names.items;
  *values = metric->values.items;
  return metric->items.count;
}
