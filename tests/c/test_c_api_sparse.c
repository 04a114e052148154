// MXNet's C API on sparse arrays. The sanitizers see the sparse bodies through these calls.
#include "c_api_calls.h"
#include "check.h"

enum { DENSE, ROW_SPARSE, CSR, INT64 = 6 };

static NDArrayHandle empty_csr(uint32_t rows, uint32_t columns) {
  NDArrayHandle array;
  MUST(MXNDArrayCreateSparseEx(CSR, (uint32_t[]){rows, columns}, 2, CPU, 0, 0, 0, 2,
                               (int[]){INT64, INT64}, NULL, NULL, &array));
  return array;
}

// Each of these three frees the dense array that it is given or makes.
static void give_part(NDArrayHandle array, int number, NDArrayHandle part) {
  MUST(MXNDArraySyncCopyFromNDArray(array, part, number) || MXNDArrayFree(part));
}

static NDArrayHandle stored(const char *cast, NDArrayHandle dense) {
  NDArrayHandle array = invoke(cast, HANDLES(dense));
  MUST(MXNDArrayFree(dense));
  return array;
}

static bool gives(NDArrayHandle result, int stype, size_t count, const float *expected) {
  int found;
  MUST(MXNDArrayGetStorageType(result, &found) || MXNDArraySyncCheckFormat(result, true));
  NDArrayHandle dense = stored("cast_storage stype=default", result);
  bool same = found == stype && holds(dense, count, expected);
  MUST(MXNDArrayFree(dense));
  return same;
}
#define GIVES(result, stype, ...) gives(result, stype, LIST(float, __VA_ARGS__))

static void test_parts(void) {
  NDArrayHandle matrix = empty_csr(2, 3), part;
  give_part(matrix, -1, VECTOR(8, 7));
  CHECK_FAILS(MXNDArraySyncCheckFormat(matrix, true), "data has shape (2,)");
  give_part(matrix, 0, VECTOR(0, 0, 2));
  give_part(matrix, 1, VECTOR(3, 0));
  CHECK_FAILS(try_invoke("sum", HANDLES(matrix), &(NDArrayHandle){NULL}), "there are 3 columns");
  give_part(matrix, 1, VECTOR(2, 0));
  int dtype;
  int64_t columns[2];
  MUST(MXNDArrayGetAuxType(matrix, 1, &dtype) || MXNDArrayGetAuxNDArray(matrix, 1, &part));
  MUST(MXNDArraySyncCopyToCPU(part, columns, 2) || MXNDArrayFree(part));
  CHECK(dtype == INT64 && columns[0] == 0 && columns[1] == 2 && elements_of(matrix)[0] == 7);
  MUST(MXNDArrayGetDataNDArray(matrix, &part));
  CHECK(GIVES(part, DENSE, 7, 8));
  CHECK_FAILS(MXNDArrayGetAuxNDArray(matrix, 2, &part), "no index array 2");
  CHECK_FAILS(MXNDArraySlice(matrix, 0, 1, &part), "dense");
  CHECK_FAILS(
      MXNDArrayCreateSparseEx(9, (uint32_t[]){1}, 1, CPU, 0, 0, 0, 0, NULL, NULL, NULL, &part),
      "9");
  CHECK(GIVES(matrix, CSR, 0, 0, 0, 7, 0, 8));
}

static void test_operators(void) {
  const float *values = FLOATS(0, 2, 0, 0, 1, 3);
  NDArrayHandle csr = stored("cast_storage stype=csr", array_of(SIZES(3, 2), values));
  NDArrayHandle rows = stored("cast_storage stype=row_sparse", array_of(SIZES(3, 2), values));
  NDArrayHandle dense = array_of(SIZES(1, 3), FLOATS(1, 1, 2)), none = empty_csr(3, 2);
  NDArrayHandle picks = VECTOR(2, 1);
  CHECK(GIVES(invoke("elemwise_sub", HANDLES(none, csr)), CSR, 0, -2, 0, 0, -1, -3));
  CHECK(GIVES(invoke("elemwise_mul", HANDLES(csr, none)), CSR, 0, 0, 0, 0, 0, 0));
  CHECK(GIVES(invoke("elemwise_add", HANDLES(rows, rows)), ROW_SPARSE, 0, 4, 0, 0, 2, 6));
  CHECK(GIVES(invoke("dot transpose_a=1", HANDLES(csr, rows)), ROW_SPARSE, 1, 3, 3, 13));
  CHECK(GIVES(invoke("dot", HANDLES(dense, csr)), CSR, 2, 8));
  CHECK(GIVES(invoke("sum axis=1", HANDLES(csr)), DENSE, 2, 0, 4));
  CHECK(GIVES(invoke("take", HANDLES(csr, picks)), CSR, 1, 3, 0, 0));
  CHECK(GIVES(invoke("_sparse_retain", HANDLES(rows, picks)), ROW_SPARSE, 0, 0, 0, 0, 1, 3));
  MUST(try_invoke("sgd_update lr=2", HANDLES(rows, rows), &rows));
  CHECK(GIVES(rows, ROW_SPARSE, 0, -2, 0, 0, -1, -3));
  free_arrays(HANDLES(csr, dense, none, picks));
}

// With any one byte changed, a record is refused or is a sound array.
static void test_damaged_record(const char *cast) {
  NDArrayHandle array = stored(cast, array_of(SIZES(3, 2), FLOATS(0, 2, 0, 0, 1, 3))), loaded;
  const char *good;
  size_t size, refused = 0;
  char bytes[256];
  MUST(MXNDArraySaveRawBytes(array, &size, &good) || MXNDArrayFree(array) || size > sizeof bytes);
  for (size_t at = 0; at < size; at++)
    for (int bit = 0; bit < 8; bit++) {
      memcpy(bytes, good, size);
      bytes[at] = (char)(bytes[at] ^ 1 << bit);
      if (MXNDArrayLoadFromRawBytes(bytes, size, &loaded))
        refused++;
      else
        CHECK(!MXNDArraySyncCheckFormat(loaded, true) && !MXNDArrayFree(loaded));
    }
  CHECK(refused > size);
}

int main(void) {
  test_parts();
  test_operators();
  test_damaged_record("cast_storage stype=csr");
  test_damaged_record("cast_storage stype=row_sparse");
  return check_status();
}
