// libFuzzer targets for the readers. Besides what the sanitizers see, a finding is a refusal
// without a message, or something that was read and does not survive being written and read again.
#pragma once

#include <stdio.h>
#include <string.h>

#include "base/alloc.h"
#include "mxnet/c_binding_types.h"

// A NUL follows the bytes.
typedef struct {
  const char *data;
  size_t size;
} fuzz_input;

typedef void fuzz_target(fuzz_input input);
fuzz_target fuzz_arrays, fuzz_inflate, fuzz_npy, fuzz_graph, fuzz_params, fuzz_recordio, fuzz_idx,
    fuzz_lst, fuzz_csv, fuzz_libsvm, fuzz_mnist;

// Changes a graph's JSON in place and keeps it JSON. Gives the new size, or 0 if it cannot.
size_t fuzz_mutate_graph(char *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

_Noreturn void fuzz_report(const char *text, const char *file, int line);
#define ENSURE(...) ((__VA_ARGS__) ? (void)0 : fuzz_report(#__VA_ARGS__, __FILE__, __LINE__))

// Whether a call succeeded. If it `failed`, it must have left a message.
#define ACCEPTED(failed) (mx_error_set("%s", ""), (failed) ? (ENSURE(*mx_error_message()), 0) : 1)

// Takes a byte off the front of the input, to choose among `count` options.
int fuzz_choose(fuzz_input *input, int count);

// Writes a file in the working folder, and gives its name.
const char *fuzz_file(const char *name, fuzz_input content);
