"""Differential testing: running the exports, and comparing their answers with the model's."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ruletree.data.io.read import read_optional_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.table import Table
from ruletree.database.options import DatabaseOptions, names_rows_in
from ruletree.errors import RuleTreeError
from ruletree.export.python.module import to_python
from ruletree.export.sql.outputs import PREDICTION, RULE_ID, probability_names
from ruletree.model.fitted import Fitted
from ruletree.model.serialization import model_file
from ruletree.notices import inform, progress, warn
from ruletree.options import Options
from ruletree.sql.connection import CannotWrite, Database, connect
from ruletree.verification.deployed import check_deployed, check_on_table
from ruletree.verification.expected import check_expected
from ruletree.verification.outputs import model_outputs
from ruletree.verification.result import ExportRun, Failure, Mismatches, Unreadable, Verification
from ruletree.verification.sql import check_on_trial
from ruletree.verification.trial import Trial, TrialTable
from ruletree.version import __version__

_SAMPLED_ROWS = 10_000


def verify_model(
    fitted: Fitted,
    data: Any,
    reading: ReadOptions,
    db: str | None,
    table: str | None,
    view: str | None,
    sql: str | None,
    python: str | None,
    expected: str | Sequence[str] | None = None,
    tolerance: float | None = None,
) -> Verification:
    """`verify`, on `data` as the user gave it: none, a table to read, or the name of one in `db`."""
    if tolerance is not None and not (expected and tolerance >= 0):
        raise RuleTreeError("tolerance is a number of at least 0, for the scores that expected names.")
    scores = [expected] if isinstance(expected, str) else list(expected or ())
    local = partial(verify, fitted, python=python, expected=scores, tolerance=tolerance)
    if not (table is view is sql is None and names_rows_in(db, data)):
        return local(
            read_optional_table(data, reading, fitted.used_names), db=db, stored=table, view=view, sql=sql
        )
    from ruletree.database.table import open_database_table
    from ruletree.verification.database import check_in_engine

    with open_database_table(data, Options(db=db), reading, DatabaseOptions()) as opened:
        check, sample = check_in_engine(fitted, opened), opened.sample(_SAMPLED_ROWS, seed=0)
    if len(sample) < check.rows:
        inform(f"All but the SQL is tried on a sample of {len(sample):,} rows.")
    # The engine may give only read access, so generated rows are tried in SQLite.
    found = local(sample)
    return replace(found, checks=(*found.checks, check))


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
    expected: Sequence[str] = (),
    tolerance: float | None = None,
) -> Verification:
    """Try the saved model, the SQL and the Python file on `table` and on generated rows.

    `sql` and `python` are sources to try in place of our exports. `stored` and `view` name a table and
    a view in `db`, which by default is SQLite in memory. `expected` are columns of scores in `table`.
    """
    if db is None and (view is not None or (stored is not None and sql is None)):
        raise RuleTreeError(f"Say which database holds {view or stored!r}, with --db URL.")
    with connect(db or "sqlite://") as database, progress("Verifying", 4) as advance:
        trial = Trial(fitted, table)
        advance(1)
        given = [check_expected(trial, expected, tolerance)] if expected else []
        checks = [_check_reloaded(trial)]
        advance(1)
        checks += _check_sql(trial, database, stored if db else None, view, sql) if with_sql else []
        advance(1)
        checks.append(_check_python(trial, to_python(fitted) if python is None else python))
    return Verification((*checks, *given), trial.given, len(trial) - trial.given)


def _check_reloaded(trial: Trial) -> ExportRun:
    reloaded, tally = model_file.loads(model_file.dumps(trial.fitted)), Mismatches(trial.location)
    got = {name: values.tolist() for name, values in model_outputs(reloaded, trial.values).items()}
    tally.compare(range(len(trial)), trial.typed.columns, trial.outputs, got)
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
    module, tally = _loaded(source), Mismatches(trial.location)
    for form in (trial.typed, trial.text):
        got = {PREDICTION: _results(module["predict"], form, is_text=form is trial.text)}
        if form is trial.typed:  # all the functions read cells alike
            got |= _further_outputs(trial, module)
        tally.compare(form.rows.tolist(), form.columns, trial.expected(form), got)
    return tally.check("python", f"Python {platform.python_version()}", len(trial))


def _further_outputs(trial: Trial, module: dict[str, Any]) -> dict[str, list[Any]]:
    got, names = {}, probability_names(trial.fitted)
    if RULE_ID in trial.outputs and "deciding_rule" in module:
        got[RULE_ID] = _results(lambda row: module["deciding_rule"](row).id, trial.typed)
    if names and "predict_proba" in module:
        rows = _results(lambda row: dict(zip(names, module["predict_proba"](row), strict=True)), trial.typed)
        got |= {name: [row if isinstance(row, Failure) else row[name] for row in rows] for name in names}
    return got


def _loaded(source: str) -> dict[str, Any]:
    module: dict[str, Any] = {"__name__": "classifier"}
    try:
        exec(compile(source.lstrip("\ufeff"), "classifier.py", "exec", dont_inherit=True), module)
        return module | {"predict": module["predict"]}
    except Exception as error:
        raise RuleTreeError(f"The Python file gives no function predict(row): {error!r}.") from None


def _results(function: Callable[[dict[str, Any]], Any], form: TrialTable, is_text: bool = False) -> list[Any]:
    names, found = list(form.columns), []
    for cells in zip(*form.columns.values(), strict=True) if names else np.empty((len(form.rows), 0)):
        try:
            found.append(function(dict(zip(names, cells, strict=True))))
        except Exception as error:  # an edited file may fail in any way
            is_unreadable = is_text and isinstance(error, ValueError)
            found.append(Unreadable(error) if is_unreadable else Failure(f"raised {error!r}"))
    return found
