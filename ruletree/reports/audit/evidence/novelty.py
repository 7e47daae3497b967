"""Values that training never saw: numbers beyond its range, and new categories. No outcome is read."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import nbdtrc

from ruletree.learn.profile import unlisted_cells
from ruletree.model.fitted import Fitted
from ruletree.reports.audit.evidence.groups import shortened
from ruletree.reports.audit.evidence.information import FEWEST_ROWS_NAMED
from ruletree.reports.audit.holdout import DataPart
from ruletree.reports.statistics.shares import Share, share_of
from ruletree.schema import Column

_NOTABLE_SIDE = 0.1  # of the rows out of range, for that end of it to be mentioned


@dataclass(frozen=True)
class NovelValues:
    """The later rows of one column that lie out of range, or hold an unseen category."""

    column: Column
    share: Share
    p_value: float  # of so many, were the later rows from the same population
    examples: tuple[str, ...]  # the furthest values, or the commonest categories
    span: tuple[float, float] | None = None  # of the earlier rows


@dataclass(frozen=True)
class ValuesSeen:
    """What the earlier rows held in one column."""

    rows: float  # with a value, if the column is ordered
    span: tuple[float, float] | None = None
    single_categories: int = 0  # met only once
    unlisted: frozenset[str] = frozenset()  # categories that the model does not name


def seen_in_rows(part: DataPart, positions: Iterable[int]) -> dict[int, ValuesSeen]:
    found = {}
    for position in positions:
        column, values = part.dataset.schema.columns[position], part.dataset.values[position]
        known = values[~np.isnan(values)]
        if column.is_ordered:
            found[position] = ValuesSeen(
                len(known), (known.min().item(), known.max().item()) if len(known) else None
            )
        else:
            unlisted = Counter(unlisted_cells(part.dataset, part.cells, position)[1])
            sizes = [*np.bincount(known.astype(np.intp))[: len(column.listed_categories)], *unlisted.values()]
            found[position] = ValuesSeen(len(values), None, sizes.count(1), frozenset(unlisted))
    return found


def seen_by_model(fitted: Fitted) -> dict[int, ValuesSeen]:
    """From its profile, or else from the categories that it lists, with 0 for the rows that are not known.

    A category that the model does not name may be no new one, if it has a case for any other value.
    """
    found, profile = {}, fitted.profile
    for position in fitted.predictor.used_columns:
        column = fitted.schema.columns[position]
        if profile is None or (saved := profile.columns.get(column.name)) is None:
            if not column.is_ordered and not column.has_other:
                found[position] = ValuesSeen(0)
        elif column.is_ordered:
            found[position] = ValuesSeen(profile.rows * (1 - saved.shares[-1]), saved.span)
        elif saved.unlisted or not (column.has_other and saved.shares[-2]):
            singles = sum(
                share * profile.rows < 1.5 for share in saved.shares[: len(column.listed_categories)]
            )
            found[position] = ValuesSeen(profile.rows, None, singles, frozenset(saved.unlisted))
    return found


def knows_its_categories(fitted: Fitted, seen: Mapping[int, ValuesSeen]) -> bool:
    """Whether a new category could be told in every column that the model uses."""
    return all(at in seen or fitted.schema.columns[at].is_ordered for at in fitted.predictor.used_columns)


def novel_values(earlier: Mapping[int, ValuesSeen], later: DataPart) -> list[NovelValues]:
    """For each column that has any. `earlier` is by the columns' positions."""
    columns = later.dataset.schema.columns
    found = (
        (_out_of_range if columns[position].is_ordered else _unseen)(position, seen, later)
        for position, seen in earlier.items()
    )
    return [each for each in found if each and each.share.size]


def _out_of_range(position: int, earlier: ValuesSeen, later: DataPart) -> NovelValues | None:
    if earlier.span is None:
        return None
    column, values = later.dataset.schema.columns[position], later.dataset.values[position]
    low, high = earlier.span
    if not (outside := (values < low) | (values > high)).any():
        return None
    sides = (values < low, np.fmin), (values > high, np.fmax)
    ends = [extreme.reduce(values) for side, extreme in sides if side.sum() > _NOTABLE_SIDE * outside.sum()]
    share = share_of(outside, later.dataset.weights)
    # Of the earlier rows, only the least and the greatest would have been outside the range of the rest.
    p_value = _p_value(share.hits, 2, earlier.rows, int(np.count_nonzero(~np.isnan(values))))
    return NovelValues(column, share, p_value, tuple(map(column.show, shortened(column, ends))), earlier.span)


def _unseen(position: int, earlier: ValuesSeen, later: DataPart) -> NovelValues | None:
    rows, texts = unlisted_cells(later.dataset, later.cells, position)
    if earlier.unlisted and texts:
        is_new = np.array([text not in earlier.unlisted for text in texts])
        rows, texts = rows[is_new], [text for text in texts if text not in earlier.unlisted]
    if not texts:
        return None
    unseen = np.zeros(len(later.dataset), bool)
    unseen[rows] = True
    # Good and Turing: new categories turn up about as often as training met one only once.
    expected = 2 * earlier.single_categories + 2
    p_value = _p_value(len(rows), expected, earlier.rows, len(unseen)) if earlier.rows else 0.0
    examples = tuple(text for text, count in Counter(texts).most_common(3) if count >= FEWEST_ROWS_NAMED)
    column = later.dataset.schema.columns[position]
    return NovelValues(column, share_of(unseen, later.dataset.weights), p_value, examples)


def _p_value(later_novel: int, earlier_novel: int, earlier_rows: float, later_rows: int) -> float:
    """The negative binomial tail: so many later rows among the rarest, before so many earlier ones."""
    return float(nbdtrc(later_novel - 1, earlier_novel, earlier_rows / (earlier_rows + later_rows)))
