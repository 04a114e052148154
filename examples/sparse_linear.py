"""Trains logistic regression on LibSVM files with millions of features.

A batch is a csr matrix and the weight is row_sparse, so a step reads and updates only the features
that its samples have. With `mpiexec -n 4` and `--kvstore dist_async`, each rank reads a quarter.
"""

import argparse

import mxnet as mx


def logistic_regression(features: int) -> mx.sym.Symbol:
    data = mx.sym.var("data", stype="csr")
    weight = mx.sym.var("weight", shape=(features, 1), stype="row_sparse")
    score = mx.sym.broadcast_add(mx.sym.sparse.dot(data, weight), mx.sym.var("bias", shape=(1,)))
    # LibSVM files mark the negative class as 0 or as -1.
    positive = mx.sym.var("softmax_label") > 0
    return mx.sym.LogisticRegressionOutput(score, positive)


def features_of(batch: mx.io.DataBatch) -> dict[str, mx.nd.NDArray]:
    return {"weight": batch.data[0].indices}


def accuracy(model: mx.mod.Module, batches: mx.io.DataIter) -> float:
    right = total = 0
    for (chances,), _, batch in model.iter_predict(batches, sparse_row_id_fn=features_of):
        labels = batch.label[0][: len(chances)]
        right += ((chances[:, 0] > 0.5) == (labels > 0)).sum().asscalar()
        total += len(chances)
    return right / total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", help="a LibSVM file")
    parser.add_argument("test", help="another")
    parser.add_argument("--features", type=int, required=True, help="the largest index, plus one")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--batch-size", type=int, default=256)
    parser.add_argument("--learning-rate", type=float, default=0.5)
    parser.add_argument("--kvstore", default="local", choices=["local", "dist_async"])
    parser.add_argument("--output", help="a prefix for the checkpoint")
    options = parser.parse_args()

    store = mx.kv.create(options.kvstore)
    shapes = {"data_shape": (options.features,), "batch_size": options.batch_size}
    share = {"num_parts": store.num_workers, "part_index": store.rank}
    training = mx.io.LibSVMIter(data_libsvm=options.train, **shapes, **share)
    held_out = mx.io.LibSVMIter(data_libsvm=options.test, round_batch=False, **shapes)

    model = mx.mod.Module(logistic_regression(options.features))
    model.bind(training.provide_data, training.provide_label)
    model.init_params(mx.init.Zero())
    model.init_optimizer(store, "adagrad", {"learning_rate": options.learning_rate})
    for epoch in range(1, options.epochs + 1):
        training.reset()
        for batch in training:
            model.prepare(batch, features_of)
            model.forward_backward(batch)
            model.update()
        if store.rank == 0:
            print(f"epoch {epoch}: accuracy {accuracy(model, held_out):.4f}")
    if options.output and store.rank == 0:
        every_row = mx.nd.arange(options.features, dtype="int64")
        model.prepare(None, lambda _: {"weight": every_row})
        model.save_checkpoint(options.output, options.epochs)


if __name__ == "__main__":
    main()
