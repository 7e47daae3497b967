"""What another library's trees see, in terms of the user's own columns."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf, isnan, nan, nextafter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.errors import RuleTreeError
from ruletree.importers.bounds import exact_bounds, to_float32, unrounded
from ruletree.importers.transforms import Transform


class Unrepresentable(RuleTreeError):
    def __init__(
        self, what: str, way_out: str = "`ruletree.surrogate` gives rules that imitate any model."
    ) -> None:
        super().__init__(f"Cannot import {what}: ruletree could not give exactly the same answers. {way_out}")


@dataclass(frozen=True, eq=False)
class Feature:
    """One input of the trees: a rising function of a column's numbers, or a code for its categories."""

    column: int
    steps: tuple[Callable[[Any], Any], ...] = ()  # from float64 to float64; none ever falls
    missing: Any = nan  # what a missing value in a column of numbers has become
    fill: Any = None  # the column's own value that replaced its missing values
    # For each level, then for a missing value, then for an unknown level.
    codes: NDArray[np.float64] | None = None
    hot: int | None = None  # one-hot: the feature is 1 where the code is this
    dtype: Any = np.float64  # in which the library holds it
    is_indicator: bool = False  # it only tells missing values from the rest
    undefined_up_to: float = -inf  # a step is undefined for the column's values up to here,
    undefined: float = nan  # and this is what they have become

    @property
    def is_raw(self) -> bool:
        return self.codes is None and not self.steps

    @property
    def outcomes(self) -> NDArray[np.float64]:
        """The feature's value for each of `codes`."""
        assert self.codes is not None
        return self.codes if self.hot is None else (self.codes == self.hot).astype(np.float64)

    def of(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """The feature at a column's numbers. Where it is undefined, its least value."""
        for step in self.steps:
            values = step(values)
        return values

    def imputed(self, value: Any) -> Feature:
        if self.codes is not None:
            return replace(self, codes=np.where(np.isnan(self.codes), value, self.codes))
        filled = replace(self, undefined=value) if self.steps and isnan(self.undefined) else self
        if self.missing == self.missing:
            return filled
        return replace(filled, missing=value, fill=value if self.is_raw else None)

    def missing_indicator(self) -> Feature:
        if self.codes is not None:
            return Feature(self.column, codes=np.isnan(self.outcomes).astype(np.float64), dtype=self.dtype)
        missing, undefined = float(self.missing != self.missing), float(isnan(self.undefined))
        return replace(
            self, steps=(np.zeros_like,), missing=missing, undefined=undefined, fill=None, is_indicator=True
        )

    def transformed(self, transform: Transform, dtype: Any) -> Feature:
        """After a transform whose input is of `dtype`. Anything but float32 is widened to float64."""
        dtype = np.float32 if dtype == np.float32 else np.float64

        def exact(values: Any) -> Any:
            return np.asarray(transform.function(np.asarray(values, np.float64).astype(dtype)), np.float64)

        if self.codes is not None:
            return Feature(self.column, codes=exact(self.outcomes), dtype=dtype)
        edge = self.undefined_up_to
        if transform.least > -inf:
            below = np.array([nextafter(transform.least, -inf)])
            edge = max(
                edge, exact_bounds(below, self.of, to_float32 if dtype == np.float32 else unrounded)[0]
            )
        if edge > self.undefined_up_to > -inf and not isnan(self.undefined):
            raise Unrepresentable("a Pipeline that takes a logarithm or a root, imputes, and takes another")
        undefined = self.undefined if edge == self.undefined_up_to else nan
        missing, undefined = exact([self.missing, undefined]).tolist()
        return replace(
            self,
            steps=(*self.steps, lambda values: exact(np.maximum(values, transform.least))),
            missing=missing,
            dtype=dtype,
            undefined_up_to=float(edge),
            undefined=undefined,
        )
