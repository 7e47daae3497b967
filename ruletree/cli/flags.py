"""Arguments that commands share, and option sets as flags.

@with_flags(FIT)
def command(data: Data, output: Output = None, **keywords: Any) -> None:
    ...  # import what is heavy in here, so that `ruletree --help` stays quick
"""

import inspect
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.errors import RuleTreeError
from ruletree.option_sets import Option
from ruletree.options import LANGUAGE_HELP
from ruletree.signature import Signature

Command = Callable[..., Any]


def not_a_stream(path: Path | None) -> Path | None:
    """For an output beside the one that is printed, where "-" would become a file's name."""
    if str(path) == "-":
        raise RuleTreeError("This output cannot go to standard output. Give -o a name other than '-'.")
    return path


Data = Annotated[
    str,
    typer.Argument(
        metavar="DATA", help="A table: CSV, Excel, Parquet, ARFF, Stata and more; '-' for standard input."
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model.")]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")
]
SavedModel = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="MODEL", help="Save the model here.", callback=not_a_stream),
]
Language = Annotated[str, typer.Option(metavar="LANGUAGE", help=LANGUAGE_HELP)]

_METAVARS = {int: "N", float: "NUMBER", list: "NAME,...", str: "TEXT"}


def with_flags(taken: Signature) -> Callable[[Command], Command]:
    """Give a command a flag for each option. Its `**keywords` receive those that the user typed."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command, eval_str=True)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        options = {name: each for name, each in taken.options.items() if name not in signature.parameters}

        @wraps(command)
        def run(**values: Any) -> Any:
            for name, option in options.items():
                value = values.pop(name)
                if isinstance(value, list):
                    parts = (re.split("[,，]", each) if option.flag is list else [each] for each in value)
                    value = tuple(part for each in parts for part in each) or None
                if value is not None:
                    values[name] = value
            return command(**values)

        return with_parameters(run, [*own, *map(_parameter, options.values())])

    return decorate


def with_parameters(command: Command, parameters: list[inspect.Parameter]) -> Command:
    """`command`, in which typer finds these parameters."""
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}
    return command


def _parameter(option: Option) -> inspect.Parameter:
    kind, flag = option.flag, option.long_flag
    declared = typer.Option(
        f"{flag}/--no-{flag[2:]}" if kind is bool else flag,
        help=option.description,
        metavar=option.metavar or _METAVARS.get(kind),
        show_default=False,
    )
    repeated = kind is list or option.repeated
    annotation: Any = Annotated[(list[str] if repeated else kind) | None, declared]
    return inspect.Parameter(option.name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
