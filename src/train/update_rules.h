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
  int64_t centered, bias_correction;
} mx_update_options;

enum { MX_MOST_STATES = 3 };

// One update of one weight.
typedef struct {
  mx_array *weight, *gradient;
  mx_array **states; // NULL until the rule first needs them
  double lr, wd, rescale;
  int64_t number;           // of this weight's updates, from 1
  double *momentum_product; // Nadam's; as in MXNet, it runs over all weights
} mx_update;

typedef struct {
  mx_kind kind;
  void (*apply)(mx_builder *b, const mx_update_options *o, const mx_update *u);
} mx_update_rule;

const mx_update_rule *mx_update_rule_find(const char *name);
