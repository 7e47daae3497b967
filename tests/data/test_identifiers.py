"""Identifiers and row numbers are left out, and no file holds a category that the model does not use."""

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree.data.infer.schema import training_set
from ruletree.data.io.read import read_table
from ruletree.options import Options
from tests.support.paths import FAULTS

ROWS = 120
PEOPLE = np.arange(ROWS) % 8


def is_learned_from(name, values, target=PEOPLE % 2):
    table = read_table(pd.DataFrame({name: values, "other": PEOPLE / 3, "y": target}))
    return name in training_set(table, Options(), quiet=True)[1].kinds


@pytest.mark.parametrize(
    ("name", "values"),
    [
        *(
            (name, [f"A{each}93{each}1" for each in PEOPLE])
            for name in ("ssn", "Phone", "身份证号", "last_name")
        ),
        *(
            (name, [f"K{row % 30}" for row in range(ROWS)])
            for name in ("cust_no", "applicant_name", "loan_number", "deviceid", "emailaddress", "客户名称")
        ),
        ("X", np.arange(ROWS) + 1),
        ("customer_id", PEOPLE + 1),
        ("mobile", PEOPLE + 7700900100),
        ("contact", [f"p{each}@example.com" for each in PEOPLE]),
        ("x3", [f"000-12-345{each}" for each in PEOPLE]),
        ("x3", [f"+44 7700 90010{each}" for each in PEOPLE]),
        ("x3", PEOPLE + 13800138000),
        ("x0", np.arange(ROWS)),
        ("x0", np.random.default_rng(0).permutation(ROWS + 10)[:ROWS] + 1),
        ("Unnamed: 0", np.arange(ROWS) % 50),
    ],
)
def test_an_identifier_is_left_out_however_often_it_repeats(name, values):
    assert not is_learned_from(name, values)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("own_telephone", np.where(PEOPLE % 3, "yes", "none")),
        ("email", PEOPLE % 2),
        ("phone", np.where(PEOPLE % 3, "iPhone", "Android")),
        ("id_type", np.where(PEOPLE % 3, "passport", "licence")),
        ("address", PEOPLE * 4),
        ("student", np.where(PEOPLE % 3, "yes", "no")),
        ("zip_code", [f"z{each % 30}" for each in range(ROWS)]),
        ("revenue", PEOPLE + 13800138000),
        ("age", np.arange(ROWS)),
        ("x", np.arange(ROWS)),
        ("order_number", PEOPLE + 1),
        ("loan_code", [f"z{each % 30}" for each in range(ROWS)]),
        ("x0", np.arange(ROWS) + 18),
        ("x0", np.arange(ROWS) + 1900),
    ],
)
def test_a_real_feature_stays(name, values):
    assert is_learned_from(name, values)


@pytest.mark.parametrize("db", [None, "duckdb://"])
@pytest.mark.parametrize(
    ("case", "columns"),
    [
        ("row-number-x0", ["x1", "x2"]),
        ("repeated-index", ["girth", "soil"]),
        ("repeated-identifiers", ["age"]),
    ],
)
def test_the_faults_learn_from_real_columns_only(case, columns, db):
    model = ruletree.fit(FAULTS / case / "train.csv", db=db)
    assert list(model.fitted.schema.positions) == columns


def test_a_row_number_without_a_header_is_left_out():
    model = ruletree.fit(FAULTS / "headerless-row-number" / "train.data", header_row=0)
    assert len(model.fitted.schema.columns) == 2


def test_no_file_holds_an_identifier_or_an_unused_category(tmp_path):
    table = pd.read_csv(FAULTS / "repeated-identifiers" / "train.csv")
    table.insert(0, "illness", [f"secret{row % 4}" for row in range(len(table))])
    ruletree.audit(table).save(tmp_path)
    for algorithm in ("id3", "cart", "c50", "chaid"):
        for suffix in ("md", "json"):
            ruletree.derive(table, algorithm=algorithm).save(tmp_path / f"{algorithm}.{suffix}")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    secrets = (b"secret", b"@example.com", b"000-00-")
    assert len(files) > 10
    assert [path.name for path in files if any(each in path.read_bytes() for each in secrets)] == []


def test_a_table_worked_by_hand_is_shown_but_not_its_personal_identifiers():
    table = {"email": [f"p{row}@example.com" for row in range(8)], "wind": ["weak", "strong"] * 4}
    text = ruletree.derive(table | {"sky": [*"sssscccc"], "y": [*"yyyynnnn"]}).to_markdown()
    assert "strong" in text
    assert "example.com" not in text


def test_a_count_of_the_rows_is_left_out_wherever_it_stands():
    table = {"other": PEOPLE / 3, "seq": np.arange(ROWS) + 1, "y": np.arange(ROWS) < 50}
    assert list(ruletree.fit(table).fitted.schema.positions) == ["other"]
