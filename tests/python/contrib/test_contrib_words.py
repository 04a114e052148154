"""Vocabularies, embeddings and the WikiText datasets."""

import hashlib
import zipfile
from collections import Counter

import mxnet as mx
import pytest
from mxnet.contrib.text import embedding, utils
from mxnet.contrib.text.vocab import Vocabulary
from mxnet.gluon.contrib.data.text import WikiText2

VECTORS = "sun 1 2\nmöön 3 4\n"


def load(tmp_path, text=VECTORS, **kwargs):
    path = tmp_path / "vectors.txt"
    path.write_bytes(text.encode(kwargs.get("encoding", "utf8")))
    return embedding.CustomEmbedding(path, **kwargs)


def table(vectors):
    return dict(zip(vectors.idx_to_token, vectors.idx_to_vec.asnumpy().tolist(), strict=True))


def publish(repository, archive, member, text):
    """Puts a zip archive of one file on the server, and returns that file's digest."""
    path = repository.folder / archive
    path.parent.mkdir(parents=True)
    with zipfile.ZipFile(path, "w") as files:
        files.writestr(member, text)
    return hashlib.sha1(text.encode()).hexdigest()


def test_counting():
    counter = utils.count_tokens_from_str(" To be\nto  go ", to_lower=True)
    assert counter == {"to": 2, "be": 1, "go": 1}
    assert utils.count_tokens_from_str("be,be;x", ",", ";", counter_to_update=counter) is counter
    assert counter["be"] == 3


def test_vocabulary_orders_by_frequency_then_by_token():
    counter = Counter(z=3, y=2, x=2, w=1, pad=9)
    words = Vocabulary(counter, most_freq_count=2, reserved_tokens=["pad"])
    assert words.idx_to_token == ["<unk>", "pad", "z", "x"]
    assert Vocabulary(counter, min_freq=3).idx_to_token == ["<unk>", "pad", "z"]
    assert (words.to_indices(["x", "y"]), words.to_indices("z")) == ([3, 0], 2)
    assert (words.to_tokens([1]), words.to_tokens(3)) == (["pad"], "x")
    for index in (-1, 4, 1.0):
        with pytest.raises(ValueError, match="index"):
            words.to_tokens(index)
    with pytest.raises(AssertionError, match="differ"):
        Vocabulary(reserved_tokens=["<unk>"])


@pytest.mark.parametrize("encoding", ["utf8", "utf-16-le"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", " \r\n\r\n"])
def test_files_load_however_they_were_saved(tmp_path, encoding, start, newline):
    loaded = load(tmp_path, start + VECTORS.replace("\n", newline), encoding=encoding)
    assert table(loaded) == {"<unk>": [0, 0], "sun": [1, 2], "möön": [3, 4]}


def test_headers_and_repeats_are_skipped_with_a_warning(tmp_path):
    with pytest.warns(UserWarning) as caught:
        loaded = load(tmp_path, "2 2\nsun 1 2\n<unk> 7 8\nsun 5 6\n", reserved_tokens=["pad"])
    assert len(caught) == 2
    assert table(loaded) == {"<unk>": [7, 8], "pad": [7, 8], "sun": [1, 2]}


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("a 1 2\nb 1 2 3\n", AssertionError, "line 2: 3 numbers"),
        ("a 1 2\nb\n", AssertionError, "line 2"),
        ("a 1 x\n", ValueError, "line 1"),
        ("", ValueError, "no vectors"),
    ],
)
def test_broken_files_are_refused(tmp_path, text, error, message):
    with pytest.raises(error, match=message):
        load(tmp_path, text)


def test_look_up_and_update(tmp_path):
    loaded = load(tmp_path, init_unknown_vec=mx.nd.ones)
    assert loaded.get_vecs_by_tokens("SUN").asnumpy().tolist() == [1, 1]
    assert loaded.get_vecs_by_tokens(["SUN"], True).asnumpy().tolist() == [[1, 2]]
    loaded.update_token_vectors("sun", mx.nd.array([8, 9]))
    assert table(loaded)["sun"] == [8, 9]
    with pytest.raises(ValueError, match="star"):
        loaded.update_token_vectors("star", mx.nd.ones(2))


def test_embeddings_follow_a_vocabulary(tmp_path):
    words = Vocabulary(Counter(star=2, sun=1), unknown_token="?")
    assert table(load(tmp_path, vocabulary=words)) == {"?": [0, 0], "star": [0, 0], "sun": [1, 2]}
    both = embedding.CompositeEmbedding(words, [load(tmp_path), load(tmp_path, "star 5 6 7")])
    assert both.idx_to_vec.asnumpy().tolist() == [[0] * 5, [0, 0, 5, 6, 7], [1, 2, 0, 0, 0]]


def test_published_vectors_are_downloaded_and_checked(repository, monkeypatch):
    name = "glove.6B.50d.txt"
    assert name in embedding.get_pretrained_file_names("glove")
    digest = publish(repository, "gluon/embeddings/glove/glove.6B.zip", name, VECTORS)
    with pytest.raises(OSError, match="SHA-1"):
        embedding.create("glove", pretrained_file_name=name)
    monkeypatch.setitem(embedding.GloVe.pretrained_file_name_sha1, name, digest)
    assert table(embedding.create("glove", pretrained_file_name=name))["sun"] == [1, 2]
    with pytest.raises(KeyError, match="no file"):
        embedding.FastText("wiki.nowhere.vec")


def test_a_damaged_archive_leaves_no_vectors(repository):
    archive = "gluon/embeddings/fasttext/wiki.simple.zip"
    publish(repository, archive, "wiki.simple.vec", VECTORS)
    assert table(embedding.FastText(embedding_root="whole"))["sun"] == [1, 2]
    served = repository.folder / archive
    served.write_bytes(served.read_bytes().replace(b"sun 1", b"sun 7"))
    for _ in range(2):
        with pytest.raises(OSError, match="damaged"):
            embedding.FastText(embedding_root="broken")


def test_wikitext_labels_are_the_next_tokens(repository, monkeypatch):
    archive = "gluon/dataset/wikitext-2/wikitext-2-v1.zip"
    digest = publish(repository, archive, "wikitext-2/wiki.test.tokens", " a b \n\n b c b \n")
    monkeypatch.setitem(WikiText2._sha1, "test", digest)
    corpus = WikiText2(segment="test", seq_len=3)
    assert (len(corpus), corpus.frequencies["b"]) == (2, 3)
    data, label = (corpus.vocabulary.to_tokens(part.asnumpy().tolist()) for part in corpus[1])
    assert (data, label) == (["b", "c", "b"], ["c", "b", "<eos>"])
    with pytest.raises(ValueError, match="too few"):
        WikiText2(segment="test")
