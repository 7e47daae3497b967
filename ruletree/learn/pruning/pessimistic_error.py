"""C4.5's pessimistic estimate of a leaf's errors, and the choice that it makes from such estimates."""

from math import sqrt
from typing import Any

import numpy as np

from ruletree.compiling import inlined_kernel
from ruletree.learn.grown import Grown
from ruletree.model.trace import PruningStep

KEEP, PRUNE, RAISE = range(3)
_ACTIONS = ("keep", "prune", "raise")

# The simpler tree wins unless it is expected to make this many more errors.
MARGIN = 0.1
_TIE = 1e-6

_QUANTITIES = ("weight", "errors", "as_leaf", "as_subtree", "as_branch")
STEP = np.dtype([("node", "i8"), ("branch", "i8"), ("action", "i8"), *((name, "f8") for name in _QUANTITIES)])


@inlined_kernel
def estimated_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """The weight times the upper confidence limit of the error rate. `z` is the normal quantile of 1 - CF."""
    if weight <= _TIE:
        return 0.0
    if errors >= 1.0:
        return _wilson_errors(weight, errors, z)
    with_none = weight * (1.0 - confidence ** (1.0 / weight))
    return with_none + errors * (max(_wilson_errors(weight, 1.0, z), 1.0) - with_none)


@inlined_kernel
def _wilson_errors(weight: float, errors: float, z: float) -> float:
    if errors + 0.5 >= weight:
        return weight
    rate, spread = (errors + 0.5) / weight, z * z / weight
    return weight * (rate + spread / 2 + sqrt(spread * (rate * (1 - rate) + spread / 4))) / (1 + spread)


@inlined_kernel
def decide(as_leaf: float, as_subtree: float, as_branch: float) -> int:
    """From a node's estimated errors as a leaf, as it is, and as its heaviest branch with all its rows."""
    if as_leaf <= min(as_subtree, as_branch) + MARGIN + _TIE:
        return PRUNE
    return RAISE if as_branch <= as_subtree + MARGIN + _TIE else KEEP


@inlined_kernel
def highest_raisable(as_leaf: float, as_subtree: float) -> float:
    """Above this, the value of `as_branch` makes no difference to `decide`."""
    return min(as_leaf, as_subtree + MARGIN + _TIE)


def steps_from(log: Any, grown: Grown) -> list[PruningStep]:
    """STEP records about `grown`, as steps about the nodes that those came from."""
    return [
        PruningStep(
            int(grown.node_ids[step["node"]]),
            _ACTIONS[step["action"]],
            {
                "branch": int(grown.node_ids[step["branch"]]),
                **{name: float(step[name]) for name in _QUANTITIES},
            },
        )
        for step in log
    ]
