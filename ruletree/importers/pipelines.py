"""What the steps of a scikit-learn Pipeline do to each column."""

from dataclasses import replace
from math import nan
from typing import Any

import numpy as np

from ruletree.importers.columns import is_missing
from ruletree.importers.features import Feature, Unrepresentable
from ruletree.importers.foreign_tree import plain_values
from ruletree.importers.inputs import InputColumns
from ruletree.importers.transforms import SCALERS, scaler_of_column, traced, was_fitted_on_float32
from ruletree.notices import inform
from ruletree.text import listing


def kind_of(estimator: Any) -> str:
    """The name of scikit-learn's own class. A subclass from elsewhere may do anything, and has none."""
    return type(estimator).__name__ if type(estimator).__module__.startswith("sklearn.") else ""


def preprocessed(steps: list[Any], inputs: InputColumns) -> tuple[list[Feature], bool]:
    """The features after all the steps, and whether they come as a sparse matrix."""
    preprocessing = Preprocessing(inputs)
    features = preprocessing.through_all(steps, inputs.features)
    if (narrow := preprocessing.fitted_on_float32) and not inputs.knows_dtypes:
        names = listing([inputs.names[column] for column in sorted(narrow)])
        inform(f"The Pipeline was fitted on 32-bit numbers in {names}, so its answers to such are kept.")
        for column in narrow:
            inputs.features[column] = Feature(column, dtype=np.float32)
        preprocessing = Preprocessing(inputs)
        features = preprocessing.through_all(steps, inputs.features)
    return features, preprocessing.sparse


class Preprocessing:
    """Follows features through transformers. `sparse` says whether the output so far is sparse."""

    def __init__(self, inputs: InputColumns) -> None:
        self._inputs = inputs
        self.sparse = inputs.hints.matrix is not None
        self.fitted_on_float32: set[int] = set()

    def through_all(self, steps: list[Any], features: list[Feature]) -> list[Feature]:
        for step in steps:
            features = self.through(step, features)
        return features

    def through(self, step: Any, features: list[Feature]) -> list[Feature]:
        kind = kind_of(step)
        if step is None or isinstance(step, str):
            return [] if step == "drop" else features
        if kind == "FunctionTransformer" and step.func is None:
            return features
        if kind == "Pipeline":
            return self.through_all([inner for _, inner in step.steps], features)
        if kind and hasattr(step, "get_support"):
            return [features[at] for at in step.get_support(indices=True)]
        if kind == "FrozenEstimator":
            return self.through(step.estimator, features)
        if kind == "FunctionTransformer" and (parts := traced(step.func, step.kw_args or {})) is not None:
            features = _in_one_array(features) if step.validate else features
            for part in parts:
                features = [feature.transformed(part, feature.dtype) for feature in features]
            return features
        if kind in (*SCALERS, "SimpleImputer") and was_fitted_on_float32(step):
            self.fitted_on_float32.update(feature.column for feature in features)
        if kind in SCALERS and not self.sparse:
            features = _in_one_array(features)
            return [
                each.transformed(scaler_of_column(step, at), each.dtype) for at, each in enumerate(features)
            ]
        if kind == "SimpleImputer" and step.missing_values is not None and _is_nan(step.missing_values):
            return _imputed(step, _in_one_array(features))
        if kind == "TargetEncoder":
            return self._target_encoded(step, features)
        if kind == "ColumnTransformer" and not step.transformer_weights:
            return self._side_by_side(step, features)
        if kind == "OneHotEncoder":
            self.sparse = step.sparse_output
            return [each for at, feature in enumerate(features) for each in self._one_hot(step, at, feature)]
        if kind == "OrdinalEncoder":
            return [self._ordinal(step, at, feature) for at, feature in enumerate(features)]
        raise Unrepresentable(f"a Pipeline with {' '.join(repr(step).split())[:80]}")

    def _side_by_side(self, step: Any, features: list[Feature]) -> list[Feature]:
        joined, sparse = [], self.sparse
        for name, inner, _ in step.transformers_:
            if chosen := [features[at] for at in step._transformer_to_input_indices[name]]:
                self.sparse = sparse
                joined += self.through(inner, chosen)
        self.sparse = step.sparse_output_
        gives_frame = getattr(step, "_sklearn_output_config", {}).get("transform", "default") != "default"
        return joined if gives_frame else _in_one_array(joined)

    def _target_encoded(self, step: Any, features: list[Feature]) -> list[Feature]:
        """With more than two classes, each column gives a feature for each class."""
        means, encoded = np.ravel(step.target_mean_).tolist(), []
        for at, codes in enumerate(step.encodings_):
            column, mean = at // len(means), means[at % len(means)]
            levels = _levels_and_codes(step, column)[0]
            missing = next((code for level, code in zip(levels, codes, strict=True) if level != level), mean)
            encoded.append(self._inputs.encoded(features[column], levels, codes, missing, mean))
        return encoded

    def _one_hot(self, step: Any, at: int, feature: Feature) -> list[Feature]:
        levels, codes, rare = _levels_and_codes(step, at)
        unknown = rare if rare is not None and step.handle_unknown in ("infrequent_if_exist", "warn") else -1
        missing = next((code for level, code in zip(levels, codes, strict=True) if level != level), unknown)
        encoded = self._encoded(step, feature, levels, codes, missing, unknown)
        dropped = None if step.drop_idx_ is None or step.drop_idx_[at] is None else codes[step.drop_idx_[at]]
        return [replace(encoded, hot=code) for code in sorted(set(codes)) if code != dropped]

    def _ordinal(self, step: Any, at: int, feature: Feature) -> Feature:
        levels, codes, _ = _levels_and_codes(step, at)
        missing = unknown = nan if step.unknown_value is None else step.unknown_value
        if levels[-1] != levels[-1]:
            rest = _levels_and_codes(step, at, len(levels) - 1)[1]
            missing = step.encoded_missing_value
            codes = [*rest, missing]
        return self._encoded(step, feature, levels, codes, missing, unknown)

    def _encoded(
        self, step: Any, feature: Feature, levels: Any, codes: Any, missing: float, unknown: float
    ) -> Feature:
        encoded = replace(self._inputs.encoded(feature, levels, codes, missing, unknown), dtype=step.dtype)
        if step.handle_unknown == "error" and feature.codes is None and encoded.codes is not None:
            # The library gives no answer there, so any will do: that for a missing value.
            missing_levels = [place for place, level in enumerate(levels) if is_missing(level)]
            encoded.codes[-2:] = encoded.codes[missing_levels[-1] if missing_levels else -2]
        return encoded


def _levels_and_codes(
    step: Any, at: int, count: int | None = None
) -> tuple[list[Any], list[Any], int | None]:
    """A column's levels, their codes, and the code that the infrequent ones share, which comes last."""
    levels = [nan if _is_nan(level) else level for level in _plain(step.categories_[at])[:count]]
    infrequent = getattr(step, "infrequent_categories_", None)
    if infrequent is None or infrequent[at] is None:
        return levels, list(range(len(levels))), None
    rare = {nan if _is_nan(level) else level for level in _plain(infrequent[at])}
    code_of = {level: code for code, level in enumerate(each for each in levels if each not in rare)}
    return levels, [code_of.get(level, len(code_of)) for level in levels], len(code_of)


def _plain(levels: Any) -> list[Any]:
    if levels.dtype.kind in "mM":
        raise Unrepresentable("a model that takes dates for categories")
    return plain_values(levels.tolist())


def _is_nan(value: Any) -> bool:
    return (value != value) is not False and (value != value) is not np.False_  # pandas' NA is neither


def _in_one_array(features: list[Feature]) -> list[Feature]:
    """Columns of several types are widened to one."""
    dtype = np.result_type(*{np.dtype(feature.dtype) for feature in features} or [np.float64])
    return [replace(feature, dtype=dtype) for feature in features]


def _imputed(step: Any, features: list[Feature]) -> list[Feature]:
    # A column that was empty in training is dropped.
    values = step.statistics_
    if features[0].dtype == np.float32 and values.dtype.kind == "f":
        values = values.astype(np.float32)
    pairs = zip(features, values.tolist(), strict=True)
    filled = [feature.imputed(value) for feature, value in pairs if not _is_nan(value)]
    flagged = step.indicator_.features_ if step.add_indicator else []
    return filled + [features[at].missing_indicator() for at in flagged]
