"""mx.rnn: its cells, checkpoints and sentences."""

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd


def module_of(cell):
    outputs, _ = cell.unroll(3, mx.sym.var("data"), merge_outputs=True)
    module = mx.mod.Module(outputs, label_names=None)
    module.bind([("data", (2, 3, 5))], for_training=False)
    return module


@pytest.mark.parametrize("mode", ["rnn_relu", "rnn_tanh", "lstm", "gru"])
def test_a_fused_checkpoint_loads_into_plain_cells(mode, tmp_path):
    cell, prefix = mx.rnn.FusedRNNCell(4, 2, mode, True, dropout=0.3), str(tmp_path / "net")
    fused, plain = module_of(cell), module_of(cell.unfuse())
    fused.init_params(mx.init.Uniform(0.5))
    save = mx.rnn.do_rnn_checkpoint(cell, prefix, period=2)
    for epoch in range(2):
        save(epoch, fused.symbol, *fused.get_params())
    assert [path.name for path in tmp_path.glob("*.params")] == ["net-0002.params"]
    plain.set_params(*mx.rnn.load_rnn_checkpoint(cell.unfuse(), prefix, 2)[1:])
    batches = mx.io.NDArrayIter(nd.random.uniform(shape=(2, 3, 5)), batch_size=2)
    np.testing.assert_allclose(
        plain.predict(batches).asnumpy(), fused.predict(batches).asnumpy(), atol=1e-5
    )
    name = f"{mode}_parameters"
    repacked = mx.rnn.load_rnn_checkpoint(cell, prefix, 2)[1][name]
    assert np.array_equal(repacked.asnumpy(), fused.get_params()[0][name].asnumpy())


def test_packed_parameters_that_fit_no_input_size():
    with pytest.raises(ValueError, match="fit no input size"):
        mx.rnn.FusedRNNCell(2).unpack_weights({"lstm_parameters": nd.zeros(45)})


def test_the_deprecated_unroll_makes_its_inputs():
    with pytest.warns(UserWarning, match="deprecated"):
        outputs, _ = mx.rnn.rnn_unroll(mx.rnn.GRUCell(2), 2, input_prefix="x_")
    assert {"x_t0_data", "x_t1_data"} <= set(outputs[-1].list_arguments())


def test_words_are_numbered_around_the_padding():
    encoded, vocab = mx.rnn.encode_sentences(["ab", "bc"], invalid_label=1, unknown_token="?")
    assert (encoded, vocab) == ([[0, 2], [2, 3]], {"\n": 1, "a": 0, "b": 2, "c": 3})
    with pytest.raises(AssertionError, match="'z'"):
        mx.rnn.encode_sentences(["az"], vocab)
    assert mx.rnn.encode_sentences(["azy"], vocab, unknown_token="?")[0] == [[0, 4, 4]]


def test_empty_buckets_and_long_sentences_are_dropped():
    sentences = [[1, 2], [1, 2], [3, 4, 5], [3, 4, 5], [6] * 10]
    batches = mx.rnn.BucketSentenceIter(sentences, 2, [9, 1, 2, 4], invalid_label=0, layout="TN")
    assert (batches.buckets, batches.provide_data[0].shape) == ([2, 4], (4, 2))
    for _ in range(2):
        found = {
            batch.bucket_key: [array.asnumpy()[:, 0].tolist() for array in batch.data + batch.label]
            for batch in batches
        }
        assert found == {2: [[1, 2], [2, 0]], 4: [[3, 4, 5, 0], [4, 5, 0, 0]]}
        batches.reset()
    with pytest.raises(ValueError, match="fits the buckets"):
        mx.rnn.BucketSentenceIter(sentences, 2, [1])


def test_a_bucketing_module_learns_sentences_of_several_lengths():
    batches = mx.rnn.BucketSentenceIter([[1, 2, 3], [4, 3, 2, 1, 4]] * 8, 4, invalid_label=0)
    cell = mx.rnn.FusedRNNCell(16, mode="gru")

    def network(length):
        words = mx.sym.Embedding(mx.sym.var("data"), input_dim=5, output_dim=8, name="embed")
        outputs, _ = cell.unroll(length, words, merge_outputs=True)
        scores = mx.sym.FullyConnected(outputs.reshape((-1, 16)), num_hidden=5, name="scores")
        label = mx.sym.var("softmax_label").reshape((-1,))
        return mx.sym.SoftmaxOutput(scores, label, name="softmax"), ["data"], ["softmax_label"]

    module = mx.mod.BucketingModule(network, batches.default_bucket_key)
    metric = mx.metric.Perplexity(ignore_label=None)
    options = {"optimizer": "adam", "optimizer_params": {"learning_rate": 0.05}}
    module.fit(batches, eval_metric=metric, initializer=mx.init.Xavier(), num_epoch=10, **options)
    assert module.score(batches, metric)[0][1] < 1.1
