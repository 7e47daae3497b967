"""Running SQL on rows that are in the database already: a table, a view or a query."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

import numpy as np

from ruletree.data.cells.base import RowSource
from ruletree.data.encode import encode
from ruletree.data.names import match_names
from ruletree.errors import RuleTreeError
from ruletree.export.sql.outputs import PREDICTION
from ruletree.export.sql.source import SourceTable
from ruletree.export.sql.statement import single_query
from ruletree.model.fitted import Fitted
from ruletree.notices import warn
from ruletree.schema import Column, Kind
from ruletree.sql.cell_readers import truth_spellings
from ruletree.sql.column_types import Stored
from ruletree.sql.connection import Database, Result, Row
from ruletree.text import listing
from ruletree.verification.outputs import every_output, model_outputs, output_places, passed_through
from ruletree.verification.query import Statement, matched_answers
from ruletree.verification.result import ExportRun, Mismatches


class StoredAnswers:
    """The model's answers on the rows of a table or a query, worked out from the raw cells."""

    def __init__(self, fitted: Fitted, database: Database, statement: Statement, title: str) -> None:
        self.fitted, self.database, self.statement, self.title = fitted, database, statement, title
        self.names = database.query(f"{statement.enclosed()} WHERE 1 = 0").names
        self.columns = fitted.predictor.used_fields
        wanted = [column.name for column in self.columns]
        matched = match_names(wanted, self.names)
        if lacking := [name for name in wanted if name not in matched]:
            raise RuleTreeError(
                f"{title} has no column {listing(lacking)}, which the model needs. "
                f"It has {listing(self.names, 8)}."
            )
        self.found = [matched[name] for name in wanted]
        self.tally = Mismatches(lambda row: f"{title}, row {row + 1}")
        self.rows = 0

    def items(self) -> list[str]:
        """The inputs as stored, except where the driver would alter them."""
        dialect, cuts, items = self.database.dialect, self.fitted.predictor.thresholds(), list[str]()
        altered = self.database.altered_columns(f"{self.statement.enclosed()} WHERE 1 = 0")
        for column, name in zip(self.columns, self.found, strict=True):
            item, stored = f"q.{dialect.quote(name)}", altered.get(name)
            if stored is Stored.SINGLE and column.kind is Kind.NUMBER:
                item = dialect.read(Column(name), item, cuts[column.name])
            elif stored is Stored.INSTANT:
                item = dialect.in_utc.format(item)
            elif stored is Stored.INTERVAL and column.kind is not Kind.NUMBER:
                item = dialect.text(item)
            items.append(f"{item} AS ruletree_{len(items)}")
        return items

    def compare(self, fetched: Sequence[Row], got: Mapping[str, Sequence[Any]]) -> None:
        """`fetched` rows start with `items`."""
        import pandas as pd

        from ruletree.data.io.frames import table_in_memory

        rows = range(self.rows, self.rows + len(fetched))
        cells = {
            column.name: _model_cells(column, [row[at] for row in fetched])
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


def _model_cells(column: Column, raw: list[Any]) -> list[Any]:
    """Undo what storing did to the cells, as the SQL does."""
    if column.kind is not Kind.TEXT:
        raw = [cell[0] if cell in (b"\0", b"\1") else cell for cell in raw]  # MySQL's BIT(1)
    if column.kind in (Kind.NUMBER, Kind.CODE):
        raw = [cell.total_seconds() if isinstance(cell, timedelta) else cell for cell in raw]
        return [int(cell) if isinstance(cell, bool) else cell for cell in raw]
    spelled = truth_spellings(column.listed_categories)
    return [spelled.get(str(cell).lower(), cell) if isinstance(cell, bool) else cell for cell in raw]


def check_on_table(fitted: Fitted, database: Database, table: str, sql: str | None) -> ExportRun:
    dialect = database.dialect
    stored = StoredAnswers(fitted, database, Statement(f"SELECT * FROM {dialect.table(table)}"), table)
    if sql is not None:
        result = database.query(Statement.of(sql, dialect.table(table), fitted, dialect).enclosed())
        both = database.query(stored.statement.enclosed(", ".join([*stored.items(), "q.*"])))
        width = len(stored.columns)
        rows = Result(stored.names, [row[width:] for row in both.rows])
        places = output_places(fitted, result.names, stored.names)
        stored.compare(both.rows, matched_answers(rows, result, places))
        return stored.check()
    if dialect.unused_name(PREDICTION, stored.names) != PREDICTION:
        warn(
            f"{table} already has a column 'prediction': export with --prediction-column NAME, "
            "or check that column with --view."
        )
    if [dialect.name_key(column.name) for column in stored.columns] != list(
        map(dialect.name_key, stored.found)
    ):
        warn(f"{table} spells its columns' names otherwise: export with --db, or try --lower-case.")
    ours = single_query(
        fitted, SourceTable(dialect, table, database.table_types(table)), **every_output(fitted)
    )
    return stored.check_own(Statement(ours), stored.names)


def check_deployed(fitted: Fitted, database: Database, sql: str, title: str) -> ExportRun:
    """For a query or a view that returns the inputs beside its answer."""
    statement = Statement.of(sql, "data", fitted, database.dialect)
    stored = StoredAnswers(fitted, database, statement, title)
    return stored.check_own(statement, passed_through(fitted, stored.names))
