"""A column's values as *positions* between -1 and 1, which never fall as the value rises."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.database.rows import SqlRows
from ruletree.database.training.histograms import Histogram, Key


class Scale(NamedTuple):
    """How a column's values lie, judged from a sample. It bears on the time taken, never on the result."""

    centre: float = 0.0
    spread: float = 1.0
    values: float = np.inf  # different ones, at a high guess

    @staticmethod
    def of(sample: Histogram, sampled_share: float) -> Scale:
        values = len(sample.keys) + np.count_nonzero(sample.rows == 1) * (1 / sampled_share - 1)
        finite = sample.keys[np.abs(sample.keys) < 1e150]
        if len(finite) < 2:
            return Scale(values=values)
        # Of the different values, not of the rows: a value that half the rows share needs only one range.
        low, centre, high = np.quantile(finite, [0.25, 0.5, 0.75]).tolist()
        return Scale(centre, max(high - low, 1e-150), values)

    def position(self, rows: SqlRows, column: int) -> str:
        """Each operation keeps the order when it rounds, and the tails cannot crowd the rest together."""
        distance, spread = f"x{column} - {rows.engine.number(self.centre)}", rows.engine.number(self.spread)
        return f"SIGN({distance}) * (1 - {spread} / (ABS({distance}) + {spread}))"

    def value_at(self, positions: NDArray[np.float64]) -> NDArray[np.float64]:
        return self.centre + self.spread * positions / np.maximum(1 - np.abs(positions), 1e-16)


class RangeKey(NamedTuple):
    """What a column with many values is grouped by: equal steps of its position, or else its exact values."""

    scale: Scale
    per_step: NDArray[np.float64] | None  # per node: the steps from 0 to 1
    ends: NDArray[np.float64] | None = None  # [span, low or high, node]: only positions in a span count

    def as_sql(self, rows: SqlRows, column: int) -> Key:
        lookup, position = rows.engine.lookup, self.scale.position(rows, column)
        key = f"x{column}"
        if self.per_step is not None:
            scaled = position if self.ends is None else f"u{column}"
            key = f"FLOOR({scaled} * {lookup(self.per_step.tolist(), 'n')})"
        if self.ends is None:
            return Key(key)
        tests = (
            f"(u{column} >= {lookup(low, 'n')} AND u{column} < {lookup(high, 'n')})"
            for low, high in self.ends.tolist()
        )
        return Key(key, " OR ".join(tests), position)
