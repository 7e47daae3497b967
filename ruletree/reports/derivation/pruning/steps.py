"""A table of a pruner's decisions."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from ruletree.document import Inline, Strong
from ruletree.model.trace import PruningStep
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.writer import tell

_MOST_STEPS = 20
_MOST_TESTS = 3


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

    def row(step: PruningStep) -> list[Inline]:
        action = tell(f"pruning.action.{'pre_' * (root.trace.pruning.method == 'pre')}{step.action}")
        answers = [*cells(step), action if step.action == "keep" else Strong(action)]
        return [view_of(root, step).with_path(_MOST_TESTS), *map(writer.answer, answers)]

    shown = [steps[each] for each in sorted(kept)]
    writer.table(
        [tell("column.node"), *header, tell("column.decision")], f"w{'r' * len(header)}l", shown, row
    )
    return shown


def view_of(root: NodeView, step: PruningStep) -> NodeView:
    return root.at(root.numbered.descendant(step.node))


def counted(weight: float) -> Fraction:
    """A weight that came from a subtraction, without the noise."""
    return exact.fraction(weight) if abs(weight - round(weight)) > 1e-9 else Fraction(round(weight))
