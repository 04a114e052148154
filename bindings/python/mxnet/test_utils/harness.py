"""The surroundings of a test: devices, environment variables, retries and expected errors."""

import functools
import os
import platform
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .. import ndarray as nd
from ..context import Context, current_context, num_gpus
from ..io import DataIter


def default_context() -> Context:
    """Return the device on which checks run unless told otherwise."""
    return current_context()


def set_default_context(ctx: Context) -> None:
    """Make `ctx` this thread's current device from now on."""
    Context(ctx).__enter__()  # a `with` block that never ends


def list_gpus() -> range:
    """Return the ids of the GPUs that can be used."""
    return range(num_gpus())


def is_cd_run() -> bool:
    """Tell whether this is a release pipeline's run, which sets CD_JOB=1."""
    return os.environ.get("CD_JOB") == "1"


def is_aarch64_run() -> bool:
    """Tell whether the processor is a 64-bit Arm."""
    return platform.machine() == "aarch64"


def has_tvm_ops() -> bool:
    """Return False: this library has no operators compiled by TVM."""
    return False


def is_op_runnable() -> bool:
    """Return True: only operators compiled by TVM depend on the GPU's generation."""
    return True


def get_im2rec_path(home_env: str = "MXNET_HOME") -> str:
    """Return the path of tools/im2rec.py, or raise OSError if there is none.

    It lies under the folder that the variable `home_env` names, or else under this package.
    """
    home = os.environ.get(home_env, os.path.dirname(os.path.dirname(__file__)))
    path = os.path.join(home, "tools", "im2rec.py")
    if not os.path.isfile(path):
        raise FileNotFoundError(f"{path} does not exist; set {home_env} to the folder of tools/")
    return path


def assert_exception(
    f: Callable[..., Any], exception_type: type[BaseException], *args: Any, **kwargs: Any
) -> None:
    """Assert that `f(*args, **kwargs)` raises `exception_type`."""
    try:
        f(*args, **kwargs)
    except exception_type:
        return
    raise AssertionError(f"{f!r} did not raise {exception_type!r}")


def retry(n: int) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Return a decorator that gives a test `n` tries to end without an AssertionError."""
    if n < 1:
        raise AssertionError(f"a test needs at least one try, not {n}")

    def decorate(test: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(test)
        def run(*args: Any, **kwargs: Any) -> Any:
            for _ in range(n - 1):
                try:
                    return test(*args, **kwargs)
                except AssertionError:
                    nd.waitall()
            return test(*args, **kwargs)

        return run

    return decorate


def _set_variables(values: Mapping[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


@contextmanager
def environment(*args: Any) -> Iterator[None]:
    """Set environment variables for a `with` block or a decorated function.

    The arguments are a name and a value, or one dict of them. The value None unsets a variable.
    """
    match args:
        case (str() as name, str() | None as value):
            wanted = {name: value}
        case (dict() as wanted,):
            pass
        case _:
            raise AssertionError(f"environment takes a name and a string, or a dict, not {args}")
    before = {name: os.environ.get(name) for name in wanted}
    try:
        _set_variables(wanted)
        yield
        nd.waitall()  # work still pending belongs to this environment
    finally:
        _set_variables(before)


@contextmanager
def discard_stderr() -> Iterator[None]:
    """Throw away what is written to the standard error stream in a `with` block, by C code too."""
    descriptor = 2
    sys.stderr.flush()
    with open(os.devnull, "w") as sink, open(os.dup(descriptor), "w") as original:
        os.dup2(sink.fileno(), descriptor)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(original.fileno(), descriptor)


class DummyIter(DataIter):
    """Repeats the first batch of the data iterator `real_iter` for ever, to time a model alone."""

    def __init__(self, real_iter: Any) -> None:
        super().__init__(real_iter.batch_size)
        self.real_iter = real_iter
        self.provide_data = real_iter.provide_data
        self.provide_label = real_iter.provide_label
        self.the_batch = next(real_iter)

    def next(self) -> Any:
        """Return the batch."""
        return self.the_batch
