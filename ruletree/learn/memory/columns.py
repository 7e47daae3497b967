"""Presorted attribute lists (as in SLIQ and SPRINT) and level codes, prepared once for split search.

A number with many values is *listed*: its rows sorted by value, one packed item each. Splits partition the
lists stably, so no node sorts. Any other column is *counted*: a small code per row, summed into a table.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import inlined_kernel, kernel, runner, unsigned
from ruletree.data.dataset import Dataset
from ruletree.learn.plan import Plan
from ruletree.learn.recipe import Shape
from ruletree.learn.splitting.criteria import ENTROPY, n_log_n_table
from ruletree.limits import ROWS, require_at_most
from ruletree.threads import map_threads

# An item is (rank of the value, row, class), from the high bits down. Missing values rank last.
_ROW_SHIFT, _RANK_SHIFT = 10, 36
_CLASS_MASK, _ROW_MASK = (1 << _ROW_SHIFT) - 1, (1 << (_RANK_SHIFT - _ROW_SHIFT)) - 1
MISSING_RANK = (1 << (63 - _RANK_SHIFT)) - 1

_MOST_COUNTED_CELLS = 256
_ROWS_ALWAYS_SORTED = 64
_MAGNITUDE_BITS = (1 << 63) - 1
CELLS_WORTH_THREADS = 100_000


class Columns(NamedTuple):
    """The prepared columns, in the form that kernels read."""

    values: Any
    targets: Any  # of a regression
    list_of: Any  # per column, its list; 0 for a counted one, since list 0 is the rows in their own order
    codes_of: Any  # per counted column, its row of `codes`
    codes: Any  # a missing value's code is one past the last level's
    level_start: Any
    levels: Any  # each code's value
    most_to_sort: Any  # per counted column, the rows up to which sorting a node is quicker than counting it
    whole_logs: Any  # n·log2(n) in fixed point, so that running sums do not drift
    log_unit: float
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
def with_rank(item: Any, rank: int) -> int:
    return item | rank << _RANK_SHIFT


def prepare_columns(dataset: Dataset, plan: Plan, jobs: int | None) -> tuple[Columns, NDArray[np.int64]]:
    """The columns, and the lists of all the rows."""
    count, width = len(dataset), len(plan.layout)
    require_at_most(ROWS, count, "The table has {} rows", "Learn from it with --db duckdb://.")
    is_regression = dataset.schema.target.is_regression
    lists = np.empty((1 + np.count_nonzero(plan.layout["levels"] == 0), count), np.int64)
    lists[0] = np.arange(count) << _ROW_SHIFT
    classes = np.zeros(count, np.uint16) if is_regression else dataset.target.astype(np.uint16)
    lists[0] |= classes
    list_of = np.cumsum(plan.layout["levels"] == 0)
    rank = runner(_rank, 3 * lists.size)

    def prepare(column: int) -> tuple[Any, Any] | None:
        values, levels = dataset.values[column], int(plan.layout[column]["levels"])
        if levels:
            if column in plan.edges:
                codes = _range_codes(values, plan.edges[column], 4 * count * len(plan.edges))
            else:
                codes = np.fmin(values, levels).astype(np.uint16)
            return codes, np.arange(levels, dtype=np.float64)
        items = lists[list_of[column]]
        distinct = _sort(values, classes, items, rank)
        return _as_codes(values, items, distinct) if distinct * plan.width <= _MOST_COUNTED_CELLS else None

    counted = map_threads(prepare, range(width), jobs if dataset.values.size > CELLS_WORTH_THREADS else 1)
    is_listed = np.array([each is None for each in counted], np.bool_)
    for new, old in enumerate(list_of[is_listed].tolist(), 1):
        if new != old:
            lists[new] = lists[old]
    codes = np.array([each[0] for each in counted if each is not None], np.uint16).reshape(-1, count)
    levels = [np.empty(0) if each is None else each[1] for each in counted]
    most_to_sort = _most_to_sort(plan, np.array([*map(len, levels)], np.int64))
    longest_list = count if is_listed.any() else min(count, most_to_sort.max(initial=0))
    logs = n_log_n_table(longest_list + 3 if plan.params.criterion == ENTROPY else 3)
    log_unit = 2.0 ** (int(np.log2(logs[-1])) - 59)
    columns = Columns(
        dataset.values,
        np.array(dataset.target, np.float64) if is_regression else np.empty(0),
        np.cumsum(is_listed) * is_listed,
        np.cumsum(~is_listed) - 1,
        codes,
        np.cumsum([0, *map(len, levels)]),
        np.concatenate([np.empty(0), *levels]),
        most_to_sort,
        np.rint(logs / log_unit).astype(np.int64),
        log_unit,
        plan.class_factors,
    )
    return columns, lists[: 1 + is_listed.sum()]


def _most_to_sort(plan: Plan, levels: NDArray[np.int64]) -> NDArray[np.int64]:
    is_cut = (plan.layout["shape"] == Shape.THRESHOLD) & (not plan.params.by_test)
    return is_cut * (levels * (plan.width - 2) + _ROWS_ALWAYS_SORTED)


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


def _sort(values: NDArray[np.float64], classes: Any, items: NDArray[np.int64], rank: Any) -> int:
    """Fill `items` in the order of `values`, and count the distinct ones.

    Sorting integers that hold a value's leading bits and its row is several times faster than `argsort`.
    """
    row_mask = (1 << len(values).bit_length()) - 1
    rank(values, values.view(np.int64), classes, items, row_mask, False)
    items.sort()
    distinct = rank(values, values.view(np.int64), classes, items, row_mask, True)
    if distinct < 0:
        items[:] = np.argsort(values)
        distinct = rank(values, values.view(np.int64), classes, items, row_mask, True)
    return int(distinct)


@kernel
def _rank(values: Any, bits: Any, classes: Any, items: Any, row_mask: int, are_sorted: bool) -> int:
    """Make the sort keys or, once they `are_sorted`, turn them into items. One kernel compiles faster."""
    if not are_sorted:
        for row in range(len(items)):
            key = -(bits[row] & _MAGNITUDE_BITS) if bits[row] < 0 else bits[row]
            items[row] = (key if values[row] == values[row] else _MAGNITUDE_BITS) & ~row_mask | row
        return 0
    if not _settle_close_values(values, items, row_mask):
        return -1
    rank, before = -1, np.nan
    for index in range(len(items)):
        row = items[index] & row_mask
        value = values[unsigned(row)]
        rank += int(value != before and value == value)
        items[index] = (rank if value == value else MISSING_RANK) << _RANK_SHIFT | row << _ROW_SHIFT
        items[index] |= np.int64(classes[unsigned(row)])
        before = value
    return rank + 1


@kernel
def _settle_close_values(values: Any, keys: Any, row_mask: int) -> bool:
    """Insertion-sort the values whose leading bits agree. Gives up if that is not rare."""
    moves_left = len(keys)
    for start in range(1, len(keys)):
        key, index = keys[start], start
        while index > 0 and 0 <= key ^ keys[index - 1] <= row_mask:
            if not values[key & row_mask] < values[keys[index - 1] & row_mask]:
                break
            keys[index], keys[index - 1] = keys[index - 1], key
            index -= 1
            moves_left -= 1
        if moves_left < 0:
            return False
    return True


def _as_codes(values: NDArray[np.float64], items: NDArray[np.int64], distinct: int) -> tuple[Any, Any]:
    codes = np.empty(len(values), np.uint16)
    codes[row_of(items)] = np.minimum(rank_of(items), distinct)
    firsts = np.searchsorted(items, np.arange(distinct) << _RANK_SHIFT)
    return codes, values[row_of(items[firsts])]
