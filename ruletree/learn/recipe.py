"""An algorithm as data. The grower reads a recipe and never asks which algorithm it is."""

from dataclasses import dataclass, replace
from enum import IntEnum, StrEnum
from typing import Any


class Shape(IntEnum):
    """How a column's values are shared among branches."""

    THRESHOLD = 0
    PER_VALUE = 1
    TWO_SUBSETS = 2
    MERGED = 3  # from a branch per value, the closest groups are merged
    MERGED_NEIGHBOURS = 4
    TWO_RUNS = 5  # of ordered categories: those up to some level, and the rest

    @property
    def merges(self) -> bool:
        return self in (Shape.MERGED, Shape.MERGED_NEIGHBOURS)


class Threshold(StrEnum):
    """Where a cut between two neighbouring values is put."""

    NEAR_MIDPOINT = "near-midpoint"  # the shortest decimal near it
    MIDPOINT = "midpoint"
    DATA_VALUE = "data-value"  # the largest value in the whole table that is not above the midpoint


class Voting(StrEnum):
    """How several trees are grown and put together."""

    BAGGING = "bagging"
    ADABOOST = "adaboost"
    CONFIDENCE_BOOSTING = "confidence-boosting"  # C5.0's
    GRADIENT_BOOSTING = "gradient-boosting"


@dataclass(frozen=True)
class Recipe:
    """A tree algorithm: its split criterion, split shapes, stopping rules, pruning and voting."""

    name: str
    criterion: str
    categories: Shape
    regression_criterion: str | None = None  # None: it cannot learn a number
    bins: int | None = None  # numbers are cut into this many ranges of equal frequency
    ranges: Shape = Shape.THRESHOLD  # for numbers that have been cut, and ordered categories
    threshold: Threshold = Threshold.NEAR_MIDPOINT

    max_depth: int | None = None
    min_leaf: float = 1.0  # the weight that at least two branches must have
    min_split: float = 0.0
    side_share: float = 0.0  # each side of a threshold also needs this share of an average class, up to 25
    needs_gain: bool = False
    min_gain: float = 0.0  # the least score of a split: Li's ε
    root: str | None = None  # the column that the root tests, whatever its score
    penalise_thresholds: bool = False  # by log2(admissible cuts) / weight
    penalise_by_spacing: bool = False  # or by log2(the values' span / the cut's width), if that is less
    significance: float | None = None  # with one, tests decide merges and splits

    average_gain: bool = True  # for the gain ratio: only a column with the average gain may win
    average_slack: float = 0.0  # how far below the average a gain may be
    average_fades: bool = False  # in big tables, into the cost of naming a column
    many_values: float | None = None  # categories per row at which a column stays out of that average
    missing_in_split_info: bool = False

    guards_spreading: bool = False  # a split that spreads missing values over categories must beat chance
    spread_missing: bool = True  # otherwise a node's missing values all take the branch that suits them best
    keep_empty_branches: bool = False
    first_seen_class_wins: bool = False
    tried_columns: int | None = None  # drawn at random for each node
    winnow: bool = False
    guards: bool = False  # splits on whether a value is missing, and charges many categories for chance

    prune: str = "none"
    confidence: float = 0.25  # of error-based pruning
    prune_globally: bool = False  # after it
    alpha: float | None = None  # the charge for a leaf; None: the pruner's own choice
    mdl_counts_errors: bool = False  # SLIQ's code rather than PUBLIC's
    mdl_while_growing: bool = False

    voting: Voting | None = None  # None: one tree
    trees: int = 1
    majority_vote: bool = False  # in bagging a tree votes for one class, rather than by its class shares
    learning_rate: float = 1.0  # of gradient boosting, as are the next two
    ridge: float = 0.0  # added to the curvature in a leaf's Newton step
    starts_from_zero: bool = False  # rather than from the mean

    @property
    def saved_settings(self) -> dict[str, Any]:
        """What a model records of the recipe that grew it."""
        settings = {name: getattr(self, name) for name in ("criterion", "prune", "min_leaf", "max_depth")}
        return settings | {"guards": True} if self.guards else settings


# Up to here a textbook tree may split fractions of one row. In larger tables such trees grow without bound.
HAND_SIZED_ROWS = 50


def as_taught(recipe: Recipe, rows: int) -> Recipe:
    """The form in the textbooks: none of the limits and penalties that the programs added."""
    return replace(
        recipe,
        prune="none",
        threshold=Threshold.MIDPOINT,
        bins=None if recipe.ranges is Shape.THRESHOLD else recipe.bins,  # those only speed up the search
        criterion="error" if recipe.voting is Voting.ADABOOST else recipe.criterion,
        max_depth=1 if recipe.voting in (Voting.ADABOOST, Voting.GRADIENT_BOOSTING) else None,
        min_leaf=0.0,
        min_split=0.0 if rows <= HAND_SIZED_ROWS or not recipe.spread_missing else 1.0,
        side_share=0.0,
        needs_gain=False,
        penalise_thresholds=False,
        average_slack=0.0,
        average_fades=False,
        many_values=None,
        missing_in_split_info=False,
        keep_empty_branches=True,
        first_seen_class_wins=True,
        majority_vote=True,
        learning_rate=1.0,
        ridge=0.0,
        starts_from_zero=True,
    )
