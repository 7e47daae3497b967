"""Notes down the grower's decisions for a Trace."""

from collections.abc import Mapping
from dataclasses import replace
from math import inf, isfinite
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Condition, Interval
from ruletree.learn.grown import Grown
from ruletree.learn.plan import Plan
from ruletree.learn.recipe import Shape
from ruletree.learn.source import FrontierNode, Search, Source
from ruletree.learn.splitting.best_split import SPLIT_RECORD, SPREAD
from ruletree.learn.splitting.criteria import magnitude_of
from ruletree.learn.splitting.merging.record import merging_record
from ruletree.learn.splitting.splits import search_counts, split_from, table_conditions
from ruletree.learn.splitting.thresholds import place_thresholds
from ruletree.model.trace import Candidate, NodeTrace, Stop, TraceRequest, Verdict


class Recorder:
    """Records each node's candidate splits and the winner. Without a request it records nothing."""

    def __init__(self, request: TraceRequest | None) -> None:
        self._room = 0 if request is None else request.nodes
        self._depth = -1 if request is None else inf if request.depth is None else request.depth
        self._nodes: list[NodeTrace] = []

    def admit(self, frontier: Mapping[int, FrontierNode]) -> set[int]:
        """The nodes whose search is to be recorded."""
        admitted = [node for node, frontier_node in frontier.items() if frontier_node.depth <= self._depth][
            : self._room
        ]
        self._room -= len(admitted)
        if frontier and not admitted:
            self._depth = -1
        return set(admitted)

    def stopped(self, node: int, frontier_node: FrontierNode, stop: int) -> None:
        if frontier_node.depth <= self._depth:
            self._nodes.append(NodeTrace(node, frontier_node.summary, Stop(stop)))

    def searched(
        self,
        node: int,
        frontier_node: FrontierNode,
        best_splits: NDArray[Any],
        tried: NDArray[np.int64],
        average: float,
        plan: Plan,
        source: Source,
        search: Search,
    ) -> None:
        candidates = tuple(
            _candidate(column, best_splits[column], frontier_node, plan, source, search)
            for column in sorted(tried.tolist())
        )
        chosen = next((each.column for each in candidates if each.verdict is Verdict.CHOSEN), None)
        stop = Stop.NO_SPLIT if chosen is None else Stop.NONE
        has_average = plan.params.by_ratio and plan.recipe.average_gain and isfinite(average)
        average_gain = float(average) if has_average else None
        drawn = tuple(tried.tolist()) if plan.params.tried_columns else ()
        self._nodes.append(
            NodeTrace(node, frontier_node.summary, stop, candidates, chosen, average_gain, drawn)
        )

    def nodes(self, grown: Grown) -> tuple[NodeTrace, ...]:
        """The record, breadth first, numbered as in the unpruned tree."""
        preorder = np.argsort(grown.node_ids)
        in_order = sorted(self._nodes, key=lambda each: each.node)
        return tuple(replace(each, node=int(preorder[each.node])) for each in in_order)


def _candidate(
    column: int, best_split: Any, frontier_node: FrontierNode, plan: Plan, source: Source, search: Search
) -> Candidate:
    counts, verdict = search.counts(frontier_node, column), Verdict(int(best_split["verdict"]))
    if verdict in (Verdict.ONE_VALUE, Verdict.TOO_SMALL):
        return Candidate(column, verdict, counts)
    split = split_from(plan, search, frontier_node, column, best_split)
    field, threshold = plan.schema.columns[column], None
    conditions: tuple[Condition, ...]
    if split.table is None:
        columns, low, high = (np.array([each]) for each in (column, split.low, split.high))
        threshold = float(place_thresholds(plan, columns, low, high, source.floor_values)[0])
        conditions = (Interval(field, high=threshold), Interval(field, low=threshold))
        branch_of_value = (counts.values > split.low).astype(int)
    else:
        conditions = table_conditions(plan, split, field)
        branch_of_value = split.table[counts.values.astype(np.intp)]
    shape, merging = plan.layout[column]["shape"], {}
    if Shape(shape).merges:
        table = search_counts(plan, column, counts, frontier_node.summary, np.zeros(1, SPLIT_RECORD)[0])
        magnitude = magnitude_of(plan.params.criterion, frontier_node.summary)
        merging = merging_record(
            plan.params, shape == Shape.MERGED_NEIGHBOURS, table, len(counts.values), magnitude
        )
    return Candidate(
        column,
        verdict,
        counts,
        conditions,
        tuple(branch_of_value.tolist()),
        missing_branch=None if split.missing_branch == SPREAD else split.missing_branch,
        threshold=threshold,
        cuts=int(best_split["cuts"]),
        least_side=float(best_split["least_side"]),
        gain=float(best_split["gain"]),
        penalty=float(best_split["penalty"]),
        split_info=float(best_split["split_info"]) if plan.params.by_ratio else None,
        score=float(best_split["score"]),
        in_average=bool(plan.layout[column]["in_average"]),
        pays_for_chance=bool(plan.layout[column]["pays_for_chance"]),
        **merging,
    )
