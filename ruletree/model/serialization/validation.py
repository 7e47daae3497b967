"""The JSON under a model file: text to values within limits, and values held to their types."""

import json
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from math import isfinite
from typing import Any, NoReturn

from ruletree import limits
from ruletree.errors import RuleTreeError

# Parsed JSON takes many times the memory of its text, so values are counted before it is parsed.
MOST_VALUES = 20_000_000
MOST_NESTING = 32

_TYPE_NAMES = {dict: "an object", list: "a list", str: "text", int: "a whole number", bool: "true or false"}


class ModelFormatError(RuleTreeError):
    """What is wrong inside a file, as a clause. Whoever opened the file adds its name and the way out."""


def require(holds: object, fault: str) -> None:
    if not holds:
        raise ModelFormatError(fault)


def require_readable_size(text: str, source: str) -> None:
    """Refuse what is too large to parse."""
    way_out = "Use fewer or shallower trees."
    limits.require_at_most(limits.MODEL_BYTES, len(text), f"{source} has {{}} characters", way_out)
    if len(text) > MOST_VALUES:
        values = text.count(",") + text.count("[") + text.count("{")
        limits.require_at_most(MOST_VALUES, values, f"{source} has about {{}} JSON values", way_out)


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)


def parse(text: str, constant: Callable[[str], Any] = _refuse_constant) -> Any:
    """`constant` reads NaN and Infinity, which are not JSON."""
    try:
        return json.loads(text, parse_constant=constant)
    except json.JSONDecodeError as error:
        raise ModelFormatError(f"its JSON breaks off or goes wrong at line {error.lineno}") from None
    except RecursionError:
        raise ModelFormatError(f"it nests more than {MOST_NESTING} deep") from None
    except ValueError:
        raise ModelFormatError("it holds something that is not a JSON number") from None


def typed(value: Any, kind: type, name: str) -> Any:
    """`value`, which must be of exactly this JSON type."""
    require(type(value) is kind, f"{name} must be {_TYPE_NAMES[kind]}")
    if kind is str and not value.isascii():
        require(value == value.encode(errors="replace").decode(), f"{name} is not valid Unicode")
    return value


def number(value: Any, name: str) -> float:
    is_float = type(value) is float and isfinite(value)
    require(is_float or (type(value) is int and abs(value) < 1e308), f"{name} must be a finite number")
    return float(value)


def numbers(value: Any, name: str) -> tuple[float, ...]:
    return tuple(number(each, f"an entry of {name}") for each in typed(value, list, name))


def is_rising(values: Sequence[float]) -> bool:
    return all(lower < upper for lower, upper in pairwise(values))


def record(value: Any, name: str, needed: Collection[str], optional: Collection[str] = ()) -> dict[str, Any]:
    """An object with all of the `needed` keys, and no others but the `optional` ones."""
    for key in typed(value, dict, name):
        if key not in needed and key not in optional:
            raise ModelFormatError(f"{name} has the unknown field {key[:40]!r}")
    for key in needed:
        if key not in value:
            raise ModelFormatError(f"{name} has no field {key!r}")
    return value


def require_plain(value: Any, name: str) -> None:
    """Free-form JSON must be shallow, and fit to be written again."""
    level = [value]
    for _ in range(MOST_NESTING):
        below: list[Any] = []
        for each in level:
            if isinstance(each, dict | list):
                below += [*each, *each.values()] if isinstance(each, dict) else each
            elif isinstance(each, str):
                typed(each, str, name)
            elif isinstance(each, float):
                number(each, f"a number in {name}")
        level = below
    require(not level, f"{name} nests more than {MOST_NESTING} deep")


def laid_out(document: dict[str, Any]) -> str:
    """JSON with a line for each column, array, rule or tree, so that two versions can be compared."""
    compact = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
    pieces: list[str] = []
    for key, value in document.items():
        pieces.append(f"{',' if pieces else '{'}\n  {compact(key)}: ")
        if isinstance(value, dict) and value:
            lines = [f"{compact(name)}: {compact(each)}" for name, each in value.items()]
            pieces += ["{\n    ", ",\n    ".join(lines), "\n  }"]
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            pieces += ["[\n    ", ",\n    ".join(map(compact, value)), "\n  ]"]
        else:
            pieces.append(compact(value))
    return "".join([*pieces, "\n}\n"])
