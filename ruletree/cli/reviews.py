"""What `audit` and `monitor` share: a folder of files, a summary, and an exit status from the findings."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ruletree.cli.flags import not_a_stream
from ruletree.cli.output import emit
from ruletree.errors import RuleTreeError, require_choice
from ruletree.files import refuse_overwriting
from ruletree.notices import inform
from ruletree.reports.audit.settings import SEVERITIES
from ruletree.threads import thread_count

if TYPE_CHECKING:
    from ruletree.api.reviewed import ReviewResult

Folder = Annotated[
    Path | None,
    typer.Option(
        "--output",
        "-o",
        metavar="FOLDER",
        help="Write the files here. Default: only print the summary.",
        callback=not_a_stream,
    ),
]
Pdf = Annotated[bool, typer.Option("--pdf", help="Also write report.pdf. Needs xelatex.")]
Docx = Annotated[bool, typer.Option("--docx", help="Also write report.docx. -o NAME.docx writes that alone.")]
FailOn = Annotated[
    str | None,
    typer.Option(metavar="SEVERITY", help="Exit 1 on a finding this severe or worse: high, medium or low."),
]


@dataclass(frozen=True)
class ReviewOutput:
    output: Path | None
    pdf: bool
    docx: bool
    fail_on: str | None

    @property
    def _is_folder(self) -> bool:
        from ruletree.reports.report import is_word_file

        return self.output is not None and not is_word_file(self.output)

    def check(self, open_folder: Callable[[Path], object], inputs: Sequence[object]) -> None:
        """Refuse before the work."""
        if self.fail_on is not None:
            require_choice("severity", self.fail_on.lower(), SEVERITIES)
        if (self.pdf and not self._is_folder) or (self.docx and self.output is None):
            raise RuleTreeError(
                f"--{'pdf' if self.pdf else 'docx'} needs a folder to write in. Give one with -o."
            )
        if self.output is not None:
            refuse_overwriting([self.output], inputs)
            if self._is_folder:
                open_folder(self.output)

    def drawing(self, keywords: Mapping[str, Any]) -> AbstractContextManager[None]:
        """Has a spare core draw a folder's charts, unless matplotlib is loaded here already."""
        from ruletree.render.charts.background import drawing_in_background

        if not self._is_folder or thread_count(keywords.get("jobs")) < 2 or "matplotlib" in sys.modules:
            return nullcontext()
        templates = keywords.get("templates")
        return drawing_in_background(keywords.get("lang", "en"), templates and Path(templates).resolve())

    def deliver(self, result: "ReviewResult", hint: str) -> int:
        """Returns the exit status. `hint` is for a user who gave no folder."""
        output = self.output
        if output is not None:
            result.save(output, pdf=self.pdf, docx=self.docx)
        emit(str(result))
        if output is None:
            inform(hint)
        else:
            inform(
                f"Wrote {output}: open {output / 'report.html'}." if self._is_folder else f"Wrote {output}."
            )
        return int(self.fail_on is not None and result.fails(self.fail_on.lower()))
