"""`ruletree.exercise` and `ruletree.class_set`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import pandas as pd

from ruletree.api.derive import Derivation
from ruletree.api.keywords import ClassSetKeywords, ExerciseKeywords
from ruletree.api.signatures import CLASS_SET, EXERCISE
from ruletree.data.io.read_options import ReadOptions
from ruletree.files import FilePath
from ruletree.render.spreadsheets import columns_csv
from ruletree.reports.derivation.exercises.class_set import Assignment, assign, marking_row, stacked
from ruletree.reports.derivation.exercises.draw import Question, draw_exercise
from ruletree.reports.derivation.exercises.files import class_set_files, table_files
from ruletree.reports.derivation.exercises.options import ExerciseOptions
from ruletree.reports.derivation.exercises.roster import read_roster
from ruletree.reports.derivation.exercises.sheets import exercise_handout, students_key, students_sheet
from ruletree.reports.derivation.exercises.themes import theme_for
from ruletree.reports.derivation.handout import WorkedSolution
from ruletree.reports.derivation.options import DerivationOptions
from ruletree.reports.folder import ResultFolder
from ruletree.reports.report import Report, wording_of


class Exercise(Derivation):
    """A question with its solution. `table` holds the data by column, as does any `validation`."""

    def __init__(self, question: Question, solution: WorkedSolution) -> None:
        super().__init__(solution, partial(exercise_handout, question=question))
        self._question = question
        self.table, self.validation = question.tables.training, question.tables.validation

    def to_csv(self) -> str:
        """The table of the question."""
        return columns_csv(self.table)

    def tables(self, path: Path) -> dict[Path, str | bytes]:
        """The question's tables as CSV, by their paths.

        Parameters
        ----------
        path
            The file of the table. Any validation rows go beside it.
        """
        return table_files(self._question, path)

    def to_dict(self) -> dict[str, Any]:
        held = {"validation": self.validation} if self.validation else {}
        return {**super().to_dict(), "table": self.table, **held}


class ClassSet:
    """A different exercise for each student. `worksheets` and `keys` are Reports, by file name."""

    def __init__(
        self, assignments: list[Assignment], style: DerivationOptions, inputs: tuple[Any, ...]
    ) -> None:
        self._assignments, self._style, self._inputs = assignments, style, inputs
        self._report = partial(Report, language=style.lang, templates=style.templates)
        given = {each.stem: (each.solution, each.question, each.student) for each in assignments}
        self.worksheets, self.keys = (
            {stem: self._report(partial(write, *arguments)) for stem, arguments in given.items()}
            for write in (students_sheet, students_key)
        )

    @property
    def marking(self) -> pd.DataFrame:
        """A row per student, with the right answers and an empty column for the mark."""
        wording = wording_of(self._style.lang, self._style.templates, self._style.notation)
        return pd.DataFrame([marking_row(each, wording) for each in self._assignments])

    def save(self, folder: FilePath, format: str = "docx") -> None:
        """Write marking.csv, all-worksheets to print, and the folders worksheets, keys and tables.

        It replaces an earlier set, but no file that was edited since, such as a marking table with marks.

        Parameters
        ----------
        folder
            Where to write.
        format
            "docx", "pdf", "html", "tex" or "md".
        """
        format, target = Report.format_of(None, format), ResultFolder(Path(folder), "exercise")
        target.require_room_for(["marking.csv"])
        everyone = self._report(stacked([each.document for each in self.worksheets.values()]))
        sheets = {"worksheets": self.worksheets} | ({"keys": self.keys} if self._style.key else {})
        files = class_set_files(self._assignments, everyone, sheets, self.marking.to_dict("list"), format)
        target.write(files, self._inputs)

    def __len__(self) -> int:
        return len(self._assignments)

    def __repr__(self) -> str:
        return f"<ClassSet of {len(self)}>"


@EXERCISE.documents
def exercise(seed: int = 0, **options: Unpack[ExerciseKeywords]) -> Exercise:
    """Make a fresh small table that is free of ties, with its worked solution.

    Parameters
    ----------
    seed
        The same seed gives the same exercise.

    Examples
    --------
    >>> len(ruletree.exercise(7, rows=10).to_csv().splitlines())  # with the header
    11
    """
    given = EXERCISE.parse(options, seed=seed)
    wanted, style = given[ExerciseOptions], given[DerivationOptions]
    return Exercise(*draw_exercise(wanted, theme_for(wanted, wording_of(style.lang, style.templates)), style))


@CLASS_SET.documents
def class_set(roster: Any, seed: int = 0, **options: Unpack[ClassSetKeywords]) -> ClassSet:
    """Make a different worksheet for each student, with the keys and a marking table.

    Parameters
    ----------
    roster
        A list of names, or a table or file of them, perhaps with student numbers and classes.
    seed
        The same seed gives each student the same exercise again.

    Examples
    --------
    >>> list(ruletree.class_set(["A", "B"]).marking["Name"])
    ['A', 'B']
    """
    given = CLASS_SET.parse(options, seed=seed)
    wanted, style = given[ExerciseOptions], given[DerivationOptions]
    style = replace(style, worksheet=True, hide_tree=style.hide_tree is not False)
    theme = theme_for(wanted, wording_of(style.lang, style.templates))
    students = read_roster(roster, given[ReadOptions])
    return ClassSet(assign(students, wanted, theme, style), style, (roster, wanted.attributes))
