"""Which columns LightGBM's lists of categories belong to. Its file gives them in order, without names."""

from collections.abc import Collection, Sequence
from math import inf
from typing import Any

from ruletree.data.cells.base import cell_text
from ruletree.data.cells.summary import Content
from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError
from ruletree.importers.features import Feature
from ruletree.importers.inputs import InputColumns

# Each kind of evidence outweighs any amount of the next.
_STATED, _IN_TABLE, _DECLARED, _FITS = 10**12, 10**8, 10**4, 1


def columns_of_lists(
    lists: Sequence[list[Any]],
    ranges: Sequence[str],
    declared: Collection[int],
    inputs: InputColumns,
    features: Sequence[Feature],
) -> tuple[int, ...]:
    """The alignment with the most evidence, by dynamic programming. A tie is refused.

    `ranges` are the file's "feature_infos". The `declared` columns are tested as categories; an ordered
    categorical has a list and is not among them, and a column of codes is among them and has no list.
    """
    # For each number of lists placed so far: the best evidence, whether it is tied, and the columns.
    best: list[tuple[float, bool, tuple[int, ...]]] = [(0, False, ()), *[(-inf, False, ())] * len(lists)]
    for at, (seen, feature) in enumerate(zip(ranges, features, strict=True)):
        for place in reversed(range(len(lists))):
            evidence, is_tied, columns = best[place]
            if evidence > -inf and _can_hold(seen, len(lists[place])):
                evidence += _evidence(lists[place], seen, at in declared, inputs, feature)
                if evidence >= best[place + 1][0]:
                    best[place + 1] = (evidence, is_tied or evidence == best[place + 1][0], (*columns, at))
    evidence, is_tied, columns = best[-1]
    texts = {at for at, feature in enumerate(features) if inputs.holds(feature, Content.TEXT)}
    if evidence == -inf or is_tied or not texts <= set(columns):
        raise RuleTreeError(
            f"The model lists the categories of {len(lists)} column{'s' * (len(lists) > 1)}, but not which. "
            "Give the training table as `data`, or name those columns in `categories`."
        )
    return columns


def _codes_seen(seen: str) -> list[float]:
    """The least and the greatest value of a column of numbers, or the codes of a column of categories."""
    if seen.startswith("["):
        return [float(each) for each in seen.strip("[]").split(":")]
    return [float(each) for each in seen.split(":") if each.isdigit()]


def _can_hold(seen: str, count: int) -> bool:
    return all(code.is_integer() and 0 <= code < count for code in _codes_seen(seen))


def _evidence(
    levels: list[Any], seen: str, is_declared: bool, inputs: InputColumns, feature: Feature
) -> float:
    texts, evidence = {grammar.category(cell_text(level)) for level in levels}, 0
    if (stated := inputs.listed_levels(feature)) is not None:
        evidence += _STATED + len(texts & set(map(cell_text, stated)))
    elif (cells := inputs.cells(feature)) is not None and cells.known:
        held = {grammar.category(text) for text in cells.as_texts.texts} - {None}
        if cells.content is Content.NUMBER:
            held = {cell_text(grammar.number(text or "")) for text in held}
        if held <= texts or (cells.content in (Content.TEXT, Content.BOOLEAN) and held & texts):
            evidence += _IN_TABLE
        elif not held & texts and cells.content is Content.NUMBER:
            return -inf
    # Words on the wrong column are refused at the first prediction, and 0, 1, 2... are their own codes. Other
    # numbers would be misread in silence, so for them a column of just their range is as good a candidate.
    is_safe = levels == list(range(len(levels))) or any(isinstance(level, str) for level in levels)
    spans_them = _codes_seen(seen) == [0, len(levels) - 1]
    return evidence + (_DECLARED if is_declared and is_safe else _FITS * (is_declared or spans_them))
