"""Top-down induction of a tree, breadth first: a source is asked for a whole frontier at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.learn.grown import Grown, grown_from
from ruletree.learn.plan import Plan
from ruletree.learn.pruning.public_bounds import PublicBounds
from ruletree.learn.recorder import Recorder
from ruletree.learn.source import FrontierNode, Source
from ruletree.learn.splitting.best_split import (
    CHOSEN,
    ELIGIBLE,
    GO_ON,
    NO_COLUMN,
    ONE_VALUE,
    TIED,
    TOO_SMALL,
    choose,
    stop_reason,
)
from ruletree.learn.splitting.column_draws import draw_columns
from ruletree.learn.splitting.splits import split_from
from ruletree.learn.tree_buffer import NodeArrays, TreeBuffer
from ruletree.model.trace import Stop
from ruletree.notices import progress
from ruletree.threads import stop_if_cancelled

# Below a wider level, kernels grow whole subtrees sooner than each level could be judged. Pruning cuts them.
_WIDEST_JUDGED_LEVEL = 64


def grow(
    source: Source,
    plan: Plan,
    seed: int = 0,
    recorder: Recorder | None = None,
    bounds: PublicBounds | None = None,
    split_helps: Callable[[Grown], NDArray[np.bool_]] | None = None,
) -> Grown:
    """An unpruned tree; with `bounds`, less what pruning is sure to remove.

    `split_helps` judges each node of the tree so far. Where it says no, the node's children stay leaves.
    """
    nodes = _grow_nodes(source, plan, seed, recorder or Recorder(None), bounds, split_helps)
    return grown_from(nodes, plan, source.floor_values)


def _grow_nodes(
    source: Source,
    plan: Plan,
    seed: int,
    recorder: Recorder,
    bounds: PublicBounds | None,
    split_helps: Callable[[Grown], NDArray[np.bool_]] | None,
) -> NodeArrays:
    """The search's copies of the rows end with this call, before the tree is built."""
    search = source.search(plan, seed)
    root = search.root()
    buffer = TreeBuffer(root.summary)
    frontier, waiting = {0: root}, dict[int, FrontierNode]()
    forced = None if plan.recipe.root is None else plan.schema.positions[plan.recipe.root]
    if bounds:
        bounds.add(-1, NO_COLUMN, [root.summary])

    def weight(frontier_node: FrontierNode) -> float:
        return float(plan.objective.weights(frontier_node.summary[None])[0])

    def finish(nodes: dict[int, FrontierNode]) -> list[int]:
        """Those whose subtrees the search could grow by itself."""
        subtrees = zip(nodes, search.finish(list(nodes.values()), advance) if nodes else (), strict=True)
        finished = {node: subtree for node, subtree in subtrees if subtree is not None}
        for node, subtree in finished.items():
            if bounds:
                bounds.graft(node, subtree)
            buffer.graft(node, subtree)
        return list(finished)

    with progress("Growing the tree", weight(root)) as advance:
        while frontier:
            stop_if_cancelled()
            for node, frontier_node in list(frontier.items()):
                if (stop := stop_reason(plan.params, frontier_node.summary, frontier_node.depth)) != GO_ON:
                    recorder.stopped(node, frontier.pop(node), stop)
                    advance(weight(frontier_node))
            for node in bounds.hopeless(list(frontier)) if bounds else ():
                advance(weight(frontier[node]))
                recorder.stopped(node, frontier.pop(node), Stop.BOUND)
            if split_helps and frontier and 0 not in frontier:
                so_far = grown_from(buffer.finish(), plan, source.floor_values)
                rejected = so_far.node_ids[~split_helps(so_far)[so_far.tree.parent]].tolist()
                for node in frontier.keys() & rejected:
                    advance(weight(frontier[node]))
                    recorder.stopped(node, frontier.pop(node), Stop.REJECTED)

            recorded = recorder.admit(frontier)
            if len(frontier) > _WIDEST_JUDGED_LEVEL and not recorded:
                split_helps = None
            is_forced = forced is not None and 0 in frontier
            free = [] if is_forced or split_helps else [node for node in frontier if node not in recorded]
            if bounds:
                free = [node for node in free if bounds.is_small(frontier[node])]
            else:
                waiting |= {node: frontier.pop(node) for node in free if search.can_wait(frontier[node])}
            for node in finish({node: frontier[node] for node in free if node in frontier}):
                del frontier[node]

            splits = {}
            splits_by_node = search.best_splits(
                list(frontier.values()),
                complete=bool(recorded) or is_forced or bool(plan.params.tried_columns),
            )
            for (node, frontier_node), best_splits in zip(frontier.items(), splits_by_node, strict=True):
                winner, average, tried = _choose(plan, frontier_node, best_splits)
                if node == 0 and forced is not None and forced in tried:
                    winner = _force(forced, winner, best_splits)
                if node in recorded:
                    recorder.searched(node, frontier_node, best_splits, tried, average, plan, source, search)
                if winner == NO_COLUMN:
                    advance(weight(frontier_node))
                else:
                    splits[node] = split_from(plan, search, frontier_node, int(winner), best_splits[winner])

            children_by_node = search.divide([frontier[node] for node in splits], list(splits.values()))
            frontier = {}
            for (node, split), children in zip(splits.items(), children_by_node, strict=True):
                summaries = [child.summary for child in children]
                if bounds:
                    bounds.add(node, split.column, summaries)
                numbers = buffer.split(node, split, summaries)
                frontier.update(zip(numbers, children, strict=True))
        finish(waiting)
    return buffer.finish()


def _choose(
    plan: Plan, frontier_node: FrontierNode, best_splits: Any
) -> tuple[int, float, NDArray[np.int64]]:
    """The winner, the average gain and the columns tried. A forest draws more only if none can split."""
    columns, at_once = plan.priority.copy(), plan.params.tried_columns or max(len(plan.priority), 1)
    if plan.params.tried_columns:
        draw_columns(columns, np.zeros_like(columns), 0, len(columns), frontier_node.seed)
    winner, average, tried = NO_COLUMN, np.inf, 0
    while winner == NO_COLUMN and tried < len(columns):
        drawn, tried = columns[tried : tried + at_once], tried + at_once
        winner, average = choose(plan.params, plan.layout, drawn, best_splits, frontier_node.summary)
    return winner, average, columns[:tried]


def _force(column: int, winner: int, best_splits: Any) -> int:
    """`column` wins if it has any split. In a fold of the rows it may have none."""
    verdicts = best_splits["verdict"]
    if verdicts[column] in (ONE_VALUE, TOO_SMALL):
        return winner
    verdicts[np.isin(verdicts, (CHOSEN, TIED))] = ELIGIBLE
    verdicts[column] = CHOSEN
    return column
