"""A tree drawn as the books draw it, with the node numbers that the text uses."""

from dataclasses import replace

import numpy as np

from ruletree.document import Figure, Inline, Listing
from ruletree.model.fitted import Fitted
from ruletree.model.tree import LEAF, Tree
from ruletree.render.diagrams.images import diagram_figure
from ruletree.render.diagrams.impurity import impurity_notes
from ruletree.render.diagrams.layout import Row
from ruletree.render.diagrams.mermaid import to_mermaid
from ruletree.render.escaping import printable
from ruletree.render.i18n import words
from ruletree.render.rules.text import answer_text
from ruletree.reports.derivation.node_view import NodeView

MOST_LEAVES = 50
_DEPTH_OF_A_LARGE_TREE = 2


def tree_figure(
    name: str, root: NodeView, caption: Inline, final: Tree | None = None, row: Row | None = None
) -> Figure:
    """The grown tree, or else `final`. A node that the text works on has its number, and `row` its path."""
    style, grown = root.writer.style, root.trace.grown
    tree = grown if final is None else final
    if root.is_regression:  # with the digits of the text
        means = [[float(root.writer.amount(each))] for each in tree.value[:, 0].tolist()]
        tree = replace(tree, stored_value=np.array(means))
    fitted, depth = Fitted(tree), None if len(tree.leaves) <= MOST_LEAVES else _DEPTH_OF_A_LARGE_TREE
    impurity = impurity_notes(fitted, style.impurity, style.digits, style.base) if style.impurity else None

    def notes(node: int) -> list[Inline]:
        numbered = root.numbered.descendant(node if final is None else int(root.trace.final_nodes[node]))
        is_named = grown.column[numbered.node] != LEAF or numbered.was_searched
        return [*[root.at(numbered).title] * bool(is_named), *(impurity(node) if impurity else ())]

    def stand_in(format: str, language: str) -> Listing:
        if format == "md":
            return Listing(to_mermaid(fitted, depth, row, language, notes), "mermaid")
        return Listing(_outline(tree, language))

    figure = diagram_figure(name, fitted, caption, highlight=row, notes=notes)
    return replace(figure, stand_in=stand_in, scale=0.6 if style.brief else 0.75)


def _outline(tree: Tree, language: str) -> str:
    classes = tree.schema.target.classes
    lines: list[str] = []
    pending: list[tuple[int, str]] = [(0, tree.schema.target.name)]
    while pending and len(lines) < 2 * MOST_LEAVES:
        node, test = pending.pop()
        answer = answer_text(classes[tree.label[node]] if classes else float(tree.value[node, 0]))
        lines.append(
            "  " * tree.depth[node] + printable(test + f": {answer}" * bool(tree.column[node] == LEAF))
        )
        pending += [(child, each.text(words(language))) for child, each in reversed(tree.branches(node))]
    return "\n".join(lines + ["…"] * bool(pending))
