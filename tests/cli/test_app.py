import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
import typer

import ruletree
from ruletree import __version__
from ruletree.cli import app
from ruletree.cli.flags import with_flags
from ruletree.data.io.read_options import ReadOptions
from ruletree.notices import inform, logger
from ruletree.option_sets import Scope
from ruletree.options import Options
from ruletree.signature import Signature
from tests.support.command import refusal, run
from tests.support.paths import EXAMPLES

COMMANDS = (
    "audit",
    "fit",
    "rules",
    "simplify",
    "derive",
    "export",
    "predict",
    "verify",
    "import",
    "compare",
    "diff",
    "check",
)


@pytest.fixture
def offer(monkeypatch):
    """Make a function the command `try`."""

    def offered(command):
        application = typer.Typer()
        application.callback()(lambda: None)
        application.command("try")(command)
        monkeypatch.setattr(app, "_application", lambda wanted: application)

    return offered


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_is_listed_and_has_help(name):
    assert f"\n  {name} " in run().out
    assert run(name, "--help").out.startswith(f"Usage: ruletree {name} ")


def test_the_version():
    assert run("--version").out == f"ruletree {__version__}\n"


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "ruletree", *arguments]
    settings = os.environ | {"RULETREE_COMPILE": "auto"}
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=settings)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_a_small_table_is_learned_and_predicted_without_the_slow_libraries(tmp_path):
    table, model = Path(__file__).parents[2] / "examples" / "titanic.csv", tmp_path / "model.json"
    imported = imported_by("fit", table, "--max-depth=2", "-o", model) | imported_by("predict", model, table)
    assert "pyarrow" in imported
    assert not imported & {"pandas", "numba", "scipy", "jinja2"}


def test_help_imports_nothing_heavy():
    imported = imported_by("--help")
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "pyarrow", "sympy", "numba", "jinja2", "matplotlib", "scipy"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fitt"], "Did you mean 'fit'"),
        (["fit"], "Missing argument"),
        (["fit", "a.csv", "--max-dept", "2"], "--max-depth"),
        (["fit", "a.csv", "--max-depth", "two"], "Invalid value for '--max-depth'"),
        (["fit", "nowhere.csv"], "There is no file nowhere.csv"),
    ],
)
def test_misuse_gets_a_line_or_two(arguments, message):
    text = refusal(*arguments)
    assert message in text
    assert len(text.splitlines()) <= 2


def test_only_typed_flags_reach_a_command(offer):
    received = []

    @with_flags(Signature("try", Options, ReadOptions, scope=Scope.COMPARE))
    def command(**keywords: Any):
        received.append(keywords)

    offer(command)
    run("try")
    run("try", "--ignore", "a,b", "--ignore", "c", "--no-textbook", "--max-depth", "0", "--date-order", "dmy")
    assert received == [
        {},
        {"ignore": ("a", "b", "c"), "textbook": False, "max_depth": 0, "date_order": "dmy"},
    ]
    assert "--db" in refusal("try", "--db", "duckdb://")


@pytest.mark.parametrize(
    ("raised", "status", "said"),
    [
        (KeyboardInterrupt(), 130, "Interrupted.\n"),
        (typer.Exit(1), 1, ""),
        (OSError(28, "No space left on device", "out.csv"), 2, "Error: out.csv: No space left on device.\n"),
    ],
)
def test_a_command_that_stops_leaves_no_traceback(offer, raised, status, said):
    def command():
        raise raised

    offer(command)
    assert run("try", status=status).err == said


def test_notices_show_once_on_standard_error_and_only_during_the_command(offer):
    def command():
        inform("Noted.")
        inform("Noted.")

    offer(command)
    result = run("try")
    assert (result.out, result.err, logger.handlers) == ("", "Noted.\n", [])


def test_a_closed_pipe_ends_the_command_quietly():
    command = [sys.executable, "-m", "ruletree", "fit", EXAMPLES / "tennis.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        said = process.stderr.read().decode()
    assert process.returncode == 141
    assert "pipe" not in said.lower()


@pytest.mark.parametrize(
    "words",
    ["diff {model} {model} --data {data} --rows", "simplify {model} {data} --level compact --frontier"],
)
def test_two_outputs_in_one_file_are_refused(words, tmp_path):
    data, model, output = EXAMPLES / "tennis.csv", tmp_path / "model.json", tmp_path / "both.svg"
    ruletree.fit(data, algorithm="id3").save(model)
    arguments = [word.format(model=model, data=data) for word in words.split()]
    assert "Two outputs cannot both go in" in refusal(*arguments, output, "-o", output)
    assert not output.exists()


@pytest.mark.parametrize("command", ["fit", "audit"])
def test_a_dash_never_becomes_the_name_of_a_model_or_a_folder(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "cannot go to standard output" in refusal(command, EXAMPLES / "tennis.csv", "-o", "-")
    assert list(tmp_path.iterdir()) == []
