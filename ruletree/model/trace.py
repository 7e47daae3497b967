"""What the learner saw and decided, recorded on request so that a derivation never has to choose again.

Sums of rows are class weights or, in a regression, (weight, Σ w·d, Σ w·d²), where d is the target minus
the node's mean. Gains are per unit of the node's weight, in bits for entropy, and already scaled by ρ.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Conditions
from ruletree.data.dataset import Dataset
from ruletree.model.tree import Tree


class Verdict(IntEnum):
    """What became of a column at a node."""

    ELIGIBLE = 0  # it could have won, but scored lower
    CHOSEN = 1
    TIED = 2  # it scored as high as the winner, which comes earlier in the priority
    ONE_VALUE = 3  # its known values do not separate the rows
    TOO_SMALL = 4  # no split of it leaves enough weight in the branches
    NO_GAIN = 5  # nothing is left of its gain, after any penalty
    BELOW_AVERAGE = 6  # its gain is under the average
    NOT_SIGNIFICANT = 7  # its adjusted p-value is over the limit, or chance explains all of its gain
    BELOW_MIN_GAIN = 8  # neither it nor any other reached `min_gain`


class Stop(IntEnum):
    """Why a node was not split."""

    NONE = 0
    EMPTY = 1
    PURE = 2
    TOO_SMALL = 3
    DEPTH = 4
    NO_SPLIT = 5  # no column was eligible
    BOUND = 6  # pruning was sure to remove whatever grew there
    REJECTED = 7  # pre-pruning turned down its parent's split


@dataclass(frozen=True)
class TraceRequest:
    """Record the nodes down to `depth` (the root is 0), breadth first, until `nodes` have been searched."""

    depth: int | None = None
    nodes: int = 200
    rounds: int = 10  # the trees of an ensemble


TOP_SPLITS = TraceRequest(depth=1, nodes=12)  # for the appendix of an audit


@dataclass(frozen=True, eq=False)
class Counts:
    """A node's rows, summed by their value in one column."""

    values: NDArray[np.float64]  # the encoded values present, rising; range positions for a binned column
    sums: NDArray[np.float64]  # one row per value
    missing: NDArray[np.float64]


@dataclass(frozen=True)
class Significance:
    """Pearson's chi-square test with one number of `degrees`, or an F test with two."""

    statistic: float
    degrees: tuple[float, ...]
    log_p: float  # natural


@dataclass(frozen=True)
class Merge:
    """Two groups of values become one. A value is a row of `Counts`; the row after the last is the missing
    values."""

    first: tuple[int, ...]
    second: tuple[int, ...]
    reason: str  # "alike", "small" (a group is under `min_leaf`) or "gaps" (join a range)
    test: Significance | None = None  # CHAID: of the pair alone
    lost_gain: float | None = None  # C5.0
    score: float | None = None  # C5.0: of the groups that are then left, unless they are too small
    applied: bool = True  # False: CHAID's closest pair that differs significantly; past C5.0's best stage


@dataclass(frozen=True, eq=False)
class Candidate:
    """A column's best split at a node. Without one (ONE_VALUE, TOO_SMALL) it has only its counts."""

    column: int
    verdict: Verdict
    counts: Counts
    conditions: Conditions = ()  # per branch, empty ones included; missing values are not mentioned
    branch_of_value: tuple[int, ...] = ()  # per row of `counts`
    missing_branch: int | None = None  # None: missing values are spread over the branches by weight
    threshold: float | None = None
    cuts: int = 0  # how many thresholds were admissible
    least_side: float = 0.0  # the weight that each side of a threshold needed
    gain: float = 0.0  # the fall in the criterion's impurity, before the penalty
    penalty: float = 0.0
    split_info: float | None = None  # only where the gain ratio decides
    score: float = 0.0  # what was compared: the gain less the penalty, or that over the split information
    in_average: bool = True
    pays_for_chance: bool = False  # the penalty is the gain that shuffled targets could reach
    merges: tuple[Merge, ...] = ()
    test: Significance | None = None  # CHAID: of all branches and missing values; `score` is -ln(adjusted p)
    log_groupings: float = 0.0  # ln of the ways to merge so: Bonferroni's multiplier, or C5.0's penalty

    @property
    def branch_sums(self) -> NDArray[np.float64]:
        """The known rows' sums, per branch."""
        sums = np.zeros((len(self.conditions), self.counts.sums.shape[1]))
        np.add.at(sums, list(self.branch_of_value), self.counts.sums)
        return sums


@dataclass(frozen=True, eq=False)
class NodeTrace:
    node: int  # in `Trace.grown`
    summary: NDArray[np.float64]  # class weights, or (weight, mean, squared error)
    stop: Stop
    candidates: tuple[Candidate, ...] = ()  # in the columns' order; none if it stopped before the search
    chosen: int | None = None  # a column
    average_gain: float | None = None  # if gains had to reach it; C5.0 blends it with a floor in big tables
    drawn: tuple[int, ...] = ()  # in a forest, the columns of `candidates`, in the order of the draw


@dataclass(frozen=True)
class PruningStep:
    """One decision about a node of `Trace.grown`. Each pruner's module lists its `quantities`."""

    node: int
    action: str  # "keep", "prune", "collapse" or "raise"
    quantities: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Pruning:
    method: str  # a value of the option `prune`
    steps: tuple[PruningStep, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    losses: NDArray[np.float64] | None = None  # per node of `Trace.grown`, its loss as a leaf


@dataclass(frozen=True, eq=False)
class Trace:
    algorithm: str
    criterion: str
    settings: Mapping[str, Any]  # the limits and penalties in force: see `learn.recipe.Recipe`
    priority: tuple[int, ...]  # the columns, in the order in which they win ties
    class_order: tuple[int, ...]  # likewise the classes
    edges: Mapping[int, NDArray[np.float64]]  # per binned column, the upper ends of all ranges but the last
    nodes: tuple[NodeTrace, ...]  # breadth first
    grown: Tree  # before pruning
    pruning: Pruning
    final: Tree
    final_nodes: NDArray[np.int64]  # per node of `final`, the node of `grown` that it was
    training: Dataset | None = None  # the rows that it grew on, with their weights, unless in a database
    validation: Dataset | None = None
    # An ensemble has one of these three. All else but `training` then describes its first tree.
    rounds: tuple[Round, ...] = ()
    stages: tuple[Stage, ...] = ()
    bootstraps: tuple[Bootstrap, ...] = ()
    out_of_bag: NDArray[np.float64] | None = None  # (rows, outputs), by the trees that did not draw the row
    winnowed: tuple[int, ...] = ()  # columns dropped before growing


@dataclass(frozen=True, eq=False)
class Round:
    """One tree of AdaBoost or C5.0. The arrays have an entry for each row of `Trace.training`."""

    trace: Trace
    weights: NDArray[np.float64]  # that it grew on; they add up to 1
    wrong: NDArray[np.bool_]
    error: float  # ε, the weight of the wrong rows
    alpha: float | None  # AdaBoost: ln((1 - ε) / ε) + ln(K - 1), or 1 if ε is 0. C5.0's leaves vote instead.
    next_weights: NDArray[np.float64] | None  # None if boosting cannot go on
    ensemble_wrong: NDArray[np.bool_]  # by the vote of the trees so far


@dataclass(frozen=True, eq=False)
class Stage:
    """One tree of gradient boosting. The targets of `trace.training` are the residuals that it grew on."""

    trace: Trace
    steps: NDArray[np.float64]  # per node, what a leaf adds to the score, before the learning rate
    scores: NDArray[np.float64]  # per row of `trace.training`, with this tree added


@dataclass(frozen=True, eq=False)
class Bootstrap:
    """One tree of bagging. The weights of `trace.training` count how often each row was drawn."""

    trace: Trace
    drawn: NDArray[np.int64]  # positions in the whole training set, in the order of the draws
