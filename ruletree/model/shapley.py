"""Exact path-dependent Shapley values (TreeSHAP: Lundberg et al., Nature Machine Intelligence 2, 2020).

A column that is left out sends a row down every branch, in proportion to the training weight there.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import runner
from ruletree.data.dataset import Floats
from ruletree.errors import RuleTreeError
from ruletree.model.cutoff import default_positive, known_class_totals
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.fitted import Fitted
from ruletree.model.shapley_kernels import ShapleyNodes, ShapleyWorkspace, add_shapley_values, link_branches
from ruletree.model.tree import LEAF, Tree
from ruletree.notices import progress
from ruletree.threads import map_threads, stop_if_cancelled

_BLOCK_ROWS = 256
_BLOCKS_PER_TASK = 4
_MOST_WORKSPACE_CELLS = 2**21  # in each of two arrays, for each thread


def contributions(fitted: Fitted, values: Floats, outputs: Any = None, jobs: int | None = None) -> Floats:
    """(rows, used columns + 1): each column's Shapley value, and last the base. A row sums to its raw score.

    `outputs` is the position of the class to explain, or one for each row. By default it is the positive one
    of two, and each row's own answer among more.
    """
    predictor, target = fitted.predictor, fitted.schema.target
    if not isinstance(predictor, Tree | Ensemble):
        raise RuleTreeError(
            "Shapley values need trees, and this model is a list. `explain` gives its reasons."
        )
    if outputs is None and target.outputs == 2:
        outputs = (
            default_positive(target, known_class_totals(fitted))
            if target.positive is None
            else target.positive
        )
    elif outputs is None:
        outputs = fitted.predict(values, jobs) if target.outputs > 2 else 0
    outputs, explainer = np.broadcast_to(outputs, values.shape[1]), _ShapleyExplainer(predictor)
    found = np.empty((len(outputs), len(predictor.used_columns) + 1))
    with progress("Shapley values", len(found)) as advance:
        for output in np.unique(outputs).tolist():
            explainer.fill(found, values, np.flatnonzero(outputs == output), output, jobs, advance)
    return found


class _ShapleyExplainer:
    def __init__(self, predictor: Tree | Ensemble) -> None:
        self._predictor, self._used = predictor, np.array(predictor.used_columns, np.intp)
        self._ends = np.cumsum([len(tree) for tree in predictor.trees])
        self._starts = np.r_[0, self._ends[:-1]]
        self._branches = _branches(predictor.trees, self._starts, self._used)
        self._votes = np.concatenate([tree.value for tree in predictor.trees])
        self._votes[~self._branches.is_leaf] = 0

    def _raw_scores(self, output: int) -> tuple[Floats, float]:
        """Each leaf's part of the score that is explained, and the part that every row gets."""
        predictor, votes = self._predictor, self._votes
        if isinstance(predictor, Tree):
            return votes[:, output].copy(), 0.0
        base, mix = predictor.base, np.eye(votes.shape[1])[output]
        if predictor.scale is not None:
            votes, base = votes * predictor.scale.factor, predictor.scale.applied(base)
        if predictor.link is Link.SHARE and (total := _constant_total(predictor)) is not None:
            mix = mix / total
        elif len(mix) == 2:
            mix = 2 * mix - 1
        return votes @ mix, float(base @ mix)

    def fill(
        self,
        found: Floats,
        values: Floats,
        rows: NDArray[np.intp],
        output: int,
        jobs: int | None,
        advance: Any,
    ) -> None:
        branches, (votes, base) = self._branches, self._raw_scores(output)
        found[rows, -1] = base + votes @ branches.reach
        counts = (np.maximum.reduceat(branches.columns_above, self._starts) + 1) // 2
        voting = np.logical_or.reduceat(votes != 0, self._starts) & (counts > 0)
        distinct = np.unique(counts[voting])
        rules = np.concatenate([np.empty((0, 2)), *map(_quadrature_rule, distinct.tolist())])
        rule_ends = np.cumsum(distinct)[np.searchsorted(distinct, counts[voting])]
        trees = np.column_stack(
            [self._starts[voting], self._ends[voting], rule_ends - counts[voting], rule_ends]
        )
        levels, points = int(branches.depth.max()) + 1, max(1, int(counts.max()))
        most_rows = int(np.clip(_MOST_WORKSPACE_CELLS // (levels * points), 1, _BLOCK_ROWS))
        steps = int((self._ends - self._starts)[voting] @ counts[voting])
        add = runner(add_shapley_values, 3 * steps * (len(rows) + 4))

        def explain(start: int) -> None:
            part = rows[start : start + _BLOCKS_PER_TASK * most_rows]
            for first in range(0, len(part), most_rows):
                stop_if_cancelled()
                block = part[first : first + most_rows]
                cells = np.ascontiguousarray(values[np.ix_(self._used, block)])
                shape, totals = (levels, points, len(block)), np.zeros(cells.shape)
                space = ShapleyWorkspace(
                    np.empty(levels, np.int64), np.empty(shape[::2]), np.empty(shape), np.zeros(shape)
                )
                add(branches, votes, trees, rules, cells, space, totals)
                found[block, :-1] = totals.T
            advance(len(part))

        map_threads(explain, range(0, len(rows), _BLOCKS_PER_TASK * most_rows), jobs)


def _constant_total(ensemble: Ensemble) -> float | None:
    """The sum of the votes, if it is the same for every row. A forest's probability is then additive."""
    totals = [tree.rule_values.sum(axis=1) for tree in ensemble.trees]
    if all(np.ptp(each) <= 1e-9 * each[0] for each in totals):
        return float(ensemble.base.sum() + sum(each[0] for each in totals))
    return None


@cache
def _quadrature_rule(count: int) -> Floats:
    """Gauss-Legendre points from 0 to 1, each with its weight."""
    points, weights = np.polynomial.legendre.leggauss(count)
    return np.column_stack([(points + 1) / 2, weights / 2])


def _branches(trees: Sequence[Tree], starts: NDArray[Any], used: NDArray[np.intp]) -> ShapleyNodes:
    def joined(name: str) -> NDArray[Any]:
        return np.concatenate([getattr(tree, name) for tree in trees])

    sizes, table_sizes = [len(tree) for tree in trees], np.array([len(tree.table) for tree in trees])
    offset, depth, tested, high = np.repeat(starts, sizes), joined("depth"), joined("column"), joined("upper")
    nodes, end, weight = np.arange(len(depth)), joined("end") + offset, joined("weight")
    parent = np.where(depth > 0, joined("parent") + offset, nodes)
    low, has_next = np.full(len(nodes), np.nan), end < end[parent]
    low[end[has_next]] = high[has_next]
    # Where no training row came, the branches count alike.
    weight = np.where(np.bincount(parent, weight * (depth > 0))[parent] > 0, weight, 1) * (depth > 0)
    table_start = joined("table_start")[parent]
    branches = ShapleyNodes(
        depth,
        np.searchsorted(used, tested[parent]).astype(np.int32),
        low,
        high,
        joined("missing_child")[parent] + offset == nodes,
        np.where(table_start < 0, -1, table_start + np.repeat(np.cumsum(table_sizes) - table_sizes, sizes)),
        (nodes - offset).astype(np.int32),
        joined("table"),
        tested == LEAF,
        weight / np.where(depth > 0, np.bincount(parent, weight)[parent], 1),
        earlier_depth=np.empty_like(depth),
        earlier_share=np.empty(len(nodes)),
        reach=np.empty(len(nodes)),
        columns_above=np.empty_like(depth),
    )
    path, last_depth = np.zeros(depth.max() + 1, np.int64), np.zeros(len(used) + 1, np.int32)
    runner(link_branches, 5 * len(nodes))(branches, path, last_depth)
    return branches
