"""PMML's elements and expressions, as ElementTree makes them."""

import re
from typing import Any
from xml.etree.ElementTree import Element

from ruletree.errors import RuleTreeError
from ruletree.schema import number_text

NUMBER_TYPE = {"optype": "continuous", "dataType": "double"}
TEXT_TYPE = {"optype": "categorical", "dataType": "string"}
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def text_of(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return number_text(value).replace("inf", "INF")
    if _NOT_IN_XML.search(text := str(value)):
        raise RuleTreeError(f"XML cannot hold the control character in {text!r}. Rename it, and fit again.")
    return text


def element(tag: str, *children: Element, **attributes: Any) -> Element:
    """An attribute that is None is left out."""
    made = Element(tag, {name: text_of(value) for name, value in attributes.items() if value is not None})
    made.extend(children)
    return made


def with_text(made: Element, text: Any) -> Element:
    made.text = text_of(text)
    return made


def apply(function: str, *arguments: Element | str | float) -> Element:
    """Among the arguments, text names a field."""
    return element("Apply", *map(expression, arguments), function=function)


def expression(value: Element | str | float) -> Element:
    if isinstance(value, str):
        return element("FieldRef", field=value)
    if isinstance(value, Element):
        return value
    return with_text(element("Constant", dataType="integer" if isinstance(value, int) else "double"), value)


def number_field(tag: str, name: str, value: Element | str | float, **attributes: Any) -> Element:
    return element(tag, expression(value), name=name, **NUMBER_TYPE, **attributes)


def comparison(field: str, operator: str, value: Any = None) -> Element:
    return element("SimplePredicate", field=field, operator=operator, value=value)


def combined(operator: str, predicates: list[Element]) -> Element:
    """By "and" or by "or"."""
    if len(predicates) > 1:
        return element("CompoundPredicate", *predicates, booleanOperator=operator)
    return predicates[0] if predicates else element("True" if operator == "and" else "False")
