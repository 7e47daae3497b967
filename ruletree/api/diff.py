"""`ruletree.diff`."""

import os
from typing import TYPE_CHECKING, Any, Unpack

from ruletree.api.keywords import ReadKeywords
from ruletree.api.model import Model, load
from ruletree.api.signatures import READ
from ruletree.conditions import conjunction_text
from ruletree.data.io.read import read_optional_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.errors import RuleTreeError
from ruletree.files import FilePath
from ruletree.model.fitted import Fitted
from ruletree.render.rules.difference import difference_text
from ruletree.rules.difference import Disagreement, Region, model_disagreement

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
        """A row per region."""
        import pandas as pd

        rows = [(conjunction_text(each.conditions), each.old, each.new, each.rows) for each in self.regions]
        return pd.DataFrame(rows, columns=["conditions", "old", "new", "rows"])

    def __repr__(self) -> str:
        return self.to_text(most=50).rstrip("\n")


@READ.documents
def diff(
    old: Model | FilePath,
    new: Model | FilePath,
    data: Any = None,
    *,
    tolerance: float = 0.0,
    **reading: Unpack[ReadKeywords],
) -> Difference:
    """Compare two models on every possible input.

    Parameters
    ----------
    old, new
        Models, or the paths of saved ones.
    data
        A DataFrame or a path, whose rows are counted in each region where they disagree.
    tolerance
        Predicted numbers agree if they are no more than this apart.

    Examples
    --------
    >>> tree = ruletree.fit("examples/tennis.csv", algorithm="id3")
    >>> ruletree.diff(tree, tree.simplify("exact")).equivalent
    True
    """
    table = read_optional_table(data, READ.parse(reading)[ReadOptions])
    return Difference(model_disagreement(_fitted(old), _fitted(new), table, tolerance))


def _fitted(model: Any) -> Fitted:
    if not isinstance(model, Model | str | os.PathLike):
        raise RuleTreeError(
            f"Cannot compare a {type(model).__name__}. Convert it with `ruletree.from_model`."
        )
    return (model if isinstance(model, Model) else load(model)).fitted
