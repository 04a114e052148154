# Operators on graphs, for the Deep Graph Library. A graph is a csr matrix: the element (u, v) is the
# id of the edge from vertex u to vertex v. A dense matrix is taken as the csr one of its non-zeros.

- name: _contrib_dgl_adjacency
  doc: The graph with 1 in place of each edge's id.
  inputs: [data]
  dtypes: {output: float32}
  compose: |
    graph = stored_as(data, "csr")
    with_values(graph, ones(stored_indices(graph).shape, float32))
  sparse: compose
  shape: same
  grad: none
  checks: &on_graphs {parity: MXNet 1.9.1 takes no dense graph., gradient: Graphs are not differentiated.}
  examples: [{data: [[0, 7], [5, 0]], gives: [[0, 1], [1, 0]]}]

- name: _contrib_edge_id
  doc: The id of the edge from each u to its v, or -1 where there is none.
  inputs: [data, u, v]
  dtypes: {u: any, v: any}
  accepts: numbers
  compose: |
    graph = stored_as(data, "csr")
    require(u.ndim == 1, f"u has shape {u.shape}, but must be a vector")
    keys = _checked_index(u, size=graph.shape[0]) * graph.shape[1] + _checked_index(v, size=graph.shape[1], axis=1)
    rows_or(stored_values(graph), _search(stored_keys(graph), keys), -1)
  sparse: compose
  deduce: {u: v.shape, v: u.shape}
  grad: none
  checks: *on_graphs
  examples: [{data: [[0, 7], [5, 0]], u: [0, 1], v: [1, 1], gives: [7, -1]}]

- function: "as_vertices(data: tensor) -> tensor"
  doc: Numbers of vertices, as an int64 vector.
  body: cast_to(view(dense(data), [data.size]), int64)

- function: "among(graph: tensor, rows: tensor, vertices: tensor) -> tensor"
  doc: Some rows of a graph, with just the edges that end at the ascending vertices, numbered by their places.
  body: |
    part, count = csr_part(stored_as(graph, "csr"), rows, 0, graph.shape[1]), vertices.size
    ends = _search(vertices, stored_indices(part), verify=True)
    places, starts = _csr_select(stored_indptr(part), ends, iota(count, int64), begin=0, count=count)
    assembled(cast_to(rows_at(stored_values(part), places), int64), rows_at(ends, places), starts, [count, count])

- function: "renumbered(graphs: tensors, return_mapping: bool) -> tensors"
  doc: The graphs with their edges numbered from 0, and then, with return_mapping, as they are.
  body: |
    numbered = [with_values(graph, iota(stored_indices(graph).size, int64)) for graph in graphs]
    numbered + graphs if return_mapping else numbered

- name: _contrib_dgl_subgraph
  doc: >
    Takes a graph and then ascending lists of vertices. Gives for each list the graph among those
    vertices, with vertices and edges numbered from 0.
  inputs: [graph, "*data"]
  params:
    num_args: int in 2.. | The number of inputs.
    return_mapping: &return_mapping bool | Then also give each graph with the edges' original ids.
  count: num_args
  num_outputs: max(num_args - 1, 1) * (1 + return_mapping)
  dtypes: {graph: any, data: any, output: int64}
  compose: renumbered([among(graph, as_vertices(each), as_vertices(each)) for each in data], return_mapping)
  sparse: compose
  grad: none
  checks: *on_graphs
  examples:
    - {graph: [[0, 7, 8], [5, 0, 0], [6, 9, 0]], data: [[0, 2]], return_mapping: true, gives: [[[0, 0], [1, 0]], [[0, 8], [6, 0]]]}

- name: _contrib_dgl_graph_compact
  doc: >
    Takes graphs from a neighbour sampler and then their vertices. Gives each graph without its unused
    rows and columns, with vertices and edges numbered from 0.
  inputs: ["*graph_data"]
  params:
    num_args: int in 2.. | The number of inputs.
    return_mapping: *return_mapping
    graph_sizes: ints in 0.. | The number of vertices of each graph.
  count: num_args
  num_outputs: max(num_args // 2, 1) * (1 + return_mapping)
  dtypes: {graph_data: any, output: int64}
  compose: |
    count = len(graph_sizes)
    require(num_args == 2 * count, f"{count} graph_sizes need as many graphs and lists of vertices, not {num_args} inputs")
    vertices = [slab(as_vertices(graph_data[count + k]), 0, 0, graph_sizes[k]) for k in range(count)]
    renumbered([among(graph_data[k], iota(graph_sizes[k], int64), vertices[k]) for k in range(count)], return_mapping)
  sparse: compose
  grad: none
  checks: *on_graphs
  examples:
    - {graph_data: [[[0, 0, 8], [6, 0, 0], [0, 0, 0]], [0, 2, 0, 2]], graph_sizes: [2], return_mapping: true, gives: [[[0, 0], [1, 0]], [[0, 8], [6, 0]]]}

- name: _sample_neighbors
  doc: >
    Walks a graph's parts breadth first. Gives the vertices and the layers as the samplers do, and
    the places of the chosen edges with their indptr.
  private: true
  inputs: [indptr, indices, seeds, weights if weighted]
  outputs: [vertices, layers, places, starts]
  params:
    weighted: bool | Choose neighbours in proportion to their weights.
    hops: int in 0.. | How far to walk from the seeds.
    neighbors: int in 0.. | The most edges to choose from one vertex.
    room: int in 1.. | The most vertices.
  dtypes: {indptr: int64, indices: int64, seeds: int64, weights: float64, vertices: int64, layers: int64, places: int64, starts: int64}
  kernel: ref.sample_neighbors
  random: true
  dynamic: true
  shape: "[room + 1], [room], [indices.size], [room + 1]"
  grad: none
  examples:
    - {indptr: [0, 1, 2], indices: [1, 0], seeds: [1], weighted: false, hops: 1, neighbors: 2, room: 2, gives: [[0, 1, 2], [1, 0], [1], [0, 0, 1]]}

- function: "sampled_graphs(data: tensor, weights: tensor, seeds: tensors, hops: int, neighbors: int, room: int) -> tensors"
  doc: The outputs of a neighbour sampler. The weights may be None.
  body: |
    graph = stored_as(data, "csr")
    require(graph.shape[0] == graph.shape[1], f"a graph must be square, unlike {graph.shape}")
    ends, precise = stored_indices(graph), None if weights is None else cast_to(weights, float64)
    listed, graphs, chances, layered = seeds[:0], seeds[:0], seeds[:0], seeds[:0]
    for each in seeds:
        vertices, layers, places, starts = _sample_neighbors(stored_indptr(graph), ends, as_vertices(each), precise, weighted=weights is not None, hops=hops, neighbors=neighbors, room=room)
        ids = cast_to(rows_at(stored_values(graph), places), int64)
        graphs += [assembled(ids, rows_at(ends, places), starts, [room, graph.shape[1]])]
        listed, layered = listed + [vertices], layered + [layers]
        if weights is not None:
            used = iota(room, int64) < slab(vertices, 0, room, 1)
            chances += [rows_or(cast_to(weights, float32), slab(vertices, 0, 0, room) if used else -1, 0)]
    listed + graphs + chances + layered

- name: _contrib_dgl_csr_neighbor_uniform_sample
  doc: |
    Takes a graph and then lists of seed vertices. From each list it walks breadth first, along edges
    chosen at random. It gives, each for all the lists in turn: the vertices reached, ascending, in
    max_num_vertices places that are followed by their number; a graph whose row k has the chosen
    edges of the k-th of those; and their distances from the seeds. Unused places hold 0.
  inputs: [csr_matrix, "*seed_arrays"]
  params: &walk
    num_args: int in 2.. | The number of inputs.
    num_hops: int in 0.. = 1 | How far to walk from the seeds.
    num_neighbor: int in 0.. = 2 | The most edges to choose from one vertex.
    max_num_vertices: int in 1.. = 100 | The most vertices. An edge to one that finds no place is left out.
  count: num_args
  num_outputs: 3 * max(num_args - 1, 1)
  dtypes: {csr_matrix: any, seed_arrays: any, output: int64}
  compose: sampled_graphs(csr_matrix, None, seed_arrays, num_hops, num_neighbor, max_num_vertices)
  sparse: compose
  grad: none
  checks: *on_graphs
  examples:
    - {csr_matrix: [[0, 7], [5, 0]], seed_arrays: [[1]], max_num_vertices: 2, gives: [[0, 1, 2], [[0, 0], [5, 0]], [1, 0]]}

- name: _contrib_dgl_csr_neighbor_non_uniform_sample
  doc: |
    The same as dgl_csr_neighbor_uniform_sample, with a weight for each vertex as the second input.
    Neighbours are chosen in proportion to those, and the weights of the vertices reached come before
    the distances.
  inputs: [csr_matrix, probability, "*seed_arrays"]
  params:
    <<: *walk
    num_args: int in 3.. | The number of inputs.
  count: num_args
  num_outputs: 4 * max(num_args - 2, 1)
  dtypes: {csr_matrix: any, probability: any, seed_arrays: any, output: any}
  compose: |
    weights = view(dense(probability), [probability.size])
    sampled_graphs(csr_matrix, weights, seed_arrays, num_hops, num_neighbor, max_num_vertices)
  sparse: compose
  grad: none
  checks: *on_graphs
  examples:
    - {csr_matrix: [[0, 7, 8], [5, 0, 0], [6, 0, 0]], probability: [1, 0, 3], seed_arrays: [[0]], num_neighbor: 1, max_num_vertices: 2, gives: [[0, 2, 2], [[0, 0, 8], [0, 0, 0]], [1, 3], [0, 1]]}
