"""Near-duplicate categories. They stay apart, as they do in SQL, and the user is told of them."""

from collections.abc import Iterable

from ruletree.data.names import folded

_STOPS = ".。"


def look_alike(texts: Iterable[str], categories: Iterable[str]) -> str | None:
    """A clause about the first of `texts` that resembles one of `categories` without being it."""
    by_likeness = {_likeness(category): category for category in categories}
    for text in texts:
        if (other := by_likeness.get(_likeness(text), text)) != text:
            visible = text.casefold().rstrip(_STOPS) == other.casefold().rstrip(_STOPS)
            show = repr if visible else ascii
            return f"{show(text)} is not the same as {show(other)}"
    return None


def _likeness(text: str) -> str:
    return folded(text).rstrip(_STOPS)
