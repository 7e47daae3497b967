"""Conditions as SQL. Each is true exactly where the condition holds, and false or NULL elsewhere."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from math import inf

from ruletree.conditions import CategorySet, Condition, Interval
from ruletree.sql.quoting import Quoting

ALWAYS, NEVER = "1 = 1", "1 = 0"


class MissingAs(Enum):
    """What an operand makes of a missing value."""

    NULL_OR_UNKNOWN = auto()  # as `CellReader.read` leaves it: NULL, or a category that is not listed
    NULL = auto()
    FILLED = auto()  # the column's fill value


@dataclass(frozen=True)
class Operand:
    """A SQL expression that conditions test, and how a missing value appears in it.

    The other fields are for a column that is tested as it is stored.
    """

    sql: str
    missing: MissingAs = MissingAs.NULL_OR_UNKNOWN
    nullable: bool = True
    may_be_nan: bool = False
    blanks: tuple[str, ...] = ()  # literals that are missing values, though other text is a category
    truth_values: tuple[float, float] | None = None  # of a boolean: false and true, encoded
    bound: Callable[[str, float], str] | None = None  # from a sign and a value to such as "<= 2"
    literal: Callable[[int], str] | None = None  # of a category's code


def predicate(dialect: Quoting, condition: Condition, operand: Operand | str) -> str:
    """Safe to join with AND. A plain `operand` is what `CellReader.read` gave."""
    operand = Operand(operand) if isinstance(operand, str) else operand
    takes_null = condition.includes_missing and operand.missing is not MissingAs.FILLED
    if operand.truth_values is not None:
        test = _truth(dialect, condition, operand.sql, operand.truth_values)
    elif isinstance(condition, Interval):
        test = _range(dialect, condition, operand)
    else:
        test = _membership(dialect, condition, operand)
    has_no_top = isinstance(condition, Interval) and condition.high == inf and test is not NEVER
    nan_passes = test is ALWAYS or (has_no_top and dialect.nan_is_greatest)
    if takes_null:
        if test is ALWAYS:
            return ALWAYS
        others = [f"{operand.sql} IS NULL"] * operand.nullable
        others += [dialect.is_nan.format(operand.sql)] * (operand.may_be_nan and not nan_passes)
        tests = [test] * (test is not NEVER) + others
        return f"({' OR '.join(tests)})" if len(tests) > 1 else "".join(tests) or NEVER
    tests = [f"{operand.sql} IS NOT NULL"] * operand.nullable if test is ALWAYS else [test]
    tests += [dialect.is_not_nan.format(operand.sql)] * bool(operand.may_be_nan and nan_passes)
    return " AND ".join(tests) or ALWAYS


def _truth(dialect: Quoting, condition: Condition, operand: str, values: tuple[float, float]) -> str:
    passing = [
        literal for literal, value in zip(dialect.booleans, values, strict=True) if condition.holds(value)
    ]
    return f"{operand} = {passing[0]}" if len(passing) == 1 else ALWAYS if passing else NEVER


def _range(dialect: Quoting, interval: Interval, operand: Operand) -> str:
    if interval.holds_for_no_value:
        return NEVER
    if operand.bound is None:
        bounds = [f"{sign} {dialect.value(interval.field, at)}" for sign, at in interval.comparisons]
    else:
        ends = [
            (end, at)
            for sign, at in interval.comparisons
            for end in ([">=", "<="] if sign == "=" else [sign])
        ]
        bounds = [operand.bound(sign, at) for sign, at in ends]
        if len(bounds) == 2 and bounds[0] == bounds[1].replace("<=", ">="):
            bounds = [bounds[1].removeprefix("<")]
    return " AND ".join(f"{operand.sql} {bound}" for bound in bounds) or ALWAYS


def _membership(dialect: Quoting, chosen: CategorySet, operand: Operand) -> str:
    if chosen.field.has_other:
        negated = chosen.includes_other
    elif operand.missing is MissingAs.NULL_OR_UNKNOWN:
        negated = chosen.includes_missing  # the only way to let unknown categories in
    else:
        negated = chosen.reads_as_exclusion or chosen.holds_for_every_value
    codes = chosen.excluded_codes if negated else chosen.codes
    literals = list(map(operand.literal or partial(dialect.value, chosen.field), sorted(codes)))
    if negated != chosen.includes_missing:
        literals += operand.blanks
    if not literals:
        return ALWAYS if negated else NEVER
    return dialect.among(operand.sql, literals, negated)
