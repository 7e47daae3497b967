"""Top-down induction of a tree, breadth first: a source is asked for a whole frontier at a time."""

from ruletree.learn.grown import Grown, grown_from
from ruletree.learn.plan import Plan
from ruletree.learn.pruning.public_bounds import PublicBounds
from ruletree.learn.recorder import Recorder
from ruletree.learn.source import FrontierNode, Source
from ruletree.learn.splitting.best_split import GO_ON, NO_COLUMN, choose, stop_reason
from ruletree.learn.splitting.splits import split_from
from ruletree.learn.tree_buffer import TreeBuffer
from ruletree.model.trace import Stop
from ruletree.notices import progress
from ruletree.threads import stop_if_cancelled


def grow(
    source: Source,
    plan: Plan,
    seed: int = 0,
    recorder: Recorder | None = None,
    bounds: PublicBounds | None = None,
) -> Grown:
    """An unpruned tree; with `bounds`, less what pruning is sure to remove."""
    recorder = recorder or Recorder(None)
    search = source.search(plan, seed)
    root = search.root()
    buffer = TreeBuffer(root.summary)
    frontier = {0: root}
    if bounds:
        bounds.add(-1, NO_COLUMN, [root.summary])

    def weight(frontier_node: FrontierNode) -> float:
        return float(plan.objective.weights(frontier_node.summary[None])[0])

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

            recorded = recorder.admit(frontier)
            free = [node for node in frontier if node not in recorded]
            if bounds:
                free = [node for node in free if bounds.is_small(frontier[node])]
            for node, subtree in zip(
                free, search.finish([frontier[node] for node in free], advance), strict=True
            ):
                if subtree is not None:
                    if bounds:
                        bounds.graft(node, subtree)
                    buffer.graft(node, subtree)
                    del frontier[node]

            splits = {}
            splits_by_node = search.best_splits(list(frontier.values()), complete=bool(recorded))
            for (node, frontier_node), best_splits in zip(frontier.items(), splits_by_node, strict=True):
                winner, average = choose(
                    plan.params, plan.layout, plan.priority, best_splits, frontier_node.summary
                )
                if node in recorded:
                    recorder.searched(node, frontier_node, best_splits, average, plan, source, search)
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
    return grown_from(buffer.finish(), plan, source.floor_values)
