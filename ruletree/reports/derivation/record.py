"""A derivation's numbers for programs: plain JSON values, unrounded."""

from collections.abc import Sequence
from typing import Any

from ruletree.model.trace import Candidate, Stop
from ruletree.model.tree import LEAF
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria import criterion_at
from ruletree.reports.derivation.node_paths import NumberedNode
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.split import squared_error
from ruletree.schema import Kind

_ALWAYS = ("threshold", "gain", "split_info", "gain_ratio", "gini_index", "error")


def tree_record(root: NodeView, shown: Sequence[NumberedNode]) -> dict[str, Any]:
    """The nodes that are worked out and the leaves just below them, in preorder; and the pruning."""
    trace = root.trace
    leaves = [
        child for numbered in shown for child in numbered.children if trace.grown.column[child.node] == LEAF
    ]
    numbered_nodes = sorted({*shown, *(each for each in leaves if each.record)}, key=lambda each: each.path)
    steps: list[dict[str, Any]] = [
        {
            "node": root.numbered.descendant(step.node).number or "root",
            "action": step.action,
            **step.quantities,
        }
        for step in trace.pruning.steps
    ]
    for step in steps:
        if "branch" in step:
            step["branch"] = root.numbered.descendant(int(step["branch"])).number
    return {
        "criterion": trace.criterion,
        "nodes": [_node(root.at(numbered)) for numbered in numbered_nodes or [root.numbered]],
        "nodes_in_tree": len(trace.grown),
        "pruning": {"method": trace.pruning.method, "steps": steps, **trace.pruning.details},
    }


def _node(view: NodeView) -> dict[str, Any]:
    numbered, record, tree = view.numbered, view.record, view.trace.grown
    classes, winner = tree.schema.target.classes, numbered.winner
    found: dict[str, Any] = {
        "id": numbered.number or "root",
        "path": [str(test) for test in numbered.conditions],
        "rows": [view.row_ids[row] for row in sorted(numbered.members or ())] if view.lists_rows else None,
        "weight": float(tree.weight[numbered.node]),
        "prediction": classes[tree.label[numbered.node]] if classes else float(tree.value[numbered.node, 0]),
    }
    if classes:
        counts = exact.fractions(record.summary)
        found["counts"] = dict(zip(map(str, classes), map(float, counts), strict=True))
        found["entropy"] = float(exact.entropy((counts,), view.writer.style.base)) if any(counts) else None
        found["gini"] = float(exact.gini(counts)) if any(counts) else None
    else:
        found |= {"mean": float(record.summary[1]), "squared_error": float(record.summary[2])}
    return found | {
        **({"drawn": [tree.schema.columns[each].name for each in record.drawn]} if record.drawn else {}),
        "chosen": None if winner is None else view.column(winner).name,
        "stop": None if record.stop is Stop.NONE else record.stop.name.lower(),
        "candidates": [_candidate(view, each) for each in numbered.candidates]
        if numbered.was_searched
        else [],
    }


def _candidate(view: NodeView, candidate: Candidate) -> dict[str, Any]:
    column = view.column(candidate)
    found = {"column": column.name, **dict.fromkeys(_ALWAYS), "verdict": candidate.verdict.name.lower()}
    if not candidate.conditions:
        if len(candidate.counts.values) == 1 and view.trace.grown.schema.target.classes:
            counts = exact.fractions(candidate.counts.sums[0])
            impurities = {"gini_index": float(exact.gini(counts)), "error": float(exact.error_rate(counts))}
            return found | {"gain": 0.0, "split_info": 0.0, **impurities}
        return found
    if candidate.threshold is not None:
        is_number = column.kind is Kind.NUMBER
        found["threshold"] = candidate.threshold if is_number else column.show(candidate.threshold)
    criterion, split = criterion_at(view), view.split(candidate)
    criterion.check(candidate, split)
    quantities = {"rho": split.rho, **({} if split.is_regression else split.measures())}
    quantities |= criterion.quantities(candidate, split)
    branches = [
        {"test": str(test), "weight": float(size)}
        | (
            {"mean": float(view.record.summary[1] + sums[1] / size), "squared_error": squared_error(sums)}
            if split.is_regression
            else {"counts": dict(zip(view.class_names, map(float, view.ordered(sums)), strict=True))}
        )
        for test, size, sums in zip(candidate.conditions, split.sizes, split.branches, strict=True)
        if size
    ]
    return (
        found
        | {name: float(exact.decimal(value)) for name, value in quantities.items()}
        | {"branches": branches}
    )
