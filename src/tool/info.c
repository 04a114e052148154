#include "base/threads.h"
#include "mxnet/c_binding_api.h"
#include "op/op.h"
#include "tool/command.h"

static int run(const mx_command_line *line) {
  (void)line;
  mx_strings features;
  MX_TRY(mx_api_features(&features));
  printf("version:   %s\nfeatures: ", MX_VERSION_TEXT);
  for (int i = 0; i < features.count; i++) {
    printf(" %s", features.items[i]);
    free(features.items[i]);
  }
  free((void *)features.items);
  printf("\ndevices:   cpu(0)");
  for (int id = 0; mx_device_check((mx_device){MX_GPU, id}) == 0; id++)
    printf(" gpu(%d)", id);
  printf("\nthreads:   %d\noperators: %d\n", mx_thread_count(), mx_op_count);
  return 0;
}

const mx_command mx_command_info = {
    .name = "info",
    .summary = "show the version, features, devices and threads",
    .description = "Shows the version, what this build includes, the devices that it can use, and\n"
                   "how many threads an operator gets, which OMP_NUM_THREADS sets.\n",
    .options = (const mx_option[]){{0}},
    .run = run};
