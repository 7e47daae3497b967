"""The one exception that ruletree raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class RuleTreeError(ValueError):
    """A refusal. The message says what is wrong, where, and what to do."""


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The one of `known` that `word` may be a mistyping of."""
    by_folded = {each.casefold(): each for each in known}
    return next((by_folded[each] for each in get_close_matches(word.casefold(), by_folded, n=1)), None)


def suggestion(name: str, known: Iterable[str], most: int = 12) -> str:
    """A sentence that points from a mistyped `name` to the right one."""
    options = list({option.casefold(): option for option in known}.values())
    if (close := nearest(name, options)) is not None:
        return f"Did you mean {close!r}?"
    rest = f" and {len(options) - most} more" if len(options) > most else ""
    return f"Choose from {', '.join(map(repr, options[:most]))}{rest}."


def require_choice(what: str, value: object, choices: Iterable[str]) -> None:
    """Refuse a `value` that is not one of `choices`."""
    known = list(choices)
    if value not in known:
        raise RuleTreeError(f"There is no {what} {value!r}. {suggestion(str(value), known)}")
