"""`predict` returns every row and every other column as it came."""

import csv
import io
from datetime import datetime, timedelta
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from tests.support.command import run
from tests.support.paths import FAULTS

CASE = FAULTS / "columns-passed-through"
ID = 1234567890123456789


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    run("fit", "-", "-o", path, stdin="x,y\n" + "1,=1+1\n5,-1\n9,@A1\n" * 3)
    return path


def rows_of(result):
    return list(csv.reader(io.StringIO(result.out, newline="")))


def test_the_reported_files(tmp_path):
    model = tmp_path / "model.json"
    run("fit", CASE / "train.csv", "-o", model)
    scored = run("predict", model, CASE / "last-row.csv")
    assert (scored.column("kind")[-1], scored.column()) == ("total", ["short", "long", "long", "long"])
    for file in ("ids.parquet", "duration.parquet"):
        given, scored = pyarrow.parquet.read_table(CASE / file), run("predict", model, CASE / file)
        for field, column in zip(given.schema, given.columns, strict=True):
            texts = [text or None for text in scored.column(field.name)]
            if pa.types.is_duration(field.type):
                assert pd.to_timedelta(texts).tolist() == column.to_pylist()
            else:
                assert pa.array(texts).cast(field.type).to_pylist() == column.to_pylist()


def test_typed_columns_lose_nothing(model, tmp_path):
    moment = pd.Timestamp("2024-01-02 03:04:05.123456789+01:00")
    columns = {
        "id": ([ID, None], str(ID)),
        "at": (pa.array([moment, None], pa.timestamp("ns", "+01:00")), "2024-01-02 03:04:05.123456789+01:00"),
        "took": ([timedelta(days=1, seconds=2), None], "1 days 00:00:02"),
        "tags": ([["a", "é"], None], '["a", "é"]'),
        "price": ([Decimal("1.10"), None], "1.10"),
        "share": (pa.array([0.1, None], pa.float32()), "0.1"),
        "kind": (pa.array([" a", None]).dictionary_encode(), " a"),
    }
    table = pa.table({"x": [5, 5]} | {name: values for name, (values, _) in columns.items()})
    pyarrow.parquet.write_table(table, tmp_path / "new.parquet")
    assert rows_of(run("predict", model, tmp_path / "new.parquet"))[1:] == [
        ["5", *(text for _, text in columns.values()), "-1"],
        ["5", *[""] * len(columns), "-1"],
    ]


def test_a_workbooks_cells_lose_nothing(model, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["x", "zip", "id", "at", "note"])
    book.active.append([5, 501, ID, datetime(2024, 1, 2, 3, 4, 5, 250_000), "  indented"])
    book.active["B2"].number_format = "00000"
    book.active["C2"].value, book.active["C2"].data_type = str(ID), "n"  # or openpyxl would round it
    book.save(tmp_path / "new.xlsx")
    scored = rows_of(run("predict", model, tmp_path / "new.xlsx"))
    assert scored[1] == ["5", "00501", str(ID), "2024-01-02 03:04:05.250", "  indented", "-1"]


@pytest.mark.parametrize("copies", [1, 70])
def test_text_keeps_its_spaces_and_its_names(model, copies):
    scored = run("predict", model, "-", stdin=",x,n,n\n" + '0,5,  a , "b, ""c"""\n' * copies)
    assert rows_of(scored) == [
        ["", "x", "n", "n", "prediction"],
        *[["0", "5", "  a ", 'b, "c"', "-1"]] * copies,
    ]


def test_a_total_comes_back_without_a_prediction(model):
    scored = run("predict", model, "-", stdin="name,x\na,5\nb,5\nc,5\nTotal,15\n")
    assert rows_of(scored)[-2:] == [["c", "5", "-1"], ["Total", "15", ""]]


def test_only_added_cells_are_protected_from_formulas(model):
    scored = run("predict", model, "-", "--explain", stdin="x,note\n1,=A1\n5,-a\n9,@b\n")
    assert scored.column() == ["'=1+1", "-1", "'@A1"]
    assert scored.column("note") == ["=A1", "-a", "@b"]


def test_a_strategy_table_holds_no_formula():
    table = "x,y\n" + "".join(f"{row % 2},{'=A1' if row % 2 else '-b'}\n" for row in range(40))
    assert set(run("mine", "-", "--format", "csv", stdin=table).column()) == {"'=A1", "'-b"}
