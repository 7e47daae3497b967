"""The columns and the target in a model file."""

import re
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ruletree import limits
from ruletree.model.serialization.validation import number, record, require, typed
from ruletree.schema import BOOLEANS, EPOCH, Column, Kind, Schema, Target

_CODE = re.compile(r"-?[0-9]{1,17}(\.[0-9]+)?(e[+-]?[0-9]{1,2}|e-[0-9]{3})?")
_UNITS = {Kind.DATE: timedelta(days=1), Kind.TIMESTAMP: timedelta(seconds=1)}
_CALENDAR = {
    kind: ((datetime.min - EPOCH) // unit, (datetime.max - EPOCH) // unit) for kind, unit in _UNITS.items()
}


def write_schema(schema: Schema) -> dict[str, Any]:
    target = {"name": schema.target.name, "classes": list(schema.target.classes)}
    return {"target": target, "columns": [_write_column(column) for column in schema.columns]}


def _write_column(column: Column) -> dict[str, Any]:
    fields: dict[str, Any] = {"name": column.name, "kind": column.kind.value}
    if not column.is_ordered:
        fields["categories"] = list(column.categories)
    if column.fill is not None:
        fields["fill"] = float(column.fill) + 0.0 if column.is_ordered else int(column.fill)
    return fields


def read_schema(document: dict[str, Any]) -> Schema:
    listed = typed(document["columns"], list, "'columns'")
    require_count(len(listed), limits.COLUMNS, "columns")
    schema = Schema(tuple(map(_read_column, listed)), _read_target(document["target"]))
    require(len(schema.positions) == len(listed), "two columns have the same name")
    return schema


def require_count(count: int, limit: int, what: str) -> None:
    require(count <= limit, f"it has {count:,} {what}, and the limit is {limit:,}")


def require_thresholds(column: Column, thresholds: ArrayLike) -> None:
    """A date's threshold must be a date with another after it. Infinity stands for no threshold."""
    if column.kind in _CALENDAR:
        first, last = _CALENDAR[column.kind]
        inside = np.isinf(thresholds) | (np.greater_equal(thresholds, first) & np.less(thresholds, last))
        require(inside.all(), f"a threshold of {column.name!r} is not a date")


def _read_target(value: Any) -> Target:
    fields = record(value, "'target'", ("name", "classes"))
    classes = typed(fields["classes"], list, "'classes'")
    require_count(len(classes), limits.CLASSES, "classes")
    for label in classes:
        if isinstance(label, str):
            typed(label, str, "a class")
        elif not isinstance(label, bool):
            number(label, "a class that is not text")
    require(len(set(classes)) == len(classes), "a class is listed twice")
    return Target(typed(fields["name"], str, "the target's name"), tuple(classes))


def _read_column(value: Any) -> Column:
    fields = record(value, "a column", ("name", "kind"), ("categories", "fill"))
    name = typed(fields["name"], str, "a column's name")
    require(fields["kind"] in list(Kind), f"the column {name!r} is of an unknown kind")
    categories = typed(fields.get("categories", []), list, f"the categories of {name!r}")
    require_count(len(categories), limits.CATEGORIES, f"categories of {name!r}")
    what = f"a category of {name!r}"
    column = Column(
        name,
        Kind(fields["kind"]),
        tuple(typed(category, str, what) for category in categories),
        number(fields["fill"], f"the fill of {name!r}") if "fill" in fields else None,
    )
    require(_categories_fit(column), f"the categories of {name!r} repeat, or do not suit its kind")
    require(_fill_fits(column), f"the fill of {name!r} is not one of its values")
    return column


def _categories_fit(column: Column) -> bool:
    categories = column.categories
    if column.kind is Kind.TEXT:
        return len(set(categories)) == len(categories)
    if column.kind is Kind.CODE:  # exports write these as numbers, without quotes
        return all(map(_CODE.fullmatch, categories)) and len(set(map(float, categories))) == len(categories)
    return categories == (BOOLEANS if column.kind is Kind.BOOLEAN else ())


def _fill_fits(column: Column) -> bool:
    if column.fill is None or column.kind is Kind.NUMBER:
        return True
    first, last = _CALENDAR.get(column.kind, (0, len(column.categories) - 1))
    return first <= column.fill <= last and column.fill % 1 == 0
