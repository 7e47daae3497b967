"""The SQL reads a column of any type as the model reads the cell. Expected answers are worked by hand."""

import shutil
import sqlite3
import subprocess
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from math import inf, nextafter

import numpy as np
import pytest

from ruletree.errors import RuleTreeError
from ruletree.export.sql.source import SourceTable
from ruletree.export.sql.statement import single_query, to_sql
from ruletree.schema import BOOLEANS, EPOCH, Column, Kind
from ruletree.sql.connection import connect
from tests.support.engines import on_engines
from tests.support.export_models import cut_at, one_per_category, stump

LOW, HIGH, MISSING = 0, 1, 2
LAST_OF_JANUARY = (datetime(2024, 1, 31) - EPOCH).days
NOON = (datetime(2024, 1, 31, 12) - EPOCH).total_seconds()

TYPES = {
    "text": {"spark": "STRING", "mysql": "VARCHAR(60)", "trino": "VARCHAR"},
    "double": {"postgres": "float8"},
    "single": {"postgres": "real", "sqlite": "REAL", "trino": "REAL", "": "FLOAT"},
    "timestamp": {
        "mysql": "DATETIME(6)",
        "spark": "TIMESTAMP_NTZ",
        "clickhouse": "DateTime64(6, 'UTC')",
        "trino": "TIMESTAMP(6)",
    },
    "instant": {
        "mysql": "TIMESTAMP(6) NULL",
        "spark": "TIMESTAMP",
        "clickhouse": "DateTime64(6, 'Asia/Shanghai')",
        "": "TIMESTAMP(6) WITH TIME ZONE",
        "duckdb": "TIMESTAMPTZ",
    },
}


def scored(url, fitted, type, *literals, setting=None, forms=("unknown", "typed"), **options):
    """The predictions for a column `v` of that type, which holds these SQL literals.

    The SQL for unknown types and the SQL for this type must give the same.
    """
    with connect(url) as database, ExitStack() as stack:
        name = database.dialect.name
        type = TYPES.get(type, {}).get(name) or TYPES.get(type, {}).get("", type)
        if setting == "Shanghai" and database.session_zone:
            stack.enter_context(database.in_utc())  # which restores the zone
            database.execute(
                database.session_zone[1].format("'+08:00'" if name != "postgres" else "'PRC'")
                if name != "duckdb"
                else "SET TimeZone = 'PRC'"
            )
        elif setting not in (None, "Shanghai"):
            database.execute(setting)
        if name in ("spark", "trino"):
            rows = " UNION ALL ".join(
                f"SELECT {at} AS id, CAST({each} AS {type}) AS v" for at, each in enumerate(literals)
            )
            database.execute(f"CREATE OR REPLACE {'TEMPORARY' * (name == 'spark')} VIEW typed AS {rows}")
        else:
            # MariaDB's catalogue does not list a temporary table.
            kind = "TEMPORARY" * (name != "mysql")
            type = f"Nullable({type})" if name == "clickhouse" else type
            database.execute(f"CREATE {kind} TABLE typed (id INTEGER, v {type})")
            stack.callback(database.execute, "DROP TABLE typed")
            rows = ", ".join(f"({place}, {literal})" for place, literal in enumerate(literals))
            database.execute(f"INSERT INTO typed VALUES {rows}")
        types = {"unknown": None, "typed": database.table_types("typed")}
        queries = (
            single_query(fitted, SourceTable(database.dialect, "typed", types[form]), **options)
            for form in forms
        )
        first, *others = (
            [row[-1] for row in sorted(database.query(f"SELECT id, prediction FROM ({sql}) q").rows)]
            for sql in queries
        )
        assert all(each == first for each in others), (first, others)
        return first


def texts(*cells):
    return [f"'{cell}'" for cell in cells]


@on_engines()
def test_numbers_stored_as_text_compare_as_numbers(url):
    cells = texts("9", "100", " 30.5 ", "30.51", "3.05e1", "+31", "-inf", "Infinity", ".5")
    assert scored(url, cut_at(30.5), "text", *cells) == [LOW, HIGH, LOW, HIGH, LOW, HIGH, LOW, HIGH, LOW]


@on_engines()
def test_missing_value_words_among_numbers_are_not_zero(url):
    cells = [*texts("", "  ", "?", " ?", "NA", "N/A", "null", "NaN", "-"), "NULL"]
    assert scored(url, cut_at(30.5), "text", *cells) == [MISSING] * len(cells)


@on_engines()
@pytest.mark.parametrize(
    ("kind", "cell"), [(Kind.NUMBER, "12 kg"), (Kind.NUMBER, "1,5"), (Kind.DATE, "01/02/2024")]
)
def test_text_that_cannot_be_read_stops_the_query(url, kind, cell):
    with pytest.raises(RuleTreeError, match=f"{cell}|not a "):
        scored(url, cut_at(30, kind), "text", *texts(cell))


@on_engines("duckdb", "postgres", "spark", "clickhouse")
def test_nan_is_a_missing_value_and_not_the_greatest_number(url):
    cells = texts("NaN", "Infinity", "-Infinity")
    assert scored(url, cut_at(5), "double", *cells) == [MISSING, HIGH, LOW]
    for side in (LOW, HIGH):
        model = stump(Column("v"), (-inf, 5, side == LOW), (5, inf, side == HIGH))
        assert scored(url, model, "double", *cells) == [side, HIGH, LOW]


@on_engines("duckdb", "postgres", "mysql", "spark", "clickhouse")
def test_a_32_bit_float_is_the_number_that_a_client_fetches(url):
    # The nearest 32-bit floats are 0.100000001 and 0.699999988.
    is_fetched_as_decimal = url.startswith(("postgres", "mysql"))
    assert scored(url, cut_at(0.1), "single", "0.1", "0.2") == [LOW if is_fetched_as_decimal else HIGH, HIGH]
    assert scored(url, cut_at(2.69999999), "single", "2.7") == [HIGH]
    assert scored(url, cut_at(nextafter(4.7, 0)), "single", "4.7") == [HIGH if is_fetched_as_decimal else LOW]


@on_engines("duckdb", "postgres", "mysql")
def test_a_model_that_learned_from_32_bit_floats_gets_them_exactly(url):
    assert scored(url, cut_at(float(np.float32(0.7))), "single", "0.7", "0.71") == [LOW, HIGH]


@on_engines()
@pytest.mark.parametrize("type", ["INTEGER", "DECIMAL(9, 2)"])
def test_a_bound_of_many_digits_is_kept_on_whole_numbers_and_decimals(url, type):
    assert scored(url, cut_at(-2.0000001192092896), type, -3, -2, "NULL") == [LOW, HIGH, MISSING]
    assert scored(url, cut_at(nextafter(685, 0)), type, 684, 685) == [LOW, HIGH]


@on_engines("postgres", "duckdb")
def test_an_interval_is_its_seconds(url):
    cells = texts("1 day", "1 day 1 second", "1 year")
    assert scored(url, cut_at(86_400), "interval", *cells, "NULL", forms=["typed"]) == [
        LOW,
        HIGH,
        HIGH,
        MISSING,
    ]


@on_engines("postgres")
@pytest.mark.parametrize("type", ["date", "timestamp", "timestamptz"])
def test_dates_do_not_depend_on_the_date_style(url, type):
    cells, style = texts("2024-01-31", "2024-02-01"), "SET DateStyle = 'SQL, DMY'; SET TimeZone = 'UTC'"
    assert scored(url, cut_at(LAST_OF_JANUARY, Kind.DATE), type, *cells, setting=style) == [LOW, HIGH]


@on_engines("duckdb", "postgres", "mysql", "spark", "clickhouse")
def test_a_time_with_a_zone_is_read_in_utc_whatever_the_sessions_zone(url):
    cells = texts(
        "2024-01-31 20:00:00.5", "2024-01-31 20:00:01", "2024-02-01 07:59:59", "2024-02-01 08:00:00"
    )
    in_shanghai = partial(scored, url, setting="Shanghai")
    assert in_shanghai(cut_at(NOON, Kind.TIMESTAMP), "instant", *cells) == [LOW, HIGH, HIGH, HIGH]
    assert in_shanghai(cut_at(LAST_OF_JANUARY, Kind.DATE), "instant", *cells) == [LOW, LOW, LOW, HIGH]
    assert in_shanghai(cut_at(LAST_OF_JANUARY, Kind.DATE), "timestamp", *cells) == [LOW, LOW, HIGH, HIGH]


@on_engines()
def test_integers_and_decimals_compare_as_their_floats(url):
    assert scored(url, cut_at(2.0**53), "BIGINT", 2**53 + 1, 2**53 + 2, "NULL") == [LOW, HIGH, MISSING]
    cells = ["0.3", "0.30000000000000000001", "0.3000000000000001"]
    assert scored(url, cut_at(0.3), "DECIMAL(38, 20)", *cells) == [LOW, LOW, HIGH]


@pytest.mark.parametrize("cell", [257.515231, "257.515231"])
def test_sqlite_keeps_a_row_on_a_threshold_that_it_would_misread(cell):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE data (v)")
    database.executemany("INSERT INTO data VALUES (?)", [(cell,), (nextafter(257.515231, 300),)])
    assert [row[-1] for row in database.execute(to_sql(cut_at(257.515231)))] == [LOW, HIGH]


def test_a_table_made_by_the_sqlite_shell_is_read_right(tmp_path):
    if not shutil.which("sqlite3"):
        pytest.skip("the sqlite3 shell is not installed")
    (tmp_path / "rows.csv").write_bytes(b"id,v\r\n1,9\r\n2,100\r\n3,\r\n4,NA\r\n")
    script = f".import --csv rows.csv data\n{to_sql(cut_at(30.5), key='id')}"
    done = subprocess.run(["sqlite3"], input=script, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["1|0", "2|1", "3|2", "4|2"]


@on_engines()
def test_categories_match_exactly_under_the_default_collation(url):
    model = one_per_category("A", "a", "á", "😀")
    assert scored(url, model, "text", *texts("a", "A", "á", " a  ", "😀", "😁", "Á", "", " ")) == [
        1,
        0,
        2,
        1,
        3,
        4,
        4,
        4,
        4,
    ]


@on_engines()
def test_a_columns_own_collation_and_character_set_are_overruled(url):
    type = {
        "sqlite": "TEXT COLLATE NOCASE",
        "duckdb": "VARCHAR COLLATE NOCASE",
        "postgresql": "CHAR(9)",
        "mysql": "VARCHAR(9) CHARACTER SET gbk",
        "spark": "STRING",
        "clickhouse": "String",
        "trino": "CHAR(9)",
    }[url.partition(":")[0]]
    for options in ({}, {"key": "id"}, {"trust_types": True}):
        assert scored(url, one_per_category("mW", "上海"), type, *texts("mW", "MW", "上海"), **options) == [
            0,
            2,
            1,
        ]


@on_engines()
def test_text_categories_are_found_in_a_column_of_numbers(url):
    model = one_per_category("0", "7", "a")
    assert scored(url, model, "double", 7, 0, 7.5) == [1, 0, 3]
    assert scored(url, model, "INTEGER", 7, 0, 1) == [1, 0, 3]


@on_engines()
def test_codes_match_as_numbers(url):
    model = one_per_category("1", "2.5", kind=Kind.CODE)
    assert scored(url, model, "text", *texts("1.0", " 01", "2.50", "3", "one", "")) == [0, 0, 1, 2, 2, 2]
    assert scored(url, model, "INTEGER", 1, 2, "NULL") == [0, 2, 2]


@on_engines()
def test_booleans_may_be_stored_in_any_way(url):
    model = one_per_category(*BOOLEANS, kind=Kind.BOOLEAN)
    assert scored(url, model, "BOOLEAN", "TRUE", "FALSE", "NULL") == [1, 0, 2]
    assert scored(url, model, "double", 1, 0, 2) == [1, 0, 2]
    assert scored(url, model, "text", *texts("True", "FALSE", "1", "0.0", "", "maybe")) == [1, 0, 1, 0, 2, 2]


@on_engines()
def test_a_column_of_zeros_and_ones_may_be_stored_as_boolean(url):
    for cut in (0.5, 1.0000000180025095e-35, 0.9999999701976776):  # ours, LightGBM's and XGBoost's
        assert scored(url, cut_at(cut), "BOOLEAN", "TRUE", "FALSE", "NULL") == [HIGH, LOW, MISSING]
    assert scored(url, cut_at(0.5), "double", 1, 0.25, "NULL") == [HIGH, LOW, MISSING]


@on_engines("duckdb", "postgres", "spark", "clickhouse")
def test_yes_and_no_are_found_after_a_loader_made_them_boolean(url):
    assert scored(url, one_per_category("No", "Yes"), "BOOLEAN", "TRUE", "FALSE", "NULL") == [1, 0, 2]


@on_engines()
@pytest.mark.parametrize("type", ["text", "timestamp"])
def test_a_time_of_day_does_not_move_a_date(url, type):
    cells = texts(
        "2024-01-31",
        "2024-01-31 00:00:00",
        f"2024-01-31{'T' if type == 'text' else ' '}23:59:59.9999",
        "2024-02-01",
    )
    assert scored(url, cut_at(LAST_OF_JANUARY, Kind.DATE), type, *cells, "NULL") == [
        LOW,
        LOW,
        LOW,
        HIGH,
        MISSING,
    ]


@on_engines()
def test_times_lose_their_fraction_and_are_put_in_utc(url):
    day = "2024-01-31"
    cells = texts(
        f"{day} 12:00:00.9999", f"{day}T12:00:01Z", f"{day}T20:00:00+08:00", f"{day} 07:00:01-05:00", day, ""
    )
    assert scored(url, cut_at(NOON, Kind.TIMESTAMP), "text", *cells) == [LOW, HIGH, LOW, HIGH, LOW, MISSING]


@on_engines()
def test_a_column_that_is_not_there_is_an_error_and_not_a_constant(url):
    with connect(url) as database:
        for shape, wrap in (("select", "{}"), ("case", "SELECT {} FROM other")):
            sql = wrap.format(to_sql(cut_at(1), database.dialect.name, "other", shape=shape))
            with pytest.raises(RuleTreeError, match="refused"):
                database.query(f"WITH other AS (SELECT 1 AS w) {sql}")


@on_engines("mysql", "postgres")
def test_backslashes_do_not_depend_on_the_sessions_settings(url):
    with connect(url) as database:
        is_mysql = database.dialect.name == "mysql"
        database.execute(
            "SET sql_mode = 'NO_BACKSLASH_ESCAPES,ANSI_QUOTES'"
            if is_mysql
            else "SET standard_conforming_strings = off"
        )
        assert database.query("SELECT " + database.dialect.string("a\\'b\\")).rows[0][0] == "a\\'b\\"
