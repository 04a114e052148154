// Backends and quantization through MXNet's C API.
#include <math.h>
#include <mxnet/c_api_test.h>

#include "c_api_calls.h"
#include "check.h"

static SymbolHandle network(void) {
  SymbolHandle x = compose("fc", "FullyConnected num_hidden=1", HANDLES(variable("data")));
  return compose("relu", "Activation act_type=relu", HANDLES(x));
}

static bool mentions(SymbolHandle symbol, const char *words) {
  const char *text;
  MUST(MXSymbolSaveToJSON(symbol, &text));
  return strstr(text, words);
}

// Frees the symbol.
static bool made_with(SymbolHandle symbol, const char *words) {
  bool found = mentions(symbol, words);
  MUST(MXSymbolFree(symbol));
  return found;
}

static int optimize(SymbolHandle net, const char *backend, const char *option, NDArrayHandle weight,
                    SymbolHandle *out) {
  int counts[2];
  NDArrayHandle *arrays[2], given[] = {NULL, weight, NULL};
  char **names[2];
  int status = MXOptimizeForBackend(
      net, backend, CPU, out, 3, given, 0, NULL, 1, &option, WORDS("True"), 1, WORDS("data"),
      (int64_t[]){4, 2}, (uint32_t[]){0, 2}, 0, NULL, NULL, 0, NULL, NULL, false, &counts[0],
      &arrays[0], &names[0], &counts[1], &arrays[1], &names[1]);
  CHECK(status || (counts[0] == 0 && counts[1] == 0));
  return status;
}

static void test_backends(SymbolHandle net) {
  SymbolHandle out;
  NDArrayHandle fits = array_of(SIZES(1, 2), FLOATS(1, 2)), wrong = VECTOR(1, 2, 3);
  MUST(optimize(net, "MKLDNN", "dedup_subgraph", fits, &out));
  CHECK(made_with(out, "sg_mkldnn_fully_connected_eltwise_0"));
  CHECK_FAILS(optimize(net, "MKLDNN", "dedup_subgraph", wrong, &out), "weight");
  CHECK_FAILS(optimize(net, "MKLDNN", "fast", fits, &out), "no option fast");
  CHECK_FAILS(MXGenBackendSubgraph(net, "other", &out), "no backend 'other'");
  free_arrays(HANDLES(fits, wrong));
}

static void test_operator_names(SymbolHandle net) {
  SymbolHandle out;
  MUST(MXBuildSubgraphByOpNames(net, "default", 2, WORDS("FullyConnected", "Activation"), &out));
  CHECK(!mentions(out, "_CachedOp1") && made_with(out, "_CachedOp0"));
  CHECK_FAILS(MXSetSubgraphPropertyOpNames("MKLDNN", 1, WORDS("exp")), "its own operators");

  MUST(MXSetSubgraphPropertyOpNamesV2("default_v2", 1, WORDS("Activation")));
  MUST(MXGenBackendSubgraph(net, "default_v2", &out));
  CHECK(made_with(out, "_CachedOp0"));
  MUST(MXRemoveSubgraphPropertyOpNamesV2("default_v2"));
  MUST(MXGenBackendSubgraph(net, "default_v2", &out));
  CHECK(!made_with(out, "_CachedOp0"));

  MUST(setenv("MXNET_SUBGRAPH_BACKEND", "default", 1));
  MUST(MXSetSubgraphPropertyOpNames("default", 1, WORDS("Activation")));
  bound run = simple_bind(net, SIZES(4, 2));
  MUST(MXExecutorGetOptimizedSymbol(run.executor, &out));
  CHECK(made_with(out, "_CachedOp0"));
  free_bound(&run);
  MUST(MXRemoveSubgraphPropertyOpNames("default"));
  MUST(unsetenv("MXNET_SUBGRAPH_BACKEND"));
}

static void test_quantization(SymbolHandle net) {
  SymbolHandle fused, quantized, calibrated, finished;
  uint32_t count;
  const char **names;
  MUST(MXGenBackendSubgraph(net, "MKLDNN_QUANTIZE", &fused));
  MUST(MXQuantizeSymbol(fused, &quantized, &(int){CPU}, 0, NULL, 0, NULL, 2,
                        WORDS("fc_weight", "fc_bias"), "auto", true, "smart", "tensor-wise", &count,
                        &names));
  REQUIRE(count == 2);
  CHECK(MXQuantizeSymbol(fused, &finished, &(int){CPU}, 0, NULL, 0, NULL, 0, NULL, "auto", true,
                         "smart", "tensor-wise", &count, NULL) == -1);
  CHECK(strcmp(MXGetLastError(), "out_calib_names is NULL") == 0);
  CHECK(strcmp(names[0], "data") == 0);
  CHECK(strcmp(names[1], "sg_mkldnn_fully_connected_eltwise_0_output") == 0);
  CHECK_FAILS(MXSetCalibTableToQuantizedSymbol(quantized, 2, names, FLOATS(NAN, 0), FLOATS(1, 2),
                                               &calibrated),
              "data_quantize");
  MUST(MXSetCalibTableToQuantizedSymbol(quantized, 2, names, FLOATS(-1.25F, 0), FLOATS(1, 2),
                                        &calibrated));
  CHECK(mentions(calibrated, "-1.25") && mentions(calibrated, "fc_weight_quantize_min"));
  MUST(MXGenBackendSubgraph(calibrated, "MKLDNN_QUANTIZE", &finished));
  CHECK(mentions(finished, "enable_float_output") && !mentions(finished, "requantize"));
  free_symbols(HANDLES(fused, quantized, calibrated, finished));
}

int main(void) {
  SymbolHandle net = network();
  test_backends(net);
  test_operator_names(net);
  test_quantization(net);
  MUST(MXSymbolFree(net));
  return check_status();
}
