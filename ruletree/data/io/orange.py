"""Each column's type and role in Orange's .tab format: on two lines below the names, or before each name."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from ruletree.data.table import Roles

_TYPES = ("discrete", "continuous", "string", "text", "time")
_ROLES = ("class", "meta", "ignore", "weight")
_PREFIXED = re.compile(r"(?:([cmiw][CDST]?|[CDST][cmiw]?)#)?(.*)", re.DOTALL)


def as_three_lines(names: Sequence[str]) -> list[list[str]] | None:
    """From a header with names such as "cD#kind": the names, types and roles. None if it has no such name."""
    parts = [match.groups("") for name in names if (match := _PREFIXED.fullmatch(name))]
    # "C#" and "S#" are also ordinary names.
    if not any(letters for letters, _ in parts) or any(letters and not name for letters, name in parts):
        return None
    return [
        [name for _, name in parts],
        ["".join(filter(str.isupper, letters)).lower() for letters, _ in parts],
        ["".join(filter(str.islower, letters)) for letters, _ in parts],
    ]


def declarations(head: Sequence[Sequence[str]], is_tab: bool) -> tuple[list[bool], Roles] | None:
    """From the first three rows: which columns are categorical, and the roles. None for another format.

    Letters alone could be data, so they count only in a file that `is_tab` by name.
    """
    if len(head) < 3 or max(map(len, head)) > len(head[0]):
        return None
    names, types, flags = zip(*zip_longest(*head, fillvalue=""), strict=True)
    roles = [[word for word in cell.split() if "=" not in word] for cell in flags]
    words = [word for each in roles for word in each]
    # A keyword may be cut to its first letter, and a categorical's type may be the list of its values.
    if not all(_is_one_of(word, _ROLES) for word in words) or not all(
        not cell or " " in cell or _is_one_of(cell, _TYPES) for cell in types
    ):
        return None
    is_spelled_out = {*types} & {*_TYPES[:2]} or ({*words} & {*_ROLES} and "" in flags)
    is_abbreviated = is_tab and "" in flags and any(types) and (words or {*types} <= {*"dcst"})
    if not is_spelled_out and not is_abbreviated:
        return None

    def marked(*initials: str) -> tuple[str, ...]:
        return tuple(
            name for name, each in zip(names, roles, strict=True) if any(w[0] in initials for w in each)
        )

    targets, weights = marked("c"), marked("w")
    notes = [name for name, kind in zip(names, types, strict=True) if kind in ("s", "string", "text")]
    return [kind in ("d", "discrete") or " " in kind for kind in types], Roles(
        target=targets[0] if targets else None,
        weight=weights[0] if weights else None,
        ignore=(*targets[1:], *marked("m", "i"), *notes),
    )


def _is_one_of(word: str, keywords: Sequence[str]) -> bool:
    return any(word in (keyword, keyword[0]) for keyword in keywords)
