"""Small cases of the kinds of fault that MXNet's users met in reading data."""

import mxnet as mx
import numpy as np
import pytest


@pytest.mark.parametrize(("line_end", "last"), [("\n", "\n"), ("\r\n", "\r\n"), ("\n", "")])
def test_five_lines_give_five_rows(tmp_path, line_end, last):
    path = tmp_path / "rows.csv"
    path.write_bytes((line_end.join(f"{k},{k}" for k in range(5)) + last).encode())
    batches = mx.io.CSVIter(data_csv=str(path), data_shape=(2,), batch_size=1)
    assert [batch.data[0][0, 1].asscalar() for batch in batches] == list(range(5))


def test_an_iterator_with_other_names_than_a_module_is_refused():
    batches = mx.io.NDArrayIter({"image": np.ones((2, 3))}, np.zeros(2), batch_size=2)
    module = mx.mod.Module(mx.sym.SoftmaxOutput(mx.sym.var("data"), name="softmax"))
    with pytest.raises(ValueError, match="image"):
        module.fit(batches, num_epoch=1)


def test_one_seed_aug_gives_one_epoch_on_any_number_of_threads(tmp_path):
    path = str(tmp_path / "images.rec")
    writer = mx.recordio.MXRecordIO(path, "w")
    for k in range(12):
        pixels = np.random.randint(0, 256, (12, 12, 3), "uint8")
        writer.write(mx.recordio.pack_img(mx.recordio.IRHeader(0, k, k, 0), pixels))
    writer.close()

    def epoch(threads, seed_aug):
        batches = mx.io.ImageRecordIter(
            path_imgrec=path,
            data_shape=(3, 8, 8),
            batch_size=4,
            rand_crop=True,
            rand_mirror=True,
            seed_aug=seed_aug,
            preprocess_threads=threads,
        )
        return np.stack([batch.data[0].asnumpy() for batch in batches])

    assert np.array_equal(epoch(1, 7), epoch(4, 7))
    assert not np.array_equal(epoch(1, 7), epoch(1, 8))
