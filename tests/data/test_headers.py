"""Where a file's column names are, and that the advice of each refusal works."""

import re

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree import RuleTreeError
from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from tests.support.command import refusal, run
from tests.support.paths import FAULTS
from tests.support.tables import learned, understood

ROWS = "2.5,clay,alder\n1.5,sand,birch\n3.5,clay,alder\n0.5,sand,birch\n"
NAMES = ("girth", "soil", "kind")


@pytest.mark.parametrize(
    ("file", "rows"),
    [
        ("first-row-as-header/train.csv", 8),
        ("headerless-called-duplicates/train.txt", 20),
        ("headerless-rule-names/train.data", 70),
    ],
)
def test_a_first_row_of_data_is_not_taken_for_names(file, rows):
    advice = re.search("give (--header-row 0)", refusal("fit", FAULTS / file))[1]
    assert f"; {rows} rows" in run("fit", FAULTS / file, *advice.split()).err


@pytest.mark.parametrize("names", ["0,1,2", "2,0,1", "2022,2023,2024", "400,410,425", "n,2023,2024"])
def test_numbers_can_be_names(saved, names):
    assert read_table(saved(f"{names}\n1,5,3\n4,2,9\n7,0,1\n")).names == tuple(names.split(","))


def test_a_name_may_be_a_value_of_its_column_too(saved):
    assert read_table(saved("word,y\nant,y\nbee,n\ncat,y\n")).names == ("word", "y")
    assert read_table(saved("A,B,kind\nA,B,p\nB,A,q\nA,A,p\nB,B,q\n")).names == ("A", "B", "kind")


def test_names_that_look_like_data_serve_a_model_that_has_them(saved):
    path = saved("1.5,2.5,p\n" + "1,1,p\n9,9,q\n" * 3)
    with pytest.raises(RuleTreeError, match="if these are the names, give --header-row 1"):
        ruletree.fit(path)
    assert ruletree.fit(path, header_row=1).predict(path).tolist() == ["p", "q"] * 3


def test_a_second_line_of_names_wins_over_an_incomplete_first():
    assert read_table(FAULTS / "second-header-row/train.csv").names == ("ID", "income", "debts", "repaid")


def test_two_complete_lines_of_names_need_a_choice(saved):
    path = saved("V1,V2,Y\nincome,debts,repaid\n" + "1,2,no\n3,4,yes\n" * 2)
    with pytest.raises(RuleTreeError, match="--header-row 2"):
        read_table(path)
    assert understood(path, header_row=2)["income"] == ["1", "3", "1", "3"]


@pytest.mark.parametrize("copies", [1, 20])
@pytest.mark.parametrize(
    "text",
    [
        "# Trees; plot 4\n# by Ann, in May, twice\ngirth,soil,kind\n{}",
        "% one\n\n// two\ngirth,soil,kind\n{}",
        "# a long note; on and on\n" * 80 + "girth,soil,kind\n{}",
        "girth,soil,kind\n# plot 4, north\n{}#end\n",
    ],
    ids=["above", "other marks", "many", "among the rows"],
)
def test_comment_lines_are_skipped(saved, text, copies):
    table = read_table(saved(text.format(ROWS * copies)))
    assert (table.names, table.texts("girth")) == (NAMES, ["2.5", "1.5", "3.5", "0.5"] * copies)


def test_names_and_values_may_start_like_a_comment(saved):
    assert read_table(saved("# of rings,soil,kind\n" + ROWS)).names[0] == "# of rings"
    assert read_table(saved("#,name\n1,Ann\n2,Bo\n")).names == ("#", "name")
    assert read_table(saved("# girth soil kind\n" + ROWS.replace(",", " "), "t.txt")).names == NAMES
    assert read_table(saved("# id,name\nab,Ann\ncd,Bo\n")).names == ("# id", "name")
    colours = "#f00,red\n#0f0,green\n"
    assert read_table(saved("code,name\n" + colours)).texts("code") == ["#f00", "#0f0"]
    assert len(read_table(saved(colours), ReadOptions(header_row=0))) == 2


@pytest.mark.parametrize("flags", [[], ["--header-row", 0]])
def test_a_comment_above_rows_without_names(tmp_path, flags):
    case, model = FAULTS / "comment-above-headerless", tmp_path / "model.json"
    run("fit", case / "train.data", "--header-row", 0, "-o", model)
    assert len(run("predict", model, case / "new.test", *flags).column()) == 8


def test_rs_row_names_are_left_out(saved):
    dataset, decisions = learned(FAULTS / "header-one-short/train.txt")
    assert (len(dataset), list(decisions.kinds), decisions.target) == (30, ["girth", "soil"], "kind")
    assert read_table(saved("mpg\tgear\nFiat\t32.4\tm\nVolvo\t21.4\tm\nDatsun\t22.8\ta\n")).names[1] == "mpg"


def test_columns_without_names_get_ones_that_are_no_numbers():
    file = FAULTS / "headerless-rule-names/train.data"
    model = ruletree.fit(file, header_row=0, target="4")
    assert model.target == "column_4"
    assert set(model.columns) <= {"column_0", "column_1", "column_2", "column_3"}
    assert ruletree.fit(np.array([[1, 0], [9, 1]] * 3)).columns == ["column_0"]


def test_a_model_that_calls_its_columns_by_number_still_reads_rows_without_names(saved):
    rows = [["low", 9, 1], ["high", 9, 9], ["low", 1, 1], ["high", 1, 9]] * 3
    model = ruletree.fit(pd.DataFrame(rows), target="0")
    assert model.columns == ["2"]
    path = saved("".join(f"{a},{b},{c}\n" for a, b, c in rows))
    assert model.predict(path, header_row=0).tolist() == [row[0] for row in rows]


def test_orange_marks_the_target():
    dataset, decisions = learned(FAULTS / "orange-tab/train.tab")
    assert (len(dataset), decisions.target) == (30, "kind")
    assert learned(FAULTS / "orange-tab/train.tab", target="soil")[1].target == "soil"


def test_orange_marks_types_and_columns_to_leave_out(saved):
    path = saved("y\tlegs\tsize\tnote\nd\td\tc\td\nc\t\t\tmeta\n" + "p\t2\t1\ta\nq\t4\t2\tb\n" * 2, "zoo.tab")
    decisions = learned(path)[1]
    assert (decisions.target, dict(decisions.kinds)) == ("y", {"legs": "code", "size": "number"})
    assert "note" in learned(path, keep=["note"])[1].kinds


def test_letters_above_a_blank_line_are_not_oranges_header(saved):
    assert read_table(saved("a,b\nc,d\n\nd,c\n")).texts("a") == ["c", "d"]


def test_a_title_with_one_field_less_is_not_rs_header(saved):
    text = "Loans,2024\nname,city,kind\nAnn,Oslo,a\nBo,Bern,b\nCy,Oslo,a\nDi,Bern,b\n"
    assert read_table(saved(text)).names == ("name", "city", "kind")


def test_equal_columns_of_one_name_are_one_column():
    file = FAULTS / "repeated-column/train.csv"
    assert list(learned(file)[1].kinds) == ["income", "debts", "home"]
    assert "debts" not in learned(file, ignore=["debts"])[1].kinds


def test_different_columns_of_one_name_are_refused_unless_ignored(saved):
    path = saved("a,b,a ,y\n1,2,1,p\n3,4,5,q\n")
    with pytest.raises(RuleTreeError, match=r"duplicate column names: 'a'.*row 2.*--ignore"):
        learned(path)
    assert list(understood(path, ignore=["a"])) == ["b", "y"]


@pytest.mark.parametrize(
    ("last", "rows"), [("Total,6,12", 3), ("Total,,", 3), ("total,2,4", 4), ("Sum,6,", 3)]
)
def test_a_last_row_is_a_total_only_if_it_cannot_be_data(saved, last, rows):
    assert len(read_table(saved(f"loss,n,m\nnone,1,2\npartial,2,4\nnone,3,6\n{last}\n"))) == rows


def test_a_row_of_units_may_hold_only_dashes(saved):
    rows = "Oslo,3,1.5,p\nRome,4,2.5,q\n" * 2
    assert len(read_table(saved("city,rooms,ratio,kind\n,-,-,\n" + rows))) == 4
    assert len(read_table(saved("city,rooms,ratio,kind\nOslo,-,-,p\n" + rows))) == 5


@pytest.mark.parametrize(
    "line",
    [
        "verify MODEL DATA",
        "simplify MODEL DATA",
        "simplify MODEL DATA --level compact --test DATA",
        "check MODEL DATA",
        "diff MODEL MODEL --data DATA",
        "monitor MODEL DATA --baseline DATA",
        "audit DATA --model MODEL --test DATA",
        "export MODEL --to dot --highlight DATA --row 1",
    ],
)
def test_every_command_reads_a_file_without_names_for_a_model_learned_from_one(line, tmp_path):
    files = {"MODEL": tmp_path / "model.json", "DATA": FAULTS / "comment-above-headerless" / "train.data"}
    ruletree.fit(files["DATA"], header_row=0).save(files["MODEL"])
    result = run(*(files.get(word, word) for word in line.split()), status=None)
    assert result.status in (0, 1), result.err


def test_oranges_marks_before_the_names_give_the_types_and_roles(tmp_path):
    rows = "".join(f"{'ab'[row % 2]}\t{row % 2}\t{row / 4}\tn{row % 3}\n" for row in range(12))
    (path := tmp_path / "trees.tab").write_text("cD#kind\tD#soil\tgirth\tmS#note\n" + rows)
    model = ruletree.fit(path)
    assert model.target == "kind"
    assert [(each.name, each.kind) for each in model.fitted.schema.columns] == [
        ("soil", "code"),
        ("girth", "number"),
    ]
