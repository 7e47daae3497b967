"""The folder that an audit writes."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ruletree import notices
from ruletree.errors import RuleTreeError
from ruletree.files import write_files
from ruletree.reports.audit import deliverables
from ruletree.reports.report import Report

_FIGURES = "figures"


def report_files(report: Report, record: Mapping[str, Any]) -> dict[str, str | bytes]:
    """The report in each format but PDF, its pictures and audit.json, by path within the folder."""
    files: dict[str, str | bytes] = {}
    with notices.progress("Writing the report", 3) as advance:
        for kind in ("svg", "pdf"):
            files |= {f"{_FIGURES}/{name}": picture for name, picture in report.pictures(kind).items()}
            advance(1)
        files["report.md"], files["report.tex"] = report.to_markdown(_FIGURES), report.to_latex(_FIGURES)
        files["report.html"] = report.to_html()
        advance(1)
    return files | {"audit.json": json.dumps(record, ensure_ascii=False, indent=2) + "\n"}


def require_folder(folder: Path) -> Path:
    if folder.is_file():
        raise RuleTreeError(f"{folder} is a file, and an audit writes a folder. Choose another name.")
    return folder


def write_folder(
    folder: Path, files: dict[str, str | bytes], as_pdf: Report | None, inputs: Iterable[object]
) -> None:
    """All the files or none, and never over an input. If only the PDF fails, the rest are kept."""
    failure = None
    if as_pdf is not None:
        try:
            files = files | {"report.pdf": as_pdf.to_pdf()}
        except RuleTreeError as error:
            failure = RuleTreeError(f"{error} The other files are in {folder}.")
    write_files({folder / name: content for name, content in files.items()}, inputs)
    if stale := [name for name in deliverables.OPTIONAL if name not in files and (folder / name).exists()]:
        notices.warn(f"{folder} also holds {', '.join(stale)}, which this audit did not write.")
    if failure:
        raise failure
