"""The working of a model's first few splits, for the appendix of an audit."""

from ruletree.document import Block, Callout, Heading
from ruletree.model.trace import TOP_SPLITS, Trace
from ruletree.reports.derivation.criteria.entropy import Gain
from ruletree.reports.derivation.introduction import write_method
from ruletree.reports.derivation.node_paths import NumberedNode, searched_below
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.nodes import write_node
from ruletree.reports.derivation.options import DerivationOptions
from ruletree.reports.derivation.unused_values import with_unused_categories_numbered
from ruletree.reports.derivation.writer import Writer, tell

_MOST_NODES = 3
_WORKED_AT_THE_ROOT = 2


def top_splits(trace: Trace) -> list[Block]:
    """Headings start at level 2. Only counts are shown, never a row."""
    trace = with_unused_categories_numbered(trace, trace.final.used_columns)
    writer = Writer(DerivationOptions(digits=4), counts_only=True, as_fractions=False)
    root = NodeView(writer, NumberedNode.root(trace, with_members=False))
    writer.add(Heading(tell("method.heading"), 2))
    write_method(root)
    numbered_nodes = searched_below(root.numbered, 2, TOP_SPLITS.nodes)
    kept = sorted(
        (each for each in numbered_nodes[1:] if each.winner and each.is_split_in(trace.final)),
        key=lambda each: -trace.grown.weight[each.node],
    )
    shown = numbered_nodes[:1] + sorted(kept[: _MOST_NODES - 1], key=lambda each: each.path)
    if not shown:
        writer.write("audit.no_split")
    elif root.numbered.winner and not root.numbered.is_split_in(trace.final):
        writer.add(Callout(tell("audit.root_pruned")))
    elif trace.pruning.method != "none":
        writer.write("audit.before_pruning")
    for numbered in shown:
        write_node(root.at(numbered), shown, 1 if numbered.path else _WORKED_AT_THE_ROOT)
        if not numbered.path and trace.criterion in ("gini", "chi2") and (winner := numbered.winner):
            writer.add(Heading(tell("audit.in_bits"), 3))
            writer.write("audit.in_bits_lead")
            (gain := Gain(root)).before_splitting()
            gain.work(winner, root.split(winner))
    return writer.blocks
