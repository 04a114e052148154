// DLPack and shared memory, through MXNet's C API.
#include <dlpack/dlpack.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"
#include "mxnet/c_api.h"

enum { CPU = 1, CPU_SHARED = 5, FLOAT32 = 0 };

static NDArrayHandle counting(int device_type) {
  NDArrayHandle array = NULL;
  REQUIRE(!MXNDArrayCreate((uint32_t[]){2, 3}, 2, device_type, 0, 0, &array));
  REQUIRE(!MXNDArraySyncCopyFromCPU(array, (float[]){0, 1, 2, 3, 4, 5}, 6));
  return array;
}

static float *elements_of(NDArrayHandle array) {
  void *data = NULL;
  REQUIRE(!MXNDArrayGetData(array, &data));
  return data;
}

static void test_an_export_outlives_its_source(void) {
  NDArrayHandle array = counting(CPU), back = NULL;
  DLManagedTensorHandle handle = NULL;
  REQUIRE(!MXNDArrayToDLPack(array, &handle));
  MXNDArrayFree(array);
  const DLTensor *tensor = &((DLManagedTensor *)handle)->dl_tensor;
  CHECK(tensor->ndim == 2 && tensor->shape[1] == 3 && tensor->strides[0] == 3);
  CHECK(((float *)tensor->data)[5] == 5);
  REQUIRE(!MXNDArrayFromDLPack(handle, &back));
  CHECK(elements_of(back) == tensor->data);
  REQUIRE(!MXNDArrayToDLPack(back, &handle));
  MXNDArrayFree(back);
  CHECK(!MXNDArrayCallDLPackDeleter(handle));
}

static void count_deletion(DLManagedTensor *self) {
  ++*(int *)self->manager_ctx;
}

static void test_a_refused_tensor_stays_the_callers(void) {
  float values[4] = {0};
  int deletions = 0;
  NDArrayHandle array = NULL;
  const DLManagedTensor good = {
      {values, {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, (int64_t[]){4}}, &deletions, count_deletion};
  DLManagedTensor bad[] = {good, good, good, good, good};
  bad[0].dl_tensor.device.device_type = kDLMetal;
  bad[1].dl_tensor.dtype.lanes = 4;
  bad[2].dl_tensor.data = NULL;
  bad[3].dl_tensor.shape = NULL;
  bad[4].dl_tensor.byte_offset = 2;
  const char *causes[] = {"device", "lanes", "NULL", "no shape", "misaligned"};
  for (int i = 0; i < 5; i++)
    CHECK_FAILS(MXNDArrayFromDLPack(&bad[i], &array), causes[i]);
  REQUIRE(!MXNDArrayFromDLPackEx((void *)&good, true, &array));
  CHECK(deletions == 0);
  MXNDArrayFree(array);
  CHECK(deletions == 1);
}

static void test_another_process_writes_to_shared_memory(void) {
  NDArrayHandle array = counting(CPU_SHARED), other = NULL;
  int pid = 0, descriptor = -1, status = -1;
  REQUIRE(!MXNDArrayGetSharedMemHandle(array, &pid, &descriptor));
  CHECK(pid == getpid());
  if (fork() == 0) {
    REQUIRE(!MXNDArrayCreateFromSharedMemEx(pid, descriptor, (int[]){6}, 1, FLOAT32, &other));
    elements_of(other)[4] += 10;
    MXNDArrayFree(other);
    _exit(fcntl(descriptor, F_GETFD) < 0); // it is still the inherited array's
  }
  CHECK(wait(&status) > 0 && status == 0);
  CHECK(elements_of(array)[4] == 14);

  int received = dup(descriptor);
  MXNDArrayFree(array);
  CHECK(fcntl(descriptor, F_GETFD) < 0);
  CHECK_FAILS(MXNDArrayCreateFromSharedMem(pid, received, (uint32_t[]){7}, 1, FLOAT32, &other),
              "24 bytes do not hold");
  REQUIRE(!MXNDArrayCreateFromSharedMem(pid, received, (uint32_t[]){6}, 1, FLOAT32, &other));
  CHECK(elements_of(other)[4] == 14);
  MXNDArrayFree(other);
  CHECK(fcntl(received, F_GETFD) < 0);
}

static void test_what_has_no_handle(void) {
  NDArrayHandle plain = counting(CPU), shared = counting(CPU_SHARED), other = NULL;
  int pid, descriptor;
  CHECK_FAILS(MXNDArrayGetSharedMemHandle(plain, &pid, &descriptor), "cpu_shared");
  CHECK_FAILS(MXNDArrayCreateFromSharedMemEx(0, -1, (int[]){1}, 1, FLOAT32, &other), "descriptor");
  REQUIRE(!MXNDArrayAt(shared, 1, &other));
  CHECK_FAILS(MXNDArrayGetSharedMemHandle(other, &pid, &descriptor), "view");
  MXNDArrayFree(other);
  MXNDArrayFree(shared);
  MXNDArrayFree(plain);
}

int main(void) {
  test_an_export_outlives_its_source();
  test_a_refused_tensor_stays_the_callers();
  test_another_process_writes_to_shared_memory();
  test_what_has_no_handle();
  return check_status();
}
