"""Trains a LeNet on Fashion-MNIST with several workers, and resumes from its latest checkpoint.

    mpiexec -n 4 python examples/distributed_fashion_mnist.py

Stop it at any moment and run the same command again. All workers must see both folders.
"""

import os
from pathlib import Path

import mxnet as mx
import numpy as np
from fashion_mnist import accuracy, lenet, load, parser_with_data, read
from mxnet import autograd, gluon

BATCH_SIZE = 64  # of all the workers together


def checkpoint_files(folder: Path, epoch: int) -> tuple[str, str]:
    stem = folder / f"epoch-{epoch:04d}"
    return f"{stem}.states", f"{stem}.params"


def save(folder: Path, epoch: int, net: gluon.Block, trainer: gluon.Trainer) -> None:
    """Each file appears whole or not at all. The weights come last, and so mark a checkpoint."""
    states, weights = checkpoint_files(folder, epoch)
    folder.mkdir(parents=True, exist_ok=True)
    trainer.save_states(states)
    net.save_parameters(weights)


def resume(folder: Path, net: gluon.Block, trainer: gluon.Trainer) -> int:
    """Loads the latest checkpoint, if there is one, and returns the number of finished epochs."""
    epoch = max((int(path.stem[-4:]) for path in folder.glob("epoch-????.params")), default=0)
    if epoch:
        states, weights = checkpoint_files(folder, epoch)
        net.load_parameters(weights)
        trainer.load_states(states)
    return epoch


def own_batches(samples: int, epoch: int, store: mx.kv.KVStore) -> np.ndarray:
    """All workers shuffle alike and split each batch, so all take the same number of steps."""
    share = max(BATCH_SIZE // store.num_workers, 1)
    steps = samples // (share * store.num_workers)
    order = np.random.default_rng(epoch).permutation(samples)[: steps * share * store.num_workers]
    return order.reshape(steps, store.num_workers, share)[:, store.rank]


def main() -> None:
    parser = parser_with_data(__doc__)
    parser.add_argument("--output", type=Path, default=Path("build/distributed"))
    parser.add_argument("--epochs", type=int, default=3, help="passes over the training images")
    args = parser.parse_args()

    store = mx.kv.create("dist_sync")
    first = store.rank == 0
    if first:  # which downloads, if anyone must
        print(f"{store.num_workers} workers, led by process {os.getpid()}", flush=True)
        read(args.data, train=True)
    store._barrier()
    images, labels = read(args.data, train=True)

    mx.random.seed(1)
    net = lenet()
    net.initialize(mx.init.Xavier())
    net.hybridize(static_alloc=True, static_shape=True)
    net(mx.nd.array(images[:1]))  # settles the shapes
    loss_function = gluon.loss.SoftmaxCrossEntropyLoss()
    trainer = gluon.Trainer(net.collect_params(), "adam", {"learning_rate": 0.001}, kvstore=store)
    done = resume(args.output, net, trainer)
    if first and done:
        print(f"Resuming after epoch {done}", flush=True)

    for epoch in range(done + 1, args.epochs + 1):
        losses = []
        for rows in own_batches(len(images), epoch, store):
            with autograd.record():
                loss = loss_function(net(mx.nd.array(images[rows])), mx.nd.array(labels[rows]))
            loss.backward()  # the gradients set off as they are finished
            trainer.step(batch_size=len(rows) * store.num_workers)
            losses.append(loss.mean().asscalar())
        if first:
            save(args.output, epoch, net, trainer)
            print(f"Epoch {epoch}/{args.epochs}: loss {np.mean(losses):.3f}", flush=True)

    if first:
        test_batches = load(args.data, train=False, count=None)
        print(f"Test accuracy: {accuracy(net, test_batches, mx.cpu()):.2%}")


if __name__ == "__main__":
    main()
