"""Memory, copies and their order, several GPUs, and machines on which there is none."""

import pickle
import threading

import mxnet as mx
import numpy as np
import pytest
from gpu_checks import (
    GPU,
    counting,
    needs_pool,
    needs_simulator,
    needs_two_gpus,
    on_gpu,
    run_program,
)

SAY_WHY = """
print(mx.context.num_gpus())
try:
    mx.nd.ones(1, ctx=mx.gpu(0))
except mx.MXNetError as error:
    print(error)
print((mx.nd.ones(1, ctx=mx.cpu_pinned()) + 1).asscalar())
"""


@needs_simulator
@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"SIMULATED_GPUS": "0"}, "no CUDA-capable device"),
        ({"SIMULATED_DRIVER": "12040"}, "driver offers CUDA 12"),
    ],
)
def test_an_unusable_gpu_is_explained(setting, cause):
    count, message, result = run_program(SAY_WHY, **setting).splitlines()
    assert (count, result) == ("0", "2.0")
    assert "gpu(0) cannot be used" in message and cause in message


def test_a_gpu_past_the_last_is_refused():
    with pytest.raises(mx.MXNetError, match="the number of GPUs is"):
        mx.nd.zeros(1, ctx=mx.gpu(mx.context.num_gpus()))


def test_a_forked_child_is_told_to_spawn_and_keeps_its_cpu():
    output = run_program("""
        import os
        held = mx.nd.ones(4, ctx=mx.gpu(0))
        if os.fork() == 0:
            try:
                (held + 1).asnumpy()
            except mx.MXNetError as error:
                print(error)
            del held
            mx.nd.waitall()
            print(mx.nd.ones(3).sum().asscalar(), flush=True)
            os._exit(0)
        os.wait()
        print(held.sum().asscalar())
    """)
    assert "'spawn'" in output and output.split()[-2:] == ["3.0", "4.0"]


def test_util_describes_the_gpu():
    assert mx.util.get_gpu_memory(0)[1] == mx.context.gpu_memory_info(0)[1]
    assert 50 <= mx.util.get_cuda_compute_capability(GPU) < 200


def test_running_out_of_memory_empties_the_pool_then_raises():
    GPU.empty_cache()
    share = mx.context.gpu_memory_info(0)[0] // 10
    output = run_program(
        f"""
        def take(shares):
            return mx.nd.empty((shares, {share}), mx.gpu(0), "uint8")
        take(6)
        held = take(5)  # fits only once the first has left the pool
        try:
            take(7)
        except mx.MXNetError as error:
            print(error)
        print(mx.nd.ones(2, ctx=mx.gpu(0)).sum().asscalar())
        """,
        MXNET_POISON_MEMORY="0",
    )
    assert "gpu(0)" in output and "out of memory" in output and output.split()[-1] == "2.0"


@needs_pool
def test_memory_figures_follow_arrays_and_the_pool():
    GPU.empty_cache()
    before = GPU.memory_stats()
    array = mx.nd.zeros(1 << 22, GPU)
    assert GPU.memory_stats()["used"] == before["used"] + (1 << 24)
    del array
    assert GPU.memory_stats()["idle"] == 1 << 24
    GPU.empty_cache()
    after = GPU.memory_stats()
    assert (after["used"], after["idle"]) == (before["used"], 0) and after["peak"] >= 1 << 24


@needs_simulator
def test_a_steady_loop_neither_allocates_nor_waits():
    data = on_gpu(np.ones((8, 100)))
    for _ in range(3):
        with counting() as counts:
            result = (data * data + 1).sum(axis=0)
    assert counts["launches"] == 3 and counts["allocations"] == counts["waits"] == 0
    assert (result.asnumpy() == 16).all()


@pytest.mark.parametrize("home", [mx.cpu(), mx.cpu_pinned()], ids=str)
def test_an_upload_keeps_the_values_that_its_source_had(home):
    source, copies = mx.nd.zeros(1000, home), []
    for value in range(40):
        source[:] = value
        copies.append(source.copyto(GPU))
    del source
    assert [copy.asnumpy().mean() for copy in copies] == list(range(40))


@needs_simulator
def test_uploads_do_not_wait():
    mx.nd.waitall()
    for home in (mx.cpu(), mx.cpu_pinned()):
        mx.nd.ones(10).copyto(GPU).wait_to_read()
        with counting() as counts:
            mx.nd.ones(1000, home).copyto(GPU)
        assert counts["waits"] == 0


def test_a_large_upload_arrives_whole():
    values = np.arange(5_000_001, dtype="int32")
    assert (on_gpu(values, "int32").asnumpy() == values).all()


def test_overlapping_and_converting_copies():
    array = on_gpu(range(6))
    array[1:].copyto(array[:5])
    assert array.asnumpy().tolist() == [1, 2, 3, 4, 5, 5]
    assert array.copyto(mx.nd.zeros(6, dtype="int8")).asnumpy().tolist() == [1, 2, 3, 4, 5, 5]
    assert mx.nd.ones(6, dtype="uint8").copyto(array).asnumpy().tolist() == [1] * 6


@needs_two_gpus
def test_a_copy_between_gpus_comes_between_the_writes_around_it():
    source = on_gpu([1, 2]) * 10
    copy = source.copyto(mx.gpu(1))
    source += 1
    assert source.asnumpy().tolist() == [11, 21]
    assert copy.context == mx.gpu(1) and copy.asnumpy().tolist() == [10, 20]
    assert (source * 2).copyto(mx.gpu(1)).asnumpy().tolist() == [22, 42]


def test_mixed_devices_are_refused_by_name():
    with pytest.raises(mx.MXNetError, match=r"rhs is on cpu\(0\), but lhs is on gpu\(0\)"):
        on_gpu([1]) + mx.nd.ones(1)
    graph = mx.sym.var("a") + mx.sym.var("b")
    with pytest.raises(mx.MXNetError, match=r"b is on cpu\(0\), but a is on gpu\(0\)"):
        mx.nd.CachedOp(graph)(on_gpu([1]), mx.nd.ones(1))
    with pytest.raises(mx.MXNetError, match=r"b is on cpu\(0\), but is needed on gpu\(0\)"):
        graph.bind(GPU, [on_gpu([1]), mx.nd.ones(1)])


def test_gradients_of_any_order_cross_devices():
    x = mx.nd.array([2])
    x.attach_grad()
    with mx.autograd.record():
        y = x.as_in_context(GPU) ** 3
        slope = mx.autograd.grad(y, x, create_graph=True)[0]
    slope.backward()
    assert (slope.context, slope.asscalar(), x.grad.asscalar()) == (mx.cpu(), 12, 12)


def test_files_and_pickles(tmp_path):
    array = on_gpu([1, 2]) + 1
    mx.nd.save(str(tmp_path / "a"), [array])
    assert mx.nd.load(str(tmp_path / "a"))[0].asnumpy().tolist() == [2, 3]
    assert pickle.loads(pickle.dumps(array)).asnumpy().tolist() == [2, 3]


def test_a_gpu_draws_other_numbers_than_the_cpu_of_the_same_id():
    on_host, on_device = (mx.nd.random.uniform(shape=4, ctx=ctx) for ctx in (mx.cpu(), GPU))
    assert not np.isin(on_host.asnumpy(), on_device.asnumpy()).any()


def test_a_kernel_s_failure_is_raised_when_its_result_is_read():
    result = mx.nd.take(on_gpu([1, 2]), on_gpu([5]), mode="raise") + 1
    with pytest.raises(IndexError, match="index 5 is outside"):
        result.asnumpy()


def test_threads_share_a_gpu():
    totals = {}

    def work(step):
        total = mx.nd.zeros((3, 3000), GPU)
        for _ in range(20):
            total += mx.nd.full((3, 3000), step).copyto(GPU)
            totals[step] = total.sum().asscalar()

    threads = [threading.Thread(target=work, args=(step,)) for step in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert totals == {step: step * 180_000 for step in range(4)}


def test_kernels_are_kept_on_disk_and_a_damaged_one_is_compiled_again(tmp_path):
    def negate():
        program = "print((-mx.nd.array([3], mx.gpu(0))).asscalar())"
        assert run_program(program, MXNET_KERNEL_CACHE=str(tmp_path / "kept")) == "-3.0\n"
        (path,) = (tmp_path / "kept").iterdir()
        return path, path.stat().st_ino

    path, first = negate()
    assert negate() == (path, first)
    sound = path.read_bytes()
    path.write_bytes(sound[:100] + bytes(200) + sound[300:])
    assert negate()[1] != first


def test_determinism_moves_atomic_sums_to_the_host():
    program = """
        import os
        os.dup2(1, 2)
        table = mx.nd.ones((3, 2), mx.gpu(0))
        table.attach_grad()
        with mx.autograd.record():
            rows = table.take(mx.nd.array([1, 1], mx.gpu(0)))
        rows.backward()
        print(table.grad.asnumpy()[:, 0])
    """
    for setting in "01":
        output = run_program(program, MXNET_ENFORCE_DETERMINISM=setting)
        assert ("runs on the host" in output) == (setting == "1") and "[0. 2. 0.]" in output
