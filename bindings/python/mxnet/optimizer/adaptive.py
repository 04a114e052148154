"""Optimizers that scale each element's step by the size of its past gradients."""

import math
from typing import Any

from .. import ndarray as nd
from ..ndarray import NDArray
from .base import Index, Optimizer, register, zeros_for


def _average_in(average: NDArray, value: NDArray, keep: float) -> None:
    """Move an exponential moving `average` towards `value`, in place."""
    average *= keep
    average += (1 - keep) * value


@register
class Adam(Optimizer):
    """Steps by the average gradient over the root of the average squared gradient.

    Args:
        learning_rate: The step size.
        beta1: The weight of the past in the average gradient.
        beta2: The same, for the squared gradient.
        epsilon: Added to the root, before the correction for the averages' start at zero.
        lazy_update: Leave alone the rows that a row-sparse gradient lacks.
        kwargs: The other arguments of `Optimizer`.
    """

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        lazy_update: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon
        self.lazy_update = lazy_update

    def create_state(self, index: Index, weight: NDArray) -> Any:
        return zeros_for(weight, self.lazy_update), zeros_for(weight, self.lazy_update)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: Any) -> None:
        lr, wd, step = self._begin_step(index)
        mean, variance = state
        nd.adam_update(
            weight,
            grad,
            mean,
            variance,
            lr=lr * math.sqrt(1 - self.beta2**step) / (1 - self.beta1**step),
            beta1=self.beta1,
            beta2=self.beta2,
            epsilon=self.epsilon,
            wd=wd,
            lazy_update=self.lazy_update,
            out=weight,
            **self._gradient_options(),
        )


@register
class Adamax(Optimizer):
    """Adam with a fading maximum of the gradient's size in place of the root mean square.

    Args:
        learning_rate: The step size.
        beta1: The weight of the past in the average gradient.
        beta2: The share of the maximum that is left after a step.
        kwargs: The other arguments of `Optimizer`.
    """

    def __init__(
        self, learning_rate: float = 0.002, beta1: float = 0.9, beta2: float = 0.999, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta1, self.beta2 = beta1, beta2

    def create_state(self, index: Index, weight: NDArray) -> Any:
        return zeros_for(weight), zeros_for(weight)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: Any) -> None:
        lr, wd, step = self._begin_step(index)
        mean, peak = state
        grad = self._clipped(grad * self.rescale_grad + wd * weight)
        _average_in(mean, grad, self.beta1)
        peak[:] = nd.maximum(self.beta2 * peak, nd.abs(grad))
        # An element whose gradient has always been 0 stays where it is, where 0 / 0 would ruin it.
        weight -= lr / (1 - self.beta1**step) * mean / (peak + (peak == 0))


@register
class Nadam(Optimizer):
    """Adam with Nesterov momentum, which grows from half of `beta1` to all of it.

    Args:
        learning_rate: The step size.
        beta1: The weight of the past in the average gradient.
        beta2: The same, for the squared gradient.
        epsilon: Added to the root in the denominator.
        schedule_decay: How fast the momentum grows.
        kwargs: The other arguments of `Optimizer`.
    """

    def __init__(
        self,
        learning_rate: float = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        schedule_decay: float = 0.004,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon
        self.schedule_decay = schedule_decay
        self.m_schedule = 1.0  # the product of the momenta so far; as in MXNet, over all weights

    def create_state(self, index: Index, weight: NDArray) -> Any:
        return zeros_for(weight), zeros_for(weight)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: Any) -> None:
        lr, wd, step = self._begin_step(index)
        mean, variance = state
        grad = self._clipped(grad * self.rescale_grad + wd * weight)
        _average_in(mean, grad, self.beta1)
        _average_in(variance, grad * grad, self.beta2)

        momentum, next_momentum = self._momentum_at(step), self._momentum_at(step + 1)
        self.m_schedule *= momentum
        grad_share = (1 - momentum) / (1 - self.m_schedule)
        mean_share = next_momentum / (1 - self.m_schedule * next_momentum)
        spread = nd.sqrt(variance / (1 - self.beta2**step)) + self.epsilon
        weight -= lr * (grad_share * grad + mean_share * mean) / spread

    def _momentum_at(self, step: int) -> float:
        return self.beta1 * (1 - 0.96 ** (step * self.schedule_decay) / 2)


@register
class AdaGrad(Optimizer):
    """Divides the gradient by the root of the sum of all its squares so far.

    Args:
        eps: Added under the root.
        kwargs: The arguments of `Optimizer`.
    """

    def __init__(self, eps: float = 1e-7, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.float_stable_eps = eps

    def create_state(self, index: Index, weight: NDArray) -> Any:
        return zeros_for(weight, lazy=True)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: Any) -> None:
        lr, wd, _ = self._begin_step(index)
        if grad.stype == "row_sparse" and not wd:
            options: dict[str, Any] = {"epsilon": self.float_stable_eps, **self._gradient_options()}
            nd.sparse.adagrad_update(weight, grad, state, lr=lr, out=weight, **options)
            return
        grad = self._clipped(grad * self.rescale_grad)
        state += grad * grad
        scaled = grad / nd.sqrt(state + self.float_stable_eps)
        nd.sgd_update(weight, scaled, lr=lr, wd=wd, out=weight)


@register
class AdaDelta(Optimizer):
    """Scales the gradient by the ratio of recent steps to recent gradients.

    The method has no learning rate, so a step takes the share `wd` of the weight away.

    Args:
        rho: The weight of the past in both averages of squares.
        epsilon: Added under both roots.
        kwargs: The arguments of `Optimizer`.
    """

    def __init__(self, rho: float = 0.9, epsilon: float = 1e-5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rho, self.epsilon = rho, epsilon

    def create_state(self, index: Index, weight: NDArray) -> Any:
        return zeros_for(weight), zeros_for(weight)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: Any) -> None:
        _, wd, _ = self._begin_step(index)
        grad_squares, step_squares = state
        grad = self._clipped(grad * self.rescale_grad)
        _average_in(grad_squares, grad * grad, self.rho)
        step = grad * nd.sqrt((step_squares + self.epsilon) / (grad_squares + self.epsilon))
        _average_in(step_squares, step * step, self.rho)
        weight -= step + wd * weight


@register
class RMSProp(Optimizer):
    """Divides the gradient by the root of its average square.

    Args:
        learning_rate: The step size.
        gamma1: The weight of the past in the averages.
        gamma2: The momentum of the centered form.
        epsilon: Added under the root.
        centered: Use Graves's form, which divides by the standard deviation and has momentum.
        clip_weights: Keep the weights within plus or minus this.
        kwargs: The other arguments of `Optimizer`.
    """

    def __init__(
        self,
        learning_rate: float = 0.001,
        gamma1: float = 0.9,
        gamma2: float = 0.9,
        epsilon: float = 1e-8,
        centered: bool = False,
        clip_weights: float | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.gamma1, self.gamma2, self.epsilon = gamma1, gamma2, epsilon
        self.centered = centered
        self.clip_weights = clip_weights

    def create_state(self, index: Index, weight: NDArray) -> Any:
        return tuple(zeros_for(weight) for _ in range(3 if self.centered else 1))

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: Any) -> None:
        lr, wd, _ = self._begin_step(index)
        options = self._gradient_options()
        options.update(lr=lr, wd=wd, gamma1=self.gamma1, epsilon=self.epsilon, out=weight)
        options.update(clip_weights=self.clip_weights or -1.0)
        if self.centered:
            square, mean, velocity = state
            options.update(gamma2=self.gamma2)
            nd.rmspropalex_update(weight, grad, square, mean, velocity, **options)
        else:
            nd.rmsprop_update(weight, grad, state[0], **options)


@register
class Ftrl(Optimizer):
    """Follow the regularized leader (proximal form), which sets many weights to exactly 0.

    Args:
        lamda1: The strength of the L1 penalty.
        learning_rate: The step size.
        beta: Added to the root of the summed squared gradients, to damp the first steps.
        kwargs: The other arguments of `Optimizer`.
    """

    def __init__(
        self, lamda1: float = 0.01, learning_rate: float = 0.1, beta: float = 1, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.lamda1, self.beta = lamda1, beta

    def create_state(self, index: Index, weight: NDArray) -> Any:
        return zeros_for(weight, lazy=True), zeros_for(weight, lazy=True)

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: Any) -> None:
        lr, wd, _ = self._begin_step(index)
        options = self._gradient_options()
        options.update(lr=lr, wd=wd, lamda1=self.lamda1, beta=self.beta)
        z, n = state
        nd.ftrl_update(weight, grad, z, n, out=weight, **options)


@register
class FTML(Optimizer):
    """Follow the moving leader: like `Ftrl`, with more weight on recent gradients.

    Args:
        beta1: The weight of the past in the average gradient.
        beta2: The same, for the squared gradient.
        epsilon: Added to the root in the denominator.
        kwargs: The arguments of `Optimizer`.
    """

    def __init__(
        self, beta1: float = 0.6, beta2: float = 0.999, epsilon: float = 1e-8, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.beta1, self.beta2, self.epsilon = beta1, beta2, epsilon

    def create_state(self, index: Index, weight: NDArray) -> Any:
        return tuple(zeros_for(weight) for _ in range(3))

    def update(self, index: Index, weight: NDArray, grad: NDArray, state: Any) -> None:
        lr, wd, step = self._begin_step(index)
        options = self._gradient_options()
        options["clip_grad"] = options.pop("clip_gradient")
        options.update(beta1=self.beta1, beta2=self.beta2, epsilon=self.epsilon)
        d, v, z = state
        nd.ftml_update(weight, grad, d, v, z, lr=lr, wd=wd, t=step, out=weight, **options)
