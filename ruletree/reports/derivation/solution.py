"""A whole derivation, from what training recorded."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from ruletree.document import Callout, Heading, Paragraph
from ruletree.errors import RuleTreeError
from ruletree.export.nested_dict import MOST_LEVELS, nested_dict
from ruletree.learn.recipe import HAND_SIZED_ROWS
from ruletree.model.trace import TraceRequest
from ruletree.model.tree import LEAF
from ruletree.render.rules.records import rule_records
from ruletree.reports.derivation.classifying import samples_record, write_path, write_samples
from ruletree.reports.derivation.handout import WorkedSolution
from ruletree.reports.derivation.introduction import write_method
from ruletree.reports.derivation.node_names import depth_named, node_named
from ruletree.reports.derivation.node_paths import NumberedNode, searched_below
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.nodes import leaf_reason, write_node
from ruletree.reports.derivation.options import DerivationOptions
from ruletree.reports.derivation.outcome import write_result
from ruletree.reports.derivation.pruning import write_pruning
from ruletree.reports.derivation.pruning.validation import write_trial
from ruletree.reports.derivation.record import tree_record
from ruletree.reports.derivation.worksheet import write_unmarked_nodes
from ruletree.reports.derivation.writer import Writer, tell

MOST_NODES = 200
# From a large table, a tree of up to the first size is worked out whole, and of any other so many nodes.
_WHOLE_TREE_UP_TO, _USUAL_NODES = 10, 5
_WORKED_CANDIDATES = {"small": 15, "root": 7, "below": 2}
_MOST_RECORDED_RULES = 1_000


def trace_request(style: DerivationOptions, rows: int) -> TraceRequest:
    """Enough to write what `style` asks for."""
    if rows <= HAND_SIZED_ROWS:
        return TraceRequest(nodes=25 * MOST_NODES)
    if style.node is not None:
        return TraceRequest(depth_named(style.node) + max(style.depth or 1, 1) - 1, 25 * MOST_NODES)
    if style.depth is not None:
        return TraceRequest(max(style.depth - 1, 0), MOST_NODES)
    return TraceRequest(nodes=3 * _WHOLE_TREE_UP_TO)


@dataclass(frozen=True)
class TreeSolution(WorkedSolution):
    """The learning of one tree."""

    @cached_property
    def root(self) -> NumberedNode:
        return NumberedNode.root(self.trace)

    @property
    def splits(self) -> int:
        return int((self.trace.grown.column != LEAF).sum())

    @cached_property
    def start(self) -> NumberedNode:
        start = self.root if self.style.node is None else node_named(self.root, self.style.node)
        if start.record is None:
            raise RuleTreeError(
                f"Node {start.number} lies too deep in a tree this large. Limit the tree with max_depth."
            )
        return start

    @cached_property
    def shown(self) -> list[NumberedNode]:
        levels = self.style.depth if self.style.depth is not None or self.style.node is None else 1
        is_limited = levels is None and self.root.members is None
        most = _USUAL_NODES if is_limited and self.splits > _WHOLE_TREE_UP_TO else MOST_NODES
        return searched_below(self.start, levels if levels is None else max(levels, 1), most)

    def view(self, writer: Writer) -> NodeView:
        writer.as_fractions = self.root.members is not None
        return NodeView(writer, self.root, self.naming.training, "costs" in self.fitted.metadata.options)

    def write_method(self, writer: Writer) -> None:
        write_method(self.view(writer))

    def write_working(self, writer: Writer) -> None:
        root = self.view(writer)
        writer.add(Heading(tell("growing")))
        if writer.blanks and self.style.hide_tree:
            write_unmarked_nodes(root.at(self.start), self.shown, self.style.node is None)
        else:
            self.write_nodes(root)
            if self.style.node is None:
                write_pruning(root, self.naming.validation)
        if self.style.node is None:
            write_result(root, self.fitted, self.simplified)
        write_samples(
            writer, self.fitted, self.samples, partial(write_path, root, self.fitted.predictor.trees[0])
        )

    def write_nodes(self, root: NodeView) -> None:
        writer, splits = root.writer, self.splits
        if (worked := sum(each.winner is not None for each in self.shown)) < splits:
            writer.add(Callout(tell("some_nodes", worked=worked, total=splits)))
        if not self.shown:
            start = root.at(self.start)
            where = start.with_path()
            writer.add(
                Heading(where, 2), Paragraph(writer.answer(tell("lone_leaf", reason=leaf_reason(start))))
            )
        for numbered in self.shown:
            size = "small" if root.lists_rows else "root" if numbered is self.start else "below"
            write_node(root.at(numbered), self.shown, _WORKED_CANDIDATES[size])
            write_trial(root.at(numbered), self.naming.validation)

    def record(self) -> dict[str, Any]:
        found = tree_record(self.view(Writer(self.style)), self.shown or [self.start])
        for name, model in (("rules", self.fitted), ("simplified_rules", self.simplified)):
            is_listed = model is not None and len(model.ruled.rule_labels) <= _MOST_RECORDED_RULES
            found[name] = rule_records(model, "en") if model and is_listed else None
        tree = self.fitted.predictor.trees[0]
        is_small = len(tree.leaves) <= _MOST_RECORDED_RULES and tree.depth.max() <= MOST_LEVELS
        found["nested_dict"] = repr(nested_dict(tree)) if is_small else None
        return found | {"classified": samples_record(self.fitted, self.samples)}
