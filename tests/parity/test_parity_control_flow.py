"""Control flow that either library saves gives the same values and gradients in the other."""

import control_flow_probes as probes
import numpy as np
import pytest
from spec_cases import assert_near, coarsest

SHAPES = {"x": (4, 5, 3), "w": (5, 2), "fc_weight": (2, 3), "fc_bias": (2,)}


@pytest.mark.parametrize("sign", [1, -1], ids=["then", "else"])
def test_a_saved_graph(sides, sign):
    save, load = sides
    rng = np.random.default_rng(0)
    values = {name: sign * rng.uniform(0, 1, shape) for name, shape in SHAPES.items()}
    text = save(probes.graph_text)
    pairs = zip(load(probes.run, text, values), save(probes.run, text, values), strict=True)
    for index, pair in enumerate(pairs):
        assert_near(*pair, coarsest(["float32"]), f"result {index}")
