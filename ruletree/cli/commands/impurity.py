"""`ruletree impurity`."""

from typing import Annotated, Any

import typer

from ruletree.api.signatures import IMPURITY
from ruletree.cli.flags import Output, with_flags
from ruletree.cli.reports import Format, Fragment, choose_format, deliver


@with_flags(IMPURITY)
def command(
    counts: Annotated[list[str], typer.Argument(help="A count for each class, or a list for each branch.")],
    output: Output = None,
    format: Format = None,
    fragment: Fragment = False,
    **keywords: Any,
) -> None:
    """Work out the entropy and Gini of class counts, such as 6 4, or the gain of a split, such as 6,2 3,3."""
    from ruletree.api.impurity import impurity

    format = choose_format(output, format, fragment, ())
    deliver(impurity(*counts, **keywords), output, format, fragment, ())
