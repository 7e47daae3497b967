"""A model's diagram as a Mermaid flowchart, for Markdown."""

import re
from collections.abc import Iterable

from ruletree.model.fitted import Fitted
from ruletree.render import palette
from ruletree.render.diagrams.boxes import Diagram, NodeNotes
from ruletree.render.diagrams.layout import USUAL_ROOM, Row, plan_diagram
from ruletree.render.diagrams.scorecard import drawn_card

# With its default settings, Mermaid refuses anything larger.
_MOST_CHARACTERS, _MOST_ARROWS = 50_000, 500
_NO_WRAPPING = '%%{init: {"flowchart": {"wrappingWidth": 400}}}%%'
# All but these could be read as Mermaid, Markdown or HTML. "1. " and "- " would start a list.
_SPECIAL = re.compile(r"[^0-9A-Za-z ,./()=+\-:%\x80-\U0010ffff]|:(?! )|%(?=%)|^[-+](?= )|(?<=[0-9])[.)](?= )")


def to_mermaid(
    fitted: Fitted,
    max_depth: int | None = None,
    highlight: Row | None = None,
    language: str = "en",
    notes: NodeNotes | None = None,
) -> str:
    """As `dot.to_dot`, but folded further if Mermaid's limits require."""
    if fitted.card is not None:
        return _source(drawn_card(fitted, max_depth, highlight, language).as_chain())
    room = USUAL_ROOM
    while True:
        diagram = plan_diagram(fitted, max_depth, highlight, language, room, notes=notes)
        source = _source(diagram)
        if room == 1 or (len(source) <= _MOST_CHARACTERS and len(diagram.arrows) < _MOST_ARROWS):
            return source
        room = room * 2 // 3


def _source(diagram: Diagram) -> str:
    lines = [f"flowchart {'LR' if diagram.sideways else 'TD'}"]
    for position, box in enumerate(diagram.boxes):
        label = _label((*box.title, *box.details))
        lines.append(f"n{position}({label})" if box.colour else f"n{position}[{label}]")
        marked = position in diagram.highlighted
        if arrow := diagram.arrows.get(position):
            words = f"|{_label(arrow.lines)}|" if arrow.lines else ""
            lines.append(f"n{arrow.start} {'==>' if marked else '-->'}{words} n{position}")
        fill = box.colour or palette.NEUTRAL
        style = [f"fill:{fill}", f"color:{palette.text_colour(fill)}"]
        style += (
            [f"stroke:{palette.HIGHLIGHT}", "stroke-width:4px"] if marked else [f"stroke:{palette.BORDER}"]
        )
        lines.append(f"style n{position} {','.join(style + ['stroke-dasharray:4'] * box.folded)}")
    order = [" / ".join(name for name, _ in diagram.legend)] if diagram.legend else []
    lines += [
        f"caption[{_label([diagram.subject, *order, *diagram.notes])}]",
        "style caption fill:none,stroke:none",
    ]
    return "\n  ".join([*lines, _NO_WRAPPING]) + "\n"


def _label(lines: Iterable[str]) -> str:
    return '"' + "<br/>".join(_SPECIAL.sub(lambda found: f"#{ord(found[0])};", line) for line in lines) + '"'
