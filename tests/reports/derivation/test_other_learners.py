"""Boosting, votes, CHAID and the pruners, read from the rendered documents."""

import re
from math import exp, log2, pi

import pandas as pd
import pytest
from scipy import stats

import ruletree
from tests.support.derivations import results, table_rows
from tests.support.paths import EXAMPLES

TENNIS = EXAMPLES / "tennis.csv"
# 李航, 统计学习方法, example 8.1.
LI = pd.DataFrame({"x": range(10), "y": [1, 1, 1, -1, -1, -1, 1, 1, 1, -1]})


def test_adaboost_follows_lis_example():
    report = ruletree.derive(LI, algorithm="adaboost", trees=3, digits=5)
    markdown = report.to_markdown()
    found = results(markdown)
    assert [found[f"varepsilon_{each}"] for each in (1, 2, 3)] == pytest.approx(
        [0.3, 0.2143, 0.1820], abs=3e-4
    )
    assert [found[f"alpha_{each}"] for each in (1, 2, 3)] == pytest.approx([0.4236, 0.6496, 0.7514], abs=7e-4)
    weights = [
        [float(cell.rstrip("\\*")) for cell in row[1:]]
        for row in table_rows(markdown)
        if len(row) == 5 and row[0].isdigit()
    ]
    assert [row[1] for row in weights] == pytest.approx([0.07143] * 6 + [0.16667] * 3 + [0.07143], abs=1e-5)
    assert [row[3] for row in weights] == pytest.approx(
        [0.125] * 3 + [0.102] * 3 + [0.065] * 3 + [0.125], abs=3e-4
    )
    assert [each["ensemble_errors"] for each in report.to_dict()["rounds"]] == [3, 3, 0]


@pytest.mark.parametrize("trees", [4, 25])
def test_the_error_of_a_vote_is_the_binomial_sum_beside_its_bound(trees):
    report = ruletree.derive(TENNIS, algorithm="forest", trees=trees, learner_error=0.35, digits=6)
    found = results(report.to_markdown())
    assert found[f"P_{trees}"] == pytest.approx(stats.binom.cdf(trees // 2, trees, 0.65), abs=1e-6)
    assert found["Bound"] == pytest.approx(exp(-trees * 0.3**2 / 2), abs=1e-6)
    assert "vote.svg" in report.pictures()


def test_chaid_shows_each_merge_and_the_corrected_p_value():
    counts = {"a": (20, 10), "b": (18, 11), "c": (10, 20)}
    frame = pd.DataFrame(
        [
            (value, label)
            for value, pair in counts.items()
            for label, count in zip("ny", pair, strict=True)
            for _ in range(count)
        ],
        columns=["v", "y"],
    )
    markdown = ruletree.derive(frame, algorithm="chaid", digits=6, depth=1).to_markdown()
    pair = stats.chi2_contingency([counts["a"], counts["b"]], correction=False)
    final = stats.chi2_contingency([(38, 21), counts["c"]], correction=False)
    assert ["a", "b", f"{pair.statistic:.6f}", f"${pair.pvalue:.6f}$", "merge"] in table_rows(markdown)
    assert results(markdown)["chi^2(D,v)"] == pytest.approx(final.statistic, abs=1e-6)
    assert "B = S(3, 2) = 3" in markdown
    assert results(markdown)["Adjustedp"] == pytest.approx(3 * final.pvalue, abs=1e-6)


def test_error_based_estimates_are_quinlans():
    """C4.5, chapter 4: leaves of 6, 9 and 1 rows without error are expected to make 3.273 errors."""
    frame = pd.DataFrame({"v": ["n"] * 6 + ["y"] * 9 + ["u"], "y": ["d"] * 15 + ["r"]})
    markdown = ruletree.derive(frame, prune="error").to_markdown()
    (row,) = (row for row in table_rows(markdown) if row[0] == "Root")
    assert (row[1], row[2], row[4], row[-1]) == ("16", "1", "3.273", "prune")


def test_the_alpha_sequence():
    markdown = ruletree.derive(TENNIS, prune="cost-complexity", validation=TENNIS).to_markdown()
    # The root's 5 errors of 14 against 4 more leaves is weaker than either branch's 2 against 1.
    links = [row[:4] for row in table_rows(markdown) if "−" in row[-1]]
    assert links == [
        ["Root", "5/14", "0/14", "5"],
        *([node, "2/14", "0/14", "2"] for node in ("Node 1", "Node 3")),
    ]
    assert re.search(r"\(5/14 − 0/14\) / \(5 − 1\) \\?= \*\*0.089", markdown)


def test_mdl_costs():
    markdown = ruletree.derive(EXAMPLES / "fish.csv", algorithm="public", textbook=False).to_markdown()
    as_leaf = 1 + 2 * log2(5 / 2) + 3 * log2(5 / 3) + log2(5 / 2) / 2 + log2(pi)
    (row,) = (row for row in table_rows(markdown) if row[0] == "Root")
    assert float(row[2]) == pytest.approx(as_leaf, abs=5e-4)


def test_a_table_in_a_database_gives_the_same_figures():
    remote = ruletree.derive(str(TENNIS), db="duckdb://", fetch_mb=0).to_markdown()
    assert results(remote)["Gain(D,Outlook)"] == 0.247
    assert not re.search(r"\bD1\b", remote)


def test_options_for_one_kind_of_model_are_refused_for_the_other():
    with pytest.raises(ruletree.RuleTreeError, match="depth applies only to a single tree"):
        ruletree.derive(TENNIS, algorithm="adaboost", depth=1)
    with pytest.raises(ruletree.RuleTreeError, match="learner_error applies only to an ensemble"):
        ruletree.derive(TENNIS, learner_error=0.2)
