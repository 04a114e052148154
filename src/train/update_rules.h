// The optimizers' rules. Each calls the operators that its Python class calls.
#pragma once

#include "train/arrays.h"
#include "train/settings.h"

// A bound that is None is NaN.
typedef struct {
  double learning_rate, wd, rescale_grad, clip_gradient;
  int64_t begin_num_update, multi_precision;
  double momentum, wd_lh, lamda, beta1, beta2, epsilon, schedule_decay, eps, rho, gamma1, gamma2;
  double clip_weights, lamda1, beta, lower_bound, upper_bound;
  double eta;
  int64_t centered, bias_correction, momentum_correction;
  int64_t warmup_epochs, batch_scale, updates_per_epoch, begin_epoch;
  const char *warmup_strategy;
} mx_update_options;

enum { MX_MOST_STATES = 3 };

// What some rules carry from each update to the next. As in MXNet, it runs over all weights.
typedef struct {
  double momentum_product; // Nadam's
  double previous_rate;    // before any multiplier; 0 at first
} mx_update_history;

// One update of one weight.
typedef struct {
  const char *name; // "" if it is not known
  mx_array *weight, *gradient;
  mx_array **states; // NULL until the rule first needs them
  double lr, wd, rescale;
  double rate;    // `lr` without the weight's multipliers
  int64_t number; // of this weight's updates, from 1
  mx_update_history *history;
} mx_update;

typedef struct {
  mx_kind kind;
  void (*apply)(mx_builder *b, const mx_update_options *o, const mx_update *u);
  bool spares_gamma; // of the weights with names, only those that end in "_weight" decay
  bool rate_lags;    // it reads the schedule before it counts the update
} mx_update_rule;

const mx_update_rule *mx_update_rule_find(const char *name);
