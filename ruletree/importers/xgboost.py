"""XGBoost's format, as JSON or UBJSON."""

import json
from dataclasses import replace
from itertools import pairwise
from math import nan
from typing import Any

import numpy as np

from ruletree import limits
from ruletree.data.cells.summary import Content
from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError
from ruletree.importers.bounds import to_float32
from ruletree.importers.features import Feature, Unrepresentable
from ruletree.importers.foreign_tree import ForeignModel, ForeignTree, class_codes, tested_codes
from ruletree.importers.inputs import Hints, InputColumns
from ruletree.importers.sentinels import detect_sentinel
from ruletree.model.ensemble import Link
from ruletree.model.serialization.schema import require_count
from ruletree.model.serialization.validation import require, typed
from ruletree.notices import inform, warn
from ruletree.schema import Kind

_LINKS = {
    **dict.fromkeys(("reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror"), Link.IDENTITY),
    **dict.fromkeys(("reg:absoluteerror", "reg:quantileerror", "reg:linear"), Link.IDENTITY),
    **dict.fromkeys(("rank:ndcg", "rank:map", "rank:pairwise"), Link.IDENTITY),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"), Link.EXP),
    **dict.fromkeys(("binary:logistic", "reg:logistic", "multi:softprob", "multi:softmax"), Link.SOFTMAX),
}
_SIGMOIDS = ("binary:logistic", "reg:logistic")


def stated_missing(hints: Hints) -> float | None:
    """The number that the user says XGBoost took as missing: NaN for none, or None if nothing is said."""
    if hints.options.sparse or (hints.matrix is not None and hints.options.sparse is None):
        return 0.0  # the zeros that a sparse matrix leaves out
    numbers = grammar.split_markers(hints.markers, Kind.NUMBER)[1]
    return numbers[0] if numbers else None if hints.options.sparse is None else nan


class XGBoostModel:
    def __init__(
        self,
        document: dict[str, Any],
        missing: float | None,
        rounds: str,
        is_classifier: bool | None = None,
        is_estimator: bool = False,
    ) -> None:
        """`missing` is the value that counts as a missing value, if that is known. Only old files hold it."""
        self._learner = document["learner"]
        self._settings = self._learner["learner_model_param"]
        self._attributes = self._learner.get("attributes", {})
        wrapper = json.loads(self._attributes.get("scikit_learn", "{}"))
        missing = wrapper.get("missing") if missing is None else missing
        self.missing, self._knows_missing = nan if missing is None else float(missing), missing is not None
        self._rounds, self._is_classifier, self._is_estimator = rounds, is_classifier, is_estimator
        if is_classifier is None and "_estimator_type" in wrapper:
            self._is_classifier = wrapper["_estimator_type"] == "classifier"
        self.cuts_names_short = False

    @property
    def rounds_in_use(self) -> int:
        """After early stopping, those up to the best; 0 for all, as in XGBoost's `iteration_range`."""
        best = self._attributes.get("best_iteration")
        require(best is None or int(best) >= 0, "its best round does not exist")
        return 0 if best is None or self._rounds == "all" else int(best) + 1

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
        is_binary = objective == "binary:logistic" if self._is_classifier is None else self._is_classifier
        is_binary &= objective in _SIGMOIDS
        link = Link.LOGISTIC if objective in _SIGMOIDS and not is_binary else link
        classes = (
            class_codes(2 if is_binary else int(self._settings["num_class"])) if link is Link.SOFTMAX else ()
        )
        require(link is not Link.SOFTMAX or len(classes) > 1, "its count of classes is wrong")
        require(model["trees"], "it has no trees")
        weights = booster.get("weight_drop", [1] * len(model["trees"]))
        members = list(zip(model["trees"], weights, model["tree_info"], strict=True))
        in_use = self._trees_in_use(model, 1 if is_binary else len(classes) or 1)
        trees = [
            self._foreign_tree(tree, float(weight), typed(output, int, "a tree's class") + is_binary)
            for tree, weight, output in members[:in_use]
        ]
        for tree in trees:
            tree.require_tree(len(features), len(classes) or 1)
        # The base is stored as an answer, but for many classes, where it is stored as their scores.
        base = to_float32(json.loads(f"[{self._settings['base_score'].strip('[]')}]"))
        if objective in _SIGMOIDS:
            base = np.r_[[0] * is_binary, np.log(base / (1 - base))]
        elif link is Link.EXP:
            base = np.log(base)
        require(base.shape in ((1,), (len(classes),)), "its base score does not fit its classes")
        features = self._read_features(inputs, features, model, trees)
        foreign = ForeignModel(features, trees, classes, to_float32, link, base, sums_in_float32=True)
        if not self._knows_missing:
            # An estimator would hold any number but the zero of a sparse matrix.
            self.missing = detect_sentinel(foreign, inputs, only_zero=self._is_estimator)
        trees = [replace(tree, sentinel=float(to_float32(self.missing))) for tree in trees]
        return replace(foreign, trees=trees, missing_value=self.missing)

    def _trees_in_use(self, model: dict[str, Any], outputs: int) -> int | None:
        per_round = outputs * int(model["gbtree_model_param"].get("num_parallel_tree", 1))
        require(per_round > 0, "its rounds have no trees")
        if 0 < self.rounds_in_use * per_round < len(model["trees"]):
            inform(f"Took the {self.rounds_in_use} rounds up to the best one, as XGBoost's estimators do.")
        return self.rounds_in_use * per_round or None

    def _foreign_tree(self, tree: dict[str, Any], weight: float, output: int) -> ForeignTree:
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
        )

    def _read_features(
        self, inputs: InputColumns, features: list[Feature], model: dict[str, Any], trees: list[ForeignTree]
    ) -> list[Feature]:
        tested = tested_codes(trees)
        stored, types = model.get("cats", {}).get("enc", []), self._learner.get("feature_types", [])
        read = []
        for at, feature in enumerate(features):
            if feature.codes is None and (at in tested or types[at : at + 1] == ["c"]):
                if levels := _named_levels(inputs, feature, stored[at] if stored else {}):
                    fault = f"it tests more categories of {inputs.names[feature.column]!r} than are listed"
                    require(max(tested[at], default=0) < len(levels), fault)
                    feature = inputs.encoded(feature, levels)
                    inputs.pandas_categories.add(feature.column)
                    self.cuts_names_short |= not all(str(level).isascii() for level in levels)
                else:
                    count = _count_of_codes(inputs, feature, tested[at])
                    feature = inputs.encoded(feature, range(count), unknown=count)
            read.append(feature)
        return read


def _count_of_codes(inputs: InputColumns, feature: Feature, tested: set[int]) -> int:
    """For a column whose values are taken to be the codes themselves."""
    name, cells, count = inputs.names[feature.column], inputs.cells(feature), 0
    if cells is None:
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
