"""An additive ensemble of trees: bagging, random forests and boosting."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from math import nextafter
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ruletree.model.ensemble_kernels import BinaryNodes, add_votes, binary_nodes
from ruletree.model.predictor import BasePredictor, ModelSize
from ruletree.model.routing import over_row_spans
from ruletree.model.score_transforms import Calibrator, PointScale, logistic
from ruletree.model.scorecard import Scorecard
from ruletree.model.tree import Tree
from ruletree.schema import Schema
from ruletree.text import counted

_BEYOND_ANY_SCORE = 1e300


class Link(StrEnum):
    """From scores to an answer. Without a cut-off, the answer is the first class with the highest score."""

    IDENTITY = "identity"  # regression
    EXP = "exp"  # regression
    LOGISTIC = "logistic"  # regression of a rate
    SHARE = "share"  # probabilities are the scores over their sum
    SOFTMAX = "softmax"  # a two-class logistic model scores its first class 0


class DecisionThreshold(NamedTuple):
    """Of two classes, the answer is `answer` where the class `measured` reaches `bound`, and else the other.

    Exports compare with this and not with a probability, since engines round EXP differently.
    """

    answer: int
    measured: int
    bound: float
    by_share: bool  # the measure is its score over the sum of both, and not its lead over the other's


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
        return [binary_nodes(tree, len(self.trees)) for tree in self.trees]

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
        """Per row, the class that the cut-off gives, or else the first of the likeliest."""
        if self.decision is None:
            return (self.linked(scores) if self.compares_probabilities else scores).argmax(axis=1)
        answer, measured, bound, by_share = self.decision
        own, other = scores[:, measured], scores[:, 1 - measured]
        return np.where((own / (own + other) if by_share else own - other) >= bound, answer, 1 - answer)

    @property
    def compares_probabilities(self) -> bool:
        """Whether calibration may make a class the likeliest of several that has not the highest score."""
        return self.calibrator is not None and len(self.base) > 2

    @cached_property
    def decision(self) -> DecisionThreshold | None:
        """Where a cut-off or a calibration decides between two classes. Bisected to the last bit."""
        target, calibrator = self.schema.target, self.calibrator
        if len(target.classes) != 2 or (target.cutoff is None and calibrator is None):
            return None
        answer = 1 if target.cutoff is None or target.positive is None else target.positive
        cutoff = nextafter(0.5, 1) if target.cutoff is None else target.cutoff
        by_share = self.link is Link.SHARE and (calibrator is None or calibrator.source == "probability")
        if by_share and calibrator is None:
            return DecisionThreshold(answer, answer, cutoff, by_share)

        def probability(measured: int, measure: float) -> float:
            scores = np.full((1, 2), 1 - measure if by_share else 0.0)
            scores[0, measured] = measure
            return float(self.linked(scores)[0, answer])

        low, high = (0.0, 1.0) if by_share else (-_BEYOND_ANY_SCORE, _BEYOND_ANY_SCORE)
        # A calibration may turn a model round that was worse than chance.
        measured = answer if probability(answer, high) >= probability(answer, low) else 1 - answer
        if probability(measured, low) >= cutoff:
            return DecisionThreshold(answer, measured, low, by_share)
        if probability(measured, high) < cutoff:
            return DecisionThreshold(answer, measured, _BEYOND_ANY_SCORE, by_share)
        while low < (middle := (low + high) / 2) < high:
            low, high = (low, middle) if probability(measured, middle) >= cutoff else (middle, high)
        return DecisionThreshold(answer, measured, high, by_share)

    def linked(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        """Scores as class probabilities, calibrated if the model is, or as predicted numbers."""
        if self.calibrator is None:
            return self._through_link(scores)
        by_score = self.calibrator.source == "score"
        return self.calibrator.probabilities(scores if by_score else self._through_link(scores))

    def _through_link(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.link in (Link.IDENTITY, Link.EXP):
            return np.exp(scores) if self.link is Link.EXP else scores
        if self.link is Link.LOGISTIC:
            return logistic(scores)
        if self.link is Link.SOFTMAX and scores.shape[1] == 2:
            # Unlike a quotient of exponentials, this never falls as the score rises, even by a rounding.
            return logistic(scores - scores[:, ::-1])
        if self.link is Link.SOFTMAX:
            scores = np.exp(scores - scores.max(axis=1, keepdims=True))
        return scores / scores.sum(axis=1, keepdims=True)
