"""Group fairness: the model's rates in each group of a protected column, and its proxy inputs."""

from dataclasses import dataclass
from math import inf, nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Interval
from ruletree.data.binning import Bins
from ruletree.data.dataset import Floats
from ruletree.model.fitted import Fitted
from ruletree.reports.audit.holdout import DataPart, Protected
from ruletree.reports.statistics.differences import Association
from ruletree.reports.statistics.shares import CellTotals, Share, share_of
from ruletree.schema import Column, Kind, Target

RANGES, MOST_GROUPS = 5, 20
_PROXY_RANGES, _PROXY_CATEGORIES = 10, 1_000
OTHERS, MISSING = "others", "missing"


@dataclass(frozen=True)
class FavourableOutcome:
    """What counts as favourable: a class or, in a regression, lying above (or below) `cut`."""

    text: str  # such as "deny = no"
    label: int | None = None
    cut: float = nan
    above: bool = True

    def reached(self, answers: NDArray[Any]) -> NDArray[np.bool_]:
        return answers == self.label if self.label is not None else (answers > self.cut) == self.above


@dataclass(frozen=True)
class Group:
    """A false positive is a favourable prediction for a row whose outcome was not favourable."""

    name: str  # a category, a range, or with `pooled` OTHERS or MISSING
    pooled: bool
    rows: int
    score: float  # accuracy, or the mean of predicted minus actual; by outcomes, the event rate or the mean
    favoured: Share | None = None
    actual: Share | None = None
    false_positives: Share | None = None
    false_negatives: Share | None = None


@dataclass(frozen=True)
class GroupComparison:
    column: str
    part: str
    groups: list[Group]
    proxy_part: str
    proxy_rows: int
    proxies: dict[str, Association]  # every other input, closest first

    def reference(self, fewest_rows: int) -> Group | None:
        """The group most often favoured, among those that are large enough if there are any."""
        rated = [group for group in self.groups if group.favoured and group.favoured.size]
        rated = [group for group in rated if group.rows >= fewest_rows] or rated
        return max(rated, key=lambda group: group.favoured.value if group.favoured else 0, default=None)


def group_comparisons(
    fitted: Fitted, development: DataPart, judged: DataPart, outcome: FavourableOutcome | None
) -> list[GroupComparison]:
    """Rates come from `judged`; proxies, and the ranges of a number, from `development`."""
    found = []
    predicted, observed = judged.predictions(fitted), fitted.schema.observed
    for known, (column, values) in zip(development.protected, judged.protected, strict=True):
        bins = Bins.of(column, known.values if column.is_ordered else values, RANGES, MOST_GROUPS)
        codes, names = bins.codes(values), bin_names(column, bins)
        groups = []
        for code in np.unique(codes).tolist():
            inside = codes == code
            weights = None if judged.dataset.weights is None else judged.dataset.weights[inside]
            if weights is None or weights.any():
                actual = judged.dataset.target[inside]
                groups.append(_group(names[code], predicted[inside], actual, weights, outcome, observed))
        proxies = _proxies(known, development)
        found.append(
            GroupComparison(column.name, judged.name, groups, development.name, len(known.values), proxies)
        )
    return found


def bin_names(column: Column, bins: Bins) -> list[tuple[str, bool]]:
    """Each bin's name, and whether it is OTHERS or MISSING."""
    if bins.bin_of_category is not None:
        kept = np.flatnonzero(bins.bin_of_category < bins.count - 2)
        return [*((column.categories[code], False) for code in kept), (OTHERS, True), (MISSING, True)]
    assert bins.edges is not None
    edges = shortened(column, bins.edges.tolist())
    spans = zip([-inf, *edges], [*edges, inf], strict=True)
    whole = Column(column.name, column.kind, fill=0.0)
    return [*((Interval(whole, low, high).text(), False) for low, high in spans), (MISSING, True)]


def shortened(column: Column, values: list[float]) -> list[float]:
    """For display: computed numbers to six digits, if that keeps them apart. Typed ones stay as they are."""
    if column.kind is not Kind.NUMBER or all(float(f"{each:.12g}") == each for each in values):
        return values
    short = [float(f"{each:.6g}") for each in values]
    return short if len(set(short)) == len(set(values)) else values


def _group(
    name: tuple[str, bool],
    predicted: NDArray[Any],
    actual: NDArray[Any],
    weights: Floats | None,
    outcome: FavourableOutcome | None,
    observed: Target | None,
) -> Group:
    """`observed` is the outcome's column, where an answer is not one of its classes, nor right or wrong."""
    if observed is not None:
        mean = np.average(actual if observed.is_regression else actual == observed.positive, weights=weights)
        score = nan if observed.classes and observed.positive is None else float(mean)
        favoured = None if outcome is None else share_of(outcome.reached(predicted), weights)
        return Group(*name, len(actual), score, favoured)
    regression = actual.dtype.kind == "f"
    score = float(np.average(predicted - actual if regression else predicted == actual, weights=weights))
    if outcome is None:
        return Group(*name, len(actual), score)
    totals = CellTotals.count(outcome.reached(actual), outcome.reached(predicted), (2, 2), weights)
    rates = totals.share(np.s_[:, 1]), totals.share(1), totals.share((0, 1), 0), totals.share((1, 0), 1)
    return Group(*name, len(actual), score, *rates)


def _proxies(protected: Protected, part: DataPart) -> dict[str, Association]:
    groups = Bins.of(*protected, RANGES, MOST_GROUPS)
    group_of_row, found = groups.codes(protected.values), {}
    for column, values in zip(part.dataset.schema.columns, part.dataset.values, strict=True):
        if column.name != protected.column.name:
            bins = Bins.of(column, values, _PROXY_RANGES, _PROXY_CATEGORIES)
            shape = bins.count, groups.count
            totals = CellTotals.count(bins.codes(values), group_of_row, shape, part.dataset.weights)
            found[column.name] = Association.of(totals.effective_rows)
    return dict(sorted(found.items(), key=lambda pair: -pair[1].cramers_v))
