import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ruletree import RuleTreeError
from ruletree.data.encode import encode, labelled
from ruletree.data.io.read import read_table
from ruletree.data.labels import find_class
from ruletree.schema import BOOLEANS, Column, Kind, Schema, Target

nan = np.nan
COLUMNS = (
    Column("age"),
    Column("city", Kind.TEXT, ("Bern", "NA", "Oslo")),
    Column("grade", Kind.CODE, ("1", "2.5")),
    Column("member", Kind.BOOLEAN, BOOLEANS),
    Column("opened", Kind.DATE),
    Column("seen", Kind.TIMESTAMP),
    Column("branch", Kind.TEXT, ("007", "12")),
)
SCHEMA = Schema(COLUMNS, Target("tier", (-1, 2, 10)))


def encoded(name, cells):
    position = SCHEMA.positions[name]
    return encode(read_table({name: cells}), SCHEMA, [position])[position]


@pytest.mark.parametrize(
    ("name", "cells", "values"),
    [
        ("age", ["007", " 2.5", "NA", None, "-inf"], [7, 2.5, nan, nan, -np.inf]),
        ("age", [None, None], [nan, nan]),
        ("city", [" Oslo ", "NA", "oslo", "?", None], [2, 1, nan, nan, nan]),
        ("city", [nan, nan], [nan, nan]),
        ("grade", [1.0, 2.5, 3, nan], [0, 1, nan, nan]),
        ("grade", ["1.0", "01", "NA", "top"], [0, 0, nan, nan]),
        ("member", ["TRUE", "0", "1.0", "maybe", ""], [1, 0, 1, nan, nan]),
        ("member", [1, 0], [1, 0]),
        ("opened", ["1970-01-03 23:59:59", "1969-12-31T01:00", ""], [2, -1, nan]),
        ("opened", [nan], [nan]),
        ("seen", pd.to_datetime(["1970-01-01 00:01:01.9", None]), [61, nan]),
        ("branch", [12.0, nan], [1, nan]),
    ],
)
def test_cells_are_encoded_as_their_kind_says(name, cells, values):
    assert_array_equal(encoded(name, cells), values)


@pytest.mark.parametrize(
    ("name", "cells", "message"),
    [
        ("age", ["1", "old"], "row 2: column 'age' has 'old', but the model needs numbers"),
        ("age", pd.to_datetime(["2024-01-01"]), "'2024-01-01', but the model needs numbers"),
        ("opened", [45000], "'45000', but the model needs dates"),
        ("city", [1, 2], "needs one of 'Bern', 'NA', 'Oslo'"),
        ("member", ["yes", "no"], "needs one of 'false', 'true'"),
        ("grade", ["low", "high"], "needs one of '1', '2.5'"),
        ("branch", [7, 12], "leading zeros, such as '007'"),
    ],
)
def test_a_column_of_the_wrong_type_is_refused(name, cells, message):
    with pytest.raises(RuleTreeError, match=message):
        encoded(name, cells)


def test_unseen_categories_are_counted(notices):
    encoded("city", ["oslo", "Rome", "Rome", "Bern", None])
    assert "3 rows with a category that the model has not seen" in notices.text
    assert "'oslo' is not the same as 'Oslo'" in notices.text


def test_only_used_columns_are_needed_and_names_match_in_any_case():
    assert_array_equal(encode(read_table({" AGE": [3], "city": [[]]}), SCHEMA, [0])[0], [3])


def test_a_column_never_stands_in_for_its_twin_of_another_case():
    twins = Schema((Column("a"), Column("A")), Target("y"))
    with pytest.raises(RuleTreeError, match="no column 'A'"):
        encode(read_table({"a": [1]}), twins, [1])


def test_a_missing_column_is_named_with_its_likely_stand_in():
    with pytest.raises(RuleTreeError, match=r"no column 'city', which the model needs. If 'citty' is 'city'"):
        encode(read_table({"citty": ["Oslo"]}), SCHEMA, [1])


def test_an_array_is_matched_by_position():
    schema = Schema((Column("a"), Column("b")), Target("y"))
    assert_array_equal(encode(read_table(np.array([[1, 2]])), schema), [[1], [2]])
    with pytest.raises(RuleTreeError, match="1 column without names, and the model has 2"):
        encode(read_table(np.array([[1]])), schema)


def test_labelled_rows_are_those_of_a_known_class(notices):
    dataset = labelled(read_table("age,w,tier\n1,5,10.0\n2,6,NA\n3,7,4\n4,8,-1\n"), SCHEMA, [0], weight="w")
    assert (dataset.rows.tolist(), dataset.target.tolist()) == ([0, 3], [2, 0])
    assert (dataset.values[0].tolist(), dataset.weights.tolist()) == ([1, 4], [5, 8])
    assert "'4', which is not one of the model's classes. Left out 1 such row" in notices.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,x\n1,2\n", "no column 'tier'"),
        ("age,tier\n1,gold\n", "not one of"),
        ("age,tier\n1,\n", "no row"),
    ],
)
def test_a_table_without_usable_answers_is_refused(text, message):
    with pytest.raises(RuleTreeError, match=message):
        labelled(read_table(text), SCHEMA, [0])


def test_a_class_is_found_in_any_spelling_of_its_value():
    assert [find_class("10.0", (2, 10)), find_class("true", (False, True)), find_class(1, ("01", "1"))] == [
        1,
        1,
        1,
    ]
    with pytest.raises(RuleTreeError, match=r"no class 'yess'\. Did you mean 'yes'"):
        find_class("yess", ("no", "yes"))
    assert find_class("YES.", ("no", "yes")) == 1
