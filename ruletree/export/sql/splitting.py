"""A model that is too large for one statement, as a chain of views. Each adds its trees or tries its rules.

The votes are added in the same order as in one statement, so the answers are the same to the last bit.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import numpy as np

from ruletree.export.sql.cases import can_be_cut
from ruletree.export.sql.options import SqlOptions
from ruletree.export.sql.query import Part, Query, parts_of
from ruletree.export.sql.source import SourceTable
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.sql.dialect import Dialect
from ruletree.sql.scopes import indented

_HEADROOM = 1.05
_NAMES_AND_CONSTANTS = re.compile(
    r"(--.*)|N?'(?:[^']|'')*'|\[(?:[^\]]|\]\])*\]|(?<!\w)\d[\d.]*(?:e[+-]?\d+)?"
)


@dataclass(frozen=True)
class SizeLimit:
    """What one statement may hold. `reserved` bytes go to its heading."""

    bytes: int | None
    constants: int | None
    reserved: int = 0

    def share(self, lines: list[str]) -> float:
        """How much of the limit these lines take: up to 1 if they fit."""
        text, shares = "\n".join(lines), [0.0]
        if self.bytes is not None:
            shares.append(len(text.encode()) / max(1, self.bytes - self.reserved))
        if self.constants is not None:
            shares.append(sum(not found[1] for found in _NAMES_AND_CONSTANTS.finditer(text)) / self.constants)
        return max(shares)

    def fitted_in(self, lines: list[str]) -> list[str]:
        """Without their indentation, if they are too long with it."""
        return lines if self.share(lines) <= 1 else [line.lstrip(" ") for line in lines]

    def __str__(self) -> str:
        sizes = ((self.bytes, "bytes"), (self.constants, "names and constants"))
        return " and ".join(f"{size:,} {what}" for size, what in sizes if size is not None)


@dataclass(frozen=True)
class Script:
    views: list[tuple[str, list[str]]]  # each one's name as SQL, and its SELECT
    select: list[str]
    notices: list[str]
    depth: int = 0  # how many of the views stand on one another


def split(
    fitted: Fitted, table: SourceTable, options: SqlOptions, stem: list[str], limit: SizeLimit, share: float
) -> Script | None:
    """None if even the smallest part is too large. The views are named after `stem`, a name in parts.

    `share` is what the whole model takes of the limit.
    """
    count, units = ceil(share * _HEADROOM), parts_of(fitted)
    if fitted.card is not None or not can_be_cut(fitted):
        return None
    while True:
        script = _chain(fitted, table, options, stem, limit, _spans(fitted, min(count, units)))
        largest = max(map(limit.share, [script.select, *(lines for _, lines in script.views)]))
        if largest <= 1:
            return script
        if count >= units or count > 10 * share:
            return None
        count = max(count + 1, ceil(count * largest))


def _spans(fitted: Fitted, count: int) -> list[range]:
    """Of about equal size."""
    predictor = fitted.predictor
    if isinstance(predictor, RuleList):
        sizes = [len(conditions) + 1 for conditions in predictor.rule_conditions]
    else:
        sizes = [1] * parts_of(fitted) if predictor.has_rules else list(map(len, predictor.trees))
    stops = np.searchsorted(np.cumsum(sizes), np.linspace(0, sum(sizes), count + 1)[1:-1], "right")
    return [range(*ends) for ends in pairwise(sorted({0, *stops.tolist(), len(sizes)}))]


def _chain(
    fitted: Fitted,
    table: SourceTable,
    options: SqlOptions,
    stem: list[str],
    limit: SizeLimit,
    spans: list[range],
) -> Script:
    dialect, views = table.dialect, []
    source, carried, added = dialect.table(table.name), list[str](), list[str]()
    width = 1 if fitted.predictor.has_rules else fitted.schema.target.outputs
    for number, span in enumerate(spans[:-1], 1):
        query = Query(fitted, table, source, options, Part(span, carried, added))
        carried = [f"ruletree_part_{number}" + f"_{at + 1}" * (width > 1) for at in range(width)]
        source = _view_name(dialect, stem, f"part_{number}")
        views.append((source, limit.fitted_in(query.partial(carried))))
        added = [*added, *carried]
    rules_table = None
    if fitted.predictor.has_rules and (options.rule_id or options.probabilities):
        tables = list(_rule_views(Query(fitted, table, source, options), stem, limit))
        selects = [f"{'UNION ALL ' * bool(at)}SELECT * FROM {name} r" for at, (name, _) in enumerate(tables)]
        views, rules_table = [*views, *tables], ["(", *indented(selects), ") rules"]
    last = Query(fitted, table, source, options, Part(spans[-1], carried, added, rules_table))
    return Script(views, limit.fitted_in(last.scoring()), last.notices, len(spans) - 1)


def _rule_views(query: Query, stem: list[str], limit: SizeLimit) -> Iterator[tuple[str, list[str]]]:
    """Each rule's outputs, in as many views as they need."""
    names, rows = query.rules_table()

    def select(part: list[list[str]]) -> list[str]:
        first, *rest = query.dialect.constants("r", names, part)
        return [f"SELECT * FROM {first}", *rest]

    step = max(1, int(len(rows) / max(1, limit.share(select(rows)) * 1.25)))
    for number, start in enumerate(range(0, len(rows), step), 1):
        yield _view_name(query.dialect, stem, f"rules_{number}"), select(rows[start : start + step])


def _view_name(dialect: Dialect, stem: list[str], ending: str) -> str:
    return ".".join(map(dialect.quote, [*stem[:-1], dialect.suffixed(stem[-1], ending)]))
