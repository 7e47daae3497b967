"""CART's pruning: the weakest links, the sequence of α, and the one-standard-error rule."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ruletree.document import Blank, Callout, Inline, Joined, Message, Strong
from ruletree.model.trace import PruningStep
from ruletree.render.charts.spec import Axis, Guide, Line, Plot
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.notation import tex
from ruletree.reports.derivation.pruning.steps import denoised, leaves_below, tabulate
from ruletree.reports.derivation.writer import tell

_LINK_HEADER = [tex(each) for each in ("R(t)", "R(T_t)", "|T_t|", "g(t)")]
_MOST_WORKED_TESTS = 12
_SUBTREES_EACH_SIDE = 8
_MOST_LEAVES_ON_A_PLAIN_AXIS = 50


def _tell(key: str, **arguments: Inline) -> Message:
    return tell(f"pruning.cost-complexity.{key}", **arguments)


def write(root: NodeView) -> None:
    writer, pruning = root.writer, root.trace.pruning
    writer.sentences([_tell("lead")])
    writer.state(tex(r"R_\alpha(T)"), r"R(T) + \alpha |T|")
    writer.state(tex("g(t)"), r"\frac{R(t) - R(T_t)}{|T_t| - 1}")

    def link(step: PruningStep) -> list[Inline]:
        as_leaf, as_subtree, leaves = (step.quantities[name] for name in ("as_leaf", "as_subtree", "leaves"))
        alpha = step.quantities["alpha"]
        exact.require_agreement("alpha", (as_leaf - as_subtree) / (leaves - 1), alpha, as_leaf)
        return [_loss(root, as_leaf), _loss(root, as_subtree), round(leaves), writer.amount(alpha)]

    if len(root.trace.grown) - len(root.trace.grown.leaves) <= _MOST_WORKED_TESTS:
        _work_weakest_links(root)
    else:
        writer.sentences([_tell("links")])
        tabulate(root, pruning.steps, _LINK_HEADER, link)
    if "alpha" in pruning.details:
        leaves = writer.answer(len(root.trace.final.leaves))
        writer.add(Callout(_tell("given", alpha=f"{pruning.details['alpha']:.10g}", leaves=leaves)))
        return

    table, chosen, folds = (pruning.details[name] for name in ("table", "chosen", "folds"))
    writer.sentences([_tell("sequence", source=_tell("folds", folds=folds) if folds else _tell("held"))])
    best = min(range(len(table)), key=lambda position: table[position]["held_out_loss"])
    _tabulate_subtrees(root, table, chosen, best)
    if not writer.blanks:
        lowest = table[best]["held_out_loss"]
        limit, taken = lowest + table[best]["standard_error"], table[chosen]
        if not root.lists_rows and len(table) > 3:
            writer.chart("pruning", _plot(table, limit, taken["leaves"]), _tell("caption"))
        named = {"lowest": lowest, "limit": limit, "alpha": taken["alpha"]}
        shown = {name: writer.amount(value) for name, value in named.items()}
        writer.add(Callout(_tell("choice", tree=tex(f"T_{{{chosen}}}"), leaves=taken["leaves"], **shown)))


def _work_weakest_links(root: NodeView) -> None:
    """Every test's g(t) in each tree of the sequence."""
    writer, tree, pruning = root.writer, root.trace.grown, root.trace.pruning
    losses, cut, number = pruning.losses, set[int](), 0
    assert losses is not None
    writer.sentences([_tell("every_link")])
    while 0 not in cut:
        leaves = np.array(leaves_below(tree, 0, cut))
        links = {}
        for node in range(len(tree)):
            if len(below := leaves[(node <= leaves) & (leaves < tree.end[node])]) > 1:
                saved = losses[node] - losses[below].sum()
                links[node] = (
                    losses[below].sum(),
                    len(below),
                    saved * (saved > 1e-9 * losses[node]) / (len(below) - 1),
                )
        alpha = min(strength for _, _, strength in links.values())
        weakest = [node for node, link in links.items() if link[2] <= alpha * (1 + 1e-9)]
        recorded = next(step for step in pruning.steps if step.node == weakest[0])
        exact.require_agreement("alpha", float(alpha), recorded.quantities["alpha"], losses[0])
        name = tex(f"T_{{{number}}}") if alpha else _tell("grown")
        writer.sentences([_tell("stage", tree=name, leaves=writer.answer(len(leaves)))])
        _tabulate_links(root, links, weakest)
        number += bool(alpha)
        tops = [node for node in weakest if not any(other < node < tree.end[other] for other in weakest)]
        cuts = Joined(
            [_tell("new_leaf", node=root.at_node(node).title, answer=root.answer(node)) for node in tops]
        )
        least = tex(rf"\alpha_{{{number}}} = ", Blank() if writer.blanks else writer.amount(float(alpha)))
        writer.sentences(
            [_tell("weakest", alpha=least, cuts=writer.answer(cuts), tree=tex(f"T_{{{number}}}"))]
        )
        cut |= set(weakest)


def _tabulate_links(
    root: NodeView, links: Mapping[int, tuple[float, int, float]], weakest: Sequence[int]
) -> None:
    writer, losses = root.writer, root.trace.pruning.losses
    assert losses is not None

    def row(node: int) -> list[Inline]:
        as_subtree, leaves, strength = links[node]
        first, second, value = (
            _loss(root, losses[node]),
            _loss(root, as_subtree),
            writer.amount(float(strength)),
        )
        working = f"({first} − {second}) / ({leaves} − 1) = "
        shown = Joined([working, Strong(value) if node in weakest else value], "")
        cells: list[Inline] = [first, second, leaves, shown]
        return [root.at_node(node).title, *map(writer.answer, cells)]

    writer.table([tell("column.node"), *_LINK_HEADER], "lrrrr", list(links), row)


def _loss(root: NodeView, share: float) -> str:
    assert root.trace.pruning.losses is not None
    whole, total = root.trace.pruning.losses[0], denoised(root.trace.grown.weight[0])
    mistakes = denoised(share * float(total))
    if not root.is_regression and mistakes.denominator == total.denominator == 1:
        return f"{mistakes}/{total}"
    return root.writer.amount(share if share > 1e-12 * whole else 0)


def _tabulate_subtrees(root: NodeView, table: Sequence[Mapping[str, Any]], chosen: int, best: int) -> None:
    writer = root.writer
    near = range(max(chosen - _SUBTREES_EACH_SIDE, 0), min(chosen + _SUBTREES_EACH_SIDE + 1, len(table)))
    shown = sorted({0, best, len(table) - 1, *near})
    if len(shown) < len(table):
        writer.sentences([_tell("some", shown=len(shown), total=len(table))])

    def row(position: int) -> Sequence[Inline]:
        entry = table[position]
        cells = [
            str(position),
            *map(writer.answer, (writer.amount(entry["alpha"]), entry["leaves"], _loss(root, entry["loss"]))),
            *(writer.amount(entry[name]) for name in ("held_out_loss", "standard_error")),
        ]
        return [Strong(cell) for cell in cells] if position == chosen and not writer.blanks else cells

    symbols = [tex(each) for each in ("k", r"\alpha_k", "|T_k|", "R(T_k)")]
    writer.table([*symbols, _tell("held_out"), _tell("error")], "rrrrrr", shown, row)


def _plot(table: Sequence[Mapping[str, Any]], limit: float, chosen_leaves: int) -> Plot:
    leaves = [entry["leaves"] for entry in table]
    is_small = leaves[0] <= _MOST_LEAVES_ON_A_PLAIN_AXIS
    labels: dict[str, Inline] = {"loss": "R(T)", "held_out_loss": _tell("held_out")}
    lines = [Line(leaves, [entry[name] for entry in table], labels[name], marked=is_small) for name in labels]
    axis = Axis(tell("column.leaves"), log=not is_small, whole=is_small)
    return Plot([*lines, Guide(y=limit), Guide(x=chosen_leaves)], axis)
