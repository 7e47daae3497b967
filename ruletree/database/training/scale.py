"""A column's values as *positions* between -1 and 1, which never fall as the value rises."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.database.rows import SqlRows
from ruletree.database.training.histograms import Key, SharedKey


class Scale(NamedTuple):
    """How a column's values lie, judged from a sample. It bears on the time taken, never on the result."""

    centre: float = 0.0
    spread: float = 1.0
    values: float = np.inf  # different ones, at a high guess

    @staticmethod
    def of(keys: NDArray[np.float64], rows: NDArray[Any], sampled_share: float) -> Scale:
        """From a sample's different values, and the rows of each."""
        values = len(keys) + np.count_nonzero(rows == 1) * (1 / sampled_share - 1)
        finite = keys[np.abs(keys) < 1e150]
        if len(finite) < 2:
            return Scale(values=values)
        # Of the different values, not of the rows: a value that half the rows share needs only one range.
        low, centre, high = np.quantile(finite, [0.25, 0.5, 0.75]).tolist()
        return Scale(centre, max(high - low, 1e-150), values)

    def position(self, rows: SqlRows, column: int) -> str:
        return _position(f"x{column}", *map(rows.engine.number, (self.centre, self.spread)))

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


def shared_key(rows: SqlRows, nodes: int, keys: Mapping[int, RangeKey]) -> SharedKey:
    """All of `keys` as one. Any other column keeps its exact values."""
    lookup, none = rows.engine.lookup, RangeKey(Scale(), None)
    places = {column: place for place, column in enumerate(keys, 1)}
    listed, columns = [none, *keys.values()], range(len(rows.columns))
    place = f"CAST({lookup([places.get(column, 0) for column in columns], 'c')} AS INTEGER)"
    per_step = np.zeros((len(listed), nodes))
    spans = max(0 if key.ends is None else len(key.ends) for key in listed)
    ends = np.full((spans, 2, len(listed), nodes), 2.0)
    for at, key in enumerate(listed):
        if key.per_step is not None:
            per_step[at] = key.per_step
        if key.ends is not None:
            ends[: len(key.ends), :, at] = key.ends

    def by_node(numbers: NDArray[np.float64]) -> str:
        return lookup(numbers.ravel().tolist(), f"{place} * {nodes} + n")

    scales = [keys.get(column, none).scale for column in columns]
    centre, spread = (lookup([scale[part] for scale in scales], "c") for part in range(2))
    steps, position = by_node(per_step), _position("v", centre, spread)
    if spans:
        inside = " OR ".join(f"(u >= {by_node(low)} AND u < {by_node(high)})" for low, high in ends)
        return SharedKey(position, inside, f"CASE WHEN {steps} > 0 THEN FLOOR(u * {steps}) ELSE v END")
    rest, most = f"CASE WHEN {steps} > 0 AND v IS NOT NULL THEN 0 ELSE v END", int(per_step.max())
    return SharedKey(position, None, rest, f"COALESCE(FLOOR(u * {steps}), 0) + {most}", most)


def _position(value: str, centre: str, spread: str) -> str:
    """Each operation keeps the order when it rounds, and the tails cannot crowd the rest together."""
    return f"SIGN({value} - {centre}) * (1 - {spread} / (ABS({value} - {centre}) + {spread}))"
