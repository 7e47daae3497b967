"""Reading a live model, and asking it for its own answers."""

from dataclasses import replace
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from ruletree.errors import RuleTreeError
from ruletree.importers.agreement import Answering
from ruletree.importers.catboost import CatBoostModel
from ruletree.importers.features import Unrepresentable
from ruletree.importers.foreign_tree import ForeignModel
from ruletree.importers.input_width import fits_float32_better
from ruletree.importers.inputs import Hints, InputColumns
from ruletree.importers.lightgbm import LightGBMModel
from ruletree.importers.pipelines import preprocessed
from ruletree.importers.scikit_learn import classes_of, read_estimator
from ruletree.importers.ubjson import parse_ubjson
from ruletree.importers.wrappers import unwrapped, wrapped_in
from ruletree.importers.xgboost import XGBoostModel, stated_missing
from ruletree.notices import inform

_LIBRARIES = {"sklearn": "scikit-learn", "lightgbm": "lightgbm", "xgboost": "xgboost", "catboost": "catboost"}


def read_object(whole: Any, hints: Hints) -> tuple[str, ForeignModel, InputColumns, Answering]:
    """The library's name, the model, its inputs, and the way to its own answers."""
    _, foreign, inputs, _ = read = _read(whole, hints)
    is_wide = any(each.steps and each.dtype != np.float32 for each in foreign.features)
    if is_wide and not inputs.knows_dtypes:
        narrow = _read(whole, replace(hints, options=replace(hints.options, float32=True)))
        if fits_float32_better(foreign, narrow[1]):
            inform(
                "The thresholds show that the Pipeline was fitted on 32-bit numbers, so it is read for such."
            )
            return narrow
    return read


def _read(whole: Any, hints: Hints) -> tuple[str, ForeignModel, InputColumns, Answering]:
    steps, wrappers, estimator = unwrapped(whole)
    name, library = type(estimator).__name__, _LIBRARIES.get(type(estimator).__module__.partition(".")[0])
    if library is None:
        raise Unrepresentable(f"a {name}")
    if name != "Booster" and not all(map(_is_fitted, (*steps, estimator))):
        raise RuleTreeError(f"The {name} is not fitted yet. Call its `fit` first.")
    if hints.options.rounds is not None and (library, name) != ("xgboost", "Booster"):
        raise RuleTreeError(f"The {name} knows which rounds it uses. Leave out `rounds`.")

    inputs = _inputs_of((*steps, estimator)[0], hints) if steps or library == "scikit-learn" else None
    features, sparse = preprocessed(steps, inputs) if inputs is not None else ([], False)
    saved: LightGBMModel | XGBoostModel | CatBoostModel | None = None
    if inputs is not None and library == "scikit-learn":
        foreign = read_estimator(estimator, inputs, features)
    else:
        saved = _saved_form(estimator, library, hints, sparse if steps else None)
        if inputs is None:
            features = (inputs := saved.inputs(hints)).features
        foreign = saved.read(inputs, features)
        if library == "xgboost" and sparse:
            foreign = replace(foreign, rounds_sentinel=getattr(estimator, "missing", nan) == 0)
    if name not in ("Booster", "CatBoost"):
        if len(classes_of(estimator)) != len(foreign.classes):
            objective = getattr(estimator, "objective", None)
            raise Unrepresentable(f"a {name} with the objective {objective!r}")
        foreign = replace(foreign, classes=classes_of(estimator))
    for wrapper in wrappers:
        foreign = wrapped_in(wrapper, foreign)
    answer = _answering(whole, foreign, saved)
    if isinstance(saved, XGBoostModel):
        answer = _with_known_categories(answer if steps else _as_xgboost_was_trained(answer, saved), inputs)
    return library, foreign, inputs, answer


def _is_fitted(estimator: Any) -> bool:
    if type(estimator).__module__.startswith("catboost."):
        return bool(estimator.is_fitted())
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    except (TypeError, AttributeError):  # not an estimator at all, which is refused later, by name
        pass
    return True


def _inputs_of(first: Any, hints: Hints) -> InputColumns:
    if not hasattr(first, "n_features_in_"):
        raise Unrepresentable(f"a {type(first).__name__}")
    return InputColumns(first.n_features_in_, getattr(first, "feature_names_in_", None), "x", hints)


def _saved_form(
    estimator: Any, library: str, hints: Hints, sparse: bool | None
) -> LightGBMModel | XGBoostModel | CatBoostModel:
    """`sparse` says what a Pipeline hands to the model, if there is one."""
    is_booster = type(estimator).__name__ == "Booster"
    if library == "catboost":
        return CatBoostModel.of(estimator)
    if library == "lightgbm":
        return LightGBMModel((estimator if is_booster else estimator.booster_).model_to_string())
    if callable(getattr(estimator, "objective", None)):
        raise Unrepresentable("an XGBoost model with a custom objective")
    document = parse_ubjson(bytes((estimator if is_booster else estimator.get_booster()).save_raw("ubj")))
    if is_booster:
        return XGBoostModel(document, stated_missing(hints), hints.options.rounds or "all")
    own = nan if estimator.missing is None else float(estimator.missing)
    given = stated_missing(hints) if sparse is None else 0.0 if sparse else nan
    if given == 0 and own == own != 0:
        raise Unrepresentable(f"an XGBoost model with sparse input and missing={own}")
    return XGBoostModel(document, own if own == own else given, "best", hasattr(estimator, "classes_"), True)


def _answering(model: Any, foreign: ForeignModel, saved: Any) -> Answering:
    position = {label: at for at, label in enumerate(foreign.classes)}

    def answer(given: Any) -> tuple[Any, Any]:
        name = type(model).__name__
        if name == "CatBoost":
            kind = "Probability" if position else "Exponent" if foreign.link == "exp" else "RawFormulaVal"
            return None, model.predict(given, prediction_type=kind)
        if name == "Booster" and isinstance(saved, XGBoostModel):
            found = model.inplace_predict(given, iteration_range=(0, saved.rounds_in_use))
            return (found.astype(int), None) if found.ndim == 1 and len(position) > 2 else (None, found)
        if name == "Booster" or not position:
            return None, model.predict(given)
        labels = np.array([position[label] for label in np.ravel(model.predict(given)).tolist()])
        return labels, model.predict_proba(given)

    return answer


def _with_known_categories(answer: Answering, inputs: InputColumns) -> Answering:
    """XGBoost refuses a new category, or takes it for a neighbour. Under the training types it is missing."""

    def known(given: Any) -> tuple[Any, Any]:
        if isinstance(given, pd.DataFrame):
            given = given.copy(deep=False)
            for at in inputs.pandas_categories:
                given.isetitem(at, given.iloc[:, at].astype("category").cat.set_categories(inputs.levels[at]))
        return answer(given)

    return known


def _as_xgboost_was_trained(answer: Answering, saved: XGBoostModel) -> Answering:
    def trained(given: Any) -> tuple[Any, Any]:
        if isinstance(given, pd.DataFrame) and saved.cuts_names_short:
            # XGBoost mistakes such categories for one another, and so is asked by their codes.
            columns = [each for _, each in given.items()]
            coded = [
                each.cat.codes.replace(-1, nan) if each.dtype == "category" else each for each in columns
            ]
            given = np.column_stack(coded).astype(float)
        if saved.missing == saved.missing and not hasattr(given, "tocsr"):
            is_frame = isinstance(given, pd.DataFrame)
            given = given.copy() if is_frame else np.where(given == saved.missing, nan, given)
            for name in given.select_dtypes(["number", "bool"]) if is_frame else ():
                given[name] = given[name].astype(float).mask(given[name] == saved.missing)
        return answer(given)

    return trained
