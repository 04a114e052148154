"""Processes that are killed, interrupted or forked, or that end with work pending."""

import os
import shutil
import signal
import sys
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from programs import ending, run, scene, started

FEATURES = mx.runtime.Features()
RUNTIMES = ["libomp.so", "libgomp.so.1.0.0"]  # LLVM's and GNU's


def preloading(runtime):
    path = Path(sys.prefix, "lib", runtime)
    if not path.exists():
        pytest.skip(f"there is no {runtime}")
    return {"LD_PRELOAD": str(path)}


def test_a_killed_save_leaves_whole_files(tmp_path):
    assert run(scene("killed_while_saving"), tmp_path) == (0, "")
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    "place",
    [
        "gluon_training",
        "module_training",
        "while_loop",
        "planned_graph",
        "slow_iterator",
        "stalled_reader",
        "stalled_loader",
        "stalled_thread_pool",
    ],
)
def test_ctrl_c_stops_an_endless_job(place, tmp_path):
    assert run(scene(f"in_{place}"), tmp_path) == (0, "stopped 2.0\n")


def test_a_programs_own_handler_stops_nothing(tmp_path):
    assert run(scene("with_own_handler"), tmp_path) == (0, "100000.0 [1]\n")


@pytest.mark.skipif(not FEATURES.is_enabled("DIST_KVSTORE"), reason="needs MPI")
@pytest.mark.parametrize("stage", ["joining", "joined"])
def test_ctrl_c_stops_a_wait_for_another_worker(stage, tmp_path):
    _, output = run(["mpiexec", "-n", "2", *scene("in_wait_for_peer", stage)], tmp_path)
    assert "stopped\n" in output


def test_ctrl_c_stops_the_command_between_or_within_saves(tmp_path):
    np.save(tmp_path / "x.npy", np.ones((2, 1000)))
    np.save(tmp_path / "y.npy", np.zeros(2))
    top = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=1000)
    mx.sym.SoftmaxOutput(top, name="softmax").save(tmp_path / "net.json")
    options = "--input x.npy --label y.npy --output out --epochs 1000000 --save-every 1"
    with started([shutil.which("mxnet"), "train", "net.json", *options.split()], tmp_path) as job:
        assert any("epoch 2 " in line for line in job.stdout)
        job.send_signal(signal.SIGINT)
        assert ending(job)[0] == -signal.SIGINT
    for path in tmp_path.glob("out-*.params"):
        assert len(mx.nd.load(path)) == 2
    for path in tmp_path.glob("*.tmp"):  # only if it came between naming a file and renaming it
        assert path.read_bytes().rstrip().endswith((b"}", b"]")) or mx.nd.load(path)


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_a_child_forked_from_among_busy_threads_computes(runtime, tmp_path):
    status, output = run(scene("forks"), tmp_path, **preloading(runtime))
    assert status == 0, output
    assert set(output.split()) & set(RUNTIMES) == {runtime}


@pytest.mark.parametrize("runtime", RUNTIMES)
def test_exit_with_work_pending(runtime, tmp_path):
    assert run(scene("exits"), tmp_path, **preloading(runtime)) == (3, "")
