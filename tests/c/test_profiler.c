// The profiler, through MXNet's C API.
#include <jansson.h>

#include "mxnet/c_api.h"
#include "scratch_file.h"

enum { CHANGES = 40000 }; // more than wait in memory

static void record(void) {
  ProfileHandle domain, task, counter;
  REQUIRE(MXProfileCreateDomain("my \"domain\"", &domain) == 0);
  REQUIRE(MXProfileCreateTask(domain, "task", &task) == 0);
  REQUIRE(MXProfileCreateCounter(domain, "counter", &counter) == 0);
  CHECK(MXProfileSetMarker(domain, "marker", "global") == 0);
  CHECK(MXProfileDestroyHandle(domain) == 0);
  CHECK(MXProfileDurationStart(task) == 0);
  for (int i = 0; i < CHANGES; i++)
    CHECK(MXProfileAdjustCounter(counter, 1) == 0);
  CHECK(MXProfileDurationStop(task) == 0);
  CHECK_FAILS(MXProfileDurationStart(counter), "not a counter");
  CHECK_FAILS(MXProfileSetCounter(NULL, 1), "is NULL");
  CHECK_FAILS(MXProfileCreateEvent(NULL, &domain), "name");
  CHECK(MXProfileDestroyHandle(task) == 0 && MXProfileDestroyHandle(counter) == 0);
}

int main(void) {
  const char *path = scratch_file("", 0), *text;
  CHECK_FAILS(MXDumpProfile(1), "not been run");
  CHECK_FAILS(MXSetProfilerState(2), "0 (stop) or 1 (run)");
  REQUIRE(MXSetProfilerConfig(2, (const char *[]){"filename", "aggregate_stats"},
                              (const char *[]){path, "1"}) == 0);
  REQUIRE(MXSetProfilerState(1) == 0);
  record();
  REQUIRE(MXDumpProfile(1) == 0);

  json_t *trace = json_load_file(path, 0, NULL);
  CHECK(json_array_size(json_object_get(trace, "traceEvents")) == CHANGES + 4);
  json_decref(trace);

  CHECK(MXAggregateProfileStatsPrint(&text, 0) == 0 && strstr(text, "40.0000"));
  REQUIRE(MXAggregateProfileStatsPrintEx(&text, 1, 1, 4, 0) == 0);
  json_t *table = json_loads(text, 0, NULL);
  int count = 0;
  json_unpack(table, "{s{s{s{si}}}}", "Time", "my \"domain\"", "counter", "Count", &count);
  CHECK(count == CHANGES);
  json_decref(table);
  CHECK_FAILS(MXAggregateProfileStatsPrintEx(&text, 0, 0, 5, 0), "sort_by");
  return check_status();
}
