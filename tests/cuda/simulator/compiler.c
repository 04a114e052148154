// NVRTC. Each program goes through the real one, which must accept it, and then through the host's
// C++ compiler, which makes what runs.
#include <dlfcn.h>
#include <ftw.h>
#include <limits.h>
#include <nvrtc.h>
#include <regex.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "simulator.h"

#define REAL(name) ((__typeof__(name) *)dlsym(dlopen(REAL_NVRTC, RTLD_NOW), #name))

enum { MOST_EXPRESSIONS = 32, MOST_OPTIONS = 32 };

struct _nvrtcProgram { // NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
  nvrtcProgram real;
  char folder[32];
  FILE *source;
  int expression_count;
  char *expressions[MOST_EXPRESSIONS], symbols[MOST_EXPRESSIONS][16];
  simulated_image *image;
};

// The version keys the library's cache of kernels, so it changes with what is compiled into them.
nvrtcResult nvrtcVersion(int *major, int *minor) {
  *major = 0;
  *minor = BUILTINS_DIGEST;
  return NVRTC_SUCCESS;
}

const char *nvrtcGetErrorString(nvrtcResult result) {
  return REAL(nvrtcGetErrorString)(result);
}

static FILE *create(nvrtcProgram program, const char *name, const char *text) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", program->folder, name);
  for (char *slash = path + strlen(program->folder); (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  FILE *stream = fopen(path, "we");
  if (stream)
    fputs(text, stream);
  return stream;
}

static void export_plain_kernels(FILE *stream, const char *source) {
  regex_t pattern;
  regmatch_t found[2];
  regcomp(&pattern, "extern \"C\" __global__ void ([A-Za-z0-9_]+)", REG_EXTENDED);
  for (; regexec(&pattern, source, 2, found, 0) == 0; source += found[0].rm_eo) {
    int length = found[1].rm_eo - found[1].rm_so;
    const char *name = source + found[1].rm_so;
    fprintf(stream, "\nEXPORT(%.*s, %.*s)", length, name, length, name);
  }
  regfree(&pattern);
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *made, const char *source, const char *name, int count,
                               const char *const *headers, const char *const *names) {
  nvrtcProgram program = *made = calloc(1, sizeof *program);
  if (!program)
    return NVRTC_ERROR_OUT_OF_MEMORY;
  snprintf(program->folder, sizeof program->folder, "/tmp/simulated-XXXXXX");
  if (!mkdtemp(program->folder) || !(program->source = create(program, "main.cc", source)))
    return NVRTC_ERROR_PROGRAM_CREATION_FAILURE;
  export_plain_kernels(program->source, source);
  for (int i = 0; i < count; i++) {
    FILE *header = create(program, names[i], headers[i]);
    if (!header || fclose(header))
      return NVRTC_ERROR_PROGRAM_CREATION_FAILURE;
  }
  return REAL(nvrtcCreateProgram)(&program->real, source, name, count, headers, names);
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char *expression) {
  int index = program->expression_count;
  if (index == MOST_EXPRESSIONS || !(program->expressions[index] = strdup(expression)))
    return NVRTC_ERROR_OUT_OF_MEMORY;
  program->expression_count++;
  snprintf(program->symbols[index], sizeof program->symbols[index], "named%d", index);
  fprintf(program->source, "\nEXPORT(%s, %s)", program->symbols[index], expression);
  return REAL(nvrtcAddNameExpression)(program->real, expression);
}

static bool read_image(nvrtcProgram program, const char *path) {
  struct stat about;
  FILE *stream = fopen(path, "rbe");
  bool read = stream && stat(path, &about) == 0 &&
              (program->image = malloc(sizeof(simulated_image) + about.st_size)) &&
              fread(program->image->bytes, about.st_size, 1, stream) == 1;
  if (read)
    program->image->size = about.st_size;
  if (stream)
    fclose(stream);
  return read;
}

// A misaligned access traps, as it does on a GPU, and every address is checked.
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
  if (count > MOST_OPTIONS || fflush(program->source))
    return NVRTC_ERROR_INVALID_INPUT;
  const char *all[MOST_OPTIONS + 1] = {"--no-cache"}; // its cache is in the real driver
  memcpy((void *)(all + 1), (const void *)options, count * sizeof *options);
  nvrtcResult result = REAL(nvrtcCompileProgram)(program->real, count + 1, all);
  if (result)
    return result;
  char source[64], output[64];
  snprintf(source, sizeof source, "%s/main.cc", program->folder);
  snprintf(output, sizeof output, "%s/main.so", program->folder);
  // clang-format off
  const char *words[32 + MOST_OPTIONS] = {
      HOST_COMPILER, source, "-o", output, "-I", program->folder, "-include", BUILTINS,
      "-std=gnu++20", "-w", "-pipe", "-s", "-shared", "-fPIC", "-fvisibility=hidden", "-nostdinc",
      "-nostdlib", "-lgcc", "-fwrapv", "-fno-exceptions", "-fno-threadsafe-statics",
      "-fsanitize=alignment,kernel-address", "-fsanitize-undefined-trap-on-error",
      "--param=asan-instrumentation-with-call-threshold=0"};
  // clang-format on
  int used = 0, status = 0;
  while (words[used])
    used++;
  for (int i = 0; i < count; i++)
    if (strncmp(options[i], "-D", 2) == 0)
      words[used++] = options[i];
  pid_t child;
  if (posix_spawn(&child, words[0], NULL, NULL, (char **)words, environ) ||
      waitpid(child, &status, 0) < 0 || status || !read_image(program, output))
    return NVRTC_ERROR_INTERNAL_ERROR;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
  return REAL(nvrtcGetProgramLogSize)(program->real, size);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
  return REAL(nvrtcGetProgramLog)(program->real, log);
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char *expression, const char **symbol) {
  nvrtcResult result = REAL(nvrtcGetLoweredName)(program->real, expression, symbol);
  for (int i = 0; i < program->expression_count; i++)
    if (strcmp(program->expressions[i], expression) == 0)
      *symbol = program->symbols[i];
  return result;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
  nvrtcResult result = REAL(nvrtcGetCUBINSize)(program->real, size);
  if (result || *size == 0)
    return NVRTC_ERROR_INVALID_PROGRAM;
  *size = sizeof(simulated_image) + program->image->size;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *code) {
  memcpy(code, program->image, sizeof(simulated_image) + program->image->size);
  return NVRTC_SUCCESS;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
  (void)about, (void)kind, (void)walk;
  return remove(path);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *made) {
  nvrtcProgram program = *made;
  if (program->source) {
    fclose(program->source);
    nftw(program->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  }
  for (int i = 0; i < program->expression_count; i++)
    free(program->expressions[i]);
  nvrtcResult result = REAL(nvrtcDestroyProgram)(&program->real);
  free(program->image);
  free(program);
  return result;
}
