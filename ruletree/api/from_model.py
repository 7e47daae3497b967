"""`ruletree.from_model`."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from ruletree.api.keywords import ImportKeywords
from ruletree.api.model import Model
from ruletree.api.signatures import IMPORT
from ruletree.data.io.read import read_optional_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.importers.run import import_model
from ruletree.options import Options
from ruletree.schema import Label


@IMPORT.documents
def from_model(
    estimator: Any,
    data: Any = None,
    target: str | None = None,
    *,
    classes: Sequence[Label] | None = None,
    categories: Mapping[str, Sequence[Any]] | None = None,
    **options: Unpack[ImportKeywords],
) -> Model:
    """Convert a scikit-learn, LightGBM or XGBoost model into one that gives the same answers.

    Parameters
    ----------
    estimator
        A fitted model, or the path of LightGBM's text file or XGBoost's JSON.
    data
        A DataFrame or a path. It adds support and confidence, and names what the model leaves unnamed.
    target
        The column of `data` that the model predicts.
    classes
        The labels, in the order of their codes, if the model knows them only by number.
    categories
        Likewise, the categories of each column.

    Examples
    --------
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> tree = DecisionTreeClassifier().fit([[1], [2], [8], [9]], ["low", "low", "high", "high"])
    >>> [rule.prediction for rule in ruletree.from_model(tree).rules]
    ['low', 'high']
    """
    given = IMPORT.parse(options)
    table = read_optional_table(data, given[ReadOptions])
    return Model(import_model(estimator, table, target, classes, categories, given[Options]))
