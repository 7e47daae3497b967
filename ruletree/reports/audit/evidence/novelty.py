"""Values that training never saw: numbers beyond its range, and new categories. No outcome is read."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.special import nbdtrc

from ruletree.data.encode import category_keys, locate
from ruletree.reports.audit.evidence.information import FEWEST_ROWS_NAMED
from ruletree.reports.audit.holdout import DataPart
from ruletree.reports.audit.metrics import Share, share_of
from ruletree.schema import Column


@dataclass(frozen=True)
class NovelValues:
    """The later rows of one column that lie out of range, or hold an unseen category."""

    column: Column
    share: Share
    p_value: float  # of so many, were the later rows from the same population
    examples: tuple[str, ...]  # the furthest values, or the commonest categories
    span: tuple[float, float] | None = None  # of the earlier rows


def novel_values(earlier: DataPart | None, later: DataPart) -> list[NovelValues]:
    """For each column that has any. With no earlier rows, categories are compared with the model's own."""
    found = []
    for position, column in enumerate(later.dataset.schema.columns):
        if column.name in later.absent or (earlier and column.name in earlier.absent):
            continue
        if not column.is_ordered:
            found.append(_unseen(position, earlier, later))
        elif earlier:
            found.append(_out_of_range(position, earlier, later))
    return [each for each in found if each]


def _out_of_range(position: int, earlier: DataPart, later: DataPart) -> NovelValues | None:
    column = later.dataset.schema.columns[position]
    before, after = earlier.dataset.values[position], later.dataset.values[position]
    low, high = float(np.fmin.reduce(before)), float(np.fmax.reduce(before))
    if not (outside := (after < low) | (after > high)).any():
        return None
    ends = [each for each in (np.fmin.reduce(after), np.fmax.reduce(after)) if not low <= each <= high]
    sizes = (int(np.count_nonzero(~np.isnan(each))) for each in (before, after))
    share = share_of(outside, later.dataset.weights)
    # Of the earlier rows, only the least and the greatest would have been outside the range of the rest.
    return NovelValues(
        column, share, _p_value(share.hits, 2, *sizes), tuple(map(column.show, ends)), (low, high)
    )


def _unseen(position: int, earlier: DataPart | None, later: DataPart) -> NovelValues | None:
    rows, texts = _unlisted(position, later)
    if earlier and texts:
        known = set(_unlisted(position, earlier)[1])
        is_new = np.array([text not in known for text in texts])
        rows, texts = rows[is_new], [text for text in texts if text not in known]
    if not texts:
        return None
    unseen = np.zeros(len(later.dataset), bool)
    unseen[rows] = True
    p_value = 0.0
    if earlier:
        # Good and Turing: new categories turn up about as often as training met one only once.
        codes = earlier.dataset.values[position]
        once = int((np.bincount(codes[~np.isnan(codes)].astype(np.intp)) == 1).sum())
        p_value = _p_value(len(rows), 2 * once + 2, len(codes), len(unseen))
    examples = tuple(text for text, count in Counter(texts).most_common(3) if count >= FEWEST_ROWS_NAMED)
    column = later.dataset.schema.columns[position]
    return NovelValues(column, share_of(unseen, later.dataset.weights), p_value, examples)


def _unlisted(position: int, part: DataPart) -> tuple[np.ndarray, list[str]]:
    """The rows whose cell is neither one of the Schema's categories nor a missing value, and its text."""
    dataset = part.dataset
    column, values = dataset.schema.columns[position], dataset.values[position]
    rows = np.flatnonzero(~(values < len(column.listed_categories)))
    if not len(rows):
        return rows, []
    cells = part.cells.cells(locate(part.cells, dataset.schema, [position])[position])
    (codes, texts), keys = cells.as_texts, category_keys(cells, column.kind)
    is_value = np.array(
        [
            key is not None and text.strip() not in column.missing_markers
            for key, text in zip(keys, texts, strict=True)
        ]
    )
    codes = codes[rows if dataset.rows is None else dataset.rows[rows]]
    return rows[is_value[codes]], [texts[code].strip() for code in codes[is_value[codes]].tolist()]


def _p_value(later_novel: int, earlier_novel: int, earlier_rows: int, later_rows: int) -> float:
    """The negative binomial tail: so many later rows among the rarest, before so many earlier ones."""
    return float(nbdtrc(later_novel - 1, earlier_novel, earlier_rows / (earlier_rows + later_rows)))
