"""Encoding a table's cells as the float64 values of an existing Schema."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.cells.base import Cells, TypedCells
from ruletree.data.cells.missing_markers import without_markers
from ruletree.data.cells.summary import Content
from ruletree.data.dataset import Dataset
from ruletree.data.infer.spellings import look_alike
from ruletree.data.labels import finite_numbers, target_positions, weights_of
from ruletree.data.names import folded, match_names
from ruletree.data.parse import grammar
from ruletree.data.parse.categories import category_lookup
from ruletree.data.parse.common import Parsed
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.notices import warn
from ruletree.schema import Column, Kind, Schema, number_text
from ruletree.text import counted, listing

_SERIAL_DATE = re.compile(r"[1-7][0-9]{4}(?:[.,][0-9]+)?")


def encode(table: Table, schema: Schema, used: Sequence[int] | None = None) -> NDArray[np.float64]:
    """`values[column, row]`. Only the `used` columns (default: all) are looked for; the others are zeros."""
    values = np.zeros((len(schema.columns), len(table)))
    for position, name in locate(table, schema, used).items():
        encode_cells(table.cells(name), schema.columns[position], values[position])
    return values


def encode_apart(table: Table, schema: Schema, used: Sequence[int]) -> dict[int, NDArray[Any]]:
    """As `encode`, but each column by its position, and not copied if it holds numbers already."""
    names = locate(table, schema, used)
    return {at: _encoded(table.cells(name), schema.columns[at]) for at, name in names.items()}


def labelled(
    table: Table, schema: Schema, used: Sequence[int] | None = None, weight: str | None = None
) -> Dataset:
    """The rows that have a target, with it. `Dataset.rows` says which they are, if not all."""
    truth = schema.measured_target
    found = _matched(table, schema).get(truth.name)
    if found is None:
        raise RuleTreeError(_lacking(table, [truth.name], schema, "which holds the true answers"))
    cells = table.cells(found)
    if truth.is_regression:
        cells = read_as(cells, truth.as_number_column)
        target = _read(cells, cells.as_numbers, "numbers")
    else:
        target = target_positions(cells, truth)
    usable = ~np.isnan(target)
    if not usable.any():
        raise RuleTreeError(f"{table.source} has no row with a value for the target {found!r}.")
    if not usable.all():
        warn(f"Left out {counted(int((~usable).sum()), 'row')} of {table.source} with no {found!r}.")
    if not truth.is_regression and (unknown := target < 0).any():
        fault = f"{cells.cite(int(unknown.argmax()))}, which is not one of the model's classes"
        if not (usable := usable & ~unknown).any():
            raise RuleTreeError(f"{fault}: {listing([str(label) for label in truth.classes])}.")
        warn(f"{fault}. Left out {counted(int(unknown.sum()), 'such row')}: the figures do not count them.")
    rows = None if usable.all() else np.flatnonzero(usable)
    if rows is not None:
        table, target = table.take(rows), target[rows]
    return Dataset(
        schema,
        encode(table, schema, used),
        finite_numbers(read_as(table.cells(found), truth.as_number_column), "a target")
        if truth.is_regression
        else target.astype(np.int32),
        None if weight is None else weights_of(table.cells(table.find(weight))),
        rows,
        None if weight is None else table.find(weight),
    )


def locate(table: Table, schema: Schema, used: Sequence[int] | None = None) -> dict[int, str]:
    """The table's name for each of the `used` positions in the Schema."""
    matched = _matched(table, schema)
    wanted = {at: schema.columns[at].name for at in (range(len(schema.columns)) if used is None else used)}
    if lacking := [name for name in wanted.values() if name not in matched]:
        raise RuleTreeError(_lacking(table, lacking, schema, "which the model needs"))
    return {at: matched[name] for at, name in wanted.items()}


def _matched(table: Table, schema: Schema) -> dict[str, str]:
    names = [*schema.positions, schema.measured_target.name]
    if table.named or len(match_names(schema.positions, table.names)) == len(schema.positions):
        return match_names(names, table.names)
    if len(table.names) not in (len(names) - 1, len(names)):
        raise RuleTreeError(
            f"{table.source} has {counted(len(table.names), 'column')} without names, and the model has "
            f"{len(names) - 1}: {listing(names[:-1])}. Give the columns their names."
        )
    return dict(zip(names, table.names, strict=False))


def _lacking(table: Table, lacking: list[str], schema: Schema, why: str) -> str:
    spare = {folded(name): name for name in table.names if name not in schema.positions}
    close = get_close_matches(folded(lacking[0]), spare, n=1)
    hint = (
        f"If {spare[close[0]]!r} is {lacking[0]!r}, rename it."
        if close
        else f"It has {listing(table.names, 8)}."
    )
    return f"{table.source} has no column {listing(lacking)}, {why}. {hint}"


def encode_cells(cells: Cells, column: Column, out: NDArray[np.float64]) -> None:
    """Fill `out` with one column's values."""
    out[:] = _encoded(cells, column)


def read_as(cells: Cells, column: Column) -> Cells:
    """The cells under an ordered column's spelling, without its missing markers."""
    return without_markers(cells.spelt_as(column), column.missing_markers, column.kind)


def _encoded(cells: Cells, column: Column) -> NDArray[Any]:
    return encoded_as_read(read_as(cells, column) if column.is_ordered else cells, column)


def encoded_as_read(cells: Cells, column: Column) -> NDArray[Any]:
    """The cells as `column.kind` encodes them. The array may be the table's own, and of any numeric type."""
    if column.kind is Kind.NUMBER:
        if isinstance(cells, TypedCells) and cells.values.dtype.kind != "M":
            return cells.values
        return _read(cells, cells.as_numbers, "numbers")
    if column.is_ordered:
        seconds = _read(cells, cells.as_seconds, "dates")
        return np.floor(seconds / grammar.SECONDS_PER_DAY) if column.kind is Kind.DATE else seconds
    return _encode_categories(cells, column)


def moment_text(seconds: float) -> str:
    return Column("", Kind.TIMESTAMP).show(seconds).removesuffix(" 00:00:00")


def _read(cells: Cells, parsed: Parsed, what: str) -> NDArray[np.float64]:
    if parsed.strays is not None and parsed.strays.any():
        row, way_out = int(parsed.strays.argmax()), "Correct the cell, or empty it."
        if what == "dates" and _SERIAL_DATE.fullmatch(cells.text(row).strip()):
            way_out = "That looks like a spreadsheet's serial number of a date: format the column as dates."
        raise RuleTreeError(f"{cells.cite(row)}, but the model needs {what} there. {way_out}")
    return parsed.values


def _encode_categories(cells: Cells, column: Column) -> NDArray[np.float64]:
    keys, codes = category_codes(cells, column)
    if column.kind is Kind.TEXT and isinstance(cells, TypedCells):
        _require_zeros_kept(cells, column, keys)
    if column.has_other:
        other = len(column.categories) - 1
        unlisted = [key for key, code in zip(keys, codes, strict=True) if code == other]
        if column.kind is Kind.TEXT and (hint := look_alike(unlisted[:100], column.listed_categories)):
            warn(f"In column {cells.name!r} of {cells.row_source.name}, {hint}.")
    elif unseen := [at for at, key in enumerate(keys) if key is not None and codes[at] != codes[at]]:
        _report_unseen(cells, column, unseen, none_seen=all(code != code for code in codes))
    return cells.as_texts.spread(codes)


def category_codes(cells: Cells, column: Column) -> tuple[list[Any], list[float]]:
    """Per distinct text: its key, as `category_keys` gives it, and its encoded value."""
    keys = category_keys(cells, column.kind)
    unlisted = len(column.categories) - 1 if column.has_other else np.nan
    if column.kind is not Kind.TEXT:
        position = _category_positions(column)
        if column.missing_markers and not column.has_other:
            marked = {*column.missing_markers, *map(grammar.number, column.missing_markers)} - position.keys()
            keys = [None if key in marked else key for key in keys]
        return keys, [np.nan if key is None else position.get(key, unlisted) for key in keys]
    if column.has_other:  # SQL trims only spaces, so it cannot take a lone tab for a missing value
        trimmed = (text.strip(grammar.SPACES) for text in cells.as_texts[1])
        keys = [None if text in grammar.MISSING_MARKERS else text for text in trimmed]
    lookup = category_lookup(column)
    if lookup.markers:
        keys = [None if key is None or lookup.key(key) in lookup.markers else key for key in keys]
    codes = (np.nan if key is None else lookup.code(key) for key in keys)
    return keys, [unlisted if code is None else code for code in codes]


def _require_zeros_kept(cells: Cells, column: Column, keys: list[Any]) -> None:
    """As a number, 7 may have been "007", and a guess would go unnoticed."""
    given = set(keys)
    for name in filter(grammar.ZERO_LED_CODE.fullmatch, column.categories):
        if (name.lstrip("0") or "0") in given:
            raise RuleTreeError(
                f"Column {cells.name!r} of {cells.row_source.name} holds numbers, but the model knows codes "
                f"with leading zeros, such as {name!r}. Read the column as text, as with dtype=str."
            )


def _category_positions(column: Column) -> dict[Any, int]:
    """Each code's or boolean's position, by what `category_keys` gives for it."""
    known = (0.0, 1.0) if column.kind is Kind.BOOLEAN else map(float, column.listed_categories)
    return {key: at for at, key in enumerate(known)}


def category_keys(cells: Cells, kind: Kind) -> list[Any]:
    """Per distinct text: what is looked up among the categories, or None for a missing value."""
    codes, texts = cells.as_texts
    if kind is Kind.TEXT:
        return [grammar.category(text) for text in texts]
    keys = [(grammar.boolean if kind is Kind.BOOLEAN else grammar.number)(text) for text in texts]
    if kind is Kind.CODE and (None in keys or cells.row_source.notation.decimal != "."):
        values = np.full(len(texts), np.nan)
        values[codes] = cells.as_numbers.values
        keys = [value if value == value else key for key, value in zip(keys, values.tolist(), strict=True)]
    return [
        text if key is None else key if key == key else None for text, key in zip(texts, keys, strict=True)
    ]


def _report_unseen(cells: Cells, column: Column, unseen: list[int], none_seen: bool) -> None:
    codes, texts = cells.as_texts
    rows = np.isin(codes, unseen)
    first = int(rows.argmax())
    if none_seen and (len(unseen) > 1 or isinstance(cells, TypedCells)) and _is_wrong_type(cells, column):
        raise RuleTreeError(
            f"{cells.cite(first)}, but the model needs one of {listing(column.categories)} there."
        )
    values = list(dict.fromkeys(texts[code].strip(grammar.SPACES) for code in unseen))
    hint = look_alike(values[:100], column.categories)
    warn(
        f"Column {cells.name!r} of {cells.row_source.name} has {counted(int(rows.sum()), 'row')} with a "
        f"category that the model has not seen, taken as missing: {listing(values)}."
        + (f" {hint}." if hint else "")
    )


def _is_wrong_type(cells: Cells, column: Column) -> bool:
    if column.kind is not Kind.TEXT:
        return cells.content is not Content.NUMBER or column.kind is Kind.BOOLEAN
    numbers = ((grammar.number(name), name) for name in column.categories)
    takes_numbers = any(value is not None and number_text(value) == name for value, name in numbers)
    return cells.content in (Content.NUMBER, Content.BOOLEAN) and not takes_numbers
