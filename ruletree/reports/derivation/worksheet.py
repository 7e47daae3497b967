"""The part of a worksheet that would give the tree away, as frames that name no node."""

from collections.abc import Sequence

from ruletree.document import Blank, Heading, Inline, TableBlock
from ruletree.reports.derivation.criteria import criterion_at
from ruletree.reports.derivation.node_paths import NumberedNode
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.nodes import write_node
from ruletree.reports.derivation.writer import tell

# Frames come in threes, so that their number does not tell how many nodes there are.
_FRAMES_AT_A_TIME = 3
_MOST_ATTRIBUTES = 15
_LINES_FOR_BRANCHES, _LINES_FOR_A_NODE, _LINES_FOR_PRUNING = 3, 5, 10


def write_unmarked_nodes(start: NodeView, shown: Sequence[NumberedNode], with_pruning: bool) -> None:
    """The first node with its blanks, then empty frames, and room for any pruning."""
    writer, method = start.writer, start.trace.pruning.method
    if shown:
        write_node(start, shown, _MOST_ATTRIBUTES)
    writer.write("branches.ask")
    writer.leave_room(_LINES_FOR_BRANCHES)
    if shown and (writer.style.depth or 2) > 1 and (writer.style.node is None or writer.style.depth):
        _write_frames(start, -(-max(len(shown) - 1, 1) // _FRAMES_AT_A_TIME) * _FRAMES_AT_A_TIME)
    if with_pruning and method != "none":
        writer.add(Heading(tell(f"pruning.{method}.heading")))
        writer.write("worksheet.prune")
        writer.leave_room(_LINES_FOR_PRUNING)


def _write_frames(start: NodeView, count: int) -> None:
    writer, score = start.writer, tell(f"quantity.{criterion_at(start).score_key}")
    names = [column.name for column in start.trace.grown.schema.columns[:_MOST_ATTRIBUTES]]
    rows: list[list[Inline]] = [[name, Blank(), Blank()] for name in names]
    writer.add(Heading(tell("worksheet.further"), 2))
    writer.write("worksheet.further_lead")
    for _ in range(count):
        writer.add(Heading(tell("worksheet.frame", blank=Blank()), 3))
        writer.add(TableBlock([tell("column.attribute"), tell("worksheet.working"), score], rows, "lwr"))
        writer.write("choice.ask", blank=Blank())
        writer.leave_room(_LINES_FOR_A_NODE)
