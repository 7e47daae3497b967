"""Each column by itself: the event rate by range or category, weight of evidence and information value."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ruletree.data.binning import Bins
from ruletree.data.dataset import Floats
from ruletree.reports.audit.evidence.groups import bin_names
from ruletree.reports.audit.holdout import DataPart, sample
from ruletree.reports.statistics.shares import CellTotals, Share
from ruletree.schema import Column

MOST_RANGES = 10
FEWEST_ROWS_NAMED = 10  # a rarer category is pooled, since its name might point to a person
_MOST_ROWS = 50_000


@dataclass(frozen=True)
class RangeRate:
    name: str  # as `Group.name`
    pooled: bool
    event_rate: Share
    weight_of_evidence: float  # the log of its share of the events over its share of the other rows


@dataclass(frozen=True)
class ColumnInformation:
    column: str
    information_value: float
    ranges: list[RangeRate]


@dataclass(frozen=True)
class InformationValues:
    part: str
    rows: int
    columns: list[ColumnInformation]  # strongest first


def shown_bins(column: Column, values: Floats, most_categories: int) -> Bins:
    """Deciles, or categories that are common enough to name."""
    common = 0
    if not column.is_ordered:
        common = int((np.bincount(values[~np.isnan(values)].astype(np.intp)) >= FEWEST_ROWS_NAMED).sum())
    return Bins.of(column, values, MOST_RANGES, min(common, most_categories))


def information(
    part: DataPart, positive: int, withheld: Collection[str], seed: int
) -> InformationValues | None:
    """A range with no events, or with nothing else, counts half a row there. None without both kinds."""
    rows = sample(part.dataset, _MOST_ROWS, seed)
    is_event, found = rows.target == positive, []
    overall = CellTotals.count(np.zeros(len(rows)), is_event, (1, 2), rows.weights)
    if not overall.weights.all():
        return None
    for column, values in zip(rows.schema.columns, rows.values, strict=True):
        if column.name in part.absent or column.name in withheld:
            continue
        bins = shown_bins(column, values, MOST_RANGES)
        totals = CellTotals.count(bins.codes(values), is_event, (bins.count, 2), rows.weights)
        filled, names = np.flatnonzero(totals.weights.any(axis=1)), bin_names(column, bins)
        weights = np.where(totals.weights > 0, totals.weights, overall.weights / overall.rows / 2)[filled]
        others, events = (weights / weights.sum(axis=0)).T
        evidence = np.log(events / others)
        ranges = [
            RangeRate(*names[code], totals.share((code, 1), code), float(woe))
            for code, woe in zip(filled, evidence, strict=True)
        ]
        found.append(ColumnInformation(column.name, float((events - others) @ evidence), ranges))
    return InformationValues(part.name, len(rows), sorted(found, key=lambda each: -each.information_value))
