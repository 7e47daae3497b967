"""Which rows the search sees, and at what price it takes a condition: scarce labels get a teacher."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import log

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset, Floats
from ruletree.learn.resampling import mixed_rows
from ruletree.learn.scorecard.binned import BinnedColumn, BinnedRows, Conjunction
from ruletree.learn.scorecard.card import Card, CardMove, SearchProblem
from ruletree.learn.scorecard.lines import WeightedRows
from ruletree.learn.scorecard.moves import column_gains
from ruletree.learn.scorecard.regression import Ridge
from ruletree.learn.scorecard.search import pruned, revised, search
from ruletree.learn.scorecard.teacher import teach

_MOST_COLUMNS = 64

# With true labels. Prices are in log-likelihood.
_LEAST_PRICE, _PRICE_PER_LOG_ROW, _PRICE_PER_OUTPUT = 3.0, 0.75, 0.5
_RIDGE = 0.3
_NUMBER_RIDGE = 1e-4
_LEAST_NOISE = 1e-4  # as a share of the target's variance

# With a teacher's probabilities, which hold little noise
_DRAFT_EXTRA = 10  # conditions of a draft from the labels, whose lines the teacher is given
_LEAST_DRAFT_PRICE, _DRAFT_PRICE_PER_LOG_EVENT = 4.5, 1.1
_USUAL_COLUMNS = 20  # more offer more chance to a condition, and raise its price
_GAIN_BY_CHANCE = 6.0  # of one of its conditions
_SOFT_PRICE, _SOFT_PENALTY_SHARE, _SOFT_RIDGE = 0.05, 0.2, 0.25
_LEAST_SHARE, _MOST_SOFT_PRICE = 0.005, 2.0  # a condition must also gain this share of what the card does
_LABEL_SHARE = 0.3  # of a real row's target
_SYNTHETIC_ROWS, _SYNTHETIC_SHARE = 4_000, 0.6
_BALANCE = 0.55  # how far the synthetic rows are drawn towards equally many of each class


@dataclass(frozen=True, eq=False)
class Selected:
    card: Card
    rows: WeightedRows | None = None  # those to fit the points on, unless they are the real ones
    unit: float = 1.0  # a number was divided by this, the deviation of its errors


@dataclass(frozen=True, eq=False)
class Selector:
    """`real` is `sample` with the search's weights and targets."""

    sample: Dataset
    real: WeightedRows
    directions: Mapping[str, int]
    budget: int
    longest: int
    random: np.random.Generator

    def from_labels(self) -> Selected:
        return self._search(self._problem(self._binned(), self.real, _label_price(self.real)), self.real)

    def with_teacher(self) -> Selected:
        """For two classes. The search sees smoothed labels, and synthetic rows between the real ones."""
        binned, labels = self._binned(), self.real.targets[0]
        draft = self._draft(binned)
        rows = self._with_synthetic(*self._donors())
        both = BinnedRows(binned.columns, rows.values)
        targets = teach(both, self.real.weights, labels, _credible_effects(draft), self.random)
        targets[: len(labels)] += _LABEL_SHARE * (labels - targets[: len(labels)])
        return self._softly(both, replace(rows, targets=targets[None]), draft.lines)

    def _draft(self, binned: BinnedRows) -> Card:
        """A long card from the labels. A broad line of three can hide sharp pairs, so they start a second."""
        real = self.real
        events = min(real.weights @ real.targets[0], real.weights @ (1 - real.targets[0]))
        width = max(len(real.values) / _USUAL_COLUMNS, 1)
        price = max(_LEAST_DRAFT_PRICE, _DRAFT_PRICE_PER_LOG_EVENT * log(events)) + log(width)
        problem, size = self._problem(binned, real, price), self.budget + _DRAFT_EXTRA
        draft = search(problem, size)
        if all(len(line) <= 2 for line in draft.lines):
            return draft
        pairs = search(replace(problem, longest=2), size)
        return min(draft, revised(problem, size, pairs.lines), key=lambda each: each.cost)

    def imitating(self, ask: Callable[[NDArray[np.int64]], Floats]) -> Selected:
        """`ask` gives a model's targets for rows that take their values from these rows of the sample."""
        donors, weights = self._donors()
        rows = self._with_synthetic(donors, weights)
        rows = replace(rows, targets=np.hstack([self.real.targets, ask(donors)]))
        return self._softly(BinnedRows(self._binned().columns, rows.values), rows)

    def _softly(self, binned: BinnedRows, rows: WeightedRows, draft: Sequence[Conjunction] = ()) -> Selected:
        """The likelihood favours small, pure lines. So of several cards, the one that ranks best is kept."""
        problem = replace(self._problem(binned, rows, _SOFT_PRICE), penalty_share=_SOFT_PENALTY_SHARE)
        if not problem.ridge.is_logistic:
            return replace(self._search(problem, rows), rows=rows)
        problem = replace(problem, ridge=Ridge(True, _SOFT_RIDGE))
        card = search(problem, self.budget)
        if draft:
            rivals = [revised(problem, self.budget, draft), search(replace(problem, longest=1), self.budget)]
            card = max(card, *rivals, key=lambda each: each.ranking_quality)
        price = np.clip(_LEAST_SHARE * (Card.empty(problem).loss - card.loss), _SOFT_PRICE, _MOST_SOFT_PRICE)
        return Selected(pruned(replace(card, problem=replace(problem, price=price)), self.budget), rows)

    def _problem(self, binned: BinnedRows, rows: WeightedRows, price: float) -> SearchProblem:
        is_regression = rows.schema.target.is_regression
        ridge = Ridge(False, _NUMBER_RIDGE) if is_regression else Ridge(True, _RIDGE)
        return SearchProblem(
            binned, rows.weights, rows.weights * rows.targets, ridge, price, 1.0, self.longest
        )

    def _search(self, problem: SearchProblem, rows: WeightedRows) -> Selected:
        """A number's likelihood depends on its noise, which a first search estimates."""
        card = search(problem, self.budget)
        if problem.ridge.is_logistic:
            return Selected(card)
        squares = 2 * card.loss + problem.weights @ rows.targets[0] ** 2
        unit = np.sqrt(max(squares / max(problem.weights.sum() - card.size, 1), _LEAST_NOISE))
        if card.size == self.budget:
            return Selected(replace(card, coefficients=card.coefficients / unit), unit=unit)
        return Selected(search(replace(problem, sums=problem.sums / unit), self.budget), unit=unit)

    def _binned(self) -> BinnedRows:
        """Cuts are denser where a rare class lies. Of many columns, those that tell most by themselves."""
        real, weights = self.real, self.real.weights * self._oversampling()
        columns = [
            BinnedColumn.of(
                position, field, real.values[position], weights, self.directions.get(field.name, 0)
            )
            for position, field in enumerate(real.schema.columns)
        ]
        binned = BinnedRows(columns, real.values)
        if len(columns) <= _MOST_COLUMNS:
            return binned
        gains = column_gains(Card.empty(self._problem(binned, real, 0)))
        kept = np.sort(np.argsort(-gains, kind="stable")[:_MOST_COLUMNS])
        return BinnedRows([columns[at] for at in kept], real.values)

    def _oversampling(self) -> Floats:
        if self.sample.schema.target.is_regression:
            return np.ones(len(self.sample))
        totals = np.bincount(self.sample.target, self.real.weights)
        return 1 - _BALANCE + _BALANCE * totals.sum() / np.count_nonzero(totals) / totals[self.sample.target]

    def _donors(self) -> tuple[NDArray[np.int64], Floats]:
        return mixed_rows(self.sample, self._oversampling(), _SYNTHETIC_ROWS, self.random)

    def _with_synthetic(self, donors: NDArray[np.int64], weights: Floats) -> WeightedRows:
        """The real rows and then synthetic ones, with the same total weight. Targets are yet to be set."""
        real = self.real
        share = _SYNTHETIC_SHARE * real.weights.mean()
        return replace(
            real,
            values=np.hstack([real.values, np.take_along_axis(real.values, donors, axis=1)]),
            weights=np.append((1 - _SYNTHETIC_SHARE) * real.weights, share * weights),
        )


def _label_price(rows: WeightedRows) -> float:
    """As in the Bayesian information criterion, it grows with the number of rows."""
    price = max(_LEAST_PRICE, _PRICE_PER_LOG_ROW * log(rows.weights.sum()))
    return price + _PRICE_PER_OUTPUT * len(rows.targets)


def _credible_effects(card: Card) -> dict[Conjunction, float]:
    """Each line's coefficient, shrunk by the part of its gain that picking the best of many would explain."""
    effects = {}
    for line, coefficient in zip(card.lines, card.coefficients[0, 1:].tolist(), strict=True):
        gain = (without.loss if (without := card.after(CardMove(line))) else np.inf) - card.loss
        by_chance = _GAIN_BY_CHANCE * len(line)
        effects[line] = abs(coefficient) * (1 - by_chance / max(gain, by_chance))
    return effects
