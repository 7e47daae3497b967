"""A table of a pruner's decisions."""

from collections.abc import Callable, Container, Sequence
from fractions import Fraction

from ruletree.document import Inline, Strong
from ruletree.model.trace import PruningStep
from ruletree.model.tree import Tree
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.writer import tell

_MOST_STEPS = 20
_MOST_TESTS = 3
_TO_A_LEAF = ("prune", "collapse")


def tabulate(
    root: NodeView,
    steps: Sequence[PruningStep],
    header: Sequence[Inline],
    cells: Callable[[PruningStep], Sequence[Inline]],
    most: int = _MOST_STEPS,
) -> list[PruningStep]:
    """Each step's node, `cells` and decision, in order. Of very many, it shows and returns the heaviest."""
    writer, weight = root.writer, root.trace.grown.weight
    kept = sorted(range(len(steps)), key=lambda each: -weight[steps[each].node])[:most]
    if len(kept) < len(steps):
        writer.write("pruning.some_steps", shown=len(kept), total=len(steps))

    makes_leaves = any(step.action in _TO_A_LEAF for step in steps)

    def row(step: PruningStep) -> list[Inline]:
        action = tell(f"pruning.action.{'pre_' * (root.trace.pruning.method == 'pre')}{step.action}")
        leaf = root.answer(step.node) if step.action in _TO_A_LEAF else "—"
        answers = [*cells(step), *[leaf] * makes_leaves, action if step.action == "keep" else Strong(action)]
        return [root.at_node(step.node).with_path(_MOST_TESTS), *map(writer.answer, answers)]

    shown = [steps[each] for each in sorted(kept)]
    outcome = [*[tell("pruning.new_leaf")] * makes_leaves, tell("column.decision")]
    writer.table(
        [tell("column.node"), *header, *outcome], f"w{'r' * len(header)}{'l' * len(outcome)}", shown, row
    )
    return shown


def leaves_below(tree: Tree, top: int, cut: Container[int]) -> list[int]:
    """The leaves of the subtree at `top`, once the nodes in `cut` are leaves too."""
    found, node = [], top
    while node < tree.end[top]:
        is_leaf = node in cut or tree.end[node] == node + 1
        found += [node] * bool(is_leaf)
        node = int(tree.end[node]) if is_leaf else node + 1
    return found


def denoised(weight: float) -> Fraction:
    """A weight that came from a subtraction, without the noise."""
    return exact.fraction(weight) if abs(weight - round(weight)) > 1e-9 else Fraction(round(weight))
