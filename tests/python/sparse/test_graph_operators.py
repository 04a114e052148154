"""The operators of spec/ops/graph.yaml, on csr graphs."""

from collections import Counter

import mxnet as mx
import numpy as np
import pytest
from mxnet import nd
from mxnet.ndarray import contrib
from sparse_samples import assert_holds, stored


def ids(*vertices):
    return nd.array(vertices, dtype="int64")


@pytest.fixture
def edges():
    return np.arange(1, 901).reshape(30, 30) * (np.random.rand(30, 30) < 0.3)


@pytest.mark.parametrize("room", [2, 6, 40])
def test_a_sample_is_a_walk_of_the_graph(edges, room):
    vertices, graph, layers = contrib.dgl_csr_neighbor_uniform_sample(
        stored(edges, "csr"), ids(7, 3, 7), num_hops=2, num_neighbor=3, max_num_vertices=room
    )
    count = vertices[-1].asscalar()
    reached, depth, rows = vertices.asnumpy()[:count], layers.asnumpy()[:count], graph.asnumpy()
    assert (np.diff(reached) > 0).all() and reached[depth == 0].tolist() == [3, 7]
    assert (rows[:count] == edges[reached] * (rows[:count] > 0)).all() and not rows[count:].any()
    chosen, allowed = (
        (rows[:count] > 0).sum(1),
        np.minimum((edges[reached] > 0).sum(1), 3) * (depth < 2),
    )
    assert (chosen == allowed).all() if room == 40 else (chosen <= allowed).all()
    for vertex, distance in zip(reached, depth, strict=True):
        assert distance == 0 or rows[:count][depth == distance - 1, vertex].any()
    _, mapping = contrib.dgl_graph_compact(graph, vertices, graph_sizes=count, return_mapping=True)
    assert_holds(mapping, rows[:count][:, reached], "csr")
    assert mapping.data.size == graph.data.size


def test_neighbours_follow_their_weights():
    star = stored(np.array([[0, 1, 2, 3], [0] * 4, [0] * 4, [0] * 4]), "csr")
    outputs = contrib.dgl_csr_neighbor_non_uniform_sample(
        star, nd.array([1, 1, 3, 0]), *[ids(0)] * 2000, num_neighbor=1, max_num_vertices=2
    )
    counts = Counter(each[1].asscalar() for each in outputs[:2000])
    assert counts[3] == 0 and abs(counts[2] - 1500) < 5 * np.sqrt(2000 * 3 / 16)


def test_subgraphs_and_edge_ids(edges):
    graph, some = stored(edges, "csr"), [2, 5, 6, 20, 29]
    numbered, mapping = contrib.dgl_subgraph(graph, ids(*some), return_mapping=True)
    assert_holds(mapping, edges[np.ix_(some, some)], "csr")
    assert numbered.data.asnumpy().tolist() == list(range(mapping.data.size))
    u, v = np.random.randint(0, 30, (2, 50))
    found = contrib.edge_id(graph, nd.array(u), nd.array(v))
    assert_holds(found, np.where(edges[u, v], edges[u, v], -1), "default")
    assert_holds(contrib.dgl_adjacency(graph), edges > 0, "csr")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda g: contrib.dgl_subgraph(g, ids(2, 1), return_mapping=False), "1 follows 2"),
        (lambda g: contrib.dgl_subgraph(g, ids(30), return_mapping=False), "index 30"),
        (lambda g: contrib.dgl_csr_neighbor_uniform_sample(g, ids(-1)), "no vertex -1"),
        (
            lambda g: contrib.dgl_csr_neighbor_uniform_sample(g, ids(1, 2), max_num_vertices=1),
            "seeds",
        ),
        (lambda g: contrib.dgl_csr_neighbor_non_uniform_sample(g, ids(1), ids(0)), "1 weights"),
        (lambda g: contrib.dgl_graph_compact(g, ids(1), graph_sizes=2, return_mapping=False), "2"),
        (lambda g: contrib.edge_id(g, ids(0), ids(30)).asnumpy(), "index 30"),
    ],
)
def test_refusals(edges, call, words):
    with pytest.raises(mx.MXNetError, match=words):
        call(stored(edges, "csr"))
