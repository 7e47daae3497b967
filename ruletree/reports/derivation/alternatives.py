"""A column's other splits, beside the one that the learner took: thresholds, and groupings of categories."""

from collections.abc import Sequence
from decimal import Decimal
from math import floor, isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import CategorySet
from ruletree.document import Inline, Joined, Strong, TableBlock
from ruletree.learn.recipe import Shape
from ruletree.model.trace import Candidate
from ruletree.render.charts.spec import Axis, Guide, Line, Plot
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria import Criterion
from ruletree.reports.derivation.criteria.squared_error import SquaredError
from ruletree.reports.derivation.node_view import NodeView, branch_text
from ruletree.reports.derivation.split import ExactSplit
from ruletree.reports.derivation.writer import tell
from ruletree.schema import Column, Kind

_CUTS_EACH_SIDE = 2
_FEWEST_PLOTTED, _MOST_PLOTTED = 4, 600
_LARGEST_PLOTTED = 1e150
_MOST_GROUPED_VALUES = 5
_SLACK = 1e-7


def is_one_of_several(view: NodeView, candidate: Candidate) -> bool:
    """Whether the learner chose this split of the column from others."""
    is_two_way = view.trace.settings["categories"] == Shape.TWO_SUBSETS and len(candidate.conditions) == 2
    if view.column(candidate).is_ordered:
        return candidate.threshold is not None
    return is_two_way and len(candidate.counts.values) > 2


def rival_splits(view: NodeView, candidate: Candidate) -> list[ExactSplit]:
    """Every split of a column with few values, if there was a choice."""
    if not is_one_of_several(view, candidate):
        return []
    if candidate.threshold is not None:
        return [
            _divided(view, candidate, slice(cut), slice(cut, None))
            for cut in range(1, len(candidate.counts.values))
        ]
    return [_divided(view, candidate, side, ~side) for side in _sides(view, candidate)]


def two_way_splits(view: NodeView, candidate: Candidate) -> list[tuple[Inline, ExactSplit, bool]]:
    """Each way to cut a column in two: its first branch, the split, and whether it is the column's best."""
    column, values, taken = (
        view.column(candidate),
        candidate.counts.values,
        np.array(candidate.branch_of_value) == 0,
    )
    ways: list[tuple[Inline, NDArray[np.bool_]]] = [(branch_text(candidate.conditions[0]), taken)]
    if candidate.threshold is not None:
        cuts = range(len(values) - 1)
        ways = [(f"{column.name} ≤ {_midpoint(column, values, cut)}", values <= values[cut]) for cut in cuts]
    elif is_one_of_several(view, candidate) and len(values) <= _MOST_GROUPED_VALUES:
        sides = _sides(view, candidate)
        ways = [(branch_text(CategorySet(column, frozenset(map(int, values[side])))), side) for side in sides]
    return [
        (test, _divided(view, candidate, side, ~side), len(set(side == taken)) == 1) for test, side in ways
    ]


def _midpoint(column: Column, values: NDArray[np.float64], cut: int) -> str:
    low, high = values[cut : cut + 2].tolist()
    if not (isfinite(low) and isfinite(high)):
        return f"{column.show(low)} … {column.show(high)}"
    middle = float((Decimal(repr(low)) + Decimal(repr(high))) / 2)
    return column.show(middle if column.kind is Kind.NUMBER else floor(middle))


def _divided(view: NodeView, candidate: Candidate, *sides: Any) -> ExactSplit:
    sums = (candidate.counts.sums[side].sum(axis=0) for side in sides)
    return ExactSplit.of(sums, candidate.counts.missing, view.writer.style.base, view.is_regression)


def _sides(view: NodeView, candidate: Candidate) -> list[NDArray[np.bool_]]:
    """For each way to make two groups, the smaller; of ordered categories, the lower."""
    values = len(candidate.counts.values)
    if view.column(candidate).is_ordinal:
        return [np.arange(values) < cut for cut in range(1, values)]
    ways = (
        np.array([way >> value & 1 for value in range(values)], bool) for way in range(1, 2 ** (values - 1))
    )
    smaller = (side if 2 * side.sum() <= values else ~side for side in ways)
    return sorted(smaller, key=lambda side: (side.sum(), *~side))


class CandidateThresholds:
    """The sorted values, the midpoints between them, and the measure at each. Cut n follows value n."""

    def __init__(self, criterion: Criterion, candidate: Candidate, split: ExactSplit) -> None:
        self._criterion, self._candidate, self._split = criterion, candidate, split
        self._column, self._values = criterion.view.column(candidate), candidate.counts.values
        self._edges = criterion.view.trace.edges.get(candidate.column)
        self._best, self._count = candidate.branch_of_value.count(0) - 1, len(self._values) - 1
        sums = candidate.counts.sums
        self._sides = np.cumsum(sums, axis=0)[:-1], np.cumsum(sums[::-1], axis=0)[-2::-1]
        weights = [side[:, 0] if split.is_regression else side.sum(axis=1) for side in self._sides]
        self._allowed = np.minimum(*weights) >= candidate.least_side - _SLACK

    def write(self, with_plot: bool) -> None:
        criterion, writer = self._criterion, self._criterion.writer
        self._introduce()
        near = range(max(self._best - _CUTS_EACH_SIDE, 0), min(self._best + _CUTS_EACH_SIDE + 1, self._count))
        cuts = (
            range(0)
            if writer.counts_only or self._count == 1
            else range(self._count)
            if criterion.view.lists_rows
            else near
        )
        splits = [
            _divided(criterion.view, self._candidate, slice(cut + 1), slice(cut + 1, None)) for cut in cuts
        ]
        if cuts:
            if len(cuts) < self._count:
                writer.write("cuts.near_best", shown=len(cuts))
            labels = [[self._point(cut)] for cut in cuts]
            _tabulate(
                criterion, [tell("column.cut")], labels, splits, self._split, self._allowed[cuts].tolist()
            )
        if writer.blanks:
            writer.write("cuts.ask")
            return
        is_plain = self._column.kind is Kind.NUMBER and self._edges is None
        is_plain &= bool(np.abs(self._values).max() < _LARGEST_PLOTTED)
        if with_plot and is_plain and self._count >= _FEWEST_PLOTTED:
            self._plot()
        best = criterion.measure(self._split)
        equal = [
            cut
            for cut, split in zip(cuts, splits, strict=True)
            if exact.is_equal(criterion.measure(split), best)
        ]
        self._conclude([cut for cut in equal if cut != self._best and self._allowed[cut]])

    def _point(self, cut: int) -> str:
        if self._edges is not None:
            return self._column.show(self._edges[int(self._values[cut])])
        return _midpoint(self._column, self._values, cut)

    def _introduce(self) -> None:
        writer, cuts = self._criterion.writer, self._count
        if self._edges is not None:
            sentences = [tell("cuts.ranges", cuts=cuts)]
        elif self._criterion.view.lists_rows:
            values = Joined([self._column.show(each) for each in self._values], ", ")
            sentences = [tell("cuts.listed", values=values, cuts=cuts)]
        else:
            sentences = [tell("cuts.counted", values=cuts + 1, cuts=cuts)]
        if not self._allowed.all():
            least = writer.weight_text(exact.fraction(round(self._candidate.least_side, 9)))
            sentences.append(tell("cuts.limited", least=least, allowed=int(self._allowed.sum())))
        writer.sentences(sentences)

    def _plot(self) -> None:
        criterion, view, column = self._criterion, self._criterion.view, self._column.name
        curve = criterion.measures(*self._sides, float(self._split.rho))
        midpoints = self._values[:-1] / 2 + self._values[1:] / 2
        quantity, best = tell(f"quantity.{criterion.measure_key}"), f"t = {self._point(self._best)}"
        name = f"cuts-{view.numbered.number.replace('.', '-') or 'root'}-column{self._candidate.column + 1}"
        caption = tell("cuts.caption", column=column, node=view.title, quantity=quantity)
        shown = np.unique([self._best, *np.linspace(0, self._count - 1, _MOST_PLOTTED).astype(int)])
        series: list[Line | Guide] = [
            Line(midpoints[shown], curve[shown], marked=view.lists_rows),
            Guide(x=midpoints[self._best], label=best),
        ]
        view.writer.chart(name, Plot(series, Axis(column), Axis(quantity)), caption)

    def _conclude(self, tied: Sequence[int]) -> None:
        criterion, midpoint = self._criterion, self._point(self._best)
        sentences = [tell("cuts.best", best=tell(f"best.{criterion.measure_key}"), threshold=midpoint)]
        if tied:
            sentences.append(tell("cuts.tie", others=Joined([self._point(cut) for cut in tied])))
        if (taken := self._column.show(self._candidate.threshold or 0)) != midpoint:
            sentences.append(
                tell(f"cuts.moved.{criterion.view.trace.settings['threshold']}", threshold=taken)
            )
        criterion.writer.sentences(sentences)


def write_groupings(criterion: Criterion, candidate: Candidate, split: ExactSplit) -> None:
    """Every way to put a few categories into two groups."""
    view, writer, values = criterion.view, criterion.writer, candidate.counts.values
    if len(values) > _MOST_GROUPED_VALUES or writer.counts_only:
        writer.write(
            "groupings.ordered" if view.column(candidate).is_ordinal else "groupings.counted",
            values=len(values),
        )
        return
    splits, show = rival_splits(view, candidate), view.column(candidate).show
    writer.write("groupings.listed", values=len(values), ways=len(splits))
    labels = [
        [Joined(list(map(show, values[each]))) for each in (side, ~side)] for side in _sides(view, candidate)
    ]
    allowed = [min(each.sizes) >= view.trace.settings["min_leaf"] - _SLACK for each in splits]
    _tabulate(
        criterion, [tell("column.one_group"), tell("column.other_group")], labels, splits, split, allowed
    )
    if not writer.blanks:
        is_tied = (
            sum(exact.is_equal(criterion.measure(each), criterion.measure(split)) for each in splits) > 1
        )
        best = tell("groupings.best", best=tell(f"best.{criterion.measure_key}"))
        writer.sentences([best, *[tell("groupings.tie")] * is_tied])


def _tabulate(
    criterion: Criterion,
    header: list[Inline],
    labels: Sequence[Sequence[Inline]],
    splits: Sequence[ExactSplit],
    taken: ExactSplit,
    allowed: Sequence[bool],
) -> None:
    view, writer = criterion.view, criterion.writer

    def side(split: ExactSplit, branch: int) -> Inline:
        sums = split.branches[branch]
        if isinstance(criterion, SquaredError):
            return criterion.cell(criterion.mean(sums))
        return writer.answer(view.counts_text(sums))

    rows = []
    for label, split, is_allowed in zip(labels, splits, allowed, strict=True):
        value = criterion.cell(criterion.measure(split))
        row = [*label, side(split, 0), side(split, 1), value if is_allowed else tell("cuts.too_small")]
        is_taken = not writer.blanks and exact.is_equal(criterion.measure(split), criterion.measure(taken))
        rows.append([Strong(cell) for cell in row] if is_taken and is_allowed else row)
    content = tell("quantity.mean") if taken.is_regression else view.counts_heading
    keys = ("left", "right") if len(header) == 1 else ("one_side", "other_side")
    sides = [tell(f"column.{key}", content=content) for key in keys]
    writer.add(
        TableBlock(
            [*header, *sides, tell(f"quantity.{criterion.measure_key}")], rows, "l" * len(header) + "rrr"
        )
    )
