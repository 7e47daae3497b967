"""How PMML reads a model's columns, and its conditions as predicates."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree.ElementTree import Element

from ruletree.conditions import CategorySet, Condition, Interval
from ruletree.data.parse import grammar
from ruletree.data.parse.categories import category_lookup
from ruletree.export.pmml.elements import (
    NUMBER_TYPE,
    TEXT_TYPE,
    apply,
    combined,
    comparison,
    element,
    number_field,
    text_of,
    with_text,
)
from ruletree.model.fitted import Fitted
from ruletree.schema import Column, Kind
from ruletree.text import unused_name

_NUMERIC = (Kind.NUMBER, Kind.CODE)  # any other kind comes as text
_LABEL_TYPES = {bool: "boolean", int: "integer", float: "double"}
_DAY = r"^(\d{4})-(\d\d)-(\d\d)"
# From ISO 8601 to its digits, which rise as time does. Not every reader has PMML's own types for dates.
_TO_DIGITS = {
    Kind.DATE: [(_DAY + "([T ].*)?$", "$1$2$3")],
    Kind.TIMESTAMP: [
        (r"^(.{10})$", "$1 00:00"),
        (r"^(.{16})$", "$1:00"),
        (_DAY + r"[T ](\d\d):(\d\d):(\d\d)(\.\d+)?(Z|\+00:00)?$", "$1$2$3$4$5$6"),
    ],
}
_OPERATORS = {"<": "lessThan", "<=": "lessOrEqual", "=": "equal", ">=": "greaterOrEqual", ">": "greaterThan"}
# Readers differ on how an Array escapes a quote, and on what it does to white space.
_FIT_FOR_AN_ARRAY = re.compile(r'[^\s"\\]+( [^\s"\\]+)*')


class Fields:
    """The inputs and the target, and free names for whatever is computed from them."""

    def __init__(self, fitted: Fitted) -> None:
        self.target = fitted.schema.target
        self.columns = fitted.predictor.used_fields
        self._taken = {*fitted.schema.positions, self.target.name}
        self._tested = {column.name: column.name for column in self.columns}
        self.derived = [self._derived(each) for each in self.columns if each.kind not in _NUMERIC]
        self._spellings = {each.name: _spellings(each) for each in self.columns if not each.is_ordered}
        types = {type(label) for label in self.target.classes if label is not None} or {float}
        self.answer_type = {
            "optype": "continuous" if self.target.is_regression else "categorical",
            "dataType": _LABEL_TYPES.get(types.pop(), "string") if len(types) == 1 else "string",
        }

    def new_name(self, wanted: str) -> str:
        name = unused_name(wanted, self._taken)
        self._taken.add(name)
        return name

    def _derived(self, column: Column) -> Element:
        suffix = "digits" if column.is_ordered else "text"
        name = self._tested[column.name] = self.new_name(f"{column.name}_{suffix}")
        text = apply("trimBlanks", column.name)
        for parts in _TO_DIGITS.get(column.kind, ()):
            constants = (with_text(element("Constant", dataType="string"), each) for each in parts)
            text = apply("replace", text, *constants)
        text = apply("lowercase", text) if column.ignores_case or column.kind is Kind.BOOLEAN else text
        # JPMML's functions of text refuse a missing value.
        text = apply("if", apply("isNotMissing", column.name), text)
        if column.is_ordered:
            return number_field("DerivedField", name, text)
        return element("DerivedField", text, name=name, **TEXT_TYPE)

    def dictionary(self) -> Element:
        """No input lists its categories, since PMML would refuse any other."""
        fields = [
            element(
                "DataField",
                *(element("Value", value=each, property="missing") for each in _missing_words(column)),
                name=column.name,
                **(NUMBER_TYPE if column.kind in _NUMERIC else TEXT_TYPE),
            )
            for column in self.columns
        ]
        labels = (element("Value", value=label) for label in self.target.classes if label is not None)
        fields.append(element("DataField", *labels, name=self.target.name, **self.answer_type))
        return element("DataDictionary", *fields, numberOfFields=len(fields))

    def mining_schema(self, names: Iterable[str] | None = None, has_target: bool = False) -> Element:
        """By default, of every input."""
        names = [column.name for column in self.columns] if names is None else names
        fields = [element("MiningField", name=name) for name in names]
        target = [element("MiningField", name=self.target.name, usageType="target")] * has_target
        return element("MiningSchema", *target, *fields)

    def predicate(self, conditions: Sequence[Condition]) -> Element:
        """A comparison with a missing value is unknown, which no model here takes for true."""
        return combined(
            "and",
            [self._range(each) if isinstance(each, Interval) else self._set(each) for each in conditions],
        )

    def _range(self, interval: Interval) -> Element:
        column, name = interval.field, self._tested[interval.column]
        markers = grammar.split_markers(column.missing_markers, column.kind)[1]
        if interval.holds_for_no_value:
            ways = []
        else:
            tests = [
                comparison(name, _OPERATORS[sign], _as_tested(column, value))
                for sign, value in interval.comparisons
            ]
            if not interval.includes_missing:
                tests += [
                    comparison(name, "notEqual", _as_tested(column, each))
                    for each in markers
                    if interval.holds(each)
                ]
            ways = [combined("and", tests or [comparison(name, "isNotMissing")])]
        if interval.includes_missing:
            ways += [comparison(name, "isMissing")]
            ways += [
                comparison(name, "equal", _as_tested(column, each))
                for each in markers
                if not interval.holds(each)
            ]
        return combined("or", ways)

    def _set(self, chosen: CategorySet) -> Element:
        """If a value that is not listed passes, the test lists those that fail."""
        column, name = chosen.field, self._tested[chosen.column]
        is_negated = chosen.includes_other if column.has_other else chosen.includes_missing
        passing = {*chosen.codes, *[None] * chosen.includes_missing}
        values = [
            each
            for code, spelt in self._spellings[column.name].items()
            if (code in passing) != is_negated
            for each in spelt
        ]
        listed = [
            each
            for each in values
            if (isinstance(each, str) and _FIT_FOR_AN_ARRAY.fullmatch(each)) or type(each) is float
        ]
        in_array = set(listed if len(listed) > 1 else ())
        tests = [
            comparison(name, "notEqual" if is_negated else "equal", each)
            for each in values
            if each not in in_array
        ]
        if in_array:
            is_text = column.kind is not Kind.CODE
            array = element("Array", n=len(listed), type="string" if is_text else "real")
            array = with_text(array, " ".join(f'"{each}"' if is_text else text_of(each) for each in listed))
            operator = "isNotIn" if is_negated else "isIn"
            tests.append(element("SimpleSetPredicate", array, field=name, booleanOperator=operator))
        ways = [combined("and", tests or [comparison(name, "isNotMissing")])] if is_negated else tests
        return combined("or", ways + [comparison(name, "isMissing")] * chosen.includes_missing)


def _missing_words(column: Column) -> list[str]:
    """Of a date. A category's are among its spellings, and a number comes as one."""
    if column.kind not in _TO_DIGITS:
        return []
    return [*grammar.MISSING_MARKERS, *grammar.split_markers(column.missing_markers, column.kind)[0]]


def _as_tested(column: Column, value: float) -> float:
    return float(value if column.kind is Kind.NUMBER else re.sub(r"\D", "", column.show(value)))


def _spellings(column: Column) -> dict[int | None, list[Any]]:
    """What the tested field holds for each listed category, and under None for a missing value."""
    found: dict[int | None, list[Any]] = defaultdict(list)
    if column.kind is Kind.BOOLEAN:
        return {0: ["false", "0", "0.0"], 1: ["true", "1", "1.0"]}
    if column.kind is Kind.CODE:
        return {code: [float(each)] for code, each in enumerate(column.listed_categories)}
    lookup = category_lookup(column)
    missing = (*grammar.MISSING_MARKERS, *sorted(lookup.markers)) if column.has_other else ()
    for key, code in (*lookup.codes.items(), *((each, None) for each in missing)):
        # Lowering a whole word gives a final sigma, which our keys have not.
        forms = (key.lower(), key.upper().lower()) if column.ignores_case else (key,)
        found[code] += [each for each in dict.fromkeys(forms) if each == key or lookup.key(each) == key]
    return found
