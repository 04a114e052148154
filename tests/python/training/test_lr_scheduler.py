import pytest
from mxnet.lr_scheduler import (
    CosineScheduler,
    FactorScheduler,
    LRScheduler,
    MultiFactorScheduler,
    PolyScheduler,
)


@pytest.mark.parametrize(
    ("scheduler", "rates"),
    [
        (FactorScheduler(2, 0.5, 0.2, base_lr=1), {0: 1, 2: 1, 3: 0.5, 5: 0.25, 7: 0.2, 99: 0.2}),
        (FactorScheduler(2, 0.5, base_lr=1), {9: 1 / 16}),
        (MultiFactorScheduler([2, 5], 0.1, base_lr=1), {2: 1, 3: 0.1, 5: 0.1, 6: 0.01, 99: 0.01}),
        (MultiFactorScheduler([2, 5], 0.1, base_lr=1), {6: 0.01}),
        (PolyScheduler(4, 5, pwr=2, final_lr=1), {0: 5, 2: 2, 4: 1, 9: 1}),
        (PolyScheduler(4, 5, final_lr=1), {9: 1}),
        (CosineScheduler(3, 5, final_lr=1), {0: 5, 1: 4, 2: 2, 3: 1, 9: 1}),
        (CosineScheduler(6, 4, warmup_steps=4, warmup_begin_lr=2), {0: 2, 2: 3, 4: 4, 5: 2}),
        (PolyScheduler(9, 4, 1, 0, 3, 2, "constant"), {0: 2, 2: 2, 3: 4, 6: 2}),
    ],
)
def test_rates(scheduler, rates):
    assert {update: scheduler(update) for update in rates} == pytest.approx(rates)


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: LRScheduler(warmup_steps=-1), "warmup_steps"),
        (lambda: LRScheduler(0.1, warmup_begin_lr=1), "warmup_begin_lr"),
        (lambda: LRScheduler(warmup_mode="steep"), "steep"),
        (lambda: FactorScheduler(0), "step"),
        (lambda: FactorScheduler(1, factor=2), "factor"),
        (lambda: MultiFactorScheduler([3, 3]), "increase"),
        (lambda: PolyScheduler(0), "max_update"),
    ],
)
def test_bad_arguments_are_named(build, cause):
    with pytest.raises(ValueError, match=cause):
        build()
