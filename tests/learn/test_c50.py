"""What C5.0 adds to C4.5, by hand calculation."""

from math import log2, sqrt

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import ruletree
from tests.learn.random_tables import from_counts, random_table, traced


def test_alike_categories_share_a_branch_and_pay_for_the_grouping():
    counts = np.array([[18, 2], [3, 17], [17, 3], [2, 18]])
    (found,) = traced(from_counts(counts), algorithm="c50").nodes[0].candidates
    assert [sorted(each.codes) for each in found.conditions] == [[0, 2], [1, 3]]
    # Four values fall into two groups in seven ways, and two equal branches hold one bit.
    assert found.score == pytest.approx(1 - entropy([35, 5], base=2) - log2(7) / 80)
    assert len(ruletree.fit(from_counts(counts), algorithm="c50", subsets=False).rules) == 4
    assert len(ruletree.fit(from_counts(counts), algorithm="c45", subsets=True).rules) == 2


def test_a_stage_with_more_than_two_groups_can_win():
    model = ruletree.fit(from_counts([[20, 0, 0], [0, 20, 0], [0, 0, 20], [20, 0, 0]]), algorithm="c50")
    assert model.fitted.predictor.depth.tolist() == [0, 1, 1, 1]


@pytest.mark.parametrize("rows", [20, 200])
def test_a_wide_interval_between_values_makes_a_threshold_cheaper(rows):
    x = np.append(np.linspace(0, 1, rows), np.linspace(3, 4, rows))
    table = pd.DataFrame({"x": x, "y": np.where(x > 2, "high", "low")})
    (found,) = traced(table, algorithm="c50").nodes[0].candidates
    assert found.penalty == pytest.approx(log2(4 / 2) / len(table))


@pytest.mark.parametrize(("rows", "faded"), [(1000, 0.0), (1500, 0.5), (2400, 1.0)])
def test_the_average_gain_fades_in_big_tables(rows, faded):
    root = traced(random_table(0, rows, 2)[["fine", "coarse", "colour", "y"]], algorithm="c50").nodes[0]
    average = np.mean([each.gain - each.penalty for each in root.candidates])
    assert root.average_gain == pytest.approx((1 - faded) * average + faded * 0.9 * log2(3) / rows)


def test_global_pruning_adds_at_most_a_standard_error():
    table = random_table(0, 900)
    # Costs of 1 change nothing, but turn the global pass off.
    local, both = (ruletree.fit(table, algorithm="c50", costs=costs) for costs in ("c0:c1=1", None))
    before, after = ((model.predict(table) != table.y).sum() for model in (local, both))
    assert len(both.rules) < len(local.rules)
    assert before < after <= before + sqrt(before * (1 - before / len(table)))


def test_winnowing_drops_noise_and_keeps_the_signal():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 12))).add_prefix("x")
    trace = traced(table.assign(y=(table.x3 > 0) & (table.x7 > -0.5)), algorithm="c50", winnow=True)
    assert trace.priority == (3, 7)
    assert len(trace.winnowed) == 10


@pytest.mark.parametrize("algorithm", ["c45", "c50", "cart", "chaid", "sliq", "public", "id3"])
@pytest.mark.parametrize("others", [0, 50])
def test_a_split_that_only_lowers_the_cost_survives_pruning(algorithm, others):
    counts = np.array([[700, 2, 0], [140, 60, 0], [0, 0, others]])
    model = ruletree.fit(from_counts(counts), algorithm=algorithm, costs="c1:c0=9")
    rows = pd.DataFrame({"x": ["v0", "v1"]})
    assert model.predict(rows).tolist() == ["c0", "c1"]
    assert model.predict_proba(rows)[1, :2] == pytest.approx([0.7, 0.3])


def test_boosting_honours_costs():
    model = ruletree.fit(from_counts([[700, 2], [140, 60]]), algorithm="c50", trees=10, costs="c1:c0=9")
    assert model.predict(pd.DataFrame({"x": ["v0", "v1"]})).tolist() == ["c0", "c1"]


def test_boosting_moves_a_quarter_of_the_lead_to_the_wrong_rows():
    first = traced(random_table(0, 200), algorithm="c50", trees=3).rounds[0]
    wrong = first.wrong.mean()
    assert first.next_weights[first.wrong].sum() == pytest.approx(wrong + (1 - 2 * wrong) / 4)
    assert first.next_weights.sum() == pytest.approx(1)
