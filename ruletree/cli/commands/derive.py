"""`ruletree derive`."""

from typing import Any

from ruletree.api.signatures import DERIVE
from ruletree.cli.flags import Data, Output, with_flags
from ruletree.cli.reports import Format, Fragment, choose_format, deliver


@with_flags(DERIVE)
def command(
    data: Data,
    output: Output = None,
    format: Format = None,
    fragment: Fragment = False,
    **keywords: Any,
) -> None:
    """Work out every entropy and gain, as a textbook does. By default: ID3, in its textbook form."""
    from ruletree.api.derive import derive

    inputs = (data, keywords.get("validation"))
    format = choose_format(output, format, fragment, inputs)
    deliver(derive(data, **keywords), output, format, fragment, inputs)
