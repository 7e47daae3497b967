"""Running SQL in a database, on trial rows in a temporary table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from ruletree.data.cells.summary import Content
from ruletree.errors import RuleTreeError
from ruletree.export.sql.inputs import READING_NOTE
from ruletree.export.sql.outputs import PREDICTION
from ruletree.export.sql.source import SourceTable
from ruletree.export.sql.statement import single_query
from ruletree.model.fitted import Fitted
from ruletree.sql.column_types import TableTypes, noted_types
from ruletree.sql.connection import Database, Result
from ruletree.sql.quoting import Type
from ruletree.verification.outputs import every_output, model_outputs, output_places
from ruletree.verification.query import ROW_NUMBER, Statement, matched_answers
from ruletree.verification.result import ExportRun, Mismatches, Unreadable
from ruletree.verification.stored_rows import stored_table
from ruletree.verification.trial import Trial, TrialTable

_TEMPORARY = "ruletree_trial"
_MOST_TEXT_COLUMNS = 150  # more may not fit in a row of MySQL or PostgreSQL


def check_on_trial(trial: Trial, database: Database, sql: str | None) -> ExportRun:
    """`sql` is the user's, or None for our export."""
    dialect, tally = database.dialect, Mismatches(trial.location)
    if noted := noted_types(sql or ""):
        form, values = stored_table(
            trial, dialect, TableTypes("", (dialect.stored_column(*each) for each in noted))
        )
        with database.in_utc():  # so that the trial's times stand in for those with a zone
            _run(trial, database, form, sql, model_outputs(trial.fitted, values), tally)
        return tally.check("sql", database.engine, len(trial))
    _run(trial, database, trial.typed, sql, trial.outputs, tally)
    # Only SQL that sets out to read any type is held to that.
    if (sql is None or READING_NOTE in sql) and len(trial.columns) <= _MOST_TEXT_COLUMNS:
        _run(trial, database, trial.text, sql, trial.outputs, tally)
    return tally.check("sql", database.engine, len(trial))


def _run(
    trial: Trial,
    database: Database,
    whole: TrialTable,
    sql: str | None,
    expected: Mapping[str, NDArray[Any]],
    tally: Mismatches,
) -> None:
    fitted, dialect, name = trial.fitted, database.dialect, None
    if sql is not None:
        given, name = Statement.of(sql, _TEMPORARY, fitted, dialect).over_temporary(dialect.quote)
    name, is_text = name or _TEMPORARY, whole is trial.text
    for form in whole.in_parts(database.most_temporary_cells):
        rows, extra = form.rows.tolist(), _other_columns(trial, form, sql or "")
        columns = {ROW_NUMBER: rows, **form.columns, **extra.columns}
        types = {ROW_NUMBER: Type.INTEGER, **form.types, **extra.types}
        with database.temporary_table(name, types, list(columns.values())):
            for statement in _own_statements(fitted, database, is_text) if sql is None else [given]:
                try:
                    got = _answers_by_row(fitted, database, statement, name, columns)
                except RuleTreeError as error:
                    if not is_text:
                        raise
                    got = {PREDICTION: [Unreadable(error)] * len(rows)}
                tally.compare(rows, form.columns, {each: expected[each][form.rows] for each in got}, got)


def _own_statements(fitted: Fitted, database: Database, is_text: bool) -> Iterator[Statement]:
    """Between them, they have the SQL for known and for unknown types, with and without the scores."""
    table = SourceTable(database.dialect, _TEMPORARY)
    yield Statement(single_query(fitted, table, **every_output(fitted) if is_text else {}))
    if not is_text:
        typed = replace(table, types=database.table_types(_TEMPORARY))
        yield Statement(single_query(fitted, typed, **every_output(fitted)))


def _answers_by_row(
    fitted: Fitted, database: Database, statement: Statement, name: str, columns: Mapping[str, Sequence[Any]]
) -> dict[str, list[Any]]:
    quote, result = database.dialect.quote, database.query(statement.enclosed())
    if ROW_NUMBER in result.names:
        table = Result([ROW_NUMBER], [(row,) for row in columns[ROW_NUMBER]])
    else:
        table = database.query(f"SELECT * FROM {quote(name)} ORDER BY {quote(ROW_NUMBER)}")
    return matched_answers(table, result, output_places(fitted, result.names, list(columns)))


def _other_columns(trial: Trial, form: TrialTable, sql: str) -> TrialTable:
    """The table's columns that the SQL may mention though the model does not, such as a key."""
    table, extra, sql = trial.table, TrialTable(form.rows, {}, {}), sql.lower()
    taken = {name.lower() for name in (*form.columns, *trial.names.values(), ROW_NUMBER)}
    for name in () if table is None else table.names:
        if table is not None and name.lower() in sql and name.lower() not in taken:
            taken.add(name.lower())
            try:
                cells, generated = table.cells(name), range(len(trial) - trial.given)
            except RuleTreeError:  # lists and the like; if the SQL does need the column, the engine says so
                continue
            if cells.content is Content.NUMBER:
                values = [None if each != each else each for each in cells.as_numbers.values.tolist()]
                values += [-1.5 - row for row in generated]
            else:
                values = [*table.texts(name), *(f"generated {row + 1}" for row in generated)]
            extra.columns[name] = [values[row] for row in form.rows.tolist()]
            extra.types[name] = Type.DOUBLE if cells.content is Content.NUMBER else Type.TEXT
    return extra
