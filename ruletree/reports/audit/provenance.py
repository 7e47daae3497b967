"""What it takes to make the same audit again."""

import hashlib
import os
import platform
import shlex
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from importlib.metadata import version
from typing import Any

from ruletree.options import CheckedOptions
from ruletree.reports.audit.evidence.base import TableInfo
from ruletree.reports.audit.review import Provenance
from ruletree.version import __version__

_LIBRARIES = ("numpy", "pandas", "numba", "scipy", "sympy", "matplotlib")
_FILE_OPTIONS = ("model", "test", "config", "templates", "validation")
_LABELS = ("positive", "favourable")
# Threads change no result, and a database's URL may hold a password.
_UNSAID = {"jobs": None, "db": "URL"}


def provenance(
    source: TableInfo, option_sets: Sequence[CheckedOptions], shipped: Mapping[str, str], dialect: str
) -> Provenance:
    words = ["ruletree", "audit", source.name or "DATA"]
    for options in option_sets:
        for name, value in options.given().items():
            words += _flag(name, _UNSAID.get(name, value))
    versions = {
        "ruletree": __version__,
        "Python": platform.python_version(),
        "SQLite": sqlite3.sqlite_version,
    }
    return Provenance(
        _today(),
        " ".join(word if word.isalnum() else shlex.quote(word) for word in [*words, "-o", "out"]),
        {name: hashlib.sha256(text.encode()).hexdigest() for name, text in shipped.items()},
        versions | {name: version(name) for name in _LIBRARIES},
        dialect,
    )


def _today() -> date:
    """SOURCE_DATE_EPOCH is the convention by which builds are made repeatable."""
    fixed = os.environ.get("SOURCE_DATE_EPOCH", "")
    return (
        datetime.fromtimestamp(int(fixed), UTC).date()
        if fixed.isdecimal() and len(fixed) < 12
        else date.today()
    )


def _flag(name: str, value: Any) -> list[str]:
    """A file is named without its folder; a table or a model in memory, by a placeholder."""
    flag = name.replace("_", "-")
    if value is None:
        return []
    if name == "textbook":
        return [f"--{flag}" if value else f"--no-{flag}"]
    if name in _FILE_OPTIONS and not isinstance(value, float):
        is_path = isinstance(value, str | os.PathLike) and "\n" not in str(value)
        return [f"--{flag}", os.path.basename(os.path.abspath(value)) if is_path else name.upper()]
    if isinstance(value, tuple | list):
        return [word for each in value for word in (f"--{flag}", str(each))]
    if isinstance(value, Mapping):
        return [f"--{flag}", (";" if name == "bins" else ",").join(_pairs(value))]
    return [f"--{flag}", f"{value:.15g}" if isinstance(value, float) and name not in _LABELS else str(value)]


def _pairs(entries: Mapping[Any, Any]) -> list[str]:
    """As the flags spell them: "bad=5", "bad:good=5" and "age=20,30"."""
    pairs = []
    for key, value in entries.items():
        if isinstance(value, Mapping):
            pairs += [f"{key}:{inner}={each}" for inner, each in value.items()]
        else:
            left = ":".join(map(str, key)) if isinstance(key, tuple) else key
            pairs.append(f"{left}={','.join(map(str, value)) if isinstance(value, list | tuple) else value}")
    return pairs
