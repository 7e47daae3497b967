"""Exact threshold search for entropy among whole rows, where n·log n can be looked up.

It judges every cut, which is quicker than `class_scan` unless a node is large and nearly pure.
"""

from math import inf
from typing import Any

from ruletree.compiling import kernel, unsigned
from ruletree.lanes import (
    LANES,
    lane_numbers,
    largest,
    load,
    mask_bits,
    maximum,
    permuted,
    select,
    splat,
    store,
)
from ruletree.learn.memory.columns import class_of, rank_of
from ruletree.learn.memory.sorted_scan import start_whole_counts
from ruletree.learn.memory.workspace import ScanArrays
from ruletree.learn.splitting.criteria import just_above, just_below
from ruletree.learn.splitting.cut_search import first_reaching


@kernel
def scan_whole_entropy(
    items: Any,
    size: int,
    classes: Any,
    scan: ScanArrays,
    logs: Any,
    first: int,
    last: int,
    to_beat: float,
    magnitude: float,
) -> tuple[int, float, float]:
    """See `sorted_scan`. The first `size` items are known, and eight more can be read. See `Columns.logs`."""
    left, known = start_whole_counts(classes, scan)
    gains, best, best_gain = scan.gains, 0, 0.0
    for done in range(0, last, len(gains) - LANES):
        # Adding up afresh for each stretch keeps rounding errors from growing.
        terms, count = logs[unsigned(size + LANES)], min(last - done, len(gains) - LANES)
        for label in classes:
            part, whole = left[unsigned(label)] + LANES, known[unsigned(label)] + LANES
            terms += logs[unsigned(part)] + logs[unsigned(whole - part + LANES)] - logs[unsigned(whole)]
        _move_each(items[done : done + count], left, known, logs[LANES:], terms, gains)

        highest = splat(-inf)
        for start in range(0, count, LANES):
            cut = done + start + 1
            cuts, on_right = lane_numbers() + cut, load(logs, size - cut + 1)
            own = (
                load(gains, start) - load(logs, cut + LANES) - permuted(on_right, LANES - 1 - lane_numbers())
            )
            differs = rank_of(load(items, cut - 1)) < rank_of(load(items, cut))
            own = select(differs & (cuts >= first) & (cuts < done + count + 1), own, -inf)
            store(gains, start, own)
            highest = maximum(highest, own)
        if mask_bits(highest > to_beat):
            found = first_reaching(gains, just_below(largest(highest), magnitude))
            best, best_gain = done + found + 1, gains[unsigned(found)]
            to_beat = just_above(best_gain, magnitude)
    return best, best_gain, float(best)


@kernel
def _move_each(items: Any, left: Any, known: Any, logs: Any, terms: float, terms_after: Any) -> None:
    for at in range(len(items)):
        label = class_of(items[at])
        before, rest = left[label], known[label] - left[label]
        left[label] = before + 1
        added = logs[unsigned(before + 1)] - logs[unsigned(before)]
        terms += added - (logs[unsigned(rest)] - logs[unsigned(rest - 1)])
        terms_after[at] = terms
