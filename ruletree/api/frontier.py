"""`Model.frontier`: accuracy against size, as a table and a plot."""

from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import pandas as pd

from ruletree.document import Figure, say
from ruletree.errors import RuleTreeError
from ruletree.files import FilePath, write_file
from ruletree.render.charts.spec import Axis, Line, Plot, Points, chart_figure
from ruletree.rules.compact.frontier import frontier
from ruletree.rules.compact.task import Task

_MEASURES = (("accuracy", "fidelity"), ("rmse", "rms_difference"))


def picture_format(path: FilePath) -> str:
    if (ending := Path(path).suffix.lower()) not in (".svg", ".png", ".pdf"):
        raise RuleTreeError(f"Cannot tell how to draw {path}. Give a name that ends in .svg, .png or .pdf.")
    return ending[1:]


class Frontier:
    """One point for each setting of brevity. It displays in Jupyter."""

    def __init__(self, task: Task) -> None:
        self._is_regression = task.goal.schema.target.is_regression
        self.measure = _MEASURES[self._is_regression][task.ask is not None]
        self.points = frontier(task)

    def to_frame(self) -> pd.DataFrame:
        names = {"score": self.measure, "error": "standard_error"}
        return pd.DataFrame(map(asdict, self.points)).rename(columns=names)

    def save(self, path: FilePath, lang: str = "en") -> None:
        """Draw the plot as SVG, PNG or PDF, by the name's ending."""
        write_file(path, self.figure().draw(picture_format(path), lang))

    def figure(self) -> Figure:
        points = sorted(self.points, key=lambda point: (point.conditions, -point.brevity))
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
        y = Axis(say(f"rules.frontier.{self.measure}"), percent=not self._is_regression)
        plot = Plot([Line(sizes, scores, muted=True), marks], x, y)
        return chart_figure("frontier", plot, say("rules.frontier.caption"))

    def __repr__(self) -> str:
        return self.to_frame().to_string(index=False, float_format="{:.4g}".format)

    def _repr_svg_(self) -> str:
        return self.figure().draw("svg", "en").decode()
