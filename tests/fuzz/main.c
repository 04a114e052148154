// libFuzzer's entry points. FUZZ_TARGET names the target.
#include <fcntl.h>
#include <unistd.h>

#include "fuzz.h"

static fuzz_target *target;

void fuzz_report(const char *text, const char *file, int line) {
  fprintf(stderr, "%s:%d: failed: %s\n  latest error: %s\n", file, line, text, mx_error_message());
  abort();
}

int fuzz_choose(fuzz_input *input, int count) {
  if (!input->size)
    return 0;
  input->size--;
  return (unsigned char)*input->data++ % count;
}

const char *fuzz_file(const char *name, fuzz_input content) {
  int file = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600); // O_TRUNC would flush it to disk
  ENSURE(file >= 0 && write(file, content.data, content.size) == (ssize_t)content.size);
  ENSURE(ftruncate(file, (off_t)content.size) == 0 && close(file) == 0);
  return name;
}

int LLVMFuzzerInitialize(int *count, char ***arguments) {
  static const struct {
    const char *name;
    fuzz_target *run;
  } targets[] = {{"arrays", fuzz_arrays}, {"inflate", fuzz_inflate}, {"npy", fuzz_npy},
                 {"graph", fuzz_graph},   {"params", fuzz_params},   {"recordio", fuzz_recordio},
                 {"idx", fuzz_idx},       {"lst", fuzz_lst},         {"csv", fuzz_csv},
                 {"libsvm", fuzz_libsvm}, {"mnist", fuzz_mnist}};
  (void)count, (void)arguments;
  const char *name = getenv("FUZZ_TARGET");
  for (int i = 0; name && i < MX_COUNT(targets); i++)
    if (strcmp(name, targets[i].name) == 0)
      target = targets[i].run;
  ENSURE(target && "FUZZ_TARGET names a target");
  return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *text = MX_NEW(char, size + 1);
  ENSURE(text);
  memcpy(text, data, size);
  target((fuzz_input){text, size});
  free(text);
  return 0;
}

// Most changes to the bytes of a graph would only exercise the JSON library.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
  size_t changed =
      target == fuzz_graph && seed % 8 ? fuzz_mutate_graph((char *)data, size, room, seed) : 0;
  return changed ? changed : LLVMFuzzerMutate(data, size, room);
}
