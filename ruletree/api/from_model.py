"""`ruletree.from_model`."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

from ruletree.api.keywords import FromModelKeywords
from ruletree.api.model import Model
from ruletree.api.signatures import FROM_MODEL
from ruletree.data.io.read import read_optional_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.importers.options import ImportOptions
from ruletree.importers.run import import_model
from ruletree.options import Options
from ruletree.schema import Label


@FROM_MODEL.documents
def from_model(
    estimator: Any,
    data: Any = None,
    target: str | None = None,
    *,
    classes: Sequence[Label] | None = None,
    categories: Mapping[str, Sequence[Any]] | None = None,
    **options: Unpack[FromModelKeywords],
) -> Model:
    """Convert a scikit-learn, LightGBM, XGBoost or CatBoost model into one that gives the same answers.

    A live model is asked for its own answers, on `data` and on generated rows, and refused if they differ.

    Parameters
    ----------
    estimator
        A fitted model, or the path of LightGBM's text file, XGBoost's .ubj or .json, or CatBoost's JSON.
    data
        A DataFrame, a path or a sparse matrix. It adds support and confidence, and shows what the model
        does not hold, such as names and types.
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
    given = FROM_MODEL.parse(options)
    matrix = data if hasattr(data, "tocsr") else None
    table = read_optional_table(data if matrix is None else matrix.toarray(), given[ReadOptions])
    return Model(
        import_model(
            estimator, table, target, classes, categories, given[Options], given[ImportOptions], matrix
        )
    )
