"""`--lang`, which every command takes, and which also words errors and notices."""

import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial, wraps
from itertools import pairwise
from typing import Any

from ruletree import notices
from ruletree.cli.flags import Command, Language, with_parameters


def with_command_first(arguments: list[str]) -> list[str]:
    """`ruletree --lang zh fit ...` as `ruletree fit --lang zh ...`."""
    words = 2 if arguments[0] == "--lang" else int(arguments[0].startswith("--lang="))
    command, rest = arguments[words : words + 1], arguments[words + 1 :]
    return [*command, *arguments[:words], *rest] if command else ["--help"]


@contextmanager
def messages_in_language(arguments: Sequence[str]) -> Iterator[None]:
    """The language is read before the rest, whose faults are to be told in it."""
    named = [value for flag, value in pairwise(arguments) if flag == "--lang"]
    named += [each.removeprefix("--lang=") for each in arguments if each.startswith("--lang=")]
    if not named or named[-1] == "en":
        yield
        return
    from ruletree.render.messages import translated

    with notices.worded_by(partial(translated, language=named[-1], verbatim=arguments)):
        yield


def with_language(command: Command) -> Command:
    """Give `--lang` to a command that has no use of its own for it."""
    signature = inspect.signature(command, eval_str=True)
    if "lang" in signature.parameters:
        return command

    @wraps(command)
    def run(lang: str, **values: Any) -> Any:
        if lang != "en":
            from ruletree.render.i18n import catalogue

            catalogue(lang)  # refuses one that we lack
        return command(**values)

    added = inspect.Parameter("lang", inspect.Parameter.KEYWORD_ONLY, default="en", annotation=Language)
    return with_parameters(run, [*signature.parameters.values(), added])
