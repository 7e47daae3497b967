"""LightGBM's text format."""

import json
import re
from dataclasses import replace
from math import nan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.importers.category_lists import columns_of_lists
from ruletree.importers.features import Feature, Unrepresentable
from ruletree.importers.foreign_tree import (
    ForeignModel,
    ForeignTree,
    bit_positions,
    class_codes,
    tested_codes,
)
from ruletree.importers.inputs import Hints, InputColumns
from ruletree.model.ensemble import Link
from ruletree.model.serialization.validation import require, typed

_LINKS = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile", "mape"), Link.IDENTITY),
    **dict.fromkeys(("lambdarank", "rank_xendcg"), Link.IDENTITY),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), Link.EXP),
    **dict.fromkeys(("binary", "cross_entropy", "multiclass"), Link.SOFTMAX),
}
_ZERO = float(np.float32(1e-35))
# The bits of a decision type: two flags, then which values count as missing values.
_BY_CATEGORY, _MISSING_LEFT = 1, 2
_NO_MISSING, _ZERO_IS_MISSING = 0, 1


def _snapped_to_zero(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(np.abs(values) <= _ZERO, 0.0, values)


class LightGBMModel:
    def __init__(self, text: str) -> None:
        text = "\n".join(line.rstrip(" \r") for line in text.split("\n"))
        trees, end, self._tail = text.partition("\nend of trees")
        require(end, "it breaks off before its last tree")
        # The names of categories come last of all.
        require(
            "\nparameters:" not in self._tail or "\nend of parameters" in self._tail, "it breaks off early"
        )
        self._header, *self._trees = map(_fields, re.split(r"\nTree=\d+", trees))
        self._names = self._header["feature_names"].split(" ")

    def inputs(self, hints: Hints) -> InputColumns:
        if self._names == [f"Column_{position}" for position in range(len(self._names))]:
            return InputColumns(len(self._names), None, "Column_", hints)
        # LightGBM writes the spaces of a name as underscores.
        known = [*hints.categories, *(hints.table.names if hints.table is not None else ())]
        spelt = {name.replace(" ", "_"): name for name in known} | {name: name for name in known}
        return InputColumns(len(self._names), [spelt.get(name, name) for name in self._names], "", hints)

    def read(self, inputs: InputColumns, features: list[Feature]) -> ForeignModel:
        objective, *settings = self._header.get("objective", "custom").split(" ")
        if objective not in _LINKS or "sqrt" in settings:
            raise Unrepresentable(
                f"a LightGBM model with the objective {' '.join([objective, *settings])[:60]!r}"
            )
        if any(tree.get("is_linear", "0") != "0" for tree in self._trees):
            raise Unrepresentable("a LightGBM model with linear_tree")
        link, per_round = _LINKS[objective], int(self._header["num_tree_per_iteration"])
        require(
            (per_round > 1) == (objective == "multiclass") and per_round > 0, "its count of classes is wrong"
        )
        require(self._trees and len(self._trees) % per_round == 0, "a tree is lost")
        factor = next((float(each[8:]) for each in settings if each.startswith("sigmoid:")), 1.0)
        factor *= per_round / len(self._trees) if "average_output" in self._header else 1
        is_binary = link is Link.SOFTMAX and per_round == 1
        classes = class_codes(per_round + is_binary) if link is Link.SOFTMAX else ()
        trees = [
            _foreign_tree(tree, factor, at % per_round + is_binary) for at, tree in enumerate(self._trees)
        ]
        for tree in trees:
            tree.require_tree(len(features), len(classes) or 1)
        features = self._read_features(inputs, features, trees)
        return ForeignModel(features, trees, classes, _snapped_to_zero, link, score_factor=factor)

    def _read_features(
        self, inputs: InputColumns, features: list[Feature], trees: list[ForeignTree]
    ) -> list[Feature]:
        named, tested = self._named_categories(inputs, features), tested_codes(trees)
        with_missing: set[int] = set()
        for tree, fields in zip(trees, self._trees, strict=True):
            missing_kinds = _array(fields, "decision_type", int) >> 2
            with_missing.update(tree.feature[: len(missing_kinds)][missing_kinds != _NO_MISSING].tolist())

        ranges = self._header["feature_infos"].split(" ")
        read = []
        for at, (feature, seen) in enumerate(zip(features, ranges, strict=True)):
            if at in named:
                feature = inputs.encoded(feature, named[at])
            elif at in tested and feature.codes is None:
                codes = sorted(tested[at] | {int(code) for code in seen.split(":") if code.isdigit()})
                feature = inputs.encoded(feature, codes, codes)
            elif at not in with_missing and feature.is_raw and feature.missing != feature.missing:
                feature = replace(feature, missing=0.0, fill=0.0)
            read.append(feature)
        return read

    def _named_categories(self, inputs: InputColumns, features: list[Feature]) -> dict[int, list[Any]]:
        """The file lists the categories of a DataFrame's columns, but not which columns they were."""
        given = {at: levels for at, each in enumerate(features) if (levels := inputs.listed_levels(each))}
        _, found, listed = self._tail.rpartition("\npandas_categorical:")
        if not (lists := json.loads(listed) if found else None):
            return {
                at: levels
                for at, levels in given.items()
                if inputs.names[features[at].column] in inputs.hints.categories
            }
        setting = re.search(r"^\[categorical_feature: ([\d,]+)\]", self._tail, re.MULTILINE)
        declared = set(map(int, setting[1].split(","))) if setting else set()
        ranges = self._header["feature_infos"].split(" ")
        declared |= {at for at, seen in enumerate(ranges) if seen[0] not in "[n"}
        lists = [typed(each, list, "a list of categories") for each in lists]
        columns = columns_of_lists(lists, ranges, declared, inputs, features)
        inputs.pandas_categories.update(features[at].column for at in columns)
        return dict(zip(columns, lists, strict=True))


def _fields(block: str) -> dict[str, str]:
    return {key: value for key, _, value in (line.partition("=") for line in block.split("\n"))}


def _array(fields: dict[str, str], name: str, kind: type) -> NDArray[Any]:
    return np.array(list(map(kind, fields.get(name, "").split())), kind)


def _foreign_tree(fields: dict[str, str], factor: float, output: int) -> ForeignTree:
    """LightGBM numbers its tests and its leaves apart. Here the leaves follow the tests."""
    leaf_values, kinds = _array(fields, "leaf_value", float), _array(fields, "decision_type", int)
    threshold, tests, leaves = _array(fields, "threshold", float), len(kinds), len(leaf_values)
    require(leaves == tests + 1 == int(fields["num_leaves"]), "a tree's arrays differ in length")

    def padded(per_test: NDArray[Any], padding: float = 0) -> NDArray[Any]:
        return np.concatenate([per_test, np.full(leaves, padding, per_test.dtype)])

    def children(name: str) -> NDArray[Any]:
        child = _array(fields, name, int)
        return padded(np.where(child < 0, tests + ~child, child), -1)

    by_category, missing_kinds = (kinds & _BY_CATEGORY) > 0, kinds >> 2
    # Where training saw no missing values, one is read as zero. In a test of categories it goes right.
    missing_left = (
        np.where(missing_kinds == _NO_MISSING, threshold >= 0, (kinds & _MISSING_LEFT) > 0) & ~by_category
    )
    starts, words = _array(fields, "cat_boundaries", int), _array(fields, "cat_threshold", int)
    counts = np.concatenate([_array(fields, name, float) for name in ("internal_count", "leaf_count")])
    return ForeignTree(
        children("left_child"),
        children("right_child"),
        padded(_array(fields, "split_feature", int)),
        padded(threshold),
        padded(missing_left),
        counts if len(counts) == tests + leaves else np.ones(tests + leaves),
        np.concatenate([np.zeros(tests), factor * leaf_values]),
        output,
        left_codes={
            node: bit_positions(words[starts[int(threshold[node])] : starts[int(threshold[node]) + 1]])
            for node in np.flatnonzero(by_category).tolist()
        },
        sentinel=padded(np.where((missing_kinds == _ZERO_IS_MISSING) & ~by_category, 0, nan), nan),
    )
