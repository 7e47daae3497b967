"""SQL for a table whose types are known, from a database or from a CREATE TABLE."""

import re
import sqlite3

import pandas as pd
import pytest

import ruletree
from ruletree.errors import RuleTreeError
from ruletree.export.sql.statement import to_sql
from ruletree.sql.column_types import Stored
from ruletree.sql.connection import connect
from ruletree.sql.ddl import read_ddl
from ruletree.sql.dialect import get_dialect
from tests.support.command import run
from tests.support.engines import on_engines
from tests.support.export_models import bushy_forest, cut_at

POLICY = """
if score < 685.5 and debt > 0.4 then decline
if home = rent and flagged > 0.5 then refer
if opened >= 2024-01-01 and ratio <= 0.1 then refer
otherwise approve
"""
LOANS = """CREATE TABLE loans (
  id integer PRIMARY KEY, SCORE integer NOT NULL, debt numeric(5, 2), home text,
  flagged boolean, opened timestamp with time zone, ratio real
)"""


@pytest.fixture(scope="module")
def policy():
    return ruletree.from_rules(POLICY)


def test_the_sql_is_a_plain_case(policy):
    sql = policy.to_sql("postgres", ddl=LOANS)
    assert sql.count("SELECT") == sql.count("CASE") == 1
    assert sql.endswith('FROM "loans" t\n')
    for test in (
        '"score" < 685.5 AND',
        '"flagged" = TRUE',
        '"ratio" <= 0.1::real',
        "TIMESTAMPTZ '2024-01-01",
    ):
        assert test in sql


@on_engines("postgres", "duckdb")
@pytest.mark.parametrize("shape", ["view", "case"])
def test_verify_tries_a_typed_file_on_values_that_its_types_can_hold(url, policy, shape):
    sql = policy.to_sql(
        url.partition(":")[0],
        ddl=LOANS,
        shape=shape,
        probabilities=True,
        **({"probability_of": "refer"} if shape == "case" else {}),
    )
    assert (found := policy.verify(db=url, sql=sql, data=_one_loan())), found
    for right, wrong in (
        ("< 685.5", "< 684.5"),
        ("> 0.4", ">= 0.4"),
        ("= TRUE", "= FALSE"),
        (">= TIMES", "> TIMES"),
    ):
        assert not policy.verify(db=url, sql=sql.replace(right, wrong), data=_one_loan()), right


def _one_loan():
    return {"score": 700, "debt": 0.5, "home": "own", "flagged": 1, "opened": "2023-05-01", "ratio": 0.1}


def test_a_blank_that_sqlite_imported_into_a_column_of_numbers_is_missing():
    database, ddl = sqlite3.connect(":memory:"), "CREATE TABLE data (v REAL)"
    database.executescript(f"{ddl}; INSERT INTO data VALUES ('9'), ('100'), (''), ('NA'), (NULL)")
    assert [row[-1] for row in database.execute(to_sql(cut_at(30.5), ddl=ddl))] == [0, 1, 2, 2, 2]


@on_engines("postgres")
def test_a_model_agrees_on_the_real_column_whose_fetched_rows_it_learned_from(url):
    with connect(url) as database:
        database.execute(
            "CREATE TABLE rates AS SELECT (n % 40 / 10.0)::real AS rate, "
            "make_interval(days => n % 7) AS wait, "
            "CASE WHEN n % 40 / 3 % 2 = 0 THEN 'a' ELSE 'b' END AS y FROM generate_series(1, 400) n"
        )
        names, rows = database.query("SELECT rate, y FROM rates")
        model = ruletree.fit(pd.DataFrame(rows, columns=names), algorithm="c45")
        for sql in (model.to_sql("postgres", "rates"), model.to_sql(table="rates", db=url)):
            assert database.query(f"SELECT COUNT(*) FROM ({sql}) q WHERE prediction = y").rows == [(400,)]
        database.execute("UPDATE rates SET y = CASE WHEN wait > '3 days' THEN 'a' ELSE 'b' END")
    assert model.verify(db=url, table="rates")
    by_wait = ruletree.fit("rates", target="y", db=url)
    assert by_wait.columns == ["wait"]
    assert by_wait.verify(db=url, table="rates") and by_wait.verify("rates", db=url)


@on_engines("postgres", "mysql")
@pytest.mark.parametrize("options", [{}, {"key": "id"}, {"typed": True}], ids=str)
def test_a_view_can_be_deployed_again_and_a_filter_on_its_key_reaches_the_table(url, options):
    forest = bushy_forest(3, 4)
    with connect(url) as database:
        name, fields = database.dialect.name, ", ".join(f"x{at} FLOAT8" for at in range(8))
        database.execute("DROP VIEW IF EXISTS keyed_scored")
        database.execute("DROP TABLE IF EXISTS keyed")
        database.execute(f"CREATE TABLE keyed (id INTEGER PRIMARY KEY, {fields})")
        database.execute(f"INSERT INTO keyed (id) VALUES {', '.join(f'({id})' for id in range(500))}")
        options = {"db": url} if "typed" in options else options
        for _ in range(2):
            database.execute(to_sql(forest, name, "keyed", shape="view", probabilities=True, **options))
        plan = str(database.query("EXPLAIN SELECT * FROM keyed_scored WHERE id = 5").rows)
    assert ("keyed_pkey" if name == "postgres" else "'const', 'PRIMARY'") in plan


def test_the_command_takes_the_engine_and_the_types_from_a_database(tmp_path, policy):
    policy.save(tmp_path / "model.json")
    database = sqlite3.connect(tmp_path / "bank.db")
    database.executescript(LOANS)
    arguments = ["export", tmp_path / "model.json", "--to", "sql", "--shape", "view", "--table", "loans"]
    sql = run(*arguments, "--db", f"sqlite:///{tmp_path}/bank.db").out
    database.executescript(sql + sql + "INSERT INTO loans (score, debt) VALUES (685, 0.41)")
    assert database.execute("SELECT prediction FROM loans_scored").fetchall() == [("decline",)]
    (tmp_path / "loans.sql").write_text(LOANS, encoding="utf-16")
    assert run(*arguments, "--ddl", tmp_path / "loans.sql").out.lower() == sql.lower()


DUMPS = {
    "postgres": """SET statement_timeout = 0;
\\connect bank
CREATE FUNCTION f() RETURNS int AS $$ CREATE TABLE x (a int); $$ LANGUAGE sql;
CREATE TABLE public.other (a text);
CREATE UNLOGGED TABLE IF NOT EXISTS public.loans (
  A bigint DEFAULT nextval('s') NOT NULL, -- the key, of course
  b real CHECK (b IS NOT NULL OR a > 0), "c" timestamp(3) with time zone, key character varying(5)[],
  CONSTRAINT pk PRIMARY KEY (a)
) PARTITION BY RANGE (a);""",
    "mysql": """/*!40101 SET NAMES utf8 */;
CREATE TABLE `loans` (`a` int(11) unsigned NOT NULL AUTO_INCREMENT,
  b float DEFAULT NULL COMMENT 'NOT NULL, it is',
  c timestamp NULL, `key` enum('x,y', 'z'), KEY by_b (b)) ENGINE=InnoDB""",
    "tsql": """CREATE TABLE [dbo].[loans]([a] [int] IDENTITY(1,1) NOT NULL, [b] [real] NULL,
  [c] [datetimeoffset](7) NULL, [key] [xml] NULL,
  CONSTRAINT [pk] PRIMARY KEY CLUSTERED ([a] ASC)) ON [PRIMARY]
GO""",
    "spark": """CREATE TABLE bank.loans (a BIGINT NOT NULL, b FLOAT, c TIMESTAMP)
  USING parquet PARTITIONED BY (key MAP<STRING, ARRAY<INT>>)""",
    "clickhouse": """CREATE TABLE bank.loans (`a` UInt64 NOT NULL, b Nullable(Float32) CODEC(ZSTD),
  c DateTime64(3, 'UTC'),
  key Array(String), INDEX i b TYPE minmax GRANULARITY 1) ENGINE = MergeTree ORDER BY a""",
}


@pytest.mark.parametrize("dialect", DUMPS)
def test_each_engines_own_dump_is_read(dialect):
    columns = read_ddl(DUMPS[dialect], "the dump", get_dialect(dialect), "loans")[1].columns
    assert {name: (each.stored, each.nullable) for name, each in columns.items()} == {
        "a": (Stored.INTEGER, False),
        "b": (Stored.SINGLE, True),
        "c": (Stored.INSTANT, True),
        "key": (Stored.OTHER, True),
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ddl": "CREATE TABLE t (w int, vv int)"}, "no column 'v'. Did you mean 'vv'"),
        ({"ddl": "CREATE TABLE a (v int); CREATE TABLE b (v int)"}, "'a', 'b'. Name one of them"),
        ({"ddl": "CREATE TABLE t (v int"}, "bracket is never closed"),
        ({"ddl": "CREATE TABLE t (v int DEFAULT 'a)"}, "never closed"),
        ({"ddl": "CREATE VIEW t AS (SELECT 1)"}, "no CREATE TABLE"),
        ({"ddl": "absent.sql"}, "Cannot read absent.sql"),
        ({"db": "sqlite://", "table": "loans"}, "has no table loans"),
        ({"db": "sqlite://", "dialect": "mysql"}, "but sqlite:// is SQLite"),
        ({"db": "sqlite://", "ddl": LOANS}, "either db or ddl"),
    ],
)
def test_types_that_cannot_be_had_are_refused(options, message):
    with pytest.raises(RuleTreeError, match=re.escape(message)):
        to_sql(cut_at(1), **options)
