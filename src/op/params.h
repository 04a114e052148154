// An operator's parameters are a generated struct. These functions work on any of them through the
// operator's table of mx_param. A struct that they return owns its lists and strings.
#pragma once

#include "op/op.h"

#define MX_PARAM_AT(type, params, param) (*(type *)((char *)(params) + (param)->offset))

// Converts and checks values given in declared order. `input_count` fills a missing count of
// variadic inputs. NULL on failure, with the parameter and its value named.
void *mx_params_parse(const mx_op *op, mx_args args, int input_count);

// The index of the parameter, or -1 with an error that lists the choices.
int mx_params_find(const mx_op *op, const char *name);

// One parameter as text, which the caller frees.
char *mx_params_format(const mx_param *param, const void *params);

void *mx_params_copy(const mx_op *op, const void *params);
void mx_params_free(const mx_op *op, void *params);

// Words that are equal exactly when two calls are alike. `count` may pass the capacity, and the
// signature is then of no use.
typedef struct {
  int count;
  int64_t words[256];
} mx_signature;

void mx_signature_add(mx_signature *signature, int64_t word);
void mx_signature_add_params(mx_signature *signature, const mx_op *op, const void *params);
uint64_t mx_signature_hash(const mx_signature *signature);
