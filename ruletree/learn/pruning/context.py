"""The interface that all pruning methods share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ruletree.learn.grown import Grown
from ruletree.learn.plan import Plan
from ruletree.learn.source import Source
from ruletree.model.trace import Pruning, PruningStep


@dataclass(frozen=True)
class Context:
    """What a pruner may consult besides the tree."""

    plan: Plan
    training: Source
    validation: Source | None
    seed: int
    jobs: int | None
    recording: bool  # whether anyone will read the steps


# A pruner is handed a tree whose `node_ids` is its own numbering, and names nodes by that.
Pruner = Callable[[Grown, Context], tuple[Grown, Pruning]]


def steps_at(
    nodes: NDArray[Any],
    cut: NDArray[Any],
    quantities: Mapping[str, NDArray[Any]],
    node_ids: NDArray[Any] | None = None,
) -> list[PruningStep]:
    """A step for each of `nodes`, from arrays by node. `node_ids` names them if the tree was cut since."""
    return [
        PruningStep(
            node if node_ids is None else int(node_ids[node]),
            "prune" if cut[node] else "keep",
            {name: float(each[node]) for name, each in quantities.items()},
        )
        for node in nodes.tolist()
    ]
