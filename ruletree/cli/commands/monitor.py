"""`ruletree monitor`."""

from typing import Any

from ruletree.api.signatures import MONITOR
from ruletree.cli.flags import Data, ModelFile, with_flags
from ruletree.cli.reviews import Delivery, Docx, FailOn, Folder, Pdf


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

    delivery = Delivery(output, pdf, docx, fail_on)
    delivery.check(monitor_folder, (model, data))
    with delivery.drawing(keywords):
        return delivery.deliver(monitor(model, data, **keywords), "For the report, add -o FOLDER.")
