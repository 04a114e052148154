"""failing_program.py HOW: the second worker goes wrong in the middle of training."""

import ctypes
import os
import signal
import sys
import time

import mxnet as mx
from mxnet import autograd, gluon, nd

how, second = sys.argv[1], os.environ["PMI_RANK"] == "1"
if second and how == "never_joins":
    time.sleep(100)
if how.startswith("own_mpi"):
    mpi = ctypes.CDLL("libmpi_abi.so.1")
    assert mpi.MPI_Init(None, None) == 0

net = gluon.nn.Dense(2, in_units=3)
net.initialize()
trainer = gluon.Trainer(net.collect_params(), "sgd", kvstore="dist_sync")
for step in range(6):
    if second and step == 4:
        if how == "fewer_batches":
            break
        if how == "raises":
            raise RuntimeError("the disk is full")
        if how == "stuck":
            time.sleep(100)
        if how in ("killed", "stopped"):
            os.kill(os.getpid(), signal.SIGKILL if how == "killed" else signal.SIGSTOP)
    with autograd.record():
        loss = net(nd.ones((4, 3))).sum()
    loss.backward()
    trainer.step(4)

if second and how == "stopped_at_the_end":
    os.kill(os.getpid(), signal.SIGSTOP)
if second and how == "slow_at_the_end":
    time.sleep(2 * float(os.environ["MXNET_KVSTORE_TIMEOUT"]))
if how == "own_mpi_async":
    mx.kv.create("dist_async")
if how == "own_mpi":
    assert mpi.MPI_Finalize() == 0
print("finished", flush=True)
