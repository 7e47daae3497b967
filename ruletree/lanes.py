"""SIMD for kernels: eight numbers, one to a lane, that an operation takes at once.

Interpreted, lanes are a numpy array. Compiled, they are an LLVM vector (see `lane_lowering`), which any
processor runs at its own width. They take `+ - * /`, `& | << >>` and comparisons, with lanes or with a number
of their own kind. Write `a = a + b`, since `+=` would change an array that another name may share.
"""

from typing import Any

import numpy as np

LANES = 8


def padded(size: int) -> int:
    """Room for `size` elements and for lanes that start at any of them."""
    return (size // LANES + 2) * LANES


def load(array: Any, start: int) -> Any:
    """Eight elements of a flat array of 64-bit numbers. All of them must exist."""
    return array[start : start + LANES].reshape(LANES).copy()


def store(array: Any, start: int, lanes: Any) -> None:
    array[start : start + LANES] = lanes


def splat(number: Any) -> Any:
    """The number in every lane."""
    return np.array([number] * LANES)


def lane_numbers() -> Any:
    return np.arange(LANES)


def lane(lanes: Any, number: int) -> Any:
    return lanes.item(number)


def select(mask: Any, chosen: Any, otherwise: Any) -> Any:
    return np.where(mask, chosen, otherwise)


def permuted(lanes: Any, numbers: Any) -> Any:
    """Quick only where the `numbers` are constants."""
    return lanes[numbers]


def compressed(lanes: Any, mask: Any) -> Any:
    """Of integers: those where `mask` is true, and then zeros."""
    return np.append(lanes[mask], np.zeros(LANES, lanes.dtype))[:LANES]


def compresses_quickly() -> bool:
    """Whether the processor has an instruction for `compressed`. Without one, a plain loop is quicker."""
    return False


def mask_bits(mask: Any) -> int:
    """A bit for each lane that is true; lane 0 is the lowest."""
    return np.packbits(mask, bitorder="little").item()


def as_floats(lanes: Any) -> Any:
    return lanes.astype(np.float64)


def maximum(one: Any, other: Any) -> Any:
    return np.maximum(one, other)


def largest(lanes: Any) -> Any:
    return max(lanes.tolist())


def total(lanes: Any) -> Any:
    return sum(lanes.tolist())


def running_sum(lanes: Any) -> Any:
    return lanes.cumsum()


def log2(lanes: Any) -> Any:
    """Of positive numbers."""
    return np.log2(lanes)
