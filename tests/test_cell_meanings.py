"""A cell means the same in training, in `predict`, in the SQL of each engine and in the Python file.

Expected answers are worked by hand.
"""

import csv
import io
import sqlite3
import subprocess
import sys
from dataclasses import replace
from datetime import date, timedelta

import pandas as pd
import pytest
import sqlglot

import ruletree
from ruletree.errors import RuleTreeError
from ruletree.schema import OTHER_CATEGORY
from ruletree.sql.connection import connect
from ruletree.sql.quoting import Type
from tests.support.command import refusal, run
from tests.support.databases import assert_same_model
from tests.support.engines import on_engines
from tests.support.paths import EXAMPLES, FAULTS


def table(cells, labels=None, separator=";", name="v"):
    """The text of a file."""
    header, rows = ["k", name], [["a", cell] for cell in cells]
    if labels is not None:
        header, rows = [*header, "y"], [[*row, label] for row, label in zip(rows, labels, strict=True)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()


def learned(examples, **options):
    """A model of a column `v`, from its cells by label. Each is there six times."""
    pairs = [(cell, label) for label, cells in examples.items() for cell in cells] * 6
    return ruletree.fit(table(*zip(*pairs, strict=True)), **options)


def column_of(model, name="v"):
    return model.fitted.schema.columns[model.fitted.schema.positions[name]]


def by_python(model, cells):
    module = {"__name__": "classifier"}
    exec(model.to_python(), module)
    return [module["predict"]({"v": cell}) for cell in cells]


def by_sql(url, model, cells, type=Type.TEXT, **options):
    columns = [list(range(len(cells))), list(cells)]
    with (
        connect(url) as database,
        database.temporary_table("cells", {"id": Type.INTEGER, "v": type}, columns),
    ):
        sql = model.to_sql(database.dialect.name, "cells", **options)
        return [row[-1] for row in sorted(database.query(sql).rows)]


# What training saw by label, its options, and then new cells with their answers.
SPELLINGS = {
    "letter case": (
        {"m": ["Male"], "f": ["Female", "Female"], "k": ["Kid"]},
        {},
        {"MALE": "m", " male ": "m", "kID": "k", "KİD": "f", "\u212aid": "f", "Mal": "f"},
    ),
    "accents": (
        {"a": ["École"], "b": ["Straße"], "c": ["İzmir"], "rest": ["x", "x"]},
        {},
        {"ÉCOLE": "a", "e\u0301cole": "a", "Ecole": "rest", "STRASSE": "b", "İZMİR": "c", "izmir": "c"},
    ),
    "other alphabets": (
        {"a": ["Новосибирск"], "b": ["οδος"], "c": ["上海（浦东）"], "rest": ["x", "x"]},
        {},
        {"НОВОСИБИРСК": "a", "нОвОсибирсК": "a", "ΟΔΟΣ": "b", "上海(浦东)": "c", "Новосибирс": "rest"},
    ),
    "merged in training": (
        {"a": ["good"] * 9 + ["Good.", "ｇｏｏｄ"], "rest": ["x"] * 12},
        {},
        {"GOOD.": "a", "ＧＯＯＤ": "a", "good!": "rest"},
    ),
    "both common": ({"a": ["mW"], "b": ["MW"], "rest": ["x", "x"]}, {}, {"mW": "a", "MW": "b", "mw": "rest"}),
    "decimal comma": (
        {"low": ["1,5", "900"], "high": ["1.666", "4.832,50", "7.000"]},
        {},
        {"2.500": "high", "2,500": "low", "-1.000.000": "low", "300": "low", "NA": "high"},
    ),
    "money": (
        {"low": ["($5.00)", "$900"], "high": ["$1,666.25", "$4,832.50", "$7,000"]},
        {},
        {"$2,500": "high", "($2,500)": "low", "2.500": "low", "1,00,000": "high"},
    ),
    "percent": (
        {"low": ["1 %", "9,5 %"], "high": ["50 %"]},
        {},
        {"9,5 %": "low", "9,6%": "high", "0,2": "high"},
    ),
    "day first": (
        {"early": ["13/01/24", "1/2/24"], "late": ["20/06/39"]},
        {},
        {
            "01/02/24": "early",
            "02/02/24": "late",
            "1/3/24": "late",
            "02/10/45": "late",
            "2024-01-05": "early",
        },
    ),
    "month first, with times": (
        {"early": ["1/13/2024 9:05 AM", "2/1/2024 11:30 AM"], "late": ["2/1/2024 1:00 PM"]},
        {},
        {"2/1/2024 12:10 AM": "early", "2/1/2024 12:10 PM": "late", "01/02/2024 10:00 pm": "early"},
    ),
    "month names": (
        {"early": ["13 Jan 2024", "1 March 2024"], "late": ["20 Jun 2024"]},
        {},
        {"29 FEB 2024": "early", "2 September 2024": "late", "2 Mar 2024": "late"},
    ),
    "markers among numbers": (
        {"low": ["1", "2"], "high": ["8", "9", "-999", "unknown"]},
        {"missing": [-999, "unknown"]},
        {"-999": "high", "-999.0": "high", "-998": "low", " unknown": "high"},
    ),
    "markers among dates": (
        {"early": ["2020-01-01"] * 4, "late": [*["2024-01-01"] * 4, "1900-01-01", "0000-00-00"]},
        {"missing": ["1900-01-01", "0000-00-00"]},
        {"1900-01-01": "late", "1900-01-02": "early", "0000-00-00": "late"},
    ),
}


@pytest.fixture(scope="module")
def models():
    return {name: learned(seen, algorithm="c45", **options) for name, (seen, options, _) in SPELLINGS.items()}


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_saved_model_and_its_python_file_read_cells_as_in_training(models, name, tmp_path):
    models[name].save(tmp_path / "model.json")
    model, expected = ruletree.load(tmp_path / "model.json"), SPELLINGS[name][2]
    assert {cell: model.predict(table([cell]))[0] for cell in expected} == expected
    assert dict(zip(expected, by_python(model, expected), strict=True)) == expected


@on_engines()
def test_sql_reads_cells_as_in_training(models, url):
    for name, (_, _, expected) in SPELLINGS.items():
        assert dict(zip(expected, by_sql(url, models[name], expected), strict=True)) == expected, name


@on_engines()
def test_stored_numbers_and_dates_have_no_spelling(models, url):
    assert by_sql(url, models["decimal comma"], [2.125, 2500.0], Type.DOUBLE) == ["low", "high"]
    assert by_sql(url, models["day first"], [date(2024, 1, 5), date(2024, 5, 1)], Type.DATE) == [
        "early",
        "late",
    ]
    for trust_types in (False, True):
        marked = by_sql(
            url, models["markers among numbers"], [-999.0, -998.0], Type.DOUBLE, trust_types=trust_types
        )
        assert marked == ["high", "low"]


@on_engines()
@pytest.mark.parametrize(
    ("name", "cell"),
    [("decimal comma", "2.5"), ("decimal comma", "1234.567"), ("money", "1,5"), ("day first", "01/13/24")],
)
def test_an_export_stops_at_a_spelling_that_it_cannot_read(models, url, name, cell):
    with pytest.raises(RuleTreeError):
        by_sql(url, models[name], [cell])
    with pytest.raises(ValueError, match=r"column 'v'|month"):
        by_python(models[name], [cell])


@pytest.mark.parametrize("dialect", ["tsql", "oracle", "bigquery", "snowflake"])
def test_the_dialects_that_are_not_run_still_parse(models, dialect):
    for model in models.values():
        assert sqlglot.parse_one(model.to_sql(dialect), dialect).key == "select"


@pytest.mark.parametrize("name", SPELLINGS)
def test_a_database_learns_the_same_spellings(name, tmp_path):
    seen, options, _ = SPELLINGS[name]
    pairs = [(cell, label) for label, cells in seen.items() for cell in cells] * 6
    (path := tmp_path / "train.csv").write_text(table(*zip(*pairs, strict=True)), "utf-8")
    in_engine, in_memory = (
        ruletree.fit(path, **options, **more) for more in ({"db": "duckdb://", "fetch_mb": 0}, {})
    )
    assert_same_model(in_engine, in_memory)
    assert column_of(in_engine) == column_of(in_memory)


def test_another_column_settles_the_decimal_mark_in_a_database_too(tmp_path):
    (path := tmp_path / "train.csv").write_text("rate;v;y\n" + "0,5;1.500;low\n0,5;2.500;high\n" * 6)
    model = ruletree.fit(path, db="duckdb://", fetch_mb=0)
    assert model.predict({"v": [1500, 2500]}).tolist() == ["low", "high"]


def test_a_serial_date_is_refused_by_name(models):
    with pytest.raises(RuleTreeError, match="serial number of a date"):
        models["day first"].predict(table(["45277"]))


def test_a_column_with_other_categories_is_folded_too(models):
    fitted = models["letter case"].fitted
    column = replace(column_of(models["letter case"]), missing_markers=("None",))
    column = replace(column, categories=(*column.categories, OTHER_CATEGORY))
    assert column.has_other and fitted.schema.positions["v"] == 1
    with connect("sqlite://") as database:
        read = database.dialect.read(column, "v")
        rows = database.query(f"SELECT {read} FROM (SELECT 'MALE' AS v UNION ALL SELECT 'NONE')").rows
    assert rows == [("male",), (None,)]


def test_numbers_in_memory_are_not_respelt(models):
    cells = pd.DataFrame({"v": [2.125, "2.125", 2500]}, dtype=object)
    assert models["decimal comma"].predict(cells).tolist() == ["low", "high", "high"]


def test_another_spelling_than_trainings_is_read_only_if_no_cell_has_two_meanings(models):
    amounts, days = models["decimal comma"], models["day first"]
    assert amounts.predict(table(["2.5", "2500.5"], separator=",")).tolist() == ["low", "high"]
    with pytest.raises(RuleTreeError, match="--decimal"):
        amounts.predict(table(["2.5", "2.500"], separator=","))
    assert amounts.predict(table(["2.5", "2.500"], separator=","), decimal=".").tolist() == ["low", "low"]
    with pytest.raises(RuleTreeError, match="--date-order"):
        days.predict(table(["01/13/24", "01/05/24"]))
    assert days.predict(table(["01/13/24", "01/05/24"]), date_order="mdy").tolist() == ["early", "early"]


def test_verify_feeds_cells_as_they_stand():
    plain = learned({"low": ["1.5", "900"], "high": ["1666"]})
    result = plain.verify(table(["1.234,5", "7,5"]))
    assert {check.export: check.mismatches > 0 for check in result.checks} == {
        "model": False,
        "sql": True,
        "python": True,
    }


def everywhere(tmp_path, train, new, separator=","):
    """The answers of `predict`, after checking that the exports give them too."""
    model, script = tmp_path / "model.json", tmp_path / "classifier.py"
    run("fit", train, "-o", model)
    predicted = run("predict", model, new).column()
    run("export", model, "-o", script)
    printed = subprocess.check_output([sys.executable, "-I", "-S", script, new]).decode()
    assert [row["prediction"] for row in csv.DictReader(io.StringIO(printed))] == predicted
    database = sqlite3.connect(":memory:")
    pd.read_csv(new, sep=separator, dtype=str, keep_default_na=False).to_sql("data", database, index=False)
    assert [row[-1] for row in database.execute(run("export", model, "--to", "sql").out)] == predicted
    assert "No disagreements" in run("verify", model, new).out
    return predicted


@pytest.mark.parametrize(
    ("case", "train", "new", "separator", "expected"),
    [
        ("decimal-mark-forgotten", "train.csv", "new.csv", ";", ["big", "big", "small"]),
        ("decimal-mark-forgotten", "train.tsv", "new.tsv", "\t", ["big", "big", "small"]),
        ("letter-case", "train.csv", "new.csv", ",", ["m", "f", "m", "f"]),
        ("zero-padded-amounts", "train.csv", "test.csv", ",", ["no", "no", "yes", "yes"]),
    ],
)
def test_the_command_and_its_exports(tmp_path, case, train, new, separator, expected):
    assert everywhere(tmp_path, FAULTS / case / train, FAULTS / case / new, separator) == expected


def test_a_reason_states_only_what_the_row_holds():
    model = ruletree.fit(FAULTS / "letter-case" / "train.csv")
    assert model.explain(pd.DataFrame({"sex": ["MALE", "Female", "other", None]}))["reason"].tolist() == [
        "sex = Male",
        "sex = Female",
        "sex is an unseen category (read as Female)",
        "sex is missing (read as Female)",
    ]


def test_two_digit_years_fall_in_one_century(tmp_path):
    path = FAULTS / "two-digit-years" / "train.csv"
    fitted = run("fit", path)
    assert "maturity <= 2026-12-31" in fitted.out and "as 1980 to 2079" in fitted.err
    assert everywhere(tmp_path, path, path) == pd.read_csv(path)["y"].tolist()
    assert "maturity <= 1926-12-31" in run("fit", path, "--first-year", 1900).out


@pytest.mark.parametrize(
    ("first", "last"), [(1922, 1999), (1935, 2005), (1995, 2005), (2020, 2040), (2001, 2060)]
)
def test_a_run_of_years_is_not_split(first, last):
    days = [date(year, 1, 1) + timedelta(20) for year in range(first, last + 1)]
    model = learned({"rest": [f"{day:%d/%m/%y}" for day in days[:-1]], "last": [f"{days[-1]:%d/%m/%y}"]})
    assert model.predict({"v": days[-2:]}).tolist() == ["rest", "last"]


def test_one_odd_spelling_of_a_class_is_that_class():
    model = ruletree.fit(table(range(11), ["bad"] * 5 + ["good"] * 4 + ["GOOD", "good."]))
    assert model.classes == ["bad", "good"]


def test_two_common_spellings_of_a_class_need_the_option():
    text = table(range(12), ["bad"] * 4 + ["good"] * 5 + ["GOOD"] * 3)
    assert "--spellings merge" in refusal("fit", "-", stdin=text)
    assert ruletree.fit(text, spellings="merge").classes == ["bad", "good"]
    assert ruletree.fit(text, spellings="keep").classes == ["GOOD", "bad", "good"]


def test_a_textbooks_dash_is_a_missing_value():
    dashes, blanks = FAULTS / "textbook-dashes" / "train.csv", EXAMPLES / "watermelon_2.0a.csv"
    from_dashes, from_blanks = [
        list(map(str, ruletree.fit(path, textbook=True).rules)) for path in (dashes, blanks)
    ]
    assert from_dashes == from_blanks


@pytest.mark.parametrize("cells", [["+", "-", "0"], ["yes", "-"]])
def test_a_dash_beside_a_plus_or_one_other_value_is_a_category(cells):
    assert "-" in column_of(learned({"a": cells[:1], "b": cells[1:]})).categories


@pytest.mark.parametrize("options", [{}, {"db": "duckdb://", "fetch_mb": 0}])
def test_rs_bare_na_is_missing(options):
    model = ruletree.fit(FAULTS / "r-na-in-text" / "train.csv", **options)
    assert (column_of(model, "home").categories, column_of(model, "home").fill) == (("own", "rent"), None)


def test_a_quoted_na_stays_text_beside_a_bare_one():
    text = '"v","y"\n' + '"NA","a"\n"ZA","b"\nNA,"b"\n' * 6
    assert ruletree.fit(text).predict(text).tolist()[:3] == ["a", "b", "b"]


def test_few_amounts_are_a_regression():
    assert not ruletree.fit(FAULTS / "few-amounts-as-classes" / "train.csv").classes


@pytest.mark.parametrize(
    ("name", "extra", "kind"), [("balance", [], "number"), ("zip", [], "text"), ("balance", ["7"], "text")]
)
def test_zero_padded_numbers_are_codes_only_if_something_says_so(name, extra, kind):
    cells = ([f"{7 * at:05}" for at in range(25)] + extra) * 4
    model = ruletree.fit(table(cells, ["ab"[at % 2] for at in range(len(cells))], name=name))
    assert column_of(model, name).kind == kind


def test_numeric_reads_numbers_whatever_they_look_like():
    model = learned({"low": ["01", "02"], "high": ["08", "9", "none"]}, numeric="v")
    cells = ["001", "10", "none"]
    assert model.predict(table(cells)).tolist() == by_python(model, cells) == ["low", "high", "high"]


def test_markers_reach_typed_columns_and_the_target(tmp_path):
    frame = pd.DataFrame({"v": [1, 1, 2, 2, -999, 2], "y": [1.5, 1.5, 4.5, 4.5, 4.5, -999]})
    ruletree.fit(frame, missing=-999, algorithm="cart", prune="none", min_leaf=1).save(
        tmp_path / "model.json"
    )
    fitted = ruletree.load(tmp_path / "model.json").fitted
    assert (
        sum(rule.covered for rule in fitted.rules) == 5
        and column_of(ruletree.load(tmp_path / "model.json")).fill is None
    )
    assert fitted.schema.target.missing_markers == ("-999",)


def test_a_few_padded_amounts_are_numbers_under_a_name_for_money():
    rows = "".join(f"{step * 100:05},{'yes' if step > 4 else 'no'}\n" for step in [*range(10)] * 3)
    model = ruletree.fit("amount,ok\n" + rows)
    assert list(model.predict({"amount": ["00050", "00850"]})) == ["no", "yes"]


@pytest.mark.parametrize(
    ("name", "step", "classes"), [("salary", 5000, 0), ("price", 1, 6), ("price_band", 100, 6)]
)
def test_a_target_of_a_few_sums_of_money_is_a_number(name, step, classes):
    table = {"size": [*range(6)] * 10, name: [step * (each + 1) for each in range(6)] * 10}
    assert len(ruletree.fit(table, prune="none").classes) == classes
