"""Every command and snippet of the manual runs and prints what is shown, and every link leads somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.paths import EXAMPLES, ROOT
from tests.support.refresh import REFRESHING, REMEDY, stable_lines

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Its commands need a PostgreSQL server, which the export tests start for it.
NEEDS_A_SERVER = {"engineers.md"}
# Its many commands would spend most of their time in starting, so the plain ones share one process.
IN_ONE_PROCESS = {"written-rules.md"}
PLAIN_COMMAND = re.compile(r"^ruletree ([-\w ./,=:]+?)( \|\| true)?\n", re.MULTILINE)
BLOCK = re.compile(r"^```(bash|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
RUNNABLE = [
    page for page in PAGES if page.name not in NEEDS_A_SERVER and BLOCK.search(page.read_text("utf-8"))
]
# A block marked "text stdout" or "text stderr" shows all that the last command block above it prints there.
OUTPUT = re.compile(r"^```text (stdout|stderr)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
END_OF_BLOCK = "<end of block>\n"
FIRST_RUN_NOTICE = re.compile(r"^Compiling the fast path.*\n", re.MULTILINE)


def in_bash(text):
    return f"__import__('subprocess').run(['bash', '-euc', {text!r}], check=True)\n" if text else ""


def in_this_process(text):
    """Lines with a redirection, or any other program, still go to the shell."""
    *parts, rest = PLAIN_COMMAND.split(text)
    steps = (
        f"{in_bash(before)}assert __import__('ruletree.cli.app').cli.app.main({arguments.split()}) "
        f"in {(0, 1) if may_find else (0,)}\n"
        for before, arguments, may_find in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    )
    return "".join(steps) + in_bash(rest)


def script_of(page):
    """One program for the page, so that a snippet can use the names of those before it."""
    commands = in_this_process if page.name in IN_ONE_PROCESS else in_bash
    steps = (
        text if language == "python" else commands(text)
        for language, text in BLOCK.findall(page.read_text("utf-8"))
    )
    ending = "".join(
        f"\nprint(end={END_OF_BLOCK!r}, file=__import__('sys').{stream}, flush=True)\n"
        for stream in ("stdout", "stderr")
    )
    return "".join(step + ending for step in steps)


def with_output_of(done, text):
    """The page's `text`, with what was really printed in its output blocks."""

    def printed(shown):
        stream, blocks_above = shown[1], len(BLOCK.findall(text[: shown.start()]))
        output = getattr(done, stream).decode().split(END_OF_BLOCK)[blocks_above - 1]
        return f"```text {stream}\n{FIRST_RUN_NOTICE.sub('', output)}```"

    return OUTPUT.sub(printed, text)


def label(page):
    return page.name + "-shows_output" * bool(OUTPUT.search(page.read_text("utf-8")))


@pytest.mark.parametrize("page", RUNNABLE, ids=label)
def test_a_pages_commands_and_snippets_run_and_print_what_it_shows(page, tmp_path):
    script = script_of(page)
    if re.search(r"derive.*\.pdf|--pdf", script) and not shutil.which("xelatex"):
        pytest.skip("xelatex is not installed")
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stderr.decode()[-3000:]
    printed = with_output_of(done, page.read_text("utf-8"))
    if REFRESHING:
        page.write_text(printed, "utf-8")
    assert stable_lines(page.read_text("utf-8")) == stable_lines(printed), REMEDY


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_output_shown_under_a_command_is_marked_for_comparison(page):
    assert "```\n\n```text\n" not in page.read_text("utf-8"), "Mark it `text stdout` or `text stderr`."


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?s)```.*?```", "", page.read_text("utf-8")))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files_and_headings(page):
    prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    links = [link for link in re.findall(r"\]\(([^)\s]+)\)", prose) if "://" not in link]
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_quotes_the_example_derivation():
    (formula,) = re.findall(r"(?s)\$\$.*?\$\$", (ROOT / "README.md").read_text("utf-8"))
    assert formula in (EXAMPLES / "tennis_derivation.md").read_text("utf-8")
