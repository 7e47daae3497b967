"""Pruning by minimum description length: what each node costs as a leaf and as a subtree."""

from ruletree.document import Inline
from ruletree.model.trace import PruningStep
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.notation import tex
from ruletree.reports.derivation.pruning.steps import tabulate
from ruletree.reports.derivation.writer import tell

_LEAF_COSTS = {
    "public": r"1 + \sum_{k} n_k \log_2 \frac{n}{n_k} + \biggl(\frac{K - 1}{2} \log_2 \frac{n}{2}"
    r" + \log_2 \frac{\pi^{K/2}}{\Gamma(K/2)}\biggr)",
    "sliq": "1 + E",
}


def write(root: NodeView) -> None:
    writer, pruning = root.writer, root.trace.pruning
    code = pruning.details["code"]
    writer.sentences([tell("pruning.mdl.lead"), tell(f"pruning.mdl.{code}_leaf")])
    writer.state(tex(writer.name("pruning.mdl.leaf_cost")), _LEAF_COSTS[code])
    writer.write(f"pruning.mdl.{code}_test")
    if pruning.details.get("unsplit"):
        writer.write("pruning.mdl.bounds", unsplit=pruning.details["unsplit"])

    def costs(step: PruningStep) -> list[Inline]:
        quantities = step.quantities
        parts = [quantities[name] for name in ("errors", "rows", "shares") if name in quantities]
        if "rows" in quantities and (record := root.numbered.records.get(step.node)):
            bits = exact.entropy((exact.fractions(record.summary),), "2") * quantities["weight"]
            exact.require_agreement("bits for the classes", bits, quantities["rows"])
        as_leaf = " + ".join(["1", *map(writer.number, parts)])
        as_subtree = " + ".join(writer.number(quantities[name]) for name in ("test", "children"))
        return [
            as_leaf,
            writer.number(quantities["as_leaf"]),
            as_subtree,
            writer.number(quantities["as_subtree"]),
        ]

    header = [
        tell(f"pruning.{key}") for key in ("mdl.leaf_parts", "as_leaf", "mdl.subtree_parts", "as_subtree")
    ]
    tabulate(root, [step for step in pruning.steps if "test" in step.quantities], header, costs)
    if children := [step for step in pruning.steps if "parents_errors" in step.quantities]:
        writer.write("pruning.mdl.second_pass")
        names = ("as_subtree", "parents_errors")
        header = [tell("pruning.as_subtree"), tell("pruning.mdl.parents_errors")]
        tabulate(
            root, children, header, lambda step: [writer.number(step.quantities[name]) for name in names]
        )
