"""What a server sends is checked against its digest, and stays in the folder that was asked for."""

import hashlib
import io
import stat
import tarfile
import warnings
import zipfile
from pathlib import Path

import pytest
from mxnet import test_utils
from mxnet.contrib.text import embedding
from mxnet.gluon.contrib.data.text import WikiText2
from mxnet.gluon.data import vision
from mxnet.gluon.model_zoo import model_store
from mxnet.test_utils import downloads


def publish(repository, name, content):
    path = repository.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return hashlib.sha1(content).hexdigest()


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def files_written(repository):
    """All that is not served, relative to the current folder, and also above it."""
    paths = (path for path in repository.folder.parent.rglob("*") if not path.is_dir())
    written = (path for path in paths if repository.folder not in path.parents)
    return sorted(str(path.relative_to(Path.cwd(), walk_up=True)) for path in written)


@pytest.mark.parametrize(
    ("name", "fetch"),
    [
        ("mnist/train-images-idx3-ubyte.gz", vision.MNIST),
        ("mnist/train-images-idx3-ubyte.gz", test_utils.get_mnist_ubyte),
        ("fashion-mnist/train-images-idx3-ubyte.gz", vision.FashionMNIST),
        ("cifar10/cifar-10-binary.tar.gz", vision.CIFAR10),
        ("cifar100/cifar-100-binary.tar.gz", vision.CIFAR100),
    ],
)
def test_a_dataset_with_another_digest_is_not_kept(repository, name, fetch):
    publish(repository, f"gluon/dataset/{name}", b"something else")
    with pytest.raises(UserWarning, match="SHA-1"):
        fetch()
    assert files_written(repository) == []


def test_a_corpus_with_another_digest_is_not_unpacked(repository):
    archive = "wikitext-2-v1.zip"
    publish(repository, f"gluon/dataset/wikitext-2/{archive}", zipped({"wiki.train.tokens": "a"}))
    with pytest.raises(OSError, match="SHA-1"):
        WikiText2("words")
    assert files_written(repository) == [f"words/{archive}"]


def test_weights_with_another_digest_give_a_warning(tmp_path, monkeypatch):
    digits = hashlib.sha1(b"weights").hexdigest()[:8]
    monkeypatch.setitem(model_store._SHORT_HASHES, "alexnet", digits)
    (tmp_path / f"alexnet-{digits}.params").write_bytes(b"weights")
    with warnings.catch_warnings(action="error"):
        assert Path(model_store.get_model_file("alexnet", tmp_path)).read_bytes() == b"weights"
    (tmp_path / f"alexnet-{digits}.params").write_bytes(b"weight")
    with pytest.warns(UserWarning, match="not the published file"):
        model_store.get_model_file("alexnet", tmp_path)


@pytest.mark.parametrize("name", ["../escaped", "a/../../escaped", "{top}/escaped"])
def test_a_zip_that_leaves_its_folder_is_refused_whole(repository, monkeypatch, name):
    members = {"first": "1", name.format(top=repository.folder.parent): "2"}
    publish(repository, "mxnet/data/cifar10.zip", zipped(members))
    monkeypatch.setattr(downloads, "_SITE", repository.url)
    for _ in range(2):
        with pytest.raises(OSError, match="escaped, which would lie outside z"):
            test_utils.get_zip_data("z", repository.url + "mxnet/data/cifar10.zip", "a.zip")
    with pytest.raises(OSError, match="outside data"):
        test_utils.get_cifar10()
    assert files_written(repository) == []


def test_a_zip_makes_no_links_and_loses_no_names(repository):
    link = zipfile.ZipInfo("link")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    publish(repository, "a.zip", zipped({link: "..", "empty/": "", "sub/two..dots": "2"}))
    test_utils.get_zip_data("z", repository.url + "a.zip", "a.zip")
    assert files_written(repository) == ["z/a.zip", "z/link", "z/sub/two..dots"]
    assert Path("z/link").read_text() == ".." and Path("z/empty").is_dir()


def test_a_damaged_zip_is_fetched_again(repository):
    sound = zipped({"file": "sound"})
    publish(repository, "a.zip", sound.replace(b"sound", b"wrong"))
    with pytest.raises(OSError, match="damaged"):
        test_utils.get_zip_data("z", repository.url + "a.zip", "a.zip")
    assert files_written(repository) == []
    publish(repository, "a.zip", sound)
    test_utils.get_zip_data("z", repository.url + "a.zip", "a.zip")
    assert Path("z/file").read_text() == "sound"


def test_word_vectors_go_where_they_are_asked_for(repository):
    members = {"../../wiki.simple.vec": "sun 1 2\n", "../other": ""}
    publish(repository, "gluon/embeddings/fasttext/wiki.simple.zip", zipped(members))
    assert embedding.FastText(embedding_root="e").vec_len == 2
    assert files_written(repository) == ["e/fasttext/wiki.simple.vec", "e/fasttext/wiki.simple.zip"]


def test_a_tar_file_gives_only_the_wanted_files_in_its_folder(repository, monkeypatch):
    stream, name = io.BytesIO(), "cifar-100-binary.tar.gz"
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        link = tarfile.TarInfo("test.bin")
        link.type, link.linkname = tarfile.SYMTYPE, "../escaped"
        archive.addfile(link)
        for path in ("../escaped", f"{repository.folder.parent}/escaped", "../test.bin"):
            member = tarfile.TarInfo(path)
            member.size = 3074
            archive.addfile(member, io.BytesIO(bytes(member.size)))
    digest = publish(repository, f"gluon/dataset/cifar100/{name}", stream.getvalue())
    monkeypatch.setitem(vision.CIFAR100._sha1, name, digest)
    assert len(vision.CIFAR100("c", train=False)) == 1
    assert files_written(repository) == [f"c/{name}", "c/test.bin"]
    assert not Path("c/test.bin").is_symlink()
