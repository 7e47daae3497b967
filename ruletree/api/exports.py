"""The methods of `Model` that write it in another form, and check the result."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from ruletree.api.signatures import EXPORT, READ, SQL
from ruletree.data.io.read_options import ReadOptions
from ruletree.export.formats import export
from ruletree.model.fitted import Fitted
from ruletree.render.pictures import require_picture_format

if TYPE_CHECKING:
    from ruletree.api.keywords import ExportKeywords, ReadKeywords, SqlKeywords
    from ruletree.verification.result import Verification


class ModelExports:
    fitted: Fitted

    @EXPORT.documents
    def export(self, format: str, **options: Unpack[ExportKeywords]) -> str | bytes:
        """The model in any format of `ruletree export`. An option of another format is refused.

        Parameters
        ----------
        format
            Such as "sql", "python", "dot" or "png". A picture comes as bytes.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> model.export("sql", dialect="duckdb") == model.to_sql("duckdb")
        True
        """
        return export(self.fitted, format, options)

    @SQL.documents
    def to_sql(
        self, dialect: str | None = None, table: str | None = None, **options: Unpack[SqlKeywords]
    ) -> str:
        """A SELECT of the table's columns plus `prediction`, or another `shape` of SQL.

        Parameters
        ----------
        dialect
            The engine, such as "postgres". `ruletree export --help` lists them. Default: `db`'s, or SQLite.
        table
            The table to score, or schema.table. Default: the one in `ddl`, or "data".

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> "CASE" in model.to_sql("postgres", "days", shape="view")
        True
        """
        return export(self.fitted, "sql", {"dialect": dialect, "table": table, **options})

    def to_python(self) -> str:
        """The source of a module with `predict(row)`, which needs only the standard library.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> "def predict(" in model.to_python()
        True
        """
        return export(self.fitted, "python", {})

    def to_pmml(self) -> str:
        """A PMML 4.4 document, whose outputs are `prediction` and each class's probability.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> "<TreeModel" in model.to_pmml()
        True
        """
        return export(self.fitted, "pmml", {})

    def to_dot(
        self,
        max_depth: int | None = None,
        highlight: Any = None,
        lang: str = "en",
        impurity: str | None = None,
    ) -> str:
        """A diagram, as Graphviz source.

        Parameters
        ----------
        max_depth, highlight, lang, impurity
            As for `draw`.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> "digraph" in model.to_dot(max_depth=1)
        True
        """
        return self._diagram("dot", max_depth, highlight, lang, impurity)

    def to_mermaid(
        self,
        max_depth: int | None = None,
        highlight: Any = None,
        lang: str = "en",
        impurity: str | None = None,
    ) -> str:
        """A diagram, for a `mermaid` block in Markdown.

        Parameters
        ----------
        max_depth, highlight, lang, impurity
            As for `draw`.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> "Outlook" in model.to_mermaid()
        True
        """
        return self._diagram("mermaid", max_depth, highlight, lang, impurity)

    def draw(
        self,
        format: str = "svg",
        max_depth: int | None = None,
        highlight: Any = None,
        lang: str = "en",
        impurity: str | None = None,
    ) -> bytes:
        """A diagram, as the bytes of a picture.

        Parameters
        ----------
        format
            "svg", "png" or "pdf".
        max_depth
            Fold what lies below this depth.
        highlight
            One row, such as a dict, whose path is marked.
        lang
            "en" or "zh".
        impurity
            "entropy" or "gini", to show in each node of a tree.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> model.draw("pdf")[:4]
        b'%PDF'
        """
        require_picture_format(format)
        return self._diagram(format, max_depth, highlight, lang, impurity)

    @READ.documents
    def verify(
        self,
        data: Any = None,
        *,
        db: str | None = None,
        table: str | None = None,
        view: str | None = None,
        sql: str | None = None,
        python: str | None = None,
        expected: str | Sequence[str] | None = None,
        tolerance: float | None = None,
        **reading: Unpack[ReadKeywords],
    ) -> Verification:
        """Run the SQL and the Python file against the model. True if all labels, rules and scores agree.

        Parameters
        ----------
        data
            Rows to try, beside generated ones.
        db
            The URL of the database that runs the SQL. Default: SQLite in memory.
        table, view
            A table there to run it on, and a view whose own predictions to check.
        sql, python
            Source texts to run in place of fresh exports.
        expected
            A column of `data` with another program's scores or labels, or one column for each class.
        tolerance
            How far those scores may lie from the model's. Default: 0.00001, and the column's rounding.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> bool(model.verify("examples/tennis.csv"))
        True
        """
        from ruletree.verification.run import verify_model

        options = READ.parse(reading)[ReadOptions]
        return verify_model(self.fitted, data, options, db, table, view, sql, python, expected, tolerance)

    def _diagram(
        self, format: str, max_depth: int | None, highlight: Any, lang: str, impurity: str | None
    ) -> Any:
        options = {"max_depth": max_depth, "highlight": highlight, "lang": lang, "impurity": impurity}
        return export(self.fitted, format, options)
