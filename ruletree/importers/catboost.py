"""CatBoost's JSON format: tests of numbers, and one-hot tests of categories."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError
from ruletree.importers.bounds import to_float32
from ruletree.importers.features import Feature, Unrepresentable
from ruletree.importers.foreign_tree import ForeignModel, ForeignTree, class_codes
from ruletree.importers.inputs import Hints, InputColumns
from ruletree.model.ensemble import Link
from ruletree.model.serialization.validation import parse, require, typed

_LINKS = {
    **dict.fromkeys(
        ("RMSE", "MAE", "MAPE", "Quantile", "Expectile", "Huber", "Lq", "LogCosh"), Link.IDENTITY
    ),
    **dict.fromkeys(("YetiRank", "PairLogit", "QueryRMSE", "QuerySoftMax", "LambdaMart"), Link.IDENTITY),
    **dict.fromkeys(("Poisson", "Tweedie"), Link.EXP),
    **dict.fromkeys(("Logloss", "CrossEntropy", "MultiClass"), Link.SOFTMAX),
}
_MOST_DEPTH = 16  # CatBoost's own limit
_HASH_BITS = 0xFFFF_FFFF


class CatBoostModel:
    """With the live `estimator`, the names of categories can be hashed, so they may come from the table."""

    def __init__(self, document: dict[str, Any], estimator: Any = None) -> None:
        self._document, self._estimator = document, estimator
        info = document["features_info"]
        self._numbers, self._coded = info.get("float_features", []), info.get("categorical_features", [])
        if info.keys() & {"text_features", "embedding_features"}:
            raise Unrepresentable("a CatBoost model with text or embedding features")
        if info.get("ctrs"):
            raise Unrepresentable(
                "a CatBoost model that encodes categories by target statistics",
                "Train it with one_hot_max_size of at least the number of categories in any column.",
            )

    @staticmethod
    def of(estimator: Any) -> "CatBoostModel":
        return CatBoostModel(_saved(estimator), estimator)

    def inputs(self, hints: Hints) -> InputColumns:
        listed = sorted([*self._numbers, *self._coded], key=lambda each: each["flat_feature_index"])
        names = [typed(each.get("feature_id", ""), str, "a column's name") for each in listed]
        is_named = all(names) and names != list(map(str, range(len(names))))
        return InputColumns(len(names), names if is_named else None, "x", hints)

    def read(self, inputs: InputColumns, features: list[Feature]) -> ForeignModel:
        about = self._document["model_info"]
        loss = about["params"]["loss_function"]["type"]
        if loss not in _LINKS:
            raise Unrepresentable(f"a CatBoost model with the loss {loss[:60]!r}")
        link, (scale, bias) = _LINKS[loss], self._document["scale_and_bias"]
        is_binary, base = link is Link.SOFTMAX and loss != "MultiClass", np.array(bias, float).ravel()
        classes = class_codes(len(base) + is_binary) if link is Link.SOFTMAX else ()
        if classes and (names := about.get("class_params", {}).get("class_names")):
            require(len(names) == len(classes), "its count of classes is wrong")
            classes = tuple(names)
        features, codes = self._read_features(inputs, features)
        nested = self._document.get("trees") or map(_nested, self._document["oblivious_trees"])
        trees = [self._foreign_tree(tree, codes, float(scale), 1 if is_binary else None) for tree in nested]
        require(trees, "it has no trees")
        foreign = ForeignModel(features, trees, classes, to_float32, link, np.r_[[0] * is_binary, base])
        cutoff = float(about.get("binclass_probability_threshold", 0.5))
        if is_binary and cutoff != 0.5:
            return replace(foreign, positive=1, cutoff=cutoff)
        return foreign

    def _read_features(
        self, inputs: InputColumns, features: list[Feature]
    ) -> tuple[list[Feature], dict[tuple[int, int], int]]:
        """And the code of each tested category, by its feature and its hash."""
        features = list(features)
        codes: dict[tuple[int, int], int] = {}
        names = self._names_by_hash(inputs, features)
        for coded in self._coded:
            at, hashes = coded["flat_feature_index"], coded.get("values", [])
            if features[at].codes is not None or not features[at].is_raw:
                raise Unrepresentable("a Pipeline that changes a column which CatBoost takes for categories")
            if not all(each & _HASH_BITS in names for each in hashes):
                raise RuleTreeError(
                    f"CatBoost keeps only hashes of the categories of {inputs.names[features[at].column]!r}. "
                    + (
                        "Save the model with save_model(path, format='json', pool=training_pool)."
                        if self._estimator is None
                        else "Give the training table as `data`, or list them all in `categories`."
                    )
                )
            levels: list[Any] = [names[each & _HASH_BITS] for each in hashes]
            if all(each.removeprefix("-").isdecimal() and str(int(each)) == each for each in levels):
                levels = list(map(int, levels))
            codes |= {(at, each): code for code, each in enumerate(hashes)}
            features[at] = inputs.encoded(features[at], levels, missing=-1, unknown=-1)
        return features, codes

    def _names_by_hash(self, inputs: InputColumns, features: list[Feature]) -> dict[int, str]:
        document, places = self._document, [each["flat_feature_index"] for each in self._coded]
        texts = {text for at in places for text in _known_texts(inputs, features[at])}
        if self._estimator is not None and texts:
            from catboost import Pool

            rows = [[text if at in places else 0.0 for at in range(len(features))] for text in texts]
            document = _saved(self._estimator, Pool(rows, cat_features=places))
        listed = document["features_info"].get("cat_features_hash", [])
        return {each["hash"] & _HASH_BITS: typed(each["value"], str, "a category") for each in listed}

    def _foreign_tree(
        self, root: dict[str, Any], codes: dict[tuple[int, int], int], scale: float, output: int | None
    ) -> ForeignTree:
        nodes, tests, right_codes = [root], [], {}
        for place, node in enumerate(nodes):
            if (split := node.get("split")) is None:
                tests.append((-1, 0, 0.0, True))
                continue
            if split["split_type"] == "FloatFeature":
                about = self._numbers[split["float_feature_index"]]
                missing_left = about["nan_value_treatment"] != "AsTrue"
                tests.append((len(nodes), about["flat_feature_index"], split["border"], missing_left))
            else:
                at = self._coded[split["cat_feature_index"]]["flat_feature_index"]
                right_codes[place] = [codes[at, split["value"]]]
                tests.append((len(nodes), at, 0.0, True))
            nodes += [node["left"], node["right"]]
        left, feature, border, missing_goes_left = map(np.array, zip(*tests, strict=True))
        weight = np.array([node.get("weight", 0) for node in nodes], float)
        for place in np.flatnonzero(left >= 0)[::-1].tolist():
            weight[place] = weight[left[place]] + weight[left[place] + 1]
        votes = np.array([node["value"] for node in nodes if "split" not in node], float)
        votes = votes.reshape(len(votes), -1)
        value = np.zeros((len(nodes), votes.shape[1]))
        value[left < 0] = scale * votes
        return ForeignTree(
            left,
            left + 1,
            feature,
            to_float32(border),
            missing_goes_left,
            weight,
            value if output is None else value[:, 0],
            output,
            right_codes=right_codes,
        )


def _nested(tree: dict[str, Any]) -> dict[str, Any]:
    """An oblivious tree as an ordinary one. Its first split gives the lowest bit of a leaf's number."""
    splits = tree["splits"] or []
    require(len(splits) <= _MOST_DEPTH, "a tree is too deep")
    values = np.reshape(tree["leaf_values"], (2 ** len(splits), -1)).tolist()
    level = [
        {"value": value, "weight": weight} for value, weight in zip(values, tree["leaf_weights"], strict=True)
    ]
    for split in splits:
        level = [
            {"split": split, "left": left, "right": right}
            for left, right in zip(level[::2], level[1::2], strict=True)
        ]
    return level[0]


def _known_texts(inputs: InputColumns, feature: Feature) -> list[str]:
    if (listed := inputs.listed_levels(feature)) is not None:
        return list(map(str, listed))
    if (cells := inputs.cells(feature)) is None:
        return []
    # CatBoost takes no missing category, so users give it one of these, or a word of their own.
    return [*cells.as_texts.texts, *grammar.MISSING_MARKERS]


def _saved(estimator: Any, pool: Any = None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        estimator.save_model(str(path), format="json", pool=pool)
        return parse(path.read_text("utf-8"), float)
