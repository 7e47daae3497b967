"""Pruning, one decision at a time. The names are those of the option `prune`."""

from collections.abc import Callable, Sequence
from functools import partial

from ruletree.document import Heading
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.pruning import cost_complexity, error_based, leaf_penalty, mdl, validation
from ruletree.reports.derivation.tree_pictures import tree_figure
from ruletree.reports.derivation.writer import tell


def write_pruning(root: NodeView, held_ids: Sequence[str]) -> None:
    """`held_ids` name the validation rows, if those are listed."""
    writer, trace, method = root.writer, root.trace, root.trace.pruning.method
    if method == "none":
        return
    writers: dict[str, Callable[[NodeView], None]] = {
        **dict.fromkeys(("pre", "post"), partial(validation.write, held_ids=held_ids)),
        **dict.fromkeys(("pessimistic", "entropy"), leaf_penalty.write),
        "error": error_based.write,
        "cost-complexity": cost_complexity.write,
        "mdl": mdl.write,
    }
    writer.add(Heading(tell(f"pruning.{method}.heading")))
    has_two_trees = not writer.blanks and method != "pre"
    if has_two_trees:
        writer.add(tree_figure("tree-before-pruning", root, tell("pruning.caption")))
    if trace.pruning.steps:
        writers[method](root)
    if has_two_trees:
        writer.write("pruning.sizes", before=len(trace.grown.leaves), after=len(trace.final.leaves))
