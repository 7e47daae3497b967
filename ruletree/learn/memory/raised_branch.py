"""The estimated errors of a node's heaviest branch, were it raised to take its siblings' rows too."""

from typing import Any

from ruletree.compiling import inlined_kernel, kernel, unsigned
from ruletree.learn.memory.fractional_rows import spread_row
from ruletree.learn.memory.pruning_walk import NONE, PrunedNodes, Rows, Sums, WalkArrays
from ruletree.learn.pruning.pessimistic_error import estimated_errors
from ruletree.model.routing import Routes, child_taken
from ruletree.model.tree import LEAF

_FIRST_CHECK = 0.1  # of the node's rows
_FEWEST_ROWS_TO_CHECK = 12


@kernel
def estimate_raised(
    routes: Routes,
    values: Any,
    classes: Any,
    confidence: float,
    z: float,
    node: int,
    heaviest: int,
    enough: float,
    nodes: PrunedNodes,
    sums: Sums,
    scratch: WalkArrays,
    rows: Rows,
    visit: Any,
) -> float:
    """No row lowers the estimate, so it stops once that is above `enough`. -1 asks for room for arrivals."""
    branch = nodes.stand_in[heaviest]
    siblings_share = 1.0 - nodes.weight[branch] / nodes.weight[node]
    stand_in, column, met, shares = nodes.stand_in, nodes.column, scratch.met, scratch.shares
    places, reached, following = scratch.block[0], scratch.block[1], visit["start"]
    touched, arrivals, sent, estimate = 0, 0, 0, nodes.estimate[branch]
    check_at = max(
        int(_FIRST_CHECK * siblings_share * (visit["stop"] - visit["start"])), _FEWEST_ROWS_TO_CHECK
    )
    while following < visit["stop"] and 0.0 <= estimate <= enough:
        size, most = 0, min(len(places), check_at - sent)
        while size < most and following < visit["stop"]:
            places[unsigned(size)], reached[unsigned(size)] = following, branch
            size += int(rows.children[unsigned(following)] != heaviest)
            following += 1
        _follow_known_values(routes, values, nodes, rows.numbers, scratch.block, size)
        for at in range(size):
            index = unsigned(places[at])
            row = rows.numbers[index]
            weight = rows.weights[index] * (siblings_share if rows.children[index] == NONE else 1.0)
            met[0], shares[0], count = reached[at], 1.0, 1
            if column[unsigned(reached[at])] != LEAF:
                count = spread_row(
                    routes, stand_in, column, nodes.weight, values, row, reached[at], met, shares
                )
            if arrivals + count > len(scratch.arrivals):
                estimate = -1.0
                break
            for each in range(count):
                leaf = unsigned(met[each])
                if column[leaf] == LEAF:
                    arrival = scratch.arrivals[unsigned(arrivals)]
                    arrival["weight"], arrival["label"] = weight * shares[each], classes[unsigned(row)]
                    arrival["earlier"], scratch.touched[unsigned(touched)] = (
                        nodes.last_arrival[leaf],
                        met[each],
                    )
                    touched += int(nodes.last_arrival[leaf] == NONE)
                    nodes.last_arrival[leaf], arrivals = arrivals, arrivals + 1
        sent += size
        if estimate >= 0.0 and (sent == check_at or following == visit["stop"]):
            added = _added_errors(confidence, z, scratch.touched[:touched], nodes, sums, scratch)
            estimate = nodes.estimate[branch] + added
            # Look again a little after this rate would take it above `enough`.
            foreseen = 1.2 * (enough - nodes.estimate[branch]) / max(added, 1e-9)
            check_at = int(sent * min(max(foreseen, 1.5), 1e3))
    for leaf in scratch.touched[:touched]:
        nodes.last_arrival[unsigned(leaf)] = NONE
    return estimate


@inlined_kernel
def _added_errors(
    confidence: float, z: float, leaves: Any, nodes: PrunedNodes, sums: Sums, scratch: WalkArrays
) -> float:
    added, by_class = 0.0, scratch.by_class
    for each in leaves:
        leaf = unsigned(each)
        weight, most, at = nodes.weight[leaf], 0.0, nodes.last_arrival[leaf]
        for entry in range(sums.starts[leaf], sums.stops[leaf]):
            by_class[unsigned(sums.classes[unsigned(entry)])] = sums.numbers[unsigned(entry)]
        while at != NONE:
            arrival = scratch.arrivals[unsigned(at)]
            by_class[unsigned(arrival["label"])] += arrival["weight"]
            weight, at = weight + arrival["weight"], arrival["earlier"]
        for entry in range(sums.starts[leaf], sums.stops[leaf]):
            label = unsigned(sums.classes[unsigned(entry)])
            most, by_class[label] = max(most, by_class[label]), 0.0
        at = nodes.last_arrival[leaf]
        while at != NONE:
            arrival = scratch.arrivals[unsigned(at)]
            label, at = unsigned(arrival["label"]), arrival["earlier"]
            most, by_class[label] = max(most, by_class[label]), 0.0
        added += estimated_errors(weight, weight - most, confidence, z) - nodes.estimate[leaf]
    return added


@inlined_kernel
def _follow_known_values(
    routes: Routes, values: Any, nodes: PrunedNodes, numbers: Any, block: Any, size: int
) -> None:
    """Move each row on to a leaf or a missing value, a step at a time so that no step waits for another."""
    places, reached, moving, rows = block[0], block[1], block[2], block[3]
    for at in range(size):
        moving[at], rows[at] = at, numbers[places[at]]
    while size:
        kept = 0
        for step in range(size):
            at = unsigned(moving[step])
            node = reached[at]
            value = values[unsigned(nodes.column[unsigned(node)]), unsigned(rows[at])]
            if value == value:
                node = reached[at] = nodes.stand_in[unsigned(child_taken(routes, node, value))]
                moving[unsigned(kept)] = at
                kept += int(nodes.column[unsigned(node)] != LEAF)
        size = kept
