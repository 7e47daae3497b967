"""A random forest's draw of columns at a node: a Fisher-Yates shuffle, seeded by the path to the node.

So the draw is the same in whatever order the nodes are grown.
"""

from typing import Any

from ruletree.compiling import inlined_kernel

_SEED_MASK = (1 << 31) - 1


@inlined_kernel
def _mix(seed: int, salt: int) -> int:
    """A 31-bit hash, so that no product overflows, compiled or not."""
    mixed = (seed + salt * 0x3C6EF35F) & _SEED_MASK
    mixed = (mixed ^ mixed >> 15) * 0x2C1B3C6D & _SEED_MASK
    mixed = (mixed ^ mixed >> 13) * 0x297A2D39 & _SEED_MASK
    return mixed ^ mixed >> 16


@inlined_kernel
def child_seed(seed: int, branch: int) -> int:
    return _mix(seed, -1 - branch)


@inlined_kernel
def draw_columns(columns: Any, swaps: Any, first: int, stop: int, seed: int) -> None:
    for index in range(first, stop):
        other = swaps[index] = index + (_mix(seed, index + 1) * (len(columns) - index) >> 31)
        columns[index], columns[other] = columns[other], columns[index]


@inlined_kernel
def put_columns_back(columns: Any, swaps: Any, drawn: int) -> None:
    for index in range(drawn - 1, -1, -1):
        columns[index], columns[swaps[index]] = columns[swaps[index]], columns[index]
