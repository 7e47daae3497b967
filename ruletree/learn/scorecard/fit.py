"""A scorecard from labelled rows, or from another model's answers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.conditions import Conditions, Interval
from ruletree.data.dataset import Dataset, Floats
from ruletree.errors import RuleTreeError
from ruletree.learn.monotone import monotone_directions, required_signs
from ruletree.learn.objective import row_weights
from ruletree.learn.resampling import balanced_sample, unit_weights
from ruletree.learn.scorecard import points as scaling
from ruletree.learn.scorecard.lines import WeightedRows, plainest, with_placed_thresholds
from ruletree.learn.scorecard.regression import Groups, Ridge
from ruletree.learn.scorecard.selection import Selected, Selector
from ruletree.model.cutoff import default_positive
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.scorecard import line_tree
from ruletree.notices import inform
from ruletree.options import Options
from ruletree.schema import Schema
from ruletree.text import counted

# A model's outputs, (rows, outputs), on rows given as [column, row]: the real row that each value is from.
AskOutputs = Callable[[NDArray[np.int64]], Floats]

USUAL_CONDITIONS = 12
USUAL_LONGEST = 3
_FEWEST_EVENTS, _FEW_EVENTS = 5, 30
_MOST_EVENTS_TO_TEACH = 1_000
_ROWS_TO_SEARCH, _ROWS_TO_TEACH, _ROWS_TO_PLACE = 12_000, 3_000, 100_000
_MOST_CELLS = 10_000_000


def learn_scorecard(dataset: Dataset, options: Options, ask: AskOutputs | None = None) -> Ensemble:
    """With `ask`, the card imitates that model, and `dataset.target` holds the model's answers."""
    schema, random = dataset.schema, np.random.default_rng(options.seed)
    target = schema.target
    limits.require_at_most(
        limits.SCORECARD_CLASSES,
        target.outputs,
        "A scorecard would need points for {} classes",
        "Use a tree.",
    )
    budget = options.max_conditions or max(USUAL_CONDITIONS, 2 * target.outputs)
    limits.require_at_most(
        limits.SCORECARD_CONDITIONS, budget, "max_conditions asks for {}", "Ask for fewer."
    )
    if target.outputs == 2 and target.positive is None:
        positive = default_positive(target, dataset.class_totals)
        schema = replace(schema, target=replace(target, positive=positive))
    directions = monotone_directions(schema, options)
    dataset = replace(dataset, schema=schema, weights=_weights(dataset, options))
    events = inf if ask or target.is_regression else _require_events(dataset)
    is_taught = target.outputs == 2 and events <= _MOST_EVENTS_TO_TEACH
    most = min(_ROWS_TO_TEACH if is_taught else _ROWS_TO_SEARCH, _MOST_CELLS // max(len(schema.columns), 1))
    sample, origins = balanced_sample(dataset, most, random)

    if ask is None:
        everyone, scaler = _weighted(dataset, dataset.target)
        real = _sampled(sample, everyone.weights[origins], everyone.targets[:, origins])
    else:
        assert dataset.weights is not None
        answered, scaler = _weighted(sample, ask(np.tile(origins, (len(schema.columns), 1))))
        everyone = real = _sampled(sample, dataset.weights[origins], answered.targets)
    longest = USUAL_LONGEST if options.max_depth is None else options.max_depth
    lines: list[Conditions] = []
    effects = np.empty((len(real.targets), 0))
    if schema.columns and longest:
        selector = Selector(sample, real, directions, budget, longest, random)
        if ask is not None:
            selected = selector.imitating(lambda donors: scaler.targets(ask(origins[donors])))
        else:
            selected = selector.with_teacher() if is_taught else selector.from_labels()
        lines, effects = _finished(selected, everyone, directions)
    card = _with_points(lines, effects, everyone, real, scaler)
    if not card.trees:
        inform(
            "No line tells the rows apart better than chance, so the card gives every row the same answer."
        )
    return card


def _weights(dataset: Dataset, options: Options) -> Floats:
    """Whole numbers count rows. Other weights, and the classes', add no evidence."""
    weights, given = row_weights(dataset, options), dataset.weights
    if weights is None:
        return np.ones(len(dataset))
    total = len(dataset) if given is None else np.count_nonzero(given) if (given % 1).any() else given.sum()
    return weights * (min(total, limits.ROWS) / weights.sum())


def _require_events(dataset: Dataset) -> float:
    """The rows outside the commonest class, which are the evidence that there is."""
    assert dataset.weights is not None
    target, least = dataset.schema.target, np.minimum(dataset.weights, 1)
    totals = np.bincount(dataset.target, np.where(dataset.weights % 1, np.ceil(least), dataset.weights))
    if np.count_nonzero(totals) < 2:
        raise RuleTreeError(f"{target.name!r} has only one class, so a scorecard has nothing to tell apart.")
    events = round(totals.sum() - totals.max())
    commonest = int(totals.argmax())
    which = (
        f"{target.classes[1 - commonest]!r}" if target.outputs == 2 else f"not {target.classes[commonest]!r}"
    )
    fact = f"{target.name!r} is {which} in only {counted(events, 'row')}"
    if events < _FEWEST_EVENTS:
        raise RuleTreeError(
            f"{fact}: too few positive rows to learn a scorecard from. Give it at least {_FEWEST_EVENTS}."
        )
    if events < _FEW_EVENTS:
        inform(f"{fact}. With so few, the card's lines and points are uncertain.")
    return events


class _TargetScaler:
    """From a model's outputs to the search's targets. A number is standardised."""

    def __init__(self, schema: Schema, outputs: Floats, weights: Floats) -> None:
        self._target, self.centre, self.spread = schema.target, 0.0, 1.0
        if self._target.is_regression:
            self.centre = float(np.average(outputs[:, 0], weights=weights))
            self.spread = float(np.average((outputs[:, 0] - self.centre) ** 2, weights=weights)) ** 0.5 or 1.0

    def targets(self, outputs: Floats) -> Floats:
        if self._target.positive is not None:
            return outputs.T[[self._target.positive]]
        return (outputs.T - self.centre) / self.spread


def _weighted(dataset: Dataset, answers: NDArray[Any]) -> tuple[WeightedRows, _TargetScaler]:
    """`answers` are the rows' targets, or a model's outputs."""
    target = dataset.schema.target
    weights = dataset.weights_or_ones
    if answers.ndim == 1:
        answers = answers[:, None] if target.is_regression else np.eye(target.outputs).take(answers, axis=0)
    scaler = _TargetScaler(dataset.schema, answers, weights)
    return WeightedRows(dataset.schema, dataset.values, weights, scaler.targets(answers)), scaler


def _sampled(sample: Dataset, own_weights: Floats, targets: Floats) -> WeightedRows:
    """The class that lost the fewest rows keeps its own weights, so that a sample is no more evidence."""
    weights = unit_weights(sample)
    return WeightedRows(sample.schema, sample.values, weights / (weights / own_weights).min(), targets)


def _finished(
    selected: Selected, everyone: WeightedRows, directions: Mapping[str, int]
) -> tuple[list[Conditions], Floats]:
    """The lines with exact thresholds, and their coefficients: [output, line]."""
    card, step = selected.card, len(everyone.weights) // _ROWS_TO_PLACE or 1
    binned, ridge = card.problem.rows, card.problem.ridge
    lines = list(map(binned.conditions, card.lines))
    some = WeightedRows(
        everyone.schema,
        everyone.values[:, ::step],
        everyone.weights[::step],
        everyone.targets[:, ::step] / selected.unit,
    )
    for column in binned.columns:
        if column.field.is_ordered:
            lines = with_placed_thresholds(lines, card.coefficients, column, some, ridge)
    plain = map(plainest, lines, card.coefficients[0, 1:] > 0)
    lines = [line for line in dict.fromkeys(plain) if line and not any(each.is_empty for each in line)]
    groups = (selected.rows or everyone).grouped(lines)
    if selected.rows is None:
        scaled = replace(groups, sums=groups.sums / selected.unit)
        kept = _worth_their_price(scaled, ridge, [card.problem.price * len(line) for line in lines])
        lines, groups = [lines[at] for at in kept], groups.with_lines(kept)
    return _fitted_within_signs(lines, groups, ridge, directions)


def _worth_their_price(groups: Groups, ridge: Ridge, prices: Sequence[float]) -> list[int]:
    """Backward elimination. A line may have fitted only the sample, or made up for a misplaced threshold."""
    kept = list(range(len(prices)))
    while kept:
        current = groups.with_lines(kept)
        whole = ridge.solve(current, ridge.intercepts(current), tolerance=0.01)
        scores = whole.coefficients @ current.design.T
        # Wald's statistic understates a line whose rows are all of one class, so the likelihood confirms it.
        variances = np.linalg.inv(ridge.hessians(current, ridge.response(scores)[1])).diagonal(
            axis1=1, axis2=2
        )
        surplus = (whole.coefficients**2 / variances).sum(axis=0)[1:] / 2 - np.take(prices, kept)
        for at in np.argsort(surplus, kind="stable")[: np.count_nonzero(surplus < 0)].tolist():
            rest = groups.with_lines(kept[:at] + kept[at + 1 :])
            if ridge.solve(rest, ridge.closest(rest, scores)).loss - whole.loss < prices[kept[at]]:
                del kept[at]
                break
        else:
            break
    return kept


def _fitted_within_signs(
    lines: list[Conditions], groups: Groups, ridge: Ridge, directions: Mapping[str, int]
) -> tuple[list[Conditions], Floats]:
    """A line is dropped if these rows would turn it against a monotone column."""
    while True:
        coefficients = scaling.fitted_coefficients(groups, ridge)[:, 1:]
        is_kept = [
            all(sign * coefficient > 0 for sign in required_signs(line, directions))
            for line, coefficient in zip(lines, coefficients[0], strict=True)
        ]
        if all(is_kept):
            return lines, coefficients
        lines = [line for line, kept in zip(lines, is_kept, strict=True) if kept]
        groups = groups.with_lines(np.flatnonzero(is_kept).tolist())


def _with_points(
    lines: Sequence[Conditions],
    effects: Floats,
    everyone: WeightedRows,
    real: WeightedRows,
    scaler: _TargetScaler,
) -> Ensemble:
    schema, groups = everyone.schema, everyone.grouped(lines)
    target, shares = schema.target, groups.weights @ groups.design[:, 1:] / groups.weights.sum()
    base = np.zeros(target.outputs)
    if target.is_regression:
        points, scale = scaling.number_points(effects * scaler.spread, shares, scaler.centre)
    else:
        points = scaling.class_points(effects)
        starts = scaling.starting_points(points, groups)
        if target.outputs == 2:
            scored = np.eye(2)[target.positive]
            points, scale = scored[:, None] * points, scaling.odds_scale((scored * starts).tolist())
        else:
            base, scale = starts, scaling.odds_scale(base.tolist())
    spreads = (points**2).sum(axis=0) * shares * (1 - shares)
    trees = tuple(
        line_tree(schema, _narrowest_first(lines[at], real), points[:, at] + 0.0, real.values, real.weights)
        for at in _reading_order(lines, spreads)
        if spreads[at] > 0
    )
    return Ensemble(schema, trees, base + 0.0, Link.IDENTITY if target.is_regression else Link.SOFTMAX, scale)


def _narrowest_first(line: Conditions, rows: WeightedRows) -> Conditions:
    return tuple(sorted(line, key=lambda each: rows.weights @ rows.meeting((each,))))


def _reading_order(lines: Sequence[Conditions], spreads: Floats) -> list[int]:
    """Lines on the same columns stand together, by their bounds. The group that matters most comes first."""
    keys = [tuple(each.column for each in line) for line in lines]
    totals = {
        key: sum(spread for other, spread in zip(keys, spreads, strict=True) if other == key) for key in keys
    }

    def rank(at: int) -> tuple[Any, ...]:
        first = lines[at][0]
        return -totals[keys[at]], keys[at], (first.low, first.high) if isinstance(first, Interval) else ()

    return sorted(range(len(lines)), key=rank)
