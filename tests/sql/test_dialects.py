"""What can be checked without an engine: syntax by sqlglot, and the vendors' documented rules."""

import re

import pytest
import sqlglot
from sqlglot import exp

from ruletree.errors import RuleTreeError
from ruletree.export.sql.statement import to_sql
from ruletree.model.fitted import Fitted
from ruletree.schema import Column, Kind
from ruletree.sql.dialect import get_dialect
from ruletree.sql.dialects import DIALECTS
from ruletree.sql.quoting import comment
from tests.support.export_models import (
    COLUMNS,
    HOSTILE,
    bushy_tree,
    cut_at,
    hostile_list,
    hostile_models,
    one_per_category,
    stump,
)

NOT_RUN = ("tsql", "oracle", "bigquery", "snowflake", "trino", "athena", "hive")  # by default
# Oracle allows no double quote in a name.
QUOTABLE = (*COLUMNS[:2], Column("it's `b` [c]", Kind.TEXT, COLUMNS[2].categories), *COLUMNS[3:])


def test_the_dialects_are_there():
    assert set(DIALECTS) == {*NOT_RUN, "sqlite", "duckdb", "postgres", "mysql", "spark", "clickhouse"}
    assert get_dialect("PostgreSQL") is get_dialect("postgres")
    with pytest.raises(RuleTreeError, match="Did you mean 'snowflake'"):
        get_dialect("snowflak")


@pytest.mark.parametrize("dialect", NOT_RUN)
def test_every_shape_parses(dialect):
    models = hostile_models(0, QUOTABLE)
    shapes = [("select", {}), ("view", {"key": "id"}), ("case", {}), ("select", {"probabilities": True})]
    types = (
        "double precision",
        "decimal(9, 2)",
        "varchar(9)",
        "char(3)",
        "int",
        "boolean",
        "date",
        "timestamp",
    )
    fields = (
        f"{get_dialect(dialect).quote(each.name)} {type}" for each, type in zip(QUOTABLE, types, strict=True)
    )
    shapes.append(("select", {"ddl": f"CREATE TABLE loans ({', '.join(fields)})"}))
    trials = [(name, *shape) for name in ("list", "softmax ensemble") for shape in shapes]
    trials += [(name, "monitor", {}) for name in ("list", "regression tree")]
    for name, shape, options in trials:
        (parsed,) = sqlglot.parse(
            to_sql(models[name], dialect, "risk.loans", shape=shape, **options), read=dialect
        )
        assert isinstance(parsed, {"view": exp.Create, "case": exp.Case}.get(shape, exp.Select))


@pytest.mark.parametrize("dialect", NOT_RUN)
def test_text_comes_back_from_its_literal(dialect):
    for text in (each for each in HOSTILE if each.isprintable()):
        assert sqlglot.parse_one(get_dialect(dialect).string(text), read=dialect).name == text


def test_sql_server_gets_unicode_literals_and_a_binary_collation():
    sql = to_sql(one_per_category("a", "上海"), "tsql")
    assert "= N'上海'" in sql
    assert "COLLATE Latin1_General_100_BIN2" in sql


def test_sql_server_nests_at_most_ten_cases():
    depth = deepest = 0
    for word in re.findall(r"\b(?:CASE|END)\b", to_sql(Fitted(bushy_tree(0, 3000)), "tsql", shape="case")):
        depth += 1 if word == "CASE" else -1
        deepest = max(deepest, depth)
    assert 5 < deepest <= 10


def test_oracle_gets_lists_of_at_most_a_thousand_and_no_empty_text():
    column = Column("v", Kind.TEXT, tuple(f"c{code}" for code in range(2600)))
    sql = to_sql(stump(column, (frozenset(range(1500)),), (frozenset(range(1500, 2600)), True)), "oracle")
    assert [len(each.expressions) for each in sqlglot.parse_one(sql, read="oracle").find_all(exp.In)] == [
        1000,
        500,
    ]
    assert "''" not in to_sql(cut_at(1), "oracle")


@pytest.mark.parametrize("dialect", ["oracle", "snowflake"])
def test_plain_lower_case_names_mean_what_they_do_unquoted(dialect):
    assert get_dialect(dialect).table("risk.Loans") == '"RISK"."Loans"'


@pytest.mark.parametrize(
    ("dialect", "names"), [("sqlite", ("Age", "age")), ("postgres", ("收" * 21 + "入", "收" * 21 + "出"))]
)
def test_names_that_an_engine_confuses_are_refused(dialect, names):
    model = Fitted(hostile_list(0, columns=tuple(map(Column, names))))
    with pytest.raises(RuleTreeError, match="for one"):
        to_sql(model, dialect)


def test_a_comment_cannot_end_early_or_run_on():
    assert comment("a\rb\n${c} \\") == "-- a b $ {c}"


def test_oracle_gets_no_ampersand_that_its_clients_would_take_for_a_variable(caplog):
    sql = to_sql(one_per_category("R&D", "x"), "oracle")
    assert "('R' || CHR(38) || 'D')" in sql and "&" not in sql and not caplog.text
    to_sql(Fitted(hostile_list(0, columns=(Column("P&L"),))), "oracle")
    assert "SET DEFINE OFF" in caplog.text


@pytest.mark.parametrize(
    ("dialect", "never"), [("bigquery", "CAST(t.`v` AS FLOAT64)"), ("snowflake", 'TO_DOUBLE(t."V")')]
)
def test_a_column_of_zeros_and_ones_is_not_given_to_a_cast_that_refuses_booleans(dialect, never):
    assert never not in to_sql(cut_at(1e-35), dialect)
