"""An out-of-time split: the latest rows are the test."""

import re

import numpy as np

from ruletree import notices
from ruletree.conditions import CategorySet, Condition, Interval
from ruletree.data.infer.schema import infer_column
from ruletree.errors import RuleTreeError
from ruletree.learn.tables import LabelledRows
from ruletree.reports.audit.evidence.base import TimeSplit
from ruletree.schema import Column
from ruletree.text import counted

_SAMPLED_ROWS = 100_000
_PERIOD = re.compile(r"(\d{4})\D{1,2}(\d{1,2})月?")  # such as 2024-03 or 2024Q1


def split_by_time(
    rows: LabelledRows, name: str, share: float, seed: int
) -> tuple[LabelledRows, LabelledRows, TimeSplit]:
    """The earlier rows, and as near `share` of the latest as can be with no one time on both sides."""
    dataset, cells = rows.sample_with_cells(_SAMPLED_ROWS, seed)
    column, values = infer_column(cells, name)
    values = values if dataset.rows is None else values[dataset.rows]
    known = values[~np.isnan(values)]
    order = None if column.is_ordered else periods_in_order(column)
    if order is None and not column.is_ordered:
        raise RuleTreeError(
            f"--time-column needs dates, numbers, or periods such as 2024-03, but {column.name!r} holds "
            "other text. Write its dates as 2024-03-31."
        )
    times, sizes = np.unique(
        known if order is None else np.argsort(order)[known.astype(int)], return_counts=True
    )
    if len(times) < 2:
        raise RuleTreeError(f"{column.name!r} has under two different times, so it cannot tell later rows.")
    last = times[np.abs(1 - sizes.cumsum()[:-1] / len(known) - share).argmin()]
    sides: tuple[Condition, Condition]
    if order is None:
        sides = Interval(column, high=float(last), includes_missing=True), Interval(column, low=float(last))
    else:
        sides = (
            CategorySet(column, frozenset(order[: last + 1]), True),
            CategorySet(column, frozenset(order[last + 1 :])),
        )
        last = order[last]
    if undated := len(values) - len(known):
        about = "About " if len(values) < len(rows) else ""
        count = counted(round(undated * len(rows) / len(values)), "row")
        notices.warn(f"{about}{count} with no {column.name!r} stay among the training rows.")
    return rows.where(sides[0]), rows.where(sides[1]), TimeSplit(column.name, column.show(last))


def periods_in_order(column: Column) -> list[int] | None:
    """The codes of months, quarters or weeks written as text, earliest first. None for other text."""
    periods = []
    for text in column.categories:
        if not (found := _PERIOD.fullmatch(text)):
            return None
        periods.append((int(found[1]), int(found[2])))
    return sorted(range(len(periods)), key=periods.__getitem__)
