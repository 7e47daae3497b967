"""A model's diagram in Graphviz's DOT language."""

from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from html import escape
from typing import Any

from ruletree.model.fitted import Fitted
from ruletree.render import palette
from ruletree.render.diagrams.boxes import Box, Diagram, NodeNotes
from ruletree.render.diagrams.layout import Row, plan_diagram
from ruletree.render.diagrams.scorecard import DrawnCard, DrawnLine, bar_colour, drawn_card
from ruletree.render.fonts import FAMILIES

_BAR_POINTS = 80
_STRESS = {"color": palette.HIGHLIGHT, "penwidth": "3"}
_PLAIN_TABLE = 'border="0" cellspacing="0"'


def to_dot(
    fitted: Fitted,
    max_depth: int | None = None,
    highlight: Row | None = None,
    language: str = "en",
    numbered: bool = True,
    notes: NodeNotes | None = None,
) -> str:
    """`highlight` is an encoded row, whose path is marked. Unless `numbered`, leaves show no rule ids."""
    if fitted.card is not None:
        return _card_dot(drawn_card(fitted, max_depth, highlight, language))
    return diagram_dot(plan_diagram(fitted, max_depth, highlight, language, numbered=numbered, notes=notes))


def diagram_dot(diagram: Diagram) -> str:
    import graphviz

    font = {"fontname": ",".join(FAMILIES), "fontcolor": palette.INK}
    graph = graphviz.Digraph(
        "model",
        graph_attr={"label": _caption(diagram), "fontsize": "11", "pad": "0.1", **font},
        node_attr={"shape": "plain", "fontsize": "12", **font},
        edge_attr={"color": palette.BORDER, "arrowsize": "0.6", "fontsize": "12", **font},
    )
    (_add_chain if diagram.is_chain else _add_tree)(graph, diagram)
    return graph.source


def _add_tree(graph: Any, diagram: Diagram) -> None:
    """A branch's words sit on top of its box. Beside an arrow, they could be read as the next one's."""
    # The arrows of a wide fan need more height to stay apart.
    fan = max(Counter(arrow.start for arrow in diagram.arrows.values()).values(), default=0)
    graph.attr(ordering="out", splines="line", nodesep="0.1", ranksep=f"{min(0.2 + 0.06 * fan, 2):.2f}")
    if diagram.sideways:
        graph.attr(rankdir="LR")
        graph.edge_attr.update(tailport="e", headport="w")
    else:
        graph.edge_attr.update(tailport="s", headport="n")
    for position, box in enumerate(diagram.boxes):
        arrow, marked = diagram.arrows.get(position), position in diagram.highlighted
        cells = [_lines(arrow.lines)] if arrow and arrow.lines else []
        graph.node(f"n{position}", f"<{_stacked([*cells, _box(box, marked)])}>")
        if arrow is not None:
            graph.edge(f"n{arrow.start}", f"n{position}", **(_STRESS if marked else {}))


def _add_chain(graph: Any, diagram: Diagram) -> None:
    graph.attr(nodesep="0.2", ranksep="0.15")
    for position, box in enumerate(diagram.boxes):
        arrow, marked = diagram.arrows.get(position), position in diagram.highlighted
        # The boxes of one group are kept in a straight line.
        graph.node(f"n{position}", f"<{_box(box, marked)}>", group=None if arrow and arrow.level else "tests")
        if arrow is not None:
            with graph.subgraph(graph_attr={"rank": "same"}) if arrow.level else nullcontext(graph) as owner:
                label = f"< {_lines(arrow.lines)} >"
                owner.edge(f"n{arrow.start}", f"n{position}", label, **(_STRESS if marked else {}))


def _card_dot(card: DrawnCard) -> str:
    import graphviz

    conditions, points, *figures = (f'<td align="right">{_small([each])}</td>' for each in card.header)
    rows = [
        f"{conditions.replace('right', 'left', 1)}{points}<td></td>{''.join(figures)}",
        *map(_card_row, card.lines),
    ]
    parts = [f"<b>{_text(card.title)}</b>", _ruled(rows)]
    if card.steps:
        cells = [[f"<td>{_small([each])}</td>" for each in row] for row in zip(*card.steps, strict=True)]
        parts.append(_ruled(map("".join, cells)))
    graph = graphviz.Digraph("model", graph_attr={"pad": "0.1"})
    font = {"fontname": ",".join(FAMILIES), "fontcolor": palette.INK, "fontsize": "12"}
    graph.node("card", f"<{_stacked([*parts, _small(card.notes)])}>", shape="plain", **font)
    return graph.source


def _card_row(line: DrawnLine) -> str:
    """The bar starts from the middle of its cell."""
    half, length = _BAR_POINTS, max(1, round(abs(line.bar) * _BAR_POINTS))
    blank = '<td width="{}" height="10"></td>'.format
    start, bar = half - length * (line.bar < 0), ""
    if line.bar:
        drawn = f'<td width="{length}" height="10" bgcolor="{bar_colour(line.bar)}"></td>'
        parts = blank(start + 2) + drawn + blank(2 * half + 2 - start - length)
        size = f'fixedsize="true" width="{2 * half + 4}" height="10"'
        bar = f'<table {_PLAIN_TABLE} cellpadding="0" {size}><tr>{parts}</tr></table>'
    fill = f' bgcolor="{palette.NEUTRAL}"' * line.is_met
    points = _lines(line.points)
    if line.is_met:
        points = f'<font color="{palette.HIGHLIGHT}">{points}</font>'
    cells = [f'<td align="left" balign="left"{fill}>{_lines(line.conditions)}</td>']
    cells += [f'<td align="right" balign="right"{fill}>{points}</td>', f"<td{fill}>{bar}</td>"]
    return "".join([*cells, *(f'<td align="right"{fill}>{_small([each])}</td>' for each in line.figures)])


def _ruled(rows: Iterable[str]) -> str:
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    frame = f'border="1" color="{palette.BORDER}" rows="*" cellborder="0" cellspacing="0" cellpadding="5"'
    return f"<table {frame}>{body}</table>"


def _stacked(cells: Iterable[str]) -> str:
    rows = "".join(f"<tr><td>{cell}</td></tr>" for cell in cells)
    return f'<table {_PLAIN_TABLE} cellpadding="1">{rows}</table>'


def _text(text: str) -> str:
    # Graphviz expands \N and its kin even in HTML labels, and takes ] for the end of CDATA.
    return escape(text, quote=False).replace("\\", "\\\\").replace("]", "&#93;")


def _lines(lines: Iterable[str]) -> str:
    return "<br/>".join(map(_text, lines))


def _small(lines: Iterable[str]) -> str:
    return f'<font point-size="10" color="{palette.MUTED}">{_lines(lines)}</font>'


def _box(box: Box, marked: bool) -> str:
    fill = box.colour or (palette.PAPER if box.folded else palette.NEUTRAL)
    title = f'<font color="{palette.text_colour(fill)}">{_lines(box.title)}</font>'
    rows = [f'<td bgcolor="{fill}" cellpadding="5" width="44">{title}</td>']
    if box.details:
        # Graphviz rounds each digit down to whole pixels, so a browser needs more room than it allows.
        width = round(14 + 5.3 * max(map(len, box.details)))
        rows.append(f'<td cellpadding="3" width="{width}">{_small(box.details)}</td>')
    if box.shares:
        rows.append(f'<td cellpadding="2">{_bar(box.shares)}</td>')
    border = f'border="3" color="{palette.HIGHLIGHT}"' if marked else f'border="1" color="{palette.BORDER}"'
    style = ' style="dashed"' * box.folded
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f'<table {border}{style} cellborder="0" cellspacing="0" bgcolor="{palette.PAPER}">{body}</table>'


def _bar(shares: Iterable[float]) -> str:
    widths = [share and max(1, round(share * _BAR_POINTS)) for share in shares]
    cells = "".join(
        f'<td width="{width}" height="5" bgcolor="{colour}"></td>'
        for width, colour in zip(widths, palette.CLASS_COLOURS, strict=False)
        if width
    )
    # Left to stretch, every cell would gain the same width, and the shares would be false.
    size = f'fixedsize="true" width="{sum(widths)}" height="5"'
    return f'<table {_PLAIN_TABLE} cellpadding="0" {size}><tr>{cells}</tr></table>'


def _caption(diagram: Diagram) -> str:
    key = "".join(
        f'<td width="8"></td><td bgcolor="{colour}" width="12"></td><td>{_text(name)}</td>'
        for name, colour in diagram.legend
    )
    legend = f"<table {_PLAIN_TABLE}><tr><td>{_text(diagram.subject)}</td>{key}</tr></table>"
    return f"<{_stacked([' ', legend, *(_small([note]) for note in diagram.notes)])}>"
