"""Pruning by training loss plus a charge for each leaf: Tan's pessimistic error, and Li's algorithm 5.4."""

from collections.abc import Sequence
from fractions import Fraction

from ruletree.document import Math
from ruletree.model.trace import PruningStep
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.notation import over, series, tex
from ruletree.reports.derivation.pruning.steps import denoised, leaves_below, tabulate
from ruletree.reports.derivation.writer import tell

_DEFINITIONS = {
    "pessimistic": ("e_g(T)", r"\frac{e(T) + \Omega \times k}{N}"),
    "entropy": (r"C_\alpha(T)", r"\sum_{t=1}^{|T|} N_t H_t(T) + \alpha |T|"),
}


def write(root: NodeView) -> None:
    writer, trace, pruning = root.writer, root.trace, root.trace.pruning
    method, cut = pruning.method, set[int]()
    writer.write(f"pruning.{method}.lead", alpha=f"{pruning.details['alpha']:.10g}")
    writer.state(tex(_DEFINITIONS[method][0]), _DEFINITIONS[method][1])
    writer.write(f"pruning.{method}.rule")
    for step in pruning.steps:
        if root.lists_rows:
            _work_step(root.at_node(step.node), step, leaves_below(trace.grown, step.node, cut))
        cut |= {step.node} if step.action == "prune" else set()
    names = ("as_leaf", "as_subtree")
    header = [tell(f"pruning.{name}") for name in names]
    tabulate(
        root, pruning.steps, header, lambda step: [writer.number(step.quantities[name]) for name in names]
    )
    writer.write("pruning.whole_tree")
    for name, cuts in (("grown_tree", set[int]()), ("pruned_tree", cut)):
        working, loss = _loss(root, leaves_below(trace.grown, 0, cuts))
        if method == "pessimistic":
            rows = denoised(trace.grown.weight[0])
            working, loss = over(working, writer.weight(rows)), loss / float(rows)
        writer.equation(tex(writer.name(f"pruning.{name}")), None, [working], loss)


def _work_step(view: NodeView, step: PruningStep, leaves: Sequence[int]) -> None:
    writer = view.writer
    writer.write("pruning.at_node", node=view.with_path())
    for name, nodes in (("as_subtree", leaves), ("as_leaf", [step.node])):
        working, loss = _loss(view, nodes)
        exact.require_agreement("charged loss", loss, step.quantities[name])
        writer.equation(tex(writer.name(f"pruning.{name}")), None, [working], loss)


def _loss(view: NodeView, leaves: Sequence[int]) -> tuple[Math, float]:
    """The terms of these leaves' loss and charge, and their sum."""
    writer, tree, pruning = view.writer, view.trace.grown, view.trace.pruning
    assert pruning.losses is not None
    leaves = [leaf for leaf in leaves if tree.weight[leaf] or view.trace.settings["keep_empty_branches"]]
    losses, alpha = pruning.losses[leaves].tolist(), pruning.details["alpha"]
    if pruning.method == "entropy":
        pairs = ((denoised(tree.weight[leaf]), loss) for leaf, loss in zip(leaves, losses, strict=True))
        terms = [
            rf"{writer.weight(size)} \times {writer.number(loss / float(size), 2) if loss else 0}"
            for size, loss in pairs
        ]
    else:
        terms = [writer.weight(sum(map(denoised, losses), Fraction()))]
    return tex(series(terms), rf" + {alpha:.10g} \times {len(leaves)}"), sum(losses) + alpha * len(leaves)
