"""Devices."""

from __future__ import annotations

from typing import Any, ClassVar

from _mxnet import _capi

from ._scope import Current, Scoped


class _DefaultContext(Scoped):
    default_ctx = Scoped.current


class Context(metaclass=_DefaultContext):
    """A device, named by its type ('cpu', 'gpu', 'cpu_pinned' or 'cpu_shared') and its id.

    Inside `with context:`, new arrays are made on it by default.
    """

    devtype2str: ClassVar = {1: "cpu", 2: "gpu", 3: "cpu_pinned", 5: "cpu_shared"}
    devstr2type: ClassVar = {name: code for code, name in devtype2str.items()}
    _default_ctx: ClassVar[Current]

    def __init__(self, device_type: str | Context, device_id: int = 0) -> None:
        if isinstance(device_type, Context):
            device_id = device_type.device_id
            device_type = device_type.device_type
        self.device_typeid: int = self.devstr2type[device_type]
        self.device_id: int = device_id

    @property
    def device_type(self) -> str:
        return self.devtype2str[self.device_typeid]

    def empty_cache(self) -> None:
        """Returns the device's pooled memory to the system."""
        _capi.empty_cache(self.device_typeid, self.device_id)

    def memory_stats(self) -> dict[str, int]:
        """The bytes that are `used` now, `idle` in the pool, and were used at the `peak`."""
        figures = _capi.pool_bytes(self.device_typeid, self.device_id)
        return dict(zip(("used", "idle", "peak"), figures, strict=True))

    def __hash__(self) -> int:
        return hash((self.device_typeid, self.device_id))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Context)
            and self.device_typeid == other.device_typeid
            and self.device_id == other.device_id
        )

    def __repr__(self) -> str:
        return f"{self.device_type}({self.device_id})"

    def __enter__(self) -> Context:
        Context._default_ctx.enter(self)
        return self

    def __exit__(self, *exception: Any) -> None:
        Context._default_ctx.leave()


def cpu(device_id: int = 0) -> Context:
    """The processor. All ids share its cores and memory."""
    return Context("cpu", device_id)


def cpu_pinned(device_id: int = 0) -> Context:
    """Host memory for copies to and from a GPU."""
    return Context("cpu_pinned", device_id)


def gpu(device_id: int = 0) -> Context:
    """The GPU with this id."""
    return Context("gpu", device_id)


def num_gpus() -> int:
    """The number of GPUs that can be used: 0 without a driver, or in a build without CUDA."""
    return _capi.gpu_count()


def gpu_memory_info(device_id: int = 0) -> tuple[int, int]:
    """The free and total bytes of a GPU."""
    return _capi.gpu_memory(device_id)


def current_context() -> Context:
    """The default device of this thread."""
    return Context._default_ctx.value


Context._current = Context._default_ctx = Current(cpu)
