"""Monotone transforms of one column: scikit-learn's scalers, and functions such as log1p."""

import warnings
from collections.abc import Callable
from copy import copy
from math import inf
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

# The rising functions, and the least value at which each is defined.
_RISING: dict[Any, float] = {
    **dict.fromkeys((np.log, np.log2, np.log10, np.sqrt), 0.0),
    np.log1p: -1.0,
    **dict.fromkeys((np.exp, np.exp2, np.expm1, np.cbrt, np.arcsinh, np.arctan, np.tanh, np.sign), -inf),
    **dict.fromkeys((np.floor, np.ceil, np.rint, np.trunc, np.positive), -inf),
}
SCALERS = (
    "StandardScaler",
    "RobustScaler",
    "MinMaxScaler",
    "MaxAbsScaler",
    "PowerTransformer",
    "QuantileTransformer",
)


class Transform(NamedTuple):
    """`function` never falls. Below `least` it gives NaN."""

    function: Callable[[Any], Any]
    least: float = -inf


class _Traced(NDArrayOperatorsMixin):
    """Stands for a table in a user's function, and records what is done to every cell alike."""

    def __init__(self, transforms: tuple[Transform, ...] = ()) -> None:
        self.transforms = transforms

    def __array_ufunc__(self, ufunc: Any, method: str, *operands: Any, **settings: Any) -> Any:
        constants = [each for each in operands if each is not self]
        if method != "__call__" or settings or not all(isinstance(each, Real) for each in constants):
            return NotImplemented
        if ufunc in _RISING:
            return _Traced((*self.transforms, Transform(ufunc, _RISING[ufunc])))
        (constant,), is_first = constants, operands[0] is self
        is_rising: dict[Any, bool] = {
            **dict.fromkeys((np.add, np.maximum, np.minimum), True),
            np.subtract: is_first,
            np.multiply: constant > 0,
            np.divide: is_first and constant > 0,
        }
        if not is_rising.get(ufunc):
            return NotImplemented
        return _Traced((*self.transforms, Transform(lambda values: ufunc(values, constant))))

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise TypeError("the function reads its cells")

    def __bool__(self) -> bool:
        raise TypeError("the function reads its cells")

    def clip(
        self, lower: Any = None, upper: Any = None, *, min: Any = None, max: Any = None, out: Any = None
    ) -> Any:
        """As both numpy and pandas spell it."""
        traced: Any = self
        for ufunc, bound in ((np.maximum, lower), (np.maximum, min), (np.minimum, upper), (np.minimum, max)):
            traced = traced if bound is None else ufunc(traced, bound)
        return traced


def traced(function: Callable[..., Any], keywords: dict[str, Any]) -> tuple[Transform, ...] | None:
    """The rising steps that make up a FunctionTransformer's function, or None if it does anything else."""
    try:
        result = function(_Traced(), **keywords)
    except Exception:  # the user's own code, which may fail on a stand-in in any way
        return None
    return result.transforms if isinstance(result, _Traced) else None


def scaler_of_column(scaler: Any, at: int) -> Transform:
    """The library's own arithmetic, which differs between its releases and with the width of the input."""
    from sklearn import config_context

    single = _narrowed(scaler, at)
    # Box-Cox refuses a value that is not positive, so any answer will do there.
    is_box_cox = getattr(scaler, "method", "") == "box-cox"

    def scale(values: Any) -> Any:
        column = values.reshape(-1, 1).copy()
        if is_box_cox:
            column = np.maximum(column, np.finfo(column.dtype).tiny)
        with config_context(assume_finite=True, transform_output="default"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return single.transform(column).reshape(values.shape)

    return Transform(scale)


def _narrowed(scaler: Any, at: int) -> Any:
    single = copy(scaler)
    for name, value in vars(scaler).items():
        if name in ("feature_names_in_", "_sklearn_output_config"):
            delattr(single, name)
        elif name == "_scaler":
            single._scaler = _narrowed(value, at)
        elif isinstance(value, np.ndarray) and value.ndim and name != "references_":
            setattr(single, name, value[..., at : at + 1])
    single.n_features_in_ = 1
    return single


def was_fitted_on_float32(step: Any) -> bool:
    """Most steps keep the type of their input. A StandardScaler's 64-bit sums show it by their zero bits."""
    kept = (getattr(value, "dtype", value) for value in vars(step).values())
    if any(isinstance(kind, np.dtype) and kind == np.float32 for kind in kept):
        return True
    if getattr(step, "mean_", None) is None:
        return False
    means, counts = np.broadcast_arrays(step.mean_, step.n_samples_seen_)
    # Sums of whole numbers, halves or quarters are short in either type.
    telling = np.abs(means * counts * 1024 - np.rint(means * counts * 1024)) > 1e-3
    fraction, exponent = np.frexp(means * counts)
    spare = sum(
        np.ldexp(np.rint(np.ldexp(fraction, bits)), exponent - bits) / counts == means for bits in range(52)
    )
    spare = np.asarray(spare)[telling & (np.abs(means * counts) > 1e-3)]
    return bool(spare.sum() >= 14 and spare.min() >= 3)
