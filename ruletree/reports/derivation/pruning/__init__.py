"""Pruning, one decision at a time. The names are those of the option `prune`."""

from collections.abc import Callable

from ruletree.document import Heading
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.outcome import tree_figure
from ruletree.reports.derivation.pruning import cost_complexity, estimates, mdl, validation
from ruletree.reports.derivation.writer import tell

_WRITERS: dict[str, Callable[[NodeView], None]] = {
    "pre": validation.write,
    "post": validation.write,
    "error": estimates.write,
    "cost-complexity": cost_complexity.write,
    "mdl": mdl.write,
}


def write_pruning(root: NodeView) -> None:
    writer, trace, method = root.writer, root.trace, root.trace.pruning.method
    if method == "none":
        return
    writer.add(Heading(tell(f"pruning.{method}.heading")))
    if not writer.blanks:
        writer.add(tree_figure("tree-before-pruning", trace.grown, tell("pruning.caption")))
    if trace.pruning.steps:
        _WRITERS[method](root)
    if not writer.blanks:
        writer.write("pruning.sizes", before=len(trace.grown.leaves), after=len(trace.final.leaves))
