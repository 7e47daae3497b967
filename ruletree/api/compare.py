"""`ruletree.compare`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd
from rich.cells import cell_len

from ruletree.api.report import Report
from ruletree.data.dataset import Dataset
from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.errors import RuleTreeError
from ruletree.files import FilePath
from ruletree.learn.inputs import learning_inputs
from ruletree.learn.selection import cross_validation
from ruletree.learn.selection.candidates import candidate_algorithms
from ruletree.learn.train import train_unmeasured
from ruletree.model.fitted import Fitted
from ruletree.options import CompareOptions, Options, refuse_unknown
from ruletree.render.i18n import catalogue
from ruletree.reports.comparison import comparison_document, comparison_table, verdict
from ruletree.rules.simplify import refuse_misplaced_options, simplify


class Comparison(Report):
    """Every algorithm's score and size. It prints as a table, and saves as a report, a picture or CSV."""

    formats = ("text", "csv", "png", "svg", *Report.formats)

    def __init__(
        self, result: cross_validation.CrossValidation, target: str, left_out: Sequence[str], language: str
    ) -> None:
        super().__init__(comparison_document(result, target, left_out), language)
        self._result = result

    @property
    def best(self) -> str:
        """The algorithm with the best score."""
        return self._result.best.algorithm

    @property
    def chosen(self) -> str:
        """The algorithm with the fewest conditions among those within one standard error of the best."""
        return self._result.chosen.algorithm

    def to_frame(self) -> pd.DataFrame:
        """A row per algorithm. The score's column is `accuracy`, `rmse` or, with costs, `cost`."""
        frame = pd.DataFrame(map(asdict, self._result.algorithm_scores))
        return frame.rename(columns={"score": self._result.measure})

    def plot(self, format: str = "png") -> bytes:
        """Score against size, as "png", "svg" or "pdf"."""
        return self.pictures(format)[f"comparison.{format}"]

    @classmethod
    def format_of(cls, path: FilePath | None, format: str | None = None, fragment: bool = False) -> str:
        is_plain = format is None and Path(path or "").suffix.lower() in ("", ".txt")
        return "text" if is_plain else super().format_of(path, format, fragment)

    def text(self, format: str, pictures: str | None = None, *, fragment: bool = False) -> str:
        if format == "csv":
            return str(self.to_frame().to_csv(index=False, lineterminator="\n"))
        if format == "svg":
            return self.plot(format).decode()
        return str(self) if format == "text" else super().text(format, pictures, fragment=fragment)

    def files(self, path: Path, format: str, *, fragment: bool = False) -> dict[Path, str | bytes]:
        return (
            {path: self.plot(format)} if format == "png" else super().files(path, format, fragment=fragment)
        )

    def __str__(self) -> str:
        table, plain = comparison_table(self._result, timed=True), self._catalogue.plain
        cells = [list(map(plain, row)) for row in (table.header, *table.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        lines = []
        for name, *figures in cells:
            padded = (
                " " * (width + 2 - cell_len(each)) + each
                for each, width in zip(figures, widths[1:], strict=True)
            )
            lines.append(name + " " * (widths[0] - cell_len(name)) + "".join(padded))
        return "\n".join([*lines, "", plain(verdict(self._result))])


def compare(data: Any, target: str | None = None, **options: Any) -> Comparison:
    """Cross-validate every algorithm, or those in `algorithms`, on the same folds.

    The other keywords are `fit`'s. One that only some algorithms take, such as `trees`, goes to those.
    """
    keywords = {**options, "target": target}
    own, reading, learning = CompareOptions.take(keywords), ReadOptions.take(keywords), Options.take(keywords)
    refuse_unknown(keywords, CompareOptions, Options, ReadOptions)
    refuse_misplaced_options(learning)
    catalogue(own.lang)
    if learning.algorithm is not None:
        raise RuleTreeError("compare runs several algorithms. Name them in the option algorithms.")
    if learning.db is not None:
        raise RuleTreeError(
            "compare needs the rows in memory, so db does not apply. Give it a sample as a file."
        )
    inputs = learning_inputs(read_table(data, reading), learning, reading)
    dataset, validation = inputs.dataset, inputs.validation
    running, left_out = candidate_algorithms(dataset, inputs.options, own.algorithms, validation is not None)

    def learn(rows: Dataset, name: str) -> Fitted:
        return simplify(train_unmeasured(rows, running[name], validation).fitted, rows, running[name])

    result = cross_validation.compare(dataset, inputs.options, list(running), learn, folds=own.folds)
    return Comparison(result, dataset.schema.target.name, left_out, own.lang)
