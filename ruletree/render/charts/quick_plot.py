"""A small line plot, drawn by Graphviz, which a derivation has loaded anyway.

Loading matplotlib would take as long as all the rest of a textbook table's derivation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from html import escape
from itertools import pairwise
from math import ceil, floor, log10

from ruletree.document import Figure, Inline
from ruletree.render import palette
from ruletree.render.diagrams.images import draw
from ruletree.render.escaping import printable
from ruletree.render.fonts import FAMILIES
from ruletree.render.i18n import plain

_WIDTH, _HEIGHT = 320, 130  # in points
_LINES = (("#0072B2", "solid"), ("#D55E00", "dashed"))
_GRID = "#e3e6ea"
_MOST_TICKS = 7
_LONGEST_LABEL = 50


@dataclass(frozen=True)
class Curve:
    y: Sequence[float]
    label: Inline


def line_figure(
    name: str,
    x: Sequence[float],
    curves: Sequence[Curve],
    x_label: Inline,
    caption: Inline,
    mark: tuple[int, str] | None = None,
) -> Figure:
    """One or two curves over a rising `x`. `mark` is a position in `x`, and what to write above it."""

    def draw_in(format: str, language: str) -> bytes:
        labels = [plain(each, language) for each in (x_label, *(curve.label for curve in curves))]
        return draw(_dot(x, [curve.y for curve in curves], labels, mark), format)

    return Figure(name, draw_in, caption)


def _dot(
    x: Sequence[float], curves: Sequence[Sequence[float]], labels: Sequence[str], mark: tuple[int, str] | None
) -> str:
    from graphviz import Graph

    graph = Graph(
        graph_attr={
            "layout": "nop",
            "splines": "line",
            "outputorder": "edgesfirst",
            "pad": "0.08",
            "margin": "0",
        },
        node_attr={
            "shape": "plain",
            "fontname": ",".join(FAMILIES),
            "fontsize": "8.5",
            "fontcolor": palette.INK,
        },
        edge_attr={"headclip": "false", "tailclip": "false"},
    )

    def put(left: float, up: float, text: str = "", **style: str) -> str:
        name, label = str(len(graph.body)), f"<{escape(printable(text[:_LONGEST_LABEL]))}>" if text else ""
        graph.node(name, label, pos=f"{left:.2f},{up:.2f}", **style)
        return name

    def line(*ends: tuple[float, float], **style: str) -> None:
        graph.edge(*(put(*end) for end in ends), **style)

    across, upward = _Scale(x, _WIDTH), _Scale([value for y in curves for value in y], _HEIGHT)
    for place, text in across.ticks():
        line((place, 0), (place, _HEIGHT), color=_GRID)
        put(place, -9, text)
    for place, text in upward.ticks():
        line((0, place), (_WIDTH, place), color=_GRID)
        put(-6 - 2.7 * len(text), place, text)
    put(_WIDTH / 2, -24, labels[0], fontsize="9.5")
    if mark is not None:
        line((across(x[mark[0]]), 0), (across(x[mark[0]]), _HEIGHT + 4), color=palette.MUTED, style="dashed")
        put(across(x[mark[0]]), _HEIGHT + 11, mark[1])
    for number, (y, (colour, style)) in enumerate(zip(curves, _LINES, strict=False)):
        middle = _WIDTH * (number + 1) / (len(curves) + 1)
        put(middle, _HEIGHT + 25, labels[number + 1], fontsize="9.5", fontcolor=colour)
        places = zip(map(across, x), map(upward, y), strict=True)
        points = [put(*place, shape="point", width="0.05", color=colour) for place in places]
        for start, end in pairwise(points):
            graph.edge(start, end, color=colour, style=style, penwidth="1.3")
    return graph.source


class _Scale:
    """From values to points, between two round numbers."""

    def __init__(self, values: Sequence[float], length: int) -> None:
        low, high = min(values), max(values)
        span = max(high - low, 1e-6 * abs(high)) or 1.0
        power = floor(log10(span / _MOST_TICKS))
        steps = (Decimal(size).scaleb(power) for size in (1, 2, 5, 10))
        self._step = next(step for step in steps if span / float(step) <= _MOST_TICKS).normalize()
        self._first = floor(low / float(self._step) + 1e-9)
        self._count = max(ceil(high / float(self._step) - 1e-9) - self._first, 1)
        self._length = length

    def __call__(self, value: float) -> float:
        return (value / float(self._step) - self._first) / self._count * self._length

    def ticks(self) -> list[tuple[float, str]]:
        values = [(self._first + each) * self._step for each in range(self._count + 1)]
        texts = [
            format(each, "f" if abs(self._step.adjusted()) < 7 else "g").replace("-", "−") for each in values
        ]
        stride = 2 if max(map(len, texts)) > 7 else 1
        return [(self(float(value)), text) for value, text in zip(values, texts, strict=True)][::stride]
