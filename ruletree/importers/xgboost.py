"""XGBoost's JSON format."""

import json
from collections import defaultdict
from itertools import pairwise
from math import nan
from typing import Any

import numpy as np

from ruletree import limits
from ruletree.data.cells.summary import Content
from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError
from ruletree.importers.features import Feature, Hints, InputColumns, Unrepresentable
from ruletree.importers.foreign_tree import ForeignModel, ForeignTree, class_codes, to_float32
from ruletree.model.ensemble import Link
from ruletree.model.serialization.schema import require_count
from ruletree.model.serialization.validation import parse, require, typed
from ruletree.notices import inform, warn

_LINKS = {
    **dict.fromkeys(("reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror"), Link.IDENTITY),
    **dict.fromkeys(("reg:absoluteerror", "reg:quantileerror", "reg:linear"), Link.IDENTITY),
    **dict.fromkeys(("rank:ndcg", "rank:map", "rank:pairwise"), Link.IDENTITY),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"), Link.EXP),
    **dict.fromkeys(("binary:logistic", "multi:softprob", "multi:softmax"), Link.SOFTMAX),
}
# Codes that no test lists do not go where missing values do. With no table to say which exist, so many are
# kept apart.
_LIKELY_CODES = 256


class XGBoostModel:
    def __init__(self, text: str, missing: float = nan, from_wrapper: bool = False) -> None:
        """`missing` is the value that counts as a missing value. No file holds it."""
        self._learner = parse(text, float)["learner"]  # some releases write NaN beside a test of categories
        self._missing = float(to_float32(missing))
        self._from_wrapper = from_wrapper or "scikit_learn" in self._learner.get("attributes", {})
        self._settings = self._learner["learner_model_param"]

    def inputs(self, hints: Hints) -> InputColumns:
        names = [typed(name, str, "a column's name") for name in self._learner.get("feature_names", [])]
        return InputColumns(len(names) or int(self._settings["num_feature"]), names or None, "f", hints)

    def read(self, inputs: InputColumns, features: list[Feature]) -> ForeignModel:
        booster, objective = self._learner["gradient_booster"], self._learner["objective"]["name"]
        if booster["name"] not in ("gbtree", "dart"):
            raise Unrepresentable(f"an XGBoost model with the booster {booster['name'][:60]!r}")
        if objective not in _LINKS:
            raise Unrepresentable(f"an XGBoost model with the objective {objective[:60]!r}")
        if int(self._settings.get("num_target", 1)) > 1:
            raise Unrepresentable("an XGBoost model with several targets", "Train one model for each.")
        model, link = booster.get("gbtree", booster)["model"], _LINKS[objective]
        is_binary = objective == "binary:logistic"
        classes = (
            class_codes(2 if is_binary else int(self._settings["num_class"])) if link is Link.SOFTMAX else ()
        )
        require(link is not Link.SOFTMAX or len(classes) > 1, "its count of classes is wrong")
        require(model["trees"], "it has no trees")
        weights = booster.get("weight_drop", [1] * len(model["trees"]))
        members = list(zip(model["trees"], weights, model["tree_info"], strict=True))
        trees = [
            self._splits(tree, float(weight), typed(output, int, "a tree's class") + is_binary)
            for tree, weight, output in members[
                : self._trees_in_use(model, 1 if is_binary else len(classes) or 1)
            ]
        ]
        for tree in trees:
            tree.require_tree(len(features), len(classes) or 1)
        # The base is stored as an answer, but for many classes, where it is stored as their scores.
        base = to_float32(json.loads(f"[{self._settings['base_score'].strip('[]')}]"))
        if is_binary:
            base = np.r_[0, np.log(base / (1 - base))]
        elif link is Link.EXP:
            base = np.log(base)
        require(base.shape in ((1,), (len(classes),)), "its base score does not fit its classes")
        features = self._read_features(inputs, features, model, trees)
        return ForeignModel(features, trees, classes, to_float32, link, base, sums_in_float32=True)

    def _trees_in_use(self, model: dict[str, Any], outputs: int) -> int | None:
        """After early stopping, a Booster predicts with all of its rounds; an estimator, with the best."""
        best = self._learner.get("attributes", {}).get("best_iteration")
        if best is None or not self._from_wrapper:
            return None
        per_round = outputs * int(model["gbtree_model_param"].get("num_parallel_tree", 1))
        require(int(best) >= 0 and per_round > 0, "its best round does not exist")
        inform(
            f"Took the {int(best) + 1} rounds up to the best one, as XGBoost's scikit-learn interface does."
        )
        return (int(best) + 1) * per_round

    def _splits(self, tree: dict[str, Any], weight: float, output: int) -> ForeignTree:
        if int(tree["tree_param"].get("size_leaf_vector", 1)) > 1:
            raise Unrepresentable("an XGBoost model with multi_strategy='multi_output_tree'")
        left, numbers = np.array(tree["left_children"], int), to_float32(tree["split_conditions"])
        spans = (tree.get(f"categories_{name}", []) for name in ("nodes", "segments", "sizes"))
        return ForeignTree(
            left,
            np.array(tree["right_children"], int),
            np.array(tree["split_indices"], int),
            np.nextafter(numbers, -np.inf),  # XGBoost's test is strict
            np.array(tree["default_left"], bool),
            np.array(tree["sum_hessian"], float),
            np.where(left < 0, weight * numbers, 0),
            output,
            right_codes={
                int(node): np.array(tree["categories"][start : start + size], int).tolist()
                for node, start, size in zip(*spans, strict=True)
            },
            stand_in=self._missing,
        )

    def _read_features(
        self, inputs: InputColumns, features: list[Feature], model: dict[str, Any], trees: list[ForeignTree]
    ) -> list[Feature]:
        tested: dict[int, set[int]] = defaultdict(set)
        missing_apart = set()
        for tree in trees:
            for node, codes in tree.right_codes.items():
                tested[int(tree.feature[node])].update(codes)
                if not tree.missing_left[node]:
                    missing_apart.add(int(tree.feature[node]))
        stored, types = model.get("cats", {}).get("enc", []), self._learner.get("feature_types", [])
        read = []
        for at, feature in enumerate(features):
            if feature.codes is None and (at in tested or types[at : at + 1] == ["c"]):
                if levels := _named_levels(inputs, feature, stored[at] if stored else {}):
                    fault = f"it tests more categories of {inputs.names[feature.column]!r} than are listed"
                    require(max(tested[at], default=0) < len(levels), fault)
                    feature = inputs.encoded(feature, levels)
                else:
                    count = _count_of_codes(inputs, feature, tested[at], at in missing_apart)
                    feature = inputs.encoded(feature, range(count), unknown=count)
            read.append(feature)
        return read


def _count_of_codes(inputs: InputColumns, feature: Feature, tested: set[int], missing_apart: bool) -> int:
    """For a column whose values are taken to be the codes themselves."""
    name, cells = inputs.names[feature.column], inputs.cells(feature)
    if cells is None:
        count = _LIKELY_CODES * missing_apart
        if inputs.named:
            warn(
                f"The model knows {name!r} only as the codes 0, 1, 2... It may hold other values. "
                f"{_way_out(name)}"
            )
    else:
        values = cells.as_numbers.values
        if inputs.holds(feature, Content.TEXT) or not np.isin(list(tested), values).all():
            raise RuleTreeError(
                f"The model knows the categories of {name!r} only as codes, which the table does not hold. "
                f"{_way_out(name)}"
            )
        count = int(np.nan_to_num(values).max(initial=0)) + 1
    count = max(count, max(tested, default=0) + 1)
    require_count(count, limits.CATEGORIES, "categories in one column")
    return count


def _way_out(name: str) -> str:
    return f"List them in the order of their codes, as in --categories '{name}=first,second'."


def _named_levels(inputs: InputColumns, feature: Feature, stored: dict[str, Any]) -> list[Any] | None:
    """A column's categories, or None if the model knows them only as codes."""
    if "type" in stored:
        return [typed(level, int, "a category") for level in stored["values"]]
    name, listed = inputs.names[feature.column], inputs.listed_levels(feature)
    offsets, content = stored.get("offsets", []), bytes(byte & 0xFF for byte in stored.get("values", []))
    if not content:
        return listed
    if content.isascii():
        return [content[start:stop].decode() for start, stop in pairwise(offsets)]
    # XGBoost counts the characters of the names, and then keeps only that many bytes.
    cells = inputs.cells(feature)
    in_table = None if cells is None else sorted(filter(grammar.category, cells.as_texts.texts))
    lengths = [stop - start for start, stop in pairwise(offsets)]
    if levels := listed or in_table:
        texts = [str(level) for level in levels]
        cut_short = "".join(texts).encode().startswith(content) and list(map(len, texts)) == lengths
        whole = [text.encode() for text in texts] == [
            content[start:stop] for start, stop in pairwise(offsets)
        ]
        if cut_short or whole:
            return texts
    fault = "those given do not match what is left" if levels else "the training table would tell them"
    raise RuleTreeError(
        f"XGBoost cuts short the names of {name!r}'s {len(lengths)} categories; {fault}. {_way_out(name)}"
    )
