#include "base/interrupt.h"

#include <stdint.h>
#include <time.h>

#include "base/error.h"

static bool (*_Atomic question)(void);

static _Thread_local struct {
  int64_t asked_at; // in milliseconds
  bool interrupted;
} own;

void mx_interrupt_set_question(bool (*wants_to_stop)(void)) {
  question = wants_to_stop;
}

// After a yes it asks again at once, so that neither the same call goes on nor the next one stops.
static bool ask_if_due(void) {
  bool (*ask)(void) = question;
  if (!ask)
    return false;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  int64_t milliseconds = now.tv_sec * 1000 + now.tv_nsec / 1000000;
  if (!own.interrupted && milliseconds - own.asked_at < MX_INTERRUPT_MILLISECONDS)
    return false;
  own.asked_at = milliseconds;
  return ask();
}

int mx_interrupt_check(void) {
  own.interrupted = ask_if_due();
  return own.interrupted ? mx_fail("interrupted") : 0;
}

bool mx_was_interrupted(void) {
  return own.interrupted;
}
