#include "graph/passes.h"

#include <string.h>

#include "base/alloc.h"

// In the order of their bits.
static const char names[] =
    "repeats, strides, layout, constants, pruning, epilogues, separable, chains, inplace, sharing";
static const char separators[] = ", ";

// Moves to the next word of a list, and gives its length.
static size_t find_word(const char **list) {
  *list += strspn(*list, separators);
  return strcspn(*list, separators);
}

static unsigned passes_named(const char *word, size_t length) {
  const char *name = names;
  unsigned pass = 1;
  for (size_t size; (size = find_word(&name)); name += size, pass <<= 1)
    if (size == length && strncmp(name, word, length) == 0)
      return pass;
  return length == 3 && strncmp(word, "all", length) == 0 ? ~0U : 0;
}

int mx_passes_enabled(unsigned *passes) {
  const char *merges = getenv("MXNET_ELIMINATE_COMMON_EXPR"),
             *word = getenv("MXNET_DISABLE_PASSES");
  *passes = merges && strcmp(merges, "0") == 0 ? ~(unsigned)MX_PASS_REPEATS : ~0U;
  for (size_t length; word && (length = find_word(&word)); word += length) {
    unsigned named = passes_named(word, length);
    if (!named)
      return mx_fail("MXNET_DISABLE_PASSES names '%.*s', but it takes all, %s", (int)length, word,
                     names);
    *passes &= ~named;
  }
  return 0;
}
