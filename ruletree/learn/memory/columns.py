"""Presorted attribute lists (as in SLIQ and SPRINT) and level codes, prepared once for split search.

A number with many values is *listed*: its rows sorted by value, one packed item each. Splits partition the
lists stably, so no node sorts. Any other column is *counted*: a small code per row, summed into a table.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import inlined_kernel, kernel, runner, unsigned
from ruletree.data.dataset import Dataset
from ruletree.lanes import LANES
from ruletree.learn.plan import Plan
from ruletree.learn.splitting.criteria import ENTROPY, n_log_n_table
from ruletree.limits import ROWS, require_at_most
from ruletree.threads import map_threads

# An item is (rank of the value, row, class), from the high bits down. Missing values rank last.
_ROW_SHIFT, _RANK_SHIFT = 10, 36
_CLASS_MASK, _ROW_MASK = (1 << _ROW_SHIFT) - 1, (1 << (_RANK_SHIFT - _ROW_SHIFT)) - 1
MISSING_RANK = (1 << (63 - _RANK_SHIFT)) - 1

_MOST_COUNTED_CELLS = 256
_CODES_PER_LINE = 32
_MAGNITUDE_BITS = (1 << 63) - 1
CELLS_WORTH_THREADS = 100_000


class Columns(NamedTuple):
    """The prepared columns, in the form that kernels read."""

    values: Any
    targets: Any  # of a regression
    list_of: Any  # per column, its list; 0 for a counted one, since list 0 is the rows in their own order
    codes_of: Any  # per counted column, its row of `codes`
    codes: Any  # a missing value's code is one past the last level's
    codes_by_row: Any  # transposed
    level_start: Any
    levels: Any  # each code's value, which for a missing one is NaN
    logs: Any  # for lists under entropy, n·log2(n) at n + LANES, so that lanes can overhang each end
    class_factors: Any  # the plan's


@inlined_kernel
def class_of(item: Any) -> int:
    return item & _CLASS_MASK


@inlined_kernel
def row_of(item: Any) -> int:
    return item >> _ROW_SHIFT & _ROW_MASK


@inlined_kernel
def rank_of(item: Any) -> int:
    return item >> _RANK_SHIFT


@inlined_kernel
def differ(items: Any, cut: int) -> bool:
    """Whether the values differ on each side of the cut that has so many items on its left."""
    return rank_of(items[unsigned(cut - 1)]) != rank_of(items[unsigned(cut)])


@inlined_kernel
def column_codes(columns: Columns, column: int, rows: int) -> tuple[Any, Any]:
    """The codes and levels of a counted column, for a node of so many `rows`.

    A small node's rows lie far apart, so it reads the copy in which one cache line serves all columns.
    """
    at, starts = unsigned(columns.codes_of[unsigned(column)]), columns.level_start[column:]
    codes = (
        columns.codes[at]
        if rows * _CODES_PER_LINE > len(columns.codes_by_row)
        else columns.codes_by_row[:, at]
    )
    return codes, columns.levels[starts[0] : starts[1]]


def empty_lists(lists: int, rows: int) -> NDArray[np.int64]:
    """Lanes may read past the last row."""
    return np.empty((lists, rows + LANES), np.int64)


def prepare_columns(dataset: Dataset, plan: Plan, jobs: int | None) -> tuple[Columns, NDArray[np.int64]]:
    """The columns, and the lists of all the rows."""
    count, width = len(dataset), len(plan.layout)
    require_at_most(ROWS, count, "The table has {} rows", "Learn from it with --db duckdb://.")
    is_regression = dataset.schema.target.is_regression
    with_overhang = empty_lists(1 + int((plan.layout["levels"] == 0).sum()), count)
    lists = with_overhang[:, :count]
    lists[0] = np.arange(count) << _ROW_SHIFT
    classes = np.zeros(count, np.uint16) if is_regression else dataset.target.astype(np.uint16)
    lists[0] |= classes
    list_of = np.cumsum(plan.layout["levels"] == 0)

    def prepare(column: int) -> tuple[Any, Any] | None:
        values, levels = dataset.values[column], int(plan.layout[column]["levels"])
        if levels:
            if column in plan.edges:
                codes = _range_codes(values, plan.edges[column], 4 * count * len(plan.edges))
            else:
                codes = np.fmin(values, levels).astype(np.uint16)
            return codes, np.arange(levels, dtype=np.float64)
        items = lists[list_of[column]]
        distinct = _sort(values, lists[0], items, 3 * lists.size)
        return _as_codes(values, items, distinct) if distinct * plan.width <= _MOST_COUNTED_CELLS else None

    counted = map_threads(prepare, range(width), jobs if dataset.values.size > CELLS_WORTH_THREADS else 1)
    is_listed = np.array([each is None for each in counted], np.bool_)
    for new, old in enumerate(list_of[is_listed].tolist(), 1):
        if new != old:
            lists[new] = lists[old]
    codes = np.array([each[0] for each in counted if each is not None], np.uint16).reshape(-1, count)
    levels = [np.empty(0) if each is None else np.append(each[1], np.nan) for each in counted]
    needs_logs = plan.params.criterion == ENTROPY and is_listed.any()
    columns = Columns(
        dataset.values,
        np.array(dataset.target, np.float64) if is_regression else np.empty(0),
        np.cumsum(is_listed) * is_listed,
        np.cumsum(~is_listed) - 1,
        codes,
        codes.T.copy(),
        np.cumsum([0, *map(len, levels)]),
        np.concatenate([np.empty(0), *levels]),
        np.pad(n_log_n_table(count + 1 if needs_logs else 0), LANES),
        plan.class_factors,
    )
    return columns, with_overhang[: 1 + is_listed.sum()]


@kernel
def _find_ranges(values: Any, edges: int, tree: Any, codes: Any) -> None:
    """Down `tree`, the edges as a heap. With no branch to mispredict, it far outruns `searchsorted`."""
    for row in range(len(values)):
        index = 1
        while index < len(tree):
            index = 2 * index + int(values[row] > tree[unsigned(index)])
        codes[row] = index - len(tree) if values[row] == values[row] else edges + 1


def _range_codes(values: NDArray[np.float64], edges: NDArray[np.float64], steps: int) -> NDArray[np.uint16]:
    height, codes = len(edges).bit_length(), np.empty(len(values), np.uint16)
    padded = np.append(edges, np.full(2**height - len(edges), np.inf))
    levels = [padded[2**below - 1 :: 2 ** (below + 1)] for below in reversed(range(height))]
    runner(_find_ranges, steps)(values, len(edges), np.concatenate([padded[-1:], *levels]), codes)
    return codes


def _sort(values: NDArray[np.float64], unranked: Any, items: NDArray[np.int64], steps: int) -> int:
    """Fill `items` with the `unranked` ones, ranked and in the order of `values`. Counts the distinct values.

    Sorting integers that hold a value's leading bits and its item is several times faster than `argsort`.
    """
    item_mask = (1 << len(values).bit_length() + _ROW_SHIFT) - 1
    runner(_make_keys, steps)(values, values.view(np.int64), unranked, item_mask, items)
    items.sort()
    if (distinct := runner(_rank, steps)(values, items, item_mask)) < 0:
        items[:] = unranked[np.argsort(values)]
        distinct = runner(_rank, steps)(values, items, item_mask)
    return int(distinct)


@kernel
def _make_keys(values: Any, bits: Any, unranked: Any, item_mask: int, keys: Any) -> None:
    for row in range(len(keys)):
        key = -(bits[row] & _MAGNITUDE_BITS) if bits[row] < 0 else bits[row]
        keys[row] = (key if values[row] == values[row] else _MAGNITUDE_BITS) & ~item_mask | unranked[row]


@kernel
def _rank(values: Any, keys: Any, item_mask: int) -> int:
    """Turn sorted keys into items. Only where their leading bits agree need the values be read.

    Those are insertion-sorted, and it returns -1 if that is not rare.
    """
    known, rank, start, moves_left = len(keys), 0, 0, len(keys)
    while known and np.isnan(values[row_of(keys[known - 1] & item_mask)]):
        known -= 1
        keys[known] = MISSING_RANK << _RANK_SHIFT | keys[known] & item_mask
    while start < known:
        stop, leading = start + 1, keys[unsigned(start)] & ~item_mask
        keys[unsigned(start)] &= item_mask
        while stop < known and keys[unsigned(stop)] & ~item_mask == leading:
            item, at = keys[unsigned(stop)] & item_mask, stop
            while at > start and values[row_of(item)] < values[row_of(keys[unsigned(at - 1)])]:
                keys[unsigned(at)], at, moves_left = keys[unsigned(at - 1)], at - 1, moves_left - 1
            keys[unsigned(at)], stop = item, stop + 1
            if moves_left < 0:
                return -1
        for at in range(start, stop):
            rank += int(
                at > start and values[row_of(keys[unsigned(at)])] != values[row_of(keys[unsigned(at - 1)])]
            )
            keys[unsigned(at)] |= rank << _RANK_SHIFT
        start, rank = stop, rank + 1
    return rank


def _as_codes(values: NDArray[np.float64], items: NDArray[np.int64], distinct: int) -> tuple[Any, Any]:
    codes = np.empty(len(values), np.uint16)
    codes[row_of(items)] = np.minimum(rank_of(items), distinct)
    firsts = np.searchsorted(items, np.arange(distinct) << _RANK_SHIFT)
    return codes, values[row_of(items[firsts])]
