# The C functions that bindings wrap, as `name(arguments) -> results: description`. Each becomes
# mx_api_<name> in c_binding_api.h, and is written in src/api. docs/spec.md lists the types.

runtime:
  "features() -> strings names": The optional libraries that this build uses.
  "set_modes(int recording, int training)": Sets the thread's modes; -1 leaves one as it is.
  "is_recording() -> bool recording": Whether this thread records for autograd.
  "is_training() -> bool training": Whether this thread is in training mode.
  "set_np_shape(int scope)": Turns NumPy's shape rules off (0), on for this thread (1) or for all (2).
  "np_shape() -> int scope": The scope in which NumPy's shape rules are on.
  "set_fast_kernels(bool enabled)": With fast kernels off, every operator runs its defining body.
  "seed_all(int64 seed)": Restarts the random stream of every device.
  "seed_device(int64 seed, int device_type, int device_id)": Restarts one device's random stream.
  "gpu_count() -> int count blocking": The number of GPUs that can be used.
  "gpu_memory(int device_id) -> int64 free_bytes, int64 total_bytes blocking": As the driver has it.
  "pool_bytes(int device_type, int device_id) -> int64 used, int64 idle, int64 peak":
    The memory that arrays use now, that is kept for reuse, and that they ever used at once.
  "empty_cache(int device_type, int device_id) blocking": Returns pooled memory to the system.
  "file_save(string path, bytes data) blocking": Saves bytes as a file, atomically.
  "wait_all() blocking": Waits for all work, and raises the earliest failure that has not been raised.

arrays:
  "array_new(ints shape, int dtype, int device_type, int device_id) -> array result":
    An array with unspecified elements.
  "array_shape(array self) -> ints shape": The size of each axis.
  "array_dtype(array self) -> int dtype": MXNet's code for the element type.
  "array_device(array self) -> int device_type, int device_id": Where the array lives.
  "array_shares_memory(array self, array other) -> bool shared": Whether the elements overlap.
  "array_read(array self, buffer to) blocking": Copies out all elements.
  "array_write(array self, bytes from) blocking": Copies in all elements.
  "array_wait(array self) blocking":
    Waits for the array's elements, and raises a failure to compute them.
  "array_copy_to(array self, array target) blocking":
    Copies into an array of the same shape, on any device and of any dtype and storage type.
  "array_reshape(array self, ints shape, bool reverse) -> array view":
    A view with another shape, given in the codes of Reshape.
  "array_view(array self, int64 offset, ints shape) -> array view":
    A view of consecutive elements.
  "array_detach(array self) -> array view": A view without history.
  "array_encode(array self) -> bytes data": The array as one record of the file format.
  "array_decode(bytes data) -> array result": Reads one record of the file format.
  "arrays_save(string path, arrays arrays, strings names) blocking":
    Saves a list, or with names a dictionary, atomically.
  "arrays_load(string path) -> arrays arrays, strings names blocking": Loads a file of arrays.
  "arrays_parse(bytes data) -> arrays arrays, strings names blocking":
    Loads a file of arrays from memory.

# The storage types are dense (0), row_sparse (1) and csr (2). The parts of a sparse array are its
# values (0), its indices (1) and, for csr, its indptr (2).
sparse:
  "array_stype(array self) -> int stype": MXNet's code for the storage type.
  ? "sparse_new(ints shape, int dtype, int device_type, int device_id, int stype, arrays parts)
    -> array result blocking"
  : A sparse array of checked copies of the parts; of zeros if there are none.
  "sparse_part(array self, int part) -> array copy blocking": A copy of one part.
  "sparse_check(array self) blocking": Fails unless the parts are sound.

exchange:
  "array_to_dlpack(array self, bool versioned) -> dlpack tensor blocking":
    Waits for the elements, and lends them.
  "array_from_dlpack(dlpack tensor) -> array result": An array on the tensor's elements.
  "dlpack_delete(dlpack tensor)": Gives back the elements of a tensor that nothing took over.
  "array_has_failed(array self) -> bool failed": Whether the next read would raise a failure.
  "array_to_shared(array self) -> int descriptor, int64 offset":
    Where a cpu_shared array's elements are. The file descriptor stays the array's.
  ? "array_from_shared(int descriptor, int64 offset, ints shape, int dtype, bool privately)
    -> array result"
  : A cpu_shared array that takes over the descriptor; or, privately, a cpu array that does not, and
    whose writes stay its own.

operators:
  "op_find(string name) -> int op": The id of the operator with this name or alias.
  "op_invoke(int op, arrays_or_null inputs, args params, arrays out) -> results outputs blocking":
    Runs an operator. Optional inputs keep their places. With `out` there are no results.

# The rest of the profiler is in MXNet's C API.
profiler:
  "profiler_enter_custom(string name) -> bool entered":
    If operators are being profiled, files this thread's under a Custom operator from now on.
  "profiler_leave_custom()": Ends the latest that was entered, and records its own time.

autograd:
  "mark_variable(array self, array gradient, int request)":
    Makes the array a variable whose gradient is written (1), added (3) or not kept (0).
  "gradient_of(array self) -> array gradient": A variable's gradient, or nothing.
  "gradient_is_fresh(array self) -> bool fresh": Whether a backward pass has written it.
  "set_gradient_fresh(array self, bool fresh)": Sets or clears that mark.
  "backward(arrays heads, arrays_or_null head_gradients, bool keep_tape, bool training) blocking":
    Fills the gradients of the variables that the heads depend on.
  ? "gradients(arrays heads, arrays_or_null head_gradients, arrays variables, bool keep_tape,
    bool training, bool record) -> arrays gradients blocking"
  : The gradients of some variables, as new arrays.
  "function_record(arrays inputs, arrays outputs, callback backward) -> arrays recorded":
    Records a computation whose gradient the callback gives.

symbols:
  "symbol_variable(string name, strings attributes) -> symbol result":
    A variable. Attributes are keys and values by turns.
  "symbol_apply(int op, string name, strings attributes, symbols inputs) -> symbol result":
    A new node. Inputs keep their declared places, and each that is missing becomes a variable.
  "symbol_group(symbols members) -> symbol result": The outputs of all the members.
  "symbol_output(symbol self, int index) -> symbol result": One output.
  "symbol_internals(symbol self) -> symbol result": The visible outputs of every node.
  "symbol_children(symbol self) -> symbol result": The inputs of the nodes of the outputs.
  "symbol_copy(symbol self, strings names, symbols replacements, string name) -> symbol result":
    A copy with new nodes, with the named variables replaced. A name, unless empty, renames it.
  "symbol_name(symbol self) -> string name": The node's name; nothing for outputs of several nodes.
  "symbol_operator(symbol self) -> string name":
    The name of the node's operator; nothing for a variable, or for outputs of several nodes.
  "symbol_count_outputs(symbol self) -> int count": The number of outputs.
  "symbol_outputs(symbol self) -> strings names": The names of the outputs.
  "symbol_inputs(symbol self, bool arguments, bool auxiliary) -> strings names":
    The names of the variables that operators only read, that they update, or both.
  "symbol_auxiliary_marks(symbol self) -> ints marks": For each variable, 1 if an operator updates it.
  "symbol_attribute(symbol self, string key) -> string value": An attribute of the node, or nothing.
  "symbol_set_attribute(symbol self, string key, string value)": Sets one that is not a parameter.
  "symbol_attributes(symbol self, bool all_nodes) -> strings triples":
    The node's name, the key and the value of each attribute.
  "symbol_infer_shapes(symbol self, shapes known) -> shapes inputs, shapes outputs, bool complete":
    Infers from a shape for each variable, with unknowns written as the shape rules in force have them.
  "symbol_infer_dtypes(symbol self, ints known) -> ints inputs, ints outputs, bool complete":
    Infers from a dtype's code, or -1, for each variable.
  "symbol_trace(symbol self, shapes known, ints dtypes, strings whole, ints opened) -> string json":
    The primitives and maps that predict with each variable's shape and dtype, where known. The
    compositions named in `whole` stay, except in the nodes whose indices are in `opened`.
  ? "symbol_apply_made(string op, string name, strings attributes, symbols inputs,
    symbols subgraphs) -> symbol result"
  : The same as symbol_apply for Custom, _foreach, _while_loop, _cond and _CachedOp.
  "symbol_cut(symbol self, string name) -> symbol inside, symbol outside":
    The nodes whose __subgraph_name__ is `name`, and what each of their variables stands for.
  "custom_set_provider(callback provider)":
    Sets what serves Custom nodes. Its first array is a JSON request with the node's `attributes`
    and an `ask`. For `names` it gives, as JSON, those of the arguments, auxiliary states and
    outputs. For `shapes` and `dtypes` it gives an item for each of those, from the inputs' that are
    `known`. For `run` it is also given the inputs, and gives the outputs.
  "symbol_format(symbol self) -> string json": The graph as JSON.
  "symbol_parse(string json) -> symbol result": Reads a graph from JSON.
  "symbol_save(symbol self, string path) blocking": Saves the graph as JSON, atomically.
  "symbol_load(string path) -> symbol result blocking": Loads a graph from a JSON file.
  "symbol_without_amp_casts(symbol self) -> symbol result":
    The graph without the casts that mixed precision inserts.
  "symbol_from_tape(array self) -> symbol result": The recorded computation of an array.

mixed_precision:
  "amp_start(int dtype, strings narrow, strings wide, strings widest, strings conditions, strings losses)":
    From now on, calls and new nodes of the listed operators convert their inputs to `dtype`, to
    float32, or to the widest among them. `conditions` has by turns an operator, a parameter, and a
    value for which it is wide. `losses` have a grad_scale.
  "amp_set_loss_scale(double scale) -> bool missed":
    Sets the factor of the losses' grad_scale, and tells whether a graph has one, which it misses.
  "amp_convert(symbol graph, int dtype, strings narrow, strings wide, strings widest, strings conditions, strings excluded, strings parameters, strings inputs, ints input_dtypes, bool narrow_parameters) -> symbol result":
    A copy with the casts that `amp_start` would add, except at the `excluded` nodes. Each of the
    `parameters` states the dtype that it now needs.

partitioning:
  "symbol_partition(symbol self, string backend, strings options) -> symbol result":
    A copy in which the backend has grouped nodes. `options` are the names of those given.
  ? "symbol_quantize(symbol self, string dtype, string mode, string granularity, strings excluded_nodes,
    strings excluded_ops, strings parameters, ints dtypes, shapes shapes, bool calibrated)
    -> symbol result, strings outputs"
  : A copy that computes in 8 bits, and the outputs whose ranges it wants. There is a dtype and a
    shape for each of the parameters, which it reads quantized, or for none.
  "symbol_set_ranges(symbol self, strings outputs, bytes ranges) -> symbol result":
    A copy of a quantized graph with a range, as two float64, for each output of the float graph.

cached_op:
  "cached_op_new(symbol graph, bool is_static) -> cached_op result":
    A graph that can be called on arrays. On a GPU, a static one keeps its memory and is replayed.
  ? "cached_op_invoke(cached_op self, arrays inputs, arrays out, int device_type, int device_id)
    -> results outputs blocking"
  : Runs it on an array for each variable. The device is for a graph that has none.
  "cached_op_set_monitor(cached_op self, observer monitor, bool inputs_too)":
    Shows the arrays of each node in later calls.

executors:
  ? "executor_bind(symbol graph, int device_type, int device_id, strings groups, ints requests,
    arrays_or_null values, arrays_or_null gradients, shapes shapes, ints dtypes, ints stypes,
    arrays_or_null spare_values, arrays_or_null spare_gradients) -> executor result blocking"
  : Binds a graph. Groups and their devices come by turns. Each later list is empty or has an item
    for each variable, and arrays that are missing are made, in the spares where those fit.
  "executor_reshape(executor self, shapes shapes, bool partial, bool may_grow) -> executor result blocking":
    An executor for other shapes of the variables, on the same memory where it fits.
  "executor_values(executor self) -> arrays values": The array of each variable.
  "executor_gradients(executor self) -> arrays gradients": The gradient of each variable, or nothing.
  "executor_outputs(executor self) -> arrays outputs": The arrays that the forward pass writes.
  "executor_forward(executor self, bool training) -> bool new_outputs blocking":
    Computes the outputs, which are new arrays if a shape depends on the data.
  "executor_backward(executor self, arrays_or_null head_gradients) blocking":
    Computes the gradients of the latest forward pass.
  "executor_backward_frozen(executor self, arrays_or_null head_gradients) blocking":
    The same, with batch norms on their moving statistics even after a training pass.
  "executor_set_monitor(executor self, observer monitor, bool inputs_too)":
    Shows the arrays of each node in later forward passes.
  "executor_graph(executor self) -> symbol result": The graph with its repeats merged.
  "executor_describe(executor self) -> string text": The planned steps and their memory.

data_iters:
  "data_iter_new(string name, args params) -> data_iter result blocking":
    Starts an iterator of spec/iterators.yaml, and waits for its first batch.
  "data_iter_reset(data_iter self) blocking": Starts the next epoch.
  "data_iter_next(data_iter self) -> array data, array label, bytes index, int64 pad blocking":
    The next batch, with a uint64 for each sample; no arrays at the end of the epoch.
  "data_iter_peek(data_iter self) -> array data, array label, bytes index, int64 pad blocking":
    The same without moving on.

# Reading is not `blocking`, so that threads which share a reader take turns.
recordio:
  "record_writer_open(string path) -> record_writer result": Starts a RecordIO file afresh.
  "record_write(record_writer self, bytes data) -> int64 offset": Appends a record, and says where.
  "record_writer_tell(record_writer self) -> int64 offset": Where the next record will start.
  "record_reader_open(string path) -> record_reader result": Opens a RecordIO file at its start.
  "record_read(record_reader self) -> bytes data, bool found": The next record, if there is one.
  "record_read_at(record_reader self, int64 offset) -> bytes data": The record at an offset.
  "record_seek(record_reader self, int64 offset)": Moves to the offset of a record.
  "record_reader_tell(record_reader self) -> int64 offset": Where the next record starts.
  "record_index_load(string path) -> strings keys, ints offsets blocking": The lines of an .idx file.

images:
  ? "image_encode(bytes pixels, ints shape, string extension, int quality, bool bgr) -> bytes data
    blocking"
  : Encodes uint8 (height, width, channels) as ".jpg", ".png" or the like. Quality -1 is the default.
  ? "image_list_load(string path) -> ints lines, ints ids, ints label_counts, bytes labels,
    strings paths blocking"
  : The entries of a .lst file. The labels of all follow each other, as float64.
  "detection_layout(bytes labels) -> int64 header_width, int64 object_width":
    Checks the float32 labels of an image for detection.

kvstore:
  "kvstore_new(string type) -> kvstore result blocking":
    A store of a type such as "local" or "dist_sync". All workers make a distributed one together.
  "kvstore_check_role()": Fails in a process that was started as a parameter server or scheduler.
  "kvstore_leave_job() blocking":
    Waits for the other workers to end too. Call it at exit, while updaters can still run.
  "kvstore_total(kvstore self, string doing, array numbers) blocking":
    Replaces float64 numbers on the CPU with their sums over the workers.
  "kvstore_traffic(kvstore self) -> int64 buckets, int64 bytes, int64 early, int64 redone":
    What this worker's pushes have sent, and how many buckets began early or were sent again.
  "kvstore_pull_dense(kvstore self, args keys, arrays out) blocking":
    Copies stored arrays into those of `out` that are dense.
  "kvstore_pull_rows(kvstore self, args keys, arrays out, arrays rows) blocking":
    Leaves in each row_sparse array just the stored rows that are listed for it.
  "kvstore_overwrite(kvstore self, args keys, arrays values) blocking":
    Replaces this worker's stored arrays without the updater.
  "kvstore_type(kvstore self) -> string type": Its type, in lower case.
  "kvstore_group(kvstore self) -> int rank, int size":
    This process's place among those that share the store, and their number.
  "kvstore_barrier(kvstore self) blocking": Waits for all the processes that share the store.
  "kvstore_set_updater(kvstore self, updater updater) blocking":
    Sets the function that applies pushed sums to the stored arrays.
  "kvstore_set_compression(kvstore self, strings settings)":
    Sets how gradients are compressed. Settings are keys and values by turns.
  "kvstore_init(kvstore self, args keys, arrays values) blocking":
    Stores copies under new keys, which are all integers or all strings.
  "kvstore_pushpull(kvstore self, args keys, arrays values, args out_keys, arrays out) blocking":
    Pushes the sum of each key's values, then copies stored arrays out. Either half may be empty.
  "kvstore_broadcast(kvstore self, args keys, arrays values, args out_keys, arrays out) blocking":
    Stores copies under new keys, then copies stored arrays out.

# The groups from here on keep the bindings other than Python's thin: things go by name, values are
# text, and nothing calls back. `settings` and `params` are keys and values by turns.
by_name:
  ? "op_call(string op, arrays_or_null inputs, strings input_names, strings params, arrays out)
    -> arrays outputs blocking"
  : Runs an operator. `input_names` is empty, or has a name or "" for each input. Unnamed inputs
    fill, in order, the free places that the operator takes; or all its places, if there is one for
    each. With `out` there are no outputs.
  "symbol_call(string op, string name, symbols inputs, strings input_names, strings params) -> symbol result":
    The same for a new node. Missing inputs become variables, and an empty name is made up.
  ? "array_from_bytes(bytes data, int data_dtype, ints shape, int dtype, int device_type,
    int device_id) -> array result blocking"
  : A new array of the row-major elements, converted from `data_dtype`.
  "array_read_as(array self, int dtype, buffer to) blocking":
    Copies out all elements, dense and converted to `dtype`.
  "array_rows(array self, int64 begin, int64 end) -> array view":
    A view of a range of the first axis; of a csr array, a copy.
  "array_row(array self, int64 index) -> array view":
    A view of one item of the first axis, without that axis unless it is the only one.
  "collection_is_due() -> bool due":
    Whether arrays have taken so much memory since collection_done that garbage should be collected.
  "collection_done()": Notes that the language has just collected its garbage and run its finalizers.
  ? "symbol_shapes(symbol self, strings names, shapes shapes)
    -> shapes arguments, shapes outputs, shapes auxiliary, bool complete"
  : Infers from the shapes of some variables. An unknown size is 0, and an unknown shape is empty.
  ? "symbol_dtypes(symbol self, strings names, ints dtypes)
    -> ints arguments, ints outputs, ints auxiliary, bool complete"
  : The same for the codes of dtypes, of which -1 is unknown.
  ? "executor_new(symbol graph, int device_type, int device_id, strings shape_names, shapes shapes,
    strings dtypes, strings value_names, arrays values, strings gradient_names, arrays gradients,
    strings requests, string other_request) -> executor result blocking"
  : Binds a graph, and makes the arrays that are not given. `dtypes` and `requests` are variables'
    names and words by turns; a request is "write", "add" or "null".
  ? "executor_resize(executor self, strings names, shapes shapes, bool partial, bool may_grow)
    -> executor result blocking"
  : As executor_reshape.
  "executor_arrays(executor self, string which) -> arrays arrays, strings names":
    The "arguments", their "gradients" (nothing where there is none), the "auxiliary" states or the "outputs".
  "kvstore_init_named(kvstore self, strings keys, arrays values) blocking":
    As kvstore_init. Here and below there is a key for each array, and one of digits is an integer.
  "kvstore_push_named(kvstore self, strings keys, arrays values) blocking":
    Pushes the sum of each key's values.
  "kvstore_pull_named(kvstore self, strings keys, arrays out, arrays rows) blocking":
    Copies stored arrays out; or, if `rows` is not empty, as kvstore_pull_rows.
  "kvstore_set_optimizer(kvstore self, optimizer optimizer) blocking":
    Applies pushed sums to the stored arrays as gradients.
  "checkpoint_save(string prefix, int epoch, symbol graph, arrays arrays, strings names) blocking":
    Saves PREFIX-symbol.json and PREFIX-%04d.params. The names start with "arg:" or "aux:".
  "checkpoint_load(string prefix, int epoch) -> symbol graph, arrays arrays, strings names blocking":
    Loads those files.

# docs/training_in_c.md lists the names and settings, and c_train_api.h gives the contracts. Lists of
# names may be empty, and the order then says which array is which.
training:
  "initializer_fill(string initializer, strings settings, string name, array target) blocking":
    Fills a parameter as the end of its name calls for. With an empty name it is a weight.
  "schedule_rate(string schedule, strings settings, int64 updates) -> double rate":
    The learning rate after so many updates.
  "optimizer_new(string name, strings settings, string schedule, strings schedule_settings) -> optimizer result":
    An optimizer. The name of the schedule may be empty.
  "optimizer_update(optimizer self, int index, array weight, array gradient) blocking":
    Takes one step, in place, for the weight that goes by `index`.
  "optimizer_set_multipliers(optimizer self, int index, double lr_mult, double wd_mult)":
    Scales one weight's learning rate and weight decay.
  "optimizer_rate(optimizer self) -> double rate": The present learning rate.
  "optimizer_set_rate(optimizer self, double rate)": Fails if a schedule decides it.
  "optimizer_states(optimizer self) -> arrays arrays, strings names blocking":
    Copies of what it remembers. The first has its name; then come "INDEX:updates" and "INDEX:state0" and so on.
  "optimizer_set_states(optimizer self, arrays arrays, strings names) blocking":
    Goes on from copies of such states.
  "metric_new(string name, strings settings) -> metric result": A list of one measure.
  "metric_add(metric self, string name, strings settings)": Lengthens the list.
  "metric_update(metric self, arrays labels, arrays outputs) blocking": Measures a batch.
  "metric_reset(metric self)": Forgets all batches.
  "metric_values(metric self) -> strings names, doubles values": NaN before any batch.
  "iterator_of_arrays(arrays arrays, strings names, strings settings) -> iterator result":
    Cuts batches from arrays in memory.
  "iterator_of_files(string name, strings settings) -> iterator result blocking":
    An iterator of spec/iterators.yaml. A batch has the data and then the labels, without names.
  "iterator_fed() -> iterator result":
    Stands in a loop for an iterator of the binding's language, which the loop asks for by events.
  "iterator_feed(iterator self, arrays batch, strings names, int64 pad)":
    Answers the event "next". No arrays end the pass.
  "iterator_reset(iterator self) blocking": Starts a pass.
  "iterator_next(iterator self) -> arrays batch, strings names, int64 pad blocking":
    The next batch, whose last `pad` samples only fill it up; no arrays at the end of the pass.
  "model_new(symbol graph, strings settings) -> model result blocking": A model without parameters yet.
  "model_load(string prefix, int epoch, strings settings) -> model result blocking": From a checkpoint.
  "model_save(model self, string prefix, int epoch) blocking": Saves a checkpoint.
  "model_symbol(model self) -> symbol graph": Its graph.
  "model_bind(model self, strings names, shapes shapes, ints dtypes, bool for_training) blocking":
    Gives the parameters their shapes, from the inputs'. No dtypes mean float32.
  "model_init_params(model self, string initializer, strings settings, bool force) blocking":
    Fills the parameters that have no value yet, or all.
  "model_set_params(model self, arrays arrays, strings names, bool allow_extra) blocking":
    Copies in some or all parameters, whose names may start with "arg:" or "aux:".
  "model_arrays(model self, string which, int64 pad) -> arrays arrays, strings names blocking":
    Copies of the "params", "grads" or "input_grads"; or of the latest "outputs" or "labels" without
    the last `pad` samples.
  "model_forward(model self, arrays batch, strings names, bool training) blocking":
    Computes the outputs, and binds again if the batch has a new shape.
  "model_backward(model self, arrays head_gradients) blocking": Takes none, or one for each output.
  "model_update(model self, optimizer optimizer) blocking": Applies the latest gradients.
  "model_update_metric(model self, metric metric, int64 pad) blocking":
    Measures the latest outputs against their batch's labels.

# A loop runs from one event to the next, and the binding calls its users' functions in between.
loops:
  ? "loop_fit(model model, iterator data, optimizer optimizer, string initializer,
    strings initializer_settings, strings settings) -> train_loop result"
  : Binds, fills the parameters that have no value yet, and trains.
  "loop_score(model model, iterator data) -> train_loop result": One forward pass over the data.
  "loop_predict(model model, iterator data) -> train_loop result": The same, and it keeps the outputs.
  "loop_set_metric(train_loop self, metric metric)":
    Before the first step, gives it a metric to reset with each pass and update with each batch.
  "loop_set_validation(train_loop self, iterator data)":
    Before the first step, gives a fit data to score after each epoch.
  ? "loop_step(train_loop self) -> string event, bool validating, int epoch, int64 batches, int64 samples,
    int64 pad blocking"
  : Runs to the next "batch_end", "epoch_end" (of a fit), "validation_end" or "done". For a fed
    iterator it also stops at "reset" and "next", which concern the validation data if `validating`.
    The epoch counts from 0, the batches and samples are the pass's so far, and the pad is the
    latest batch's.
  "loop_outputs(train_loop self) -> arrays arrays, strings names blocking":
    The outputs of a prediction so far, joined and without padding.
