"""The target's classes, which come back as they went in, and the rows' weights."""

from collections import Counter
from collections.abc import Sequence
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.cells.base import Cells, cell_text
from ruletree.data.cells.summary import Content
from ruletree.data.infer.spellings import merge_spellings, merged_notice, told_apart
from ruletree.data.parse import grammar
from ruletree.data.parse.categories import likeness
from ruletree.errors import RuleTreeError, suggestion
from ruletree.notices import warn
from ruletree.schema import Label, Target


def classes_of(
    cells: Cells, had_missing: bool = False, spellings: str | None = None
) -> tuple[tuple[Label, ...], NDArray[np.int32]]:
    """The sorted classes of a column without missing values, and each row's position among them."""
    what = f"The target {cells.name!r} of {cells.row_source.name} has {{}} classes"
    codes, texts = cells.as_texts
    if len(texts) > limits.CLASSES:
        limits.require_at_most(limits.CLASSES, cells.distinct, what, "Group them, or name another --target.")
    keys = _keys(cells)
    merged = _merged_classes(cells, spellings)
    first_code = {key: code for code, key in reversed(list(enumerate(keys))) if key not in merged}
    keys = [merged.get(key, key) for key in keys]
    labels = _labels(cells, list(first_code.values()), had_missing)
    ordered = sorted(zip(labels, first_code, strict=True))
    position = {key: at for at, (_, key) in enumerate(ordered)}
    positions = np.array([position[key] for key in keys], np.int32)
    return tuple(label for label, _ in ordered), positions.take(codes)


def _merged_classes(cells: Cells, policy: str | None) -> dict[str, str]:
    """Each rare spelling's class. Classes that were declared, as an estimator's are, stay as they are."""
    if cells.content is not Content.TEXT or policy == "keep" or (cells.declared_categorical and not policy):
        return {}
    merged, apart = merge_spellings(cells, policy)
    if apart:
        raise RuleTreeError(
            f"The target {cells.name!r} of {cells.row_source.name} has many rows of both "
            f"{' and '.join(told_apart(*apart))}. "
            "Add --spellings merge if they are one class, or --spellings keep if they are two."
        )
    if merged:
        warn(merged_notice(cells.name, merged))
    return merged


def _keys(cells: Cells) -> list[Any]:
    """Per different text, what it stands for: "1" and "1.0" are one class among numbers."""
    codes, texts = cells.as_texts
    if cells.content is Content.BOOLEAN:
        return [grammar.boolean(text) for text in texts[:-1]]
    if cells.content is not Content.NUMBER:
        return [grammar.category(text) for text in texts[:-1]]
    keys: list[Any] = [grammar.number(text) for text in texts[:-1]]
    if None in keys or cells.row_source.notation.decimal != ".":
        values = np.empty(len(keys))
        values[codes] = cells.as_numbers.values
        return list(values)
    # Long codes differ in digits that a float does not keep.
    return [int(text) if text.strip().isdigit() else key for text, key in zip(texts, keys, strict=False)]


def _labels(cells: Cells, codes: list[int], had_missing: bool) -> list[Any]:
    """All of one type. A file's labels stay text unless a typed value prints exactly as they are written."""
    written = [cells.as_texts.texts[code].strip(grammar.SPACES) for code in codes]
    given = [cells.original(code) for code in codes]
    if not any(isinstance(label, str) for label in given):
        if all(isinstance(label, bool) for label in given):
            return given
        if not all(map(isfinite, given)):
            return written
        # pandas turns integers into floats as soon as one is missing.
        whole = all(label == int(label) for label in given) and (
            had_missing or any(type(x) is int for x in given)
        )
        return [int(label) if whole else float(label) for label in given]
    if cells.row_source.is_file:
        if cells.content is Content.BOOLEAN and set(written) <= {"False", "True"}:
            return [text == "True" for text in written]
        if cells.content is Content.NUMBER and all(map(grammar.NUMBER.fullmatch, written)):
            for kind in (int, float):
                if all(isfinite(float(text)) and str(kind(float(text))) == text for text in written):
                    return [kind(text) for text in written]
    return written


def class_positions(
    cells: Cells, classes: tuple[Label, ...], markers: Sequence[str] = ()
) -> NDArray[np.float64]:
    """Each row's position among known `classes`: NaN for a missing value, and -1 for another class."""
    texts, values = cells.as_texts.texts, set(map(grammar.number, markers)) - {None}
    if markers:
        texts = ["" if grammar.category(text) in markers else text for text in texts]
    found = zip(texts, label_positions(texts, classes), strict=True)
    return cells.as_texts.spread(
        [np.nan if at < 0 and grammar.number(text) in values else at for text, at in found]
    )


def target_positions(cells: Cells, target: Target) -> NDArray[np.float64]:
    """`class_positions`, for a model's true answers."""
    if not target.against_rest or target.positive is None:
        return class_positions(cells, target.classes, target.missing_markers)
    found = class_positions(cells, (target.classes[target.positive],), target.missing_markers)
    return np.where(found == 0, target.positive, np.where(found < 0, 1 - target.positive, np.nan))


def find_class(label: object, classes: tuple[Label, ...]) -> int:
    """The position of the class that an option names, or a refusal."""
    if (position := label_positions([cell_text(label)], classes)[0]) >= 0:
        return int(position)
    raise RuleTreeError(f"There is no class {str(label)!r}. {suggestion(str(label), map(str, classes))}")


def label_positions(texts: list[str], classes: tuple[Label, ...]) -> list[float]:
    """Classes that are all numbers, or all booleans, match any spelling of them. So does a word
    that no other class resembles."""
    names = [str(label) for label in classes]
    exact = {name: at for at, name in enumerate(names)}
    for meaning in (grammar.number, grammar.boolean):
        by_meaning = {meaning(name): at for at, name in enumerate(names)}
        if len(by_meaning) == len(names) and all(key is not None and key == key for key in by_meaning):
            break
    else:
        by_meaning = {}

    likenesses = Counter(map(likeness, names))
    alike = {
        key: at for at, key in enumerate(map(likeness, names)) if likenesses[key] == 1 and not by_meaning
    }

    def position(text: str) -> float:
        if (name := grammar.category(text)) is None or (by_meaning and grammar.is_missing(text)):
            return np.nan
        return exact.get(name, by_meaning.get(meaning(name), alike.get(likeness(name), -1)))

    return [position(text) for text in texts]


def finite_numbers(cells: Cells, role: str, least: float = -np.inf) -> NDArray[np.float64]:
    """A regression's target, or the weights."""
    values = cells.as_numbers.values
    if not (usable := np.isfinite(values) & (values >= least)).all():
        bound = f" of at least {least:g}" * isfinite(least)
        raise RuleTreeError(f"{cells.cite(int(usable.argmin()))}, but {role} must be a finite number{bound}.")
    if (huge := np.abs(values) > limits.MAGNITUDE).any():
        raise RuleTreeError(
            f"{cells.cite(int(huge.argmax()))}, but {role} can be at most {limits.MAGNITUDE:g} in size. "
            "Rescale the column."
        )
    return np.array(values)


def weights_of(cells: Cells) -> NDArray[np.float64]:
    weights = finite_numbers(cells, "a weight", least=0)
    if not weights.any():
        raise RuleTreeError(f"Every weight in column {cells.name!r} of {cells.row_source.name} is zero.")
    return weights
