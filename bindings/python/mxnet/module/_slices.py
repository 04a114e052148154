"""Dividing batches among devices, and joining the devices' results. An axis of -1 means no cut."""

from collections.abc import Sequence
from typing import Any

from .. import ndarray as nd
from ..io import DataDesc
from ..ndarray import NDArray


def _split_input_slice(batch_size: int, work_load_list: Sequence[float]) -> list[slice]:
    """Cut a batch in proportion to the work loads. The last slice takes up the rounding."""
    count, total = len(work_load_list), sum(work_load_list)
    if not count or min(work_load_list) <= 0:
        raise ValueError(f"the work loads must be positive, but are {work_load_list}")
    if batch_size < count:
        raise ValueError(f"a batch of {batch_size} is too small to divide among {count} devices")
    slices, start = [], 0
    for position, load in enumerate(work_load_list[:-1], 1):
        share = max(round(load * batch_size / total), 1)
        stop = min(start + share, batch_size - (count - position))
        slices.append(slice(start, stop))
        start = stop
    return [*slices, slice(start, batch_size)]


def batch_axis(desc: DataDesc) -> int:
    axis = DataDesc.get_batch_axis(desc.layout)
    if axis >= len(desc.shape):
        raise ValueError(f"{desc.name}, of shape {desc.shape}, has no N in {desc.layout!r}")
    return axis


def resized(shape: Sequence[int], axis: int, size: int) -> tuple[int, ...]:
    return tuple(size if position == axis else each for position, each in enumerate(shape))


def joined_shape(value: Any, axis: int) -> tuple[int, ...]:
    """The shape of an array, or of the array that has these parts."""
    if not isinstance(value, list | tuple):
        return value.shape
    shape = value[0].shape
    if not 0 <= axis < len(shape):
        return shape
    return resized(shape, axis, sum(part.shape[axis] for part in value))


def describe(templates: Sequence[DataDesc], values: Sequence[Any]) -> list[DataDesc]:
    """The descriptions, with the shapes of as many of the values as there are."""
    return [
        DataDesc(desc.name, joined_shape(value, axis), desc.dtype, desc.layout)
        for desc, value in zip(templates, values, strict=False)
        for axis in [DataDesc.get_batch_axis(desc.layout)]
    ]


def split(value: Any, axis: int, slices: Sequence[slice]) -> Sequence[NDArray]:
    """Each device's part of an array, as a view where possible. A list is divided already."""
    if isinstance(value, list | tuple):
        if len(value) != len(slices):
            raise ValueError(f"{len(value)} parts are given for {len(slices)} devices")
        return value
    if axis < 0 or len(slices) == 1:
        return [value] * len(slices)
    return [value[(*[slice(None)] * axis, part) if axis else part] for part in slices]


def merge(parts: Sequence[NDArray], axis: int) -> NDArray:
    """Join the devices' parts on the first device. A lone part is returned itself."""
    return parts[0] if axis < 0 else nd.concatenate(parts, axis, always_copy=False)


def batch_values(data_batch: Any, field: str) -> Sequence[Any]:
    """The "data" or "label" of a batch. A list of batches gives a list of parts for each."""
    if isinstance(data_batch, list):
        each_device = [batch_values(each, field) for each in data_batch]
        return [list(parts) for parts in zip(*each_device, strict=True)]
    # Programs that only predict often pass an object with no other field than the data.
    return getattr(data_batch, field, None) or ()


def copy_parts(name: str, parts: Sequence[NDArray], targets: Sequence[NDArray]) -> None:
    for part, target in zip(parts, targets, strict=True):
        if not isinstance(part, NDArray):
            raise TypeError(f"{name} must be an NDArray, not {type(part)}")
        if part.shape != target.shape:
            raise ValueError(f"{name} has shape {part.shape}, where {target.shape} is bound")
        if part is not target:
            part.copyto(target)
