import csv
import io
from datetime import date
from decimal import Decimal
from math import inf, isnan

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruletree import RuleTreeError
from ruletree.data.parse import dates, grammar, numbers
from ruletree.data.parse.common import CellFormat
from ruletree.schema import Kind
from tests.support.tables import learned, understood


def file_of(cells, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["x", "y"], *([cell, "a"] for cell in cells)])
    return text.getvalue()


def kind_of(cells, **options):
    return learned(file_of(cells), **options)[0].schema.columns[0].kind


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1e3", 1000),
        (" +.5\t", 0.5),
        ("5.", 5),
        ("-Infinity", -inf),
        ("1_000", None),
        ("１２", None),
        ("0x1F", None),
    ],
)
def test_the_grammar_of_a_number(text, value):
    assert grammar.number(text) == value


@given(
    st.lists(st.sampled_from([*"0159.eE+- ", "inf", "nan", "NA", "?", "x", "999"]), max_size=5).map("".join)
)
def test_arrow_reads_no_number_differently_from_the_grammar(text):
    if parsed := numbers.plain(pa.array([text]), CellFormat()):
        expected = grammar.number(text)
        assert parsed.values[0] == expected or (
            isnan(parsed.values[0]) and (expected is None or isnan(expected))
        )
    else:
        assert grammar.number(text) is None


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5))
def test_numbers_are_read_to_the_last_bit(values):
    assert learned(file_of(map(repr, values)))[0].values[0].tolist() == values


@given(st.datetimes().map(lambda moment: moment.replace(microsecond=0)))
def test_arrow_and_the_grammar_count_seconds_as_numpy_does(moment):
    expected = np.datetime64(moment, "s").astype(np.int64)
    assert grammar.seconds(str(moment)) == dates.plain(pa.array([str(moment)])).values[0] == expected


@pytest.mark.parametrize(
    ("cells", "meaning"),
    [
        (["1", "NA", "n/a", "null", "NaN", "-", "?", " ", ""], ["1", *[None] * 8]),
        (
            ["a", "NA", "None", "null", "-", " ?", " ", " a "],
            ["a", "NA", "None", "null", None, None, None, "a"],
        ),
        (["TRUE", "false", "True", "NA"], ["true", "false", "true", None]),
        (["007", "7", " 07"], ["007", "7", "07"]),
        (["0", "0.5", "10"], ["0", "0.5", "10"]),
        (["1,234", "12,345,678.5", "12,34,567"], ["1234", "12345678.5", "1234567"]),
        (["1,5", "1.234,5", "1\u00a0234,5"], ["1.5", "1234.5", "1234.5"]),
        (["−5", "(5)", "5-", "１２", "1'200"], ["-5", "-5", "-5", "12", "1200"]),
        (["$1,200.50", "-$3", "($4)", "5 €"], ["1200.5", "-3", "-4", "5"]),
        (["12%", "0.7 %"], ["0.12", "0.007"]),
        (["31/01/2024", "01/02/2024"], ["2024-01-31", "2024-02-01"]),
        (["1/31/24", "1/2/68"], ["2024-01-31", "1968-01-02"]),
        (["01.02.2024", "03.04.2024"], ["2024-02-01", "2024-04-03"]),
        (["2024/1/2", "2024年3月4日", "2024-05-06", "NA"], ["2024-01-02", "2024-03-04", "2024-05-06", None]),
        (["2 Jan 2024", "March 4, 2024", "5-Sep-24"], ["2024-01-02", "2024-03-04", "2024-09-05"]),
        (["2024-01-02 00:00:00", "2024-01-03"], ["2024-01-02", "2024-01-03"]),
        (
            ["2024-01-02T03:04:05.9+01:00", "1/13/2024 1:30 PM"],
            ["2024-01-02 02:04:05", "2024-01-13 13:30:00"],
        ),
        (["1.2.10", "1.2.11", "1.2.10"], ["1.2.10", "1.2.11", "1.2.10"]),
        (["10-19", "20-29", "10-19"], ["10-19", "20-29", "10-19"]),
    ],
)
def test_what_a_column_means(cells, meaning):
    assert understood(file_of(cells))["x"] == meaning


def test_a_respelled_column_is_announced(notices):
    learned(file_of(["5", "12%"]))
    assert "Read '12%' as 0.12" in notices.text


@pytest.mark.parametrize(
    ("cells", "separator", "flag", "settled", "meaning"),
    [
        (
            ["01/02/2024", "03/04/2024"],
            ",",
            "--date-order",
            {"date_order": "mdy"},
            ["2024-01-02", "2024-03-04"],
        ),
        (["1.234", "15"], ";", "--decimal", {"decimal": ","}, ["1234", "15"]),
        (["1.234", "15"], ";", "--decimal", {"decimal": "."}, ["1.234", "15"]),
        (["1,234", "15"], "\t", "--decimal", {"decimal": ","}, ["1.234", "15"]),
    ],
)
def test_two_readings_need_an_option(cells, separator, flag, settled, meaning):
    with pytest.raises(RuleTreeError, match=rf"row 1 \(line 2\): column 'x' has '{cells[0]}'.*{flag}"):
        learned(file_of(cells, separator))
    assert understood(file_of(cells, separator), **settled)["x"] == meaning
    assert understood(file_of(cells, separator), categorical="x")["x"] == cells


def test_another_column_settles_the_decimal_mark():
    assert understood("x;z;y\n1.234;0,5;a\n15;2;b\n")["x"] == ["1234", "15"]
    assert understood("x;z;y\n1.234;0.5;a\n15;2;b\n")["x"] == ["1.234", "15"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1", "2", "twelve", "4"], r"row 3 \(line 4\): column 'x' has 'twelve' among numbers"),
        (["0", "1"] * 200 + ["yes"], r"row 401 \(line 402\).*'yes'"),
        ([*range(100), *["unknown"] * 40], "'unknown' among numbers, and 39 more"),
        (["2024-01-01", "2024-02-30", "2024-03-01"], "'2024-02-30' among dates"),
        ([f"{value} kg" for value in range(30)], "'0 kg'. Move the unit"),
    ],
)
def test_a_stray_word_is_named_with_its_row(cells, message):
    with pytest.raises(RuleTreeError, match=message):
        learned(file_of(cells))
    assert kind_of(cells, categorical="x") is Kind.TEXT


def test_a_few_numbers_beside_a_common_word_are_categories_and_it_is_said(notices):
    assert kind_of(["2", "3", "4", "5more"] * 10) is Kind.TEXT
    assert "'5more', so its values are taken as categories" in notices.text


def test_two_unicode_forms_are_one_category_and_it_is_said(notices):
    assert understood(file_of(["caf\u00e9", "cafe\u0301"]))["x"] == ["caf\u00e9", "caf\u00e9"]
    assert r"read 'cafe\u0301' as 'caf\xe9'" in notices.text


@pytest.mark.parametrize(
    ("values", "kind", "meaning"),
    [
        (pd.array([1, None, 3], "Int64"), Kind.NUMBER, ["1", None, "3"]),
        (pd.array([1.5, None, 3], "double[pyarrow]"), Kind.NUMBER, ["1.5", None, "3"]),
        (np.array([0.5, np.nan, inf], np.float32), Kind.NUMBER, ["0.5", None, "inf"]),
        (np.array([Decimal("1.10"), None, "3"], object), Kind.NUMBER, ["1.1", None, "3"]),
        (pd.arrays.SparseArray([0.0, 2.0, np.nan]), Kind.NUMBER, ["0", "2", None]),
        (np.array([True, False, True]), Kind.BOOLEAN, ["true", "false", "true"]),
        (pd.array([True, None, False], "boolean"), Kind.BOOLEAN, ["true", None, "false"]),
        (np.array([" a", pd.NA, ""], object), Kind.TEXT, ["a", None, None]),
        (pd.array(["b", None, "a"], "string[python]"), Kind.TEXT, ["b", None, "a"]),
        (pd.array(["b", None, "a"], pd.ArrowDtype(pa.string())), Kind.TEXT, ["b", None, "a"]),
        (pd.Categorical(["b", None, "a"], ["z", "a", "b"]), Kind.TEXT, ["b", None, "a"]),
        (pd.Categorical([10, 2, None]), Kind.CODE, ["10", "2", None]),
        ([date(2024, 1, 2), None, date(1960, 3, 4)], Kind.DATE, ["2024-01-02", None, "1960-03-04"]),
        (pd.to_datetime(["2024-01-02", None, "1960-03-04"]), Kind.DATE, ["2024-01-02", None, "1960-03-04"]),
        (
            pd.to_datetime(["1969-12-31 23:59:59.5", None, None]).tz_localize("Etc/GMT-1"),
            Kind.TIMESTAMP,
            ["1969-12-31 22:59:59", None, None],
        ),
    ],
)
def test_what_a_dataframe_column_means(values, kind, meaning):
    frame = pd.DataFrame({"x": values, "y": "a"})
    assert learned(frame)[1].kinds["x"] is kind
    assert understood(frame)["x"] == meaning


def test_a_date_that_cannot_be_printed_is_refused():
    with pytest.raises(RuleTreeError, match="row 2: column 'x' has a date outside"):
        learned({"x": np.array(["2020-01-01", "20000-01-01"], "M8[s]"), "y": ["a", "b"]})


@pytest.mark.parametrize("values", [[[1], [2]], pd.to_timedelta([1, 2], "D"), [1j, 2j]])
def test_a_column_of_something_else_is_refused_unless_ignored(values):
    frame = pd.DataFrame({"x": values, "z": 1, "y": "a"})
    with pytest.raises(RuleTreeError, match="Column 'x' holds"):
        learned(frame)
    assert list(understood(frame, ignore="x")) == ["z", "y"]


@pytest.mark.parametrize(
    "data",
    [
        np.array([[1.5, 0], [2.5, 1]]),
        [(1.5, 0), (2.5, 1)],
        [{"column_0": 1.5, "column_1": 0}, {"column_1": 1, "column_0": 2.5}],
        {"column_0": [1.5, 2.5], "column_1": [0, 1]},
        pa.table({"column_0": [1.5, 2.5], "column_1": [0, 1]}),
    ],
    ids=["array", "rows", "records", "columns", "arrow"],
)
def test_tables_in_memory(data):
    assert understood(data) == {"column_0": ["1.5", "2.5"], "column_1": [0, 1]}


@pytest.mark.parametrize("data", [None, 7, np.zeros(3), [1, 2], [[1, 2], [3]], {"a": [1], "b": [1, 2]}])
def test_what_is_not_a_table_is_refused(data):
    with pytest.raises(RuleTreeError, match=r"Cannot read this \w+ as a table"):
        learned(data)
