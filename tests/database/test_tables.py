"""The table interface, in memory and in an engine, against pandas."""

import numpy as np
import pytest

import ruletree
from ruletree.conditions import CategorySet, Interval
from ruletree.data.infer.schema import infer_column
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.access import open_table
from ruletree.database.options import DatabaseOptions
from ruletree.options import Options
from ruletree.schema import Column
from tests.support.databases import loans

OPENINGS = {
    "memory": (Options(), DatabaseOptions()),
    "fetched": (Options(db="duckdb://"), DatabaseOptions()),
    "engine": (Options(db="duckdb://"), DatabaseOptions(fetch_mb=0.04)),
}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    return loans(600).assign(amount=rng.integers(1, 900, 600), branch=rng.choice(["a", "b", "c"], 600))


@pytest.fixture(scope="module")
def model(frame):
    return ruletree.fit(
        frame.drop(columns=["amount", "branch"]), "risk", algorithm="cart", max_depth=2, prune="none"
    )


@pytest.fixture(params=OPENINGS)
def table(request, frame, tmp_path):
    frame.to_csv(path := tmp_path / "loans.csv", index=False)
    options, settings = OPENINGS[request.param]
    with open_table(path, options, ReadOptions(), settings) as opened:
        yield opened


def by_rule_and_class(model, frame, values):
    sums = np.zeros((len(model.rules), len(model.classes)))
    classes = frame.risk.map(model.classes.index).to_numpy(int)
    np.add.at(sums, (model.explain(frame).rule_id.to_numpy() - 1, classes), values)
    return sums


def test_counts_and_amounts_cover_every_row(table, frame, model):
    rows = table.labelled(model.fitted.schema, weight="amount")
    assert (rows.measured(model.fitted).rule_stats.counts == by_rule_and_class(model, frame, 1)).all()
    weighted, amounts = rows.measured(model.fitted).rule_stats.weighted, frame.amount.to_numpy()
    assert (weighted.sums == by_rule_and_class(model, frame, amounts)).all()
    assert weighted.squares == pytest.approx(by_rule_and_class(model, frame, amounts**2).sum(axis=1))


def test_rows_without_a_target_give_each_rules_hits(table, frame, model):
    counts = table.unlabelled(model.fitted.schema).measured(model.fitted).rule_stats.counts
    assert (counts.sum(axis=1) == by_rule_and_class(model, frame, 1).sum(axis=1)).all()


def test_rows_are_filtered_by_columns_that_the_model_lacks(table, frame, model):
    branch, amount = (infer_column(table.sample(100, 0), name)[0] for name in ("branch", "amount"))
    in_b, large = CategorySet(branch, frozenset([branch.categories.index("b")])), Interval(amount, 300)
    rows = table.labelled(model.fitted.schema).where(in_b).where(large)
    wanted = frame[(frame.branch == "b") & (frame.amount > 300)]
    assert len(rows) == len(wanted)
    assert (rows.measured(model.fitted).rule_stats.counts == by_rule_and_class(model, wanted, 1)).all()


def test_a_filter_divides_the_same_held_out_rows(table, model):
    held, amount = table.labelled(model.fitted.schema).hold_out(0.5, 0)[1], Column("amount")
    halves = (held.where(each) for each in (Interval(amount, high=300), Interval(amount, 300)))
    counts = [rows.measured(model.fitted).rule_stats.counts for rows in (held, *halves)]
    assert 250 < len(held) < 350 and (counts[0] == counts[1] + counts[2]).all()


def test_a_sample_has_its_own_cells(table, model):
    held = table.labelled(model.fitted.schema, weight="amount").hold_out(0.5, 0)[1]
    dataset, cells = held.sample_with_cells(150, 0)
    amounts = infer_column(cells, "amount")[1]
    assert len(dataset) > 100
    assert (dataset.weights == (amounts if dataset.rows is None else amounts[dataset.rows])).all()


def test_the_overlap_of_two_models_is_their_cross_tabulation(table, frame, model):
    other = ruletree.fit(
        frame.drop(columns=["amount", "branch"]), "risk", algorithm="cart", max_depth=1, prune="none"
    )
    _, overlap = table.labelled(model.fitted.schema, weight="amount").rule_overlap(
        other.fitted.ruled, model.fitted.ruled
    )
    found, wanted = np.zeros((2, len(other.rules), len(model.rules)))
    np.add.at(found, (overlap.new_rule, overlap.old_rule), overlap.weights)
    rules = tuple(each.explain(frame).rule_id.to_numpy() - 1 for each in (other, model))
    np.add.at(wanted, rules, frame.amount.to_numpy())
    assert (found == wanted).all()
