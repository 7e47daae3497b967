"""The `ruletree` command. Each module of `commands` has one function, `command`."""

import atexit
import gc
import logging
import pkgutil
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated

import typer

from ruletree.cli import commands, streams
from ruletree.cli.language import messages_in_language, with_command_first, with_language
from ruletree.cli.output import emit
from ruletree.errors import RuleTreeError
from ruletree.notices import logger
from ruletree.version import __version__

REFUSED = 2
CRASHED = 3
# As a shell reports a program ended by SIGINT or SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141

_MAIN_JOBS = ("audit", "fit", "derive", "rules", "predict", "export", "verify")
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_COMMAND_OF_MODULE = {"importing": "import"}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    arguments = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    if argv is None:  # the process is ours
        # Searching libraries for garbage, as they load and again at exit, takes a quarter of a short run.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
    streams.prepare()
    with messages_in_language(arguments):
        return _run_or_explain(with_command_first(arguments))


def _run_or_explain(arguments: list[str]) -> int:
    try:
        with _notices_shown():
            status = _run(arguments)
        if sys.stdout is not None:
            emit(b"")  # flushes what typer printed
    except RuleTreeError as refusal:
        return _refuse(str(refusal))
    except MemoryError:
        return _refuse("Out of memory. To learn from a file without loading it, add --db duckdb://")
    except KeyboardInterrupt:
        streams.say("Interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        streams.abandon(sys.stdout)
        return PIPE_CLOSED
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except Exception:  # Python would exit 1, which means that a check found something
        streams.say(f"{traceback.format_exc()}This is a fault in ruletree {__version__}. Please report it.")
        return CRASHED
    return status


def _run(arguments: list[str]) -> int:
    group = typer.main.get_command(_application(arguments[0]))
    # Not `group.main`, which would deal with Ctrl-C and closed pipes in its own way.
    try:
        with group.make_context("ruletree", arguments) as context:
            status = group.invoke(context)
    except typer.Exit as stop:
        return stop.exit_code
    except typer.TyperException as misuse:
        command = getattr(getattr(misuse, "ctx", None), "command_path", "ruletree")
        return _refuse(f"{misuse.format_message()}\nSee '{command} --help'.")
    return status if isinstance(status, int) else 0


def _application(wanted: str) -> typer.Typer:
    """With only the `wanted` command if there is one of that name, so that no other is imported."""
    application = typer.Typer(
        add_completion=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    application.callback()(_ruletree)
    found = (module.name for module in pkgutil.iter_modules(commands.__path__))
    modules = {_COMMAND_OF_MODULE.get(module, module): module for module in found}
    for name in dict.fromkeys([*_MAIN_JOBS, *modules]):
        if name in modules and (name == wanted or wanted not in modules):
            command = import_module(f"{commands.__name__}.{modules[name]}").command
            application.command(name)(with_language(command))
    return application


def _show_version(asked: bool) -> None:
    if asked:
        emit(f"ruletree {__version__}")
        raise typer.Exit


def _ruletree(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Learn a decision tree from a table, and write it out as rules, a report, SQL, Python or a diagram."""


def _refuse(message: str) -> int:
    streams.say(f"Error: {message}")
    return REFUSED


class _Notices(logging.Handler):
    """Looks up standard error each time, because a progress bar stands in for it while it shows."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        # A command may go through one table several times, and what is said of it needs saying once.
        if (text := record.getMessage()) not in self._shown:
            self._shown.add(text)
            streams.say(text)


@contextmanager
def _notices_shown() -> Iterator[None]:
    handler, level = _Notices(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
