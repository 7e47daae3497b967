"""simplify, explain and diff, as their users call them."""

import numpy as np
import pandas as pd
import pytest

import ruletree
from tests.rules.test_compact import loans
from tests.support.command import refusal, run
from tests.support.paths import CASES, EXAMPLES

TITANIC = EXAMPLES / "titanic.csv"


@pytest.fixture(scope="module")
def titanic():
    return ruletree.fit(TITANIC, "Survived")


@pytest.fixture
def saved(titanic, tmp_path):
    titanic.save(tmp_path / "tree.json")
    return tmp_path / "tree.json"


def test_exact_rules_are_short_counted_and_proved_equivalent(saved, tmp_path):
    printed = run("simplify", saved, TITANIC, "--level", "exact", "-o", tmp_path / "short.json").out
    short = ruletree.load(tmp_path / "short.json")
    assert "first that matches decides" in printed and short.rules.ordered
    assert short.simplification["conditions"] <= 0.4 * short.simplification["conditions_before"]
    assert sum(rule.covered for rule in short.rules) == 891
    assert "equivalent" in run("diff", saved, tmp_path / "short.json").out


def test_diff_exits_1_and_counts_the_rows_that_change(titanic, saved, tmp_path):
    stump = ruletree.fit(TITANIC, "Survived", max_depth=1)
    stump.save(tmp_path / "stump.json")
    changed = np.sum(titanic.predict(TITANIC) != stump.predict(TITANIC))
    result = run("diff", saved, tmp_path / "stump.json", "--data", TITANIC, status=1)
    assert f"{changed} of the table's 891 rows" in result.out
    assert ruletree.diff(titanic, stump, TITANIC).to_frame()["rows"].sum() == changed


def test_an_ensemble_equals_itself_and_otherwise_points_to_compact(titanic):
    forest = ruletree.fit(TITANIC, "Survived", algorithm="forest", trees=3)
    assert ruletree.diff(forest, forest).equivalent
    for attempt in (
        lambda: forest.rules,
        forest.simplify,
        lambda: ruletree.diff(titanic, forest),
    ):
        with pytest.raises(ruletree.RuleTreeError, match="compact"):
            attempt()


def test_explanations_line_up_with_the_rows_and_the_rules(titanic, saved):
    table = pd.read_csv(TITANIC).set_index("PassengerId")[::-1]
    explained = titanic.explain(table)
    assert explained.index.equals(table.index)
    assert list(explained.prediction) == list(titanic.predict(table))
    assert explained.rule_id.value_counts().to_dict() == {
        rule.id: rule.covered for rule in titanic.rules if rule.covered
    }
    assert (explained.changed_prediction != explained.prediction).all()
    assert all(row.reason_1 in row.reason for row in explained.itertuples())
    assert run("predict", saved, TITANIC, "--explain").column("reason") == list(explained.reason[::-1])
    assert titanic.explain(table[:0]).empty


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_awkward_tables_are_simplified_and_explained(case):
    model, rows = ruletree.fit(case / "train.csv"), case / "train.csv"
    for level in ("exact", "unordered", "compact"):
        shorter = model.simplify(level, rows)
        assert list(shorter.explain(rows).prediction) == list(model.predict(rows))


def test_the_frontier_is_drawn_and_falls_to_the_majority_class(tmp_path):
    table = loans(300, noise=0.1)
    table.to_csv(tmp_path / "loans.csv", index=False)
    (model := ruletree.fit(table)).save(tmp_path / "tree.json")
    points = model.frontier(table, brevity=500).to_frame().set_index("brevity")
    assert points.loc[500, ["conditions", "accuracy"]].tolist() == [0, np.mean(table.risk == "good")]
    assert 0.85 < points.loc[1, "accuracy"] < 0.93  # a tenth of the answers are noise
    weights = np.where(table.risk == "good", 3, 1)
    points = model.frontier(table.assign(n=weights), brevity=500, weight="n").to_frame().set_index("brevity")
    assert points.loc[500, "accuracy"] == pytest.approx(np.average(table.risk == "good", weights=weights))
    arguments = ("simplify", tmp_path / "tree.json", tmp_path / "loans.csv", "--level", "compact")
    assert "standard_error" in run(*arguments, "--frontier", tmp_path / "frontier.png").out
    assert (tmp_path / "frontier.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--level", "compact"), "needs a table"),
        ((TITANIC, "--level", "compakt"), "Did you mean 'compact'"),
        ((TITANIC, "--max-rules", "3"), "It needs the level 'compact'"),
        ((TITANIC, "--test", TITANIC), "test applies only"),
        ((TITANIC, "--frontier", "f.svg"), "Add --level compact"),
        ((TITANIC, "--level", "compact", "--frontier", "f.gif"), "ends in .svg"),
        ((TITANIC, "--level", "compact", "--max-rules", "0"), "at least 1"),
        ((EXAMPLES / "tennis.csv",), "no column 'Survived'"),
    ],
)
def test_misuse_is_named(saved, arguments, message):
    assert message in refusal("simplify", saved, *arguments)


def test_the_source_model_is_not_overwritten(saved):
    assert "is an input" in refusal("simplify", saved, TITANIC, "-o", saved)
