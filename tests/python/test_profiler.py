"""mx.profiler: what is recorded, the trace and the table."""

import json
import os
import subprocess
import sys
import threading

import mxnet as mx
import pytest
from mxnet import profiler


@pytest.fixture
def start(tmp_path):
    """Starts the profiler, and gives a function that reads its trace."""
    path = tmp_path / "trace.json"

    def begin(**settings):
        profiler.set_config(**{"filename": path, "aggregate_stats": True, **settings})
        profiler.set_state("run")
        profiler.dumps(reset=True)
        return lambda: json.loads(path.read_text())["traceEvents"][1:]

    yield begin
    profiler.set_config(filename=path)
    profiler.set_state("run")
    profiler.dump()


def table(**style):
    return json.loads(profiler.dumps(format="json", **style))


def counts(category="operator"):
    return {name: row["Count"] for name, row in table()["Time"].get(category, {}).items()}


def run_program(program, folder, **environment):
    command = [sys.executable, "-c", f"import os, mxnet as mx\n{program}"]
    return subprocess.run(
        command,
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )


def test_operators_and_their_gradients_go_by_the_names_that_were_called(start):
    x, weight, bias = mx.nd.ones((2, 3)), mx.nd.ones((4, 3)), mx.nd.ones(4)
    weight.attach_grad()
    read = start()
    with mx.autograd.record():
        y = mx.nd.FullyConnected(x, weight, bias, num_hidden=4).sqrt().sqrt()
    y.backward()
    expected = {"FullyConnected": 1, "sqrt": 2, "_backward_FullyConnected": 1, "_backward_sqrt": 2}
    assert counts() == expected
    assert counts("MXNET_C_API") == {"MXAutogradBackwardEx": 1}
    profiler.dump()
    calls = [event for event in read() if event["cat"] == "operator"]
    assert [event["ph"] for event in calls] == ["B", "E"] * 6
    assert [event["ts"] for event in calls] == sorted(event["ts"] for event in calls)


@pytest.mark.parametrize("monitored", [False, True])
def test_a_graph_s_steps_go_by_its_nodes(start, monitored):
    net = mx.sym.Convolution(mx.sym.var("data"), kernel=(3, 3), num_filter=4)
    net = mx.sym.FullyConnected(mx.sym.softmax(net), num_hidden=3)
    executor = net.simple_bind(mx.cpu(), data=(2, 3, 8, 8))
    if monitored:  # which runs it node by node
        executor.set_monitor_callback(lambda name, array: None)
    head = mx.nd.ones((2, 3))
    start(profile_imperative=False)
    for _ in range(2):
        executor.forward(is_train=True)
        executor.backward(head)
    for name in "Convolution", "softmax", "FullyConnected":
        assert counts()[name] == counts()[f"_backward_{name}"] == 2


def test_joined_maps_are_one_row(start):
    block = mx.gluon.nn.HybridLambda(lambda F, x: F.tanh(F.exp(x)))
    block.hybridize()
    x = mx.nd.ones(8)
    start()
    block(x)
    assert counts() == {"FusedOp": 1}


def test_each_kind_can_be_left_out(start):
    executor = mx.sym.exp(mx.sym.var("x")).simple_bind(mx.cpu(), x=(4,))
    start(profile_symbolic=False, profile_memory=False, profile_api=False)
    executor.forward()[0].sin().wait_to_read()
    assert (list(table()["Time"]), counts(), table()["Memory"]) == (["operator"], {"sin": 1}, {})


def test_a_custom_operator_has_its_own_time_and_its_calls(start):
    class Double(mx.operator.CustomOp):
        def forward(self, is_train, req, in_data, out_data, aux):
            self.assign(out_data[0], req[0], in_data[0] * 2)

        def backward(self, req, out_grad, in_data, out_data, in_grad, aux):
            raise RuntimeError("no gradient")

    @mx.operator.register("profiled_double")
    class DoubleProp(mx.operator.CustomOpProp):
        def create_operator(self, ctx, shapes, dtypes):
            return Double()

    x = mx.nd.ones(3)
    x.attach_grad()
    start()
    with mx.autograd.record():
        y = mx.nd.Custom(x, op_type="profiled_double")
    with pytest.raises(mx.MXNetError, match="no gradient"):
        y.backward()
    x.cos()
    own = counts("Custom Operator")
    assert own["profiled_double::pure_python"] == own["profiled_double::_mul_scalar"] == 1
    assert own["_backward_profiled_double::pure_python"] == counts()["cos"] == 1


def test_memory_follows_the_arrays(start):
    mx.cpu().empty_cache()  # or the pool may lend a larger block
    read = start()
    x = mx.nd.zeros(1 << 18)
    del x
    profiler.dump()
    used = [event["args"]["Memory: cpu/0"] for event in read() if event["ph"] == "C"]
    assert used[-2] - used[-1] == 1 << 20
    assert table()["Memory"]["Device Storage"]["Memory: cpu/0"]["Max"] == max(used) / 1000


def test_spans_counters_and_markers_keep_their_names_as_text(start):
    name = 'a "b"\\\n\x1b<é>'
    read = start()
    domain = profiler.Domain(name)
    task = domain.new_task(name)
    task.stop()  # which has not started
    task.start()
    with domain.new_frame("frame"), profiler.Event("event"):
        task.stop()
    counter = domain.new_counter("counter", 5000)
    counter -= 7000
    domain.new_marker("marker").mark("thread")
    profiler.dump()
    events = read()
    assert [(each["name"], each["cat"]) for each in events if each["ph"] in "ei"] == [
        (name, name),
        ("event", "event"),
        ("frame", f"{name},frame"),
        ("marker", f"{name},instant_marker"),
    ]
    assert [each["args"]["counter"] for each in events if each["ph"] == "C"] == [5000, -2000]
    rows = table()["Time"][name]
    assert rows[name]["Count"] == 1
    assert rows["counter"] == {"Count": 2, "Total": -2, "Min": -2, "Max": 5, "Avg": 1.5}
    assert 'a "b"\\??<é>' in profiler.dumps()


def test_rows_are_sorted_and_reset(start):
    start()
    domain = profiler.Domain("d")
    for name, values in {"a": [9, 1], "b": [4, 3, 2], "c": [6]}.items():
        counter = domain.new_counter(name)
        for value in values:
            counter.set_value(value)
    orders = {"total": "cba", "avg": "cab", "min": "cba", "max": "acb", "count": "bac"}
    for key, order in orders.items():
        assert "".join(table(sort_by=key)["Time"]["d"]) == order
        assert "".join(table(sort_by=key, ascending=True)["Time"]["d"]) == order[::-1]
    last = profiler.dumps(reset=True).strip().splitlines()[-1]
    assert last.split() == ["a", "2", "0.0010", "0.0010", "0.0090", "0.0050"]
    assert table()["Time"] == {}


def test_nothing_is_recorded_in_a_pause_or_after_the_end(start):
    x = mx.nd.ones(2)
    read = start(continuous_dump=False)
    x.sin()
    profiler.dump(finished=False)
    profiler.pause()
    x.cos()
    profiler.resume()
    x.tan()
    profiler.dump()
    x.exp()
    profiler.dump()
    assert [event["name"] for event in read() if event["ph"] == "B"] == ["sin", "tan"]


def test_a_long_run_on_threads_loses_no_event_and_bounds_the_table(start):
    read = start(continuous_dump=False)
    domain = profiler.Domain("d")

    def count(prefix):
        for index in range(4500):
            counter = domain.new_counter(f"{prefix}{index:0200}", 1)
            counter += 1

    threads = [threading.Thread(target=count, args=(prefix,)) for prefix in "ab"]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert read()  # written to make room, and whole
    profiler.dump()
    events = [event for event in read() if event["cat"] == "d"]
    assert (len(events), len({event["tid"] for event in events})) == (18000, 2)
    assert len(counts("d")) <= 8192
    assert sum(counts("d").values()) + counts("(others)")["(values)"] == 18000


def test_a_trace_that_cannot_be_written_can_go_elsewhere(start, tmp_path):
    start(filename=tmp_path / "absent" / "trace.json")
    mx.nd.ones(2)
    with pytest.raises(mx.MXNetError, match="absent"):
        profiler.dump()
    read = start()
    profiler.dump()
    assert "_ones" in {event["name"] for event in read()}


def test_a_full_disk_leaves_a_whole_trace_and_is_reported(tmp_path):
    program = """
import resource
mx.profiler.set_state("run")
mx.nd.ones(2)
mx.profiler.dump(False)
resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))
counter = mx.profiler.Domain("d").new_counter("c" * 1000)
for _ in range(1000):
    counter += 1
"""
    assert "File too large" in run_program(program, tmp_path).stderr
    assert "_ones" in str(json.loads((tmp_path / "profile.json").read_text()))


def test_autostart_writes_at_exit_and_a_child_keeps_out(tmp_path):
    program = "x = mx.nd.ones(2)\nif os.fork():\n    os.wait()\n    x.sin()\nelse:\n    x.cos()"
    run_program(program, tmp_path, MXNET_PROFILER_AUTOSTART="1")
    events = json.loads((tmp_path / "profile.json").read_text())["traceEvents"]
    assert [event["name"] for event in events if event["ph"] == "B"] == ["_ones", "sin"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: profiler.set_config(profile_everything=True), "profile_everything"),
        (lambda: profiler.set_config(dump_period=0), "positive"),
        (lambda: profiler.set_config(filename=""), "filename"),
        (lambda: profiler.set_config(profile_process="server"), "no parameter servers"),
        (lambda: profiler.set_state("run", "server"), "no parameter servers"),
        (lambda: profiler.set_state("go"), "stop, run"),
        (lambda: profiler.dumps(sort_by="name"), "sort_by"),
        (lambda: profiler.Domain("x" * 1001), "1000 bytes"),
        (lambda: profiler.Domain("a\0b"), "NUL"),
        (lambda: profiler.Domain("\udcff"), "UTF-8"),
        (lambda: profiler.Task(profiler.Event("e"), "t"), "must be a domain"),
        (lambda: profiler.Domain("d").new_marker("m").mark("world"), "scope"),
        (lambda: profiler.Domain("d").new_counter("c", 2**63), "64 bits"),
        (lambda: profiler.Domain("d").new_counter("c", 2**63 - 1).increment(), "64 bits"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises((mx.MXNetError, ValueError), match=words):
        call()
