"""What `nd.random` and `sym.random` share: choosing the operator for a distribution."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any

from .base import _Null, numeric_types


@dataclass(frozen=True)
class Samplers:
    """The samplers among `operators`, whose inputs are of the type `kind`."""

    operators: ModuleType
    kind: type

    def draw(self, distribution: str, parameters: list[Any], **options: Any) -> Any:
        """Samples for one set of numbers, or for each element of arrays or symbols."""
        if all(isinstance(each, numeric_types) for each in parameters):
            return getattr(self.operators, f"_random_{distribution}")(*parameters, **options)
        if all(isinstance(each, self.kind) for each in parameters):
            options.pop("ctx", None)  # the samples are made where their parameters are
            return getattr(self.operators, f"_sample_{distribution}")(*parameters, **options)
        given = " and ".join(type(each).__name__ for each in parameters)
        raise ValueError(
            f"the parameters of {distribution} must be all numbers or all of type "
            f"{self.kind.__name__}, not {given}"
        )

    def randn(self, shape: tuple[int, ...], loc: Any = 0, scale: Any = 1, **options: Any) -> Any:
        return self.draw("normal", [loc, scale], shape=shape or _Null, **options)
