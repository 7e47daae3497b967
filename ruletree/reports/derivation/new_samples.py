"""The new samples that a derivation is asked to classify, read from whatever form they were given in."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.encode import encode
from ruletree.data.io.read import read_table
from ruletree.data.names import find_name, match_names
from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError
from ruletree.schema import Schema
from ruletree.text import counted, listing

_MOST_SAMPLES = 20
_COMMAS = "[,，、;；]"


@dataclass(frozen=True, eq=False)
class NewSample:
    texts: Mapping[str, str]  # by attribute, as given; a missing value has no entry
    values: NDArray[np.float64]  # encoded


def read_samples(given: Any, schema: Schema) -> list[NewSample]:
    """From "a=1,b=x", the bare values "1,x", a mapping or a table; or from a list of these."""
    names = [column.name for column in schema.columns]
    several = [] if given is None else given if isinstance(given, list | tuple) else [given]
    records = [record for each in several for record in _records(each, names)]
    if len(records) > _MOST_SAMPLES:
        raise RuleTreeError(f"classify works out at most {_MOST_SAMPLES} samples. For more, use predict.")
    known = [{name: text for name, text in each.items() if not grammar.is_missing(text)} for each in records]
    if not known:
        return []
    values = encode(read_table({name: [each.get(name) for each in known] for name in names}), schema, None)
    return [NewSample(texts, row) for texts, row in zip(known, values.T, strict=True)]


def _records(given: Any, names: Sequence[str]) -> list[dict[str, str]]:
    if isinstance(given, int | float) or (isinstance(given, str) and not os.path.isfile(given)):
        return [_typed(str(given), names)]
    table = read_table(given, expected_names=names)
    found = match_names(names, table.names)
    if isinstance(given, Mapping) or not found:  # a file may also hold an id and the class
        found = {find_name(name, names, "What is learned from"): name for name in table.names}
    columns = {name: table.texts(own) for name, own in found.items()}
    return [
        {name: (texts[row] or "").strip() for name, texts in columns.items()} for row in range(len(table))
    ]


def _typed(text: str, names: Sequence[str]) -> dict[str, str]:
    text = text.replace("＝", "=")
    if "=" in text and not re.match(rf"(?:.*{_COMMAS})?\s*[<>]=", text):  # "<=30" is a value
        pairs = (part.partition("=") for part in re.split(rf"{_COMMAS}(?=[^,，、;；]+=)", text))
        return {
            find_name(name.strip(), names, "What is learned from"): value.strip() for name, _, value in pairs
        }
    values = [each.strip() for each in re.split(_COMMAS, text)]
    if len(values) != len(names):
        raise RuleTreeError(
            f"classify has {counted(len(values), 'value')} in {text!r}, which is no file, and the attributes "
            f"are {listing(names, 12)}. Give a value for each, or name them, as in '{names[0]}=...'."
        )
    return dict(zip(names, values, strict=True))
