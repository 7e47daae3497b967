"""A model over its attributes' space: a piecewise constant function, its step plot, and decision regions."""

from collections.abc import Sequence
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import CategorySet, Condition, Interval
from ruletree.data.dataset import Dataset
from ruletree.document import Math, Name
from ruletree.model.ensemble import Ensemble
from ruletree.model.tree import Tree
from ruletree.render.charts.spec import Axis, Line, Plot, Points, Regions
from ruletree.reports.derivation.notation import Part, series, tex
from ruletree.reports.derivation.writer import Writer, tell
from ruletree.schema import Column, Kind

Pieces = Sequence[tuple[Sequence[Condition], float]]

_MOST_PIECES, _MOST_CONDITIONS, _MOST_CATEGORIES = 16, 3, 3
_MOST_CELLS, _MOST_CLASSES = 5_000, 7
_LARGEST_PLOTTED = 1e150
_SIGNS = {"<=": r" \le ", "<": " < ", ">": " > ", ">=": r" \ge "}


def write_geometry(writer: Writer, predictor: Tree | Ensemble, rows: Dataset | None) -> None:
    """Whichever of them the model has. `rows` are drawn too; those of a large table are not given."""
    schema, used = predictor.schema, predictor.used_columns
    if schema.target.is_regression and isinstance(predictor, Tree):
        pieces = [*zip(predictor.rule_conditions, predictor.rule_values[:, 0].tolist(), strict=True)]
        if function := piecewise(writer, pieces):
            writer.write("geometry.function")
            writer.state(tex("f(x)"), function)
    axes = tuple(range(2)) if len(schema.columns) == 2 and not schema.target.is_regression else used
    if (
        writer.style.brief
        or not used
        or any(schema.columns[column].kind is not Kind.NUMBER for column in axes)
    ):
        return
    edges = [_edges(predictor, column, rows) for column in axes]
    if np.prod([len(each) for each in edges], dtype=float) > _MOST_CELLS or not all(map(_is_drawable, edges)):
        return
    if schema.target.is_regression and len(axes) == 1:
        _plot_steps(writer, predictor, axes[0], edges[0], rows)
    elif 0 < len(schema.target.classes) <= _MOST_CLASSES and len(axes) == 2:
        _plot_regions(writer, predictor, axes, edges, rows)


def pieces_of(ensemble: Ensemble) -> Pieces:
    """Its last score, if that depends on one ordered attribute alone."""
    used = ensemble.used_columns
    if len(used) != 1 or not (field := ensemble.schema.columns[used[0]]).is_ordered or field.has_missing:
        return []
    highs = [*_thresholds(ensemble, used[0]).tolist(), inf]
    scores = ensemble.scores(_rows_at(ensemble, used, [np.array(highs)]))[:, -1].tolist()
    spans = zip([-inf, *highs], highs, scores, strict=False)
    return [((Interval(field, low, high),), score) for low, high, score in spans]


def piecewise(writer: Writer, pieces: Pieces) -> Math | None:
    """The function as cases, unless they are too many or too long to read."""
    cases = []
    for conditions, value in pieces if 1 < len(pieces) <= _MOST_PIECES else ():
        tests = [test for test in map(_formula, conditions) if test is not None]
        if not 0 < len(tests) == len(conditions) <= _MOST_CONDITIONS:
            return None
        cases.append(tex("{", writer.amount(value), "},&", series(tests, r",\ ")))
    return tex(r"\begin{cases}", series(cases, r"\\ "), r"\end{cases}") if cases else None


def _formula(test: Condition) -> Math | None:
    name = Name(test.column)
    if test.mentions_missing or test.holds_for_no_value or test.holds_for_every_value:
        return None
    if isinstance(test, CategorySet):
        if len(test.values) > _MOST_CATEGORIES:
            return None
        listed = series([*map(Name, test.values)], r",\ ")
        return (
            tex(name, " = ", listed)
            if len(test.values) == 1
            else tex(name, r" \in \lbrace ", listed, r" \rbrace ")
        )
    *lower, (sign, bound) = test.comparisons
    opening = [tex(_bound(test.field, low), _SIGNS[each.replace(">", "<")]) for each, low in lower]
    return tex(*opening, name, _SIGNS[sign], _bound(test.field, bound))


def _bound(field: Column, value: float) -> Part:
    text = field.show(value)
    return f"{{{text}}}" if field.kind is Kind.NUMBER and "e" not in text else Name(text)


def _thresholds(predictor: Tree | Ensemble, column: int) -> NDArray[np.float64]:
    found = np.concatenate(
        [tree.upper[1:][tree.column[tree.parent[1:]] == column] for tree in predictor.trees]
    )
    return np.unique(found[np.isfinite(found)])


def _edges(predictor: Tree | Ensemble, column: int, rows: Dataset | None) -> NDArray[np.float64]:
    """The thresholds, between two ends that leave a margin around them and the rows."""
    thresholds = _thresholds(predictor, column)
    values = np.append(thresholds, () if rows is None else rows.values[column])
    values = values[np.abs(values) < _LARGEST_PLOTTED]
    if not len(values):
        return values
    margin = (np.ptp(values) or abs(values[0]) or 1) * (0.25 if rows is None else 0.06)
    return np.concatenate([[values.min() - margin], thresholds, [values.max() + margin]])


def _is_drawable(edges: NDArray[np.float64]) -> bool:
    return len(edges) > 1 and bool((edges[1:] > edges[:-1]).all())


def _rows_at(
    predictor: Tree | Ensemble, columns: Sequence[int], values: Sequence[Any]
) -> NDArray[np.float64]:
    rows = np.full((len(predictor.schema.columns), values[0].size), np.nan)
    rows[list(columns)] = [each.ravel() for each in values]
    return rows


def _plot_steps(
    writer: Writer, predictor: Tree | Ensemble, column: int, edges: Any, rows: Dataset | None
) -> None:
    name, target = predictor.schema.columns[column].name, predictor.schema.target.name
    heights = predictor.outputs(_rows_at(predictor, [column], [edges]))[:, 0]
    drawn: list[Line | Points] = [Line(edges, heights, tell("geometry.model"), steps=True)]
    if rows is not None:
        drawn.append(Points(rows.values[column], rows.target, tell("data.training")))
    plot = Plot(drawn, Axis(name, (edges[0], edges[-1])), Axis(target))
    writer.chart("function", plot, tell("geometry.steps", column=name, target=target))


def _plot_regions(
    writer: Writer,
    predictor: Tree | Ensemble,
    axes: Sequence[int],
    edges: Sequence[Any],
    rows: Dataset | None,
) -> None:
    (x, y), schema = edges, predictor.schema
    corners, shape = _rows_at(predictor, axes, np.meshgrid(x[1:], y[1:])), (len(y) - 1, len(x) - 1)
    labels = predictor.labels(corners).reshape(shape)
    parts = predictor.route(corners).reshape(shape) if isinstance(predictor, Tree) else labels
    drawn: list[Points | Regions] = [Regions(x, y, labels, parts)]
    for label, name in enumerate(schema.target.classes):
        across, up = np.empty((2, 0)) if rows is None else rows.values[list(axes)][:, rows.target == label]
        drawn.append(Points(across, up, str(name)))
    names = [schema.columns[column].name for column in axes]
    plot = Plot(drawn, Axis(names[0], (x[0], x[-1])), Axis(names[1], (y[0], y[-1])), square=True)
    writer.write("geometry.regions_lead")
    writer.chart("regions", plot, tell("geometry.regions", across=names[0], up=names[1]))
