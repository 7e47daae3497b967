"""Finding the reader for a model: a live object, or the text of a file."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import nan
from typing import Any

import numpy as np

from ruletree.errors import RuleTreeError
from ruletree.files import FilePath
from ruletree.importers.features import Hints, InputColumns, Unrepresentable
from ruletree.importers.foreign_tree import ForeignModel
from ruletree.importers.lightgbm import LightGBMModel
from ruletree.importers.pipelines import Preprocessing, kind_of
from ruletree.importers.scikit_learn import classes_of, read_estimator
from ruletree.importers.xgboost import XGBoostModel
from ruletree.model.serialization.model_file import FORMAT, read_model_text
from ruletree.model.serialization.validation import ModelFormatError, require_readable_size

_MODEL_START = re.compile(r"\s*(\{|\[\s*\{|tree\s*\n)")
_MALFORMED = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)


@contextmanager
def naming_damage(source: str) -> Iterator[None]:
    """A file may be wrong in any field. What is read from it is checked again as our trees are built."""
    try:
        with np.errstate(all="ignore"):
            yield
    except ModelFormatError as fault:
        raise RuleTreeError(f"Cannot import {source}: {fault}.") from None
    except RuleTreeError:
        raise
    except _MALFORMED as error:
        raise RuleTreeError(
            f"Cannot import {source}: it is damaged, or comes from a version that ruletree does not know "
            f"({ascii(error)[:80]}). Save it again from its library."
        ) from error


def is_saved_model(path: FilePath) -> bool:
    """Whether a file begins as a library's model does, in text or binary, and not as written rules can."""
    if not os.path.isfile(path):  # a pipe can be read only once
        return not str(path).lower().endswith((".sql", ".csv", ".rules"))
    with open(path, "rb") as file:
        start = file.read(4096)
    text = start.decode(json.detect_encoding(start), "replace")
    return _MODEL_START.match(text) is not None or "\0" in text or start.startswith(b"\x80")


def read_file(path: FilePath, hints: Hints) -> tuple[str, ForeignModel, InputColumns]:
    """The library's name, the model and its inputs."""
    way_out = (
        "Give LightGBM's text file, or XGBoost's JSON (save_model with a name that ends in .json). "
        "For scikit-learn, call ruletree.from_model(estimator) in Python."
    )
    text = read_model_text(path, way_out)
    require_readable_size(text, str(path))
    model: LightGBMModel | XGBoostModel
    if text.startswith("tree") and "max_feature_idx=" in text:
        library, model = "lightgbm", LightGBMModel(text)
    elif text.lstrip().startswith("{") and '"learner"' in text:
        library, model = "xgboost", XGBoostModel(text)
    elif FORMAT in text:
        raise RuleTreeError(f"{path} is a ruletree model already. Every command takes it as it is.")
    else:
        raise RuleTreeError(f"{path} is not a model that ruletree can import. {way_out}")
    inputs = model.inputs(hints)
    return library, model.read(inputs, inputs.features), inputs


def read_object(estimator: Any, hints: Hints) -> tuple[str, ForeignModel, InputColumns]:
    """As `read_file`, for a fitted estimator, a Pipeline or search that ends in one, or a Booster."""
    steps: list[Any] = []
    while kind_of(estimator) == "Pipeline" or hasattr(estimator, "best_estimator_"):
        *earlier, (_, estimator) = getattr(estimator, "steps", None) or [("", estimator.best_estimator_)]
        steps += [step for _, step in earlier if step is not None and not isinstance(step, str)]
    library = type(estimator).__module__.partition(".")[0]
    is_booster = type(estimator).__name__ == "Booster"
    if library not in ("sklearn", "lightgbm", "xgboost"):
        raise Unrepresentable(f"a {type(estimator).__name__}")
    if not is_booster and not all(map(_is_fitted, (*steps, estimator))):
        raise RuleTreeError(f"The {type(estimator).__name__} is not fitted yet. Call its `fit` first.")

    inputs = _inputs_of((*steps, estimator)[0], hints) if steps or library == "sklearn" else None
    if inputs is None:
        model = _saved_form(estimator, library, is_booster, sparse=False)
        inputs = model.inputs(hints)
        foreign = model.read(inputs, inputs.features)
    else:
        preprocessing, features = Preprocessing(inputs), inputs.features
        for step in steps:
            features = preprocessing.through(step, features)
        if library == "sklearn":
            return "scikit-learn", read_estimator(estimator, inputs, features), inputs
        foreign = _saved_form(estimator, library, is_booster, preprocessing.sparse).read(inputs, features)
        if library == "xgboost" and preprocessing.sparse:
            foreign = replace(foreign, rounds_stand_in=estimator.missing == 0)
    if not is_booster:
        if len(classes_of(estimator)) != len(foreign.classes):
            raise Unrepresentable(f"a {type(estimator).__name__} with the objective {estimator.objective!r}")
        foreign = replace(foreign, classes=classes_of(estimator))
    return library, foreign, inputs


def _is_fitted(estimator: Any) -> bool:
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


def _saved_form(estimator: Any, library: str, is_booster: bool, sparse: bool) -> LightGBMModel | XGBoostModel:
    if library == "lightgbm":
        return LightGBMModel((estimator if is_booster else estimator.booster_).model_to_string())
    if callable(getattr(estimator, "objective", None)):
        raise Unrepresentable("an XGBoost model with a custom objective")
    missing = getattr(estimator, "missing", nan)
    if sparse and missing == missing != 0:
        raise Unrepresentable(f"an XGBoost model with sparse input and missing={missing}")
    text = (estimator if is_booster else estimator.get_booster()).save_raw("json").decode()
    # To XGBoost, the zeros that a sparse matrix leaves out are missing values.
    return XGBoostModel(
        text, 0 if sparse else nan if missing is None else missing, from_wrapper=not is_booster
    )
