"""Rules and trees as Python statements."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from math import floor, inf

from ruletree.conditions import CategorySet, Condition, Interval, conjunction_text
from ruletree.export.plan import Branch, Move, figures_note
from ruletree.export.python.names import INDENT, literal, printable, variable_names
from ruletree.model.rule import Rule
from ruletree.schema import Column, Kind, number_text

_WIDTH = 84

# The template's function that reads each kind, and its result. A missing value is NaN, empty text or None.
READERS = {
    Kind.NUMBER: ("number", "float"),
    Kind.DATE: ("day", "str"),
    Kind.TIMESTAMP: ("moment", "str"),
    Kind.TEXT: ("category", "str | None"),
    Kind.CODE: ("code", "float | None"),
    Kind.BOOLEAN: ("boolean", "bool | None"),
}


def reader_name(column: Column) -> str:
    return "any_" * column.has_other + READERS[column.kind][0]


def value_literal(column: Column, encoded: float) -> str:
    if column.kind is Kind.NUMBER:
        return repr(float(encoded))  # CPython compares two floats faster than a float and an int
    if column.kind is Kind.BOOLEAN:
        return str(bool(encoded))
    shown = column.show(floor(encoded))
    return number_text(float(shown)) if column.kind is Kind.CODE else literal(shown)


class Statements:
    """A missing value in one of the `filled` columns is replaced as it is read, so its tests need not mention
    missing values."""

    def __init__(self, columns: Sequence[Column], filled: Collection[str] = ()) -> None:
        self.columns, self._filled = columns, filled
        self.variables = variable_names(column.name for column in columns)

    def read(self, column: Column, inline: bool = False) -> str:
        name = literal(column.name)
        fill = column.fill if column.name in self._filled else None
        missing = "" if fill is None else f", missing={value_literal(column, fill)}"
        call = f"{reader_name(column)}(row, {name}{missing})"
        if inline and column.kind is Kind.NUMBER and not column.missing_markers:
            call = f"v if type(v := row.get({name})) is float else {call}"
        return f"{self.variables[column.name]} = {call}"

    def flat(self, rules: Sequence[Rule]) -> Iterator[str]:
        yield from map(self.read, self.columns)
        for rule in rules:
            yield ""
            yield f"# {figures_note(rule)}"
            if rule is rules[-1] or not rule.conditions:
                if rule.conditions:
                    yield f"# All that is left: {printable(conjunction_text(rule.conditions))}"
                yield f"return RULES[{rule.id}]"
                return
            yield from self.if_all(rule.conditions)
            yield f"{INDENT}return RULES[{rule.id}]"

    def nested(self, plan: Iterable[Branch], answer: Callable[[int], str], reads: bool) -> Iterator[str]:
        """With `reads`, a column is read where it is first needed, so a row costs only its own path."""
        known: list[set[str]] = [set()]
        for move, depth, conditions, leaf in plan:
            if move is Move.CLOSE:
                known.pop()
                continue
            lines = []
            for each in conditions if reads else ():
                if not any(each.column in names for names in known):
                    known[-1].add(each.column)
                    lines.append(self.read(each.field, inline=True))
            lines += self.if_all(conditions) if conditions else []
            if move is Move.OPEN:
                known.append(set())
            else:
                lines.append(f"{INDENT * bool(conditions)}return {answer(leaf)}")
            yield from (INDENT * depth + line for line in lines)

    def if_all(self, conditions: Sequence[Condition]) -> list[str]:
        tests = [" or ".join(self._ways(each)) for each in conditions]
        if len(tests) > 1:
            tests = [
                f"({test})" if len(self._ways(each)) > 1 else test
                for test, each in zip(tests, conditions, strict=True)
            ]
        if len(line := f"if {' and '.join(tests)}:") <= _WIDTH or len(tests) == 1:
            return [line]
        return ["if (", INDENT + tests[0], *(f"{INDENT}and {test}" for test in tests[1:]), "):"]

    def _ways(self, condition: Condition) -> list[str]:
        """Tests of which one holds exactly where the condition does."""
        name = self.variables[condition.column]
        has_missing = condition.column not in self._filled
        if isinstance(condition, CategorySet):
            return _membership(condition, name, has_missing)
        is_number = condition.field.kind is Kind.NUMBER
        is_missing = f"isnan({name})" if is_number else f"not {name}"
        ways = [] if condition.holds_for_no_value else [_range(condition, name, has_missing)]
        return ways + [is_missing] * (has_missing and condition.includes_missing) or [f"{name} is None"]


def _range(interval: Interval, name: str, has_missing: bool) -> str:
    """False for a missing value. Dates are ISO 8601 text, which sorts as they do, after the empty text of a
    missing value."""
    is_number = interval.field.kind is Kind.NUMBER
    if interval.holds_for_every_value:
        return f"not isnan({name})" if is_number else f'{name} != ""'
    *lower, (sign, value) = interval.comparisons
    test = f"{name} {'==' if sign == '=' else sign} {value_literal(interval.field, value)}"
    if lower:
        sign, value = lower[0]
        return f"{value_literal(interval.field, value)} {sign.replace('>', '<')} {test}"
    return f'"" < {test}' if has_missing and not is_number and interval.low == -inf else test


def _membership(chosen: CategorySet, name: str, has_missing: bool) -> list[str]:
    negated = chosen.reads_as_exclusion
    codes = sorted(chosen.excluded_codes if negated else chosen.codes)
    values = [value_literal(chosen.field, code) for code in codes]
    if chosen.includes_other and has_missing and not chosen.includes_missing:
        if not values:
            return [f"{name} is not None"]
        values.append("None")
    if negated and not values:
        return [f"{name} not in ()"]
    if len(values) == 1:
        signs = ("is", "is not") if chosen.field.kind is Kind.BOOLEAN else ("==", "!=")
        ways = [f"{name} {signs[negated]} {values[0]}"]
    else:
        ways = [f"{name} {'not in' if negated else 'in'} {{{', '.join(values)}}}"] if values else []
    if has_missing and chosen.includes_missing and not negated:
        ways.append(f"{name} is None")
    return ways or [f"{name} in ()"]
