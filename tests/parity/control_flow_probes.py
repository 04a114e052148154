"""Graphs with control flow, which either library builds and runs."""

import mxnet as mx


def graph_text(conditional):
    x, w = mx.sym.var("x"), mx.sym.var("w")
    gain = w.tanh()

    def body(row, states):
        state = mx.sym.FullyConnected(row, num_hidden=2, name="fc") + states[0] * gain
        return [state, row], [state]

    (totals, rows), (last,) = mx.sym.contrib.foreach(body, x, [w * 2])
    if not conditional:
        return mx.sym.Group([totals, rows, last]).tojson()
    steps, (_, grown) = mx.sym.contrib.while_loop(
        lambda count, _: count < 3,
        lambda count, value: (value * gain, [count + 1, value + last]),
        [w.sum() * 0, w],
        max_iterations=3,
    )
    chosen = mx.sym.contrib.cond(x.sum() > 0, lambda: grown * w, lambda: last - w)
    return mx.sym.Group([totals, rows, steps, chosen]).tojson()


def run(text, values, differentiates):
    graph = mx.sym.load_json(text)
    arrays = {name: mx.nd.array(each) for name, each in values.items()}
    gradients = {name: each.zeros_like() for name, each in arrays.items() if differentiates}
    executor = graph.bind(mx.cpu(), arrays, gradients or None)
    outputs = executor.forward(differentiates)
    if differentiates:
        executor.backward([each.ones_like() for each in outputs])
    return [each.asnumpy() for each in (*outputs, *gradients.values())]
