"""C4.5's fractional instances: a row whose tested value is missing goes down every branch in part."""

from typing import Any

from ruletree.compiling import kernel
from ruletree.model.routing import Routes, child_taken


@kernel
def spread_row(
    routes: Routes,
    stand_in: Any,
    column: Any,
    weight: Any,
    values: Any,
    row: int,
    top: int,
    nodes: Any,
    shares: Any,
) -> int:
    """List the leaves, and the tests of a value that it lacks, which the row reaches from `top`.

    Fills `nodes` and the row's `shares` at them, and returns their number.
    `stand_in[node]` is the node that has taken its place, if any has.
    """
    nodes[0], shares[0] = stand_in[top], 1.0
    listed, index = 1, 0
    while index < listed:
        node = nodes[index]
        while column[node] >= 0 and values[column[node], row] == values[column[node], row]:
            node = stand_in[child_taken(routes, node, values[column[node], row])]
        nodes[index] = node
        child = node + 1 if column[node] >= 0 else routes.end[node]
        while child < routes.end[node]:
            if weight[stand_in[child]] > 0.0:
                nodes[listed], shares[listed] = (
                    stand_in[child],
                    shares[index] * weight[stand_in[child]] / weight[node],
                )
                listed += 1
            child = routes.end[child]
        index += 1
    return listed
