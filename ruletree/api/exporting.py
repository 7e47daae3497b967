"""The Model's methods that write it out and check what was written."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ruletree.data.encode import encode
from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.options import Options, refuse_unknown

if TYPE_CHECKING:
    from ruletree.verification.run import Verification


class Exporting:
    fitted: Fitted

    def to_sql(self, dialect: str = "sqlite", table: str = "data", **options: Any) -> str:
        """A SELECT of the table's columns plus `prediction`.

        Options: `shape` ("select", "case", "view", "dbt" or "monitor"), `key`, `rule_id`, `probabilities`,
        `prediction_column`, `view`, `lower_case` and `trust_types`.
        """
        from ruletree.export.sql.statement import to_sql

        return to_sql(self.fitted, dialect, table, **options)

    def to_python(self) -> str:
        """The source of a module with `predict(row)`, which needs only the standard library."""
        from ruletree.export.python.module import to_python

        return to_python(self.fitted)

    def to_dot(self, max_depth: int | None = None, highlight: Any = None, lang: str = "en") -> str:
        """Graphviz source. `highlight` is one row, such as a dict, whose path is marked."""
        from ruletree.render.diagrams.dot import to_dot

        return to_dot(self.fitted, Options(max_depth=max_depth).max_depth, self._one_row(highlight), lang)

    def to_mermaid(self, max_depth: int | None = None, highlight: Any = None, lang: str = "en") -> str:
        """As `to_dot`, for a `mermaid` block in Markdown."""
        from ruletree.render.diagrams.mermaid import to_mermaid

        return to_mermaid(self.fitted, Options(max_depth=max_depth).max_depth, self._one_row(highlight), lang)

    def draw(
        self, format: str = "svg", max_depth: int | None = None, highlight: Any = None, lang: str = "en"
    ) -> bytes:
        """The diagram of `to_dot`, as the bytes of an "svg", "png" or "pdf" file."""
        from ruletree.render.diagrams.images import draw

        return draw(self.to_dot(max_depth, highlight, lang), format)

    def verify(
        self,
        data: Any = None,
        *,
        db: str | None = None,
        table: str | None = None,
        view: str | None = None,
        sql: str | None = None,
        python: str | None = None,
        **reading: Any,
    ) -> Verification:
        """Run the SQL and the Python file on `data` and on generated rows. The result is true if all agree.

        `db` is a database's URL, and `table` or `view` names one that is there. `sql` and `python` are
        source texts to run in place of fresh exports.
        """
        from ruletree.database.options import names_rows_in
        from ruletree.verification.run import verify

        options = ReadOptions.take(reading)
        refuse_unknown(reading, ReadOptions)
        if table is view is sql is None and names_rows_in(db, data):
            from ruletree.verification.database import verify_remote

            return verify_remote(self.fitted, data, db, options, python)
        rows = None if data is None else read_table(data, options)
        return verify(self.fitted, rows, db=db, stored=table, view=view, sql=sql, python=python)

    def _one_row(self, data: Any) -> Any:
        if data is None:
            return None
        table = read_table(data)
        if len(table) != 1:
            raise RuleTreeError(f"A diagram highlights one row, and {table.source} has {len(table):,}.")
        return encode(table, self.fitted.schema, self.fitted.predictor.used_columns)[:, 0]
