"""`Model.frontier`: accuracy against size, as a table and a plot."""

from dataclasses import asdict

import pandas as pd

from ruletree.document import Figure
from ruletree.errors import RuleTreeError
from ruletree.files import FilePath, write_file
from ruletree.render.pictures import picture_format
from ruletree.render.spreadsheets import heading
from ruletree.reports.frontier import frontier_figure
from ruletree.rules.compact.frontier import frontier, measure_of
from ruletree.rules.compact.task import Task


class Frontier:
    """One point for each setting of brevity. It displays in Jupyter."""

    def __init__(self, task: Task) -> None:
        if task.options.algorithm is not None:
            raise RuleTreeError(
                "A frontier is for compact rules. For a scorecard, try several max_conditions."
            )
        self.measure = measure_of(task)
        self.points = frontier(task)

    def to_frame(self) -> pd.DataFrame:
        """A row per setting of brevity, with its size and its held-out score."""
        names = {"score": self.measure, "error": "standard_error"}
        return pd.DataFrame(map(asdict, self.points)).rename(columns=names)

    def save(self, path: FilePath, lang: str = "en") -> None:
        """Draw the plot.

        Parameters
        ----------
        path
            A name that ends in .svg, .png or .pdf.
        lang
            "en" or "zh".
        """
        write_file(path, self.figure().draw(picture_format(path), lang))

    def figure(self) -> Figure:
        """The plot, as a block of a document."""
        return frontier_figure(self.points, self.measure)

    def to_text(self, lang: str = "en") -> str:
        """The table, as it is printed.

        Parameters
        ----------
        lang
            "en" or "zh".
        """
        frame = self.to_frame().rename(columns=lambda name: heading(name, lang))
        with pd.option_context("display.unicode.east_asian_width", True):
            return frame.to_string(index=False, float_format="{:.4g}".format)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_svg_(self) -> str:
        return self.figure().draw("svg", "en").decode()
