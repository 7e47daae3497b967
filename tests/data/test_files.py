import csv
import gzip
import io
import random
import sys
from datetime import date, datetime
from types import SimpleNamespace

import openpyxl
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruletree import RuleTreeError, limits
from ruletree.data.io import delimited, memory_limit
from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.schema import Kind
from tests.support.tables import learned, understood

HEADER = "city,amount,opened,paid\n"
BODY = "Zürich,1234.5,2024-01-15,yes\nOslo,0.25,2023-12-01,no\nOslo,,2024-02-03,no\n"
MUTATIONS = 150
CLEAN = HEADER + BODY
MEANING = {
    "city": ["Zürich", "Oslo", "Oslo"],
    "amount": ["1234.5", "0.25", None],
    "opened": ["2024-01-15", "2023-12-01", "2024-02-03"],
    "paid": ["yes", "no", "no"],
}


def each_line(form, text):
    return "".join(form(line) + "\n" for line in text.splitlines())


def markdown(text):
    header, *rows = each_line(lambda line: f"| {line.replace(',', ' | ')} |", text).splitlines()
    return "\n".join(["# Loans", "", header, "|---|--:|:-:|---|", *rows, "", "Grow a tree."])


SPELLINGS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "tabs": lambda text: text.replace(",", "\t"),
    "bars": lambda text: text.replace(",", "|"),
    "semicolons": lambda text: text.replace(",", ";"),
    "full-width commas": lambda text: text.replace(",", "，"),
    "decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "thousands points": lambda text: text.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
    "thousands commas": lambda text: text.replace("1234.5", '"1,234.5"'),
    "declared separator": lambda text: "sep=:\n" + text.replace(",", ":"),
    "all quoted": lambda text: each_line(lambda line: '"' + line.replace(",", '","') + '"', text),
    "padded and quoted": lambda text: each_line(lambda line: '"' + line.replace(",", '", "') + '"', text),
    "padded": lambda text: text.replace(",", " , "),
    "title": lambda text: "Loans of 2024\n\n" + text,
    "title with separators": lambda text: "Loans,,,\n,,,\n" + text,
    "export details": lambda text: "Exported,2024-03-01\nBy,Ann\n" + text,
    "group names": lambda text: "Customer,,Loan,\n" + text,
    "units": lambda text: text.replace("paid\n", "paid\n,EUR,-,\n"),
    "blank lines": lambda text: text.replace("no\n", "no\n\n  \n"),
    "trailing separators": lambda text: each_line(lambda line: line + ",", text),
    "trailing separators below the header": lambda text: text.replace("no\n", "no,\n"),
    "rows of separators": lambda text: text.replace("yes\n", "yes\n,,,\n") + ",,,\n,,,\n",
    "total": lambda text: text + "Total,1234.75,,\n",
    "code fence": lambda text: f"```csv\n{text}```\n",
    "markdown": markdown,
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("copies", [1, 40], ids=["short", "long"])
def test_a_file_means_the_same_however_it_was_saved(saved, spelling, copies):
    path = saved(SPELLINGS[spelling](HEADER + BODY * copies))
    assert understood(path) == {name: values * copies for name, values in MEANING.items()}


def test_chinese_in_gbk_is_read_and_the_encoding_is_stated(saved, notices):
    text = "天气,是否出门\n晴天,出门\n下雨,不出门\n晴天,出门\n多云,出门\n"
    assert understood(saved(text.encode("gbk")))["天气"] == ["晴天", "下雨", "晴天", "多云"]
    assert "GB" in notices.text


def test_a_named_encoding_wins(saved):
    assert understood(saved(CLEAN.encode("cp850")), encoding="cp850") == MEANING


def test_a_pasted_table_may_be_separated_by_spaces(saved):
    pasted = CLEAN.replace(",,", ",?,").replace(",", "   ")
    assert understood(saved(pasted, "pasted.txt")) == understood(pasted) == MEANING


def test_open_files_are_read():
    assert understood(io.StringIO(CLEAN)) == understood(io.BytesIO(CLEAN.encode())) == MEANING


def test_semicolons_inside_values_do_not_separate(saved):
    assert understood(saved("tags,n,y\na;b,1,p\nc;d,2,q\n"))["tags"] == ["a;b", "c;d"]


def test_a_header_that_lacks_a_name_is_not_a_title(saved):
    assert read_table(saved("a,,y\nred,big,no\nblue,small,yes\n")).names == ("a", "unnamed_2", "y")
    assert read_table(saved(",colour\nfirst,red\nsecond,blue\n")).names == ("unnamed_1", "colour")


def test_a_blank_line_sets_a_title_apart(saved):
    assert read_table(saved("Loans, March\n\nx,y\n1,p\n2,q\n")).names == ("x", "y")
    assert read_table(saved("Loans\n\nx,2023,2024\n1,5,6\n2,7,8\n")).names == ("x", "2023", "2024")
    assert read_table(saved("x,y\n\nNA,p\n1,p\n2,q\n")).names == ("x", "y")


def test_rows_of_missing_values_stay_rows_to_predict(saved):
    assert read_table(saved("a,b,c\n1,2,3\n,,\n4,5,6\n,,\n")).texts("a") == ["1", "", "4", ""]
    assert read_table(saved('a\n1\n\n2\n""\n\n')).texts("a") == ["1", "", "2", ""]


def test_a_category_called_total_is_kept(saved):
    assert len(read_table(saved("kind,n\ntotal,1\npartial,2\npartial,3\ntotal,4\n"))) == 4


def test_a_file_without_names_needs_saying_so(saved):
    path = saved("5.1,3.5,setosa\n4.9,3.0,setosa\n6.2,2.9,versicolor\n")
    with pytest.raises(RuleTreeError, match=r"no column names.*--header-row 0"):
        read_table(path)
    assert understood(path, header_row=0)["column_0"] == ["5.1", "4.9", "6.2"]


def test_the_header_line_can_be_named(saved):
    assert understood(saved("a,b,c,d\n" + CLEAN), header_row=2) == MEANING


cells = st.text('ab ,"\n\r1;é', max_size=4).filter(lambda cell: cell == cell.lstrip(" "))


@given(st.lists(st.tuples(cells, cells), min_size=1, max_size=4), st.sampled_from([1, 70]))
def test_both_parsers_return_what_pandas_wrote(rows, copies):
    frame = pd.DataFrame(rows * copies, columns=["left", "right"]).assign(last="x")
    table = read_table(
        io.StringIO(frame.to_csv(index=False, lineterminator="\r\n")), ReadOptions(separator=",")
    )
    assert {name: table.texts(name) for name in table.names} == frame.to_dict("list")


def test_a_long_regular_file_takes_the_quick_parser(saved, monkeypatch):
    monkeypatch.delattr(delimited, "table_of_rows")
    assert len(read_table(saved("Title\n" + HEADER + BODY * 40))) == 120


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n,,\n", "is empty"),
        (HEADER, "column names but no rows"),
        (CLEAN + "Bern,1\n", "line 5: this row has 2 fields, but the header has 4"),
        (HEADER + BODY * 40 + "Bern,1,2,3,4\n", "line 122: this row has 5 fields"),
        ("a,y\n1,2,p\n3,4,q\n", "line 2: this row has 3 fields"),
        (CLEAN.replace("yes", '"yes'), "line 2: a quote opens here"),
        (HEADER + BODY * 40 + BODY.replace("yes", '"yes'), "line 122: a quote opens here"),
        (CLEAN + CLEAN, r"row 4 \(line 5\) repeats the column names"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500), "not a workbook, or is damaged"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1\x15\x04 cut short", "damaged Parquet"),
        (gzip.compress(CLEAN.encode())[:30], "damaged gzip"),
        ('{"format": "ruletree"}', "is JSON"),
        (bytes(range(256)) * 4, "is not text"),
        ("@relation r\n@attribute a numeric\n", "no @data"),
        ("@relation r\n@attribute a numeric\n@data\n1,2\n", "line 4: this row has 2 values"),
        ("@relation r\n@attribute a numeric\n@data\n{7 1}\n", "line 4: a sparse row"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_bad_file_is_refused_by_name_and_cause(saved, content, message):
    with pytest.raises(RuleTreeError, match=rf"table\.csv.*{message}"):
        read_table(saved(content))


@pytest.mark.parametrize(
    ("reading", "message"),
    [
        ({"encoding": "utf-9"}, "no encoding 'utf-9'"),
        ({"encoding": "ascii"}, "line 2: this is not ascii text"),
        ({"separator": "::"}, "one character"),
        ({"header_row": 9}, "no column names on line 9"),
        ({"sheet": "Loans"}, "not a workbook"),
    ],
)
def test_options_that_do_not_fit_the_file_are_refused(saved, reading, message):
    with pytest.raises(RuleTreeError, match=message):
        read_table(saved(CLEAN), ReadOptions(**reading))


def test_a_missing_file_points_to_the_one_that_is_there(saved):
    path = saved(CLEAN)
    with pytest.raises(RuleTreeError, match=r"no file .*tabel\.csv\. Did you mean .*table\.csv\?"):
        read_table(path.with_name("tabel.csv"))
    with pytest.raises(RuleTreeError, match="is a folder"):
        read_table(path.parent)


def test_a_url_is_refused_without_repeating_its_password():
    with pytest.raises(RuleTreeError, match="not a URL") as refusal:
        read_table("postgresql://ann:secret@db.invalid/loans")
    assert "secret" not in str(refusal.value)


def test_too_many_columns_are_refused(saved):
    line = ",".join(f"c{at}" for at in range(limits.COLUMNS + 1))
    with pytest.raises(RuleTreeError, match="20,001 columns; the limit is 20,000"):
        read_table(saved(f"{line}\n{'1,' * limits.COLUMNS}1\n"))


def test_a_file_too_large_for_memory_is_refused_unread(saved):
    path = saved(HEADER + BODY * 1000, "all loans.csv")
    with path.open("r+b") as file:
        file.truncate(int(memory_limit.memory_bytes()))  # a hole, which takes no disk
    with pytest.raises(RuleTreeError, match=r'too large.*ruletree fit ".*all loans.csv" --db duckdb://'):
        read_table(path)


def test_the_memory_guard_needs_nothing_that_only_unix_has(monkeypatch):
    monkeypatch.setitem(sys.modules, "resource", None)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=12_345))
    assert memory_limit.memory_bytes() == 12_345


def test_long_cells_are_read_and_the_csv_modules_limit_is_left_alone(saved):
    before = csv.field_size_limit()
    long = "x" * (before + 1)
    assert understood(saved(f"note,paid\n{long},yes\nshort,no\n"))["note"] == [long, "short"]
    with pytest.raises(RuleTreeError, match="a quote opens here"):
        read_table(saved('note,paid\n"open,yes\nshort,no\n'))
    assert csv.field_size_limit() == before < 2**31 - 1


def test_packed_files_are_measured_unpacked(saved, tmp_path, monkeypatch):
    pd.DataFrame({"a": [0] * 100_000}).to_parquet(tmp_path / "zeros.parquet")
    packed = saved(gzip.compress(b"a\n" + b"0\n" * 100_000), "zeros.csv.gz")
    monkeypatch.setattr(memory_limit, "memory_bytes", lambda: 1e6)
    for path in (tmp_path / "zeros.parquet", packed):
        assert path.stat().st_size < 5000
        with pytest.raises(RuleTreeError, match="--db duckdb://"):
            read_table(path)


def test_parquet_keeps_its_types(tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN)).set_axis([7, 3, 5])
    frame["opened"] = [date.fromisoformat(text) for text in frame["opened"]]
    frame.to_parquet(tmp_path / "loans.parquet")
    assert understood(tmp_path / "loans.parquet") == MEANING


ARFF = """% Weka's comment
@RELATION 'loans'
@attribute 'home town' {'New York', Oslo, 'O\\'Fallon'}
@ATTRIBUTE grade{3,1,2}
@attribute amount REAL
@attribute paid {no,yes}

@data
'New York', 1, 12.5, yes % another
'O\\'Fallon',2,?,no
{0 Oslo, 3 yes}
"""


def test_arff_is_read_dense_and_sparse_with_its_nominal_numbers(saved):
    assert understood(saved(ARFF, "loans.arff")) == {
        "home town": ["New York", "O'Fallon", "Oslo"],
        "grade": ["1", "2", "3"],
        "amount": ["12.5", None, "0"],
        "paid": ["yes", "no", "yes"],
    }
    assert learned(ARFF)[1].kinds["grade"] is Kind.CODE


def test_markdown_loses_its_emphasis_and_escapes():
    text = "**a** | y\n--- | ---\nx\\|y | `no`\n\\<5 | yes\n"
    assert understood(text) == {"a": ["x|y", "<5"], "y": ["no", "yes"]}


def workbook(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


SHEET = [
    ["city", "amount", "opened", "paid"],
    ["Zürich", 1234.5, datetime(2024, 1, 15), "yes"],
    ["Oslo", "0.25", "2023-12-01", "no"],
    [],
    ["Oslo", "#N/A", date(2024, 2, 3), "no"],
]


def test_a_workbook_is_read_past_notes_a_title_and_margins(tmp_path, notices):
    offset = [["Loans"], [], *([None, *row] for row in SHEET)]
    path = workbook(tmp_path / "loans.xlsx", {"Notes": [["Exported in March"]], "Loans": offset})
    assert understood(path) == MEANING
    assert "sheet 'Loans'" in notices.text


def test_a_sheet_is_chosen_by_name_or_number(tmp_path):
    path = workbook(tmp_path / "loans.xlsx", {"Old": [["a", "y"], *[[1, 2]] * 5], "New": SHEET})
    assert read_table(path).names == ("a", "y")
    assert understood(path, sheet="new") == understood(path, sheet=2) == MEANING
    with pytest.raises(RuleTreeError, match=r"no sheet 'Neu'\. Did you mean 'New'"):
        read_table(path, ReadOptions(sheet="Neu"))


def test_a_formula_that_was_never_calculated_is_not_taken_for_a_missing_value(tmp_path):
    path = workbook(tmp_path / "loans.xlsx", {"Loans": [["a", "b", "y"], [1, "=A2*2", "p"], [2, 4, "q"]]})
    with pytest.raises(RuleTreeError, match=r"cell B2.*formula"):
        read_table(path)


def test_a_stray_cell_in_the_far_corner_is_named_before_it_exhausts_memory(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "loans.xlsx", {"Loans": SHEET}))
    book.active["XFD1048576"] = "end"
    book.save(tmp_path / "loans.xlsx")
    with pytest.raises(RuleTreeError, match="1,048,576 rows and 16,384 columns"):
        read_table(tmp_path / "loans.xlsx")


def test_a_merged_cell_holds_for_each_of_its_rows(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "loans.xlsx", {"Loans": SHEET}))
    book.active.merge_cells("A3:A5")
    book.save(tmp_path / "loans.xlsx")
    assert understood(tmp_path / "loans.xlsx") == MEANING


@pytest.mark.parametrize(
    "form", ["clean", "decimal commas", "all quoted", "markdown", "arff", "xlsx", "parquet"]
)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(form, tmp_path):
    if form == "xlsx":
        whole = workbook(tmp_path / "loans.xlsx", {"Loans": SHEET}).read_bytes()
    elif form == "parquet":
        whole = pd.read_csv(io.StringIO(CLEAN)).to_parquet()
    else:
        whole = (ARFF if form == "arff" else SPELLINGS[form](CLEAN)).encode()
    rng, refused = random.Random(form), 0
    for _ in range(MUTATIONS):
        damaged = bytearray(whole)
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(damaged))
            damaged[at : at + rng.choice([0, 1, 1, 9])] = rng.choices(
                b"\n\r\t ,;|\"'.-/:e09{}%?\0\xff", k=rng.randint(0, 2)
            )
        try:
            learned(io.BytesIO(damaged))
        except RuleTreeError:
            refused += 1
    assert refused
