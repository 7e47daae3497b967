"""Spellings of one category, such as Male, MALE and Male., merged into the commonest."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from ruletree.data.cells.base import Cells
from ruletree.data.parse import grammar
from ruletree.data.parse.categories import likeness, without_stop
from ruletree.text import counted

# A spelling is common, and so no slip of the hand, if it has this many rows and this share of its rival's.
_COMMON_ROWS = 3
_COMMON_SHARE = 0.2


class Spellings(NamedTuple):
    """What became of a column's spellings."""

    merged: dict[str, str]  # each rarer spelling's commonest
    kept_apart: tuple[str, str] | None  # the first two that look alike and stay two


def merge_spellings(cells: Cells, policy: str | None) -> Spellings:
    """`policy` is the option `spellings`. By default, spellings that are both common stay apart."""
    codes, texts = cells.as_texts
    names = [grammar.category(text) for text in texts]
    groups = _look_alike_groups(filter(None, names))
    if not groups or policy == "keep":
        return Spellings({}, (groups[0][0], groups[0][1]) if groups else None)
    rows: defaultdict[str, float] = defaultdict(float)
    counts = np.bincount(codes + 1, cells.repeats, len(texts))[1:]
    for name, count in zip(names, counts.tolist(), strict=False):
        rows[name or ""] += count
    merged: dict[str, str] = {}
    apart = None
    for group in groups:
        ranked = sorted(group, key=lambda name: (-rows[name], len(name), name))
        least = max(_COMMON_ROWS, _COMMON_SHARE * rows[ranked[0]])
        common = [name for name in ranked if rows[name] >= least]
        if policy == "merge" or len(common) < 2:
            merged |= dict.fromkeys(ranked[1:], ranked[0])
        else:
            apart = apart or (common[0], common[1])
            merged |= _merged_within_case(ranked[len(common) :], common)
    return Spellings(merged, apart)


def _look_alike_groups(names: Iterable[str]) -> list[list[str]]:
    groups: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        groups.setdefault(likeness(name), []).append(name)
    return [group for group in groups.values() if len(group) > 1]


def _merged_within_case(rare: list[str], common: list[str]) -> Mapping[str, str]:
    """Beside mW and MW, "mW." is the first, but Mw could be either."""

    def plain(name: str) -> str:
        return without_stop(unicodedata.normalize("NFKC", name))

    owners = {plain(name): name for name in reversed(common)}
    return {name: owners[plain(name)] for name in rare if plain(name) in owners}


def merged_notice(column: str, merged: Mapping[str, str]) -> str:
    rare, common = told_apart(*next(iter(merged.items())))
    more = f", and {counted(len(merged) - 1, 'more spelling')} likewise" * (len(merged) > 1)
    return f"In column {column!r}, read {rare} as {common}{more}. To tell them apart, add --spellings keep."


def look_alike(texts: Iterable[str], categories: Iterable[str]) -> str | None:
    """A clause about the first of `texts` that resembles one of `categories` without being it."""
    by_likeness = {likeness(category): category for category in categories}
    for text in texts:
        if (other := by_likeness.get(likeness(text), text)) != text:
            first, second = told_apart(text, other)
            return f"{first} is not the same as {second}"
    return None


def told_apart(text: str, other: str) -> tuple[str, str]:
    """Both in quotes, with escapes if they would print alike."""
    show = repr if without_stop(text.casefold()) == without_stop(other.casefold()) else ascii
    return show(text), show(other)
