"""`ruletree derive`."""

from typing import Any

from ruletree.cli.flags import Data, Output, with_flags
from ruletree.cli.reports import Format, Fragment, Templates, choose_format, deliver
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.options import Options
from ruletree.reports.derivation.options import DerivationOptions


@with_flags(DerivationOptions, Options, DatabaseOptions, ReadOptions)
def command(
    data: Data,
    output: Output = None,
    format: Format = None,
    fragment: Fragment = False,
    templates: Templates = None,
    **keywords: Any,
) -> None:
    """Work out every entropy and gain, as a textbook does. By default: ID3, in its textbook form."""
    from ruletree.api.derive import derive

    inputs = (data, keywords.get("validation"))
    format = choose_format(output, format, fragment, inputs)
    deliver(derive(data, templates=templates, **keywords), output, format, fragment, inputs)
