"""What it takes to make the same audit again."""

import hashlib
import os
import platform
import shlex
import sqlite3
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from importlib.metadata import version

from ruletree.option_sets import CheckedOptions
from ruletree.reports.audit.evidence.base import TableInfo
from ruletree.reports.audit.review import Provenance
from ruletree.version import __version__

_LIBRARIES = ("numpy", "pandas", "numba", "scipy", "sympy", "matplotlib")


def provenance(
    source: TableInfo, option_sets: Sequence[CheckedOptions], shipped: Mapping[str, str], dialect: str
) -> Provenance:
    words = ["ruletree", "audit", source.name or "DATA"]
    words += [word for options in option_sets for word in options.arguments()]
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
