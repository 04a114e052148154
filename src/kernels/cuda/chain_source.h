// The CUDA source of a chain of maps: the struct `chain` that map.cu's kernels take.
#pragma once

#include <stdio.h>

#include "kernels/chain.h"

typedef struct {
  const mx_chain *chain;
  int in_count, operand_count;
  unsigned written; // a bit for each operand
  int width;        // the positions that a thread computes
} mx_chain_source;

mx_chain_source mx_chain_source_of(const mx_chain *chain, const mx_call *call);

// Equal exactly for equal sources.
typedef struct {
  char text[MX_CHAIN_LINKS * 96 + MX_CHAIN_VALUES + 16];
} mx_chain_key;
void mx_chain_source_key(const mx_chain_source *source, char kind, mx_chain_key *key);

// An mx_writer.
int mx_chain_source_write(FILE *stream, const void *context);
