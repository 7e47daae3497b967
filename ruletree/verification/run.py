"""Differential testing: running the exports, and comparing their answers with the model's."""

import platform
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ruletree.data.io.read import read_optional_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.table import Table
from ruletree.database.options import DatabaseOptions, names_rows_in
from ruletree.errors import RuleTreeError
from ruletree.export.python.module import to_python
from ruletree.model.fitted import Fitted
from ruletree.model.serialization import model_file
from ruletree.notices import inform, progress, warn
from ruletree.options import Options
from ruletree.sql.connection import CannotWrite, Database, connect
from ruletree.verification.result import ExportRun, Failure, Mismatches, Verification, answers
from ruletree.verification.sql import check_deployed, check_on_table, check_on_trial
from ruletree.verification.trial import Form, Trial
from ruletree.version import __version__

__all__ = ["ExportRun", "Verification", "verify", "verify_model"]

_SAMPLED_ROWS = 10_000


def verify_model(
    fitted: Fitted,
    data: Any,
    reading: ReadOptions,
    *,
    db: str | None,
    table: str | None,
    view: str | None,
    sql: str | None,
    python: str | None,
) -> Verification:
    """`verify`, on `data` as the user gave it: none, a table to read, or the name of one in `db`."""
    if not (table is view is sql is None and names_rows_in(db, data)):
        rows = read_optional_table(data, reading)
        return verify(fitted, rows, db=db, stored=table, view=view, sql=sql, python=python)
    from ruletree.database.table import open_database_table
    from ruletree.verification.database import check_in_engine

    with open_database_table(data, Options(db=db), reading, DatabaseOptions()) as opened:
        check, sample = check_in_engine(fitted, opened), opened.sample(_SAMPLED_ROWS, seed=0)
    if len(sample) < check.rows:
        inform(f"The Python file and the saved model are tried on a sample of {len(sample):,} rows.")
    # The engine may give only read access, so generated rows are tried in SQLite.
    local = verify(fitted, sample, python=python)
    return replace(local, checks=(*local.checks, check))


def verify(
    fitted: Fitted,
    table: Table | None = None,
    *,
    db: str | None = None,
    stored: str | None = None,
    view: str | None = None,
    sql: str | None = None,
    python: str | None = None,
    with_sql: bool = True,
) -> Verification:
    """Try the saved model, the SQL and the Python file on `table` and on generated rows.

    `sql` and `python` are sources to try in place of our exports. `stored` and `view` name a table and
    a view in `db`, which by default is SQLite in memory.
    """
    if db is None and (view is not None or (stored is not None and sql is None)):
        raise RuleTreeError(f"Say which database holds {view or stored!r}, with --db URL.")
    with connect(db or "sqlite://") as database, progress("Verifying", 4) as advance:
        trial = Trial(fitted, table)
        advance(1)
        checks = [_check_reloaded(trial)]
        advance(1)
        checks += _check_sql(trial, database, stored if db else None, view, sql) if with_sql else []
        advance(1)
        checks.append(_check_python(trial, to_python(fitted) if python is None else python))
    return Verification(tuple(checks), trial.given, len(trial) - trial.given)


def _check_reloaded(trial: Trial) -> ExportRun:
    reloaded, tally = model_file.loads(model_file.dumps(trial.fitted)), Mismatches(trial.location)
    expected, got = (answers(each, trial.values).tolist() for each in (trial.fitted, reloaded))
    tally.compare(range(len(trial)), trial.typed.columns, expected, got)
    return tally.check("model", f"ruletree {__version__}", len(trial))


def _check_sql(
    trial: Trial, database: Database, stored: str | None, view: str | None, sql: str | None
) -> list[ExportRun]:
    fitted, checks = trial.fitted, []
    if stored is not None:
        checks.append(check_on_table(fitted, database, stored, sql))
    if view is not None:
        checks.append(check_deployed(fitted, database, f"SELECT * FROM {database.dialect.table(view)}", view))
    # Without DATA, nothing is known of the other columns and tables that an edited query may need.
    if sql is not None and trial.table is None and not database.is_empty:
        return checks if stored else [*checks, check_deployed(fitted, database, sql, "the query's result")]
    try:
        return [check_on_trial(trial, database, sql), *checks]
    except CannotWrite as refusal:
        if not checks or trial.table is not None:
            raise
        warn(f"{refusal} So the SQL was not tried on generated rows.")
        return checks


def _check_python(trial: Trial, source: str) -> ExportRun:
    predict, tally = _load_predict(source), Mismatches(trial.location)
    expected = answers(trial.fitted, trial.values)
    for form in (trial.typed, trial.text):
        tally.compare(
            form.rows.tolist(), form.columns, expected[form.rows].tolist(), _predictions(predict, form)
        )
    return tally.check("python", f"Python {platform.python_version()}", len(trial))


def _load_predict(source: str) -> Callable[[Mapping[str, Any]], Any]:
    module: dict[str, Any] = {"__name__": "classifier"}
    try:
        exec(compile(source.lstrip("\ufeff"), "classifier.py", "exec", dont_inherit=True), module)
        return module["predict"]
    except Exception as error:
        raise RuleTreeError(f"The Python file gives no function predict(row): {error!r}.") from None


def _predictions(predict: Callable[[Mapping[str, Any]], Any], form: Form) -> list[Any]:
    names, found = list(form.columns), []
    for cells in zip(*form.columns.values(), strict=True) if names else np.empty((len(form.rows), 0)):
        try:
            found.append(predict(dict(zip(names, cells, strict=True))))
        except Exception as error:  # an edited file may fail in any way
            found.append(Failure(f"raised {error!r}"))
    return found
