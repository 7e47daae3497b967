"""`ruletree.diff`."""

from typing import TYPE_CHECKING, Any, Unpack

from ruletree.api.keywords import DiffKeywords
from ruletree.api.model import Model, fitted_of
from ruletree.api.signatures import DIFF
from ruletree.conditions import conjunction_text
from ruletree.data.io.read import read_optional_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.files import FilePath
from ruletree.options import DiffOptions
from ruletree.render.rules.difference import difference_text
from ruletree.rules.difference import Region
from ruletree.rules.model_comparison import ModelComparison, compare_models
from ruletree.rules.shared_columns import ReadingDifference
from ruletree.rules.swap_sets import SwapSets

if TYPE_CHECKING:
    import pandas as pd


class Difference:
    """Where two models disagree. It is true unless they are proved equivalent; `print` it to read where."""

    def __init__(self, comparison: ModelComparison) -> None:
        self.comparison = comparison

    @property
    def regions(self) -> tuple[Region, ...]:
        """Each has .conditions, .old, .new and, with a table, .rows and .event_rate. Ensembles have none."""
        return () if self.comparison.found is None else self.comparison.found.regions

    @property
    def readings(self) -> list[ReadingDifference]:
        """Where the models read a column differently, each with .column, .aspect, .old and .new."""
        return [] if self.comparison.found is None else self.comparison.found.readings

    @property
    def swap_sets(self) -> SwapSets | None:
        """With true outcomes: .old_only, .new_only, .both and .neither, each with .rows and .event_rate."""
        return None if self.comparison.rows is None else self.comparison.rows.swap_sets

    @property
    def changed_rows(self) -> "pd.DataFrame | None":
        """With a table: the `old` and `new` answer of each row where they differ, by its position from 0."""
        import pandas as pd

        if (rows := self.comparison.rows) is None:
            return None
        return pd.DataFrame({"old": rows.old, "new": rows.new})[rows.is_changed]

    @property
    def equivalent(self) -> bool:
        """Whether the models are proved to give the same answer for every possible input."""
        return self.comparison.is_equivalent

    def __bool__(self) -> bool:
        return not self.equivalent

    def to_text(self, lang: str = "en", most: int | None = None) -> str:
        """Where the models disagree, in words.

        Parameters
        ----------
        lang
            "en" or "zh".
        most
            List only so many regions.
        """
        return difference_text(self.comparison, lang, most)

    def to_frame(self) -> "pd.DataFrame":
        """A row per region."""
        import pandas as pd

        names = ["old", "new", "rows", *(["events", "event_rate"] if self.swap_sets else [])]
        rows = [
            [conjunction_text(each.conditions), *(getattr(each, name) for name in names)]
            for each in self.regions
        ]
        return pd.DataFrame(rows, columns=["conditions", *names])

    def __repr__(self) -> str:
        return self.to_text(most=50).rstrip("\n")


@DIFF.documents
def diff(
    old: Model | FilePath,
    new: Model | FilePath,
    data: Any = None,
    *,
    tolerance: float = 0.0,
    **options: Unpack[DiffKeywords],
) -> Difference:
    """Compare two models on every possible input, and on a table. Ensembles are compared on the table alone.

    Parameters
    ----------
    old, new
        Models, or the paths of saved ones.
    data
        A DataFrame or a path, whose rows are counted in each region where they disagree. True outcomes in
        it give the swap sets: the rows that one model flags and the other does not, with their event rates.
    tolerance
        Predicted numbers agree if they are no more than this apart.

    Examples
    --------
    >>> tree = ruletree.fit("examples/tennis.csv", algorithm="id3")
    >>> ruletree.diff(tree, tree.simplify("exact")).equivalent
    True
    """
    given = DIFF.parse(options)
    before, after = fitted_of(old), fitted_of(new)
    table = read_optional_table(data, given[ReadOptions], before.used_names or after.used_names)
    return Difference(compare_models(before, after, table, tolerance, given[DiffOptions]))
