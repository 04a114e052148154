"""distributed_worker.py WORK: one worker of a job that distributed.py starts through mpiexec.

The first worker prints its figures as a line of JSON.
"""

import ctypes
import json
import os
import sys
import time
from itertools import pairwise

from worker import Work

IMAGES, CLASSES = (16, 3, 224, 224), 1000
WARM_UP_STEPS, TIMED_STEPS = 2, 6
RANK, SIZE = int(os.environ["PMI_RANK"]), int(os.environ["PMI_SIZE"])


def libmxnet_step(kvstore: str, shape: tuple[int, ...] = IMAGES) -> Work:
    import mxnet_worker

    return mxnet_worker.training_step(mxnet_worker.resnet18_v1(), shape, CLASSES, kvstore=kvstore)


def pytorch_step() -> Work:
    import pytorch_worker
    import torch

    meeting = f"file://{os.environ['BENCH_FILES']}/meeting"
    torch.distributed.init_process_group("gloo", meeting, rank=RANK, world_size=SIZE)
    net = pytorch_worker.resnet18().to(memory_format=torch.channels_last)
    shared = torch.nn.parallel.DistributedDataParallel(net, gradient_as_bucket_view=True)
    return pytorch_worker.training_step(shared, IMAGES, CLASSES)


def warmed_up(step: Work) -> Work:
    for _ in range(WARM_UP_STEPS):
        step()
    return step


def times(step: Work) -> list[float]:
    ticks = [time.perf_counter()]
    for _ in range(TIMED_STEPS):
        step()
        ticks.append(time.perf_counter())
    return [end - start for start, end in pairwise(ticks)]


def traffic() -> list[int]:
    """The messages and bytes of one step, which the size of the images does not affect."""
    step = warmed_up(libmxnet_step("dist_sync", (2, 3, 32, 32)))
    counters = (ctypes.c_int64 * 2).in_dll(ctypes.CDLL(os.environ["LD_PRELOAD"]), "sent")
    before = list(counters)
    step()
    return [now - then for now, then in zip(counters, before, strict=True)]


WORKS = {
    "apart": lambda: times(warmed_up(libmxnet_step("local"))),
    "libmxnet": lambda: times(warmed_up(libmxnet_step("dist_sync"))),
    "pytorch": lambda: times(warmed_up(pytorch_step())),
    "traffic": traffic,
}

if __name__ == "__main__":
    figures = WORKS[sys.argv[1]]()
    if RANK == 0:
        print(json.dumps(figures), flush=True)
