"""Making a model's training profile, against which new rows are monitored."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.binning import Bins, edges_of_sorted, weighted_edges
from ruletree.data.dataset import Dataset, Floats
from ruletree.data.encode import category_keys, locate
from ruletree.data.table import Table
from ruletree.learn.tables import LabelledRows
from ruletree.model.fitted import Fitted
from ruletree.model.profile import BinShares, TrainingProfile
from ruletree.schema import Column

RANGES = 10
_MOST_ROWS = 20_000  # on which a PSI's sampling error is under 0.001
_FEWEST_FETCHED = 500
_MOST_UNLISTED = 200  # more would be free text, or names


def with_profile(fitted: Fitted, rows: LabelledRows | Dataset, table: Table | None = None) -> Fitted:
    """The model with the profile of these rows, or of a sample. None if an engine may not give one.

    `table`, which the rows were read from, tells the categories that a model from elsewhere does not name.
    """
    if not isinstance(rows, Dataset):
        if rows.dataset is None and rows.most_in_memory < _FEWEST_FETCHED:
            return replace(fitted, profile=None)
        rows = rows.sample(_MOST_ROWS, 0, "A profile needs")
    profile = profile_of(fitted, rows, _MOST_ROWS)
    if profile is not None and table is not None:
        columns = dict(profile.columns)
        for at in fitted.predictor.used_columns:
            if not (column := fitted.schema.columns[at]).is_ordered:
                unlisted = sorted(set(unlisted_cells(rows, table, at)[1]))
                columns[column.name] = replace(
                    columns[column.name], unlisted=tuple(unlisted) * (len(unlisted) <= _MOST_UNLISTED)
                )
        profile = replace(profile, columns=columns)
    return replace(fitted, profile=profile)


def profile_of(fitted: Fitted, rows: Dataset, most: int | None = None) -> TrainingProfile | None:
    """Shares come from at most `most` rows, and spans from all. None if no row has any weight."""
    chosen: Any = slice(None)
    if most is not None and len(rows) > most:
        chosen = np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False, shuffle=False))
    weights = None if rows.weights is None or rows.weight_column is None else rows.weights[chosen]
    size = min(len(rows), most or len(rows))
    if not size or (weights is not None and not weights.any()):
        return None
    values, columns = np.empty((len(rows.values), size)), {}  # a predictor reads only the used columns
    for at in fitted.predictor.used_columns:
        column, values[at] = fitted.schema.columns[at], rows.values[at, chosen]
        span = _finite_span(rows.values[at]) if column.is_ordered else None
        columns[column.name] = _column_shares(column, values[at], weights, span)
    score, hits, output = None, None, score_output(fitted)
    if not fitted.predictor.has_rules and output is not None:
        score = score_shares(fitted.outputs(values)[:, output], np.ones(size) if weights is None else weights)
    elif fitted.predictor.has_rules and fitted.rule_stats is None:
        hits = _shares(np.bincount(fitted.ruled.route(values), weights, len(fitted.ruled.rule_labels)))
    if weights is not None:  # Kish's effective sample size
        size = max(1, round(weights.sum() ** 2 / (weights**2).sum()))
    return TrainingProfile(size, columns, score, hits)


def score_output(fitted: Fitted) -> int | None:
    """Which output is the score: the number, or the probability of the positive one of two classes."""
    target = fitted.schema.target
    if fitted.schema.observed is not None or len(target.classes) not in (0, 2):
        return None
    return 0 if target.is_regression else 1 if target.positive is None else target.positive


def score_shares(scores: Floats, weights: NDArray[Any]) -> BinShares:
    """In deciles. A model with ten scores or fewer has a bin for each."""
    edges = weighted_edges(scores, weights, RANGES)
    sizes = np.bincount(edges.searchsorted(scores), weights, len(edges) + 2)
    return BinShares(_shares(sizes), tuple(edges.tolist()))


def _column_shares(
    column: Column, values: Floats, weights: Floats | None, span: tuple[float, float] | None
) -> BinShares:
    if not column.is_ordered:
        count = len(column.categories)
        return BinShares(_shares(np.bincount(np.fmin(values, count).astype(np.intp), weights, count + 1)))
    ordered = np.sort(values)
    known = ordered[: ordered.searchsorted(np.nan)]
    edges = edges_of_sorted(known, RANGES)
    edges = edges[np.isfinite(edges)]
    if weights is None:
        sizes = np.diff([0, *known.searchsorted(edges, "right").tolist(), len(known), len(values)])
    else:
        sizes = np.bincount(Bins(len(edges) + 2, edges).codes(values), weights, len(edges) + 2)
    return BinShares(_shares(sizes), tuple(edges.tolist()), span)


def unlisted_cells(dataset: Dataset, table: Table, position: int) -> tuple[NDArray[np.intp], list[str]]:
    """The rows whose cell is neither one of the Schema's categories nor a missing value, and its text."""
    column, values = dataset.schema.columns[position], dataset.values[position]
    rows = np.flatnonzero(~(values < len(column.listed_categories)))
    if not len(rows):
        return rows, []
    cells = table.cells(locate(table, dataset.schema, [position])[position])
    (codes, texts), keys = cells.as_texts, category_keys(cells, column.kind)
    is_value = np.array(
        [
            key is not None and text.strip() not in column.missing_markers
            for key, text in zip(keys, texts, strict=True)
        ]
    )
    codes = codes[rows if dataset.rows is None else dataset.rows[rows]]
    return rows[is_value[codes]], [texts[code].strip() for code in codes[is_value[codes]].tolist()]


def _finite_span(values: Floats) -> tuple[float, float] | None:
    span = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    if np.isfinite(span).all():
        return span
    finite = values[np.isfinite(values)]
    return _finite_span(finite) if len(finite) else None


def _shares(sizes: NDArray[Any]) -> tuple[float, ...]:
    """Rounded, so that the file is short and does not depend on the order in which weights were added."""
    return tuple((sizes / sizes.sum()).round(11).tolist())
