"""The tables and charts of mx.notebook."""

import notebook_probes as probes


def test_the_tables_have_the_same_columns_and_values(oracle, ours):
    assert ours.ask(probes.columns) == oracle.ask(probes.columns)


def test_a_fit_fills_the_tables(ours):
    assert ours.ask(probes.rows_of_a_fit) == (6, 3, 3)


def test_a_fit_draws_the_curves(ours):
    assert ours.ask(probes.points_drawn) == ([6, 3, 1], 4)
