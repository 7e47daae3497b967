"""A table past the budget, in a Spark on this machine, is learned from through a copy in DuckDB."""

import datetime
import decimal
import tempfile

import numpy as np
import pandas as pd

import ruletree
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.access import open_table
from ruletree.database.options import DatabaseOptions
from ruletree.options import Options
from ruletree.sql.connection import connect
from tests.support.databases import assert_same_model, loans, stored
from tests.support.engines import on_engines


@on_engines("spark")
def test_the_copy_gives_the_same_tree_from_every_type_and_is_removed(url, tmp_path, monkeypatch, capsys):
    n, frame = np.arange(900), loans(900, classes=3)
    frame.insert(0, "exact, or not", [decimal.Decimal(int(each)) / 10 for each in n % 50])
    frame.insert(0, "short", (n % 7 / 10).astype(np.float32))
    frame.insert(0, "day", [datetime.date(1969, 12, 1) + datetime.timedelta(int(each)) for each in n % 99])
    frame.insert(0, "at", pd.Timestamp("2024-03-10", tz="UTC") + pd.to_timedelta(n % 600 * 61.5, "s"))
    frame["risk"] = frame.risk.astype(str).mask(n % 40 == 0)
    options = {"target": "risk", "min_leaf": 5, "prune": "none"}
    with stored(url, frame) as name, connect(url) as spark:
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
        data = spark.native.table(name).selectExpr("*", "array(1) AS nested")
        found = ruletree.fit(data, fetch_mb=0.1, ignore="nested", show_sql=True, **options)
    assert sum("read_parquet" not in each for each in capsys.readouterr().err.split(";\n\n")[:-1]) == 2
    assert not list(tmp_path.iterdir())
    assert_same_model(found, ruletree.fit(frame, **options))


@on_engines("spark")
def test_rows_are_held_out_of_the_copy_as_spark_holds_them_out(url):
    with (
        stored(url, loans(600, missing=0)[["debt", "risk"]]) as name,
        open_table(name, Options(db=url), ReadOptions(), DatabaseOptions(fetch_mb=0.04)) as table,
    ):
        copied = table.training_set(Options())[0]
        (kept, held), (_, due) = (each.hold_out(0.3, 1) for each in (copied, table.labelled(copied.schema)))
        assert held.rows.engine is not table.engine is due.rows.engine
        assert sorted(held.dataset.values[0]) == sorted(due.dataset.values[0])
        assert 140 < len(held) == 600 - kept.rows.count() < 220
