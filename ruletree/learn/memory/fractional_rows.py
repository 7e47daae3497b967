"""Following one row down a finished tree as training does: at a missing value, down every branch in part."""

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
    """List where the row, from `top` down, meets a missing value or a leaf, and in what share. Returns how
    often.

    `stand_in[node]` is the node that has taken its place, if any has.
    """
    nodes[0], shares[0] = stand_in[top], 1.0
    listed, place = 1, 0
    while place < listed:
        node = nodes[place]
        while column[node] >= 0 and values[column[node], row] == values[column[node], row]:
            node = stand_in[child_taken(routes, node, values[column[node], row])]
        nodes[place] = node
        child = node + 1 if column[node] >= 0 else routes.end[node]
        while child < routes.end[node]:
            if weight[stand_in[child]] > 0.0:
                nodes[listed], shares[listed] = (
                    stand_in[child],
                    shares[place] * weight[stand_in[child]] / weight[node],
                )
                listed += 1
            child = routes.end[child]
        place += 1
    return listed
