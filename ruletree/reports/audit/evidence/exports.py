"""Verification of the very files that are deployed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ruletree import notices
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.sql.dialect import get_dialect
from ruletree.verification.result import Verification
from ruletree.verification.run import verify

FILES = {"model": "model.json", "sql": "classifier.sql", "python": "classifier.py"}
NO_ENGINE, FAILED = "no_engine", "failed"
# Real rows are sampled past about this many tests of a condition.
_TESTS = 10_000_000
_FEWEST_ROWS = 2_000


@dataclass(frozen=True)
class ExportCheck:
    file: str
    engine: str
    real_rows: int = 0
    generated_rows: int = 0
    mismatches: int = 0
    not_run: str | None = None  # NO_ENGINE or FAILED
    unread: int = 0  # of the mismatches, the rows that got no answer as text

    @property
    def rows(self) -> int:
        return self.real_rows + self.generated_rows


def check_exports(
    fitted: Fitted, deployed: Mapping[str, str], tables: Sequence[Table], dialect: str
) -> list[ExportCheck]:
    """For a dialect that needs a server, the same query is run as SQLite spells it."""
    sql, python = deployed[FILES["sql"]] if dialect == "sqlite" else None, deployed[FILES["python"]]
    samples = [_spread(table, _affordable_rows(fitted) // len(tables)) for table in tables]
    files, unrun = dict(FILES), []
    if sql is None:
        files["sql"] = "--dialect sqlite"
        unrun = [ExportCheck(FILES["sql"], get_dialect(dialect).title, not_run=NO_ENGINE)]
    try:
        runs = [verify(fitted, rows, sql=sql, python=python) for rows in samples]
    except RuleTreeError as failure:
        notices.warn(f"The SQL could not be run. {failure}")
        runs = [verify(fitted, rows, python=python, with_sql=False) for rows in samples]
        unrun = unrun or [ExportCheck(FILES["sql"], "SQLite", not_run=FAILED)]
        del files["sql"]
    return [*(_summed(runs, export, file) for export, file in files.items()), *unrun]


def _affordable_rows(fitted: Fitted) -> int:
    predictor = fitted.predictor
    tests = len(predictor.rule_labels) if predictor.has_rules else 20 * len(predictor.trees)
    return max(_FEWEST_ROWS, _TESTS // (tests + 10 * len(predictor.used_columns)))


def _spread(table: Table, most: int) -> Table:
    return table if len(table) <= most else table.take(np.arange(most) * len(table) // most)


def _summed(runs: Sequence[Verification], export: str, file: str) -> ExportCheck:
    checks = [check for run in runs for check in run.checks if check.export == export]
    real, generated = sum(run.given_rows for run in runs), sum(run.generated_rows for run in runs)
    mismatches, unread = sum(check.mismatches for check in checks), sum(check.unread for check in checks)
    return ExportCheck(file, checks[0].engine, real, generated, mismatches, unread=unread)
