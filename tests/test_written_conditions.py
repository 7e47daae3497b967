"""What people write and learners do not: `<` and `>=`, and a case of its own for an unseen category."""

import json
import sqlite3
from dataclasses import replace
from itertools import product
from math import inf, nextafter

import numpy as np
import pandas as pd
import pytest
import sympy

from ruletree import Model
from ruletree.conditions import ENGLISH, CategorySet, Interval
from ruletree.export.sql.statement import to_sql
from ruletree.model.fitted import Fitted
from ruletree.model.serialization.model_file import dumps, load, loads
from ruletree.model.symbolic import from_sympy, to_sympy
from ruletree.render.diagrams.labels import branch_lines, conjunction_lines
from ruletree.render.rules.records import rules_json
from ruletree.rules.difference import disagreement
from ruletree.schema import OTHER_CATEGORY, Column, Kind, Schema, Target
from ruletree.sql.dialects import DIALECTS
from ruletree.verification.run import verify
from tests.support import export_models, random_models
from tests.support.engines import on_engines
from tests.support.export_models import HOSTILE, NEW_YEAR, NOON, hostile_models, imported, stump
from tests.support.paths import FIXTURES

AGE, OPENED, SEEN = Column("age"), Column("opened", Kind.DATE), Column("seen", Kind.TIMESTAMP)
CITY = Column("city", Kind.TEXT, ("Bern", "Oslo", OTHER_CATEGORY))
WRITTEN = FIXTURES / "models" / "v2-rules.json"
WRITTEN_AS_SQL = """CASE WHEN score < 620 OR score IS NULL THEN 'decline'
    WHEN country NOT IN ('DE', 'FR') AND opened >= '2024-01-01' THEN 'refer' ELSE 'approve' END"""


def between(column, lower, low, upper, high):
    return Interval.comparing(column, lower, low).intersect(Interval.comparing(column, upper, high))


@pytest.mark.parametrize(
    ("condition", "text", "arrow"),
    [
        (Interval.comparing(AGE, "<", 62), "age < 62", "< 62"),
        (Interval.comparing(AGE, ">=", 0), "age >= 0", "≥ 0"),
        (Interval.comparing(AGE, "=", 7), "age = 7", "= 7"),
        (Interval(AGE, high=685.4999999999999), "age < 685.5", "< 685.5"),
        (Interval(AGE, low=0.1 + 0.2), "age > 0.30000000000000004", "> 0.30000000000000004"),
        (between(AGE, ">=", 18, "<", 62), "18 <= age < 62", "[18, 62)"),
        (between(AGE, ">", 18, "<=", 62), "18 < age <= 62", "(18, 62]"),
        (Interval.comparing(OPENED, "<", NEW_YEAR), "opened < 2024-01-01", "< 2024-01-01"),
        (Interval.comparing(OPENED, "<=", NEW_YEAR - 1), "opened <= 2023-12-31", "≤ 2023-12-31"),
        (Interval.comparing(OPENED, ">=", 0), "opened >= 1970-01-01", "≥ 1970-01-01"),
        (Interval.comparing(SEEN, "<", NOON), "seen < 2024-03-10 12:00:00", "< 2024-03-10 12:00:00"),
        (CategorySet(CITY, frozenset({2})), "city not in {Bern, Oslo}", "not in {Bern, Oslo}"),
        (CategorySet(CITY, frozenset({1, 2}), True), "city != Bern or missing", "≠ Bern or missing"),
        (
            CategorySet(CITY, frozenset({0, 1}), True),
            "city in {Bern, Oslo} or missing",
            "Bern, Oslo or missing",
        ),
        (CategorySet(CITY, frozenset({0, 1, 2})), "city is not missing", "is not missing"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_condition_prints_as_written_and_comes_back_from_sympy(condition, text, arrow):
    assert str(condition) == text
    assert branch_lines(condition, ENGLISH) == (arrow,)
    typeset = text.replace("<=", "≤").replace(">=", "≥").replace("!=", "≠")
    assert conjunction_lines([condition], ENGLISH) == (typeset,)
    assert from_sympy(to_sympy([condition]), Schema((condition.field,), Target("y"))) == [(condition,)]


def test_sympy_gets_the_written_sign():
    age = sympy.Symbol("age")
    assert to_sympy([between(replace(AGE, fill=0.0), ">=", 18, "<", 62)]) == (age >= 18) & (age < 62)


def test_no_date_lies_between_one_day_and_the_next():
    assert between(OPENED, ">", NEW_YEAR - 1, "<", NEW_YEAR).is_empty
    before, until = Interval.comparing(OPENED, "<", NEW_YEAR), Interval.comparing(OPENED, "<=", NEW_YEAR - 1)
    assert before.implies(until) and until.implies(before)


def test_written_rules_answer_as_sqlite_runs_their_case():
    countries = ["DE", "FR", "US", "de", "NA", None]
    rows = list(product([619.99, 620, None], countries, ["2023-12-31", "2024-01-01", None]))
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE data (score, country, opened)")
    database.executemany("INSERT INTO data VALUES (?, ?, ?)", rows)
    expected = [answer for (answer,) in database.execute(f"SELECT {WRITTEN_AS_SQL} FROM data")]
    assert set(expected) == {"approve", "decline", "refer"}

    model, frame = Model(load(WRITTEN)), pd.DataFrame(rows, columns=["score", "country", "opened"])
    assert model.predict(frame).tolist() == expected
    assert list(map(imported(model.to_python())["predict"], frame.to_dict("records"))) == expected
    for options in ({}, {"trust_types": True}):
        assert [row[-1] for row in database.execute(model.to_sql("sqlite", **options))] == expected
        case = model.to_sql("sqlite", shape="case", **options)
        assert [answer for (answer,) in database.execute(f"SELECT {case}\nFROM data")] == expected
    database.close()


def test_written_bounds_and_exclusions_survive_simplification_and_export():
    model = Model(load(WRITTEN))
    printed = str(model.rules)
    assert "country not in {DE, FR} and opened >= 2024-01-01" in printed
    assert "a category that no rule names is not missing" in printed
    assert json.loads(rules_json(model.fitted))["rules"][1]["conditions"][0]["not_in"] == ["DE", "FR"]
    assert "score < 620.0" in model.to_python() and 'opened >= "2024-01-01"' in model.to_python()
    assert "opened >= 2024-01-01" in str(model.simplify("exact").rules)
    for dialect in DIALECTS:
        sql = to_sql(model.fitted, dialect)
        assert "< 620 " in sql and "NOT IN (" in sql and OTHER_CATEGORY not in sql


def test_an_unseen_category_is_named_only_if_it_looks_like_a_listed_one(caplog):
    model = Model(stump(CITY, (frozenset({0, 1}),), (frozenset({2}),), (frozenset(), True)))
    assert model.predict({"city": "Rome"}).tolist() == [1]
    assert not caplog.text
    assert model.predict([{"city": each} for each in ("BERN", " Bern", "?", "\t")]).tolist() == [1, 0, 2, 1]
    assert "'BERN' is not the same as 'Bern'" in caplog.text


WRITTEN_COLUMNS = (
    Column("text", Kind.TEXT, (*sorted(HOSTILE), OTHER_CATEGORY)),
    Column("filled", Kind.TEXT, ("no", "yes", OTHER_CATEGORY), fill=0.0),
    Column("code", Kind.CODE, ("-1", "2.5", OTHER_CATEGORY)),
    Column("filled code", Kind.CODE, ("-3", OTHER_CATEGORY), fill=0.0),
    *(AGE, OPENED, replace(SEEN, fill=NOON)),
)


@pytest.fixture(scope="module")
def written_models():
    """Each threshold is as `<=` has it, or as `<` does."""
    cuts = {**export_models.CUTS, Kind.NUMBER: (-3.0, 0.0, 0.1, 62.0, 257.515231)}
    both = {kind: (*each, *(nextafter(cut, -inf) for cut in each)) for kind, each in cuts.items()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(export_models, "CUTS", both)
        return {name: loads(dumps(each)) for name, each in hostile_models(2, WRITTEN_COLUMNS).items()}


@on_engines("sqlite", "duckdb", "postgres", "mysql")
@pytest.mark.parametrize("name", ["flat tree", "nested tree", "list", "softmax ensemble"])
def test_every_export_agrees_on_bounds_and_unseen_categories(url, written_models, name):
    assert (found := verify(written_models[name], db=url)), found


@on_engines("spark")
def test_spark_agrees_on_bounds_and_unseen_categories(url, written_models):
    assert (found := verify(written_models["list"], db=url)), found


def test_verify_tries_an_unseen_category_apart_from_a_missing_value():
    fitted = stump(CITY, (frozenset({0, 1}),), (frozenset({2}),), (frozenset(), True))
    case = "SELECT *, CASE WHEN city IN ('Bern', 'Oslo') THEN 0 {} ELSE 2 END AS prediction FROM data"
    assert verify(fitted, sql=case.format("WHEN city IS NOT NULL THEN 1"))
    assert not verify(fitted, sql=case.format(""))


@pytest.mark.parametrize("other", [("Oslo", "Rome", OTHER_CATEGORY), ("Bern", "Oslo"), CITY.categories])
def test_diff_finds_exactly_the_inputs_on_which_two_models_differ(other):
    rows = [
        {"city": city, "age": age}
        for city in ("Bern", "Oslo", "Rome", "Lima", None)
        for age in (1, 2, 3, 4, None)
    ]
    target = random_models.CLASSIFICATION.target
    for seed in range(12):
        old = random_models.random_tree(seed, Schema((CITY, AGE), target))
        new = random_models.random_rule_list(seed, Schema((replace(CITY, categories=other), AGE), target))
        found = disagreement(old, new)
        differs = Model(Fitted(old)).predict(rows) != Model(Fitted(new)).predict(rows)
        assert [
            any(holds(each.conditions, row) for each in found.regions) for row in rows
        ] == differs.tolist()


def holds(conditions, row):
    """As a person reads them."""

    def one(condition, value):
        if value is None or isinstance(condition, Interval):
            return bool(condition.holds(np.nan if value is None else value))
        if value not in condition.field.categories and not condition.field.has_other:
            return condition.includes_missing
        return (
            value not in condition.excluded_values if condition.includes_other else value in condition.values
        )

    return all(one(each, row[each.column]) for each in conditions)
