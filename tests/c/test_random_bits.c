// The generator against its authors' published outputs, and the float32 normal against libm.
#include "check.h"
#include "kernels/distributions.h"

static bool same(mx_philox_block a, mx_philox_block b) {
  return memcmp(a.word, b.word, sizeof a.word) == 0;
}

static void test_known_blocks(void) {
  CHECK(same(mx_philox(0, 0, 0),
             (mx_philox_block){{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}}));
  CHECK(same(mx_philox(UINT64_MAX, UINT64_MAX, UINT64_MAX),
             (mx_philox_block){{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}}));
}

static void test_normal_pair(void) {
  const uint32_t words[] = {0, 0x100, 0x12345600, 0x80000000, 0xC0000000, 0xFFFFFF00};
  for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
    float pair[2];
    mx_normal_pair_float32(0, words[i], pair);
    double radius = sqrt(-2 * log(0x1p-32)), angle = (words[i] * 0x1p-32 - 0.5) * M_PI_2;
    CHECK(fabs(pair[0] - radius * cos(angle)) < 3e-6 && fabs(pair[1] - radius * sin(angle)) < 3e-6);
    mx_normal_pair_float32(UINT32_MAX, words[i], pair);
    CHECK(hypotf(pair[0], pair[1]) < 1e-4);
  }
}

int main(void) {
  test_known_blocks();
  test_normal_pair();
  return check_status();
}
