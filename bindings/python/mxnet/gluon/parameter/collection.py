"""Parameters by name: sharing, saving and loading."""

import os
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from typing import Any

import numpy as np

from ... import initializer
from ... import ndarray as nd
from ...context import Context
from ...ndarray import NDArray
from .._common import Contexts, FilePath, InitializerLike, require
from ..utils import _brief_print_list
from .single import Constant, Parameter


def read_arrays(filename: FilePath) -> dict[str, NDArray]:
    """Read a parameter file. An empty one gives an empty dict."""
    arrays: Any = nd.load(os.fspath(filename))
    if arrays and not isinstance(arrays, dict):
        raise ValueError(f"{filename} holds arrays without names, so it is no parameter file")
    return dict(arrays)


def without_role(key: str) -> str:
    """Drop the 'arg:' or 'aux:' that exported files put before a name."""
    return key[4:] if key.startswith(("arg:", "aux:")) else key


def load_arrays(
    params: Mapping[str, Parameter],
    arrays: Mapping[str, NDArray],
    source: str,
    ctx: Contexts | None,
    allow_missing: bool,
    ignore_extra: bool,
    cast_dtype: bool,
    dtype_source: str,
) -> None:
    """Give each parameter the array of the same key. Nothing changes unless all of them fit.

    A parameter that has several keys needs an array under only one.
    """
    matches = [(params[key], array) for key, array in arrays.items() if key in params]
    supplied = {param for param, _ in matches}
    missing = [key for key, param in params.items() if param not in supplied]
    require(
        allow_missing or not missing,
        f"{source} lacks the parameters {_brief_print_list(missing)}. It has "
        f"{_brief_print_list(arrays)}. Pass allow_missing=True to load the others",
    )
    extra = [key for key in arrays if key not in params]
    if extra and not ignore_extra:
        raise UnexpectedParameterError(
            f"{source} has the parameters {_brief_print_list(extra)}, which are not among "
            f"{_brief_print_list(params)}. Pass ignore_extra=True to skip them"
        )
    for param, array in matches:
        param._check_loadable(array, ctx, cast_dtype, dtype_source)
    for param, array in matches:
        param._load_init(array, ctx, cast_dtype=cast_dtype, dtype_source=dtype_source)


class UnexpectedParameterError(ValueError, AssertionError):
    """A file holds a parameter that the network lacks.

    MXNet raises one base class or the other, depending on how the file names its parameters.
    """


class ParameterDict:
    """An ordered mapping from full names to parameters.

    Args:
        prefix: Put before the names given to `get` and `get_constant`.
        shared: Another ParameterDict, whose parameters `get` reuses rather than make new ones.
    """

    def __init__(self, prefix: str = "", shared: "ParameterDict | None" = None) -> None:
        self._prefix = prefix
        self._shared = shared
        self._params: dict[str, Parameter] = {}

    def __repr__(self) -> str:
        lines = "\n".join(f"  {param!r}" for param in self.values())
        return f"{self._prefix} (\n{lines}\n)".lstrip()

    def __getitem__(self, key: str) -> Parameter:
        return self._params[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._params)

    def __contains__(self, key: object) -> bool:
        return key in self._params

    def items(self) -> ItemsView[str, Parameter]:
        """Return the (full name, parameter) pairs."""
        return self._params.items()

    def keys(self) -> KeysView[str]:
        """Return the full names."""
        return self._params.keys()

    def values(self) -> ValuesView[Parameter]:
        """Return the parameters."""
        return self._params.values()

    @property
    def prefix(self) -> str:
        """What `get` puts before a name."""
        return self._prefix

    def _get_impl(self, name: str) -> Parameter | None:
        """Look up a full name, adopting the shared parameter if only that exists."""
        if name not in self._params and self._shared is not None and name in self._shared:
            self._params[name] = self._shared[name]
        return self._params.get(name)

    def get(self, name: str, **kwargs: Any) -> Parameter:
        """Return the parameter `prefix + name`, making it from `kwargs` if there is none.

        An existing parameter must agree with `kwargs`, and takes from them what it lacks. Whether
        it is differentiable or may defer its initialization was settled when it was made.
        """
        name = self._prefix + name
        param = self._get_impl(name)
        if param is None:
            param = self._params[name] = Parameter(name, **kwargs)
        else:
            for attribute, wanted in kwargs.items():
                if wanted is not None:
                    _reconcile(param, attribute, wanted)
        return param

    def get_constant(self, name: str, value: Any = None) -> Constant:
        """Return the constant `prefix + name`, making it from `value` if there is none."""
        name = self._prefix + name
        param = self._get_impl(name)
        if param is None:
            if value is None:
                raise KeyError(f"There is no constant '{name}', and no value to make it from")
            param = self._params[name] = Constant(name, value)
        elif not isinstance(param, Constant):
            raise AssertionError(f"Parameter '{name}' exists and is not a constant")
        elif value is not None:
            wanted = nd.array(value, dtype=param.value.dtype).asnumpy()
            require(
                np.array_equal(param.value.asnumpy(), wanted),
                f"Constant '{name}' exists with another value",
            )
        return param

    def update(self, other: "ParameterDict | Mapping[str, Parameter]") -> None:
        """Add the parameters of `other`, or none if one of its names is taken by another."""
        for name, param in other.items():
            if self._params.get(name, param) is not param:
                raise AssertionError(f"Two different parameters are both named '{name}'")
        self._params.update(other.items())

    def initialize(
        self,
        init: InitializerLike | None = None,
        ctx: Contexts | None = None,
        verbose: bool = False,
        force_reinit: bool = False,
    ) -> None:
        """Initialize every parameter.

        Args:
            init: For parameters with no initializer of their own. `Uniform()` by default.
            ctx: The context or contexts to keep copies on. The current context by default.
            verbose: Log each initialization.
            force_reinit: Replace existing values too.
        """
        default_init = initializer.create(init or initializer.Uniform())
        if verbose:
            default_init.set_verbosity(verbose=True)
        for param in self.values():
            param.initialize(None, ctx, default_init, force_reinit=force_reinit)

    def zero_grad(self) -> None:
        """Set every gradient to zero."""
        for param in self.values():
            param.zero_grad()

    def reset_ctx(self, ctx: Contexts) -> None:
        """Move every parameter to the context or contexts `ctx`."""
        for param in self.values():
            param.reset_ctx(ctx)

    def list_ctx(self) -> list[Context]:
        """Return every context that holds one of the parameters."""
        return list(dict.fromkeys(ctx for param in self.values() for ctx in param.list_ctx()))

    def setattr(self, name: str, value: Any) -> None:
        """Set the attribute `name`, such as 'grad_req' or 'lr_mult', on every parameter."""
        for param in self.values():
            setattr(param, name, value)

    def save(self, filename: FilePath, strip_prefix: str = "") -> None:
        """Write the values to `filename` under their full names, less `strip_prefix`."""
        for param in self.values():
            if not param.name.startswith(strip_prefix):
                raise ValueError(f"Parameter '{param.name}' lacks the prefix '{strip_prefix}'")
        arrays = {p.name.removeprefix(strip_prefix): p._reduce() for p in self.values()}
        nd.save(os.fspath(filename), arrays)

    def load(
        self,
        filename: FilePath,
        ctx: Contexts | None = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        restore_prefix: str = "",
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Read `filename`, written by `save` or `export`. The options are those of `load_dict`."""
        self.load_dict(
            read_arrays(filename),
            ctx,
            allow_missing,
            ignore_extra,
            restore_prefix,
            filename=filename,
            cast_dtype=cast_dtype,
            dtype_source=dtype_source,
        )

    def load_dict(
        self,
        param_dict: Mapping[str, NDArray],
        ctx: Contexts | None = None,
        allow_missing: bool = False,
        ignore_extra: bool = False,
        restore_prefix: str = "",
        filename: FilePath | None = None,
        cast_dtype: bool = False,
        dtype_source: str = "current",
    ) -> None:
        """Set the parameters from arrays. Nothing changes unless all of them fit.

        Args:
            param_dict: Arrays by parameter name. A leading 'arg:' or 'aux:' is dropped.
            ctx: Where to put parameters that are not initialized. The CPU by default.
            allow_missing: Accept parameters that get no array.
            ignore_extra: Accept arrays that match no parameter.
            restore_prefix: Put before each key.
            filename: Where the arrays came from, for error messages.
            cast_dtype: Accept arrays of another dtype than their parameter's.
            dtype_source: Which dtype then wins: 'current' or 'saved'.
        """
        arrays = {restore_prefix + without_role(key): array for key, array in param_dict.items()}
        source = "param_dict" if filename is None else f"The file {filename}"
        load_arrays(
            self._params, arrays, source, ctx, allow_missing, ignore_extra, cast_dtype, dtype_source
        )


def _reconcile(param: Parameter, attribute: str, wanted: Any) -> None:
    """Hold an existing parameter to one constructor argument of its second user."""
    if attribute in ("allow_deferred_init", "differentiable"):
        return
    existing = getattr(param, f"_{attribute}" if attribute.endswith("stype") else attribute)
    if existing is None or attribute == "shape":
        setattr(param, attribute, wanted)
        return
    require(
        np.dtype(existing) == np.dtype(wanted) if attribute == "dtype" else existing == wanted,
        f"Parameter '{param.name}' exists with {attribute}={existing}, not {wanted}",
    )
