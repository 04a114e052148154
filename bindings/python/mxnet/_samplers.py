"""The functions that `nd.random` and `sym.random` share."""

from types import ModuleType
from typing import Any, ClassVar

from .base import _Null, numeric_types


class Samplers:
    """A subclass names the operators to call, and the type of their inputs."""

    operators: ClassVar[ModuleType]
    kind: ClassVar[type]

    @classmethod
    def _call(cls, operator: str, arguments: list[Any], options: dict[str, Any]) -> Any:
        given = {key: value for key, value in options.items() if value is not None}
        return getattr(cls.operators, operator)(*arguments, **given)

    @classmethod
    def _draw(cls, distribution: str, parameters: list[Any], ctx: Any, **options: Any) -> Any:
        """Samples for one set of numbers, or for each element of arrays or symbols."""
        if all(isinstance(each, numeric_types) for each in parameters):
            return cls._call(f"_random_{distribution}", parameters, options | {"ctx": ctx})
        if all(isinstance(each, cls.kind) for each in parameters):
            return cls._call(f"_sample_{distribution}", parameters, options)
        given = " and ".join(type(each).__name__ for each in parameters)
        raise ValueError(
            f"the parameters of {distribution} must be all numbers or all of type "
            f"{cls.kind.__name__}, not {given}"
        )

    @classmethod
    def uniform(
        cls,
        low: Any = 0,
        high: Any = 1,
        shape: Any = _Null,
        dtype: Any = _Null,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Uniform samples from `low` up to, but not including, `high`."""
        return cls._draw("uniform", [low, high], ctx, shape=shape, dtype=dtype, out=out, **kwargs)

    @classmethod
    def normal(
        cls,
        loc: Any = 0,
        scale: Any = 1,
        shape: Any = _Null,
        dtype: Any = _Null,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Normal samples with the mean `loc` and the standard deviation `scale`."""
        return cls._draw("normal", [loc, scale], ctx, shape=shape, dtype=dtype, out=out, **kwargs)

    @classmethod
    def exponential(
        cls,
        scale: Any = 1,
        shape: Any = _Null,
        dtype: Any = _Null,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Exponential samples with the mean `scale`."""
        return cls._draw(
            "exponential", [1.0 / scale], ctx, shape=shape, dtype=dtype, out=out, **kwargs
        )

    @classmethod
    def gamma(
        cls,
        alpha: Any = 1,
        beta: Any = 1,
        shape: Any = _Null,
        dtype: Any = _Null,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Gamma samples with the shape parameter `alpha` and the scale `beta`."""
        return cls._draw("gamma", [alpha, beta], ctx, shape=shape, dtype=dtype, out=out, **kwargs)

    @classmethod
    def poisson(
        cls,
        lam: Any = 1,
        shape: Any = _Null,
        dtype: Any = _Null,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Poisson samples with the mean `lam`."""
        return cls._draw("poisson", [lam], ctx, shape=shape, dtype=dtype, out=out, **kwargs)

    @classmethod
    def negative_binomial(
        cls,
        k: Any = 1,
        p: Any = 1,
        shape: Any = _Null,
        dtype: Any = _Null,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Counts of the failures before `k` successes, each of which has the chance `p`."""
        return cls._draw(
            "negative_binomial", [k, p], ctx, shape=shape, dtype=dtype, out=out, **kwargs
        )

    @classmethod
    def generalized_negative_binomial(
        cls,
        mu: Any = 1,
        alpha: Any = 1,
        shape: Any = _Null,
        dtype: Any = _Null,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Counts with the mean `mu` and the variance `mu + alpha * mu**2`."""
        return cls._draw(
            "generalized_negative_binomial",
            [mu, alpha],
            ctx,
            shape=shape,
            dtype=dtype,
            out=out,
            **kwargs,
        )

    @classmethod
    def randn(cls, *shape: int, **kwargs: Any) -> Any:
        """Normal samples, with the sizes as separate arguments. The keywords are `normal`'s."""
        return cls.normal(shape=shape or _Null, **kwargs)

    @classmethod
    def randint(
        cls,
        low: int,
        high: int,
        shape: Any = _Null,
        dtype: Any = _Null,
        ctx: Any = None,
        out: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Integers from `low` up to, but not including, `high`; int32 by default, or int64."""
        options = {"shape": shape, "dtype": dtype, "ctx": ctx, "out": out}
        return cls._call("_random_randint", [low, high], options | kwargs)

    @classmethod
    def shuffle(cls, data: Any, **kwargs: Any) -> Any:
        """A copy with the first axis in a random order. For an array, `out=data` works in place."""
        return cls._call("_shuffle", [data], kwargs)
