"""An exercise as documents: the question, its worksheet and its key."""

from dataclasses import replace

from ruletree.document import Document, Inline
from ruletree.reports.derivation.exercises.draw import SHALLOW_DEPTH, Question
from ruletree.reports.derivation.exercises.roster import Student
from ruletree.reports.derivation.exercises.suitability import ROUNDS
from ruletree.reports.derivation.handout import (
    WorkedSolution,
    algorithm_title,
    first_sheet,
    write_key,
    write_steps,
    write_student,
)
from ruletree.reports.derivation.writer import Writer, tell


def exercise_handout(worked: WorkedSolution, question: Question) -> Document:
    writer = first_sheet(worked.style)
    _write_question(worked, question, writer)
    if worked.style.key:
        write_key(worked, writer)
    title = tell("exercise.title", seed=str(question.seed), target=worked.fitted.schema.target.name)
    return Document(title, writer.blocks, book=worked.style.notation)


def students_sheet(worked: WorkedSolution, question: Question, student: Student) -> Document:
    """It does not name the seed, from which the student could make the key."""
    writer = Writer(worked.style, blanks=True)
    write_student(writer, student.name, student.group, student.number)
    writer.write("worksheet.lead")
    _write_question(worked, question, writer)
    title = tell("exercise.sheet_title", target=worked.fitted.schema.target.name)
    return Document(title, writer.blocks, book=worked.style.notation)


def students_key(worked: WorkedSolution, question: Question, student: Student) -> Document:
    writer = Writer(replace(worked.style, worksheet=False, hide_tree=False))
    write_student(writer, student.name, student.group or "—", student.number or "—")
    _write_question(worked, question, writer)
    write_steps(worked, writer)
    title = tell("exercise.key_title", seed=str(question.seed), target=worked.fitted.schema.target.name)
    return Document(title, writer.blocks, book=worked.style.notation)


def _write_question(worked: WorkedSolution, question: Question, writer: Writer) -> None:
    named: dict[str, Inline] = {
        "algorithm": algorithm_title(worked),
        "target": worked.fitted.schema.target.name,
        "digits": worked.style.digits,
        "depth": SHALLOW_DEPTH,
        "rounds": ROUNDS,
    }
    topics = question.topics
    kind = next((each for each in ("adaboost", "regression", "pruning") if each in topics), "task")
    notes: list[str] = [each for each in ("thresholds", "missing") if each in topics]
    notes += ["shallow"] * bool(topics & {"missing", "regression"})
    if worked.fitted.metadata.algorithm == "c45" and worked.style.notation != "li":
        notes.append("average")
    writer.sentences([tell(f"exercise.{key}", **named) for key in (kind, *notes)])
    worked.write_data(writer)
    if writer.blanks:
        write_steps(worked, writer)
