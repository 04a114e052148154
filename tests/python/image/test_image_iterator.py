"""ImageIter: its sources, its last batches, and what it says of bad input."""

import random

import mxnet as mx
import numpy as np
import pytest
from pictures import flat_png, write_records

SHAPE = (3, 4, 5)
NAMES = ["a.png", "with space.png", "é.png", "d.png", "e.png"]
LINES = [f"{10 + k}\t{k}\t{name}" for k, name in enumerate(NAMES)]


@pytest.fixture
def folder(tmp_path):
    """Every pixel of image k is k."""
    for level, name in enumerate(NAMES):
        (tmp_path / name).write_bytes(flat_png(level))
    return tmp_path


def from_list(folder, text, batch_size=2, **options):
    path = folder / "images.lst"
    path.write_bytes(text.encode())
    return mx.img.ImageIter(batch_size, SHAPE, path_imglist=path, path_root=folder, **options)


def epoch(iterator):
    """The labels and the padding of each batch, whose images must match the labels."""
    seen = []
    for batch in iterator:
        (data,), (label,) = batch.data, batch.label
        assert (data.shape, data.dtype) == (iterator.provide_data[0][1], np.float32)
        assert (label.asnumpy() == data.asnumpy().T).all()
        seen.append((label.asnumpy().tolist(), batch.pad))
    iterator.reset()
    return seen


PADDED = [([0, 1], 0), ([2, 3], 0), ([4, 0], 1)]


def test_every_source_gives_the_same_batches(folder):
    records = write_records(folder, range(5), map(flat_png, range(5)))
    unlabelled = write_records(folder, [9] * 5, map(flat_png, range(5)), "unlabelled")
    rows = [[k, name] for k, name in enumerate(NAMES)]
    for iterator in [
        from_list(folder, "\n".join(LINES) + "\n"),
        from_list(folder, "\n".join(LINES), **unlabelled),
        from_list(folder, "\n".join(LINES[::-1]), path_imgrec=unlabelled["path_imgrec"]),
        mx.img.ImageIter(2, SHAPE, imglist=rows, path_root=str(folder)),
        mx.img.ImageIter(2, SHAPE, **records),
        mx.img.ImageIter(2, SHAPE, path_imgrec=records["path_imgrec"]),
    ]:
        assert epoch(iterator) == epoch(iterator) == PADDED


@pytest.mark.parametrize(
    "text",
    [
        "\r\n".join(LINES) + "\r\n",
        "\ufeff" + "\n".join(LINES),
        "\n" + "\n \n".join(LINES) + "\n\n",
        "\n".join(line.replace("\t", " \t ") for line in LINES),
        "\n".join("7" + line[2:] for line in LINES),
    ],
    ids=["crlf", "byte order mark", "blank lines", "spaces", "repeated ids"],
)
def test_lists_as_people_save_them(folder, text):
    assert epoch(from_list(folder, text)) == PADDED


@pytest.mark.parametrize(
    ("line", "cause"),
    [("id\tlabel\tpath", "header"), ("1,2,a.png", "tabs"), ("1\t0,5\ta.png", "decimal point")],
)
def test_bad_lines_are_named(folder, line, cause):
    with pytest.raises(mx.MXNetError, match=rf"images\.lst.*line 2.*{cause}"):
        from_list(folder, f"{LINES[0]}\n{line}\n")


def test_labels(folder):
    batch = from_list(folder, "0\t16777217\t-1\ta.png", 1, label_width=2, dtype="int32").next()
    assert batch.label[0].asnumpy().tolist() == [[16777217, -1]]
    with pytest.raises(ValueError, match=r"a\.png in .*images\.lst, line 1: it has 2 labels"):
        from_list(folder, "0\t1\t2\ta.png").next()


def test_last_batches(folder):
    text = "\n".join(LINES)
    assert epoch(from_list(folder, text, 12)) == [([0, 1, 2, 3, 4] * 2 + [0, 1], 7)]
    assert epoch(from_list(folder, text, last_batch_handle="discard")) == PADDED[:2]
    rolling = from_list(folder, text, 3, last_batch_handle="roll_over")
    assert epoch(rolling) == [([0, 1, 2], 0)]
    assert epoch(rolling) == [([3, 4, 0], 1), ([1, 2, 3], 0)]
    rolling.hard_reset()
    assert epoch(rolling) == [([0, 1, 2], 0)]


def test_shuffling_and_parts(folder):
    random.seed(0)
    text = "\n".join(LINES)
    shuffled = from_list(folder, text, 5, shuffle=True)
    orders = [tuple(epoch(shuffled)[0][0]) for _ in range(4)]
    assert len(set(orders)) > 1 and all(sorted(order) == [0, 1, 2, 3, 4] for order in orders)
    assert epoch(from_list(folder, text, num_parts=2, part_index=1)) == [([2, 3], 0)]


def test_bad_images_are_named(folder):
    records = write_records(folder, [0, 1], [flat_png(0), flat_png(1)[:50]])
    with pytest.raises(mx.MXNetError, match=r"record 11 of .*data\.rec.*truncated"):
        mx.img.ImageIter(2, SHAPE, **records).next()
    with pytest.raises(ValueError, match=r"record 10 .* became \(3, 6, 8\)"):
        mx.img.ImageIter(2, SHAPE, aug_list=[], **records).next()
    with pytest.raises(FileNotFoundError, match=r"gone\.png in .*images\.lst, line 3"):
        from_list(folder, "\n\n0\t0\tgone.png").next()
    with pytest.raises(mx.MXNetError, match="line 3: line 1 has the id 10 too"):
        from_list(folder, "\n".join([*LINES[:2], LINES[0]]), **records)
    with pytest.raises(mx.MXNetError, match="no line with its id 10"):
        from_list(folder, LINES[1], **records).next()


def test_arguments_that_cannot_be_honoured(folder):
    records = write_records(folder, [0], [flat_png(0)])
    with pytest.raises(AssertionError, match="path_imgidx"):
        mx.img.ImageIter(1, SHAPE, path_imgrec=records["path_imgrec"], shuffle=True)
    with pytest.raises(TypeError, match="rand_mirror"):
        mx.img.ImageIter(1, SHAPE, aug_list=[], rand_mirror=True, **records)
    with pytest.raises(ValueError, match="data_shape"):
        mx.img.ImageIter(1, (4, 5, 3), **records)


def test_a_subclass_can_skip_images(folder, caplog):
    class EvenOnly(mx.img.ImageIter):
        def check_valid_image(self, data):
            if data[0].asnumpy().max() % 2:
                raise RuntimeError("it is odd")

    iterator = EvenOnly(3, SHAPE, imglist=list(enumerate(NAMES)), path_root=folder)
    assert epoch(iterator) == [([0, 2, 4], 0)]
    assert "d.png in imglist: it is odd" in caplog.text


def test_feeds_a_module(folder):
    iterator = from_list(folder, "\n".join(LINES), 5, mean=2, std=np.ones(3))
    net = mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=1)
    module = mx.mod.Module(mx.sym.LinearRegressionOutput(net, name="softmax"))
    module.fit(iterator, None, "mse", optimizer_params={"learning_rate": 0.005}, num_epoch=5)
    predicted = module.predict(iterator).asnumpy().ravel()
    np.testing.assert_allclose(np.diff(predicted), 1, atol=0.05)
