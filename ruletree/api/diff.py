"""`ruletree.diff`."""

import os
from dataclasses import replace
from math import isfinite
from numbers import Real
from typing import TYPE_CHECKING, Any

from ruletree.api.model import Model, load
from ruletree.conditions import conjunction_text
from ruletree.data.encode import encode
from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.serialization.model_file import dumps
from ruletree.options import refuse_unknown
from ruletree.render.rules.difference import difference_text
from ruletree.rules.difference import Disagreement, Region, disagreement, with_rows

if TYPE_CHECKING:
    import pandas as pd


class Difference:
    """Where two models disagree. It is true if there is any such place; `print` it to read where."""

    def __init__(self, found: Disagreement) -> None:
        self._found = found

    @property
    def regions(self) -> tuple[Region, ...]:
        """Each has .conditions, .old, .new and, with a table, .rows."""
        return self._found.regions

    @property
    def equivalent(self) -> bool:
        """Whether the models give the same answer for every possible input."""
        return not self.regions

    def __bool__(self) -> bool:
        return not self.equivalent

    def to_text(self, lang: str = "en", most: int | None = None) -> str:
        """With `most`, only so many regions are listed."""
        return difference_text(self._found, lang, most)

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(conjunction_text(each.conditions), each.old, each.new, each.rows) for each in self.regions]
        return pd.DataFrame(rows, columns=["conditions", "old", "new", "rows"])

    def __repr__(self) -> str:
        return self.to_text(most=50).rstrip("\n")


def diff(old: Any, new: Any, data: Any = None, *, tolerance: float = 0.0, **reading: Any) -> Difference:
    """Compare two models, or saved models, on every possible input. `data` adds the rows in each region.

    Predicted numbers agree if they are no more than `tolerance` apart.
    """
    read_options = ReadOptions.take(reading)
    refuse_unknown(reading, ReadOptions)
    if not isinstance(tolerance, Real) or not isfinite(tolerance) or tolerance < 0:
        raise RuleTreeError(f"tolerance must be a number of at least 0, not {tolerance!r}.")
    before, after = _fitted(old), _fitted(new)
    if tolerance and not before.schema.target.is_regression:
        raise RuleTreeError("tolerance is for models that predict a number. These predict classes.")
    table = None if data is None else read_table(data, read_options)
    if dumps(Fitted(before.predictor)) == dumps(Fitted(after.predictor)):  # which settles ensembles too
        return Difference(Disagreement(replace(before.schema, columns=()), (), True))
    found = disagreement(before.ruled, after.ruled, float(tolerance))
    return Difference(found if table is None else with_rows(found, encode(table, found.schema)))


def _fitted(model: Any) -> Fitted:
    if not isinstance(model, Model | str | os.PathLike):
        raise RuleTreeError(
            f"Cannot compare a {type(model).__name__}. Convert it with `ruletree.from_model`."
        )
    return (model if isinstance(model, Model) else load(model)).fitted
