"""Conditions as SQL. Each is true exactly where the condition holds, and false or NULL elsewhere."""

from dataclasses import dataclass
from enum import Enum, auto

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
    """A SQL expression that conditions test, and how a missing value appears in it."""

    sql: str
    missing: MissingAs = MissingAs.NULL_OR_UNKNOWN


def predicate(dialect: Quoting, condition: Condition, operand: Operand | str) -> str:
    """Safe to join with AND. A plain `operand` is what `CellReader.read` gave."""
    operand = Operand(operand) if isinstance(operand, str) else operand
    takes_null = condition.includes_missing and operand.missing is not MissingAs.FILLED
    if isinstance(condition, Interval):
        test = _range(dialect, condition, operand.sql)
    else:
        test = _membership(dialect, condition, operand)
    if test is NEVER:
        return f"{operand.sql} IS NULL" if takes_null else NEVER
    if test is ALWAYS:
        return ALWAYS if takes_null else f"{operand.sql} IS NOT NULL"
    return f"({test} OR {operand.sql} IS NULL)" if takes_null else test


def _range(dialect: Quoting, interval: Interval, operand: str) -> str:
    if interval.holds_for_no_value:
        return NEVER
    tests = [f"{operand} {sign} {dialect.value(interval.field, at)}" for sign, at in interval.comparisons]
    return " AND ".join(tests) or ALWAYS


def _membership(dialect: Quoting, chosen: CategorySet, operand: Operand) -> str:
    if chosen.field.has_other:
        negated = chosen.includes_other
    elif operand.missing is MissingAs.NULL_OR_UNKNOWN:
        negated = chosen.includes_missing  # the only way to let unknown categories in
    else:
        negated = chosen.reads_as_exclusion or chosen.holds_for_every_value
    codes = chosen.excluded_codes if negated else chosen.codes
    if not codes:
        return ALWAYS if negated else NEVER
    return dialect.among(operand.sql, [dialect.value(chosen.field, code) for code in sorted(codes)], negated)
