#include "exec/partial_pass.h"

#include "graph/application.h"

typedef struct {
  mx_object object;
  mx_executor *executor;
  mx_builder b;
  mx_application job;
  int next;
} partial_pass;

static void destroy(void *object) {
  partial_pass *self = object;
  self->b.failed = true; // so that an unfinished pass gives no heads
  mx_application_end(&self->job);
  mx_builder_close(&self->b);
  mx_release(self->executor);
  free(self);
}

static partial_pass *begin(mx_executor *executor) {
  partial_pass *self = mx_object_new(sizeof *self, destroy);
  if (!self)
    return NULL;
  self->executor = mx_retain(executor);
  self->b = mx_executor_builder(executor, false);
  self->job = (mx_application){&self->b, &executor->graph, &executor->monitor};
  mx_application_begin(&self->job, executor->values);
  return self;
}

int mx_partial_pass_step(void **pass, mx_executor *executor, int step, int *steps_left) {
  int count = executor->graph.nodes.count;
  if (step < 0)
    return mx_fail("there is no step %d", step);
  *steps_left = MX_MAX(count - step - 1, 0);
  if (step >= count)
    return 0;
  if (step == 0) {
    mx_release(*pass);
    MX_TRY(!(*pass = begin(executor)));
  }
  partial_pass *self = *pass;
  if (!self || step != self->next)
    return mx_fail("the next step is %d, not %d", self ? self->next : 0, step);
  mx_application_step(&self->job, self->next++);
  if (*steps_left && !self->b.failed)
    return 0;
  mx_arrays outputs = mx_application_end(&self->job);
  for (int i = 0; i < outputs.count && !self->b.failed; i++)
    mx_executor_deliver(&self->b, executor, i, outputs.items[i]);
  int status = self->b.failed ? -1 : 0;
  *pass = NULL;
  mx_release(self);
  return status;
}
