"""Finding the column that a name stands for."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence

from ruletree.errors import RuleTreeError, suggestion

POSITIONAL = re.compile(r"column_(\d+)")


def positional_names(count: int) -> list[str]:
    """For columns that have none. A bare number would read as a value in a rule, but it finds its column."""
    return [f"column_{position}" for position in range(count)]


def folded(text: str) -> str:
    """The same for texts that differ only in letter case, spacing or the form of their characters."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def match_names(wanted: Collection[str], known: Iterable[str]) -> dict[str, str]:
    """Each wanted name's known one: itself, or else the only look-alike that no other name claims."""
    spare = dict.fromkeys(known, True)
    matched = {name: name for name in wanted if spare.pop(name, False)}
    if len(matched) < len(wanted):
        offered = _by_folded(spare)
        for key, names in _by_folded(name for name in wanted if name not in matched).items():
            if len(names) == len(offered.get(key, ())) == 1:
                matched[names[0]] = offered[key][0]
    return matched


def find_name(name: object, known: Collection[str], source: str) -> str:
    """The column that an option names."""
    if found := match_names([str(name)], known):
        return found[str(name)]
    raise RuleTreeError(f"{source} has no column {str(name)!r}. {suggestion(str(name), known)}")


def find_names(names: Sequence[str], known: Collection[str], source: str) -> tuple[str, ...]:
    """The columns that a list names. A flag is cut at commas, so names that hold one are joined again."""
    most_pieces = 1 + max((folded(name).count(",") for name in known), default=0) if names else 1
    names = [part for name in names for part in _listed(name, known)]
    found, start = [], 0
    while start < len(names):
        pieces = next(
            (
                n
                for n in range(most_pieces, 1, -1)
                if match_names([",".join(names[start : start + n])], known)
            ),
            1,
        )
        if name := ",".join(names[start : start + pieces]):
            found.append(find_name(name, known, source))
        start += pieces
    return tuple(dict.fromkeys(found))


def _listed(text: str, known: Collection[str]) -> list[str]:
    """The names between Chinese commas, unless a column's own name has that comma."""
    commas = [comma for comma in "，、" if comma in text and not any(comma in name for name in known)]
    return re.split("|".join(commas), text) if commas else [text]


def _by_folded(names: Iterable[str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name in names:
        # LightGBM, and many a database, spell the spaces of a name as underscores.
        numbered = POSITIONAL.fullmatch(name.lower().replace(" ", "_"))
        groups.setdefault(numbered[1] if numbered else folded(name.replace("_", " ")), []).append(name)
    return groups
