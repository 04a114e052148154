// The profiler's settings and output, and what users record themselves.
#include <string.h>

#include "api/mx/results.h"
#include "base/destructors.h"
#include "profile/profile.h"
#include "train/settings.h"

typedef struct {
  int64_t profile_all, profile_symbolic, profile_imperative, profile_memory, profile_api;
  int64_t continuous_dump, aggregate_stats;
  const char *filename, *profile_process;
  double dump_period;
} config;

static const mx_param config_params[] = {
    MX_SETTING(config, profile_all, BOOL),
    MX_SETTING(config, profile_symbolic, BOOL),
    MX_SETTING(config, profile_imperative, BOOL),
    MX_SETTING(config, profile_memory, BOOL),
    MX_SETTING(config, profile_api, BOOL),
    MX_SETTING(config, continuous_dump, BOOL),
    MX_SETTING(config, aggregate_stats, BOOL),
    MX_SETTING(config, filename, STRING),
    MX_SETTING(config, profile_process, CHOICE, MX_CHOICES("worker", "server")),
    MX_SETTING(config, dump_period, FLOAT)};
static const mx_op config_family = MX_FAMILY(config, config_params);
static const mx_kind config_kind = {
    "profiler", "profile_all=False profile_symbolic=True profile_imperative=True "
                "profile_memory=True profile_api=True continuous_dump=True aggregate_stats=False "
                "filename=profile.json profile_process=worker dump_period=1"};

static int check_worker(int profile_process) {
  return profile_process == 0 ? 0
                              : mx_fail("there are no parameter servers to profile: "
                                        "profile_process must be the worker");
}

static int configure(const config *given) {
  MX_TRY(check_worker(strcmp(given->profile_process, "worker")));
  if (!given->filename || !given->filename[0])
    return mx_fail("the profiler's filename is empty");
  if (given->continuous_dump && !(given->dump_period > 0))
    return mx_fail("the profiler's dump_period must be positive, not %g", given->dump_period);
  unsigned activities = (given->profile_all ? MX_PROFILE_ALL : 0) |
                        (given->profile_symbolic ? MX_PROFILE_SYMBOLIC : 0) |
                        (given->profile_imperative ? MX_PROFILE_IMPERATIVE : 0) |
                        (given->profile_memory ? MX_PROFILE_MEMORY : 0) |
                        (given->profile_api ? MX_PROFILE_API : 0);
  return mx_profile_configure(&(mx_profile_settings){
      activities, given->filename, given->continuous_dump ? given->dump_period : 0,
      given->aggregate_stats});
}

int MXSetProfilerConfig(int num_params, const char *const *keys, const char *const *vals) {
  config *given =
      mx_settings_parse(&config_family, &config_kind, "", (mx_settings){num_params, keys, vals});
  int status = given ? configure(given) : -1;
  mx_params_free(&config_family, given);
  return status;
}

int MXSetProfilerState(int state) {
  if (state != 0 && state != 1)
    return mx_fail("the profiler's state must be 0 (stop) or 1 (run), not %d", state);
  mx_profile_set_running(state);
  return 0;
}

int MXProfilePause(int paused) {
  mx_profile_set_paused(paused);
  return 0;
}

int MXDumpProfile(int finished) {
  return mx_profile_dump(finished);
}

int MXSetProcessProfilerConfig(int num_params, const char *const *keys, const char *const *vals,
                               KVStoreHandle kvstoreHandle) {
  MX_ALLOW_HANDLE(KVSTORE, kvstoreHandle);
  return MXSetProfilerConfig(num_params, keys, vals);
}

int MXSetProcessProfilerState(int state, int profile_process, KVStoreHandle kvStoreHandle) {
  MX_ALLOW_HANDLE(KVSTORE, kvStoreHandle);
  return check_worker(profile_process) ? -1 : MXSetProfilerState(state);
}

int MXProcessProfilePause(int paused, int profile_process, KVStoreHandle kvStoreHandle) {
  MX_ALLOW_HANDLE(KVSTORE, kvStoreHandle);
  return check_worker(profile_process) ? -1 : MXProfilePause(paused);
}

int MXDumpProcessProfile(int finished, int profile_process, KVStoreHandle kvStoreHandle) {
  MX_ALLOW_HANDLE(KVSTORE, kvStoreHandle);
  return check_worker(profile_process) ? -1 : MXDumpProfile(finished);
}

int MXAggregateProfileStatsPrintEx(const char **out_str, int reset, int format, int sort_by,
                                   int ascending) {
  MX_NEED(out_str);
  if (format != 0 && format != 1)
    return mx_fail("format must be 0 (table) or 1 (JSON), not %d", format);
  if (sort_by < MX_BY_TOTAL || sort_by > MX_BY_COUNT)
    return mx_fail("sort_by must be from %d to %d, not %d", MX_BY_TOTAL, MX_BY_COUNT, sort_by);
  char *text = mx_profile_describe((mx_table_style){format, ascending, sort_by}, reset);
  return text ? mx_c_give_text(MX_C_TEXT, text, out_str) : -1;
}

int MXAggregateProfileStatsPrint(const char **out_str, int reset) {
  return MXAggregateProfileStatsPrintEx(out_str, reset, 0, MX_BY_TOTAL, 0);
}

// What a ProfileHandle is.
typedef enum { DOMAIN, DURATION, COUNTER } role;
typedef struct {
  mx_object object;
  role role;
  char *category, *name;
  _Atomic int64_t value; // a counter's; or when a duration started, and 0 if it has not
} item;

static int check_role(const item *handle, role wanted) {
  static const char *const nouns[] = {"a domain", "a task, frame or event", "a counter"};
  MX_NEED_HANDLE(PROFILE_ITEM, handle);
  if (handle->role != wanted)
    return mx_fail("the handle must be %s, not %s", nouns[wanted], nouns[handle->role]);
  return 0;
}

void mx_c_profile_item_destroy(void *self) {
  item *it = self;
  free(it->category);
  free(it->name);
  free(it);
}

int MXProfileDestroyHandle(ProfileHandle frame_handle) {
  return mx_c_free(MX_C_PROFILE_ITEM, frame_handle);
}

// The category is `group` and `suffix` joined.
static int create(role kind, const char *group, const char *suffix, const char *name,
                  ProfileHandle *out) {
  MX_NEED(name, out);
  MX_TRY(mx_profile_check_name(name));
  item *made = mx_object_new(sizeof *made, mx_c_profile_item_destroy);
  if (!made || !(made->category = mx_format("%s%s", group, suffix)) ||
      !(made->name = mx_strdup(name))) {
    mx_release(made);
    return -1;
  }
  made->role = kind;
  *out = made;
  return 0;
}

static int create_in(const item *domain, role kind, const char *suffix, const char *name,
                     ProfileHandle *out) {
  return check_role(domain, DOMAIN) ? -1 : create(kind, domain->name, suffix, name, out);
}

int MXProfileCreateDomain(const char *domain, ProfileHandle *out) {
  return create(DOMAIN, "", "", domain, out);
}

int MXProfileCreateTask(ProfileHandle domain, const char *task_name, ProfileHandle *out) {
  return create_in(domain, DURATION, "", task_name, out);
}

int MXProfileCreateFrame(ProfileHandle domain, const char *frame_name, ProfileHandle *out) {
  return create_in(domain, DURATION, ",frame", frame_name, out);
}

int MXProfileCreateEvent(const char *event_name, ProfileHandle *out) {
  return create(DURATION, "event", "", event_name, out);
}

int MXProfileCreateCounter(ProfileHandle domain, const char *counter_name, ProfileHandle *out) {
  return create_in(domain, COUNTER, "", counter_name, out);
}

int MXProfileDurationStart(ProfileHandle duration_handle) {
  MX_TRY(check_role(duration_handle, DURATION));
  ((item *)duration_handle)->value = mx_profile_now();
  return 0;
}

int MXProfileDurationStop(ProfileHandle duration_handle) {
  item *it = duration_handle;
  MX_TRY(check_role(it, DURATION));
  int64_t start = atomic_exchange(&it->value, 0), end = mx_profile_now();
  if (start && mx_profiling(MX_PROFILE_USER))
    mx_profile_add(
        &(mx_event){MX_EVENT_SPAN, .category = it->category, it->name, start, end, end - start});
  return 0;
}

static void record_counter(const item *it, int64_t value) {
  if (mx_profiling(MX_PROFILE_USER))
    mx_profile_add(&(mx_event){MX_EVENT_COUNTER, .category = it->category, it->name,
                               mx_profile_now(), .value = value});
}

int MXProfileSetCounter(ProfileHandle counter_handle, uint64_t value) {
  item *it = counter_handle;
  MX_TRY(check_role(it, COUNTER));
  record_counter(it, it->value = (int64_t)value);
  return 0;
}

int MXProfileAdjustCounter(ProfileHandle counter_handle, int64_t value) {
  item *it = counter_handle;
  MX_TRY(check_role(it, COUNTER));
  int64_t before = it->value, after;
  do {
    if (__builtin_add_overflow(before, value, &after))
      return mx_fail("the counter %s would not fit 64 bits", it->name);
  } while (!atomic_compare_exchange_weak(&it->value, &before, after));
  record_counter(it, after);
  return 0;
}

int MXProfileSetMarker(ProfileHandle domain, const char *instant_marker_name, const char *scope) {
  static char *const scopes[] = {"global", "process", "thread", "task", "marker"};
  MX_NEED(instant_marker_name);
  MX_TRY(check_role(domain, DOMAIN) || mx_profile_check_name(instant_marker_name));
  int index = mx_names_index(scopes, MX_COUNT(scopes), scope ? scope : "process");
  if (index < 0)
    return mx_names_refuse("scope", scope, scopes, MX_COUNT(scopes));
  if (!mx_profiling(MX_PROFILE_USER))
    return 0;
  char *category = mx_format("%s,instant_marker", ((item *)domain)->name);
  MX_TRY(!category);
  mx_profile_add(&(mx_event){MX_EVENT_MARKER, "gpttt"[index], category, instant_marker_name,
                             mx_profile_now()});
  free(category);
  return 0;
}
