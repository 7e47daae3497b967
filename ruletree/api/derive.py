"""`ruletree.derive` and `ruletree.exercise`."""

import csv
import io
import json
from typing import Any

from ruletree.api.report import Report, wording_of
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.document import Document
from ruletree.files import FilePath
from ruletree.options import Options, refuse_unknown
from ruletree.reports.derivation.handout import Worked, exercise_handout
from ruletree.reports.derivation.options import DerivationOptions, ExerciseOptions
from ruletree.reports.derivation.run import derive_solution, draw_exercise


class Derivation(Report):
    """A worked solution. Beside a Report's formats it has JSON, and it keeps the `model` that it explains."""

    formats = (*Report.formats, "json")

    def __init__(self, solution: Worked, document: Document, templates: FilePath | None) -> None:
        super().__init__(document, solution.style.lang, templates)
        self._solution = solution

    @property
    def model(self) -> Any:
        from ruletree.api.model import Model

        return Model(self._solution.fitted)

    def to_dict(self) -> dict[str, Any]:
        """The figures, unrounded. `docs/teaching.md` lists the keys."""
        fitted = self._solution.fitted
        about = {"algorithm": fitted.metadata.algorithm, "target": fitted.schema.target.name}
        return {**about, "base": self._solution.style.base, **self._solution.record()}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), ensure_ascii=False, indent=2) + "\n"

    def text(self, format: str, pictures: str | None = None, *, fragment: bool = False) -> str:
        return self.to_json() if format == "json" else super().text(format, pictures, fragment=fragment)


class Exercise(Derivation):
    """A question with its solution. `table` holds the data, by column."""

    def __init__(
        self, solution: Worked, seed: int, table: dict[str, list[str]], templates: FilePath | None
    ) -> None:
        super().__init__(solution, exercise_handout(solution, seed), templates)
        self.table = table

    def to_csv(self) -> str:
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([self.table, *zip(*self.table.values(), strict=True)])
        return text.getvalue()

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "table": self.table}


def derive(
    data: Any, target: str | None = None, *, templates: FilePath | None = None, **options: Any
) -> Derivation:
    """Work out the learning of a tree as a textbook does. The keywords are the command's flags."""
    keywords = {**options, "target": target}
    style, reading, learning = (
        DerivationOptions.take(keywords),
        ReadOptions.take(keywords),
        Options.take(keywords),
    )
    database = DatabaseOptions.take(keywords)
    refuse_unknown(keywords, DerivationOptions, Options, ReadOptions, DatabaseOptions)
    wording_of(style.lang, templates)
    return Derivation(*derive_solution(data, learning, reading, database, style), templates)


def exercise(seed: int = 0, *, templates: FilePath | None = None, **options: Any) -> Exercise:
    """A fresh small table that is free of ties, with its solution. The keywords are the command's flags."""
    keywords = {**options, "seed": seed}
    wanted, style = ExerciseOptions.take(keywords), DerivationOptions.take(keywords)
    refuse_unknown(keywords, ExerciseOptions, DerivationOptions)
    solution, columns = draw_exercise(wanted, style, wording_of(style.lang, templates))
    return Exercise(solution, wanted.seed, columns, templates)
