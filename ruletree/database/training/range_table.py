"""A count table whose lines are exact values in some places, and whole ranges of values in others."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ruletree.database.training.histograms import Histogram
from ruletree.database.training.scale import Scale


@dataclass(frozen=True, eq=False)
class Ranges:
    """A node's count table, in rising order. A line is a range of positions, or else one exact value."""

    values: NDArray[np.float64]  # of a range, about its upper end
    low: NDArray[np.float64]  # an exact value has the positions of the span in which it was found
    high: NDArray[np.float64]
    is_range: NDArray[np.bool_]
    rows: NDArray[np.float64]
    sums: NDArray[np.float64]
    missing_rows: float
    missing: NDArray[np.float64]

    @staticmethod
    def exact(cells: Histogram) -> Ranges:
        ends = np.zeros(len(cells.keys))
        return Ranges(cells.keys, ends, ends, ends > 0, *cells[1:])

    @staticmethod
    def coarse(cells: Histogram, step: float, scale: Scale) -> Ranges:
        low, high = cells.keys * step, (cells.keys + 1) * step
        return Ranges(scale.value_at(high), low, high, np.ones(len(low), np.bool_), *cells[1:])

    def cut_at(self, value: float) -> Ranges:
        """As two lines: the rows up to `value`, and the others."""
        left = self.values <= value
        rows, sums = (
            np.array([each[left].sum(axis=0), each[~left].sum(axis=0)]) for each in (self.rows, self.sums)
        )
        return Ranges.exact(Histogram(np.array([value, np.inf]), rows, sums, self.missing_rows, self.missing))

    def with_parts(self, spans: Sequence[slice], finer: Ranges) -> Ranges | None:
        """With the lines of `spans` replaced by `finer`; None if those are not the same rows."""
        due = np.cumsum([self.rows[span].sum() for span in spans])
        came = np.cumsum(finer.rows)
        if not len(came) or came[-1] != due[-1]:
            return None
        stops = np.searchsorted(came, due) + 1
        order, done, size = [], 0, len(self.rows)
        low, high = np.append(self.low, finer.low), np.append(self.high, finer.high)
        for span, first, stop in zip(spans, [0, *stops], stops, strict=False):
            order += [np.arange(done, span.start), np.arange(first, stop) + size]
            done = span.stop
            if not finer.is_range[0]:
                low[order[-1]], high[order[-1]] = self.low[span.start], self.high[span.stop - 1]
        lines = np.concatenate([*order, np.arange(done, size)])
        values, is_range, rows, sums = (
            np.concatenate([getattr(self, name), getattr(finer, name)]).take(lines, axis=0)
            for name in ("values", "is_range", "rows", "sums")
        )
        low, high = low[lines], high[lines]
        if not is_range.all():  # a range's rough value must not pass an exact one
            floor = np.maximum.accumulate(np.where(is_range, -np.inf, values))
            ceiling = np.minimum.accumulate(np.where(is_range, np.inf, values)[::-1])[::-1]
            values = np.where(is_range, np.clip(values, np.nextafter(floor, np.inf), ceiling), values)
        return Ranges(values, low, high, is_range, rows, sums, self.missing_rows, self.missing)
