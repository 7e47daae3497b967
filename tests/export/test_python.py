import csv
import io
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from math import nan

import numpy as np
import pandas as pd
import pytest

from ruletree.export.python.module import to_python
from ruletree.model.fitted import Fitted
from ruletree.model.serialization.model_file import fingerprint
from ruletree.schema import BOOLEANS, Column, Kind
from ruletree.verification.trial import Trial
from tests.support.export_models import (
    NEW_YEAR,
    chain,
    cut_at,
    hostile_list,
    hostile_models,
    hostile_tree,
    imported,
    one_per_category,
)

MODELS = hostile_models(2)
MISSING_MARKERS = [None, nan, np.float32("nan"), pd.NA, pd.NaT, "", "  ", "?"]


def predictions(fitted, *values):
    predict = imported(to_python(fitted))["predict"]
    return [predict({"v": value}) for value in values]


def score_file(folder, fitted, content, *arguments):
    (folder / "classifier.py").write_text(to_python(fitted), "utf-8")
    (folder / "rows.csv").write_bytes(content)
    # Isolated and without site-packages, so that only the standard library is there.
    command = [sys.executable, "-I", "-S", "classifier.py", "rows.csv", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("name", ["flat tree", "list", "share ensemble", "softmax ensemble"])
def test_probabilities_and_deciding_rules_are_the_models(name):
    fitted = MODELS[name]
    module, trial = imported(to_python(fitted)), Trial(fitted, None)
    rows = pd.DataFrame(trial.text.columns).to_dict("records")
    np.testing.assert_allclose(
        list(map(module["predict_proba"], rows)), fitted.outputs(trial.values), rtol=1e-12
    )
    assert module["CLASSES"] == fitted.schema.target.classes
    if "ensemble" not in name:
        assert [module["deciding_rule"](row).id for row in rows] == (
            fitted.ruled.route(trial.values) + 1
        ).tolist()


def test_numbers_come_in_any_type():
    low = [0.1, " 0.1", "1e-1", Decimal("0.1"), 0, False, np.int8(0), np.False_, "-inf"]
    high = [np.float32(0.1), "9", True, np.float64(0.2)]
    missing = [*MISSING_MARKERS, "NA", "n/a", "-", Decimal("NaN")]
    assert predictions(cut_at(0.1), *low, *high, *missing) == [0] * len(low) + [1] * len(high) + [2] * len(
        missing
    )


@pytest.mark.parametrize("text", ["1_000", "１２", "1,5", "twelve"])
def test_text_that_is_no_number_is_refused(text):
    with pytest.raises(ValueError, match=f"column 'v' has '{text}'"):
        predictions(cut_at(0.1), text)


def test_categories_come_in_any_type():
    model = one_per_category("1", "NA", "nan")
    assert predictions(model, 1.0, np.float32(1), 1, " 1 ", "NA", "nan", "na") == [0, 0, 0, 0, 1, 2, 3]
    assert predictions(model, *MISSING_MARKERS) == [3] * len(MISSING_MARKERS)
    assert predictions(one_per_category("1", "2", kind=Kind.CODE), "1.0", 2, "x", None) == [0, 1, 2, 2]
    assert predictions(one_per_category(*BOOLEANS, kind=Kind.BOOLEAN), np.True_, "FALSE", 1.0, "2") == [
        1,
        0,
        1,
        2,
    ]


def test_dates_come_in_any_type():
    beijing = timezone(timedelta(hours=8))
    low = [
        date(2024, 1, 1),
        pd.Timestamp("2024-01-01 23:59:59.999999999"),
        datetime(2024, 1, 2, 7, tzinfo=beijing),
    ]
    high = ["2024-01-02", np.datetime64("2024-01-02"), datetime(2024, 1, 2, tzinfo=UTC)]
    assert predictions(cut_at(NEW_YEAR, Kind.DATE), *low, *high, *MISSING_MARKERS) == [0] * 3 + [1] * 3 + [
        2
    ] * len(MISSING_MARKERS)


def test_a_column_that_is_not_there_is_no_missing_value():
    predict = imported(to_python(cut_at(1)))["predict"]
    assert predict({" V": 2}) == 1
    with pytest.raises(KeyError, match="no column 'v'"):
        predict({"w": 2})


def test_any_depth_works():
    assert predictions(chain(3500), 0, 1234, 3500) == [0, 1234, 3500]


def test_columns_may_be_named_as_anything_in_the_file():
    names = (
        "row",
        "number",
        "class",
        "v",
        "RULES",
        "a b",
        "a-b",
        "ａ_b",
        "isnan",
        "2",
        "²",
        '"""',
        "type",
        "float",
    )
    fitted = Fitted(hostile_tree(0, leaves=60, columns=tuple(map(Column, names))))
    trial, predict = Trial(fitted, None), imported(to_python(fitted))["predict"]
    got = [predict(row) for row in pd.DataFrame(trial.typed.columns).to_dict("records")]
    assert got == [fitted.schema.target.classes[code] for code in fitted.predict(trial.values)]


def test_the_header_names_the_fingerprint():
    assert fingerprint(MODELS["list"]) in imported(to_python(MODELS["list"]))["__doc__"]


def test_the_file_is_clean_under_ruff_and_mypy(tmp_path):
    models = [*MODELS.values(), Fitted(hostile_list(0, rules=1)), cut_at(1), one_per_category("a", "b")]
    for place, fitted in enumerate(models):
        (tmp_path / f"model_{place}.py").write_text(to_python(fitted), "utf-8")
    for command in (
        "ruff check --isolated --extend-select E,W,F,I,B,UP,SIM,C4,RET,PIE --ignore E501 .",
        "ruff format --isolated --diff .",
        # Random trees have branches that cannot be reached.
        "mypy --strict --no-strict-equality --config-file= .",
    ):
        done = subprocess.run(
            [sys.executable, "-m", *command.split()], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("encoding", "separator"), [("utf-8-sig", ","), ("gbk", ";"), ("utf-16", "\t")])
def test_it_scores_a_csv_as_people_save_it(tmp_path, encoding, separator):
    content = 'v,"a, b"\r\n上海,"x\ny"\r\n\r\n  \r\n,\r\n Bern,2\r\n'.replace(",", separator).encode(encoding)
    rows = list(
        csv.reader(io.StringIO(score_file(tmp_path, one_per_category("Bern", "上海"), content).stdout))
    )
    assert rows == [
        ["v", f"a{separator} b", "prediction"],
        ["上海", "x\ny", "1"],
        ["", "", "2"],
        [" Bern", "2", "0"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"v,w\n1,2\nx,3\n", "line 3: column 'v' has 'x'"),
        (b"v,w\n1,2\n3\n", "line 3: 1 fields under 2 names"),
        (b"v,v\n1,2\n", "a name of its own"),
        (b"w\n1\n", "no column 'v'"),
        (b"", "first line"),
    ],
)
def test_a_bad_csv_gets_a_message_and_no_output(tmp_path, content, message):
    done = score_file(tmp_path, cut_at(1), content)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
