"""`ruletree.compare`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from ruletree.api.keywords import CompareKeywords
from ruletree.api.signatures import COMPARE
from ruletree.data.io.read_options import ReadOptions
from ruletree.files import FilePath
from ruletree.learn.selection import cross_validation
from ruletree.options import CompareOptions, Options
from ruletree.render.i18n import catalogue
from ruletree.render.spreadsheets import heading
from ruletree.reports.comparison import comparison_document, comparison_text
from ruletree.reports.report import Report
from ruletree.rules.compare import compare_algorithms


class Comparison(Report):
    """Every algorithm's score and size. It prints as a table, and saves as a report, a picture or CSV."""

    formats = ("text", "csv", "png", "svg", *Report.formats)

    def __init__(
        self, result: cross_validation.CrossValidation, target: str, left_out: Sequence[str], language: str
    ) -> None:
        super().__init__(partial(comparison_document, result, target, left_out), language)
        self._result = result

    @property
    def best(self) -> str:
        """The algorithm with the best score."""
        return self._result.best.algorithm

    @property
    def chosen(self) -> str:
        """The algorithm with the fewest conditions among those within one standard error of the best.

        For the objective "ranking", it is the best.
        """
        return self._result.chosen.algorithm

    def to_frame(self) -> pd.DataFrame:
        """A row per algorithm. The score's column is `accuracy`, `rmse`, `log_loss` or `cost`."""
        frame = pd.DataFrame(map(asdict, self._result.algorithm_scores))
        return frame.rename(columns={"score": self._result.measure})

    def plot(self, format: str = "png") -> bytes:
        """Score against size, as the bytes of a picture.

        Parameters
        ----------
        format
            "png", "svg" or "pdf".
        """
        return self.pictures(format)[f"comparison.{format}"]

    @classmethod
    def format_of(cls, path: FilePath | None, format: str | None = None, fragment: bool = False) -> str:
        is_plain = format is None and Path(path or "").suffix.lower() in ("", ".txt")
        return "text" if is_plain else super().format_of(path, format, fragment)

    def text(self, format: str, pictures: str | None = None, *, fragment: bool = False) -> str:
        if format == "csv":
            frame = self.to_frame().rename(columns=lambda name: heading(name, self.language))
            return str(frame.to_csv(index=False, lineterminator="\n"))
        if format == "svg":
            return self.plot(format).decode()
        return str(self) if format == "text" else super().text(format, pictures, fragment=fragment)

    def files(self, path: Path, format: str, *, fragment: bool = False) -> dict[Path, str | bytes]:
        return (
            {path: self.plot(format)} if format == "png" else super().files(path, format, fragment=fragment)
        )

    def __str__(self) -> str:
        return comparison_text(self._result, self._catalogue)


@COMPARE.documents
def compare(data: Any, target: str | None = None, **options: Unpack[CompareKeywords]) -> Comparison:
    """Cross-validate every algorithm, or those in `algorithms`, on the same folds.

    An option that only some algorithms take, such as `trees`, goes to those.

    Parameters
    ----------
    data
        A DataFrame, records, an array, or the path of a file.
    target
        The column to predict. Default: the last one.

    Examples
    --------
    >>> scores = ruletree.compare("examples/tennis.csv", algorithms=["id3", "c45"], folds=2)
    >>> sorted(scores.to_frame()["algorithm"])
    ['c45', 'id3']
    """
    given = COMPARE.parse(options, target=target)
    own = given[CompareOptions]
    catalogue(own.lang)  # refuse an unknown language before the long work
    return Comparison(*compare_algorithms(data, own, given[Options], given[ReadOptions]), own.lang)
