"""An engine's table is understood as the same table is in memory."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree import limits
from ruletree.sql.connection import connect
from tests.support.command import refusal, run
from tests.support.databases import assert_same_model, loans, stored
from tests.support.engines import on_engines
from tests.support.paths import CASES, EXAMPLES

FILES = [each / "train.csv" for each in CASES if each.name != "chinese-gbk"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.parent.name)
def test_csv_files_that_break_other_tools(path):
    assert_same_model(ruletree.fit(path, db="duckdb://", fetch_mb=0), ruletree.fit(path))


def test_the_command_prints_the_same_rules_and_notices():
    arguments = ("fit", EXAMPLES / "titanic.csv", "--target", "Survived")
    expected = run(*arguments)
    for budget in ("0", "512"):
        found = run(*arguments, "--db", "duckdb://", "--fetch-mb", budget)
        assert found.out == expected.out and "'PassengerId'" in found.err
        assert found.err.splitlines()[:2] == expected.err.splitlines()[:2]


def test_a_glob_a_folder_and_a_query(tmp_path):
    frame, folder = loans(900), tmp_path / "it's [new]"
    folder.mkdir()
    for part in range(3):
        frame[part * 300 : part * 300 + 300].to_parquet(folder / f"{part}.parquet")
    expected = ruletree.fit(frame, algorithm="cart")
    pattern = f"{tmp_path}/*/*.parquet"
    for data in (pattern, folder, f"-- all of them\nSELECT * FROM '{pattern}';"):
        assert_same_model(ruletree.fit(data, db="duckdb://", algorithm="cart"), expected)


def untidy_table():
    rng = np.random.default_rng(0)
    amounts, days = (
        rng.integers(1000, 9000, 300) + 0.25,
        pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 400, 300), "D"),
    )
    frame = pd.DataFrame(
        {
            "row": np.arange(300),
            "padded": rng.choice(["a", " a ", "A", "?", "", "NA", None], 300),
            "numbers": [
                rng.choice(["N/A", f" {each}"], p=[0.1, 0.9]) for each in rng.normal(size=300).round(2)
            ],
            "german": [f"{each:,}".translate(str.maketrans(",.", ".,")) for each in amounts],
            "iso": days.strftime("%Y-%m-%d"),
            "british": days.strftime("%d/%m/%Y"),
            "time": days + pd.to_timedelta(rng.integers(0, 10**8, 300), "ms"),
            "zip": rng.choice(["007", "07", "7"], 300),
            "term": rng.choice(["1d", "7d", "1f"], 300),
            "truth": rng.choice(["TRUE", "false", None], 300),
            "empty": np.nan,
        }
    )
    return frame.assign(
        y=np.where(rng.random(300) < 0.05, None, np.where((amounts > 5000) ^ (days.month > 8), "yes", "no"))
    )


@on_engines("duckdb", "postgres", "spark")
def test_untidy_text(url):
    frame, options = (
        untidy_table(),
        {"algorithm": "cart", "prune": "none", "max_depth": 2, "categorical": "term"},
    )
    expected = ruletree.fit(frame, **options)
    assert [each.kind for each in expected.fitted.schema.columns] == [
        *("text", "number", "number", "date", "date", "timestamp", "text", "text", "boolean")
    ]
    with stored(url, frame) as name:
        assert_same_model(
            ruletree.fit(name, db=url, **({} if "spark" in url else {"fetch_mb": 0}), **options), expected
        )


@on_engines("postgres")
def test_postgresql_types(url):
    with stored(url, pd.DataFrame({"n": range(200)})) as name:
        query = (
            "SELECT (n % 50 / 10.0)::numeric(5, 1) AS exact, (n % 7 / 10.0)::real AS short, "
            "CASE WHEN n % 9 = 0 THEN 'NaN'::float8 ELSE n END AS spoilt, DATE '1969-12-01' + n::int AS day, "
            f"9007199254740993 + n % 2 AS long, (n % 50 > 20) <> (n > 90) AS y FROM {name}"
        )
        found = ruletree.fit(query, db=url, fetch_mb=0, categorical="long")
    n = np.arange(200)
    frame = pd.DataFrame(
        {
            "exact": [decimal.Decimal(int(each)) / 10 for each in n % 50],
            "short": (n % 7 / 10).astype(np.float32),
            "spoilt": np.where(n % 9 == 0, np.nan, n),
            "day": [datetime.date(1969, 12, 1) + datetime.timedelta(int(each)) for each in n],
            "long": 9007199254740993 + n % 2,
            "y": (n % 50 > 20) != (n > 90),
        }
    )
    assert_same_model(found, ruletree.fit(frame, categorical="long"))


@on_engines("spark")
def test_a_spark_url_on_the_command_line(url, parquet):
    path = parquet(loans(300)[["income", "home", "risk"]])
    with connect(url):
        assert run("fit", path, "--db", url).out == run("fit", path).out


def test_a_word_among_many_numbers_is_shown(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "CATEGORIES", 200)
    cells = [*map(str, np.arange(600) / 8), "twelve"]
    pd.DataFrame({"x": cells, "y": np.arange(601) % 2}).to_csv(path := tmp_path / "table.csv", index=False)
    assert "column 'x' has 'twelve' among numbers" in refusal("fit", path, "--db", "duckdb://")


@pytest.mark.parametrize(
    ("data", "more", "message"),
    [
        ("nowhere/*.parquet", (), "no CSV or Parquet file nowhere/*.parquet"),
        ("SELECT 1 AS x, 2 AS y WHERE false", (), "is empty"),
        ("SELECT 1 AS x, NULL AS y", (), "no value in the target 'y'"),
        ("SELECT [1] AS x, 2 AS y", (), "holds containers"),
        ("SELECT 1 AS x, -1 AS w, 2 AS y", ("--weight", "w"), "at least 0"),
        ("SELECT 1 AS x, 2 AS y", ("--target", "z"), "'z'"),
        ("SELECT nothing", (), "nothing"),
        ("SELECT 1 AS x, 2 AS y", ("--algorithm", "forest", "--fetch-mb", "0"), "needs them in memory"),
        ("SELECT 1 AS x, 2 AS y", ("--simplify", "compact", "--fetch-mb", "0"), "leaves no room"),
    ],
)
def test_refusals(data, more, message):
    assert message in refusal("fit", data, "--db", "duckdb://", *more)


def test_options_that_do_not_go_together():
    with pytest.raises(ruletree.RuleTreeError, match="Leave db out"):
        ruletree.fit(loans(50), db="duckdb://")
    assert "only to a table in a database" in refusal("fit", EXAMPLES / "tennis.csv", "--show-sql")
    assert "not in sqlite" in refusal("fit", "loans", "--db", "sqlite://")


@pytest.mark.parametrize(
    ("header", "first", "last"),
    [
        ("c,x,y", "'a,1,p", "b',2,q"),
        ("c,x,y", "#z,1,p", "#z,2,q"),
        ("\ufeff,x,y", "a,1,p", "b,2,q"),
        ("Report\n\nc,x,y", "a,1,p", ",,"),
    ],
)
def test_no_row_of_a_csv_file_is_lost_to_a_guess(tmp_path, header, first, last):
    lines = [header, first, *(f"{'ab'[row % 2]},{row % 7}.5,{'pq'[row % 2]}" for row in range(40)), last]
    (path := tmp_path / "table.csv").write_text("\n".join(lines), encoding="utf-8")
    assert_same_model(ruletree.fit(path, db="duckdb://", fetch_mb=0), ruletree.fit(path))


def test_a_ragged_row_is_refused(tmp_path):
    (path := tmp_path / "table.csv").write_text("c,x,y\n" + "a,1,p\n" * 20 + "b,2,q,extra\n" + "b,2,q\n" * 20)
    assert "as many fields as the header" in refusal("fit", path, "--db", "duckdb://")
