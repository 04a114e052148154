import os
import pty
import signal
import subprocess
from pathlib import Path

import mxnet as mx
import numpy as np
import pytest
from command_checks import COMMAND, FAILURE, USAGE, fails, limit_file_size, run
from image_files import decode, lacks_opencv, needs_opencv, noise, write_png
from numpy.testing import assert_array_equal

PATHS = [" top.png", "a/1.png", "a/10.png", "a/2.png", "a/Z.PNG", "b é/x y.png", "b é/c/0.png"]
LABELS = [0, 1, 1, 1, 1, 2, 3]


@pytest.fixture
def pixels():
    Path("photos/empty").mkdir(parents=True)
    Path("photos/notes.txt").write_text("no image")
    return [noise(f"photos/{path}") for path in PATHS]


def im2rec(options, prefix="set", **settings):
    result = run(f"im2rec {prefix} photos {options}", **settings)
    assert result.returncode == 0, result.stderr
    return result


def lines_of(path):
    return Path(path).read_text().splitlines()


def records_of(stem):
    with mx.recordio.MXIndexedRecordIO(f"{stem}.idx", f"{stem}.rec", "r") as file:
        in_order = list(iter(file.read, None))
        assert in_order == [file.read_idx(key) for key in file.keys]
    return [mx.recordio.unpack(record) for record in in_order]


def test_a_list_labels_each_folder(pixels):
    assert im2rec("--list --recursive --no-shuffle").stdout == ". 0\na 1\nb é 2\nb é/c 3\n"
    paths = ["./ top.png", *PATHS[1:]]
    expected = [f"{n}\t{LABELS[n]}.000000\t{path}" for n, path in enumerate(paths)]
    assert lines_of("set.lst") == expected
    im2rec("--list --recursive")
    shuffled = lines_of("set.lst")
    assert shuffled != sorted(shuffled) == expected
    im2rec("--list --exts .txt .png --no-shuffle")
    assert lines_of("set.lst") == [expected[0], "1\t0.000000\tnotes.txt"]


@pytest.mark.parametrize(
    ("options", "parts"),
    [
        ("--train-ratio 0.6 --test-ratio 0.2", {"test": [0], "train": [1, 2, 3, 4], "val": [5, 6]}),
        ("--train-ratio 0.7 --test-ratio 0.3", {"test": [0, 1], "train": [2, 3, 4, 5, 6]}),
        ("--test-ratio 0.5", {"test": [0, 1, 2], "train": [3, 4, 5, 6]}),
        ("--chunks 3", {"0": [0, 1, 2], "1": [3, 4, 5], "2": [6]}),
        (
            "--chunks 2 --train-ratio 0.5",
            {"0_train": [0, 1], "0_val": [2, 3], "1_train": [4, 5], "1_val": [6]},
        ),
    ],
)
def test_parts_take_each_image_once_and_are_all_packed(pixels, options, parts):
    im2rec(f"--list --recursive --no-shuffle {options}")
    im2rec("--pass-through")
    packed = {path.stem[4:]: records_of(path.stem) for path in Path().glob("*.rec")}
    assert {name: [head.id for head, _ in records] for name, records in packed.items()} == parts


def test_passing_through_keeps_the_bytes(pixels):
    Path("photos/magic.bin").write_bytes(b"\x0a\x23\xd7\xce" * 3)
    Path("lists").mkdir()
    elsewhere = Path("photos/a/1.png").resolve()
    Path("lists/a.lst").write_text(f"9\t1.5\t2\tmagic.bin\n4\t-3\t{elsewhere}\n")
    assert "--pack-label keeps all" in im2rec("--pass-through", "lists").stderr
    assert records_of("lists/a") == [
        ((0, 1.5, 9, 0), Path("photos/magic.bin").read_bytes()),
        ((0, -3, 4, 0), elsewhere.read_bytes()),
    ]
    im2rec("--pass-through --pack-label", "lists/a.lst")
    assert records_of("lists/a")[0][0].label.tolist() == [1.5, 2]


@needs_opencv
def test_threads_change_nothing(pixels):
    im2rec("--list --recursive")
    im2rec("--encoding .png --num-thread 1")
    alone = Path("set.rec").read_bytes()
    im2rec("--encoding .png --num-thread 4")
    assert Path("set.rec").read_bytes() == alone
    assert len(records_of("set")) == len(PATHS)
    for header, content in records_of("set"):
        assert header.label == LABELS[header.id]
        assert_array_equal(decode(content), pixels[header.id])


@needs_opencv
def test_changes_to_the_image():
    stored = noise("photos/a.png", (31, 50, 4))
    im2rec("--list")

    def packed(options):
        im2rec(options)
        return records_of("set")[0][1]

    assert_array_equal(decode(packed("--encoding .png --color -1"), -1), stored)
    assert_array_equal(decode(packed("--encoding .png --center-crop"), -1), stored[:, 9:40, :3])
    smaller = mx.image.imresize(mx.nd.array(stored[..., :3], dtype="uint8"), 32, 20, interp=1)
    assert_array_equal(decode(packed("--encoding .png --resize 20")), smaller.asnumpy())
    assert decode(packed("--color 0 --center-crop --resize 8"), -1).shape == (8, 8, 1)
    assert packed("").startswith(b"\xff\xd8") and packed("") == packed("--quality 95")
    assert len(packed("--quality 20")) < len(packed(""))


@pytest.mark.parametrize("locale", ["C", "de_DE.UTF-8"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.rstrip(),
        lambda text: "\n" + text.replace("\n", "\t\n \n"),
        lambda text: text.replace("b é/x y.png", '"b é/x y.png"'),
    ],
)
def test_lists_as_people_save_them(pixels, save, locale):
    text = "0\t0.5\ta/1.png\n1\t2\tb é/x y.png\n"
    Path("set_clean.lst").write_text(text)
    Path("set_saved.lst").write_bytes(save(text).encode())
    im2rec("--pass-through", env=os.environ | {"LC_ALL": locale})
    assert records_of("set_saved") == records_of("set_clean")
    assert [header.label for header, _ in records_of("set_saved")] == [0.5, 2]


@pytest.mark.parametrize("options", ["--pass-through", pytest.param("", marks=needs_opencv)])
def test_unreadable_images_are_all_reported_and_the_old_files_stay(pixels, options):
    Path("set.lst").write_text("0\t0\ta/1.png\n")
    im2rec(options)
    before = {path: path.read_bytes() for path in (Path("set.rec"), Path("set.idx"))}
    Path("photos/hollow.png").touch()
    os.mkfifo("photos/pipe.png")
    Path("set.lst").write_text("1\t0\tgone.png\n\n2\t0\ta/2.png\n3\t0\thollow.png\n4\t0\tpipe.png")
    reports = ["set.lst, line 1: photos/gone.png: No such", "line 4: photos/hollow", "line 5: "]
    fails(f"im2rec set photos {options}", FAILURE, *reports, "3 of the 4", "--skip-unreadable")
    assert {path: path.read_bytes() for path in before} == before
    assert sorted(os.listdir()) == ["photos", "set.idx", "set.lst", "set.rec"]
    printed = im2rec(f"{options} --skip-unreadable").stderr
    assert all(report in printed for report in reports)
    assert [header.id for header, _ in records_of("set")] == [2]


@needs_opencv
@pytest.mark.parametrize("options", ["", "--pass-through"])
def test_a_truncated_image_is_reported(pixels, options):
    im2rec("--list --recursive --no-shuffle")
    os.truncate("photos/a/10.png", 100)
    fails(f"im2rec set photos {options}", FAILURE, "line 3: photos/a/10.png: cannot decode")


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("id\tlabel\tpath\n", "line 1: the id 'id'"),
        ("0\t1\ta/1.png\n1,2,a/2.png\n", "line 2: expected an id"),
        ("5\t1\ta/1.png\n6\t1\ta/2.png\n5\t1\ta/10.png\n", "line 3: line 1 has the id 5 too"),
        ("0\t1\t1.png\n", "start from ROOT"),
    ],
)
def test_wrong_lists(pixels, text, phrase):
    Path("set.lst").write_text(text)
    fails("im2rec set photos --pass-through --skip-unreadable", FAILURE, "set.lst", phrase)


@pytest.mark.parametrize(
    ("line", "status", "phrase"),
    [
        ("set", USAGE, "ROOT is missing"),
        ("set photos --list --resize 9", USAGE, "--resize has no effect with --list"),
        ("set photos --train-ratio 0.5", USAGE, "without --list"),
        ("set photos --pass-through --center-crop", USAGE, "with --pass-through"),
        ("set photos --list --train-ratio 0,5", USAGE, "from 0 to 1"),
        ("set photos --list --train-ratio 0.9 --test-ratio 0.2", USAGE, "more than 1"),
        ("set photos --list --exts png", USAGE, "such as .jpg"),
        ("set photos --encoding .png --quality 95", USAGE, "from 0 to 9"),
        ("set photos --encoding .gif", USAGE, ".jpg or .png"),
        ("set photos", FAILURE, "--list makes one"),
        ("set nowhere", FAILURE, "not a folder"),
        ("set nowhere --list", FAILURE, "cannot list nowhere"),
        ("set photos/empty --list", FAILURE, "--recursive"),
        ("set photos --list --chunks 2000000000", FAILURE, "too few"),
    ],
)
def test_wrong_command_lines(pixels, line, status, phrase):
    fails(f"im2rec {line}", status, phrase)


def test_folders_that_cannot_be_listed(pixels):
    Path("photos/a/back").symlink_to("..")
    fails("im2rec set photos --list --recursive", FAILURE, "photos/a/back is a link")
    noise("photos/x.png\n0\t5\ty.png")
    fails("im2rec set photos --list", FAILURE, r"x.png\x0a0\x095")
    assert os.listdir() == ["photos"]


def test_a_full_disk_leaves_nothing(pixels):
    im2rec("--list --recursive")
    fails("im2rec set photos --pass-through", FAILURE, "too large", preexec_fn=limit_file_size)
    assert sorted(os.listdir()) == ["photos", "set.lst"]


def test_an_interruption_leaves_nothing(pixels):
    # The reports fill the pipe, so the command cannot finish before the signal.
    Path("set.lst").write_text("".join(f"{n}\t0\tgone.png\n" for n in range(50_000)))
    words = [COMMAND, "im2rec", "set", "photos", "--pass-through"]
    with subprocess.Popen(words, stderr=subprocess.PIPE) as command:
        command.stderr.readline()
        command.terminate()
        assert len(command.stderr.readlines()) < 40_000
        assert command.wait() == -signal.SIGTERM
    assert sorted(os.listdir()) == ["photos", "set.lst"]


def test_only_a_terminal_gets_a_progress_bar(pixels):
    im2rec("--list --recursive")
    assert im2rec("--pass-through").stderr == "set.rec: 7 images\n"
    screen, terminal = pty.openpty()
    words = [COMMAND, "im2rec", "set", "photos", "--pass-through"]
    subprocess.run(words, stderr=terminal, check=True)
    shown = b""
    while b"images" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b" 42%  3/7" in shown and b"100%  7/7" in shown


@lacks_opencv
def test_without_opencv_images_only_pass_through():
    write_png("photos/a.png", np.zeros((2, 2, 3)))
    im2rec("--list")
    fails("im2rec set photos", FAILURE, "OpenCV", "--pass-through")
