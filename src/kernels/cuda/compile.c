#include "kernels/cuda/compile.h"

#include <inttypes.h>
#include <nvrtc.h>
#include <string.h>
#include <sys/stat.h>

#include "array/pool.h"
#include "base/alloc.h"
#include "base/file.h"
#include "base/library.h"
#include "base/table.h"
#include "kernels/cuda/sources.h"

// clang-format off
#define FUNCTIONS(X) \
  X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcCreateProgram) X(nvrtcDestroyProgram) \
  X(nvrtcAddNameExpression) X(nvrtcCompileProgram) X(nvrtcGetProgramLogSize) \
  X(nvrtcGetProgramLog) X(nvrtcGetLoweredName) X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN)
// clang-format on
static MX_LIBRARY_TYPE(FUNCTIONS) nvrtc;

static int load_compiler(void) {
  static const char *const names[] = MX_LIBRARY_NAMES(FUNCTIONS);
  static mx_library library = {"libnvrtc.so." MX_TEXT(MX_CUDA_MAJOR), MX_CUDA_FOLDER, names,
                               &nvrtc};
  return mx_library_load(&library) ? mx_fail_within("CUDA's compiler, NVRTC, is missing") : 0;
}

static int check(nvrtcResult result) {
  return result ? mx_fail("NVRTC failed: %s", nvrtc.nvrtcGetErrorString(result)) : 0;
}

static int fail_with_log(nvrtcProgram program, nvrtcResult result) {
  size_t size = 0;
  char *log = nvrtc.nvrtcGetProgramLogSize(program, &size) ? NULL : MX_NEW(char, size + 1);
  if (log)
    nvrtc.nvrtcGetProgramLog(program, log);
  mx_error_set("NVRTC failed: %s\n%s", nvrtc.nvrtcGetErrorString(result), log ? log : "");
  free(log);
  return -1;
}

static int run_compiler(nvrtcProgram program, mx_strings options, bool own, int capability) {
  char architecture[40];
  snprintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d", capability);
  const char *ours[] = {architecture, "--std=c++20", "--device-as-default-execution-space"};
  int added = own ? MX_COUNT(ours) : 1;
  const char **all = MX_NEW(const char *, added + options.count);
  if (!all)
    return -1;
  for (int i = 0; i < added + options.count; i++)
    all[i] = i < added ? ours[i] : options.items[i - added];
  nvrtcResult result = nvrtc.nvrtcCompileProgram(program, added + options.count, all);
  free((void *)all);
  return result ? fail_with_log(program, result) : 0;
}

static int collect(nvrtcProgram program, mx_strings expressions, mx_cuda_binary *binary) {
  size_t symbol_bytes = 0, code_bytes = 0;
  const char *symbol = NULL;
  for (int i = 0; i < expressions.count; i++) {
    MX_TRY(check(nvrtc.nvrtcGetLoweredName(program, expressions.items[i], &symbol)));
    symbol_bytes += strlen(symbol) + 1;
  }
  MX_TRY(check(nvrtc.nvrtcGetCUBINSize(program, &code_bytes)));
  binary->code_offset = mx_aligned(symbol_bytes, MX_ALIGNMENT);
  binary->size = binary->code_offset + code_bytes;
  char *end = binary->bytes = MX_NEW(char, binary->size);
  for (int i = 0; end && i < expressions.count; i++) {
    nvrtc.nvrtcGetLoweredName(program, expressions.items[i], &symbol);
    end = stpcpy(end, symbol) + 1;
  }
  return end ? check(nvrtc.nvrtcGetCUBIN(program, binary->bytes + binary->code_offset)) : -1;
}

int mx_cuda_compile(const char *source, mx_strings options, mx_strings expressions, bool own,
                    int capability, mx_cuda_binary *binary) {
  *binary = (mx_cuda_binary){0};
  MX_TRY(load_compiler());
  int count = own ? mx_cuda_source_count : 0;
  const char **names = MX_NEW(const char *, 2 * (size_t)count);
  if (!names)
    return -1;
  for (int i = 0; i < count; i++) {
    names[i] = mx_cuda_sources[i].name;
    names[count + i] = mx_cuda_sources[i].text;
  }
  nvrtcProgram program = NULL;
  int status =
      check(nvrtc.nvrtcCreateProgram(&program, source, "source.cu", count, names + count, names));
  free((void *)names);
  for (int i = 0; !status && i < expressions.count; i++)
    status = check(nvrtc.nvrtcAddNameExpression(program, expressions.items[i]));
  status = status || run_compiler(program, options, own, capability) ||
           collect(program, expressions, binary);
  if (program)
    nvrtc.nvrtcDestroyProgram(&program);
  if (status) {
    free(binary->bytes);
    binary->bytes = NULL;
  }
  return status ? -1 : 0;
}

// A cached file is this header and the binary. One that is damaged is compiled again.
typedef struct {
  uint64_t size, code_offset, checksum;
} cache_header;

static uint64_t hash_of(uint64_t hash, const char *bytes, size_t size) {
  for (size_t i = 0; i < size; i++)
    hash = mx_hash_mix(hash, (unsigned char)bytes[i]);
  return hash;
}

static bool read_cached(const char *path, mx_cuda_binary *binary) {
  cache_header header;
  struct stat about;
  FILE *stream = fopen(path, "rbe");
  bool sound = stream && fstat(fileno(stream), &about) == 0 &&
               fread(&header, sizeof header, 1, stream) == 1 &&
               header.size == about.st_size - sizeof header && header.code_offset < header.size;
  char *bytes = sound ? mx_alloc_raw(header.size) : NULL;
  sound = bytes && fread(bytes, header.size, 1, stream) == 1 &&
          hash_of(header.code_offset, bytes, header.size) == header.checksum;
  if (stream)
    fclose(stream);
  if (sound)
    *binary = (mx_cuda_binary){bytes, header.size, header.code_offset};
  else
    free(bytes);
  return sound;
}

static int write_cached(FILE *stream, const void *context) {
  const mx_cuda_binary *binary = context;
  cache_header header = {binary->size, binary->code_offset,
                         hash_of(binary->code_offset, binary->bytes, binary->size)};
  fwrite(&header, sizeof header, 1, stream);
  fwrite(binary->bytes, 1, binary->size, stream);
  return 0;
}

// The cache is only a saving of time, so a failure to write it is of no account.
static void keep(char *path, const mx_cuda_binary *binary) {
  for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
    *slash = '\0';
    mkdir(path, 0700);
    *slash = '/';
  }
  mx_file_save(path, write_cached, binary);
}

// NULL if there is no cache.
static char *cache_path(const char *source, const char *expression, int capability) {
  const char *chosen = getenv("MXNET_KERNEL_CACHE"), *caches = getenv("XDG_CACHE_HOME");
  const char *root = chosen ? chosen : caches && *caches ? caches : getenv("HOME");
  const char *rest = chosen           ? ""
                     : root == caches ? "/libmxnet/kernels"
                                      : "/.cache/libmxnet/kernels";
  int major = 0, minor = 0;
  if (!root || !*root || nvrtc.nvrtcVersion(&major, &minor))
    return NULL;
  uint64_t hash = hash_of(hash_of(0, source, strlen(source)), expression, strlen(expression));
  return mx_format("%s%s/%.*s-%016" PRIx64 "-sm%d-nvrtc%d.%d", root, rest,
                   (int)strcspn(expression, "<"), expression, hash, capability, major, minor);
}

int mx_cuda_build(const char *file, const char *addition, const char *expression, int capability,
                  mx_cuda_binary *binary) {
  static const char folder[] = "kernels/cuda/";
  const mx_cuda_source *found = NULL;
  for (const mx_cuda_source *at = mx_cuda_sources; at < mx_cuda_sources + mx_cuda_source_count;
       at++)
    if (strncmp(at->name, folder, strlen(folder)) == 0 &&
        strcmp(at->name + strlen(folder), file) == 0)
      found = at;
  if (!found)
    return mx_fail("there is no kernel file %s", file);
  MX_TRY(load_compiler());
  char *source = mx_format("#include \"kernels/cuda/device.cuh\"\n#include \"%s\" // %s\n%s",
                           found->name, found->digest, addition);
  char *path = source ? cache_path(source, expression, capability) : NULL;
  int status = source ? 0 : -1;
  if (source && !(path && read_cached(path, binary))) {
    mx_strings expressions = {(char **)&expression, 1};
    status = mx_cuda_compile(source, (mx_strings){0}, expressions, true, capability, binary);
    if (path && status == 0)
      keep(path, binary);
  }
  free(path);
  free(source);
  return status ? mx_fail_within("the kernel %s", expression) : 0;
}
