"""A new sample's way to its answer: test by test down a tree, or tree by tree through an ensemble."""

from collections.abc import Callable, Sequence
from math import isnan
from typing import Any

from ruletree.conditions import Condition
from ruletree.document import Bullets, Callout, Heading, Inline, Joined, Strong
from ruletree.model.fitted import Fitted
from ruletree.model.tree import LEAF, Tree
from ruletree.reports.derivation.new_samples import NewSample
from ruletree.reports.derivation.node_view import NodeView, branch_text
from ruletree.reports.derivation.tree_pictures import tree_figure
from ruletree.reports.derivation.writer import Writer, tell


def write_samples(
    writer: Writer, fitted: Fitted, samples: Sequence[NewSample], work: Callable[[NewSample, int], None]
) -> None:
    """`work` writes the steps for a sample, which it is given with its number."""
    task = "number" if fitted.schema.target.is_regression else "class"
    if samples:
        writer.add(Heading(tell(f"classify.heading_{task}")))
    for number, sample in enumerate(samples, 1):
        if len(samples) > 1:
            writer.add(Heading(tell("classify.sample", number=number), 2))
        given = Joined([f"{name} = {text}" for name, text in sample.texts.items()])
        writer.write("classify.given", values=given if sample.texts else "—")
        if not writer.blanks:
            work(sample, number)
        answer = _answer(fitted, sample)
        shown = writer.answer(Strong(writer.amount(answer) if task == "number" else str(answer)))
        writer.add(Callout(tell(f"classify.answer_{task}", target=fitted.schema.target.name, answer=shown)))


def steps_down(tree: Tree, sample: NewSample) -> list[tuple[int, Condition]]:
    """Each node below the root that the sample reaches, with the test that led there."""
    leaf, node, steps = tree.leaves[tree.route(sample.values[:, None].copy())[0]], 0, []
    while node != leaf:
        steps.append(next(each for each in tree.branches(node) if each[0] <= leaf < tree.end[each[0]]))
        node = steps[-1][0]
    return steps


def write_path(root: NodeView, tree: Tree, sample: NewSample, number: int) -> None:
    """`tree` is the finished one."""

    def title(node: int) -> Inline:
        return root.at_node(int(root.trace.final_nodes[node])).title

    items = []
    for node, test in steps_down(tree, sample):
        text, is_known = (
            sample.texts.get(test.column),
            not isnan(sample.values[tree.column[tree.parent[node]]]),
        )
        items.append(
            tell(
                "classify.known" if is_known else "classify.missing" if text is None else "classify.unseen",
                node=title(tree.parent[node]),
                column=test.column,
                value=text or "",
                test=branch_text(test),
                next=tell("classify.leaf") if tree.column[node] == LEAF else title(node),
            )
        )
    if items:
        root.writer.add(Bullets(items))
    root.writer.add(tree_figure(f"path-{number}", root, tell("classify.caption"), tree, sample.values))


def samples_record(fitted: Fitted, samples: Sequence[NewSample]) -> list[dict[str, Any]]:
    return [
        {
            "sample": dict(sample.texts),
            "paths": [[str(test) for _, test in steps_down(tree, sample)] for tree in fitted.predictor.trees],
            "prediction": _answer(fitted, sample),
        }
        for sample in samples
    ]


def _answer(fitted: Fitted, sample: NewSample) -> Any:
    classes, (answer,) = fitted.schema.target.classes, fitted.predict(sample.values[:, None].copy()).tolist()
    return classes[answer] if classes else answer
