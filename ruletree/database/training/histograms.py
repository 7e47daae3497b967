"""Histograms by GROUP BY: one pass sums every node's rows by value, or by range, in each column."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.database.routing import Path, routed
from ruletree.database.rows import SqlRows, where

_COLUMNS_PER_QUERY = 60


class Key(NamedTuple):
    """What a column's rows are grouped by. Where `sql` is NULL, or `only` is false, a row counts as a missing
    value."""

    sql: str
    only: str | None = None
    position: str | None = None  # worked out once, for the other two to read as `u` and the column's number


class SharedKey(NamedTuple):
    """One key for all the columns, over `Engine.unpivoted` values: `whole` less `offset`, plus `rest`."""

    position: str  # which the others read as `u`
    only: str | None
    rest: str
    whole: str = "0"  # an integer, neither negative nor large
    offset: int = 0


class Histogram(NamedTuple):
    """One node and column. Sums are as in `trace.Counts`."""

    keys: NDArray[np.float64]  # rising
    rows: NDArray[np.float64]
    sums: NDArray[np.float64]
    missing_rows: float
    missing: NDArray[np.float64]


def count_histograms(
    rows: SqlRows,
    paths: Sequence[Path],
    means: Sequence[float],
    keys: Mapping[int, Key],
    shared: SharedKey | None = None,
) -> list[dict[int, Histogram]]:
    """Per path and column. A regression's squares are about each node's entry in `means`.

    A `shared` key is worked out from each of `keys`.
    """
    found: list[dict[int, Histogram]] = [{} for _ in paths]
    for some in _in_batches(keys):
        lines = rows.engine.numbers(_counting(rows, paths, means, some, shared))
        for column in some:
            own = lines[1:].take(np.flatnonzero(lines[0] == column), axis=1)
            histograms = histograms_by_node(own, len(paths), len(rows.schema.target.classes))
            for here, histogram in zip(found, histograms, strict=True):
                here[column] = histogram
    return found


def histograms_by_node(lines: Any, nodes: int, classes: int) -> list[Histogram]:
    """`lines` are one column's groups (a node and a class), keys, counts and sums. A key may come again."""
    group, key, *totals = lines
    node, label = np.divmod(group.astype(np.int64), classes or 1)
    order = np.argsort(node.astype(np.min_scalar_type(nodes)), kind="stable")
    none = Histogram(np.empty(0), np.empty(0), np.empty((0, classes or 3)), 0.0, np.zeros(classes or 3))
    return [
        _gathered(key[part], label[part], [each[part] for each in totals], classes) if len(part) else none
        for part in np.split(order, np.cumsum(np.bincount(node, minlength=nodes))[:-1])
    ]


def count_values(rows: SqlRows, paths: Sequence[Path], keys: Mapping[int, Key]) -> dict[tuple[int, int], int]:
    """Per path and column, how many different keys there are."""
    found: dict[tuple[int, int], int] = {}
    for some in _in_batches(keys):
        keyed = _keyed(rows, routed(rows, paths, list(some)).sql, some, ["n AS g"])
        grouped = rows.engine.by_each_column(keyed, {column: f"k{column}" for column in some}, ["1 AS one"])
        counted = rows.engine.numbers(f"SELECT g, c, COUNT(k) AS v FROM ({grouped}) cells GROUP BY g, c")
        found |= {(node, column): count for node, column, count in counted.T.astype(np.int64).tolist()}
    return found


def _in_batches(keys: Mapping[int, Key]) -> list[dict[int, Key]]:
    items = list(keys.items())
    return [
        dict(items[start : start + _COLUMNS_PER_QUERY]) for start in range(0, len(items), _COLUMNS_PER_QUERY)
    ]


def _counting(
    rows: SqlRows,
    paths: Sequence[Path],
    means: Sequence[float],
    keys: Mapping[int, Key],
    shared: SharedKey | None,
) -> str:
    source, is_weighted = routed(rows, paths, list(keys))
    classes, times = len(rows.schema.target.classes), "w * " * is_weighted
    carried = [f"n * {classes} + y AS g" if classes else "n AS g", *["w"] * is_weighted]
    totals = ["COUNT(*) AS r", *["SUM(w) AS s0"] * is_weighted]
    if not classes:
        carried.append(f"y - {rows.engine.lookup(means, 'n')} AS d")
        totals += [f"SUM({times}d) AS s1", f"SUM({times}d * d) AS s2"]
    engine, names = rows.engine, {column: f"k{column}" for column in keys}
    if shared is None:
        return engine.by_each_column(_keyed(rows, source, keys, carried), names, totals)
    cells = engine.unpivoted(_keyed(rows, source, keys, [*carried, "n"]), names)
    # Spark's quick hash table is of use only for integers that lie close together, so three are made one.
    width, groups = max(keys) + 1, len(paths) * (classes or 1)
    lines = (
        f"SELECT (CAST({shared.whole} AS BIGINT) * {groups} + g) * {width} + c AS i, {shared.rest} AS e, "
        f"{', '.join(totals)}\nFROM (SELECT *, {shared.position} AS u FROM ({cells}) cells) scaled"
        f"{where([shared.only] if shared.only else [])}\nGROUP BY 1, 2"
    )
    return (
        f"SELECT MOD(i, {width}) AS c, MOD(i DIV {width}, {groups}) AS g, "
        f"i DIV {width * groups} - {shared.offset} + e AS k, "
        f"{', '.join(total.rpartition(' ')[2] for total in totals)}\nFROM ({lines}) counted"
    )


def _keyed(rows: SqlRows, source: str, keys: Mapping[int, Key], carried: Sequence[str]) -> str:
    items = [
        f"{key.sql if key.only is None else f'CASE WHEN {key.only} THEN {key.sql} END'} AS k{column}"
        for column, key in keys.items()
    ]
    if positions := [f"{key.position} AS u{column}" for column, key in keys.items() if key.position]:
        source = f"SELECT *, {', '.join(positions)}\nFROM ({source}) unscaled{rows.engine.barrier}"
    keyed = f"SELECT {', '.join([*carried, *items])}\nFROM ({source}) reached{rows.engine.barrier}"
    if any(key.only is None for key in keys.values()):
        return keyed
    return (
        f"SELECT * FROM ({keyed}) near WHERE COALESCE({', '.join(f'k{each}' for each in keys)}) IS NOT NULL"
    )


def _gathered(key: Any, label: Any, totals: list[Any], classes: int) -> Histogram:
    keys, cell = np.unique(key, return_inverse=True)  # NaN, the missing values, comes last
    known = len(keys) - int(np.isnan(keys[-1]))
    sums: Any
    rows: Any = np.bincount(cell, totals[0], known + 1)
    if classes:
        sums = np.bincount(cell * classes + label, totals[-1], (known + 1) * classes).reshape(-1, classes)
    else:
        sums = np.stack([np.bincount(cell, each, known + 1) for each in totals[-3:]], axis=1)
    return Histogram(keys[:known] + 0.0, rows[:known], sums[:known], float(rows[known]), sums[known])
