"""What Module does with a checkpoint."""

import mxnet as mx


def fit_from(prefix, epoch, samples, batch_size, devices, optimizer, options):
    """Trains for one more epoch, and saves the next checkpoint."""
    module = mx.mod.Module.load(prefix, epoch, context=[mx.cpu(i) for i in range(devices)])
    module.fit(
        mx.io.NDArrayIter(*samples, batch_size),
        optimizer=optimizer,
        optimizer_params=options,
        begin_epoch=epoch,
        num_epoch=epoch + 1,
    )
    module.save_checkpoint(prefix, epoch + 1)


def predict_from(prefix, epoch, samples, batch_size):
    module, batches = mx.mod.Module.load(prefix, epoch), mx.io.NDArrayIter(*samples, batch_size)
    module.bind(batches.provide_data, batches.provide_label, for_training=False)
    return module.predict(batches).asnumpy()
