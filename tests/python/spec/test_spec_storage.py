"""Every operator gives the same for sparse inputs as for dense ones, by a sparse body or not."""

import pytest
from spec_cases import assert_same_results, coarsest, each_operator, naming


@pytest.mark.parametrize("stype", ["row_sparse", "csr"])
@each_operator(lambda op: any(case.inputs for case in op.cases))
def test_sparse_inputs(op, stype):
    for case in op.cases:
        call = case.call(training=op.modes[-1])

        def on_sparse(inputs, call=call, case=case):
            fits = [each.ndim == 2 if stype == "csr" else each.ndim > 0 for each in inputs]
            given = [x.tostype(stype) if fit else x for x, fit in zip(inputs, fits, strict=True)]
            outputs = call.apply(given)
            for port, changed, original in zip(case.inputs, given, inputs, strict=True):
                if port["mutated"] and changed is not original:
                    changed.copyto(original)
            return outputs

        variables = case.continuous(call)
        with naming(case, call):
            actual, expected = call.run(variables, on_sparse), call.run(variables)
            assert_same_results(actual, expected, coarsest(call.dtypes + expected.dtypes))
