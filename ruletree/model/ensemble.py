"""An additive ensemble of trees: bagging, random forests and boosting."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from ruletree.model.ensemble_kernels import BinaryNodes, add_votes, binary_nodes
from ruletree.model.predictor import BasePredictor, ModelSize
from ruletree.model.routing import over_row_spans
from ruletree.model.score_transforms import Calibrator, PointScale
from ruletree.model.scorecard import Scorecard
from ruletree.model.tree import Tree
from ruletree.schema import Schema
from ruletree.text import counted

_SURE_LOG_ODDS = 800.0  # beyond this, a probability is exactly 0 or 1


class Link(StrEnum):
    """From scores to an answer. Without a cut-off, the answer is the first class with the highest score."""

    IDENTITY = "identity"  # regression
    EXP = "exp"  # regression
    SHARE = "share"  # probabilities are the scores over their sum
    SOFTMAX = "softmax"  # a two-class logistic model scores its first class 0


@dataclass(frozen=True, eq=False)
class Ensemble(BasePredictor):
    """A row's scores are `base` plus its leaf's value in each tree, summed in tree order.

    A tree's weight in the vote is already part of its values.
    """

    schema: Schema
    trees: tuple[Tree, ...]
    base: NDArray[np.float64]
    link: Link
    # Makes it a scorecard: each tree is a line, whose one leaf with points has the line's conditions.
    scale: PointScale | None = None
    calibrator: Calibrator | None = None

    has_rules: ClassVar[Literal[False]] = False

    @cached_property
    def card(self) -> Scorecard | None:
        return None if self.scale is None else Scorecard(self, self.scale)

    @property
    def description(self) -> str:
        if self.card is not None:
            return f"scorecard of {counted(len(self.trees), 'line')}"
        return f"ensemble of {counted(len(self.trees), 'tree')}"

    @cached_property
    def size(self) -> ModelSize:
        if self.card is not None:
            return ModelSize(len(self.trees), sum(len(line.conditions) for line in self.card.lines))
        sizes = [tree.size for tree in self.trees]
        return ModelSize(sum(size.rules for size in sizes), sum(size.conditions for size in sizes))

    @cached_property
    def used_columns(self) -> tuple[int, ...]:
        return tuple(sorted({column for tree in self.trees for column in tree.used_columns}))

    @cached_property
    def _binary_nodes(self) -> list[BinaryNodes | None]:
        # Copying a very wide table row by row would cost more than the faster steps save.
        is_wide = len(self.schema.columns) >= 4 * len(self.trees)
        return [None if is_wide else binary_nodes(tree) for tree in self.trees]

    def with_schema(self, schema: Schema) -> Self:
        return replace(self, schema=schema, trees=tuple(tree.with_schema(schema) for tree in self.trees))

    def scores(
        self, values: NDArray[np.float64], jobs: int | None = None, voters: NDArray[np.bool_] | None = None
    ) -> NDArray[np.float64]:
        """(rows, outputs), before the link. With `voters[tree, row]`, only those trees vote on each row."""
        if self.card is not None:
            return self.card.scale.applied(self.card.points(values))
        scores, layouts = np.tile(self.base, (values.shape[1], 1)), self._binary_nodes

        def vote(start: int, stop: int) -> None:
            add_votes(self.trees, layouts, values, start, voters, scores[start:stop])

        over_row_spans(vote, len(scores), jobs)
        return scores

    def outputs(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[np.float64]:
        return self.linked(self.scores(values, jobs))

    def labels(self, values: NDArray[np.float64], jobs: int | None = None) -> NDArray[Any]:
        return self.labels_of(self.scores(values, jobs))

    def labels_of(self, scores: NDArray[np.float64]) -> NDArray[Any]:
        """Per row, the class that the cut-off gives, or else the first with the highest score."""
        positive, cutoff = self.schema.target.positive, self.schema.target.cutoff
        if positive is None or cutoff is None:
            return scores.argmax(axis=1)
        if self.link is Link.SOFTMAX:
            is_flagged = scores[:, positive] - scores[:, 1 - positive] >= self.cutoff_log_odds
        else:
            is_flagged = self.linked(scores)[:, positive] >= cutoff
        return np.where(is_flagged, positive, 1 - positive)

    @cached_property
    def cutoff_log_odds(self) -> float:
        """The least lead of the positive class's score at which its probability reaches the cut-off.

        Found by bisection, to the last bit. Exports compare with this, since engines round EXP differently.
        """
        positive, cutoff = self.schema.target.positive, self.schema.target.cutoff
        assert positive is not None and cutoff is not None
        if cutoff == 0:
            return -1e300
        low, high, scores = -_SURE_LOG_ODDS, _SURE_LOG_ODDS, np.zeros((1, 2))
        while low < (middle := (low + high) / 2) < high:
            scores[0, positive] = middle
            low, high = (low, middle) if self.linked(scores)[0, positive] >= cutoff else (middle, high)
        return high

    def linked(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Scores as class probabilities, or as predicted numbers."""
        if self.link in (Link.IDENTITY, Link.EXP):
            return np.exp(scores) if self.link is Link.EXP else scores
        if self.link is Link.SOFTMAX and scores.shape[1] == 2:
            # Unlike a quotient of exponentials, this never falls as the score rises, even by a rounding.
            with np.errstate(over="ignore"):
                return 1 / (1 + np.exp(scores[:, ::-1] - scores))
        if self.link is Link.SOFTMAX:
            scores = np.exp(scores - scores.max(axis=1, keepdims=True))
        return scores / scores.sum(axis=1, keepdims=True)
