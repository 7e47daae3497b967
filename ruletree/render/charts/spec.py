"""Charts as plain data. `chart_figure` makes one into a Figure, which is drawn only when asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from numpy.typing import NDArray

from ruletree.document import Figure, Inline
from ruletree.render.charts.background import start_drawing

Numbers = Sequence[float] | NDArray[Any]


@dataclass(frozen=True)
class Line:
    """A line through points.

    With `steps`, `y[i]` holds from just above `x[i - 1]` up to `x[i]`, as a tree's `<=` does.
    """

    x: Numbers
    y: Numbers
    label: Inline | None = None
    steps: bool = False
    dashed: bool = False
    marked: bool = False
    muted: bool = False  # grey: a reference, not a result


@dataclass(frozen=True)
class Points:
    """A scatter plot's series.

    `notes` are written beside the points; `sizes` are relative areas; `lows` and `highs` bound y.
    """

    x: Numbers
    y: Numbers
    label: Inline | None = None
    notes: Sequence[Inline] = ()
    sizes: Numbers | None = None
    lows: Numbers | None = None
    highs: Numbers | None = None
    muted: bool = False


@dataclass(frozen=True)
class Regions:
    """A grid of cells, each tinted like one of the plot's series of Points.

    `series[i, j]` and `parts[i, j]` are for the cell above `y[i]` and right of `x[j]`. A line divides parts.
    """

    x: Numbers
    y: Numbers
    series: NDArray[Any]
    parts: NDArray[Any]
    label: None = None


@dataclass(frozen=True)
class Guide:
    """A dotted line across the chart, at one value of x or y."""

    x: float | None = None
    y: float | None = None
    label: Inline | None = None


@dataclass(frozen=True)
class Bars:
    """One bar for each row of a RowChart. NaN leaves a row empty."""

    values: Numbers
    label: Inline | None = None
    muted: bool = False


@dataclass(frozen=True)
class Intervals:
    """One estimate with its bounds for each row of a RowChart. NaN leaves a row empty."""

    values: Numbers
    lows: Numbers
    highs: Numbers
    label: Inline | None = None


@dataclass(frozen=True)
class Axis:
    """An axis's label, range and scale."""

    label: Inline | None = None
    span: tuple[float, float] | None = None
    percent: bool = False  # values are shares
    log: bool = False
    whole: bool = False  # ticks at whole numbers only
    names: Sequence[Inline] = ()  # of the values 0, 1, 2 and so on
    from_zero: bool = False


@dataclass(frozen=True)
class Plot:
    """Numbers against numbers."""

    series: Sequence[Line | Points | Guide | Regions]
    x: Axis = Axis()
    y: Axis = Axis()
    square: bool = False


@dataclass(frozen=True)
class RowChart:
    """Named rows, first at the top, against one axis of numbers."""

    rows: Sequence[Inline]
    series: Sequence[Bars | Intervals | Guide]
    x: Axis = Axis()


@dataclass(frozen=True)
class Grid:
    """A table of counts, shaded by each cell's share of its row."""

    counts: NDArray[Any]
    rows: Sequence[Inline]
    columns: Sequence[Inline]
    row_label: Inline
    column_label: Inline


Chart = Plot | RowChart | Grid


def chart_figure(name: str, chart: Chart, caption: Inline) -> Figure:
    """`name` is the picture's file name, without its ending. The same chart gives the same bytes."""
    started = start_drawing(name, chart)

    @cache
    def laid_out(language: str) -> Any:
        from ruletree.render.charts.draw import lay_out

        return lay_out(chart, language)

    @cache
    def draw(format: str, language: str) -> bytes:
        if started and (drawn := started.result().get((format, language))):
            return drawn
        from ruletree.render.charts.draw import picture

        return picture(laid_out(language), format, name)

    return Figure(name, draw, caption)
