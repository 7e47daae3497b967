"""The options of a diagram."""

from dataclasses import dataclass
from typing import Any

from ruletree.option_sets import CheckedOptions, option
from ruletree.options import language_option


@dataclass(frozen=True, kw_only=True)
class DiagramOptions(CheckedOptions):
    max_depth: int | None = option("Diagram: fold what lies below this depth.", flag=int)
    highlight: Any = option("Diagram: mark the path of a row of this table.", metavar="DATA", is_file=True)
    row: int | None = option(
        "Diagram: that row's number, from 1. The command's default is 1.", flag=int, least=1
    )
    impurity: str | None = option("Diagram: show this in each node of a tree.", choices=("entropy", "gini"))
    lang: str = language_option()
