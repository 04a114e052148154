"""Callbacks, monitors and loggers."""

import gc
import logging
import re
import weakref

import mxnet as mx
import numpy as np
import pytest
from module_networks import batches, classifier, ready, samples


@pytest.fixture
def logged(caplog):
    """Gives the messages that match a pattern, with '#' for each fraction."""
    caplog.set_level(logging.INFO)
    return lambda pattern: [
        re.sub(r"\d+\.\d+|inf", "#", line) for line in caplog.messages if re.search(pattern, line)
    ]


def test_fit_logs_in_the_format_that_scripts_parse(logged):
    callbacks = [mx.callback.Speedometer(4, 2), mx.callback.log_train_metric(5)]
    mx.mod.Module(classifier()).fit(
        batches(4), batches(), batch_end_callback=callbacks, num_epoch=2
    )
    assert logged(r"\[1\]") == [
        "Iter[1] Batch[0] Train-accuracy=#",
        "Epoch[1] Batch [0-2]\tSpeed: # samples/sec\taccuracy=#",
        "Epoch[1] Batch [2-4]\tSpeed: # samples/sec\taccuracy=#",
        "Iter[1] Batch[5] Train-accuracy=#",
        "Epoch[1] Train-accuracy=#",
        "Epoch[1] Time cost=#",
        "Epoch[1] Validation-accuracy=#",
    ]


def test_a_progress_bar(logged):
    mx.callback.ProgressBar(4, 8)(mx.model.BatchEndParam(0, 1, None, None))
    assert logged("%") == ["[==------] 25%\r"]


def test_checkpoints_follow_their_period(tmp_path):
    module = mx.mod.Module(classifier())
    callbacks = [
        mx.callback.do_checkpoint(tmp_path / "a", 2),
        mx.callback.module_checkpoint(module, tmp_path / "b", 3, save_optimizer_states=True),
    ]
    module.fit(batches(), epoch_end_callback=callbacks, num_epoch=4)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        *("a-0002.params", "a-0004.params", "a-symbol.json"),
        *("b-0003.params", "b-0003.states", "b-symbol.json"),
    ]
    _, args, _ = mx.model.load_checkpoint(tmp_path / "a", 4)
    assert (args["scores_bias"] == module.get_params()[0]["scores_bias"]).asnumpy().all()


def test_a_monitor_reports_at_its_interval_and_follows_a_reshape():
    module, monitor = ready(), mx.mon.Monitor(2, pattern="hidden_[ob]|data", sort=True)
    module.install_monitor(monitor)
    reports = []
    for count in (6, 6, 9):
        monitor.tic()
        module.predict(samples(count)[0])
        reports.append(monitor.toc())
    names = ["data", "hidden_bias", "hidden_output"]
    assert [[each[:2] for each in report] for report in reports] == [
        [(1, name) for name in names],
        [],
        [(3, name) for name in names],
    ]
    assert float(reports[2][0][2]) == pytest.approx(np.sqrt(np.mean(samples(9)[0] ** 2)))


def test_a_monitor_is_collected_with_its_module():
    module, monitor = ready(), mx.mon.Monitor(1)
    module.install_monitor(monitor)
    watched = weakref.ref(monitor)
    del module, monitor
    gc.collect()
    assert watched() is None


def test_a_logger_is_set_up_once(tmp_path, capsys):
    for _ in range(2):
        logger = mx.log.get_logger(f"{tmp_path} file", tmp_path / "log", level=mx.log.INFO)
    logger.info("%d steps", 3)
    logger.debug("unseen")
    assert (tmp_path / "log").read_text() == "3 steps\n"
    mx.log.get_logger(f"{tmp_path} screen").warning("%d steps", 4)
    assert re.fullmatch(r".*W\d{4} .*test_reports\.py.* 4 steps\n", capsys.readouterr().err)
