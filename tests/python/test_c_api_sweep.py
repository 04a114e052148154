"""Holds every function that the public headers declare to the C API's promises."""

import ctypes
import re
import subprocess
from ctypes import byref, c_char_p, c_void_p
from pathlib import Path

import mxnet as mx
import pytest
from mxnet.base import _LIB, check_call

ROOT = Path(__file__).parents[2]


def read_declarations():
    """Each function's parameters, as pairs of a type and a name."""
    text = "".join(path.read_text() for path in (ROOT / "src/include").rglob("*.h"))
    text = re.sub(r"//.*| DEFAULT\(\w+\)|\bconst\b|\bstruct\b", "", text)
    found = re.findall(r"^ *(?:int|void|char \*) ?((?:MX|NN)\w+)\(([^;]*)\);", text, re.MULTILINE)
    parameter = re.compile(r"([\w\s*]+?[\s*])(\w+)\s*(?:,|$)")
    return {
        name: [("".join(kind.split()), each) for kind, each in parameter.findall(params)]
        for name, params in found
    }


FUNCTIONS = read_declarations()
REFUSING = re.compile(
    r"MXInitPSEnv|MXKVStore(RunServer|SendCommmandToServers)|MXLoad(Lib|TVM\w+)"
    r"|MXRtc(Create|Push|Free)|MXNet\w+"
)
WORKING = [name for name in FUNCTIONS if not REFUSING.fullmatch(name)]

# The pointers that may be NULL, by patterns of FUNCTION.PARAMETER. `[]` stands for a list's items.
OPTIONAL = re.compile(
    "|".join(
        [
            r".*(Free\w*|Deleter|DestroyHandle)\.\w+",
            r".*\.(return_type|callback|callback_handle|context|updater\w*|str_updater)",
            r".*\.(kv[sS]toreHandle|shared_exec_handle)|MXExecutorBindEX\.shared_exec",
            r"(MXNDArraySave|..SymbolCompose|MXSymbolInfer\w+)\.keys|..SymbolCompose\.name",
            r"MXExecutor(SimpleBind|Reshape)\w*\.provided_(grad_req|arg_shape|arg_dtype)_names",
            r"MXExecutorSimpleBind\w*\.shared_buffer_len",
            r"MXNDArrayCreateSparseEx\w*\.aux_(ndims|shape)",
            r".*\.(ograd_handles(\[\])?|head_grads\[\]|arg_grad_store\[\])",
            r"MXEnginePush\w+\.(func_param|deleter|prop_handle|opr_name)",
            r"MXOptimizeForBackend\.(in_(args|aux)_handle\[\]|input_(shape|dtype)_names)",
            r"MXProfileSetMarker\.scope|MXSetEnv\.value|NNAPISetLastError\.msg",
            r"MXTrainInitializerFill\.name|MXTrainOptimizerCreate\.schedule",
            r"MXTrainModel(InitParams|Fit)\.initializer|MXTrainModelFit\.(eval_data|metric)",
            r"MXFuncInvoke\w*\.scalar_args",  # of a function that takes none
            r"MXTrainModelBackward\.out_grads",
        ]
    )
)

# The kind of a handle whose type does not tell it, by the same patterns.
KINDS = {
    r"MXCachedOpRegisterOpHook\.handle": "CachedOpHandle",
    r"MXRecordIOWriter\w+\.handle": "writer",
    r"MXRecordIOReader\w+\.handle": "reader",
    r"MXProfile\w+\.duration_handle": "task",
    r"MXProfile\w+\.counter_handle": "counter",
    r"MXTrainFree\.handle": "TrainMetricHandle",
    r"MXTrainOptimizerUpdater\.optimizer": "TrainOptimizerHandle",
    r"NN\w+\.op": "AtomicSymbolCreator",
}

# Lists of handles, by their names. Any other pointer to a handle is a result.
HANDLE_LISTS = re.compile(
    r"args|inputs|outputs|symbols|vals|outs|row_ids|in_args|aux_states|arg_grad_store|head_grads"
    r"|\w+_handles|\w+_vars|\w+_nds_handle|in_\w+_handle|shared_buffer_handle_list"
)

# Arguments that must have certain values for a call to get as far as the one under test.
VALUES = {
    r".*\.(dev_id|profile_process|i|index|out_index|idx|step|slice_begin)": 0,
    r".*\.num_ind_ptr": 2,
    r".*\.aux_type": 6,
    r".*\.provided_grad_req_types": "write",
    r"MXSetProfilerConfig\.keys|MXSetProcessProfilerConfig\.keys": "filename",
    r"MXCreateCachedOp\w*\.keys": "inline_limit",
    r"MXPredCreate\w*\.symbol_json_str": mx.sym.relu(mx.sym.var("data")).tojson(),
    r"MXTrainInitializerCreate\.name": "uniform",
    r"MXTrainScheduleCreate\.name": "factor",
    r"MXTrainOptimizerCreate\.name": "sgd",
    r"MXTrainMetric\w+\.name": "accuracy",
}
# These counts are 0, unless one of their lists is under test.
COUNTS = {
    r".*\.aux_states_len": "aux_states",
    r"MXPredCreate\w*\.param_size": "param_bytes",
    r"MXFuncInvokeEx\.num_params": "param_",
    r"MXExecutorReshape\w*\.num_map_keys": "map_",
    r"MXOptimizeForBackend\.num_options": "keys|vals",
    r"MXOptimizeForBackend\.aux_len": "in_aux",
}


def look_up(table, place, default):
    return next((table[each] for each in table if re.fullmatch(each, place)), default)


def made(function, *arguments):
    handle = c_void_p()
    check_call(getattr(_LIB, function)(*arguments, byref(handle)))
    return handle


def first_of(function):
    count, items = ctypes.c_uint(), ctypes.POINTER(c_void_p)()
    check_call(getattr(_LIB, function)(byref(count), byref(items)))
    return c_void_p(items[0])


def list_of(kind, item):
    return (kind * 4)(*[item] * 4)


def texts(*words):
    return (c_char_p * len(words))(*words)


@pytest.fixture(scope="module")
def handles(tmp_path_factory):
    """One of each kind, except CUDA's."""
    folder = tmp_path_factory.mktemp("handles")
    (folder / "rows.csv").write_text("1\n")
    array, symbol = mx.nd.ones(1), mx.sym.relu(mx.sym.var("data"))
    mx.nd.save(str(folder / "arrays"), [array])
    saved, nothing = (folder / "arrays").read_bytes(), (0, None, None)
    shape = 1, texts(b"data"), (ctypes.c_uint * 2)(0, 1), list_of(ctypes.c_uint, 1)
    arrays = list_of(c_void_p, array.handle), list_of(c_void_p, None), list_of(ctypes.c_uint, 0)
    table = 3, texts(b"data_csv", b"data_shape", b"batch_size")
    table += (texts(bytes(folder / "rows.csv"), b"(1,)", b"1"),)
    found = {
        "NDArrayHandle": array.handle,
        "SymbolHandle": symbol.handle,
        "ExecutorHandle": made("MXExecutorBind", symbol.handle, 1, 0, 1, *arrays, 0, None),
        "CachedOpHandle": made("MXCreateCachedOp", symbol.handle),
        "KVStoreHandle": made("MXKVStoreCreate", b"local"),
        "writer": made("MXRecordIOWriterCreate", bytes(folder / "records")),
        "reader": made("MXRecordIOReaderCreate", bytes(folder / "records")),
        "PredictorHandle": made("MXPredCreate", symbol.tojson().encode(), None, 0, 1, 0, *shape),
        "NDListHandle": c_void_p(),
        "ProfileHandle": (domain := made("MXProfileCreateDomain", b"domain")),
        "task": made("MXProfileCreateTask", domain, b"task"),
        "counter": made("MXProfileCreateCounter", domain, b"counter"),
        "DLManagedTensorHandle": made("MXNDArrayToDLPack", array.handle),
        "AtomicSymbolCreator": made("NNGetOpHandle", b"relu"),
        "FunctionHandle": made("MXGetFunction", b"_onehot_encode"),
        "DataIterCreator": first_of("MXListDataIters"),
        "TrainInitializerHandle": made("MXTrainInitializerCreate", b"uniform", *nothing),
        "TrainScheduleHandle": made(
            "MXTrainScheduleCreate", b"factor", 1, texts(b"step"), texts(b"1")
        ),
        "TrainOptimizerHandle": made("MXTrainOptimizerCreate", b"sgd", *nothing, None),
        "TrainMetricHandle": made("MXTrainMetricCreate", b"accuracy", *nothing),
        "TrainIterHandle": made("MXTrainIterCreateFromFiles", b"CSVIter", *table),
        "TrainModelHandle": made(
            "MXTrainModelCreate", symbol.handle, 1, texts(b"label_names"), texts(b"")
        ),
    }
    found["DataIterHandle"] = made("MXDataIterCreateIter", found["DataIterCreator"], *table)
    length = byref(ctypes.c_uint())
    check_call(_LIB.MXNDListCreate(saved, len(saved), byref(found["NDListHandle"]), length))
    return found


class TrainArrays(ctypes.Structure):
    _fields_ = (("count", ctypes.c_int), ("names", c_void_p), ("arrays", ctypes.POINTER(c_void_p)))


def kind_of(function, kind, name):
    """The kind of handle that a parameter takes, and what puts one in its place; or None."""
    kind = look_up(KINDS, f"{function}.{name}", kind)
    if kind == "MXTrainArrays*" and name != "out" and function != "MXTrainIterNext":
        return "NDArrayHandle", lambda each: byref(TrainArrays(1, None, list_of(c_void_p, each)))
    if re.fullmatch(r"\w+Handle\*", kind) and HANDLE_LISTS.fullmatch(name):
        return kind[:-1], lambda each: list_of(c_void_p, each)
    if re.fullmatch(r"(?!Context|Engine)\w+Handle|(Atomic|Data)\w+Creator|[a-z]+er|task", kind):
        return kind, lambda each: each
    return None


NUMBERS = {"double": ctypes.c_double} | dict.fromkeys(
    ["int", "bool", "uint32_t", "mx_uint", "nn_uint", "int64_t", "uint64_t", "size_t"],
    ctypes.c_int64,
)
A_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int)(lambda: 0)


def plausible(handles, function, kind, name):
    """Every count is 1, so that each list is needed."""
    place = f"{function}.{name}"
    if place == "MXOptimizeForBackend.sym_handle":  # it needs an auxiliary state too
        return mx.sym.IdentityAttachKLSparseReg(mx.sym.var("data")).handle
    if taken := kind_of(function, kind, name):
        return taken[1](handles.get(taken[0]))
    if kind in NUMBERS:
        return NUMBERS[kind](look_up(VALUES, place, 1))
    if kind in ("char*", "char**"):
        text = look_up(VALUES, place, "data").encode()
        return text if kind == "char*" else list_of(c_char_p, text)
    if re.search("Func|Callback$|Updater|Creator$", kind):
        return A_CALLBACK
    numbers = (ctypes.c_int64 if "64" in kind else ctypes.c_int) * 64
    if re.search("ind_?ptr|_idx$", name):
        return numbers(0, 1)
    is_result = kind.endswith("**") or re.search("_ids$", name)
    return numbers() if is_result else numbers(look_up(VALUES, place, 1))


def mistakes(handles, function):
    """Each wrong argument: its place, its position, its value, and what the message must match."""
    for at, (kind, name) in enumerate(FUNCTIONS[function]):
        place, taken = f"{function}.{name}", kind_of(function, kind, name)
        if kind in NUMBERS:
            continue
        if not OPTIONAL.fullmatch(place):
            yield place, at, None, "NULL|need lists|needs the callbacks"
        is_list = kind.endswith("Handle*") or kind == "MXTrainArrays*"
        if taken and is_list and not OPTIONAL.fullmatch(f"{place}[]"):
            yield f"{place}[]", at, taken[1](None), "NULL|no array"
        if kind == "char**" and re.search("(s|list)$", name) and not re.match("out|key_var", name):
            yield f"{place}[]", at, list_of(c_char_p, None), "NULL"
        for other in handles if taken else ():
            if not serves(function, other, taken[0]):
                wording = "not the handle of|the handle must be"
                yield f"{place} = {other}", at, taken[1](handles[other]), wording


def serves(function, given, wanted):
    if function == "MXTrainFree":
        return given.startswith("Train")
    if function == "MXProfileDestroyHandle":
        return given in ("ProfileHandle", "task", "counter")
    if wanted == "DLManagedTensorHandle":  # which cannot be told from the constants
        return given in (wanted, "AtomicSymbolCreator", "FunctionHandle", "DataIterCreator")
    return given == wanted


def test_the_library_exports_just_what_is_declared():
    command = ["nm", "--dynamic", "--defined-only", *mx.libinfo.find_lib_path()]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert set(re.findall(r" ((?:MX|NN)\w+)", listing)) == set(FUNCTIONS)


def test_every_function_is_called_by_a_test_in_c():
    text = "".join(path.read_text() for path in (ROOT / "tests").rglob("*.[ch]"))
    assert set(FUNCTIONS) - set(re.findall(r"\w+", re.sub(r'//.*|".*?"', "", text))) == set()


# The updater returns nothing, and frees its arguments.
@pytest.mark.parametrize("function", sorted(set(WORKING) - {"MXTrainOptimizerUpdater"}))
def test_null_pointers_and_handles_of_another_kind_are_refused(
    handles, function, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    missed = []
    for place, at, wrong, wording in mistakes(handles, function):
        arguments = [plausible(handles, function, *each) for each in FUNCTIONS[function]]
        arguments[at] = wrong
        for index, (_, name) in enumerate(FUNCTIONS[function]):
            if not re.match(look_up(COUNTS, f"{function}.{name}", ""), place.partition(".")[2]):
                arguments[index] = 0
        _LIB.NNAPISetLastError(b"")
        status, message = getattr(_LIB, function)(*arguments), _LIB.MXGetLastError().decode()
        if status != -1 or not re.search(wording, message):
            missed.append(f"{place}: {message or 'accepted'}")
    assert not missed, "\n".join(missed)
