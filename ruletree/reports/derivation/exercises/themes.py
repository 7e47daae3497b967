"""What an exercise is about: our own subjects, or a teacher's attributes."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.io.read import read_table
from ruletree.errors import RuleTreeError
from ruletree.learn.inputs import learning_inputs
from ruletree.options import Options
from ruletree.render.i18n import Catalogue
from ruletree.reports.derivation.exercises.options import ExerciseOptions
from ruletree.schema import Kind, number_text
from ruletree.text import listing

THEMES = ("cycling", "course", "restaurant", "film")

_USUAL_ATTRIBUTES, _MOST_ATTRIBUTES = 3, 6
_MOST_VALUES, _MOST_NUMBERS = 5, 100
_RANGE = re.compile(r"(-?\d{1,9}(?:\.\d{1,6})?) *(?:\.\.|~|～) *(-?\d{1,9}(?:\.\d{1,6})?)")
_EXAMPLE = "'Sky=sunny,rainy;Wind=0..30;Play=yes,no'"


@dataclass(frozen=True)
class Variable:
    """A column. The earlier an attribute's value, the more it favours the target's first one."""

    name: str
    values: tuple[str, ...]
    is_number: bool = False


@dataclass(frozen=True)
class Theme:
    attributes: Sequence[Variable]
    target: Variable
    row_heading: str


def theme_for(wanted: ExerciseOptions, wording: Catalogue) -> Theme:
    topics, heading = wanted.topics(), wording.entries["derive.exercise.id"]
    if wanted.attributes is None:
        *attributes, target = _ours(wanted, topics, wording)
    else:
        *attributes, target = _teachers(wanted.attributes)
    count = wanted.columns or len(attributes)
    if not 2 <= count <= min(len(attributes), _MOST_ATTRIBUTES):
        raise RuleTreeError(
            f"An exercise needs 2 to {_MOST_ATTRIBUTES} attributes besides its target, and no more than "
            f"it is given. Here {count} of {len(attributes)} would be used. Change attributes or columns."
        )
    theme = Theme(attributes[:count], target, heading)
    _require_suited(theme, topics)
    return theme


def _ours(wanted: ExerciseOptions, topics: set[str], wording: Catalogue) -> list[Variable]:
    def variable(key: str) -> Variable:
        entry = wording.entries[f"derive.themes.{THEMES[wanted.seed % len(THEMES)]}.{key}"]
        name, *values = entry.split("|")
        return _variable(name, values)

    count = wanted.columns or _USUAL_ATTRIBUTES
    keys = [*(f"column{number}" for number in range(1, 6)), "measure"][:count]
    if "thresholds" in topics:
        keys[-1] = "measure"
    return [*map(variable, keys), variable("amount" if "regression" in topics else "target")]


def _teachers(given: Any) -> list[Variable]:
    if isinstance(given, Mapping):
        return [_variable(str(name), values) for name, values in given.items()]
    if not isinstance(given, str) or not re.search("[=＝]", given) or os.path.isfile(given):
        return _imitated(given)
    entries = (re.split("[=＝]", entry, maxsplit=1) for entry in re.split("[;；\n]", given) if entry.strip())
    return [_variable(name, "".join(values)) for name, *values in entries]


def _variable(name: str, given: Any) -> Variable:
    listed = re.split("[,，、]", given) if isinstance(given, str) else np.atleast_1d(given).tolist()
    name, values = name.strip(), tuple(str(each).strip() for each in listed)
    if len(values) == 1 and (ends := _RANGE.fullmatch(values[0])):
        variable = Variable(name, _numbers(Decimal(ends[1]), Decimal(ends[2])), is_number=True)
    else:
        variable = Variable(name, values)
    different = len({each.casefold() for each in variable.values})
    is_countable = variable.is_number or different <= _MOST_VALUES
    if not (name and all(values) and 2 <= different == len(variable.values) and is_countable):
        raise RuleTreeError(
            f"In attributes, {name!r} needs 2 to {_MOST_VALUES} different values, or a range. "
            f"Write them like {_EXAMPLE}."
        )
    return variable


def _numbers(first: Decimal, last: Decimal) -> tuple[str, ...]:
    """From `first` towards `last`, to as many places as they have, or else in fewer round steps."""
    step = Decimal(1).scaleb(min(int(each.as_tuple().exponent) for each in (first, last)))
    while abs(last - first) / step > _MOST_NUMBERS:
        step *= 10
    low, high = sorted((first / step, last / step))
    steps = range(int(low.to_integral_value("ROUND_CEILING")), int(high.to_integral_value("ROUND_FLOOR")) + 1)
    return tuple(number_text(float(each * step)) for each in steps)[:: 1 if first < last else -1]


def _imitated(data: Any) -> list[Variable]:
    """A table's columns, each with its values in the order in which they favour the first row's class."""
    rows = learning_inputs(read_table(data), Options(textbook=True), quiet=True).dataset
    target = rows.schema.target
    if target.is_regression:
        outcome, last = rows.target, _range_of(target.name, rows.target, falling=True)
    elif len(target.classes) == 2:
        first = int(rows.target[0])
        outcome = (rows.target == first).astype(float)
        last = _variable(target.name, [str(target.classes[each]) for each in (first, 1 - first)])
    else:
        raise RuleTreeError(
            f"A table to imitate needs two classes or a number as its target. List yours like {_EXAMPLE}."
        )
    found = []
    for column, cells in zip(rows.schema.columns, rows.values, strict=True):
        values, lift = cells[~np.isnan(cells)], (outcome - outcome.mean())[~np.isnan(cells)]
        if column.kind is Kind.NUMBER:
            found.append(_range_of(column.name, values, falling=(values - values.mean()) @ lift > 0))
        else:
            ranked = sorted(np.unique(values), key=lambda value: -lift[values == value].mean())
            found.append(_variable(column.name, [column.show(each) for each in ranked]))
    return [*found, last]


def _range_of(name: str, values: NDArray[Any], falling: bool) -> Variable:
    ends = [np.format_float_positional(each, 6, trim="-") for each in (values.min(), values.max())]
    rising = _variable(name, "..".join(ends))
    return replace(rising, values=rising.values[::-1]) if falling else rising


def _require_suited(theme: Theme, topics: set[str]) -> None:
    names = [theme.row_heading, *(each.name for each in (*theme.attributes, theme.target))]
    folded = [name.casefold() for name in names]
    if twice := [name for name in names if folded.count(name.casefold()) > 1]:
        raise RuleTreeError(f"In attributes, the name {listing(twice[:1])} is taken already. Choose another.")
    if "thresholds" in topics and not any(each.is_number for each in theme.attributes):
        raise RuleTreeError("Thresholds need an attribute that is a number. Give one a range: 'Wind=0..30'.")
    if "regression" in topics and not theme.target.is_number:
        raise RuleTreeError("A regression needs a target that is a number. Give it a range: 'Mark=95..40'.")
    if "adaboost" in topics and (theme.target.is_number or len(theme.target.values) != 2):
        raise RuleTreeError("An exercise on AdaBoost needs a target of two classes.")
