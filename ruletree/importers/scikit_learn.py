"""scikit-learn's trees, forests and boosted trees."""

from typing import Any

import numpy as np

from ruletree.importers.bounds import to_float32, unrounded
from ruletree.importers.features import Feature, Unrepresentable
from ruletree.importers.foreign_tree import ForeignModel, ForeignTree, bit_positions, plain_values
from ruletree.importers.inputs import InputColumns
from ruletree.importers.pipelines import Preprocessing, kind_of
from ruletree.model.ensemble import Link
from ruletree.schema import Label

# Each link, and what scores are multiplied by on the way into it.
_LINKS = {
    "IdentityLink": (Link.IDENTITY, 1),
    "LogLink": (Link.EXP, 1),
    "LogitLink": (Link.SOFTMAX, 1),
    "HalfLogitLink": (Link.SOFTMAX, 2),
    "MultinomialLogit": (Link.SOFTMAX, 1),
}


def read_estimator(estimator: Any, inputs: InputColumns, features: list[Feature]) -> ForeignModel:
    name = type(estimator).__name__
    read = _READERS.get(kind_of(estimator).removesuffix("Classifier").removesuffix("Regressor"))
    if read is None:
        raise Unrepresentable(f"a {name}")
    if getattr(estimator, "n_outputs_", 1) > 1:
        raise Unrepresentable(f"a {name} with several targets", "Train one model for each.")
    return read(estimator, inputs, features)


def classes_of(estimator: Any) -> tuple[Label, ...]:
    return tuple(plain_values(np.asarray(getattr(estimator, "classes_", ())).tolist()))


def _foreign_tree(estimator: Any, factor: float = 1, output: int | None = None) -> ForeignTree:
    tree = estimator.tree_
    value = factor * (tree.value[:, 0] if output is None else tree.value[:, 0, 0])
    tests = (tree.feature, tree.threshold, tree.missing_go_to_left)
    return ForeignTree(
        tree.children_left, tree.children_right, *tests, tree.weighted_n_node_samples, value, output
    )


def _read_tree(estimator: Any, inputs: InputColumns, features: list[Feature]) -> ForeignModel:
    return ForeignModel(features, [_foreign_tree(estimator)], classes_of(estimator), to_float32)


def _read_forest(estimator: Any, inputs: InputColumns, features: list[Feature]) -> ForeignModel:
    classes, members = classes_of(estimator), estimator.estimators_
    trees = [_foreign_tree(member, 1 if classes else 1 / len(members)) for member in members]
    return ForeignModel(features, trees, classes, to_float32, Link.SHARE if classes else Link.IDENTITY)


def _link(estimator: Any) -> tuple[Link, int]:
    name = type(estimator._loss.link).__name__
    if name not in _LINKS:
        raise Unrepresentable(f"a {type(estimator).__name__} with the link {name}")
    return _LINKS[name]


def _read_boosting(estimator: Any, inputs: InputColumns, features: list[Feature]) -> ForeignModel:
    start = estimator.init_
    if start != "zero" and (not kind_of(start).startswith("Dummy") or start.strategy == "stratified"):
        raise Unrepresentable(f"a {type(estimator).__name__} that starts from a {type(start).__name__}")
    classes, (link, factor) = classes_of(estimator), _link(estimator)
    base = (factor * estimator._raw_predict_init(np.zeros((1, len(features)), np.float32))[0]).tolist()
    if len(classes) == 2:
        # Here a score of exactly 0 goes to the second class. Balanced classes make that likely.
        base = [-1e-300 if base[0] == 0 else 0.0, *base]
    trees = [
        _foreign_tree(member, factor * estimator.learning_rate, output)
        for members in estimator.estimators_
        for output, member in enumerate(members, len(classes) == 2)
    ]
    return ForeignModel(
        features, trees, classes, to_float32, link, base, takes_missing=False, score_factor=factor
    )


def _read_histogram_boosting(estimator: Any, inputs: InputColumns, features: list[Feature]) -> ForeignModel:
    if estimator._preprocessor is not None:  # it encodes the categorical columns, and moves them to the front
        encoder, coded = estimator._preprocessor.named_transformers_["encoder"], estimator.is_categorical_
        chosen = [features[at] for at in np.flatnonzero(coded)]
        others = [features[at] for at in np.flatnonzero(~coded)]
        features = Preprocessing(inputs).through(encoder, chosen) + others
    classes = classes_of(estimator)
    trees = [
        _histogram_tree(member, output)
        for members in estimator._predictors
        for output, member in enumerate(members, len(classes) == 2)
    ]
    base = [0.0] * (len(classes) == 2) + estimator._baseline_prediction.ravel().tolist()
    return ForeignModel(features, trees, classes, unrounded, _link(estimator)[0], base)


def _histogram_tree(member: Any, output: int) -> ForeignTree:
    nodes = member.nodes
    is_test = nodes["is_leaf"] == 0
    return ForeignTree(
        np.where(is_test, nodes["left"].astype(int), -1),
        nodes["right"].astype(int),
        nodes["feature_idx"],
        nodes["num_threshold"],
        nodes["missing_go_to_left"],
        nodes["count"],
        np.where(is_test, 0, nodes["value"]),
        output,
        left_codes={
            node: bit_positions(member.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
            for node in np.flatnonzero(is_test & (nodes["is_categorical"] != 0)).tolist()
        },
    )


_READERS = {
    "DecisionTree": _read_tree,
    "ExtraTree": _read_tree,
    "RandomForest": _read_forest,
    "ExtraTrees": _read_forest,
    "GradientBoosting": _read_boosting,
    "HistGradientBoosting": _read_histogram_boosting,
}
