"""scikit-learn's wrappers around a classifier: probability calibration, and a decision threshold."""

from dataclasses import replace
from typing import Any

import numpy as np

from ruletree.importers.features import Unrepresentable
from ruletree.importers.foreign_tree import ForeignModel
from ruletree.importers.pipelines import kind_of
from ruletree.model.ensemble import Link
from ruletree.model.score_transforms import Calibrator, IsotonicCurve, SigmoidCurve, logistic

_THRESHOLDS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")


def unwrapped(estimator: Any) -> tuple[list[Any], list[Any], Any]:
    """The transformers in order, the wrappers from the innermost, and the model itself."""
    steps: list[Any] = []
    wrappers: list[Any] = []
    while True:
        kind = kind_of(estimator)
        if kind == "Pipeline":
            *earlier, (_, estimator) = estimator.steps
            steps += [step for _, step in earlier if step is not None and not isinstance(step, str)]
        elif kind == "FrozenEstimator":
            estimator = estimator.estimator
        elif kind in _THRESHOLDS:
            wrappers.insert(0, estimator)
            estimator = getattr(estimator, "estimator_", estimator.estimator)
        elif kind == "CalibratedClassifierCV" and hasattr(estimator, "calibrated_classifiers_"):
            if len(fitted := estimator.calibrated_classifiers_) > 1:
                raise Unrepresentable(
                    f"a CalibratedClassifierCV that averages {len(fitted)} models",
                    "Fit it with ensemble=False, or around a FrozenEstimator.",
                )
            wrappers.insert(0, estimator)
            estimator = fitted[0].estimator
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            return steps, wrappers, estimator


def wrapped_in(wrapper: Any, foreign: ForeignModel) -> ForeignModel:
    if kind_of(wrapper) in _THRESHOLDS:
        return _with_threshold(wrapper, foreign)
    if foreign.calibrator is not None:
        raise Unrepresentable("a model that is calibrated twice")
    foreign = replace(foreign, positive=None, cutoff=None)
    (fitted,) = wrapper.calibrated_classifiers_
    by_score = hasattr(fitted.estimator, "decision_function")
    factor = foreign.score_factor if by_score else 1
    if fitted.method == "temperature":
        if foreign.link is not Link.SOFTMAX:
            raise Unrepresentable("temperature scaling of a forest or a tree", "Use 'sigmoid' or 'isotonic'.")
        # Of two classes, scikit-learn takes a score s for the logits -s and s.
        beta = (
            float(fitted.calibrators[0].beta_) * (2 if by_score and len(foreign.classes) == 2 else 1) / factor
        )
        trees = [replace(tree, value=beta * tree.value) for tree in foreign.trees]
        return replace(foreign, trees=trees, base=beta * np.asarray(foreign.base))
    rounding = 2e-7 if foreign.sums_in_float32 else 1e-13
    curves = tuple(
        SigmoidCurve(-float(each.a_) / factor, -float(each.b_))
        if fitted.method == "sigmoid"
        else _isotonic(factor * each.X_thresholds_.astype(float), each.y_thresholds_.astype(float), rounding)
        for each in fitted.calibrators
    )
    return replace(foreign, calibrator=Calibrator("score" if by_score else "probability", curves))


def _isotonic(x: Any, y: Any, rounding: float) -> IsotonicCurve:
    """Each level stretch is widened by the library's rounding.

    Its ends are the scores of real rows, and its level is often one half exactly. A score that is rounded
    otherwise would leave the stretch, and change the class.
    """
    y, is_level = np.clip(np.maximum.accumulate(y), 0, 1), np.diff(y) == 0
    room = np.where(is_level, 0, np.minimum(rounding * np.abs(x[1:]), np.diff(x) / 4))
    x = x + np.r_[0, is_level] * np.r_[room, 0] - np.r_[is_level, 0] * np.r_[0, room]
    return IsotonicCurve(tuple(x.tolist()), tuple(y.tolist()))


def _with_threshold(wrapper: Any, foreign: ForeignModel) -> ForeignModel:
    if kind_of(wrapper) == "TunedThresholdClassifierCV":
        threshold, label = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold, label = wrapper.threshold, wrapper.pos_label
    if wrapper.response_method == "decision_function":
        score = foreign.score_factor * (0 if threshold == "auto" else threshold)
        threshold = logistic(np.array(score, float))
    cutoff = 0.5 if isinstance(threshold, str) else float(threshold)
    return replace(foreign, positive=1 if label is None else foreign.classes.index(label), cutoff=cutoff)
