"""Graphs with control flow, which either library builds and runs."""

import mxnet as mx


def graph_text():
    x, w = mx.sym.var("x"), mx.sym.var("w")
    gain = w.tanh()

    def body(row, states):
        state = mx.sym.FullyConnected(row, num_hidden=2, name="fc") + states[0] * gain
        return [state, row], [state]

    (totals, rows), (last,) = mx.sym.contrib.foreach(body, x, [w * 2])
    steps, (_, grown) = mx.sym.contrib.while_loop(
        lambda count, _: count < 3,
        lambda count, value: (value * gain, [count + 1, value + last]),
        [w.sum() * 0, w],
        max_iterations=3,
    )
    chosen = mx.sym.contrib.cond(x.sum() > 0, lambda: grown * w, lambda: last - w)
    return mx.sym.Group([totals, rows, steps, chosen]).tojson()


def run(text, values):
    graph = mx.sym.load_json(text)
    executor = graph.simple_bind(mx.cpu(), **{name: each.shape for name, each in values.items()})
    outputs = executor.forward(True, **{name: mx.nd.array(each) for name, each in values.items()})
    executor.backward([each.ones_like() for each in outputs])
    return [each.asnumpy() for each in (*outputs, *map(executor.grad_dict.get, values))]
