"""Testing a column of a known type as it stands: the bounds and literals are written to suit it.

The answers are those of `CellReader.read`, which is the fallback for a type that does not suit the model.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import timedelta
from decimal import ROUND_FLOOR, Decimal
from functools import partial
from math import inf, nan, nextafter

from ruletree.data.parse import grammar
from ruletree.data.parse.categories import category_lookup
from ruletree.schema import EPOCH, Column, Kind, number_text
from ruletree.sql.cell_readers import truth_spellings
from ruletree.sql.column_types import NUMERIC, Stored, StoredColumn
from ruletree.sql.dialect import Dialect
from ruletree.sql.local_spellings import is_local_number
from ruletree.sql.predicates import Operand
from ruletree.sql.singles import highest_single, printed_digits

_EXACT_BELOW = 1e15  # whole numbers of this size are floats too
_PLAIN_DECIMALS = 4
_LEAST_SCALE = Decimal(1)


def typed_operand(
    dialect: Dialect, column: Column, cell: str, source: StoredColumn, cuts: Collection[float]
) -> Operand:
    operand = None
    if source.stored is Stored.BOOLEAN:
        operand = Operand(cell, truth_values=truth_values(column))
    elif column.kind is Kind.TEXT:
        operand = _text(dialect, column, cell, source)
    elif column.kind is Kind.NUMBER:
        operand = _number(dialect, column, cell, source, cuts)
    elif column.is_ordered:
        operand = _moment(dialect, column, cell, source)
    elif source.stored in NUMERIC:
        operand = _code(dialect, column, cell, source)
    if operand is None:
        instant = dialect.in_utc.format(cell) if source.stored is Stored.INSTANT else cell
        return Operand(dialect.read(column, instant, cuts))
    is_missing_as_null = column.is_ordered and bool(column.missing_markers)
    return replace(operand, nullable=source.nullable or is_missing_as_null or operand.nullable)


def truth_values(column: Column) -> tuple[float, float]:
    """What false and true are, encoded."""
    if column.kind is Kind.NUMBER:
        marked = grammar.split_markers(column.missing_markers, column.kind)[1]
        return nan if 0 in marked else 0.0, nan if 1 in marked else 1.0
    if column.kind is Kind.BOOLEAN:
        return 0.0, 1.0
    if column.is_ordered:
        return nan, nan
    listed = column.listed_categories
    if column.kind is Kind.CODE:
        codes = {float(each): code for code, each in enumerate(listed)}
        found = [codes.get(0.0), codes.get(1.0)]
    else:
        spelled = truth_spellings(listed)
        found = [category_lookup(column).code(spelled.get(word, word)) for word in ("false", "true")]
    false, true = ((len(listed) if column.has_other else nan) if code is None else code for code in found)
    return false, true


def _text(dialect: Dialect, column: Column, cell: str, source: StoredColumn) -> Operand | None:
    if source.stored in (Stored.SINGLE, Stored.DOUBLE):
        return None
    text = dialect.trimmed_text.format(cell) if source.stored is Stored.TEXT else dialect.trimmed(cell)
    key = dialect.category_key(column, dialect.exact_text.format(text))
    # In Oracle, blank text is NULL once it is trimmed.
    return Operand(
        key, nullable="" not in dialect.missing_words, blanks=tuple(dialect.blanks(column)) * column.has_other
    )


def _code(dialect: Dialect, column: Column, cell: str, source: StoredColumn) -> Operand | None:
    """A column of codes or of truth values, stored as numbers."""
    if column.has_other and not dialect.enforces_types:
        return None
    value = cell if source.stored in (Stored.INTEGER, Stored.DOUBLE) else dialect.widened(cell, source.stored)
    if column.kind is Kind.BOOLEAN:
        return Operand(value, nullable=False, literal=str)
    if any(abs(float(each)) >= _EXACT_BELOW for each in column.listed_categories):
        return None
    if column.has_other and dialect.may_be_nan(source):
        return Operand(dialect.without_nan.format(value))
    return Operand(value, nullable=False)


def _number(
    dialect: Dialect, column: Column, cell: str, source: StoredColumn, cuts: Collection[float]
) -> Operand | None:
    stored, bound = source.stored, None
    if stored is Stored.INTERVAL:
        return Operand(dialect.unless_marked_value(column, dialect.seconds_of_interval.format(cell)))
    if stored not in NUMERIC or (is_local_number(column) and not dialect.enforces_types):
        return None
    marked = grammar.split_markers(column.missing_markers, column.kind)[1]
    if stored is Stored.SINGLE:
        digits = printed_digits(dialect.single_digits, cuts)
        if any(highest_single(each, 0) != each for each in marked) or max(map(abs, cuts), default=0) > 1e38:
            return None
        bound = partial(_single_bound, dialect, digits)
    elif stored is Stored.WIDE_DECIMAL or max(map(abs, [*cuts, *marked]), default=0) >= _EXACT_BELOW:
        if not dialect.enforces_types:
            return None
        cell = cell if stored is Stored.DOUBLE else dialect.widened(cell, stored)
    elif stored is not Stored.DOUBLE:
        bound = partial(_decimal_bound, source.scale)
    value = dialect.unless_marked_value(column, cell)
    if dialect.may_be_nan(source) and dialect.nan_is_greatest is None:
        return Operand(dialect.without_nan.format(value), bound=bound)
    return Operand(value, nullable=False, may_be_nan=dialect.may_be_nan(source), bound=bound)


def _threshold(sign: str, value: float) -> tuple[str, float]:
    """The same test with <= or >."""
    is_strict = sign in ("<", ">=")
    return "<=" if sign[0] == "<" else ">", nextafter(value, -inf) if is_strict else value


def _decimal_bound(scale: int, sign: str, value: float) -> str:
    """As the rules print it. One of many digits is cut to those that the column has."""
    written = Decimal(number_text(value))
    if round(value, max(scale, _PLAIN_DECIMALS)) != value or len(written.as_tuple().digits) > 15:
        sign, threshold = _threshold(sign, value)
        written = Decimal(number_text(threshold)).quantize(_LEAST_SCALE.scaleb(-scale), ROUND_FLOOR)
    return f"{sign} {written:f}"


def _single_bound(dialect: Dialect, digits: int, sign: str, value: float) -> str:
    plain_sign, threshold = _threshold(sign, value)
    highest = highest_single(threshold, digits)
    if highest_single(value, 0) == value and highest == highest_single(threshold, 0):
        return f"{sign} {dialect.bound(value)}"
    return f"{plain_sign} {dialect.single(highest)}"


def _moment(dialect: Dialect, column: Column, cell: str, source: StoredColumn) -> Operand | None:
    if source.stored is Stored.DATE and column.kind is Kind.DATE:
        return Operand(dialect.unless_marked_value(column, cell), nullable=False)
    if source.stored not in (Stored.DATE, Stored.TIMESTAMP, Stored.INSTANT):
        return None
    if grammar.split_markers(column.missing_markers, column.kind)[1]:
        return None
    literal: Callable[[float], str] = partial(dialect.value, column)
    if source.stored is Stored.INSTANT:
        cell = dialect.comparable_instant.format(cell)
        unit = grammar.SECONDS_PER_DAY if column.kind is Kind.DATE else 1
        literal = lambda value: dialect.instant(EPOCH + timedelta(seconds=value * unit))  # noqa: E731
    return Operand(cell, nullable=False, bound=partial(_moment_bound, literal))


def _moment_bound(literal: Callable[[float], str], sign: str, value: float) -> str:
    """The column has finer times than the model's days or seconds, so each bound is where one starts."""
    return f"{'<' if sign[0] == '<' else '>='} {literal(value + (sign in ('<=', '>')))}"
