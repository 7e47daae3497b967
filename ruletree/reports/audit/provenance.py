"""What it takes to make the same audit again."""

import hashlib
import os
import platform
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from importlib.metadata import version

from ruletree.option_sets import CheckedOptions
from ruletree.options import Options
from ruletree.reports.audit.review import Provenance
from ruletree.reports.audit.settings import AuditOptions
from ruletree.text import shell_word
from ruletree.version import __version__

_LIBRARIES = ("numpy", "pandas", "numba", "scipy", "sympy", "matplotlib")


@dataclass(frozen=True)
class Invocation:
    """What an audit was asked to do."""

    source: str | None  # None for a table in memory
    learning: Options
    asked: AuditOptions
    others: Sequence[CheckedOptions]

    @property
    def command(self) -> str:
        words = ["ruletree", "audit", self.source or "DATA"]
        words += [word for each in (self.learning, self.asked, *self.others) for word in each.arguments()]
        return " ".join(map(shell_word, words))


def provenance(run: Invocation, deployed: Mapping[str, str]) -> Provenance:
    versions = {
        "ruletree": __version__,
        "Python": platform.python_version(),
        "SQLite": sqlite3.sqlite_version,
    }
    return Provenance(
        today(),
        f"{run.command} -o out",
        {name: hashlib.sha256(text.encode()).hexdigest() for name, text in deployed.items()},
        versions | {name: version(name) for name in _LIBRARIES},
        run.asked.dialect,
    )


def today() -> date:
    """SOURCE_DATE_EPOCH is the convention by which builds are made repeatable."""
    fixed = os.environ.get("SOURCE_DATE_EPOCH", "")
    return (
        datetime.fromtimestamp(int(fixed), UTC).date()
        if fixed.isdecimal() and len(fixed) < 12
        else date.today()
    )
