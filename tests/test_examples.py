"""The finished examples are what the commands write today."""

import shutil
from fnmatch import fnmatch

import pytest

from tests.support.command import run
from tests.support.paths import EXAMPLES
from tests.support.refresh import REFRESHING, REMEDY, stable_lines

AUDIT = EXAMPLES / "titanic_audit"


@pytest.mark.parametrize(
    ("file", "arguments"),
    [
        ("watermelon_derivation.md", "watermelon_2.0.csv --lang zh"),
        ("tennis_derivation.md", "tennis.csv --notation mitchell"),
    ],
)
def test_an_example_derivation_is_current(file, arguments, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    printed = run("derive", *arguments.split())
    if REFRESHING:
        (EXAMPLES / file).write_bytes(printed.output_bytes)
    assert (EXAMPLES / file).read_text("utf-8").splitlines() == printed.out.splitlines(), REMEDY


def kept_files(folder):
    """Those of an audit's files that the example's .gitignore lets into the repository."""
    ignored = [".gitignore", *(line.lstrip("/") for line in (AUDIT / ".gitignore").read_text().splitlines())]
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(name for name in names if not any(fnmatch(name, pattern) for pattern in ignored))


def test_the_example_audit_is_current(tmp_path, monkeypatch):
    monkeypatch.chdir(EXAMPLES)
    options = ("--target", "Survived", "--protected", "Sex", "--config", "audit.toml")
    run("audit", "titanic.csv", *options, "-o", tmp_path)
    if REFRESHING:
        for name in kept_files(AUDIT):
            (AUDIT / name).unlink()
        for name in kept_files(tmp_path):
            (AUDIT / name).parent.mkdir(exist_ok=True)
            shutil.copy(tmp_path / name, AUDIT / name)
    assert kept_files(AUDIT) == kept_files(tmp_path), REMEDY
    for name in kept_files(AUDIT):
        # Pictures are laid out by matplotlib and Graphviz. Their numbers are in audit.json and tree.dot.
        if not name.endswith(".svg"):
            kept, written = (stable_lines((each / name).read_text("utf-8")) for each in (AUDIT, tmp_path))
            assert kept == written, f"{name} is out of date. {REMEDY}"


def test_the_comparison_overlooks_the_day_and_the_machine_but_no_result():
    text = '2027-01-02, ruletree 0.1.0, "numpy": "2.4.6": right 82.6% of the time, 0.8263473053892215'
    elsewhere = '2031-11-30, ruletree 1.2.0, "numpy": "3.0.0rc1": right 82.6% of the time, 0.826347305389222'
    assert stable_lines(text) == stable_lines(elsewhere)
    for old, new in [("82.6", "82.7"), ("0.826347", "0.826348"), ("right", "wrong")]:
        assert stable_lines(text.replace(old, new)) != stable_lines(text)
