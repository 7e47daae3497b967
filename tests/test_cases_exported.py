"""Every awkward case, through the command line with default options, with the exports really run."""

import csv
import io
import sqlite3
import subprocess
import sys

import pytest

from tests.support.command import run
from tests.support.engines import on_engines
from tests.support.paths import CASES


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for case in CASES:
        run("fit", case / "train.csv", "-o", folder / f"{case.name}.json")
    return {case: folder / f"{case.name}.json" for case in CASES}


def imported_as_text(case):
    """As the SQLite shell's `.import` leaves it."""
    text = (case / "score.csv").read_bytes().decode("gbk" if "gbk" in case.name else "utf-8-sig")
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    database = sqlite3.connect(":memory:")
    names = ", ".join('"' + name.replace('"', '""') + '" TEXT' for name in header)
    database.execute(f"CREATE TABLE data ({names})")
    database.executemany(f"INSERT INTO data VALUES ({', '.join('?' * len(header))})", rows)
    return database


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_model_and_its_exports_give_the_expected_labels(models, case, tmp_path):
    model, expected = models[case], (case / "expected.txt").read_text("utf-8").splitlines()
    predicted = run("predict", model, case / "score.csv").column()
    assert predicted == [
        ours if label == "*" else label for label, ours in zip(expected, predicted, strict=True)
    ]

    rows = imported_as_text(case).execute(run("export", model, "--to", "sql").out)
    assert [str(row[-1]) for row in rows] == predicted

    run("export", model, "--to", "python", "-o", tmp_path / "classifier.py")
    output = subprocess.check_output(
        [sys.executable, "-I", "-S", tmp_path / "classifier.py", case / "score.csv"]
    )
    assert [
        row["prediction"] for row in csv.DictReader(io.StringIO(output.decode(), newline=""))
    ] == predicted

    assert "<svg" in run("export", model, "--to", "svg").out


@on_engines()
def test_every_case_verifies_on_every_engine(models, url):
    for case, model in models.items():
        assert "No disagreements" in run("verify", model, case / "score.csv", "--db", url, status=None).out, (
            case.name
        )
