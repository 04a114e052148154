// Custom nodes. The binding that provides them describes, infers and runs them, and records their
// gradients as it does an autograd.Function's.
#include "graph/custom.h"

#include <string.h>

#include "base/json.h"
#include "base/lock.h"

typedef struct {
  mx_made_op made;
  json_t *attributes;
  json_int_t id;
} custom;

// Never released: a request may be running in another thread.
static mx_callback chosen;

void mx_custom_set_provider(mx_callback provider) {
  mx_lock();
  chosen = provider;
  mx_unlock();
}

// The operators that are written in C, from the latest. Entries are never freed.
typedef struct registration {
  struct registration *next;
  mx_custom_maker *make;
  void (*creator)(void);
  char type[];
} registration;
static registration *registrations;

// Needs the lock.
static registration *find_registration(const char *type) {
  registration *at = registrations;
  while (at && strcmp(at->type, type) != 0)
    at = at->next;
  return at;
}

int mx_custom_register(const char *op_type, mx_custom_maker *make, void (*creator)(void)) {
  registration *made = mx_alloc(1, sizeof *made + strlen(op_type) + 1);
  MX_TRY(!made);
  memcpy(made->type, op_type, strlen(op_type) + 1);
  mx_lock();
  registration *old = find_registration(op_type), *entry = old ? old : made;
  entry->make = make;
  entry->creator = creator;
  made->next = registrations;
  registrations = old ? registrations : made;
  mx_unlock();
  if (old)
    free(made);
  return 0;
}

// Consumes `request`. `arguments` has a free first place, for it.
static int send(const custom *self, json_t *request, mx_arrays arguments, mx_arrays results) {
  mx_lock();
  mx_callback own = chosen;
  mx_unlock();
  char *text =
      json_object_set(request, "attributes", self->attributes) ? NULL : mx_json_format(request, 0);
  json_decref(request);
  int status = text ? 0 : mx_fail("an attribute is not UTF-8, or memory ran out");
  if (!status && !own.call)
    status = mx_fail("the operator %s is not registered",
                     json_string_value(json_object_get(self->attributes, "op_type")));
  mx_array *bytes = status ? NULL : mx_array_new(&MX_SHAPE(strlen(text)), MX_UINT8, MX_HOST);
  arguments.items[0] = bytes;
  status = !bytes || mx_array_write(bytes, text, strlen(text)) ||
           own.call(own.context, arguments, results);
  mx_release(bytes);
  free(text);
  return status ? -1 : 0;
}

// The reply is a list of `count` items; NULL on failure.
static json_t *ask(const custom *self, json_t *request, size_t count) {
  mx_array *place = NULL, *bytes = NULL;
  if (send(self, request, (mx_arrays){&place, 1}, (mx_arrays){&bytes, 1}))
    return NULL;
  json_t *reply = bytes && !mx_is_gpu(bytes->device)
                      ? mx_json_parse(bytes->data, mx_array_bytes(bytes), 0, &(json_error_t){0})
                      : NULL;
  mx_release(bytes);
  if (json_array_size(reply) == count)
    return reply;
  json_decref(reply);
  mx_error_set("the binding's reply is not a list of %zu items", count);
  return NULL;
}

static int count_ports(const mx_made_op *made) {
  return made->op.input_count + made->op.output_count;
}

static int infer_shapes(const mx_made_op *made, mx_shape *shapes, bool np_shape) {
  json_t *known = json_array();
  for (int i = 0; i < made->op.input_count; i++) {
    json_t *sizes = shapes[i].ndim < 0 ? json_null() : json_array();
    for (int axis = 0; axis < shapes[i].ndim; axis++)
      json_array_append_new(sizes, json_integer(shapes[i].dim[axis]));
    json_array_append_new(known, sizes);
  }
  json_t *request = json_pack("{sssosb}", "ask", "shapes", "known", known, "np_shape", np_shape);
  json_t *reply = ask((const custom *)made, request, count_ports(made));
  int status = reply ? 0 : -1;
  for (int i = 0; !status && i < count_ports(made); i++) {
    const json_t *sizes = json_array_get(reply, i);
    if (json_array_size(sizes) > MX_MAX_DIMS)
      status = mx_fail("%s would have more than %d axes", made->ports[i].name, MX_MAX_DIMS);
    shapes[i].ndim = !status && json_is_array(sizes) ? (int)json_array_size(sizes) : -1;
    for (int axis = 0; axis < shapes[i].ndim; axis++)
      shapes[i].dim[axis] = MX_MAX(json_integer_value(json_array_get(sizes, axis)), -1);
  }
  json_decref(reply);
  return status;
}

static int infer_dtypes(const mx_made_op *made, mx_dtype *dtypes) {
  json_t *known = json_array();
  for (int i = 0; i < made->op.input_count; i++)
    json_array_append_new(known, json_integer(dtypes[i]));
  json_t *reply = ask((const custom *)made, json_pack("{ssso}", "ask", "dtypes", "known", known),
                      count_ports(made));
  for (int i = 0; reply && i < count_ports(made); i++) {
    int code = (int)json_integer_value(json_array_get(reply, i));
    dtypes[i] = mx_dtype_in(code, MX_ALL_DTYPES) ? code : MX_DTYPE_UNKNOWN;
  }
  json_decref(reply);
  return reply ? 0 : -1;
}

static mx_arrays run(mx_builder *b, const mx_call *call) {
  const custom *self = (const custom *)call->op->owner;
  mx_arrays arguments = mx_builder_list(b, call->in_count + 1, NULL);
  mx_arrays outputs = mx_builder_list(b, call->out_count, NULL);
  if (!mx_builder_must_compute(b))
    return outputs;
  memcpy((void *)(arguments.items + 1), (const void *)call->in, call->in_count * sizeof *call->in);
  json_t *request =
      json_pack("{sssIsbsbs[ii]}", "ask", "run", "node", self->id, "training", b->training,
                "recording", b->record != NULL, "device", b->device.type, b->device.id);
  mx_builder_check(b, send(self, request, arguments, outputs));
  for (int i = 0; i < outputs.count; i++)
    if (outputs.items[i])
      outputs.items[i] = mx_builder_hold(b, outputs.items[i]);
  return outputs;
}

// `names` has three lists: the arguments, the auxiliary states and the outputs.
static int name_ports(custom *self, const json_t *names) {
  int counts[3], port = 0;
  for (int k = 0; k < 3; k++)
    counts[k] = (int)json_array_size(json_array_get(names, k));
  MX_TRY(mx_made_op_start(&self->made, "Custom", counts[0] + counts[1], counts[2]));
  for (int k = 0; k < 3; k++)
    for (int i = 0; i < counts[k]; i++, port++) {
      const char *name = json_string_value(json_array_get(json_array_get(names, k), i));
      MX_TRY(!name ? mx_fail("a name of its inputs or outputs is not a string")
                   : !(self->made.ports[port].name = mx_strdup(name)));
      self->made.ports[port].mutated = k == 1;
    }
  self->made.op.mutates = counts[1] > 0;
  self->made.op.compose = run;
  self->made.infer_shapes = infer_shapes;
  self->made.infer_dtypes = infer_dtypes;
  return 0;
}

static void destroy(void *object) {
  custom *self = object;
  json_decref(self->attributes);
  mx_made_op_free(&self->made);
}

mx_made_op *mx_custom_make(const mx_attributes *attributes) {
  const char *type = mx_attributes_get(attributes, "op_type");
  mx_lock();
  const registration *found = type ? find_registration(type) : NULL;
  registration in_c = found ? *found : (registration){0};
  mx_unlock();
  if (found)
    return in_c.make(attributes, in_c.creator);
  static atomic_llong made_count;
  custom *self = mx_object_new(sizeof *self, destroy);
  if (!self)
    return NULL;
  self->id = ++made_count;
  self->attributes = json_object();
  int status = type ? 0 : mx_fail("it has no op_type");
  for (int i = 0; !status && i < attributes->count; i++)
    if (json_object_set_new(self->attributes, attributes->items[i].key,
                            json_string(attributes->items[i].value)))
      status = mx_fail("its attribute %s is not UTF-8", attributes->items[i].key);
  json_t *names = status ? NULL : ask(self, json_pack("{ss}", "ask", "names"), 3);
  status = !names || name_ports(self, names);
  json_decref(names);
  if (status)
    mx_release(self);
  return status ? NULL : &self->made;
}
