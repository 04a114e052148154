"""Normalization layers. Other keyword arguments are those of `Block`."""

from types import ModuleType
from typing import Any

from ..._dtypes import name_of
from .._common import DType, InitializerLike, Tensor
from ..block import HybridBlock
from ..parameter import Parameter, ParameterDict


class _Norm(HybridBlock):
    """Normalizes, then multiplies by `gamma` and adds `beta`. `_kwargs` holds the settings."""

    _kwargs: dict[str, Any]
    gamma: Parameter

    def _vector(
        self,
        name: str,
        size: int,
        init: InitializerLike,
        learned: bool,
        differentiable: bool = True,
    ) -> Parameter:
        return self.params.get(
            name,
            grad_req="write" if learned else "null",
            shape=(size,),
            init=init,
            allow_deferred_init=True,
            differentiable=differentiable,
        )

    def _shown_settings(self) -> dict[str, Any]:
        return {**self._kwargs, "in_channels": self.gamma.shape[0]}

    def __repr__(self) -> str:
        settings = ", ".join(f"{key}={value!r}" for key, value in self._shown_settings().items())
        return f"{type(self).__name__}({settings})"


class _BatchNorm(_Norm):
    def _operator(self, F: ModuleType) -> Any:
        return F.BatchNorm

    def __init__(
        self,
        axis: int = 1,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        use_global_stats: bool = False,
        beta_initializer: InitializerLike = "zeros",
        gamma_initializer: InitializerLike = "ones",
        running_mean_initializer: InitializerLike = "zeros",
        running_variance_initializer: InitializerLike = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {
            "axis": axis,
            "eps": epsilon,
            "momentum": momentum,
            "fix_gamma": not scale,
            "use_global_stats": use_global_stats,
        }
        if in_channels:
            self.in_channels = in_channels

        def vector(name: str, init: InitializerLike, learned: bool = False) -> Parameter:
            return self._vector(name, in_channels, init, learned, differentiable=learned)

        self.gamma = vector("gamma", gamma_initializer, learned=scale)
        self.beta = vector("beta", beta_initializer, learned=center)
        self.running_mean = vector("running_mean", running_mean_initializer)
        self.running_var = vector("running_var", running_variance_initializer)

    def _shown_settings(self) -> dict[str, Any]:
        return {**self._kwargs, "in_channels": self.gamma.shape[0] or None}

    def cast(self, dtype: DType) -> None:
        """Convert the parameters to `dtype`, or to float32 for 16 bits, which are too few."""
        super().cast("float32" if name_of(dtype) in ("float16", "bfloat16") else dtype)

    def hybrid_forward(
        self,
        F: ModuleType,
        x: Tensor,
        gamma: Tensor,
        beta: Tensor,
        running_mean: Tensor,
        running_var: Tensor,
    ) -> Tensor:
        normalize = self._operator(F)
        return normalize(x, gamma, beta, running_mean, running_var, name="fwd", **self._kwargs)


class BatchNorm(_BatchNorm):
    """Normalizes each channel by the batch's statistics in training, and by running ones after.

    Args:
        axis: The channel axis.
        momentum: The weight of the old value when the running statistics are updated.
        epsilon: Added to the variance.
        center: Learn the offset `beta`.
        scale: Learn the factor `gamma`. If false the factor is 1.
        use_global_stats: Use the running statistics in training too, and leave them unchanged.
        beta_initializer: Initializes `beta`.
        gamma_initializer: Initializes `gamma`.
        running_mean_initializer: Initializes `running_mean`.
        running_variance_initializer: Initializes `running_var`.
        in_channels: The number of channels, or 0 to take it from the first batch.
    """


class BatchNormReLU(_BatchNorm):
    """`BatchNorm`, with the same arguments, followed by a ReLU."""

    def _operator(self, F: ModuleType) -> Any:
        return F.contrib.BatchNormWithReLU


class InstanceNorm(_Norm):
    """Normalizes each channel of each sample over its spatial axes.

    The arguments are those of `BatchNorm`. A `gamma` that is not learned keeps its first value.
    """

    def __init__(
        self,
        axis: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = False,
        beta_initializer: InitializerLike = "zeros",
        gamma_initializer: InitializerLike = "ones",
        in_channels: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._kwargs = {"eps": epsilon, "axis": axis, "center": center, "scale": scale}
        self._axis, self._epsilon = axis, epsilon
        self.gamma = self._vector("gamma", in_channels, gamma_initializer, learned=scale)
        self.beta = self._vector("beta", in_channels, beta_initializer, learned=center)

    def _swap_channels(self, F: ModuleType, x: Tensor) -> Tensor:
        return x if self._axis == 1 else F.swapaxes(x, dim1=1, dim2=self._axis)

    def hybrid_forward(self, F: ModuleType, x: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
        y = F.InstanceNorm(self._swap_channels(F, x), gamma, beta, eps=self._epsilon, name="fwd")
        return self._swap_channels(F, y)


class LayerNorm(_Norm):
    """Normalizes along `axis`, whose size is `in_channels`.

    The other arguments are those of `BatchNorm`.
    """

    def __init__(
        self,
        axis: int = -1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: InitializerLike = "zeros",
        gamma_initializer: InitializerLike = "ones",
        in_channels: int = 0,
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._kwargs = {"eps": epsilon, "axis": axis, "center": center, "scale": scale}
        self._axis, self._epsilon = axis, epsilon
        self.gamma = self._vector("gamma", in_channels, gamma_initializer, learned=scale)
        self.beta = self._vector("beta", in_channels, beta_initializer, learned=center)

    def hybrid_forward(self, F: ModuleType, data: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
        return F.LayerNorm(data, gamma, beta, axis=self._axis, eps=self._epsilon)


class GroupNorm(_Norm):
    """Cuts axis 1 into `num_groups` groups, and normalizes each group of each sample.

    `gamma` and `beta` have one element for each group. The other arguments are `BatchNorm`'s.
    """

    def __init__(
        self,
        num_groups: int = 1,
        epsilon: float = 1e-5,
        center: bool = True,
        scale: bool = True,
        beta_initializer: InitializerLike = "zeros",
        gamma_initializer: InitializerLike = "ones",
        prefix: str | None = None,
        params: ParameterDict | None = None,
    ) -> None:
        super().__init__(prefix, params)
        self._kwargs = {"eps": epsilon, "num_groups": num_groups, "center": center, "scale": scale}
        self._num_groups, self._epsilon = num_groups, epsilon
        self.gamma = self._vector("gamma", num_groups, gamma_initializer, learned=scale)
        self.beta = self._vector("beta", num_groups, beta_initializer, learned=center)

    def _shown_settings(self) -> dict[str, Any]:
        return self._kwargs

    def hybrid_forward(self, F: ModuleType, data: Tensor, gamma: Tensor, beta: Tensor) -> Tensor:
        return F.GroupNorm(data, gamma, beta, num_groups=self._num_groups, eps=self._epsilon)
