"""Pre- and post-pruning: the tree's score on the validation rows, before and after each decision."""

from ruletree.document import Callout, Inline, Joined
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.pruning.steps import counted, tabulate
from ruletree.reports.derivation.writer import tell


def write(root: NodeView) -> None:
    writer, pruning = root.writer, root.trace.pruning
    method, total = pruning.method, counted(pruning.details["weight"])
    measure = "error" if root.is_regression else "cost" if root.has_costs else "accuracy"

    def score(loss: float) -> Inline:
        if measure != "accuracy":
            return writer.amount(loss / float(total))
        right = total - counted(loss)
        if right.denominator == total.denominator == 1:
            return Joined([int(right), "/", int(total), " = ", writer.percent(right / total)], "")
        return writer.percent(right / total)

    writer.write(f"pruning.{method}.lead")
    quantity, sides = tell(f"pruning.measure.{measure}"), ("before", "after")
    header = [tell(f"pruning.{method}.{side}", measure=quantity) for side in sides]
    tabulate(root, pruning.steps, header, lambda step: [score(step.quantities[side]) for side in sides])
    last = pruning.steps[-1]
    is_changed = last.action == ("keep" if method == "pre" else "prune")
    final = score(last.quantities["after" if is_changed else "before"])
    writer.add(Callout(tell("pruning.final", measure=quantity, value=writer.answer(final))))
