"""The plot of accuracy against size, for compact rules at several settings of brevity."""

from collections.abc import Sequence
from itertools import groupby

from ruletree.document import Figure, say
from ruletree.render.charts.spec import Axis, Line, Plot, Points, chart_figure
from ruletree.rules.compact.frontier import FrontierPoint


def frontier_figure(points: Sequence[FrontierPoint], measure: str) -> Figure:
    points = sorted(points, key=lambda point: (point.conditions, -point.brevity))
    alike = [list(group) for _, group in groupby(points, lambda point: (point.conditions, point.score))]
    shown = [group[0] for group in alike]
    sizes, scores = [point.conditions for point in shown], [point.score for point in shown]
    marks = Points(
        sizes,
        scores,
        notes=[", ".join(f"{point.brevity:g}" for point in reversed(group)) for group in alike],
        lows=[point.score - point.error for point in shown],
        highs=[point.score + point.error for point in shown],
        label=say("rules.frontier.legend"),
    )
    x = Axis(say("rules.frontier.conditions"), whole=True)
    y = Axis(say(f"rules.frontier.{measure}"), percent=measure in ("accuracy", "fidelity"))
    plot = Plot([Line(sizes, scores, muted=True), marks], x, y)
    return chart_figure("frontier", plot, say("rules.frontier.caption"))
