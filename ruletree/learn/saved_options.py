"""The options that a model records, in a form that JSON holds."""

from collections.abc import Iterable, Mapping
from math import isfinite
from typing import Any

import numpy as np

from ruletree.options import Options


def saved_options(options: Options) -> dict[str, Any]:
    return {name: _plain(value) for name, value in options.given(lambda each: each.saved).items()}


def _plain(value: Any) -> Any:
    """An option's value as JSON holds it, and as Options takes it again."""
    if isinstance(value, Mapping):
        return {
            ":".join(map(str, key)) if isinstance(key, tuple) else str(key): _plain(each)
            for key, each in value.items()
        }
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int) or (isinstance(value, float) and isfinite(value)):
        return value
    return list(map(_plain, value)) if isinstance(value, Iterable) else str(value)
