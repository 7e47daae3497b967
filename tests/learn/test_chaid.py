"""CHAID against scipy's tests, and against counting by enumeration."""

from itertools import combinations, product
from math import exp, log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import ruletree
from ruletree.learn.splitting.merging.distributions import log_chi_square_tail, log_f_tail, log_groupings
from ruletree.model.trace import Verdict
from tests.learn.random_tables import from_counts, random_table, traced

RANGES = {"algorithm": "chaid", "bins": {"x": [1, 2, 3]}}


def chi_square(rows):
    rows = np.array(rows)
    return stats.chi2_contingency(rows[:, rows.any(axis=0)], correction=False)


@given(st.floats(1e-3, 900), st.integers(1, 300))
def test_the_chi_square_tail_is_scipys(statistic, degrees):
    expected = stats.chi2.logsf(statistic, degrees)
    assert log_chi_square_tail(statistic, degrees) == pytest.approx(expected, rel=1e-9, abs=1e-11)


@given(st.floats(1e-3, 40), st.integers(1, 20), st.integers(1, 100_000))
def test_the_f_tail_is_scipys(statistic, between, within):
    expected = stats.f.logsf(statistic, between, within)
    assert log_f_tail(statistic, between, within) == pytest.approx(expected, rel=1e-7, abs=1e-8)


def test_p_values_too_small_for_a_float_still_rank():
    # With two degrees of freedom the tail is exactly exp(-x/2).
    assert log_chi_square_tail(1e6, 2) == pytest.approx(-5e5)


@pytest.mark.parametrize(("values", "groups"), [(4, 2), (5, 3), (6, 2), (6, 4), (3, 3), (2, 2)])
def test_the_multipliers_count_the_groupings(values, groups):
    labellings = (each for each in product(range(groups), repeat=values) if len(set(each)) == groups)
    ways = [each for each in labellings if list(dict.fromkeys(each)) == list(range(groups))]
    ordinal = [each for each in ways if list(each) == sorted(each)]
    floating = [each for each in ways if list(each[:-1]) == sorted(each[:-1])]
    ours = [
        exp(log_groupings(values, groups, *kind)) for kind in ((False, False), (True, False), (True, True))
    ]
    assert ours == pytest.approx([len(ways), len(ordinal), len(floating)])


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(3, 7))
def test_categories_merge_as_kass_says(seed, classes, levels):
    counts = np.random.default_rng(seed).integers(3, 30, (levels, classes))
    groups = [(level,) for level in range(levels)]
    while len(groups) > 2:
        p_values = {
            pair: chi_square([counts[list(group)].sum(axis=0) for group in pair]).pvalue
            for pair in combinations(sorted(groups), 2)
        }
        pair = max(p_values, key=lambda pair: round(p_values[pair], 12))
        if p_values[pair] <= 0.05:
            break
        groups = [group for group in groups if group not in pair] + [tuple(sorted(sum(pair, ())))]
    whole = chi_square([counts[list(group)].sum(axis=0) for group in groups])

    (found,) = traced(from_counts(counts), algorithm="chaid", max_depth=1).nodes[0].candidates
    assert [tuple(sorted(each.codes)) for each in found.conditions] == sorted(groups)
    assert (found.test.statistic, *found.test.degrees) == pytest.approx((whole.statistic, whole.dof))
    adjusted = whole.pvalue * exp(found.log_groupings)
    assert found.score == pytest.approx(-log(adjusted), abs=1e-8)
    assert found.verdict == (Verdict.CHOSEN if adjusted <= 0.05 else Verdict.NOT_SIGNIFICANT)
    for merge in found.merges:
        pair = chi_square([counts[list(group)].sum(axis=0) for group in (merge.first, merge.second)])
        assert exp(merge.test.log_p) == pytest.approx(pair.pvalue)
        assert merge.applied == (pair.pvalue > 0.05)


def test_a_numeric_target_gets_scipys_f_test():
    table = random_table(0, 400, classes=0, missing=0.1)[["colour", "y"]]
    (found,) = traced(table, algorithm="chaid").nodes[0].candidates
    branch = table.colour.map(dict(zip("abcd", found.branch_of_value, strict=True))).fillna(
        found.missing_branch
    )
    expected = stats.f_oneway(*(rows for _, rows in table.y.groupby(branch)))
    assert (found.test.statistic, exp(found.test.log_p)) == pytest.approx(tuple(expected), rel=1e-6, abs=0)


def test_ranges_merge_only_with_their_neighbours():
    counts = [[40, 5], [5, 40], [6, 39], [40, 5]]
    model = ruletree.fit(from_counts(counts, [1, 2, 3, 4]), **RANGES)
    assert [str(rule.conditions[0]) for rule in model.rules] == ["x <= 1", "1 < x <= 3", "x > 3"]
    assert len(ruletree.fit(from_counts(counts), algorithm="chaid").rules) == 2


@pytest.mark.parametrize(
    ("missing", "conditions"),
    [([5, 41], ["x <= 2", "x > 2 or missing"]), ([50, 50], ["x <= 2", "x > 2", "x is missing"])],
)
def test_missing_values_float_to_the_range_they_resemble_or_stay_apart(missing, conditions):
    table = from_counts([[40, 5], [41, 4], [5, 40], [6, 39], missing], [1, 2, 3, 4, None])
    model = ruletree.fit(table, **RANGES)
    assert [str(rule.conditions[0]) for rule in model.rules] == conditions
    assert model.verify(table).ok


@pytest.mark.parametrize("value", [1.5, "a"])
@pytest.mark.parametrize("prune", ["none", "error", "mdl", "cost-complexity", "post"])
def test_being_missing_can_be_the_whole_split(value, prune):
    table = from_counts([[30, 0], [0, 30]], [value, None]).assign(z=[0, 1] * 30)
    model = ruletree.fit(table, "y", algorithm="chaid", prune=prune)
    assert model.predict(table).tolist() == table.y.tolist()


def test_a_small_group_joins_its_closest_partner():
    table = from_counts([[60, 0, 0], [0, 60, 1], [0, 0, 4]])
    assert [rule.covered for rule in ruletree.fit(table, algorithm="chaid").rules] == [60, 65]
    assert len(ruletree.fit(table, algorithm="chaid", min_leaf=1).rules) == 3


@pytest.mark.parametrize("algorithm", ["chaid", "c50"])
def test_hundreds_of_categories_are_sorted_into_their_two_kinds(algorithm):
    codes = np.repeat(np.arange(300), 20)
    table = pd.DataFrame({"x": [f"v{code}" for code in codes], "y": np.where(codes % 3, "a", "b")})
    model = ruletree.fit(table, algorithm=algorithm, keep=["x"])
    assert (model.predict(table) == table.y).all()
    assert len(model.rules) <= 4
