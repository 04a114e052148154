#include "base/interrupt.h"

#include "mxnet/c_interrupt_api.h"

int MXSetInterruptCheck(bool (*wants_to_stop)(void)) {
  mx_interrupt_set_question(wants_to_stop);
  return 0;
}
