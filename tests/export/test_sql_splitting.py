"""A model past an engine's limit is split over views, with the same answers."""

import re

import numpy as np
import pytest
import sqlglot

from ruletree.errors import RuleTreeError
from ruletree.export.sql.statement import to_sql
from ruletree.model.fitted import Fitted
from ruletree.schema import Column, Kind
from ruletree.sql.connection import connect
from ruletree.verification.outputs import model_outputs
from ruletree.verification.run import verify
from tests.support.engines import on_engines
from tests.support.export_models import bushy_forest, bushy_tree, hostile_list, stump

NUMBERS = tuple(Column(f"x{at}") for at in range(8))
MODELS = {
    "forest": lambda: bushy_forest(12, 8),
    "tree": lambda: Fitted(bushy_tree(0, 80)),
    "list": lambda: Fitted(hostile_list(0, "integer", 40, NUMBERS)),
}


def statements(script):
    return [each for each in re.split(r";\n(?:GO\n)?", script) if each.strip()]


@on_engines("duckdb", "postgres", "mysql", "clickhouse")
@pytest.mark.parametrize("name", MODELS)
def test_a_chain_of_views_gives_the_same_answers_to_the_last_bit(url, name):
    fitted = MODELS[name]()
    table, rows = (
        f"split_{name}",
        np.random.default_rng(0).choice([np.nan, -4, 0.1, 0.3, 0.5, 0.7, 2], (8, 100)),
    )
    with connect("duckdb://" if url.startswith("duckdb") else url) as database:
        dialect, is_clickhouse = database.dialect, url.startswith("clickhouse")
        number = "Nullable(Float64)" if is_clickhouse else "DOUBLE PRECISION"
        ddl = f"CREATE TABLE {table} (id INTEGER, {', '.join(f'x{at} {number}' for at in range(8))})"
        database.execute(ddl + " ENGINE = Memory" * is_clickhouse)
        cells = (
            ", ".join("NULL" if each != each else dialect.double(each) for each in row) for row in rows.T
        )
        database.execute(
            f"INSERT INTO {table} VALUES {', '.join(f'({at}, {row})' for at, row in enumerate(cells))}"
        )
        parts = statements(
            to_sql(fitted, dialect.name, ddl=ddl, shape="view", probabilities=True, max_bytes=3500)
        )
        assert len(parts) > 2 and max(len(each.encode()) for each in parts) <= 3500
        for statement in parts * 2:
            database.execute(statement)
        names, found = database.query(f"SELECT * FROM {table}_scored ORDER BY id")
    expected = model_outputs(fitted, rows)
    assert sorted(names) == sorted(["id", *(each.name for each in NUMBERS), *expected])
    for output, values in expected.items():
        got = [row[names.index(output)] for row in found]
        assert got == (pytest.approx(values, rel=1e-14) if values.dtype == np.float64 else values.tolist())


@pytest.mark.parametrize(("name", "shape"), [("forest", "select"), ("tree", "view")])
def test_verify_checks_a_split_script(name, shape, caplog):
    fitted = MODELS[name]()
    script = to_sql(fitted, shape=shape, max_bytes=6000)
    assert "the result also has ruletree_part_1" in caplog.text
    assert (found := verify(fitted, sql=script)), found
    assert not verify(fitted, sql=script.replace(" <= ", " > ", 40))


@pytest.mark.parametrize(
    ("dialect", "shape", "limit", "count"),
    [
        ("snowflake", "view", 95_000, 4),
        ("snowflake", "select", 10**7, 1),
        ("bigquery", "view", 256_000, 2),
        ("bigquery", "select", 10**6, 1),
        ("athena", "select", 262_144, 2),
    ],
)
def test_each_shape_keeps_within_its_documented_limit(dialect, shape, limit, count):
    parts = statements(to_sql(bushy_forest(60, 64), dialect, shape=shape))
    assert max(len(each.encode()) for each in parts) <= limit
    assert count <= len(parts) <= 2 * count - 1
    assert sqlglot.parse_one(parts[-1], read=dialect)


def test_sql_server_counts_the_items_of_its_lists():
    column = Column("v", Kind.TEXT, tuple(f"c{code}" for code in range(8000)))
    tree = stump(column, (frozenset(range(4000)),), (frozenset(range(4000, 8000)), True)).predictor
    forest = bushy_forest(1).predictor
    fitted = Fitted(type(forest)(tree.schema, (tree,) * 10, np.zeros(2), forest.link))
    parts = statements(to_sql(fitted, "tsql", shape="view", key="id", probabilities=True))
    assert len(parts) == 2 and all(each.count("N'c") < 65_535 for each in parts)


def test_what_cannot_be_split_is_said(caplog):
    to_sql(bushy_forest(30, 64), "snowflake", shape="dbt")
    assert re.search("95,000 bytes that Snowflake takes.*shape 'view'", caplog.text)
    with pytest.raises(RuleTreeError, match="cannot be cut into parts that small"):
        to_sql(bushy_forest(2, 64), max_bytes=2000)
    with pytest.raises(RuleTreeError, match="the limit of 15 views"):
        to_sql(bushy_forest(60, 8), "bigquery", max_bytes=3000, trust_types=True)
