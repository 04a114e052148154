"""The estimator and its handlers."""

import re

import mxnet as mx
import numpy as np
import pytest
from mxnet import gluon
from mxnet.gluon.contrib import estimator as est

INPUTS = np.linspace(-1, 1, 24, dtype="float32").reshape(12, 2)
TARGETS = INPUTS @ np.array([[2], [-1]], "float32")


def loader(size=12):
    return gluon.data.DataLoader(gluon.data.ArrayDataset(INPUTS[:size], TARGETS[:size]), 4)


def make(rate=0.1, context=None, **kwargs):
    net = gluon.nn.Dense(1)
    net.initialize(mx.init.Zero(), context)
    net.hybridize()
    trainer = gluon.Trainer(net.collect_params(), "sgd", {"learning_rate": rate, "momentum": 0.5})
    return est.Estimator(net, gluon.loss.L2Loss(), trainer=trainer, context=context, **kwargs)


def weight(model):
    return model.net.weight.list_data()[0].asnumpy()


class Events(est.TrainBegin, est.EpochBegin, est.BatchEnd, est.EpochEnd, est.TrainEnd):
    """Writes one character for each event."""

    def __init__(self):
        self.seen = ""
        for event, mark in zip(
            ("train_begin", "epoch_begin", "batch_end", "epoch_end", "train_end"),
            "<(.)>",
            strict=True,
        ):
            setattr(self, event, lambda *_, mark=mark, **__: self.note(mark))

    def note(self, mark):
        self.seen += mark


@pytest.mark.parametrize("context", [None, [mx.cpu(0), mx.cpu(1)]])
def test_fit_is_the_plain_training_loop(context):
    model, plain = make(context=context), make()
    model.fit(loader(), loader(), epochs=2)
    for data, label in [*loader(), *loader()]:
        with mx.autograd.record():
            loss = plain.loss(plain.net(data), label)
        loss.backward()
        plain.trainer.step(4)
    np.testing.assert_allclose(weight(model), weight(plain), rtol=1e-5)
    final = plain.loss(plain.net(mx.nd.array(INPUTS)), mx.nd.array(TARGETS)).mean().asscalar()
    assert model.val_metrics[0].get() == ("validation l2loss", pytest.approx(final, rel=1e-4))


@pytest.mark.parametrize(
    ("limit", "extra", "expected"),
    [
        ({"epochs": 2}, [], "<(...)(...)>"),
        ({"batches": 4}, [], "<(...)(.)>"),
        ({"epochs": 2}, [est.StoppingHandler(max_batch=2)], "<(..)>"),
    ],
)
def test_events_come_in_order(limit, extra, expected):
    events = Events()
    make().fit(loader(), event_handlers=[events, *extra], **limit)
    assert events.seen == expected


def test_bad_arguments_are_refused():
    model = make()
    for limits in ({}, {"epochs": 1, "batches": 1}, {"epochs": -1}):
        with pytest.raises(ValueError, match="limit"):
            model.fit(loader(), **limits)
    with pytest.raises(ValueError, match="DataLoader"):
        model.fit([INPUTS], epochs=1)
    with pytest.raises(ValueError, match="empty"):
        model.fit(loader(0), batches=1)
    with pytest.raises(ValueError, match="does not update"):
        model.fit(loader(), epochs=1, event_handlers=est.LoggingHandler(metrics=mx.metric.MAE()))


def test_logging_at_intervals(capsys):
    model = make(train_metrics=mx.metric.MAE())
    model.fit(loader(), epochs=1, event_handlers=est.LoggingHandler(2, model.train_metrics))
    line = r"\[Batch (\d)\]\[Samples (\d+)\] time/interval: \S+ training mae: \d"
    assert re.findall(line, capsys.readouterr().out) == [("0", "4"), ("2", "12")]


@pytest.mark.parametrize(("rate", "epochs"), [(0.01, 5), (0, 3)])
def test_early_stopping_wants_a_loss_to_fall(rate, epochs):
    model = make(rate)
    stopper = est.EarlyStoppingHandler(model.train_metrics[0], patience=2)
    model.fit(loader(), epochs=5, event_handlers=stopper)
    assert stopper.current_epoch == epochs


def test_checkpoints_keep_the_latest_and_the_best(tmp_path):
    model = make()
    saver = est.CheckpointHandler(
        tmp_path, "m", model.train_metrics[0], save_best=True, max_checkpoints=2
    )
    model.fit(loader(), epochs=3, event_handlers=saver)
    stems = {path.stem for path in tmp_path.iterdir()}
    assert stems == {"m-symbol", "m-best", "m-epoch1batch6", "m-epoch2batch9"}
    best, last = (tmp_path / f"m-{name}.params" for name in ("best", "epoch2batch9"))
    assert best.read_bytes() == last.read_bytes()


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    def run(epochs):
        model = make()
        saver = est.CheckpointHandler(tmp_path, resume_from_checkpoint=True)
        model.fit(loader(), epochs=epochs, event_handlers=saver)
        return model

    whole = make()
    whole.fit(loader(), epochs=4)
    run(2)
    np.testing.assert_array_equal(weight(run(4)), weight(whole))
    assert (tmp_path / "model-epoch3batch12.states").exists()
    with pytest.raises(ValueError, match="already reached"):
        run(4)
