"""The copy of a module's parameters that users see."""

import warnings
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

from .. import ndarray as nd
from ..base import MXNetError
from ..context import cpu
from ..initializer import InitDesc
from ..ndarray import NDArray
from ._checkpoint import GivenParams, Params
from .executor_group import DataParallelExecutorGroup

Init: TypeAlias = Callable[[str, NDArray], Any] | None


def check_extra(
    given: Sequence[GivenParams], known: Sequence[Container[str]], strict: bool
) -> None:
    """Raise if `strict`, or else warn, of arguments and auxiliary states that are not known."""
    pairs = zip(given, known, strict=True)
    if extra := [name for params, names in pairs for name in params or () if name not in names]:
        message = f"{extra} are not among the network's parameters"
        if strict:
            raise ValueError(message)
        warnings.warn(message, stacklevel=3)


@dataclass
class HostParams:
    """Arguments and auxiliary states on the host. Modules that share parameters share this too."""

    args: Params
    aux: Params
    stale: set[str] = field(default_factory=set)  # the names that have changed on the devices

    @classmethod
    def zeros_for(cls, group: DataParallelExecutorGroup) -> Self:
        args, aux = (
            {
                name: nd.zeros(first.shape, cpu(), first.dtype, stype=first.stype)
                for name, (first, *_) in bound.items()
            }
            for bound in group._named_copies()
        )
        return cls(args, aux)

    def read(self, group: DataParallelExecutorGroup) -> None:
        """Catch up with the group's devices."""
        group.get_params(self.args, self.aux)
        self.stale.difference_update(group.param_names, group.aux_names)

    def adopt(self, group: DataParallelExecutorGroup, args: Params, aux: Params) -> None:
        """Take the values of a checkpoint or of an earlier binding."""
        check_extra((args, aux), (self.args, self.aux), strict=True)
        # To predict, programs pass label_names=None, which turns the labels into parameters.
        missing = (self.args.keys() - args.keys()) | (self.aux.keys() - aux.keys())
        if lacking := sorted(name for name in missing if not name.endswith("label")):
            warnings.warn(f"{lacking} have no saved values, and start as zeros", stacklevel=3)
        self.write(group, None, args, aux, allow_missing=True)

    def write(
        self,
        group: DataParallelExecutorGroup,
        initializer: Init,
        arg_params: GivenParams,
        aux_params: GivenParams,
        allow_missing: bool,
    ) -> Params:
        """Set the group's parameters as `init_params` does, and return the arguments that it set.

        Nothing changes if a given array is missing or has the wrong shape.
        """
        kinds = (
            (group.param_names, self.args, arg_params),
            (group.aux_names, self.aux, aux_params),
        )
        for names, own, given in kinds:
            complete = not allow_missing and (given is not None or initializer is None)
            _check_given({name: own[name] for name in names}, given, complete)
        attrs = group.symbol.attr_dict() if initializer is not None else {}
        written: tuple[Params, Params] = {}, {}
        for (names, own, given), changed in zip(kinds, written, strict=True):
            for name in sorted(names):  # the order decides which random numbers each one gets
                if given and name in given:
                    if given[name] is not own[name]:
                        given[name].copyto(own[name])
                elif initializer is not None and own[name].stype != "default":
                    dense = nd.zeros(own[name].shape, cpu(), own[name].dtype)
                    initializer(InitDesc(name, attrs.get(name)), dense)
                    dense.copyto(own[name])
                elif initializer is not None:
                    initializer(InitDesc(name, attrs.get(name)), own[name])
                else:
                    continue
                changed[name] = own[name]
        group.set_params(*written)
        self.stale.difference_update(*written)
        return written[0]


def _check_given(own: Params, given: GivenParams, complete: bool) -> None:
    given = given or {}
    if complete and (missing := [name for name in own if name not in given]):
        raise RuntimeError(f"no values are given for {missing}, and allow_missing is off")
    for name in own.keys() & given.keys():
        if not isinstance(given[name], NDArray):
            raise TypeError(f"{name} must be an NDArray, not {type(given[name])}")
        if given[name].shape != own[name].shape:
            raise MXNetError(f"{name} needs the shape {own[name].shape}, not {given[name].shape}")
