"""`ruletree monitor`."""

from typing import Any

from ruletree.api.signatures import MONITOR
from ruletree.cli.flags import Data, ModelFile, with_flags
from ruletree.cli.reviews import Docx, FailOn, Folder, Pdf, ReviewOutput


@with_flags(MONITOR)
def command(
    model: ModelFile,
    data: Data,
    output: Folder = None,
    pdf: Pdf = False,
    docx: Docx = False,
    fail_on: FailOn = None,
    **keywords: Any,
) -> int:
    """Compare new rows with those that a model was made from, before any outcome is known."""
    from ruletree.api.monitor import monitor
    from ruletree.reports.monitor.record import monitor_folder

    destination = ReviewOutput(output, pdf, docx, fail_on)
    destination.check(monitor_folder, (model, data))
    with destination.drawing(keywords):
        return destination.deliver(monitor(model, data, **keywords), "For the report, add -o FOLDER.")
