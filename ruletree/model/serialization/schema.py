"""The columns and the target in a model file."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ruletree import limits
from ruletree.model.serialization.validation import number, record, require, typed
from ruletree.schema import BOOLEANS, EPOCH, OTHER_CATEGORY, Column, Kind, Schema, Target

_CODE = re.compile(r"-?[0-9]{1,17}(\.[0-9]+)?(e[+-]?[0-9]{1,2}|e-[0-9]{3})?")
_UNITS = {Kind.DATE: timedelta(days=1), Kind.TIMESTAMP: timedelta(seconds=1)}
_CALENDAR = {
    kind: ((datetime.min - EPOCH) // unit, (datetime.max - EPOCH) // unit) for kind, unit in _UNITS.items()
}
_LISTING, _DATED = (Kind.TEXT, Kind.CODE), tuple(_UNITS)
# A column's optional fields, and the kinds that may have each.
_COLUMN_FIELDS: dict[str, Collection[Kind]] = {
    "categories": list(Kind),
    "fill": list(Kind),
    "other": _LISTING,
    "missing": list(Kind),
    "ordered": _LISTING,
    "ignore_case": [Kind.TEXT],
    "aliases": [Kind.TEXT],
    "decimal": [Kind.NUMBER, Kind.CODE],
    "symbols": [Kind.NUMBER],
    "date_order": _DATED,
    "date_formats": _DATED,
    "first_year": _DATED,
}


def write_schema(schema: Schema, used: Collection[int]) -> dict[str, Any]:
    """A column that is not `used` may hold anything, such as names, so none of its values is written."""
    tested = set(used)
    columns = [each if at in tested else each.without_values() for at, each in enumerate(schema.columns)]
    observed = {} if schema.observed is None else {"observed": _write_target(schema.observed)}
    return {"target": _write_target(schema.target), **observed, "columns": list(map(_write_column, columns))}


def _write_target(target: Target) -> dict[str, Any]:
    fields: dict[str, Any] = {"name": target.name, "classes": list(target.classes)}
    if target.positive is not None:
        fields["positive"] = int(target.positive)
    if target.cutoff is not None:
        fields["cutoff"] = float(target.cutoff) + 0.0
    if target.against_rest:
        fields["against_rest"] = True
    reading = {"missing": list(target.missing_markers), "decimal": target.decimal_mark}
    return fields | {name: value for name, value in reading.items() if value}


def _write_column(column: Column) -> dict[str, Any]:
    fields: dict[str, Any] = {"name": column.name, "kind": column.kind.value}
    if not column.is_ordered:
        fields["categories"] = list(column.listed_categories)
    if column.fill is not None:
        fields["fill"] = float(column.fill) + 0.0 if column.is_ordered else int(column.fill)
    optional = {
        "other": column.has_other,
        "missing": list(column.missing_markers),
        "ordered": column.is_ordinal,
        "ignore_case": column.ignores_case,
        "aliases": dict(column.aliases),
        "decimal": column.decimal_mark,
        "symbols": column.symbols,
        "date_order": column.date_order,
        "date_formats": list(column.date_formats),
        "first_year": column.first_year,
    }
    return fields | {name: value for name, value in optional.items() if value}


def read_schema(document: dict[str, Any]) -> Schema:
    listed = typed(document["columns"], list, "'columns'")
    require_count(len(listed), limits.COLUMNS, "columns")
    schema = Schema(
        tuple(map(_read_column, listed)),
        _read_target(document["target"], "'target'"),
        _read_target(document["observed"], "'observed'") if "observed" in document else None,
    )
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


def require_values(column: Column, values: Collection[float]) -> None:
    """Each of a column's dates must be in the calendar."""
    if column.kind in _CALENDAR:
        first, last = _CALENDAR[column.kind]
        require(all(first <= each <= last for each in values), f"a value of {column.name!r} is not a date")


def _read_target(value: Any, name: str) -> Target:
    fields = record(
        value, name, ("name", "classes"), ("positive", "cutoff", "against_rest", "missing", "decimal")
    )
    classes = typed(fields["classes"], list, "'classes'")
    require_count(len(classes), limits.CLASSES, "classes")
    for label in classes:
        if isinstance(label, str):
            typed(label, str, "a class")
        elif not isinstance(label, bool | None):
            number(label, "a class that is not text")
    require(len(set(classes)) == len(classes), "a class is listed twice")
    positive = typed(fields["positive"], int, "'positive'") if "positive" in fields else None
    require(positive is None or 0 <= positive < len(classes), "the positive class does not exist")
    cutoff = number(fields["cutoff"], "'cutoff'") if "cutoff" in fields else None
    if cutoff is not None:
        require(len(classes) == 2 and positive is not None, "a cut-off needs two classes and a positive one")
        require(0 <= cutoff <= 1, "the cut-off is not between 0 and 1")
    name = typed(fields["name"], str, "the target's name")
    reading = {field: fields[field] for field in ("missing", "decimal") if field in fields}
    read = _read_column({"name": name, "kind": Kind.NUMBER.value, **reading})
    rest = typed(fields.get("against_rest", False), bool, "'against_rest'")
    require(
        not rest or (len(classes) == 2 and positive is not None),
        "'against_rest' needs a positive class of two",
    )
    return Target(name, tuple(classes), positive, cutoff, read.missing_markers, read.decimal_mark, rest)


def _read_column(value: Any) -> Column:
    fields = record(value, "a column", ("name", "kind"), _COLUMN_FIELDS)
    name = typed(fields["name"], str, "a column's name")
    require(fields["kind"] in list(Kind), f"the column {name!r} is of an unknown kind")
    kind = Kind(fields["kind"])
    for field, kinds in _COLUMN_FIELDS.items():
        require(field not in fields or kind in kinds, f"{field!r} does not suit the {kind} column {name!r}")

    def optional(field: str, json_type: type) -> Any:
        return typed(fields.get(field, json_type()), json_type, f"{field!r} of {name!r}")

    def texts(field: str, what: str) -> tuple[str, ...]:
        require_count(len(optional(field, list)), limits.CATEGORIES, f"{field} of {name!r}")
        return tuple(typed(each, str, f"{what} of {name!r}") for each in optional(field, list))

    def choice(field: str, choices: Collection[Any]) -> Any:
        require(field not in fields or fields[field] in choices, f"{field!r} of {name!r} is not valid")
        return fields.get(field)

    categories = texts("categories", "a category")
    require(OTHER_CATEGORY not in categories, f"a category of {name!r} is reserved")
    optional("first_year", int)
    column = Column(
        name,
        kind,
        categories + (OTHER_CATEGORY,) * optional("other", bool),
        number(fields["fill"], f"the fill of {name!r}") if "fill" in fields else None,
        missing_markers=texts("missing", "a missing marker"),
        is_ordinal=optional("ordered", bool),
        ignores_case=optional("ignore_case", bool),
        aliases=tuple(
            (typed(spelling, str, "an alias"), typed(code, int, "an alias's category"))
            for spelling, code in optional("aliases", dict).items()
        ),
        decimal_mark=choice("decimal", (".", ",")),
        symbols=optional("symbols", str),
        date_formats=texts("date_formats", "a date format"),
        date_order=choice("date_order", ("dmy", "mdy")),
        first_year=choice("first_year", range(datetime.min.year, datetime.max.year - 98)),
    )
    require(_categories_fit(column), f"the categories of {name!r} repeat, or do not suit its kind")
    require_count(len(column.date_formats), limits.DATE_FORMATS, f"date formats of {name!r}")
    require(_spellings_fit(column), f"a spelling in {name!r} has two meanings, or none")
    require(_fill_fits(column), f"the fill of {name!r} is not one of its values")
    return column


def _spellings_fit(column: Column) -> bool:
    """No text may name two categories, or a category and a missing value."""
    listed = column.listed_categories
    meanings: dict[str, int] = {}
    spellings = [
        *((category, code) for code, category in enumerate(listed)),
        *column.aliases,
        *((marker, -1) for marker in column.missing_markers),
    ]
    for text, code in spellings:
        key = text.lower() if column.ignores_case else text
        if meanings.setdefault(key, code) != code:
            return False
    return all(0 <= code < len(listed) for _, code in column.aliases)


def _categories_fit(column: Column) -> bool:
    categories = column.listed_categories
    if column.kind is Kind.TEXT:
        return len(set(categories)) == len(categories)
    if column.kind is Kind.CODE:  # exports write these as numbers, without quotes
        return all(map(_CODE.fullmatch, categories)) and len(set(map(float, categories))) == len(categories)
    return categories == (BOOLEANS if column.kind is Kind.BOOLEAN else ())


def _fill_fits(column: Column) -> bool:
    if column.fill is None or column.kind is Kind.NUMBER:
        return True
    first, last = _CALENDAR.get(column.kind, (0, len(column.listed_categories) - 1))
    return first <= column.fill <= last and column.fill % 1 == 0
