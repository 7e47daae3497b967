"""scikit-learn estimators. Their parameters are the learning options."""

from dataclasses import field, make_dataclass
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ruletree.api.keywords import ClassifierKeywords, RegressorKeywords
from ruletree.api.model import Model
from ruletree.api.rules import Rules
from ruletree.api.signatures import CLASSIFIER, REGRESSOR
from ruletree.data.io.read import read_table
from ruletree.data.labels import find_class
from ruletree.errors import RuleTreeError
from ruletree.learn.inputs import learning_inputs
from ruletree.learn.profile import with_profile
from ruletree.learn.train import train
from ruletree.model.fitted import Fitted
from ruletree.model.predict import Method, answers
from ruletree.options import Options
from ruletree.rules.simplify import refuse_misplaced_options, simplify
from ruletree.signature import Signature
from ruletree.text import listing, unused_name

try:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        assert_all_finite,
        check_array,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ImportError as error:
    raise ImportError("The estimators need scikit-learn 1.6 or later: pip install -U scikit-learn") from error


class _CellTypeError(RuleTreeError, TypeError):
    """scikit-learn expects a TypeError here."""


def _parameters(signature: Signature) -> Any:
    """A base class whose constructor takes the options as keywords, and only stores them."""
    wanted = [(name, Any, field(default=each.default)) for name, each in signature.options.items()]
    return make_dataclass("Parameters", wanted, kw_only=True, repr=False, eq=False)


_ClassifierParameters: Any = _parameters(CLASSIFIER)
_RegressorParameters: Any = _parameters(REGRESSOR)


class _RuleTreeEstimator(BaseEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def rules_(self) -> Rules:
        """The fitted model's rules."""
        check_is_fitted(self)
        try:
            return self.model_.rules
        except RuleTreeError as error:  # scikit-learn's display reads every attribute that ends in _
            raise AttributeError(str(error)) from None

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share of the model's importance, in the order of `X`."""
        check_is_fitted(self)
        by_name = self.model_.importance
        return np.array([by_name.get(name, 0.0) for name in self._names])

    def _learn(self, X: Any, y: Any, truth: Any, sample_weight: Any, task: str) -> None:
        """`truth` is `y`, checked."""
        frame = self._frame(X, reset=True)
        check_consistent_length(frame, truth, sample_weight)
        settings = self._settings()
        name = getattr(y, "name", None)
        frame[target := unused_name("y" if name is None else str(name), frame.columns)] = truth
        if sample_weight is not None:
            weights = column_or_1d(
                check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
            )
            if weights.min() < 0 or not weights.any():
                raise RuleTreeError(
                    "sample_weight must have no negative weight, and at least one that is not zero."
                )
            frame[weight := unused_name("sample_weight", frame.columns)] = weights
            # A row without weight must not even place a threshold.
            frame, settings["weight"] = frame if weights.all() else frame[weights > 0], weight
        options = Options(**settings, target=target, task=task, objective="accuracy")
        refuse_misplaced_options(options)
        named = hasattr(self, "feature_names_in_")
        inputs = learning_inputs(read_table(frame), options, quiet=not named, find_identifiers=named)
        training = train(inputs.dataset, inputs.options, inputs.validation)
        fitted = simplify(training.fitted, inputs.dataset, inputs.options)
        self.model_ = Model(with_profile(fitted, inputs.dataset))

    def _settings(self) -> dict[str, Any]:
        """The parameters. As elsewhere in scikit-learn, a whole number in a list of columns is a position."""
        settings, names = self.get_params(deep=False), dict(enumerate(self._names))
        for each in Options.definitions().values():
            if (
                each.flag is list
                and each.name != "missing"
                and (given := settings.get(each.name)) is not None
            ):
                columns = given if pd.api.types.is_list_like(given) else [given]
                settings[each.name] = [names.get(column, column) for column in columns]
        return settings

    def _frame(self, X: Any, reset: bool) -> Any:
        """`X` under the names that the model knows, with its cells neither converted nor copied."""
        if not isinstance(X, pd.DataFrame):
            X = (
                read_table(X).frame()
                if hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns")
                else _array(X)
            )
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset:
            self._names = list(getattr(self, "feature_names_in_", (f"x{at}" for at in range(X.shape[1]))))
        frame = pd.DataFrame(X, copy=False).copy(deep=False)
        frame.columns = self._names
        return frame

    def _answers(self, method: Method, X: Any) -> NDArray[Any]:
        check_is_fitted(self, "model_")
        return answers(method, self.model_.fitted, read_table(self._frame(X, reset=False)), self.jobs)


@CLASSIFIER.documents
class RuleTreeClassifier(ClassifierMixin, _ClassifierParameters, _RuleTreeEstimator):
    """A scikit-learn classifier that takes numbers, text and missing values as they are.

    After `fit`, `model_` is a `ruletree.Model`, with its rules, SQL, Python and diagram.

    Examples
    --------
    >>> X, y = [[1], [2], [3], [7], [8], [9]], ["low", "low", "low", "high", "high", "high"]
    >>> ruletree.RuleTreeClassifier(max_depth=1).fit(X, y).predict([[0], [10]]).tolist()
    ['low', 'high']
    """

    if TYPE_CHECKING:

        def __init__(self, **options: Unpack[ClassifierKeywords]) -> None: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        labels = column_or_1d(_given(y, self), warn=True)
        if labels.dtype.kind == "f":
            assert_all_finite(labels, input_name="y")
        codes, classes = pd.factorize(labels, sort=True)
        if (codes < 0).any():
            raise RuleTreeError(
                f"y has no class (NaN or None) in row {codes.argmin() + 1}. Leave such rows out."
            )
        if classes.dtype.kind not in "biuU" and not all(isinstance(label, str) for label in classes):
            check_classification_targets(labels)
        self._learn(X, y, pd.Categorical.from_codes(codes, classes), sample_weight, "classification")
        self.classes_ = classes.astype(labels.dtype, copy=False)
        self._positions = self._find_classes(
            codes if sample_weight is None else codes[np.asarray(sample_weight).ravel() > 0]
        )
        return self

    def _find_classes(self, codes: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where each of the model's classes is in `classes_`, which also has those without weight."""
        present, learned = np.flatnonzero(np.bincount(codes)), self.model_.fitted.schema.target.classes
        if len(present) != len(learned):
            raise RuleTreeError(
                f"Of the labels {listing([str(label) for label in self.classes_[present]], 12)}, some are "
                "blank or '?', or are one label spelt in two ways. Give each class one name."
            )
        places = [find_class(label, learned) for label in self.classes_[present].tolist()]
        return present[np.argsort(places)]

    def predict(self, X: Any) -> NDArray[Any]:
        found = self._answers(Fitted.predict, X)
        return self.classes_[self._positions].take(found)

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Per row, the probability of each of `classes_`."""
        shares = self._answers(Fitted.outputs, X)
        if np.array_equal(self._positions, np.arange(len(self.classes_))):
            return shares
        placed = np.zeros((len(shares), len(self.classes_)))
        placed[:, self._positions] = shares
        return placed


@REGRESSOR.documents
class RuleTreeRegressor(RegressorMixin, _RegressorParameters, _RuleTreeEstimator):
    """A scikit-learn regressor that takes numbers, text and missing values as they are.

    After `fit`, `model_` is a `ruletree.Model`, with its rules, SQL, Python and diagram.

    Examples
    --------
    >>> X, y = [[1], [2], [8], [9]], [1.0, 2.0, 10.0, 11.0]
    >>> ruletree.RuleTreeRegressor(max_depth=1, prune="none").fit(X, y).predict([[0], [10]]).tolist()
    [1.5, 10.5]
    """

    if TYPE_CHECKING:

        def __init__(self, **options: Unpack[RegressorKeywords]) -> None: ...

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        numbers = check_array(
            column_or_1d(_given(y, self), warn=True), ensure_2d=False, dtype=float, input_name="y"
        )
        self._learn(X, y, numbers, sample_weight, "regression")
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        return self._answers(Fitted.predict, X)


def _given(y: Any, estimator: Any) -> Any:
    if y is None:
        raise RuleTreeError(f"{type(estimator).__name__} requires y to be passed, but the target y is None.")
    return y


def _array(X: Any) -> NDArray[Any]:
    array = check_array(X, dtype=None, ensure_all_finite=False, input_name="X")
    if array.dtype.kind in "US" and isinstance(X, list | tuple):  # its numbers were turned into text
        array = np.array(X, object)
    if array.dtype.kind == "O" and any(kind.__hash__ is None for kind in set(map(type, array.flat))):
        raise _CellTypeError("Each cell of the argument must be a string or a number, not a list or a dict.")
    return array
