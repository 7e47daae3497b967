"""Counting sort of a small node's rows by their codes in one column.

A count table costs a step for each class at each value. Once sorted, the rows cost a step each.
"""

from typing import Any

from ruletree.compiling import inlined_kernel, lowest_bit, unsigned
from ruletree.learn.memory.columns import MISSING_RANK, row_of, with_rank
from ruletree.learn.memory.workspace import LEVELS_PER_WORD, Scratch

_MOST_ROWS_TO_COMPARE = 24


@inlined_kernel
def sort_by_code(items: Any, codes: Any, levels: int, scratch: Scratch) -> None:
    """Make `items` an attribute list in `scratch.lists[1]`, with codes for ranks."""
    ranked, in_order = scratch.lists[0][: len(items)], scratch.lists[1][: len(items)]
    sizes, touched = scratch.sizes, scratch.touched
    for index in range(len(items)):
        code = int(codes[row_of(items[index])])
        ranked[index] = with_rank(items[index], code if code < levels else MISSING_RANK)
    if len(items) <= _MOST_ROWS_TO_COMPARE:  # every pair, but with no branch to mispredict
        for index in range(len(items)):
            smaller = 0
            for other in range(len(items)):
                smaller += int(ranked[other] < ranked[index])
            in_order[unsigned(smaller)] = ranked[index]
        return

    for index in range(len(items)):
        code = int(codes[row_of(items[index])])
        sizes[unsigned(code)] += 1
        touched[unsigned(code // LEVELS_PER_WORD)] |= 1 << code % LEVELS_PER_WORD
    start = 0
    for word in range(levels // LEVELS_PER_WORD + 1):
        bits, touched[word] = touched[word], 0
        while bits:
            at = unsigned(word * LEVELS_PER_WORD + lowest_bit(bits))
            bits &= bits - 1
            scratch.cursors[at] = start
            start, sizes[at] = start + sizes[at], 0
    for index in range(len(items)):
        at = unsigned(codes[row_of(items[index])])
        in_order[unsigned(scratch.cursors[at])] = ranked[index]
        scratch.cursors[at] += 1
