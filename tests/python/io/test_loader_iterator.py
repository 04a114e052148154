import mxnet as mx
import numpy as np


def test_a_loader_as_an_iterator():
    samples = mx.gluon.data.ArrayDataset(np.arange(10).reshape(5, 2), np.arange(1, 6))
    batches = mx.contrib.io.DataLoaderIter(mx.gluon.data.DataLoader(samples, 3), label_name="y")
    assert (batches.provide_data, batches.provide_label) == ([("data", (3, 2))], [("y", (3,))])
    for _ in range(2):
        first, last = batches
        assert (first.pad, last.pad, first.data[0].dtype) == (0, 1, np.float32)
        assert last.data[0].asnumpy().tolist() == [[6, 7], [8, 9], [0, 0]]
        assert last.label[0].asnumpy().tolist() == [4, 5, 0]
        batches.reset()
