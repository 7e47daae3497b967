"""`ruletree audit`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ruletree.api.signatures import AUDIT
from ruletree.cli.flags import Data, with_flags
from ruletree.cli.output import emit
from ruletree.errors import RuleTreeError, require_choice
from ruletree.files import refuse_overwriting
from ruletree.notices import inform
from ruletree.reports.audit.settings import SEVERITIES


@with_flags(AUDIT)
def command(
    data: Data,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FOLDER", help="Write the files here. Default: only print the summary."
        ),
    ] = None,
    pdf: Annotated[bool, typer.Option("--pdf", help="Also write report.pdf. Needs xelatex.")] = False,
    docx: Annotated[
        bool, typer.Option("--docx", help="Also write report.docx. -o NAME.docx writes that alone.")
    ] = False,
    fail_on: Annotated[
        str | None,
        typer.Option(
            metavar="SEVERITY", help="Exit 1 on a finding this severe or worse: high, medium or low."
        ),
    ] = None,
    **keywords: Any,
) -> int:
    """Learn rules from a table, test them, and write a report, SQL, Python and a diagram."""
    from ruletree.api.audit import audit
    from ruletree.reports.audit.folder import audit_folder
    from ruletree.reports.report import is_word_file

    if fail_on is not None:
        require_choice("severity", fail_on := fail_on.lower(), SEVERITIES)
    is_folder = output is not None and not is_word_file(output)
    if (pdf and not is_folder) or (docx and output is None):
        raise RuleTreeError(f"--{'pdf' if pdf else 'docx'} needs a folder to write in. Give one with -o.")
    if output is not None:
        refuse_overwriting([output, output / "model.json"], (data, keywords.get("model")))
        if is_folder:
            audit_folder(output)  # refuses before the work
    result = audit(data, **keywords)
    if output is not None:
        result.save(output, pdf=pdf, docx=docx)
    emit(str(result))
    if output is None:
        inform("For the report and the exports, add -o FOLDER.")
    else:
        inform(f"Wrote {output}: open {output / 'report.html'}." if is_folder else f"Wrote {output}.")
    return int(fail_on is not None and result.fails(fail_on))
