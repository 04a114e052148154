"""ImageRecordIter in its forms, and ImageDetRecordIter."""

import os
import subprocess
import sys

import mxnet as mx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pictures import encode, flat_png, picture, write_records

PIXELS = picture(40, 56)
PLANES = PIXELS.transpose(2, 0, 1).astype(np.float32)
EVERYTHING = {"rand_crop": True, "rand_mirror": True, "max_rotate_angle": 20, "inter_method": 10}
EVERYTHING |= {"brightness": 0.3, "contrast": 0.3, "saturation": 0.3, "random_h": 9, "pca_noise": 1}


def read(files, kind="ImageRecordIter", **options):
    """The images, labels and ids of an epoch."""
    options = {"data_shape": (3, 40, 56), "batch_size": 1, "verbose": False} | options
    return collect(getattr(mx.io, kind)(**files, **options))


def collect(iterator):
    batches = [(b.data[0].asnumpy(), b.label[0].asnumpy(), b.index) for b in iterator]
    iterator.reset()
    return [np.concatenate(column) for column in zip(*batches, strict=True)]


@pytest.fixture
def copies(tmp_path):
    """Sixty records of one image."""
    return write_records(tmp_path, range(60), [encode(PIXELS)] * 60)


@pytest.fixture
def jpegs(tmp_path):
    images = [encode(picture(40 + k, 70 - k, seed=k), ".jpg") for k in range(24)]
    return write_records(tmp_path, range(24), images, "jpegs"), images


def test_forms_and_normalization(copies):
    data, labels, ids = read(copies, batch_size=20)
    assert_array_equal(data, np.broadcast_to(PLANES, (60, 3, 40, 56)), strict=True)
    assert (labels.tolist(), ids.tolist()) == (list(range(60)), list(range(10, 70)))
    for kind in ("ImageRecordUInt8Iter", "ImageRecordUInt8Iter_v1"):
        mirrored = read(copies, kind, mirror=True)[0][0]
        assert_array_equal(mirrored, np.uint8(PLANES[..., ::-1]), strict=True)
    means = np.reshape([100, 201, 0], (3, 1, 1))
    signed = read(copies, "ImageRecordInt8Iter", mean_r=100.4, mean_g=200.6)[0][0]
    assert_array_equal(signed, np.int8(np.clip(PLANES - means, -128, 127)), strict=True)
    options = {"mean_r": 100, "mean_g": 201, "std_b": 4, "scale": 2, "dtype": "float16"}
    expected = (PLANES - means) * 2 / np.reshape([1, 1, 4], (3, 1, 1))
    assert_array_equal(read(copies, **options)[0][0], np.float16(expected), strict=True)


@pytest.mark.parametrize("parts", [1, 5])
def test_records_that_span_several_shuffled_pieces_come_once(tmp_path, parts):
    images = [encode(PIXELS) + bytes(size) for size in (0, 3 << 20, 0, 0, 2 << 20, 1 << 20) * 2]
    files = {"path_imgrec": write_records(tmp_path, range(12), images)["path_imgrec"]}
    options = {"shuffle": True, "num_parts": parts}
    labels = [read(files, part_index=part, **options)[1] for part in range(parts)]
    assert sorted(np.concatenate(labels)) == list(range(12))


def test_grey_and_alpha(tmp_path):
    pixels = picture(8, 8, 4)
    files = write_records(tmp_path, [0], [encode(pixels)])
    assert_array_equal(read(files, data_shape=(4, 8, 8))[0][0], pixels.transpose(2, 0, 1))
    grey = read(files, data_shape=(1, 8, 8))[0][0, 0]
    assert_allclose(grey, pixels[..., :3] @ [0.299, 0.587, 0.114], rtol=0, atol=1.5)


def test_the_mean_image_is_computed_once_from_all_parts(tmp_path):
    files = write_records(tmp_path, range(3), [encode(PIXELS // k) for k in (1, 2, 4)])
    mean = np.mean([PLANES // k for k in (1, 2, 4)], axis=0)
    options = {"mean_img": tmp_path / "mean.bin", "scale": 2, "mirror": True, "num_parts": 3}
    expected = (2 * (PLANES - mean))[..., ::-1]
    assert_allclose(read(files, **options, batch_size=2)[0][0], expected, rtol=0, atol=1e-4)
    assert_allclose(mx.nd.load(str(tmp_path / "mean.bin"))["mean_img"].asnumpy(), mean, rtol=1e-6)
    mx.nd.save(str(tmp_path / "mean.bin"), [mx.nd.array(PLANES)])
    assert not read(files, **options)[0].any()
    with pytest.raises(mx.MXNetError, match=r"mean\.bin does not hold one float32 image"):
        read(files, **options, data_shape=(3, 8, 8))


def find_crop(planes, crop):
    """The (top, left, mirrored) at which it was cut."""
    windows = np.lib.stride_tricks.sliding_window_view(planes, crop.shape)[0]
    for mirrored in (False, True):
        places = np.argwhere((windows == (crop[..., ::-1] if mirrored else crop)).all((2, 3, 4)))
        if len(places):
            return (*places[0], mirrored)
    raise AssertionError("the crop is not a part of the image")


def test_a_crop_of_a_jpeg_has_the_pixels_of_the_whole(jpegs):
    files, images = jpegs
    planes = [mx.image.imdecode(image).asnumpy().transpose(2, 0, 1) for image in images]
    crops = read(files, data_shape=(3, 9, 13), rand_crop=True, rand_mirror=True)[0]
    places = list(map(find_crop, planes, crops))
    assert len(set(places)) > 20 and {place[2] for place in places} == {False, True}
    middles = list(map(find_crop, planes, read(files, data_shape=(3, 9, 13))[0]))
    assert middles == [((31 + k) // 2, (57 - k) // 2, False) for k in range(24)]


def test_padding_and_turning(copies):
    padded = np.pad(PLANES, ((0, 0), (2, 2), (2, 2)), constant_values=7)
    places = {find_crop(padded, c) for c in read(copies, pad=2, fill_value=7, rand_crop=True)[0]}
    assert {place[0] for place in places} == {place[1] for place in places} == set(range(5))
    turned = read(copies, data_shape=(3, 8, 8), rotate_list="90, 180")[0]
    quarters = [np.rot90(PLANES, k, (1, 2)) for k in (1, 2)]
    assert find_crop(quarters[0], read(copies, data_shape=(3, 8, 8), rotate=90)[0][0])[2] is False
    assert len(np.unique(turned, axis=0)) == 2


@pytest.fixture
def ramps(tmp_path):
    """Red is twice a pixel's column and green twice its row, which shows where it came from."""
    y, x = np.mgrid[:120, :120]
    image = encode(np.uint8(np.stack([2 * x, 2 * y, 0 * x], axis=2)))
    return write_records(tmp_path, range(200), [image] * 200, "ramps")


def inverse_warps(files, **options):
    """For each image, the source's [[x, x], [y, y]] that a step right, and down, covers."""
    data = read(files, data_shape=(3, 41, 41), **options)[0][:, :2] / 2
    steps = [data[..., 20, 36] - data[..., 20, 4], data[..., 36, 20] - data[..., 4, 20]]
    return np.stack(steps, axis=2) / 32


def assert_spans(values, low, high, slack):
    assert low - slack <= values.min() < low + (high - low) / 5
    assert high - (high - low) / 5 < values.max() <= high + slack


def test_random_geometry_covers_its_ranges(ramps):
    steps = inverse_warps(ramps, max_rotate_angle=30)
    assert_spans(np.degrees(np.arctan2(steps[:, 1, 0], steps[:, 0, 0])), -30, 30, 1.5)
    assert_spans(inverse_warps(ramps, max_shear_ratio=0.4)[:, 0, 1], -0.4, 0.4, 0.03)
    steps = inverse_warps(ramps, min_random_scale=0.5, max_random_scale=1.5)
    assert_spans(1 / steps[:, 0, 0], 0.5, 1.5, 0.05)
    steps = inverse_warps(ramps, max_aspect_ratio=0.3)
    assert_spans(steps[:, 0, 0] / steps[:, 1, 1], 0.7, 1.3, 0.05)
    assert_spans(
        41 * inverse_warps(ramps, min_crop_size=50, max_crop_size=90)[:, 0, 0], 50, 90, 1.5
    )
    options = {"min_random_area": 0.2, "max_random_area": 0.5}
    options |= {"min_aspect_ratio": 1, "max_aspect_ratio": 1.5}
    sides = 41 * inverse_warps(ramps, random_resized_crop=True, **options).diagonal(0, 1, 2)
    assert_spans(sides.prod(1) / 120**2, 0.2, 0.5, 0.02)
    assert_spans(sides[:, 0] / sides[:, 1], 1 / 1.5, 1.5, 0.06)


def test_random_colours_cover_their_ranges(tmp_path):
    colours = np.uint8([[[140, 80, 60], [40, 40, 40]]])
    files = write_records(tmp_path, range(200), [encode(colours)] * 200)
    grey = colours[0] @ [0.299, 0.587, 0.114]

    def first_pixels(**options):
        return read(files, data_shape=(3, 1, 2), **options)[0][:, :, 0, 0]

    for name, anchor in [("brightness", 0), ("contrast", grey.mean()), ("saturation", grey[0])]:
        factors = (first_pixels(**{name: 0.5})[:, 0] - anchor) / (140 - anchor)
        assert_spans(factors, 0.5, 1.5, 0.02)
    assert_spans(first_pixels(max_random_contrast=0.5, mean_r=40)[:, 0], 50, 150, 0)
    assert_spans(first_pixels(max_random_illumination=10, scale=2)[:, 0], 260, 300, 0)
    pixels = first_pixels(random_l=20)
    assert_spans((pixels.max(1) + pixels.min(1)) / 2, 80, 120, 1)
    assert_spans(np.ptp(first_pixels(random_s=51), axis=1), 40, 120, 1)
    pixels = first_pixels(random_h=5)  # 10 degrees move the middle channel by a sixth of 80
    assert_spans(pixels[:, 1], 80 - 80 / 6, 80 + 80 / 6, 2)
    noise = first_pixels(pca_noise=0.1) - colours[0, 0]
    assert_allclose(noise.std(0), 5.546 * 0.577, rtol=0.2)
    assert np.corrcoef(noise.T).min() > 0.9


@pytest.mark.parametrize("indexed", [True, False])
def test_a_seed_decides_everything_whatever_the_threads(jpegs, indexed):
    files = jpegs[0] if indexed else {"path_imgrec": jpegs[0]["path_imgrec"]}
    options = EVERYTHING | {"data_shape": (3, 16, 16), "batch_size": 5, "shuffle": True}

    def two_epochs(**changes):
        iterator = mx.io.ImageRecordIter(**files, **options, **changes)
        iterator.next()
        iterator.reset()
        return collect(iterator), collect(iterator)

    first, second = two_epochs(preprocess_threads=1, prefetch_buffer=1)
    np.testing.assert_equal(two_epochs(preprocess_threads=4, prefetch_buffer=9), (first, second))
    assert sorted(first[1][:24]) == list(range(24)) and first[1].tolist() != second[1].tolist()
    assert two_epochs(seed=1)[0][1].tolist() != first[1].tolist()
    data, labels, _ = two_epochs(seed_aug=1)[0]
    assert labels.tolist() == first[1].tolist() and (data != first[0]).any((1, 2, 3)).all()


@pytest.mark.parametrize("options", [{}, {"shuffle": True, "shuffle_chunk_size": 2}])
def test_parts_of_several_files_hold_each_record_once(tmp_path, options):
    mark = b"\x0a\x23\xd7\xce"  # what follows a PNG's end is ignored, and cuts records into parts
    for name, ids in (("a", range(70)), ("b", range(70, 100))):
        images = [flat_png(k).ljust(200, b"\0") + (mark + bytes(9996)) * (k % 9) for k in ids]
        write_records(tmp_path, ids, images, name)
    seen = []
    for part in range(3):
        data, labels, _ = read(
            {"path_imgrec": tmp_path}, data_shape=(3, 6, 8), num_parts=3, part_index=part, **options
        )
        assert_array_equal(data[:, 0, 0, 0], labels)
        assert (labels.tolist() == sorted(labels)) == (not options)
        seen += sorted(labels)
    assert seen == list(range(100))


def test_an_index_picks_records_and_a_list_gives_labels(copies, tmp_path):
    lines = copies["path_imgidx"].read_text().splitlines()
    copies["path_imgidx"].write_text("\n".join(lines[5:0:-2]))
    (listing := tmp_path / "a.lst").write_bytes(
        '\ufeff15\t1\t"2"\té 1.jpg\r\n\r\n11\t3.5\t4\tb.jpg\r\n13\t5\t6\tc.jpg'.encode()
    )
    assert read(copies, path_imglist=listing, label_width=2)[1].tolist() == [
        [3.5, 4],
        [5, 6],
        [1, 2],
    ]
    assert read(copies, num_parts=2, part_index=1)[2].tolist() == [15]
    with pytest.raises(mx.MXNetError, match=r"record 0: .* its id, 10, is not in .*a\.lst"):
        read({"path_imgrec": copies["path_imgrec"]}, path_imglist=listing)


def test_a_corrupt_image_is_reported_in_its_turn(tmp_path, jpegs):
    images = jpegs[1]
    images[7], images[9] = images[7][:-300], b"junk"
    files = write_records(tmp_path, range(24), images)
    iterator = mx.io.ImageRecordIter(**files, data_shape=(3, 8, 8), batch_size=5)
    assert iterator.next().index.tolist() == [10, 11, 12, 13, 14]
    with pytest.raises(mx.MXNetError, match=r"record 7: .*data\.rec.* id 17: .*truncated"):
        iterator.next()


@pytest.mark.parametrize("options", [{}, {"shuffle": True}, {"num_parts": 2}])
def test_a_damaged_record_is_never_passed_over(copies, options):
    offset = int(copies.pop("path_imgidx").read_text().splitlines()[30].split()[1])
    with open(copies["path_imgrec"], "r+b") as stream:
        stream.seek(offset)
        stream.write(b"\0")
    with pytest.raises(
        mx.MXNetError, match=rf"record 30: .*data\.rec, the record at byte {offset}"
    ):
        read(copies, **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"data_shape": (5, 8, 8)}, "1, 3 or 4 channels"),
        ({"data_shape": (3, 2**20, 2**20)}, "past the limit"),
        ({"data_shape": (4, 8, 8)}, "has 3 channels"),
        ({"data_shape": (1, 8, 8), "random_h": 3}, "need three channels"),
        ({"label_width": 2}, "has 1 labels, where label_width is 2"),
        ({"inter_method": 5}, "inter_method"),
        ({"resize": 0}, "empty"),
        ({"resize": 2**20}, "past the limit"),
        ({"max_crop_size": 9}, "min_crop_size"),
        ({"min_crop_size": 9, "max_crop_size": 41}, "smaller than max_crop_size"),
        ({"max_aspect_ratio": 1.3}, "needs a min_aspect_ratio"),
        ({"rotate_list": "a,b"}, "rotate_list"),
        ({"std_r": 0}, "deviations not 0"),
        ({"dtype": "uint8", "mean_r": 1}, "cannot be normalized"),
        ({"dtype": "int8", "scale": 2}, "cannot be scaled"),
        ({"dtype": "int32"}, "not int32"),
        ({"num_parts": 100, "part_index": 99}, "has no samples"),
        ({"and_mirror": True}, "no parameter 'and_mirror'"),
    ],
)
def test_wrong_parameters_are_refused(copies, options, words):
    with pytest.raises(mx.MXNetError, match=words):
        read(copies, **options)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_that_is_forked_while_threads_decode(copies):
    options = EVERYTHING | {"data_shape": (3, 16, 16), "batch_size": 10, "shuffle": True}
    expected = collect(mx.io.ImageRecordIter(**copies, **options))[0][10:]
    for _ in range(5):
        iterator = mx.io.ImageRecordIter(**copies, **options)
        iterator.next()
        if (child := os.fork()) == 0:
            try:
                os._exit(not np.array_equal(collect(iterator)[0], expected))
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
        assert_array_equal(collect(iterator)[0], expected)


def test_a_program_ends_in_the_middle_of_an_epoch(tmp_path):
    path = write_records(tmp_path, range(500), [encode(picture(200, 200))] * 500)["path_imgrec"]
    program = f"""import ctypes, mxnet as mx
batches = mx.io.ImageRecordIter(path_imgrec={str(path)!r}, data_shape=(3, 9, 9), batch_size=8,
                                prefetch_buffer=64, resize=300, verbose=False)
ctypes.pythonapi.Py_IncRef(ctypes.py_object(batches))"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")


BOX = [0.25, 0.5, 0.5, 0.75]


@pytest.fixture
def scenes(tmp_path):
    """A red object of class 0 and, in every other image, a green one of class 1."""
    pixels = np.zeros((2, 80, 120, 3), np.uint8)
    pixels[:, 40:60, 30:60, 0] = pixels[1, 8:24, 84:108, 1] = 255
    labels = [[3, 6, 42, 0, *BOX, 7], [3, 6, 42, 0, *BOX, 7, 1, 0.7, 0.1, 0.9, 0.3, 8]]
    return write_records(tmp_path, labels * 40, list(map(encode, pixels)) * 40, "scenes")


def detect(files, **options):
    return read(files, "ImageDetRecordIter", **{"data_shape": (3, 100, 100)} | options)


def test_detection_labels_and_canvas(scenes):
    assert detect(scenes)[1][0].tolist() == [3, 100, 100, 9, 3, 6, 42, 0, *BOX, 7, *[-1] * 6]
    data, labels, _ = detect(
        scenes, resize_mode="fit", label_pad_width=20, label_pad_value=9, mean_r=5, std_r=2
    )
    assert labels[0, :4].tolist() == [3, 66, 100, 9] and labels[0, 13:].tolist() == [9] * 11
    assert (data[0, 0, 66:] == -2.5).all() and data[0, 0].max() == 125
    assert detect(scenes, resize_mode="shrink", resize=20)[1][0, :3].tolist() == [3, 20, 30]


@pytest.mark.parametrize(
    "options",
    [
        {"rand_mirror_prob": 0.5},
        {"rand_pad_prob": 0.8, "max_pad_scale": 2, "fill_value": 0},
        {"rand_crop_prob": 1, "min_crop_scales": 0.4},
        {"rand_crop_prob": 1, "min_crop_scales": (0.3, 0.6), "num_crop_sampler": 2}
        | {"crop_emit_mode": "overlap", "rand_mirror_prob": 0.5, "max_crop_aspect_ratios": 2},
    ],
)
def test_boxes_follow_their_objects(scenes, options):
    data, labels, _ = detect(scenes, **options)
    assert len(np.unique(labels, axis=0)) > 3
    for image, label in zip(data, labels, strict=True):
        objects = label[7 : 4 + int(label[3])].reshape(-1, 6)
        assert len(objects)
        for kind, *box, extra in objects:
            rows, columns = np.nonzero(image[int(kind)] > 127)
            found = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
            assert_allclose(np.multiply(box, 100), found, rtol=0, atol=1)
            assert extra == 7 + kind


@pytest.mark.parametrize(
    ("limit", "share", "measure"),
    [
        ("min_crop_overlaps", 0.3, lambda area: area),
        ("min_crop_sample_coverages", 0.3, lambda area: area),
        ("max_crop_sample_coverages", 0.1, lambda area: 0.2 - area),
    ],
)
def test_crops_meet_their_limits(scenes, limit, share, measure):
    options = {"rand_crop_prob": 1, "min_crop_scales": 0.2, "max_crop_trials": 2000}
    boxes = detect(scenes, **options, **{limit: share})[1][::2, 8:12]
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(1)
    assert measure(areas).min() >= share - 1e-5 and len(set(areas)) > 10


def test_whole_objects_and_random_colours_in_detection(scenes):
    options = {"rand_crop_prob": 1, "min_crop_scales": 0.3, "max_crop_trials": 2000}
    boxes = detect(scenes, **options, min_crop_object_coverages=1)[1][::2, 8:12]
    sides = boxes[:, 2:] - boxes[:, :2]  # the object is 3 by 2 and the crop square
    assert_allclose(sides[:, 0] / sides[:, 1], 1.5, rtol=0.05)
    for name in ("hue", "saturation", "illumination", "contrast"):
        reach = {f"max_random_{name}": 0.5 if name == "contrast" else 50}
        colours = detect(scenes, **reach, **{f"random_{name}_prob": 1})[0][:, :, 60, 40]
        assert len(np.unique(colours, axis=0)) > 10
        assert len(np.unique(detect(scenes, **reach)[0][:, :, 60, 40], axis=0)) == 1


def test_wrong_detection_input_is_refused(scenes, copies):
    for files, options, words in [
        (copies, {}, "record 0: .*labels for detection start with"),
        (scenes, {"label_pad_width": 9}, "record 1: .*15 labels, where label_pad_width is 9"),
        (scenes, {"label_width": 9}, "record 1: .*15 labels, where label_width is 9"),
        (scenes, {"min_crop_scales": (0, 0)}, "min_crop_scales has 2 items"),
    ]:
        with pytest.raises(mx.MXNetError, match=words):
            detect(files, **options)
