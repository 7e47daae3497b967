"""A different exercise for each student, and the table to mark them by."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from ruletree.document import Conjunction, Document, Figure, Heading, Inline, Joined
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.notices import progress
from ruletree.render.i18n import Catalogue
from ruletree.reports.derivation.criteria import criterion_at
from ruletree.reports.derivation.ensembles import EnsembleSolution
from ruletree.reports.derivation.exercises.draw import Question, draw_exercise
from ruletree.reports.derivation.exercises.options import ExerciseOptions
from ruletree.reports.derivation.exercises.roster import Student
from ruletree.reports.derivation.exercises.themes import THEMES, Theme
from ruletree.reports.derivation.handout import WorkedSolution
from ruletree.reports.derivation.options import DerivationOptions
from ruletree.reports.derivation.solution import TreeSolution
from ruletree.reports.derivation.writer import Writer, tell

Answers = list[tuple[Inline, Inline]]  # headings and cells

_MOST_REPEATS = 50
_LONGEST_FILE_NAME = 60


@dataclass(frozen=True)
class Assignment:
    student: Student
    stem: str  # of the student's files
    question: Question
    solution: WorkedSolution


def assign(
    students: Sequence[Student], wanted: ExerciseOptions, theme: Theme, style: DerivationOptions
) -> list[Assignment]:
    """A student's exercise follows from the seed and their own entry, so a late joiner changes no other."""
    assignments: list[Assignment] = []
    taken: set[frozenset[tuple[str, ...]]] = set()
    stems: set[str] = set()
    with progress("Making the exercises", len(students)) as advance:
        for student in students:
            for attempt in range(_MOST_REPEATS):
                seed = _seed(wanted.seed, student, attempt)
                question, solution = draw_exercise(replace(wanted, seed=seed), theme, style)
                _, *columns = question.tables.training.values()
                if (rows := frozenset(zip(*columns, strict=True))) not in taken:
                    break
            else:
                raise RuleTreeError(
                    "These attributes give too few different tables for this class. Add attributes or values."
                )
            taken.add(rows)
            assignments.append(Assignment(student, _unused_stem(student, stems), question, solution))
            advance(1)
    return assignments


def _seed(seed: int, student: Student, attempt: int) -> int:
    """It picks the same theme as `seed` does, so that the whole class has one subject."""
    digest = hashlib.sha256(f"{seed}|{student.number}|{student.name}|{attempt}".encode()).digest()
    return int.from_bytes(digest[:3]) * len(THEMES) + seed % len(THEMES)


def _unused_stem(student: Student, stems: set[str]) -> str:
    """A name that any file system takes. Windows keeps names such as CON for its devices."""
    stem = re.sub(r"\W+", "-", f"{student.number} {student.name}").strip("-")[:_LONGEST_FILE_NAME]
    stem += "_" * bool(re.fullmatch(r"(?i)con|prn|aux|nul|com\d|lpt\d|", stem))
    numbered = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    free = next(each for each in numbered if each.casefold() not in stems)
    stems.add(free.casefold())
    return free


def stacked(sheets: Sequence[Document]) -> Document:
    """Every sheet from a new page, to print at once."""
    first, *others = sheets
    blocks = list(first.blocks)
    for number, sheet in enumerate(others, 2):
        blocks.append(Heading(sheet.title, new_page=True))
        blocks += [
            replace(each, name=f"{number}-{each.name}") if isinstance(each, Figure) else each
            for each in sheet.blocks
        ]
    return replace(first, blocks=blocks)


def marking_row(assignment: Assignment, wording: Catalogue) -> dict[str, str]:
    """The student, the results that a marker looks for, and an empty cell for the mark."""
    student, solution = assignment.student, assignment.solution
    writer = Writer(solution.style)
    if isinstance(solution, TreeSolution):
        answers = _tree_answers(solution, writer)
    else:
        assert isinstance(solution, EnsembleSolution)
        answers = _boosting_answers(solution, writer)
    cells: Answers = [
        (tell("marking.number"), student.number),
        (tell("marking.name"), student.name),
        (tell("marking.group"), student.group),
        (tell("marking.file"), assignment.stem),
        (tell("marking.seed"), str(assignment.question.seed)),
        *answers,
        (tell("marking.mark"), ""),
    ]
    return {wording.plain(heading): wording.plain(cell) for heading, cell in cells}


def _tree_answers(solution: TreeSolution, writer: Writer) -> Answers:
    view = solution.view(writer)
    criterion, root = criterion_at(view), view.numbered
    scores = {
        view.column(each).name: criterion.show(
            criterion.quantities(each, view.split(each))[criterion.score_key]
        )
        for each in root.candidates
        if each.conditions
    }
    quantity = tell(f"quantity.{criterion.score_key}")
    assert root.winner is not None
    return [
        (tell("marking.root"), view.column(root.winner).name),
        *(
            (tell("marking.score", quantity=quantity, column=column.name), scores.get(column.name, ""))
            for column in solution.fitted.schema.columns
        ),
        (tell("column.leaves"), len(solution.trace.final.leaves)),
        (tell("marking.rules"), _rules(Fitted(solution.trace.final), writer)),
    ]


def _boosting_answers(solution: EnsembleSolution, writer: Writer) -> Answers:
    answers: Answers = []
    for number, (each, figures) in enumerate(
        zip(solution.trace.rounds, solution.record()["rounds"], strict=True), 1
    ):
        answers += [
            (tell("marking.stump", number=number), _rules(Fitted(each.trace.final), writer)),
            (tell("marking.error", number=number), writer.number(figures["error"])),
            (tell("marking.alpha", number=number), writer.number(figures["alpha"])),
        ]
    return answers


def _rules(fitted: Fitted, writer: Writer) -> Inline:
    show = writer.amount if fitted.schema.target.is_regression else str
    rules = [
        Joined([Conjunction(rule.conditions), " → ", show(rule.prediction)], "") for rule in fitted.rules
    ]
    return Joined(rules, tell("semicolon"))
