"""A scorecard as its users meet it: printed, explained, exported and counted."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score

import ruletree
from ruletree.conditions import CategorySet, Interval
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.fitted import Fitted
from ruletree.model.score_transforms import PointScale
from ruletree.model.scorecard import line_tree
from ruletree.schema import Column, Kind, Schema, Target
from ruletree.sql.connection import connect
from tests.support.command import refusal, run
from tests.support.databases import loans, stored
from tests.support.engines import on_engines
from tests.support.paths import EXAMPLES


@cache
def fitted(classes):
    table = loans(800, classes=classes)[["income", "debt", "age", "region", "risk"]]
    cutoff = {"flag_rate": 0.2} if classes == 2 else {}
    return table, ruletree.fit(table, algorithm="scorecard", max_conditions=7, **cutoff)


def holds(text, table):
    """Where a printed line's conditions hold, read without the package."""
    met = pd.Series(True, table.index)
    for part in text.split(" and "):
        test, or_missing, _ = part.strip("()").partition(" or missing")
        (name,) = set(test.split()) & set(table)
        test = re.sub(r"\br\d+", lambda code: repr(code[0]), test).translate(str.maketrans("{}", "[]"))
        met &= table.eval(test.replace(" = ", " == ")) | (table[name].isna() & bool(or_missing))
    return met.to_numpy()


def printed_lines(text):
    return re.findall(r"^ *\d+\. (.+?) if (.+)$", text, re.M)


def test_adding_up_the_printed_card_gives_the_probability_and_the_answer():
    table, model = fitted(2)
    text = str(model.rules)
    points = sum(int(each) * holds(line, table) for each, line in printed_lines(text))
    even, double = map(float, re.search(r"2\^\(\((\S+) - points\) / (\S+)\)\)", text).groups())
    flagged, least = re.search(r"The answer is (.+) at (\S+) points or more", text).groups()
    np.testing.assert_allclose(
        model.predict_proba(table)[:, model.classes.index(flagged)], 1 / (1 + 2 ** ((even - points) / double))
    )
    assert ((model.predict(table) == flagged) == (points >= int(least))).all()
    assert 0.1 < np.mean(points >= int(least)) <= 0.2
    assert (model.explain(table).points == points).all()


def test_adding_up_a_regression_gives_the_number():
    table, model = fitted(0)
    text = str(model.rules)
    points = sum(int(each) * holds(line, table) for each, line in printed_lines(text))
    offset, factor = map(float, re.search(r"risk = (\S+) \+ (\S+) \S points", text).groups())
    assert (model.predict(table) == offset + factor * points).all()


def test_adding_up_each_class_gives_its_probability():
    table, model = fitted(3)
    text, by_class = str(model.rules), re.compile(r"(grade \d) ([-+]?\d+)")
    totals = {name: np.full(len(table), int(each)) for name, each in by_class.findall(text.splitlines()[1])}
    for given, line in printed_lines(text):
        for name, each in by_class.findall(given):
            totals[name] += int(each) * holds(line, table)
    totals = pd.DataFrame(totals)
    odds = 2 ** (totals / 20)
    np.testing.assert_allclose(model.predict_proba(table), odds.div(odds.sum(axis=1), axis=0))
    assert (model.predict(table) == totals.idxmax(axis=1)).all()


def test_points_has_each_line_with_the_figures_of_its_rows(tmp_path):
    table, model = fitted(2)
    model.save(tmp_path / "card.json")
    points = ruletree.load(tmp_path / "card.json").points
    assert model.size == (len(points), sum(map(len, points.conditions))) and points.points.dtype == np.int64
    for line in points.itertuples():
        met = holds(line.text, table)
        assert line.covered == met.sum()
        assert line.event_rate == pytest.approx((table.risk[met] == model.positive).mean())
    with pytest.raises(ruletree.RuleTreeError, match="Only a scorecard has points"):
        _ = ruletree.fit(EXAMPLES / "tennis.csv").points


def test_reasons_rank_the_points_lost_against_the_best_case():
    age, town, debt = Column("age"), Column("town", Kind.TEXT, ("a", "b", "c")), Column("debt", fill=9.0)
    schema = Schema((age, town, debt), Target("risk", ("bad", "good"), positive=0))
    lines = [
        ([Interval(age, high=25)], 20),
        ([Interval(age, high=40)], 10),
        ([CategorySet(town, frozenset({0}))], -15),
        ([CategorySet(town, frozenset({1}))], -25),
        ([Interval(debt, low=5, includes_missing=True), Interval(age, high=60)], 12),
    ]
    trees = [
        line_tree(schema, line, np.array([each, 0.0]), np.empty((3, 0)), np.empty(0)) for line, each in lines
    ]
    model = ruletree.Model(
        Fitted(Ensemble(schema, tuple(trees), np.zeros(2), Link.SOFTMAX, PointScale(0.1, (0, 0))))
    )
    found = model.explain({"age": [22, 30, 70], "town": ["c", "a", "b"], "debt": [1, None, 9]})
    assert found.points.tolist() == [30, 7, -25]
    # No town meets both of its lines, so the best, b, loses nothing, and a loses 25 - 15.
    assert found.reason.tolist() == [
        "age <= 25 (30); town = c or missing (25)",
        "debt is missing (read as 9) and age <= 60 (12); age <= 40 (10); town in {a, c} or missing (10)",
        "",
    ]
    assert found.loc[0, ["reason_2", "points_lost_2", "reason_3"]].tolist() == ["town = c or missing", 25, ""]


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_exports_agree_with_the_model(classes):
    table, model = fitted(classes)
    assert (found := model.verify(table)), found
    assert (found := model.verify(table, sql=model.to_sql(shape="case"))), found
    assert model.to_sql().count("+ CASE WHEN") >= model.size.rules


@on_engines("duckdb", "postgres")
def test_a_table_in_an_engine_is_searched_on_a_sample_and_counted_whole(url):
    table = loans(6_000)[["income", "debt", "age", "region", "risk"]]
    with stored(url, table) as name:
        model = ruletree.fit(
            name, db=url, fetch_mb=0.4, algorithm="scorecard", max_conditions=4, flag_rate=0.3
        )
        with connect(url) as database:
            result = database.query(model.to_sql(url.split(":")[0], name, probabilities=True))
    assert model.points.covered.tolist() == [holds(line, table).sum() for line in model.points.text]
    scored = pd.DataFrame(result.rows, columns=result.names)
    assert (scored.points == model.explain(scored[model.columns]).points).all()
    np.testing.assert_allclose(scored.iloc[:, -2:].astype(float), model.predict_proba(scored[model.columns]))


def test_the_commands_print_draw_and_explain_it(tmp_path):
    data, saved = EXAMPLES / "titanic.csv", tmp_path / "card.json"
    printed = run(
        "fit", data, "--target", "Survived", "--algorithm", "scorecard", "--max-conditions", 3, "-o", saved
    ).out
    assert printed == run("rules", saved).out and "3 conditions" in printed
    lines = json.loads(run("rules", saved, "--format", "json").out)["lines"]
    assert [str(line["points"]) for line in lines] == run("rules", saved, "--format", "csv").column("points")
    assert "评分卡" in run("rules", saved, "--format", "md", "--lang", "zh").out
    for format in ("svg", "mermaid"):
        drawn = run("export", saved, "--to", format, "--highlight", data).out.replace("&#45;", "-")
        assert all(f"{line['points']:+}" in drawn for line in lines) and "marked lines hold" in drawn
    assert any("Sex" in each for each in run("predict", saved, data, "--explain").column("reason_1"))
    assert "scorecard" in refusal("derive", data, "--target", "Survived", "--algorithm", "scorecard")


def test_the_estimators_take_it():
    for estimator, classes, least in (
        (ruletree.RuleTreeClassifier, 2, 0.7),
        (ruletree.RuleTreeRegressor, 0, 0.5),
    ):
        table = fitted(classes)[0]
        model = estimator(algorithm="scorecard", max_conditions=6, monotone={"debt": "down"})
        assert cross_val_score(model, table.iloc[:, :-1], table.risk, cv=2).min() > least


def test_a_card_that_flags_hardly_any_row_says_how_to_set_a_cutoff(caplog):
    random = np.random.default_rng(0)
    x = random.normal(size=2000)
    table = {"x": x, "bad": random.random(2000) < 0.02 + 0.1 * (x > 1)}
    ruletree.fit(table, algorithm="scorecard", objective="ranking")
    assert "At even odds" not in caplog.text
    ruletree.fit(table, algorithm="scorecard")
    assert f"flags 0 of the rows, where {table['bad'].sum()} are events" in caplog.text
    ruletree.fit({"n": np.full(2000, 3), **table}, algorithm="scorecard", weight="n")
    assert f"where {3 * table['bad'].sum()} are events" in caplog.text
