"""The files of an exercise, and the folder of a class set."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ruletree.notices import progress
from ruletree.render.spreadsheets import columns_csv
from ruletree.reports.derivation.exercises.class_set import Assignment
from ruletree.reports.derivation.exercises.draw import Question
from ruletree.reports.report import Report


def table_files(question: Question, path: Path) -> dict[Path, str | bytes]:
    tables = {
        path: question.tables.training,
        path.with_stem(f"{path.stem}-validation"): question.tables.validation,
    }
    return {name: columns_csv(columns) for name, columns in tables.items() if columns}


def class_set_files(
    assignments: Sequence[Assignment],
    everyone: Report,
    sheets: Mapping[str, Mapping[str, Report]],
    marking: Mapping[str, Sequence[str]],
    format: str,
) -> dict[str, str | bytes]:
    """By their paths within the folder. `sheets` holds, for each subfolder, each student's report."""
    files = everyone.files(Path(f"all-worksheets.{format}"), format)
    files[Path("marking.csv")] = columns_csv(marking)
    with progress("Writing the worksheets", len(assignments)) as advance:
        for each in assignments:
            for subfolder, reports in sheets.items():
                files |= reports[each.stem].files(Path(subfolder, f"{each.stem}.{format}"), format)
            files |= table_files(each.question, Path("tables", f"{each.stem}.csv"))
            advance(1)
    return {path.as_posix(): content for path, content in files.items()}
