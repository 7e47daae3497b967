"""Dividing the new rows by a column: into periods in their order, or into segments."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.infer.schema import infer_column, is_identifier
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.reports.audit.evidence.groups import MISSING, bin_names
from ruletree.reports.audit.evidence.information import shown_bins
from ruletree.reports.audit.time_split import periods_in_order
from ruletree.schema import Column, Kind

_MOST_PERIODS, _MOST_SEGMENTS = 60, 20
_NAME_OF_A_TIME = re.compile(
    r"(?:\b|_)(?:year|quarter|month|week|day|period|vintage|ym|yyyymm)(?:\b|_)|[年季月周期]"
)
_SECONDS_IN_A_DAY = 86_400


@dataclass(frozen=True)
class Segment:
    name: str  # as `Group.name`
    pooled: bool


@dataclass(frozen=True, eq=False)
class Segmentation:
    column: str
    is_time: bool
    segments: list[Segment]  # some may have no rows
    codes: NDArray[Any]  # each row's position among them


def segmentation_by(cells: Table, name: str) -> Segmentation:
    column, values = infer_column(cells, name)
    known = ~np.isnan(values)
    if not known.any():
        raise RuleTreeError(
            f"{column.name!r} is empty in {cells.source}, so it gives no trend. Name another column."
        )
    if (periods := _periods(column, values[known])) is not None:
        codes = np.full(len(values), len(periods[0]))
        codes[known] = periods[1]
        segments = [*(Segment(each, False) for each in periods[0]), Segment(MISSING, True)]
        return Segmentation(column.name, True, segments, codes)
    if is_identifier(cells, column.name):
        raise RuleTreeError(f"{column.name!r} is an identifier, so it has no segments. Name another column.")
    if column.kind is Kind.NUMBER and len(np.unique(values)) <= _MOST_SEGMENTS:
        column, values = infer_column(cells, name, categorical=True)
    bins = shown_bins(column, values, _MOST_SEGMENTS)
    return Segmentation(
        column.name, False, [Segment(*each) for each in bin_names(column, bins)], bins.codes(values)
    )


def _periods(column: Column, values: NDArray[np.float64]) -> tuple[list[str], NDArray[Any]] | None:
    """Their names, earliest first, and each value's position among them. None if these are no times."""
    if column.kind in (Kind.DATE, Kind.TIMESTAMP):
        days = (values // (1 if column.kind is Kind.DATE else _SECONDS_IN_A_DAY)).astype("datetime64[D]")
        months = len(np.unique(days.astype("datetime64[M]")))
        unit = "D" if months == 1 else "M" if months <= _MOST_PERIODS else "Y"
        periods, codes = np.unique(days.astype(f"datetime64[{unit}]"), return_inverse=True)
        return [str(each) for each in periods], codes
    if not column.is_ordered and (order := periods_in_order(column)) is not None:
        return [column.categories[code] for code in order], np.argsort(order)[values.astype(np.intp)]
    if column.kind in (Kind.NUMBER, Kind.CODE):
        numbers = values if column.is_ordered else np.array(column.categories, float)[values.astype(np.intp)]
        periods, codes = np.unique(numbers, return_inverse=True)
        are_months = all(
            re.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])\.0", str(each)) for each in periods[:_MOST_PERIODS]
        )
        if len(periods) <= _MOST_PERIODS and (are_months or _NAME_OF_A_TIME.search(column.name.casefold())):
            return [f"{each:.15g}" for each in periods], codes
    return None
