// The inside of an optimizer, for the files that implement optimizer.h.
#pragma once

#include "base/table.h"
#include "train/optimizer.h"
#include "train/update_rules.h"

// The float32 copy of a narrow weight is kept after the rule's own states.
enum { MX_MASTER = MX_MOST_STATES, MX_KEPT_ARRAYS };

// What is kept for one weight.
typedef struct {
  int index;
  double lr_mult, wd_mult;
  int64_t updates;
  mx_shape shape; // unknown before the first update, and after a load
  mx_dtype dtype;
  mx_array *states[MX_KEPT_ARRAYS];
} mx_weight_record;

typedef struct {
  MX_LIST(mx_weight_record) records;
  mx_table record_of_index;
  int64_t updates; // the most that any weight has had
  mx_update_history history;
} mx_optimizer_memory;

struct mx_optimizer {
  mx_object object;
  const mx_update_rule *rule;
  mx_update_options *options;
  mx_schedule *schedule;
  mx_optimizer_memory memory;
};

// Adds a record, with a count of `updates`, if the index is new. It lasts until the next call.
mx_weight_record *mx_optimizer_record(mx_optimizer_memory *memory, int index, int64_t updates);
void mx_optimizer_forget(mx_optimizer_memory *memory);
