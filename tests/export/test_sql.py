"""Every form of model, in every shape, on real engines."""

import re
import sqlite3

import numpy as np
import pandas as pd
import pytest
from jinja2 import Template

import ruletree
from ruletree.errors import RuleTreeError
from ruletree.export.sql.source import SourceTable
from ruletree.export.sql.statement import single_query, to_sql
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.fitted import Fitted
from ruletree.schema import Column, Kind
from ruletree.sql.connection import connect
from ruletree.sql.quoting import Type
from ruletree.verification.result import answers
from ruletree.verification.run import verify
from ruletree.verification.sql import check_on_trial
from ruletree.verification.trial import Trial
from tests.support import random_models
from tests.support.engines import on_engines
from tests.support.export_models import bushy_forest, bushy_tree, chain, hostile_list, hostile_models, stump
from tests.support.paths import EXAMPLES

MODELS = hostile_models(1)


@pytest.fixture(scope="module")
def titanic():
    return ruletree.fit(EXAMPLES / "titanic.csv", target="Survived")


def run(url, fitted, wrap="{}", **options):
    """The export's columns on generated rows, in the rows' order, and those rows encoded."""
    trial = Trial(fitted, None)
    types, columns = (
        {"id": Type.INTEGER, **trial.typed.types},
        [list(range(len(trial))), *trial.typed.columns.values()],
    )
    with connect(url) as database, database.temporary_table("data", types, columns):
        sql = single_query(fitted, SourceTable(database.dialect, "data"), **options)
        names, rows = database.query(wrap.format(sql))
    return dict(
        zip(names, zip(*sorted(rows, key=lambda row: row[0]), strict=True), strict=True)
    ), trial.values


@on_engines()
@pytest.mark.parametrize("name", MODELS)
def test_hostile_models_agree_on_boundary_rows(url, name):
    assert (found := verify(MODELS[name], db=url)), found


@on_engines("spark")
def test_spark_runs_the_sql_for_hive(url):
    fitted = MODELS["softmax ensemble"]
    with connect(url) as database:
        found = check_on_trial(Trial(fitted, None), database, to_sql(fitted, "hive", probabilities=True))
    assert not found.mismatches, found


@on_engines("sqlite", "duckdb", "postgres", "mysql")
def test_seeded_random_models_agree(url):
    makers = (random_models.random_tree, random_models.random_rule_list, random_models.random_ensemble)
    for seed in range(6):
        schema = (random_models.CLASSIFICATION, random_models.REGRESSION)[seed % 3 == 2]
        for make in makers:
            assert (found := verify(Fitted(make(seed, schema)), db=url)), found


@on_engines()
@pytest.mark.parametrize(
    "make", [lambda: Fitted(bushy_tree(0, 5000)), lambda: bushy_forest(100)], ids=["tree", "forest"]
)
def test_5000_leaves_and_100_trees_run(url, make):
    fitted = make()
    columns, values = run(url, fitted, key="id") if url.startswith("mysql") else run(url, fitted)
    assert list(columns["prediction"]) == answers(fitted, values).tolist()


@on_engines("sqlite", "duckdb", "postgres", "mysql")
def test_long_sums_keep_their_order_and_long_paths_do_not_nest(url):
    assert (found := verify(bushy_forest(1100, leaves=2), db=url)), found
    assert (found := verify(chain(120), db=url)), found


@on_engines()
@pytest.mark.parametrize(
    ("name", "key"), [("nested tree", None), ("share ensemble", "id"), ("softmax ensemble", None)]
)
def test_probabilities_are_the_models(url, name, key):
    fitted = MODELS[name]
    columns, values = run(url, fitted, probabilities=True, key=key)
    shares = np.array([cells for name, cells in columns.items() if name.startswith("probability_")]).T
    np.testing.assert_allclose(shares, fitted.outputs(values), rtol=1e-12)
    assert list(columns["prediction"]) == answers(fitted, values).tolist()


@on_engines()
def test_a_key_and_the_rule_id_are_all_that_is_returned(url):
    fitted = MODELS["regression list"]
    columns, values = run(url, fitted, key="id", rule_id=True, prediction_column="my score")
    assert list(columns) == ["id", "rule_id", "my score"]
    assert list(columns["rule_id"]) == (fitted.ruled.route(values) + 1).tolist()
    assert list(columns["my score"]) == fitted.predict(values).tolist()


@on_engines()
@pytest.mark.parametrize(
    ("name", "trust_types"), [("flat tree", False), ("flat tree", True), ("share ensemble", True)]
)
def test_a_bare_case_stands_in_any_query(url, name, trust_types):
    fitted = MODELS[name]
    columns, values = run(url, fitted, "SELECT id,\n{} AS p FROM data", shape="case", trust_types=trust_types)
    assert list(columns["p"]) == answers(fitted, values).tolist()


@on_engines("sqlite", "postgres")
@pytest.mark.parametrize("name", ["nested tree", "list", "share ensemble", "softmax ensemble"])
def test_a_bare_case_gives_a_probability(url, name):
    fitted = MODELS[name]
    classes, wrap = fitted.schema.target.classes, "SELECT id,\n{} AS p FROM data"
    asked = {"probabilities": True} if name == "list" else {"probability_of": classes[1]}
    columns, values = run(url, fitted, wrap, shape="case", trust_types=True, **asked)
    np.testing.assert_allclose(columns["p"], fitted.outputs(values)[:, 1], rtol=1e-12)


@on_engines("sqlite", "duckdb", "postgres", "mysql")
def test_a_two_class_forest_breaks_its_ties_as_the_model_does(url):
    trees = tuple(bushy_tree(seed, 4, classes=2, vote=0.1) for seed in range(10))
    forest = Fitted(Ensemble(trees[0].schema, trees, np.zeros(2), Link.SHARE))
    columns, values = run(url, forest, key="id")
    assert (abs(forest.outputs(values)[:, 0] - 0.5) < 1e-9).any()
    assert list(columns["prediction"]) == answers(forest, values).tolist()


@on_engines("postgres")
@pytest.mark.parametrize("probabilities", [False, True])
def test_postgresql_does_not_compile_a_large_model(url, probabilities):
    forest = bushy_forest(20)
    columns, values = run(url, forest, probabilities=probabilities)
    assert list(columns["prediction"]) == answers(forest, values).tolist()
    with connect(url) as database:
        inputs = ", ".join(f"random() AS {column.name}" for column in forest.schema.columns)
        database.execute(f"CREATE TEMPORARY TABLE data AS SELECT {inputs} FROM generate_series(1, 100000)")
        database.execute("ANALYZE data")
        plan = database.query(f"EXPLAIN {to_sql(forest, 'postgres', probabilities=probabilities)}")
    assert ("JIT:",) not in plan.rows


@on_engines("postgres")
@pytest.mark.parametrize("wrap", ["{}", "SELECT {} FROM data"], ids=["select", "case"])
def test_postgresql_does_not_price_long_lists_of_categories(url, wrap):
    def plan(trees):
        column = Column("v", Kind.TEXT, tuple(f"c{code}" for code in range(40)))
        tree = stump(column, (frozenset(range(20)),), (frozenset(range(20, 40)), True)).predictor
        fitted = Fitted(Ensemble(tree.schema, (tree,) * trees, np.zeros(2), Link.SOFTMAX))
        sql = wrap.format(to_sql(fitted, "postgres", shape="select" if wrap == "{}" else "case"))
        return database.query(f"EXPLAIN (FORMAT JSON) {sql}").rows[0][0][0]

    with connect(url) as database, database.temporary_table("data", {"v": Type.TEXT}, [["c1"]]):
        assert plan(400)["Plan"]["Total Cost"] == plan(301)["Plan"]["Total Cost"] < 1000


@on_engines("postgres", "mysql")
def test_a_view_in_a_schema_returns_the_tables_columns_and_the_prediction(url, titanic):
    with connect(url) as database:
        name = database.dialect.name
        database.execute("CREATE SCHEMA risk")
        database.execute(
            f"CREATE TABLE risk.people ({', '.join(f'{each} TEXT' for each in titanic.columns)})"
        )
        database.execute("INSERT INTO risk.people (Sex, Pclass, Age) VALUES ('female', '1', '30')")
        database.execute(titanic.to_sql(name, "risk.people", shape="view", lower_case=True))
        names, (row,) = database.query("SELECT * FROM risk.people_scored")
    assert [each.lower() for each in names] == [*map(str.lower, titanic.columns), "prediction"]
    assert row[-1] == "survived"


@on_engines()
@pytest.mark.parametrize("target", ["Survived", "Pclass", "Age"])
def test_the_monitoring_query_recounts_each_rule(url, target):
    frame = pd.read_csv(EXAMPLES / "titanic.csv")[["Survived", "Pclass", "Sex", "Age", "Fare"]]
    model = ruletree.fit(frame, target=target, max_depth=2)
    live = frame.iloc[:300]
    cells = [[None if cell != cell else str(cell) for cell in live[name]] for name in live]
    with connect(url) as database, database.temporary_table("data", dict.fromkeys(live, Type.TEXT), cells):
        names, rows = database.query(model.to_sql(database.dialect.name, shape="monitor"))
    found = pd.DataFrame(rows, columns=names).set_index("rule_id").drop(columns="prediction").astype(float)
    live = live.assign(rule=model.explain(live)["rule_id"], right=model.predict(live) == live[target])
    known = live.dropna(subset=target).groupby("rule")
    expected = {
        "decided": live.groupby("rule").size(),
        "covered": known.size(),
        "support": known.size() / known.size().sum(),
    }
    if target == "Age":
        expected |= {"mean": known["Age"].mean(), "std": known["Age"].std()}
    else:
        expected |= {"correct": known["right"].sum(), "confidence": known["right"].mean()}
    assert list(found.index) == [rule.id for rule in model.rules]
    for name, figures in expected.items():
        np.testing.assert_allclose(found.loc[figures.index, name], figures, err_msg=name)
    np.testing.assert_allclose(found["model_support"], [rule.support for rule in model.rules])


def test_each_when_reads_like_the_printed_rule():
    sql = ruletree.fit(EXAMPLES / "tennis.csv", algorithm="id3").to_sql()
    # Mitchell's tree: 2 of the 14 days are sunny with normal humidity, and both are for playing.
    figures = r"-- Rule \d: 2 rows, support 14.3%, confidence 100.0%\n +"
    assert re.search(f"{figures}WHEN `Outlook` = 'Rain' AND `Wind` = 'Strong' THEN 'No'\n", sql, re.I)


def test_a_dbt_model_names_its_source_and_keeps_users_text_out_of_the_template():
    fitted = Fitted(hostile_list(0))
    names = {"ref": lambda table: f'"{table}"', "source": lambda schema, table: f'"{schema}"."{table}"'}
    for table in ("loans", "risk.loans"):
        compiled = Template(
            to_sql(fitted, "postgres", table, shape="dbt"), keep_trailing_newline=True
        ).render(names)
        assert "{{ 7*7 }}" in compiled
        assert compiled == to_sql(fitted, "postgres", table)


def test_a_column_called_prediction_is_not_hidden(caplog):
    frame = pd.DataFrame({"prediction": [1.5, 2.5, 7.5, 8.5] * 3, "y": list("aabb") * 3})
    model, database = ruletree.fit(frame), sqlite3.connect(":memory:")
    frame.to_sql("data", database, index=False)
    assert pd.read_sql(model.to_sql(), database)["prediction_2"].tolist() == frame["y"].tolist()
    assert "--prediction-column" in caplog.text
    with pytest.raises(RuleTreeError, match="already has a column 'Y'"):
        model.to_sql(prediction_column="Y")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("share ensemble", {"rule_id": True}, "compact"),
        ("share ensemble", {"shape": "monitor"}, "compact"),
        ("share ensemble", {"shape": "case", "probabilities": True}, "--probability-of"),
        ("regression tree", {"probabilities": True}, "predicts a number"),
        ("list", {"shape": "case", "key": "id"}, "key does nothing"),
        ("list", {"shap": "view"}, "Did you mean 'shape'"),
    ],
)
def test_what_cannot_be_exported_is_refused(name, options, message):
    with pytest.raises(RuleTreeError, match=message):
        to_sql(MODELS[name], **options)
