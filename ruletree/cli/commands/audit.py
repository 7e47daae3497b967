"""`ruletree audit`."""

from typing import Any

from ruletree.api.signatures import AUDIT
from ruletree.cli.flags import Data, with_flags
from ruletree.cli.reviews import Docx, FailOn, Folder, Pdf, ReviewOutput
from ruletree.files import refuse_overwriting


@with_flags(AUDIT)
def command(
    data: Data,
    output: Folder = None,
    pdf: Pdf = False,
    docx: Docx = False,
    fail_on: FailOn = None,
    **keywords: Any,
) -> int:
    """Learn rules from a table, test them, and write a report, SQL, Python and a diagram."""
    from ruletree.api.audit import audit
    from ruletree.reports.audit.folder import audit_folder

    destination, inputs = ReviewOutput(output, pdf, docx, fail_on), (data, keywords.get("model"))
    if output is not None:
        refuse_overwriting([output / "model.json"], inputs)
    destination.check(audit_folder, inputs)
    with destination.drawing(keywords):
        return destination.deliver(audit(data, **keywords), "For the report and the exports, add -o FOLDER.")
