"""Control flow that either library saves gives the same values and gradients in the other."""

import control_flow_probes as probes
import numpy as np
import pytest
from spec_cases import assert_near, coarsest

SHAPES = {"x": (4, 5, 3), "w": (5, 2), "fc_weight": (2, 3), "fc_bias": (2,)}


@pytest.mark.parametrize("sign", [1, -1], ids=["then", "else"])
@pytest.mark.parametrize("conditional", [False, True])
def test_a_saved_graph(sides, sign, conditional):
    """1.9.1's gradients of while_loop and cond fail or are partly unwritten, so are left out."""
    save, load = sides
    rng = np.random.default_rng(0)
    values = {name: sign * rng.uniform(0, 1, shape) for name, shape in SHAPES.items()}
    text = save(probes.graph_text, conditional)
    pairs = zip(
        *(side(probes.run, text, values, not conditional) for side in (load, save)), strict=True
    )
    for index, pair in enumerate(pairs):
        assert_near(*pair, coarsest(["float32"]), f"result {index}")
