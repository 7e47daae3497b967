"""Workbooks other than .xlsx, archives, and the files of statistical packages."""

import bz2
import io
import lzma
import re
import sys
import tomllib
import zipfile

import duckdb
import pandas as pd
import pyreadstat
import pytest

import ruletree
from ruletree import RuleTreeError
from ruletree.data.io.read import read_table
from tests.support.command import refusal, run
from tests.support.paths import FAULTS, ROOT
from tests.support.tables import understood

TEXT = "income,repaid\n1.5,no\n7,yes\n"
MEANING = {"income": ["1.5", "7"], "repaid": ["no", "yes"]}


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


@pytest.mark.parametrize(
    ("file", "rows"),
    [("zipped-csv/train.csv.zip", 40), ("old-excel/train.xls", 30), ("stats-package-file/train.dta", 30)],
)
def test_files_that_people_keep_are_learned_from_and_scored(file, rows, tmp_path):
    assert f"; {rows} rows" in run("fit", FAULTS / file, "-o", tmp_path / "model.json").err
    assert len(run("predict", tmp_path / "model.json", FAULTS / file).column()) == rows


@pytest.mark.parametrize(
    "content",
    [
        bz2.compress(TEXT.encode()),
        lzma.compress(TEXT.encode()),
        zipped({"d/": "", "d/loans.csv": TEXT, "d/README.txt": "Loans", "__MACOSX/d/._loans.csv": "?"}),
        zipped({"loans.parquet": pd.read_csv(io.StringIO(TEXT)).to_parquet()}),
    ],
    ids=["bzip2", "xz", "zip", "zipped parquet"],
)
def test_a_compressed_table_is_read(saved, content):
    assert understood(saved(content, "loans.packed")) == MEANING


def test_a_zip_of_several_tables_or_none_is_refused(saved):
    with pytest.raises(RuleTreeError, match=r"several files: 'train\.csv', 'test\.csv'"):
        read_table(saved(zipped({"train.csv": TEXT, "test.csv": TEXT})))
    with pytest.raises(RuleTreeError, match="holds no table"):
        read_table(saved(zipped({"[Content_Types].xml": "", "word/document.xml": ""})))


def test_an_opendocument_sheet_keeps_merged_cells_and_leading_zeros(saved):
    def cell(text, more=""):
        kind = f'"float" office:value="{float(text)}"' if text[0].isdigit() else '"string"'
        return f"<table:table-cell office:value-type={kind} {more}><text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("city") + cell("zip") + cell("size"),
        cell("Oslo", 'table:number-rows-spanned="2"') + cell("0150") + cell("1.5"),
        "<table:covered-table-cell/>" + cell("1187") + cell("2"),
    ]
    spaces = (
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {' '.join(spaces)}><office:body><office:spreadsheet>"
        '<table:table table:name="A">'
        + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
        + "</table:table></office:spreadsheet></office:body></office:document-content>"
    )
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    members = {"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": content}
    assert read_table(saved(zipped(members), "places.ods")).frame().to_dict("list") == {
        "city": ["Oslo", "Oslo"],
        "zip": ["0150", "1187"],
        "size": ["1.5", "2"],
    }


@pytest.mark.parametrize("kind", ["dta", "sav", "xport"])
def test_a_statistical_packages_file_is_read(tmp_path, kind):
    getattr(pyreadstat, f"write_{kind}")(pd.read_csv(io.StringIO(TEXT)), str(tmp_path / "loans"))
    assert understood(tmp_path / "loans") == MEANING
    (tmp_path / "cut").write_bytes((tmp_path / "loans").read_bytes()[:120])
    with pytest.raises(RuleTreeError, match=r"Cannot read the (Stata|SPSS|SAS) file"):
        read_table(tmp_path / "cut")


def test_value_labels_name_the_categories_if_every_value_has_one(tmp_path):
    frame = pd.DataFrame({"age": [30, 99], "repaid": [0, 1]})
    labels = {"age": {99: "or more"}, "repaid": {0: "no", 1: "yes"}}
    pyreadstat.write_sav(frame, str(tmp_path / "loans.sav"), variable_value_labels=labels)
    assert understood(tmp_path / "loans.sav") == {"age": ["30", "99"], "repaid": ["no", "yes"]}


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    message = refusal("fit", FAULTS / "stats-package-file/train.dta")
    extra = re.search(r"Stata.*pip install '\.\[(\w+)\]'", message)[1]
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert extras[extra][0].startswith("pyreadstat")


def test_the_advice_for_a_database_file_works(tmp_path):
    with duckdb.connect(tmp_path / "bank.db") as connection:
        connection.execute("CREATE TABLE loans AS FROM (VALUES (1.5, 'no'), (7, 'yes')) t (income, repaid)")
    advice = re.search(r"Give (--db \S+),", refusal("fit", tmp_path / "bank.db"))[1]
    assert "2 rows" in run("fit", "loans", *advice.split()).err


def test_an_ordinal_variable_of_spss_keeps_the_order_of_its_codes(tmp_path):
    pyreadstat.write_sav(
        pd.DataFrame({"risk": [3, 1, 2] * 4, "repaid": [0, 1, 1] * 4}),
        str(tmp_path / "loans.sav"),
        variable_value_labels={"risk": {1: "low", 2: "mid", 3: "high"}, "repaid": {0: "no", 1: "yes"}},
        variable_measure={"risk": "ordinal", "repaid": "ordinal"},
    )
    assert str(ruletree.fit(tmp_path / "loans.sav").rules[0].conditions[0]) == "risk in {low, mid}"
