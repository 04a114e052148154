// The optimisations of a plan, which MXNET_DISABLE_PASSES turns off by name.
#pragma once

enum {
  MX_PASS_REPEATS = 1 << 0,
  MX_PASS_STRIDES = 1 << 1,
  MX_PASS_LAYOUT = 1 << 2,
  MX_PASS_CONSTANTS = 1 << 3,
  MX_PASS_PRUNING = 1 << 4,
  MX_PASS_EPILOGUES = 1 << 5,
  MX_PASS_SEPARABLE = 1 << 6,
  MX_PASS_CHAINS = 1 << 7,
  MX_PASS_INPLACE = 1 << 8,
  MX_PASS_SHARING = 1 << 9,
};

// The set that the environment leaves on at this moment. Fails for a name that it does not know.
int mx_passes_enabled(unsigned *passes);
