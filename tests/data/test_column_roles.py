from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ruletree import RuleTreeError, limits
from ruletree.data.cells.summary import Content
from ruletree.data.infer.column_roles import decide
from ruletree.data.infer.schema import infer_column, is_identifier, training_set
from ruletree.data.io.read import read_table
from ruletree.options import Options
from ruletree.schema import Kind
from tests.support.paths import EXAMPLES
from tests.support.tables import learned, understood

ROWS = 300
SHUFFLED = np.random.default_rng(0).permutation(ROWS)


def left_out(data, **options):
    return dict(learned(data, **options)[1].left_out)


def beside_others(name, values, target=("yes", "no")):
    return pd.DataFrame({name: values, "other": 1.5, "y": np.resize(target, len(values))})


@pytest.mark.parametrize(
    ("table", "row_ids"),
    [
        ("watermelon_3.0a", "编号"),
        ("watermelon_2.0_validation", "编号"),
        ("loan", "ID"),
        ("tennis", "Day"),
        ("buys_computer", "RID"),
        ("regression", None),
        ("tennis_numeric", None),
        ("fish", None),
    ],
)
def test_textbook_tables_lose_their_row_ids_and_nothing_else(table, row_ids):
    _, decisions = learned(EXAMPLES / f"{table}.csv")
    assert decisions.row_ids == row_ids
    assert dict(decisions.left_out) == ({row_ids: "identifier"} if row_ids else {})


def test_titanic_is_decided_and_announced(notices):
    assert left_out(EXAMPLES / "titanic.csv") == {
        "PassengerId": "identifier",
        "Name": "identifier",
        "Ticket": "near-identifier",
        "Cabin": "near-identifier",
    }
    assert notices.messages == [
        "Target: 'Survived' (the last column); classification into 'died', 'survived'; "
        "891 rows, 7 columns to learn from.",
        "Left out: 'PassengerId', 'Name' (identifier); 'Ticket', 'Cabin' (nearly an identifier).",
    ]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("account_number", SHUFFLED * 7 + 10_000),
        ("SK_ID_CURR", SHUFFLED),
        ("CLIENTNUM", SHUFFLED),
        ("客户ID", SHUFFLED),
        ("#", SHUFFLED),
        ("Unnamed: 0", SHUFFLED),
        ("Lfd", np.arange(1, ROWS + 1)),
        ("customer_id", SHUFFLED % 120),
        ("email", [f"{at % 120}@example.org" for at in SHUFFLED]),
        ("anything", [f"k{at}" for at in SHUFFLED]),
        ("anything", [f"{at:05}" for at in SHUFFLED]),
    ],
)
def test_identifiers_are_left_out(name, values):
    assert list(left_out(beside_others(name, values))) == [name]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("fnlwgt", SHUFFLED * 31),
        ("fnlwgt", np.sort(SHUFFLED) * 31),
        ("paid", SHUFFLED),
        ("number_of_visits", SHUFFLED),
        ("x", np.arange(ROWS)),
        ("age", np.arange(1, ROWS + 1)),
        ("store", SHUFFLED % 12),
        ("price_index", SHUFFLED),
        ("state", [f"s{at % 50}" for at in SHUFFLED]),
        ("opened", pd.date_range("2024-01-01", periods=ROWS)),
        ("colour", ["red", "green", "blue", "black"]),
    ],
)
def test_real_columns_stay_however_distinct(name, values):
    assert left_out(beside_others(name, values)) == {}


def test_a_count_in_a_regression_stays():
    assert left_out(beside_others("Day", np.arange(1, 11), target=(0.5, 1.5))) == {}


def test_an_identifier_is_used_when_asked_for():
    dataset, decisions = learned(EXAMPLES / "watermelon_2.0.csv", categorical="编号")
    assert dataset.schema.columns[0].categories == tuple(map(str, range(1, 18)))
    assert (decisions.kinds["编号"], decisions.row_ids) == (Kind.CODE, "编号")


def test_an_identifier_can_be_kept_as_a_number():
    assert learned(EXAMPLES / "loan.csv", keep="id")[1].kinds["ID"] is Kind.NUMBER


def test_deciding_can_be_silent_and_take_every_column(notices):
    _, decisions = training_set(
        read_table(EXAMPLES / "loan.csv"), Options(), quiet=True, find_identifiers=False
    )
    assert decisions.kinds["ID"] is Kind.NUMBER
    assert not notices.messages


def test_deciding_needs_only_summaries():
    def summary_of(name):
        distinct = {"loan_id": 10**9, "amount": 5000, "late": 2}[name]
        return SimpleNamespace(
            name=name,
            content=Content.NUMBER,
            known=10**9,
            distinct=distinct,
            whole=True,
            span=(1, distinct),
            counts_rows=False,
            declared_categorical=False,
            stray=None,
        )

    decisions = decide(["loan_id", "amount", "late"], summary_of, 10**9, Options(), "loans")
    assert (decisions.task, decisions.kinds) == ("classification", {"amount": Kind.NUMBER})


def test_one_column_can_be_looked_at_alone():
    table = read_table(EXAMPLES / "titanic.csv")
    column, values = infer_column(table, "sex")
    assert (column.categories, values.sum()) == (("female", "male"), 577)
    assert [is_identifier(table, name) for name in ("Ticket", "Fare")] == [True, False]


@pytest.mark.parametrize(
    ("values", "task", "expected"),
    [
        ([*range(20)] * 2, None, "classification"),
        (range(20), None, "regression"),
        (range(4), None, "classification"),
        ([*range(21)] * 2, None, "regression"),
        ([0.5, 1.5], None, "regression"),
        ([True, False], None, "classification"),
        (range(21), "classification", "classification"),
        ([0, 1], "regression", "regression"),
    ],
)
def test_the_task(values, task, expected):
    assert learned({"x": [1] * len(values), "y": list(values)}, task=task)[1].task == expected


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        ("10 -1 2 2.0", (-1, 2, 10)),
        ("1.0 0.0", (0.0, 1.0)),
        ("+1 -1", ("+1", "-1")),
        ("01 1", ("01", "1")),
        ("True False", (False, True)),
        ("TRUE FALSE true", ("FALSE", "TRUE")),
        ("yes NA None", ("NA", "None", "yes")),
        ("None None", ("None",)),
    ],
)
def test_labels_of_a_file_print_as_they_were_written(written, classes):
    found = learned("x,y\n" + "".join(f"1,{label}\n" for label in written.split()))[0].schema.target.classes
    assert repr(found) == repr(classes)


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        (["10", "2"], ("10", "2")),
        ([1.0, 0.0], (0.0, 1.0)),
        ([10, None, 2], (2, 10)),
        ([True, None, False], (False, True)),
        (pd.Categorical([0.5, 1.5]), (0.5, 1.5)),
        ([2**60 + 1, 2**60], (2**60, 2**60 + 1)),
    ],
)
def test_labels_of_a_dataframe_keep_their_type(labels, classes):
    assert repr(learned(pd.DataFrame({"x": 1, "y": labels}))[0].schema.target.classes) == repr(classes)


def test_rows_without_a_target_leave_no_trace(notices):
    dataset, decisions = learned("x,y\nred,a\nblue,\nred, ?\ngreen,b\n")
    assert (dataset.rows.tolist(), decisions.unlabelled_rows) == ([0, 3], 2)
    assert dataset.schema.columns[0].categories == ("green", "red")
    assert "2 rows with no target" in notices.text


def test_textbook_takes_few_whole_numbers_as_categories_in_order_of_appearance():
    text = "few,many,word,y\n" + "".join(
        f"{9 - at % 5},{at % 6},{'ba'[at % 2]},{'zy'[at % 2]}\n" for at in range(12)
    )
    schema = learned(text, textbook=True)[0].schema
    assert [(column.kind, column.categories) for column in schema.columns] == [
        (Kind.CODE, ("9", "8", "7", "6", "5")),
        (Kind.NUMBER, ()),
        (Kind.TEXT, ("b", "a")),
    ]
    assert schema.target.classes == ("y", "z")


def test_codes_too_long_for_a_float_stay_apart():
    codes = ["90071992547409920", "90071992547409921"]
    assert understood(f"x,y\n{codes[0]},a\n{codes[1]},b\n", categorical="x")["x"] == codes


def test_only_a_column_without_missing_values_has_a_fill_value():
    columns = learned("a,b,c,y\n1,x,1,p\n9,z,,q\n4,z,2,p\n")[0].schema.columns
    assert [column.fill for column in columns] == [4, 1, None]


def test_weights_and_ignored_columns_are_not_learned_from_or_taken_for_the_target():
    dataset, decisions = learned("x,y,w,note\n1,a,2.5,n\n2,b,0,m\n", weight="W", ignore="note")
    assert (decisions.target, list(decisions.kinds), dataset.weights.tolist()) == ("y", ["x"], [2.5, 0])


def test_names_that_a_flag_cut_at_their_commas_are_found():
    frame = pd.DataFrame({"size, cm": [1], "size": [2], "b": [3], "y": ["a"]})
    assert list(left_out(frame, ignore=("size", " cm", " B"))) == ["size, cm", "b"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ("x,label\n1,a\n", {"target": "lable"}, "no column 'lable'. Did you mean 'label'"),
        ("x,y\n1,a\n", {"ignore": "z"}, "no column 'z'"),
        ("x,y\n1,a\n", {"priority": "z"}, "no column 'z'"),
        ("x,y\n1,a\n", {"target": "y", "ignore": "y"}, "is the target"),
        ("x,y\n1,\n2,?\n", {}, "no value in the target 'y'"),
        ("x,y\n1,a\n", {"task": "regression"}, "does not hold numbers"),
        ("x,y\n1,0.5\n2,inf\n", {}, r"row 2 \(line 3\).*finite"),
        ("x,y\n1,0.5\n2,\n3,1.5\n4,high\n", {}, r"row 4 \(line 5\).*'high' among numbers"),
        ("x,y\n1,2024-01-01\n", {}, "holds dates"),
        ({"x": [1] * 30, "y": [f"name {at}" for at in range(30)]}, {}, "30 values in 30 rows"),
        ("x,w,y\n1,-1,a\n", {"weight": "w"}, "'-1', but a weight must be"),
        ("x,w,y\n1,,a\n2,1,b\n", {"weight": "w"}, "row 1.*a weight must be"),
        ("x,w,y\n1,0,a\n", {"weight": "w"}, "Every weight"),
        ("y\na\nb\n", {}, "no column to learn from"),
        ("id,y\n1,a\n2,b\n", {}, r"'id' \(identifier\)"),
        (pd.DataFrame({"x": [], "y": []}), {}, "is empty"),
        (pd.DataFrame([[1, 2, 3]], columns=[1, "1", "y"]), {}, "duplicate column names"),
    ],
)
def test_what_cannot_be_learned_from_is_refused(data, options, message):
    with pytest.raises(RuleTreeError, match=message):
        learned(data, **options)


def test_the_limits_on_classes_and_categories():
    with pytest.raises(RuleTreeError, match="1,001 classes; the limit is 1,000"):
        learned(pd.DataFrame({"x": 1, "y": range(limits.CLASSES + 1)}), task="classification")
    with pytest.raises(RuleTreeError, match="50,001 categories; the limit is 50,000"):
        learned(pd.DataFrame({"x": range(limits.CATEGORIES + 1), "y": "a"}), categorical="x")


def test_threads_change_nothing():
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"x": rng.normal(size=25_000), "t": rng.choice([*"abc"], 25_000), "y": "a"})
    for jobs in (1, 2):
        dataset, _ = learned(frame.to_csv(index=False), jobs=jobs)
        assert np.array_equal(dataset.values, [frame["x"], frame["t"].map("abc".index)])


@pytest.mark.parametrize(
    ("options", "ending"),
    [({"ignore": "a"}, r"Take a column out of --ignore\.$"), ({"weight": "a"}, r"and the weight 'a'\.$")],
)
def test_with_nothing_to_learn_from_the_option_that_took_the_column_is_named(options, ending):
    with pytest.raises(RuleTreeError, match=ending):
        training_set(read_table({"a": [1.5, 2.5, 2.5], "y": [*"ppq"]}), Options(**options))
