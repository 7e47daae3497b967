"""The folder that an audit writes."""

import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from ruletree import notices
from ruletree.errors import RuleTreeError
from ruletree.render.json_text import json_text
from ruletree.reports.audit import deliverables
from ruletree.reports.audit.record import FORMAT
from ruletree.reports.folder import ResultFolder
from ruletree.reports.report import Report

_FIGURES = "figures"
_ALWAYS = (
    *("report.md", "report.tex", "report.html", "audit.json", "model.json", "rules.csv"),
    *("classifier.sql", "classifier.py", "tree.dot", "tree.svg", "tree.png", "tree.pdf"),
)


def report_files(report: Report, name: str, record: Mapping[str, Any]) -> dict[str, str | bytes]:
    """The report in each format but PDF, its pictures and its record as `name`, by path within the folder."""
    files: dict[str, str | bytes] = {}
    with notices.progress("Writing the report", 3) as advance:
        files["report.md"], files["report.tex"] = report.to_markdown(_FIGURES), report.to_latex(_FIGURES)
        advance(1)
        for kind in ("svg", "pdf"):
            files |= {f"{_FIGURES}/{file}": picture for file, picture in report.pictures(kind).items()}
            advance(1)
        files["report.html"] = report.to_html()
    return files | {name: json_text(record)}


def audit_folder(path: Path) -> ResultFolder:
    """The folder, or a refusal if an audit would overwrite one of the user's own files there."""
    folder = ResultFolder(path, "audit", (*_ALWAYS, *_unlisted(path)) if _holds_an_audit(path) else ())
    folder.require_room_for(_ALWAYS)
    return folder


def _holds_an_audit(path: Path) -> bool:
    try:
        return bool(json.loads((path / "audit.json").read_bytes())["format"] == FORMAT)
    except (OSError, ValueError, LookupError, TypeError):
        return False


def _unlisted(path: Path) -> list[str]:
    """What else an audit may have written, where there is no manifest: the figures that its report shows."""
    report = path / "report.md"
    text = report.read_text("utf-8", "replace") if report.is_file() else ""
    shown = dict.fromkeys(re.findall(rf"{_FIGURES}/[\w-]+(?=\.svg)", text))
    return [*deliverables.OPTIONAL, *(f"{name}.{kind}" for name in shown for kind in ("svg", "pdf"))]


def write_folder(
    folder: ResultFolder, files: dict[str, str | bytes], as_pdf: Report | None, inputs: Collection[object]
) -> None:
    """If only the PDF fails, the other files are kept."""
    failure = None
    if as_pdf is not None:
        try:
            files = files | {"report.pdf": as_pdf.to_pdf()}
        except RuleTreeError as error:
            failure = RuleTreeError(f"{error} The other files are in {folder.path}.")
    folder.write(files, inputs)
    if failure:
        raise failure
