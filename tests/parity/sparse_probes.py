"""Work on sparse arrays that this library and MXNet 1.9.1 both run."""

import mxnet as mx
from mxnet import nd


def _stored(values, stype):
    return nd.array(values, dtype=values.dtype).tostype(stype)


def save(path, arrays):
    nd.save(path, [_stored(*each) for each in arrays])


def load(path):
    return [(each.asnumpy(), each.stype) for each in nd.load(path)]


def call(name, params, inputs):
    function = getattr(nd, name, None) or getattr(nd._internal, name, None)
    result = (function or getattr(nd.sparse, name))(*[_stored(*each) for each in inputs], **params)
    return result.asnumpy(), result.stype


def train(name, options, weight, gradients):
    """The weight after a step for each row_sparse gradient, and the pickled states."""
    updater, weight = (
        mx.optimizer.get_updater(mx.optimizer.create(name, **options)),
        _stored(*weight),
    )
    for gradient in gradients:
        updater(0, _stored(gradient, "row_sparse"), weight)
    return weight.asnumpy(), updater.get_states()


def state_in(states):
    updater = mx.optimizer.get_updater(mx.optimizer.SGD())
    updater.set_states(states)
    return updater.states[0].asnumpy(), updater.states[0].stype
