"""Trees and ensembles in a model file."""

from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.errors import RuleTreeError
from ruletree.model.builder import Nodes, build_tree
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.serialization.arrays import (
    read_matrix,
    read_numbers,
    read_whole,
    write_array,
    write_matrix,
)
from ruletree.model.serialization.schema import require_count, require_thresholds
from ruletree.model.serialization.score_transforms import with_score_transforms, write_score_transforms
from ruletree.model.serialization.validation import ModelFormatError, record, require, typed
from ruletree.model.sparse_rows import SparseRows, as_sparse
from ruletree.model.tree import LEAF, Tree
from ruletree.schema import Kind, Schema

_ARRAYS = ("parent", "column", "upper", "takes_gaps", "table", "value", "weight", "label")


def write_tree(tree: Tree, packed: bool) -> dict[str, Any]:
    takes_missing = np.zeros(len(tree), np.int8)
    takes_missing[tree.missing_child[tree.column != LEAF]] = 1
    return {
        name: write_matrix(tree.stored_value, packed)
        if name == "value"
        else write_array(takes_missing if name == "takes_gaps" else getattr(tree, name), packed)
        for name in _ARRAYS
    }


def write_ensemble(ensemble: Ensemble, packed: bool) -> dict[str, Any]:
    return {
        "link": ensemble.link.value,
        "base": write_array(ensemble.base, packed=False),
        **write_score_transforms(ensemble),
        "trees": [write_tree(tree, packed) for tree in ensemble.trees],
    }


def read_tree(document: dict[str, Any], schema: Schema) -> Tree:
    tree = _TreeReader(schema).read(document["tree"])
    require_shares(tree.stored_value[tree.leaves], schema)
    return tree


def require_shares(values: NDArray[np.float64] | SparseRows, schema: Schema) -> None:
    """In a classification, each rule's value must be a distribution over the classes."""
    if not schema.target.is_regression:
        shares = as_sparse(values).packed()
        are_shares = ((shares.numbers >= 0) & (shares.numbers < 2)).all() and np.allclose(shares.totals(), 1)
        require(are_shares, "a rule's class shares do not add up to 1")


def read_ensemble(document: dict[str, Any], schema: Schema) -> Ensemble:
    links = [
        link.value for link in Link if (link in (Link.SHARE, Link.SOFTMAX)) == bool(schema.target.classes)
    ]
    require(document["link"] in links, f"'link' must be {' or '.join(map(repr, links))}")
    listed = typed(document["trees"], list, "'trees'")
    require(listed or "scale" in document, "the ensemble has no trees")
    require_count(len(listed), limits.TREES, "trees")
    base = read_numbers(document["base"], "'base'", schema.target.outputs)
    ensemble = Ensemble(schema, tuple(map(_TreeReader(schema).read, listed)), base, Link(document["link"]))
    require_sound_votes(ensemble)
    return with_score_transforms(ensemble, document)


def require_sound_votes(ensemble: Ensemble) -> None:
    """No row's scores may overflow, or leave nothing to share out."""
    matrices = [ensemble.base[None], *(tree.stored_value[tree.leaves] for tree in ensemble.trees)]
    votes = [as_sparse(each).packed() for each in matrices]
    require(
        sum(float(np.abs(each.numbers).max(initial=0)) for each in votes) < 1e300, "its scores are too large"
    )
    if ensemble.link is Link.SHARE:
        require(all(each.numbers.min(initial=0) >= 0 for each in votes), "a vote is negative")
        require(any(each.totals().min() > 0 for each in votes), "a row could get no vote")


class _TreeReader:
    """Reads the trees of one model, and counts their nodes against the limit."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._nodes = 0
        # The entry after the last column's serves LEAF.
        self._widths = schema.traits.categories
        self._is_date = np.array(
            [each.kind in (Kind.DATE, Kind.TIMESTAMP) for each in schema.columns] + [False]
        )
        self._is_void = np.append(~schema.traits.is_ordered[:-1] & (self._widths[:-1] == 0), False)

    def read(self, value: Any) -> Tree:
        nodes = self._read_nodes(record(value, "a tree", _ARRAYS))
        try:
            tree = build_tree(self._schema, nodes)
        except RuleTreeError as error:
            raise ModelFormatError(f"{str(error)[0].lower()}{str(error)[1:].rstrip('.')}") from None
        in_order = np.array_equal(tree.parent, nodes.parent)
        require(in_order, "a tree's nodes are not in preorder, or hang below a leaf")
        require(
            np.array_equal(tree.missing_child, nodes.missing_child),
            "missing values do not go where their column's fill does",
        )
        require(tree.weight.min() >= 0, "a weight is negative")
        for column in np.unique(tree.column[self._is_date[tree.column]]):
            below = tree.column[tree.parent[1:]] == column
            require_thresholds(self._schema.columns[column], tree.upper[1:][below])
        return tree

    def _read_nodes(self, fields: dict[str, Any]) -> Nodes:
        parent = read_whole(fields["parent"], "'parent'")
        count, outputs = len(parent), self._schema.target.outputs
        self._nodes += count
        require_count(self._nodes, limits.NODES, "nodes or more")
        require(count and parent.min() >= -1 and parent.max() < count, "a node's parent does not exist")
        column = read_whole(fields["column"], "'column'", count)
        known = column.min() >= LEAF and column.max() < len(self._schema.columns)
        require(known and not self._is_void[column].any(), "a tree tests a column that does not exist")
        takers = np.flatnonzero(read_whole(fields["takes_gaps"], "'takes_gaps'", count))
        require(
            len(takers) == np.count_nonzero(column != LEAF),
            "each test needs one branch that takes missing values",
        )
        missing_child = np.full(count, -1)
        missing_child[parent[takers]] = takers
        label = read_whole(fields["label"], "'label'", count)
        require(label.min() >= 0 and label.max() < outputs, "a tree predicts a class that does not exist")
        width = self._widths[column]
        return Nodes(
            parent=parent,
            column=column,
            upper=read_numbers(fields["upper"], "'upper'", count, null=inf),
            missing_child=missing_child,
            table_start=np.cumsum(width) - width,
            table=read_whole(fields["table"], "'table'", int(width.sum())),
            stored_value=read_matrix(fields["value"], "'value'", count, outputs),
            weight=read_numbers(fields["weight"], "'weight'", count),
            label=label,
        )
