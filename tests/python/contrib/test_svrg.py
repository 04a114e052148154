"""SVRGModule, against the same steps in NumPy."""

import mxnet as mx
import numpy as np
import pytest
from mxnet.contrib.svrg_optimization.svrg_module import SVRGModule

NETWORK = mx.sym.LinearRegressionOutput(
    mx.sym.FullyConnected(mx.sym.var("data"), num_hidden=1, no_bias=True, name="fc"), name="softmax"
)


@pytest.mark.parametrize("devices", [1, 2])
def test_fit_takes_variance_reduced_steps(devices):
    x, y = np.random.rand(8, 3), np.random.rand(8)
    module = SVRGModule(NETWORK, context=[mx.cpu(i) for i in range(devices)], update_freq=2)
    options = {"optimizer_params": {"learning_rate": 0.3}, "initializer": mx.init.Zero()}
    module.fit(mx.io.NDArrayIter(x, y, 4), eval_metric="mse", num_epoch=3, **options)

    def gradient(weight, rows):
        return (x[rows] @ weight - y[rows]) @ x[rows] / len(y[rows])

    weight = np.zeros(3)
    for epoch in range(3):
        if epoch % 2 == 0:
            snapshot, mean = weight, gradient(weight, slice(8))
        for rows in (slice(4), slice(4, 8)):
            weight = weight - 0.3 * (gradient(weight, rows) - gradient(snapshot, rows) + mean)
    np.testing.assert_allclose(module.get_params()[0]["fc_weight"].asnumpy()[0], weight, rtol=1e-4)


def test_bad_settings_are_refused():
    with pytest.raises(TypeError, match="update_freq"):
        SVRGModule(NETWORK)
    with pytest.raises(ValueError, match="update_freq"):
        SVRGModule(NETWORK, update_freq=0)
    with pytest.raises(AssertionError, match="grad_req"):
        SVRGModule(NETWORK, update_freq=1).bind([("data", (4, 3))], grad_req="add")
