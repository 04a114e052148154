// Learning rates as a function of the number of updates.
#pragma once

#include "train/settings.h"

typedef struct mx_schedule mx_schedule;
void mx_schedule_destroy(void *self);

mx_schedule *mx_schedule_create(const char *name, mx_settings settings);

// The schedule's own base_lr, or `otherwise` if it was given none.
double mx_schedule_base(const mx_schedule *schedule, double otherwise);

// Fails unless the schedule can start from the rate `base`.
int mx_schedule_check(const mx_schedule *schedule, double base);
double mx_schedule_rate(const mx_schedule *schedule, double base, int64_t updates);

#define MX_DEFAULT_RATE 0.01
