"""The arrays that the search reads and writes.

A rule is a row of integers: per column a mask with a bit for each bin that it admits, then its answer.
A set of rows is an array of words. Losses are whole numbers, so sums and ties are exact.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# Sign bits stay clear, so that kernels run alike compiled and interpreted.
WORD = 63
MOST_BINS = 62

# What a condition costs to read, in tenths.
CONDITION = 10
SECOND_BOUND = 5
EXTRA_VALUE = 3

COLUMN = np.dtype(
    [
        ("start", "i8"),
        ("bins", "i8"),
        ("whole", "i8"),
        ("missing", "i8"),
        ("levels", "i8"),
        ("is_ordered", "i8"),
        ("second_bound", "i8"),  # the cost of closing a range, or
        ("extra_value", "i8"),  # of each category after the first
        ("direction", "i8"),  # 1: a range may have only a lower bound; -1: only an upper one
    ]
)


class Problem(NamedTuple):
    bins: NDArray[np.uint8]  # [row, column]
    loss: NDArray[np.int32]  # [row, answer]; each row's least is 0
    columns: NDArray[np.void]  # COLUMN: `whole` admits all bins; `missing` is a range's last bin's bit, or 0
    levels: NDArray[np.int64]  # [start + bin]: the categories in it
    up_to: NDArray[np.int64]  # [start + bin]: the rows in that bin or a lower one
    every_row: NDArray[np.int64]
    most_conditions: int  # in one rule


class Paths(NamedTuple):
    """Trees over the bins. Each node's path is a candidate rule."""

    leaf: NDArray[np.int32]  # [tree, row]
    parent: NDArray[np.int32]
    column: NDArray[np.int32]  # of the test that leads to the node; -1 if there is none
    mask: NDArray[np.int64]
    answer: NDArray[np.int32]  # -1: the best one for the row that chose the path


class SearchState(NamedTuple):
    """The list being worked on, and room to work."""

    rules: NDArray[np.int64]  # the default is last
    worth: NDArray[np.int64]  # the loss that each rule saves, less its price
    covers: NDArray[np.int64]  # [rule]: the rows that meet it
    reach: NDArray[np.int64]  # [rule]: the rows that no earlier rule takes
    rows: NDArray[np.int64]  # spare sets of rows
    current: NDArray[np.int32]  # [row]: its loss under the rules that would otherwise decide it
    decider: NDArray[np.int32]  # [row]
    sums: NDArray[np.int64]  # [column, bin]
    spare: NDArray[np.int64]  # [2, any count of rows, rules, answers or bins]
    work: NDArray[np.int64]  # [0]: a count of steps, by which the search is cut short on any machine alike


def pack(member: NDArray[Any]) -> NDArray[np.int64]:
    """[set, row] of booleans as [set, word]."""
    sets, rows = member.shape
    padded = np.zeros((sets, -(-rows // WORD) * WORD), np.bool_)
    padded[:, :rows] = member
    bits = np.zeros((sets, padded.shape[1] // WORD, 64), np.bool_)
    bits[:, :, :WORD] = padded.reshape(sets, -1, WORD)
    return (
        np.packbits(bits.reshape(sets, -1), axis=1, bitorder="little")
        .view("<i8")
        .astype(np.int64, copy=False)
    )


def state_for(problem: Problem, most_rules: int) -> SearchState:
    (rows, columns), words, room = problem.bins.shape, len(problem.every_row), most_rules + 2

    def zeros(*shape: int) -> NDArray[np.int64]:
        return np.zeros(shape, np.int64)

    return SearchState(
        rules=zeros(room + 1, columns + 1),
        worth=zeros(room),
        covers=zeros(room, words),
        reach=zeros(room, words),
        rows=zeros(4 + problem.most_conditions, words),
        current=np.zeros(rows, np.int32),
        decider=np.zeros(rows, np.int32),
        sums=zeros(columns, 64),
        spare=zeros(2, max(rows, room, problem.loss.shape[1], 64)),
        work=zeros(1),
    )
