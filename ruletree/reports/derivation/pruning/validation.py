"""Pre- and post-pruning: the tree's answers on the validation rows, before and after each decision."""

from collections.abc import Iterator, Sequence

import numpy as np

from ruletree.document import Bullets, Callout, Heading, Inline, Joined, Strong
from ruletree.model.trace import PruningStep, Trace
from ruletree.model.tree import LEAF
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.pruning.steps import denoised, leaves_below, tabulate
from ruletree.reports.derivation.writer import tell
from ruletree.schema import number_text

_SIDES = ("before", "after")


def write(root: NodeView, held_ids: Sequence[str]) -> None:
    """Pre-pruning's decisions were worked at their nodes, so here it is only summed up."""
    writer, pruning = root.writer, root.trace.pruning
    method, quantity = pruning.method, tell(f"pruning.measure.{_measure(root)}")
    writer.write("pruning.post.lead" if method == "post" else "pruning.pre.summary")
    if method == "post" and held_ids and root.lists_rows:
        for step, cuts in _with_cuts(root.trace):
            writer.add(Heading((view := root.at_node(step.node)).with_path(), 2))
            _weigh(view, step, cuts, held_ids)
        writer.add(Heading(tell("pruning.summary"), 2))
    header = [tell(f"pruning.{method}.{side}", measure=quantity) for side in _SIDES]
    tabulate(
        root, pruning.steps, header, lambda step: [_score(root, step.quantities[side]) for side in _SIDES]
    )
    last = pruning.steps[-1]
    final = _score(root, last.quantities["after" if _is_changed(root.trace, last) else "before"])
    writer.add(Callout(tell("pruning.final", measure=quantity, value=writer.answer(final))))


def write_trial(view: NodeView, held_ids: Sequence[str]) -> None:
    """Under pre-pruning, whether the split that has just been chosen at this node is made."""
    for step, cuts in _with_cuts(view.trace) if view.trace.pruning.method == "pre" else ():
        if step.node == view.numbered.node:
            view.writer.add(Heading(tell("pruning.pre.trial"), 3))
            view.writer.write_once("pruning.pre.lead")
            _weigh(view, step, cuts, held_ids)
            return


def _is_changed(trace: Trace, step: PruningStep) -> bool:
    return step.action == ("keep" if trace.pruning.method == "pre" else "prune")


def _with_cuts(trace: Trace) -> Iterator[tuple[PruningStep, tuple[set[int], set[int]]]]:
    """Each step, with the tests of the grown tree that act as leaves before and after its change."""
    cut = set(np.flatnonzero(trace.grown.column != LEAF).tolist()) if trace.pruning.method == "pre" else set()
    for step in trace.pruning.steps:
        changed = cut ^ {step.node}
        yield step, (cut, changed)
        cut = changed if _is_changed(trace, step) else cut


def _measure(view: NodeView) -> str:
    return "error" if view.is_regression else "cost" if view.has_costs else "accuracy"


def _score(view: NodeView, loss: float) -> Inline:
    writer, total = view.writer, denoised(view.trace.pruning.details["weight"])
    if _measure(view) != "accuracy":
        return writer.amount(loss / float(total))
    right = total - denoised(loss)
    if right.denominator == total.denominator == 1:
        return Joined([int(right), "/", int(total), " = ", writer.percent(right / total)], "")
    return writer.percent(right / total)


def _weigh(view: NodeView, step: PruningStep, cuts: Sequence[set[int]], held_ids: Sequence[str]) -> None:
    writer, trace, method = view.writer, view.trace, view.trace.pruning.method
    answer, quantity = writer.answer(Strong(view.answer())), tell(f"pruning.measure.{_measure(view)}")
    if view.is_regression or view.numbered.record is None:
        writer.write("pruning.leaf_answer", answer=answer)
    else:
        classes = writer.answer(view.class_list(exact.fractions(view.record.summary)))
        writer.write("pruning.leaf_class", answer=answer, classes=classes)
    right = _tabulate_rows(view, step, cuts, held_ids) if held_ids and trace.validation is not None else []
    items = []
    for position, side in enumerate(_SIDES):
        named = {"when": tell(f"pruning.{method}.when_{side}"), "measure": quantity}
        score = writer.answer(_score(view, step.quantities[side]))
        rows = {"rows": writer.answer(right[position])} if right else {}
        items.append(tell("pruning.right_rows" if right else "pruning.score", value=score, **named, **rows))
    verdict = tell(f"pruning.{method}.{step.action}", answer=answer)
    writer.add(Bullets(items), Callout(tell("pruning.verdict", verdict=writer.answer(verdict))))


def _tabulate_rows(
    view: NodeView, step: PruningStep, cuts: Sequence[set[int]], held_ids: Sequence[str]
) -> list[Inline]:
    """The validation rows that reach the node. Returns all that are right, before and after."""
    writer, tree, held = view.writer, view.trace.grown, view.trace.validation
    assert held is not None
    reached, classes = tree.leaves[tree.route(held.values)], tree.schema.target.classes
    leaves = (np.array(leaves_below(tree, 0, cut)) for cut in cuts)
    answering = [each[np.searchsorted(each, reached, "right") - 1] for each in leaves]
    right = [tree.label[nodes] == held.target for nodes in answering] if classes else []
    for is_right, side in zip(right if _measure(view) == "accuracy" else (), _SIDES, strict=False):
        wrong = (~is_right * (1 if held.weights is None else held.weights)).sum()
        exact.require_agreement("validation errors", float(wrong), step.quantities[side])

    listed: list[Inline] = [
        Joined([held_ids[row] for row in np.flatnonzero(each).tolist()], ", ") if each.any() else "—"
        for each in right
    ]

    def row(position: int) -> list[Inline]:
        answers: list[Inline] = [view.answer(nodes[position]) for nodes in answering]
        for side, is_right in enumerate(right):
            answers[side] = tell("right" if is_right[position] else "wrong", answer=answers[side])
        truth = str(classes[held.target[position]]) if classes else number_text(held.target[position])
        return [held_ids[position], truth, *map(writer.answer, answers)]

    if writer.style.brief:
        return listed
    if here := np.flatnonzero((step.node <= reached) & (reached < tree.end[step.node])).tolist():
        sides = (tell(f"pruning.{view.trace.pruning.method}.when_{side}") for side in _SIDES)
        writer.write("pruning.reaching")
        writer.table([tell("pruning.held_row"), tree.schema.target.name, *sides], "llll", here, row)
    else:
        writer.write("pruning.none_reach")
    return listed
