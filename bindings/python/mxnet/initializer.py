"""Starting values for parameters, also reachable as `mx.init`."""

import json
import logging
import math
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Self

import numpy as np

from . import ndarray as nd
from . import random, registry
from ._recurrent.packing import Packing
from .ndarray import NDArray

_log = logging.getLogger(__name__)

# Which method fills a parameter, by the end of its name.
_SUFFIX_METHODS = {
    "weight": "_init_weight",
    "bias": "_init_bias",
    "gamma": "_init_gamma",
    "beta": "_init_beta",
    "min": "_init_zero",
    "max": "_init_one",
    "weight_quantize": "_init_quantized_weight",
    "bias_quantize": "_init_quantized_bias",
}
# A plain string carries no `__init__` attribute, so more has to be read from the name.
_PLAIN_PREFIX_METHODS = {"upsampling": "_init_bilinear", "stn_loc": "_init_localization"}
_PLAIN_SUFFIX_METHODS = _SUFFIX_METHODS | {
    "moving_mean": "_init_zero",
    "moving_var": "_init_one",
    "moving_inv_var": "_init_zero",
    "moving_avg": "_init_zero",
}


class InitDesc(str):
    """A parameter's name, together with what an initializer may want to know about it.

    Args:
        name: The parameter's name.
        attrs: Its symbol attributes. `__init__` describes an initializer that takes precedence.
        global_init: The initializer of the whole model, for use as a fallback.
    """

    attrs: Mapping[str, Any]
    global_init: "Initializer | None"

    def __new__(
        cls,
        name: str,
        attrs: Mapping[str, Any] | None = None,
        global_init: "Initializer | None" = None,
    ) -> Self:
        desc = super().__new__(cls, name)
        desc.attrs = attrs or {}
        desc.global_init = global_init
        return desc


class Initializer:
    """Base of initializers. A subclass defines `_init_weight(name, arr)`, which fills `arr`.

    That method serves names that end in "weight". Biases and betas start at 0, gammas at 1.
    A subclass passes its constructor's arguments on as `kwargs`, which `dumps` writes out.
    """

    def __init__(self, **kwargs: Any) -> None:
        self._kwargs = kwargs
        self._verbose = False
        self._print_func: Callable[[NDArray], Any] | None = None

    def set_verbosity(
        self, verbose: bool = False, print_func: Callable[[NDArray], Any] | None = None
    ) -> Self:
        """If `verbose`, log `print_func` of each array filled (by default its root mean square)."""
        self._verbose = verbose
        self._print_func = print_func or _root_mean_square
        return self

    def dumps(self) -> str:
        """Return JSON text from which `create` builds an equal initializer."""
        return json.dumps([type(self).__name__.lower(), self._plain_kwargs()])

    def __call__(self, desc: str, arr: NDArray) -> None:
        """Fill `arr`, the parameter that `desc` (an `InitDesc` or a name) describes."""
        if not isinstance(desc, InitDesc):
            self._legacy_init(desc, arr)
            return
        if desc.global_init is None:
            desc.global_init = self
        if own := desc.attrs.get("__init__"):
            create(own)._init_weight(desc, arr)
            self._verbose_print(desc, own, arr)
        else:
            self._init_by_suffix(desc, arr, _SUFFIX_METHODS)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Initializer):
            return NotImplemented
        return type(self) is type(other) and self._plain_kwargs() == other._plain_kwargs()

    def _plain_kwargs(self) -> dict[str, Any]:
        """The arguments with arrays as lists. That is slow, so it is done once and on demand."""
        self._kwargs = {name: _to_plain(value) for name, value in self._kwargs.items()}
        return self._kwargs

    def _legacy_init(self, name: str, arr: NDArray) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a parameter's name is a string or an InitDesc, not {name!r}")
        if not isinstance(arr, NDArray):
            raise TypeError(f"{name} must be an NDArray, not {type(arr).__name__}")
        warnings.warn("pass an InitDesc in place of a name", DeprecationWarning, stacklevel=3)
        for prefix, method in _PLAIN_PREFIX_METHODS.items():
            if name.startswith(prefix):
                getattr(self, method)(name, arr)
                return
        self._init_by_suffix(name, arr, _PLAIN_SUFFIX_METHODS)

    def _init_by_suffix(self, name: str, arr: NDArray, methods: Mapping[str, str]) -> None:
        for suffix, method in methods.items():
            if name.endswith(suffix):
                getattr(self, method)(name, arr)
                self._verbose_print(name, suffix, arr)
                return
        self._init_default(name, arr)

    def _verbose_print(self, desc: str, init: Any, arr: NDArray) -> None:
        if self._verbose and self._print_func:
            _log.info("%s starts as %s: %s", desc, init, self._print_func(arr))

    def _init_weight(self, name: str, arr: NDArray) -> None:
        raise NotImplementedError(f"{type(self).__name__} does not define _init_weight")

    def _init_default(self, name: str, arr: NDArray) -> None:
        raise ValueError(
            f"cannot tell how to initialize {name!r}: give it an initializer of its own, "
            f"or a name that ends in one of {', '.join(_SUFFIX_METHODS)}"
        )

    def _init_zero(self, name: str, arr: NDArray) -> None:
        arr[:] = 0

    def _init_one(self, name: str, arr: NDArray) -> None:
        arr[:] = 1

    _init_bias = _init_beta = _init_quantized_bias = _init_zero
    _init_gamma = _init_one

    def _init_quantized_weight(self, name: str, arr: NDArray) -> None:
        arr[:] = random.randint(-127, 127, shape=arr.shape, ctx=arr.context).astype(arr.dtype)

    def _init_localization(self, name: str, arr: NDArray) -> None:
        """Make a spatial transformer start as the identity."""
        if name.endswith("weight"):
            self._init_zero(name, arr)
        elif name.endswith("bias"):
            self._init_loc_bias(name, arr)
        else:
            self._init_by_suffix(name, arr, _PLAIN_SUFFIX_METHODS)

    def _init_loc_bias(self, name: str, arr: NDArray) -> None:
        if arr.shape != (6,):
            raise AssertionError(f"{name} must hold a 2x3 affine map, but has shape {arr.shape}")
        arr[:] = np.eye(2, 3).ravel()

    def _init_bilinear(self, name: str, arr: NDArray) -> None:
        if arr.ndim != 4:
            raise ValueError(f"a bilinear kernel has 4 axes, but {name} has shape {arr.shape}")
        height, width = arr.shape[2:]
        factor = (width + 1) // 2
        center = factor - 0.5 if factor % 2 == 0 else factor - 1
        rows, columns = (1 - abs(np.arange(size) - center) / factor for size in (height, width))
        arr[:] = np.tile(np.outer(rows, columns), (*arr.shape[:2], 1, 1))


register = registry.get_register_func(Initializer, "initializer")
alias = registry.get_alias_func(Initializer, "initializer")
create = registry.get_create_func(Initializer, "initializer")


class Load:
    """Copies saved values into the parameters of the same name.

    Args:
        param: Arrays by name, or the path of a file of them. "arg:" and "aux:" are dropped.
        default_init: The initializer for other names, which are an error without it.
        verbose: Log where each parameter's value came from.
    """

    def __init__(
        self,
        param: str | Mapping[str, NDArray],
        default_init: Callable[[str, NDArray], None] | None = None,
        verbose: bool = False,
    ) -> None:
        saved = nd.load(param) if isinstance(param, str) else param
        if not isinstance(saved, Mapping):
            raise AssertionError(f"Load needs arrays with names, not a {type(saved).__name__}")
        self.param = {re.sub("^(arg|aux):", "", name): value for name, value in saved.items()}
        self.default_init = default_init
        self.verbose = verbose

    def __call__(self, name: str, arr: NDArray) -> None:
        """Fill `arr`, the parameter called `name`."""
        saved = self.param.get(name)
        if saved is None:
            if self.default_init is None:
                raise AssertionError(f"{name} has no saved value, and there is no default_init")
            self.default_init(name, arr)
        elif saved.shape != arr.shape:
            raise AssertionError(f"{name} has shape {arr.shape}, but was saved as {saved.shape}")
        else:
            arr[:] = saved
        if self.verbose:
            _log.info("%s starts from %s", name, "default_init" if saved is None else "its save")


class Mixed:
    """Gives a parameter to the first of `initializers` whose entry in `patterns` matches its name.

    The patterns are regular expressions, matched at the start of the name.
    """

    def __init__(
        self, patterns: Sequence[str], initializers: Sequence[Callable[[str, NDArray], None]]
    ) -> None:
        if len(patterns) != len(initializers):
            raise AssertionError(f"{len(patterns)} patterns for {len(initializers)} initializers")
        self.map = [(re.compile(p), init) for p, init in zip(patterns, initializers, strict=True)]

    def __call__(self, name: str, arr: NDArray) -> None:
        """Fill `arr`, the parameter called `name`."""
        for pattern, init in self.map:
            if pattern.match(name):
                init(name, arr)
                return
        raise ValueError(f"no pattern matches {name!r}; a last pattern '.*' would take the rest")


@register
@alias("zeros")
class Zero(Initializer):
    """Sets weights to 0."""

    def __init__(self) -> None:
        super().__init__()

    _init_weight = Initializer._init_zero


@register
@alias("ones")
class One(Initializer):
    """Sets weights to 1."""

    def __init__(self) -> None:
        super().__init__()

    _init_weight = Initializer._init_one


@register
class Constant(Initializer):
    """Sets weights to `value`: a number, or an array or list that broadcasts to their shape."""

    def __init__(self, value: Any) -> None:
        super().__init__(value=value)
        self.value = value

    def _init_weight(self, name: str, arr: NDArray) -> None:
        arr[:] = self.value


@register
class Uniform(Initializer):
    """Draws weights evenly between `-scale` and `scale`."""

    def __init__(self, scale: float = 0.07) -> None:
        super().__init__(scale=scale)
        self.scale = scale

    def _init_weight(self, name: str, arr: NDArray) -> None:
        _fill_uniform(arr, self.scale)


@register
class Normal(Initializer):
    """Draws weights from a normal distribution with mean 0 and standard deviation `sigma`."""

    def __init__(self, sigma: float = 0.01) -> None:
        super().__init__(sigma=sigma)
        self.sigma = sigma

    def _init_weight(self, name: str, arr: NDArray) -> None:
        _fill_normal(arr, self.sigma)


@register
class Orthogonal(Initializer):
    """Makes a weight, seen as a matrix with one row for each output, orthogonal.

    Args:
        scale: The length of each row, or of each column where there are fewer of those.
        rand_type: "uniform" or "normal": how the matrix to be orthogonalized is drawn.
    """

    def __init__(self, scale: float = 1.414, rand_type: str = "uniform") -> None:
        super().__init__(scale=scale, rand_type=rand_type)
        self.scale = scale
        self.rand_type = rand_type

    def _init_weight(self, name: str, arr: NDArray) -> None:
        fill = _choose("rand_type", self.rand_type, uniform=_fill_uniform, normal=_fill_normal)
        sample = nd.empty((arr.shape[0], math.prod(arr.shape[1:])))
        fill(sample, 1.0)
        left, _, right = np.linalg.svd(sample.asnumpy().astype(np.float64), full_matrices=False)
        basis = left if left.shape == sample.shape else right
        arr[:] = self.scale * basis.reshape(arr.shape)


@register
class Xavier(Initializer):
    """Draws weights at the scale sqrt(magnitude / fan), which keeps signals at a steady size.

    Args:
        rnd_type: With "uniform" the scale is the bound; with "gaussian", the standard deviation.
        factor_type: The fan is the inputs to a unit ("in"), its outputs ("out") or their mean
            ("avg"). A weight's axes are (outputs, inputs, kernel...).
        magnitude: The numerator of the scale.
    """

    def __init__(
        self, rnd_type: str = "uniform", factor_type: str = "avg", magnitude: float = 3
    ) -> None:
        super().__init__(rnd_type=rnd_type, factor_type=factor_type, magnitude=magnitude)
        self.rnd_type = rnd_type
        self.factor_type = factor_type
        self.magnitude = float(magnitude)

    def _init_weight(self, name: str, arr: NDArray) -> None:
        if arr.ndim < 2:
            raise ValueError(f"Xavier needs two or more axes, but {name} has shape {arr.shape}")
        outputs, inputs, *kernel = arr.shape
        units = {"in": inputs, "out": outputs, "avg": (inputs + outputs) / 2}
        fan = _choose("factor_type", self.factor_type, **units) * math.prod(kernel)
        fill = _choose("rnd_type", self.rnd_type, uniform=_fill_uniform, gaussian=_fill_normal)
        if arr.size:
            fill(arr, math.sqrt(self.magnitude / fan))


@register
class MSRAPrelu(Xavier):
    """He initialization, for rectifiers whose negative side has the given `slope`.

    `factor_type` is as in `Xavier`.
    """

    def __init__(self, factor_type: str = "avg", slope: float = 0.25) -> None:
        super().__init__("gaussian", factor_type, magnitude=2 / (1 + slope * slope))
        self._kwargs = {"factor_type": factor_type, "slope": slope}


@register
class Bilinear(Initializer):
    """Sets each 2-D kernel of a transposed convolution to bilinear interpolation."""

    def __init__(self) -> None:
        super().__init__()

    def _init_weight(self, name: str, arr: NDArray) -> None:
        self._init_bilinear(name, arr)


@register
class LSTMBias(Initializer):
    """Sets an LSTM's bias to 0, except for the forget gate's part, which gets `forget_bias`."""

    def __init__(self, forget_bias: float = 1.0) -> None:
        super().__init__(forget_bias=forget_bias)
        self.forget_bias = forget_bias

    def _init_weight(self, name: str, arr: NDArray) -> None:
        hidden = arr.shape[0] // 4  # the gates are input, forget, cell, output
        arr[:] = 0
        arr[hidden : 2 * hidden] = self.forget_bias


@register
class FusedRNN(Initializer):
    """Fills the packed parameters of the RNN operator, one gate's weight or bias at a time.

    Args:
        init: The initializer of the pieces, or its `dumps`. None takes that of the whole model.
        num_hidden: The operator's `state_size`.
        num_layers: Its number of layers.
        mode: Its mode.
        bidirectional: Whether it runs both ways.
        forget_bias: The value of an LSTM's two forget biases.
    """

    def __init__(
        self,
        init: Initializer | str | None,
        num_hidden: int,
        num_layers: int,
        mode: str,
        bidirectional: bool = False,
        forget_bias: float = 1.0,
    ) -> None:
        self._init = None if init is None else create(init)
        super().__init__(
            init=self._init and self._init.dumps(),
            num_hidden=num_hidden,
            num_layers=num_layers,
            mode=mode,
            bidirectional=bidirectional,
            forget_bias=forget_bias,
        )
        self._packing = Packing(mode, num_hidden, num_layers, bidirectional)
        self._forget_bias = forget_bias

    def _init_weight(self, name: str, arr: NDArray) -> None:
        fallback = getattr(name, "global_init", None)
        init = self._init or fallback
        if init is None or init is self:
            raise ValueError(
                f"FusedRNN has no initializer for the pieces of {name}: give it `init`"
            )
        for part, piece in self._packing.views(arr).items():
            if part.endswith("_f_bias"):
                piece[:] = self._forget_bias
            else:
                init(InitDesc(part, global_init=fallback), piece)


def _fill_uniform(arr: NDArray, bound: float) -> None:
    random.uniform(-bound, bound, shape=arr.shape, dtype=arr.dtype, ctx=arr.context, out=arr)


def _fill_normal(arr: NDArray, deviation: float) -> None:
    random.normal(0, deviation, shape=arr.shape, dtype=arr.dtype, ctx=arr.context, out=arr)


def _choose(argument: str, choice: str, **options: Any) -> Any:
    if choice not in options:
        raise ValueError(f"{argument} must be one of {', '.join(options)}, not {choice!r}")
    return options[choice]


def _root_mean_square(arr: NDArray) -> float:
    return math.sqrt(np.square(arr.asnumpy(), dtype=np.float64).mean())


def _to_plain(value: Any) -> Any:
    """Turn arrays and NumPy scalars into what JSON can hold."""
    if isinstance(value, NDArray):
        return value.asnumpy().tolist()
    if isinstance(value, (np.ndarray, np.generic)):
        return value.tolist()
    return value
