"""Streams that are closed or full, and crashes. These need a process of their own."""

import os
import subprocess
import sys

import pytest

from tests.support.command import run
from tests.support.paths import EXAMPLES

TENNIS = EXAMPLES / "tennis.csv"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tennis.json"
    run("fit", TENNIS, "--algorithm", "id3", "-o", path)
    return path


def in_shell(line, *arguments, **environment):
    """Run the shell's `line`, in which "$@" is the command."""
    command = ["sh", "-c", line, "sh", sys.executable, "-B", "-m", "ruletree", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


@pytest.mark.parametrize("unbuffered", ["1", ""])
def test_output_that_is_cut_short_is_an_error(model, tmp_path, unbuffered):
    days = tmp_path / "days.csv"
    days.write_text("Outlook,Humidity,Wind\n" + "Sunny,High,Weak\n" * 100)
    # A limit on a file's size stops a write part of the way, as a disk that fills up does.
    line = 'ulimit -f 1; "$@" > "$OUT"'
    done = in_shell(line, "predict", model, days, PYTHONUNBUFFERED=unbuffered, OUT=str(tmp_path / "out"))
    assert done.returncode == 2
    assert done.stderr == "Error: Cannot write standard output: File too large. It is incomplete.\n"


def test_closed_standard_output_is_an_error():
    done = in_shell('"$@" >&-', "--version")
    assert (done.returncode, "Standard output is closed" in done.stderr) == (2, True)


@pytest.mark.parametrize("redirection", ["2>&-", "2</dev/null"], ids=["closed", "unwritable"])
def test_notices_never_land_in_the_result(model, tmp_path, redirection):
    days = tmp_path / "days.csv"
    days.write_text("Outlook,Humidity,Wind,prediction\nSunny,High,Weak,Yes\n")
    done = in_shell(f'"$@" {redirection}', "predict", model, days)
    assert done.returncode == 0
    assert done.stdout == "Outlook,Humidity,Wind,previous_prediction,prediction\nSunny,High,Weak,Yes,No\n"


def test_a_crash_is_not_taken_for_a_finding(monkeypatch):
    monkeypatch.setattr("ruletree.cli.app._run", lambda arguments: 1 / 0)
    assert "ZeroDivisionError" in run("--version", status=3).err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_file_name_that_is_not_utf8(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data, model, folder = (os.fsdecode(b"caf\xe9" + end) for end in (b".csv", b".json", b""))
    (tmp_path / data).write_bytes(TENNIS.read_bytes())
    run("fit", data, "-o", model)
    assert len(run("predict", model, data).column()) == 14
    run("verify", model, data)
    run("derive", data, "-o", f"{folder}.md")
    run("audit", data, "-o", folder)
    assert "caf" in (tmp_path / folder / "report.md").read_text("utf-8")
