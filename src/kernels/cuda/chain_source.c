#include "kernels/cuda/chain_source.h"

#include <string.h>

enum { VECTOR_BYTES = 16, WIDEST = 8 };

mx_chain_source mx_chain_source_of(const mx_chain *chain, const mx_call *call) {
  mx_chain_source source = {chain, call->in_count, call->in_count + call->out_count,
                            .width = WIDEST};
  for (int k = 0; k < source.operand_count; k++) {
    if (k >= call->in_count || call->op->inputs[mx_op_input_port(call->op, k)].mutated)
      source.written |= 1U << k;
    source.width = MX_MIN(source.width, VECTOR_BYTES / (int)mx_dtype_size(chain->dtypes[k]));
  }
  return source;
}

static int operands_of(const mx_link *link) {
  return link->op->input_count + link->op->output_count;
}

// Each small number is one character.
void mx_chain_source_key(const mx_chain_source *source, char kind, mx_chain_key *key) {
  const mx_chain *chain = source->chain;
  char *end = key->text;
  *end++ = kind;
  *end++ = (char)('0' + source->in_count);
  *end++ = (char)('0' + source->operand_count);
  for (int i = 0; i < chain->value_count; i++)
    *end++ = (char)('0' + chain->dtypes[i]);
  for (const mx_link *link = chain->links; link < chain->links + chain->link_count; link++) {
    *end++ = ' ';
    end = mempcpy(end, link->op->name, strnlen(link->op->name, 80));
    *end++ = ' ';
    for (int k = 0; k < operands_of(link); k++)
      *end++ = (char)('0' + link->values[k]);
  }
  *end = '\0';
}

static void write_link(FILE *stream, const mx_chain *chain, const mx_link *link) {
  const mx_op *op = link->op;
  const char *type = mx_dtype_name(link->dtype);
  fprintf(stream, "      { // %s\n        %s a[%d] = {", op->name, type, operands_of(link));
  for (int k = 0; k < op->input_count; k++)
    fprintf(stream, "convert<%s>(x%d.items[i]), ", type, link->values[k]);
  fprintf(stream, "};\n        const mx_scalar *p = job.scalars + %d;\n        %s\n",
          link->first_scalar, op->map ? mx_map_source(op->map, link->dtype) : "a[1] = a[0];");
  for (int k = 0; k < operands_of(link); k++)
    if (k >= op->input_count || op->inputs[k].mutated)
      fprintf(stream, "        x%d.items[i] = convert<%s>(a[%d]);\n", link->values[k],
              mx_dtype_name(chain->dtypes[link->values[k]]), k);
  fputs("      }\n", stream);
}

// Everything is read before anything is written, so an output may be the memory of an input.
int mx_chain_source_write(FILE *stream, const void *context) {
  const mx_chain_source *source = context;
  const mx_chain *chain = source->chain;
  fprintf(
      stream,
      "struct chain {\n  static constexpr int WIDTH = %d;\n"
      "  template <class Job> static __forceinline__ void run(const Job &job, int64_t first) {\n",
      source->width);
  for (int k = 0; k < chain->value_count; k++)
    if (k < source->in_count)
      fprintf(stream, "    auto x%d = fetch<%s, WIDTH>(job, %d, first);\n", k,
              mx_dtype_name(chain->dtypes[k]), k);
    else
      fprintf(stream, "    lanes<%s, WIDTH> x%d;\n", mx_dtype_name(chain->dtypes[k]), k);
  fputs("#pragma unroll\n    for (int i = 0; i < WIDTH; i++) {\n", stream);
  for (int i = 0; i < chain->link_count; i++)
    write_link(stream, chain, &chain->links[i]);
  fputs("    }\n", stream);
  for (int k = 0; k < source->operand_count; k++)
    if (source->written >> k & 1)
      fprintf(stream, "    deliver(job, %d, first, x%d);\n", k, k);
  fputs("  }\n};\n", stream);
  return 0;
}
