"""Running SQL in a database, on trial rows in a temporary table or on rows that are there already."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ruletree.data.cells.base import RowSource
from ruletree.data.cells.summary import Content
from ruletree.data.encode import encode
from ruletree.errors import RuleTreeError
from ruletree.export.sql.inputs import READING_NOTE
from ruletree.export.sql.outputs import PREDICTION
from ruletree.export.sql.statement import to_sql
from ruletree.model.fitted import Fitted
from ruletree.notices import warn
from ruletree.schema import Column, Kind
from ruletree.sql.cell_readers import truth_spellings
from ruletree.sql.connection import Database, Result, Row
from ruletree.sql.quoting import Type
from ruletree.text import listing
from ruletree.verification.outputs import model_outputs, output_places, passed_through
from ruletree.verification.query import ROW_NUMBER, Statement, matched_answers
from ruletree.verification.result import ExportRun, Failure, Mismatches
from ruletree.verification.trial import Form, Trial

_TEMPORARY = "ruletree_trial"
_MOST_TEXT_COLUMNS = 150  # more may not fit in a row of MySQL or PostgreSQL


def check_on_trial(trial: Trial, database: Database, sql: str | None) -> ExportRun:
    """`sql` is the user's, or None for our export."""
    fitted, dialect, tally = trial.fitted, database.dialect, Mismatches(trial.location)
    # Only SQL that sets out to read any type is held to that.
    as_text = (sql is None or READING_NOTE in sql) and len(trial.columns) <= _MOST_TEXT_COLUMNS
    for form in [trial.typed, trial.text] if as_text else [trial.typed]:
        options = every_output(fitted) if form is trial.typed else {}
        text = to_sql(fitted, dialect.name, _TEMPORARY, **options) if sql is None else sql
        statement, name = Statement.of(text, _TEMPORARY, fitted, dialect).over_temporary(dialect.quote)
        rows = form.rows.tolist()
        extra = _other_columns(trial, form, sql or "")
        columns = {ROW_NUMBER: rows, **form.columns, **extra.columns}
        types = {ROW_NUMBER: Type.INTEGER, **form.types, **extra.types}
        with database.temporary_table(name or _TEMPORARY, types, list(columns.values())):
            try:
                got = _answers_by_row(fitted, database, statement, name or _TEMPORARY, columns)
            except RuleTreeError as error:
                if form is trial.typed:
                    raise
                got = {PREDICTION: [Failure(f"stopped on the cells as text. {error}")] * len(rows)}
        tally.compare(rows, form.columns, trial.expected(form), got)
    return tally.check("sql", database.engine, len(trial))


def every_output(fitted: Fitted) -> dict[str, Any]:
    """The options with which the SQL gives all that the model says of a row."""
    return {"rule_id": fitted.predictor.has_rules, "probabilities": not fitted.schema.target.is_regression}


def _answers_by_row(
    fitted: Fitted, database: Database, statement: Statement, name: str, columns: Mapping[str, Sequence[Any]]
) -> dict[str, list[Any]]:
    quote, result = database.dialect.quote, database.query(statement.enclosed())
    if ROW_NUMBER in result.names:
        table = Result([ROW_NUMBER], [(row,) for row in columns[ROW_NUMBER]])
    else:
        table = database.query(f"SELECT * FROM {quote(name)} ORDER BY {quote(ROW_NUMBER)}")
    return matched_answers(table, result, output_places(fitted, result.names, list(columns)))


def _other_columns(trial: Trial, form: Form, sql: str) -> Form:
    """The table's columns that the SQL may mention though the model does not, such as a key."""
    table, extra, sql = trial.table, Form(form.rows, {}, {}), sql.lower()
    taken = {name.lower() for name in (*form.columns, *trial.names.values(), ROW_NUMBER)}
    for name in () if table is None else table.names:
        if table is not None and name.lower() in sql and name.lower() not in taken:
            taken.add(name.lower())
            cells, generated = table.cells(name), range(len(trial) - trial.given)
            if cells.content is Content.NUMBER:
                values = [None if each != each else each for each in cells.as_numbers.values.tolist()]
                values += [-1.5 - row for row in generated]
            else:
                values = [*table.texts(name), *(f"generated {row + 1}" for row in generated)]
            extra.columns[name] = [values[row] for row in form.rows.tolist()]
            extra.types[name] = Type.DOUBLE if cells.content is Content.NUMBER else Type.TEXT
    return extra


class StoredAnswers:
    """The model's answers on the rows of a table or a query, worked out from the raw cells."""

    def __init__(self, fitted: Fitted, database: Database, statement: Statement, title: str) -> None:
        self.fitted, self.database, self.statement, self.title = fitted, database, statement, title
        self.names = database.query(f"{statement.enclosed()} WHERE 1 = 0").names
        self.columns = [fitted.schema.columns[at] for at in fitted.predictor.used_columns]
        keys = {database.dialect.name_key(name): name for name in self.names}
        wanted = [column.name for column in self.columns]
        self.lower_case = any(database.dialect.name_key(name) not in keys for name in wanted)
        self.found = [
            keys.get(database.dialect.name_key(name.lower() if self.lower_case else name), "")
            for name in wanted
        ]
        if not all(self.found):
            lacking = [name for name in wanted if database.dialect.name_key(name) not in keys]
            raise RuleTreeError(
                f"{title} has no column {listing(lacking)}, which the model needs. "
                f"It has {listing(self.names, 8)}."
            )
        self.tally = Mismatches(lambda row: f"{title}, row {row + 1}")
        self.rows = 0

    def items(self) -> list[str]:
        """The inputs as stored, then the numeric ones again: a driver may round a 32-bit float."""
        dialect, cuts = self.database.dialect, self.fitted.predictor.thresholds()
        cells = [f"q.{dialect.quote(name)}" for name in self.found]
        widened = [
            dialect.read(column, cell, cuts[column.name]) if column.kind is Kind.NUMBER else "0"
            for column, cell in zip(self.columns, cells, strict=True)
        ]
        return [f"{item} AS ruletree_{index}" for index, item in enumerate([*cells, *widened])]

    def compare(self, fetched: Sequence[Row], got: Mapping[str, Sequence[Any]]) -> None:
        """`fetched` rows start with `items`."""
        import pandas as pd

        from ruletree.data.io.frames import table_in_memory

        width, rows = len(self.columns), range(self.rows, self.rows + len(fetched))
        cells = {
            column.name: _model_cells(
                column, [row[at] for row in fetched], [row[width + at] for row in fetched]
            )
            for at, column in enumerate(self.columns)
        }
        values = np.zeros((len(self.fitted.schema.columns), len(fetched)))
        if cells and fetched:
            table = table_in_memory(
                pd.DataFrame(cells, dtype=object), RowSource(self.title, rows=np.array(rows))
            )
            values = encode(table, self.fitted.schema, self.fitted.predictor.used_columns)
        self.tally.compare(rows, cells, model_outputs(self.fitted, values), got)
        self.rows += len(fetched)

    def check_own(self, statement: Statement, table_names: Sequence[str]) -> ExportRun:
        """For a statement that returns the inputs beside its outputs. `table_names` are no outputs."""
        returned = self.database.query(f"{statement.enclosed()} WHERE 1 = 0").names
        places, inputs = output_places(self.fitted, returned, table_names), self.items()
        outputs = [f"q.{self.database.dialect.quote(returned[at])}" for at in places.values()]
        for batch in self.database.stream(statement.enclosed(", ".join([*inputs, *outputs]))):
            got = {name: [row[at] for row in batch.rows] for at, name in enumerate(places, len(inputs))}
            self.compare(batch.rows, got)
        return self.check()

    def check(self) -> ExportRun:
        if not self.rows:
            raise RuleTreeError(f"{self.title} has no rows, so there is nothing to verify.")
        return self.tally.check("sql", self.database.engine, self.rows, self.title)


def _model_cells(column: Column, raw: list[Any], widened: list[Any]) -> list[Any]:
    """Undo what storing did to the cells, as the SQL does."""
    if column.kind is Kind.NUMBER:
        pairs = zip(raw, widened, strict=True)
        return [
            wide if isinstance(cell, float) else int(cell) if isinstance(cell, bool) else cell
            for cell, wide in pairs
        ]
    if column.kind is Kind.BOOLEAN:
        return [cell[0] if cell in (b"\0", b"\1") else cell for cell in raw]
    spelled = truth_spellings(column.listed_categories)
    return [spelled.get(str(cell).lower(), cell) if isinstance(cell, bool) else cell for cell in raw]


def check_on_table(fitted: Fitted, database: Database, table: str, sql: str | None) -> ExportRun:
    dialect = database.dialect
    stored = StoredAnswers(fitted, database, Statement(f"SELECT * FROM {dialect.table(table)}"), table)
    if sql is not None:
        result = database.query(Statement.of(sql, dialect.table(table), fitted, dialect).enclosed())
        both = database.query(stored.statement.enclosed(", ".join([*stored.items(), "q.*"])))
        width = 2 * len(stored.columns)
        rows = Result(stored.names, [row[width:] for row in both.rows])
        places = output_places(fitted, result.names, stored.names)
        stored.compare(both.rows, matched_answers(rows, result, places))
        return stored.check()
    answer = dialect.unused_name(
        "prediction", [*stored.names, *fitted.schema.positions, fitted.schema.target.name]
    )
    if dialect.unused_name("prediction", stored.names) != "prediction":
        warn(
            f"{table} already has a column 'prediction': export with --prediction-column NAME, "
            "or check that column with --view."
        )
    if stored.lower_case:
        warn(f"The column names of {table} are in lower case: export with --lower-case.")
    names = {"prediction_column": answer, "lower_case": stored.lower_case}
    ours = to_sql(fitted, dialect.name, table, **names, **every_output(fitted))
    return stored.check_own(Statement(ours), stored.names)


def check_deployed(fitted: Fitted, database: Database, sql: str, title: str) -> ExportRun:
    """For a query or a view that returns the inputs beside its answer."""
    statement = Statement.of(sql, "data", fitted, database.dialect)
    stored = StoredAnswers(fitted, database, statement, title)
    return stored.check_own(statement, passed_through(fitted, stored.names))
