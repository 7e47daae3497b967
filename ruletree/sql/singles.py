"""32-bit floats, which stand for two numbers: the decimal that they print as, and their exact value.

A column holds 0.1 as 0.10000000149. PostgreSQL and MySQL hand it to a client as 0.1, so that is what a model
learns from, and what `predict` gets. Other engines hand over the exact value.
"""

from collections.abc import Collection
from math import inf

import numpy as np

from ruletree.schema import Column

_LARGEST = float(np.finfo(np.float32).max)


def single_as_read(value: float, digits: int) -> float:
    """The nearest 32-bit float's decimal, if that has at most `digits` digits, or else its exact value."""
    single = np.float32(min(max(value, -_LARGEST), _LARGEST))
    decimal = np.format_float_scientific(single, trim="-")
    is_printed = sum(map(str.isdigit, decimal.partition("e")[0])) <= digits
    return float(decimal) if is_printed else float(single)


def highest_single(threshold: float, digits: int) -> float:
    """The exact value of the highest 32-bit float that is read as at most `threshold`."""
    single = np.float32(single_as_read(threshold, 0))
    if single_as_read(float(single), digits) > threshold:
        with np.errstate(over="ignore"):
            single = np.nextafter(single, np.float32(-inf))
    return float(single)


def printed_digits(engine_digits: int, cuts: Collection[float]) -> int:
    """The `digits` with which to read a column that meets these thresholds. With 0, it is read exactly.

    That suits thresholds that are all 32-bit floats, for then the model has learned from exact values.
    """
    if not engine_digits or all(
        single_as_read(at := Column("").written_bound(cut)[1], 0) == at for cut in cuts
    ):
        return 0
    matters = any(highest_single(cut, engine_digits) != highest_single(cut, 0) for cut in cuts)
    return engine_digits * matters
