"""Callbacks for `Module.fit`. The tables need pandas, and the charts Bokeh."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta
from typing import Any

Callbacks = dict[str, Callable[..., None]]


def _take_metrics(param: Any) -> dict[str, Any]:
    """The metrics' values since they were last taken."""
    if param.eval_metric is None:
        return {}
    values = dict(param.eval_metric.get_name_value())
    param.eval_metric.reset()
    return values


class PandasLogger:
    """Keeps a row for every `frequent` training batches, each evaluation and each epoch."""

    def __init__(self, batch_size: int, frequent: int = 50) -> None:
        self.batch_size, self.frequent = batch_size, frequent
        self._rows: dict[str, list[dict[str, Any]]] = {"train": [], "eval": [], "epoch": []}
        self.start_time = self.last_epoch_time = datetime.now()
        self.last_time = time.time()

    @property
    def all_dataframes(self) -> dict[str, Any]:
        """The tables `train`, `eval` and `epoch`."""
        import pandas

        return {name: pandas.DataFrame(rows) for name, rows in self._rows.items()}

    train_df = property(lambda self: self.all_dataframes["train"])
    eval_df = property(lambda self: self.all_dataframes["eval"])
    epoch_df = property(lambda self: self.all_dataframes["epoch"])

    def elapsed(self) -> timedelta:
        """The time since the logger was made."""
        return datetime.now() - self.start_time

    def append_metrics(self, metrics: Mapping[str, Any], df_name: str) -> None:
        """Adds a row to one of the tables."""
        self._rows[df_name].append(dict(metrics))

    def _add_batch(self, param: Any, df_name: str) -> None:
        previous, self.last_time = self.last_time, time.time()
        rate = self.frequent / max(self.last_time - previous, 1e-9)
        progress = {
            "elapsed": self.elapsed(),
            "minibatch_count": param.nbatch,
            "epoch": param.epoch,
        }
        speeds = {"batches_per_sec": rate, "records_per_sec": rate * self.batch_size}
        self.append_metrics(_take_metrics(param) | progress | speeds, df_name)

    def train_cb(self, param: Any) -> None:
        """Serves as `batch_end_callback`."""
        if param.nbatch % self.frequent == 0:
            self._add_batch(param, "train")

    def eval_cb(self, param: Any) -> None:
        """Serves as `eval_end_callback`."""
        self._add_batch(param, "eval")

    def epoch_cb(self, *checkpoint: Any) -> None:
        """Serves as `epoch_end_callback`, whose arguments it does not need."""
        previous, self.last_epoch_time = self.last_epoch_time, datetime.now()
        row = {"elapsed": self.elapsed(), "epoch_time": self.last_epoch_time - previous}
        self.append_metrics(row, "epoch")

    def callback_args(self) -> Callbacks:
        """Keyword arguments for `fit`."""
        return {
            "batch_end_callback": self.train_cb,
            "eval_end_callback": self.eval_cb,
            "epoch_end_callback": self.epoch_cb,
        }


class LiveBokehChart:
    """A chart that is redrawn after each evaluation, and else every `display_freq` seconds.

    Subclasses define `setup_chart` and `update_chart_data`.
    """

    def __init__(
        self,
        pandas_logger: PandasLogger | None,
        metric_name: str | None,
        display_freq: float = 10,
        batch_size: int | None = None,
        frequent: int = 50,
    ) -> None:
        self.pandas_logger = pandas_logger or PandasLogger(batch_size or 1, frequent)
        self.metric_name, self.display_freq = metric_name, display_freq
        self.last_update = time.time()
        self.handle = self.setup_chart()

    def setup_chart(self) -> Any:
        """Shows the chart, and returns Bokeh's notebook handle."""
        raise NotImplementedError(f"{type(self).__name__} does not define setup_chart")

    def update_chart_data(self) -> None:
        """Gives the chart the latest values."""
        raise NotImplementedError(f"{type(self).__name__} does not define update_chart_data")

    def interval_elapsed(self) -> bool:
        """Whether a redrawing is due."""
        return time.time() - self.last_update > self.display_freq

    def _push_render(self) -> None:
        import bokeh.io

        bokeh.io.push_notebook(handle=self.handle)
        self.last_update = time.time()

    def _do_update(self) -> None:
        self.update_chart_data()
        self._push_render()

    def batch_cb(self, param: Any) -> None:
        """Serves as `batch_end_callback`."""
        if self.interval_elapsed():
            self._do_update()

    def eval_cb(self, param: Any) -> None:
        """Serves as `eval_end_callback`."""
        self._do_update()

    def callback_args(self) -> Callbacks:
        """Keyword arguments for `fit`."""
        return {"batch_end_callback": self.batch_cb, "eval_end_callback": self.eval_cb}


class _TimeChart(LiveBokehChart):
    """Lines over the time since the chart was made."""

    def _show_lines(self, styles: Mapping[str, Mapping[str, Any]], **options: Any) -> Any:
        from bokeh.models import ColumnDataSource
        from bokeh.plotting import figure, show

        self.start_time = datetime.now()
        self.fig = figure(**{"x_axis_type": "datetime", "x_axis_label": "Elapsed time"} | options)
        self.sources = {name: ColumnDataSource({"time": [], "value": []}) for name in styles}
        for name, style in styles.items():
            self.fig.line("time", "value", source=self.sources[name], **style)
        return show(self.fig, notebook_handle=True)

    def elapsed(self) -> timedelta:
        """The time since the chart was made."""
        return datetime.now() - self.start_time

    def _add_point(self, line: str, value: float) -> None:
        self.sources[line].stream({"time": [self.elapsed()], "value": [value]})


class LiveTimeSeries(_TimeChart):
    """One line, of the values given to `update_chart_data`. `fig_params` go to Bokeh's figure."""

    def __init__(self, **fig_params: Any) -> None:
        self._fig_params = fig_params
        super().__init__(None, None)

    def setup_chart(self) -> Any:
        """Shows the empty chart."""
        return self._show_lines({"values": {}}, **self._fig_params)

    def update_chart_data(self, value: float | None = None) -> None:
        """Adds a point, and redraws."""
        if value is not None:
            self._add_point("values", value)
            self._push_render()


class LiveLearningCurve(_TimeChart):
    """A metric in training, taken every `frequent` batches, and in evaluation."""

    def __init__(self, metric_name: str, display_freq: float = 10, frequent: int = 50) -> None:
        self.frequent = frequent
        super().__init__(None, metric_name, display_freq, frequent=frequent)

    def setup_chart(self) -> Any:
        """Shows the empty chart."""
        styles: dict[str, dict[str, Any]] = {
            "train": {"legend_label": "Train", "line_dash": "dotted"},
            "eval": {"legend_label": "Validation", "line_color": "green", "line_width": 2},
        }
        return self._show_lines(styles, y_axis_label=self.metric_name)

    def update_chart_data(self) -> None:
        """The callbacks add their points at once, so none is left to add."""

    def batch_cb(self, param: Any) -> None:
        """Serves as `batch_end_callback`."""
        if param.nbatch % self.frequent == 0:
            self._add_point("train", _take_metrics(param)[str(self.metric_name)])
        super().batch_cb(param)

    def eval_cb(self, param: Any) -> None:
        """Serves as `eval_end_callback`."""
        self._add_point("eval", _take_metrics(param)[str(self.metric_name)])
        super().eval_cb(param)


def args_wrapper(*args: Any) -> dict[str, list[Callable[..., None]]]:
    """Keyword arguments for `fit` that serve all of these loggers and charts."""
    merged = defaultdict(list)
    for each in args:
        for keyword, callback in each.callback_args().items():
            merged[keyword].append(callback)
    return dict(merged)
