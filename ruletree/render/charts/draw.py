"""Drawing charts with matplotlib, whatever the user's own matplotlib settings are."""

import io
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from rich.cells import cell_len

from ruletree import notices
from ruletree.document import Inline
from ruletree.render import fonts
from ruletree.render.charts.spec import Axis, Bars, Chart, Grid, Guide, Line, Plot, Points, Regions, RowChart
from ruletree.render.i18n import plain

Wording = Callable[[Inline | None], str]

# Okabe and Ito's colours, each with a marker, so that series stay apart in greyscale too.
_STYLES = tuple(
    zip(("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"), "osD^vPX", strict=True)
)
_PALE, _GREY, _INK = "#c4c8ce", "#8a8f98", "#24292f"
_WIDTH_INCHES = 6.2
_LONGEST_NAME = 34
_CHARACTERS_ACROSS = 80
_UNDATED: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "png": {"Software": None},
}
_settings_in_use = threading.Lock()


def lay_out(chart: Chart, language: str) -> Figure:
    """The chart with its layout fixed, so that each format costs one pass and all look alike."""

    def word(inline: Inline | None) -> str:
        text = "" if inline is None else plain(inline, language)
        return "".join(each if each.isprintable() else " " for each in text)

    with _settings():
        figure = Figure(layout="constrained")
        FigureCanvasAgg(figure)
        axes = figure.add_subplot()
        if isinstance(chart, Grid):
            figure.set_size_inches(*_draw_grid(axes, chart, word))
        else:
            drawn = (
                _draw_plot(axes, chart, word) if isinstance(chart, Plot) else _draw_rows(axes, chart, word)
            )
            labelled = [(art, word(each.label)) for art, each in zip(drawn, chart.series, strict=True)]
            figure.set_size_inches(*_size(chart))
            legend_rows = _add_legend(figure, [pair for pair in labelled if pair[1]])
            figure.set_figheight(figure.get_figheight() + 0.22 * legend_rows)
        figure.get_layout_engine().execute(figure)  # type: ignore[union-attr]
        figure.set_layout_engine(None)
    return figure


def picture(figure: Figure, format: str, name: str) -> bytes:
    """`name` salts the ids in an SVG, since several may share one page."""
    content = io.BytesIO()
    with _settings({"svg.hashsalt": name}, fonts_matter=format != "svg"):
        figure.savefig(content, format=format, dpi=144, metadata=_UNDATED[format])
    return content.getvalue()


@contextmanager
def _settings(extra: dict[str, Any] | None = None, fonts_matter: bool = False) -> Iterator[None]:
    style: Any = {**_style(), **(extra or {})}
    with _settings_in_use, matplotlib.rc_context(style), warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        yield
    if fonts_matter and any("missing from font" in str(each.message) for each in complaints):
        _warn_of_missing_font()


@cache
def _warn_of_missing_font() -> None:
    notices.warn(
        "The charts' fonts lack some characters: PNG and PDF show boxes for them, SVG and HTML do not."
    )


@cache
def _style() -> dict[Any, Any]:
    font_manager.fontManager.addfont(fonts.CHINESE_FONT)
    return {
        **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
        "font.family": ["DejaVu Sans", font_manager.get_font(fonts.CHINESE_FONT).family_name, "sans-serif"],
        "font.size": 8.5,
        "text.parse_math": False,  # a user's "$5 to $10" is text
        "svg.fonttype": "none",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "axes.unicode_minus": False,
        "axes.formatter.useoffset": False,
        "axes.formatter.limits": (-5, 8),
        "grid.color": "#e6e8eb",
        "legend.frameon": False,
        "lines.linewidth": 1.6,
        "lines.markersize": 4.5,
        **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), _GREY),
        **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), _INK),
    }


def _size(chart: Plot | RowChart) -> tuple[float, float]:
    if isinstance(chart, Plot):
        return (3.6, 3.1) if chart.square else (_WIDTH_INCHES, 2.8)
    per_row = 0.13 + 0.07 * sum(not isinstance(each, Guide) for each in chart.series)
    return _WIDTH_INCHES, 0.75 + per_row * len(chart.rows)


def _add_legend(figure: Figure, entries: list[tuple[Any, str]]) -> int:
    """Returns the lines that it takes."""
    if not entries:
        return 0
    labels = [_shortened(label, 60) for _, label in entries]
    room, widths = 14 * figure.get_figwidth(), [7 + cell_len(label) for label in labels]
    across = len(entries) if sum(widths) <= room else max(1, int(room // max(widths)))
    figure.legend([art for art, _ in entries], labels, loc="outside upper center", ncols=across)
    return -(-len(entries) // across)


def _draw_plot(axes: Axes, plot: Plot, word: Wording) -> list[Any]:
    styles, drawn = cycle(_STYLES), []
    for series in plot.series:
        if isinstance(series, Guide):
            drawn.append(_draw_guide(axes, series))
            continue
        if isinstance(series, Regions):
            drawn.append(_draw_regions(axes, series))
            continue
        colour, marker = (_GREY, ".") if series.muted else next(styles)
        if isinstance(series, Line):
            drawn += axes.plot(
                series.x,
                series.y,
                color=colour,
                linewidth=1 if series.muted else None,
                linestyle="--" if series.dashed else "-",
                drawstyle="steps-pre" if series.steps else "default",
                marker=marker if series.marked else "",
            )
        else:
            drawn.append(_draw_points(axes, series, colour, marker))
    _scale(axes, "x", plot.x, word)
    _scale(axes, "y", plot.y, word)
    axes.grid(not any(isinstance(each, Regions) for each in plot.series))
    _write_notes(axes, [each for each in plot.series if isinstance(each, Points)], word)
    return drawn


def _draw_regions(axes: Axes, regions: Regions) -> Any:
    x, y, parts = np.asarray(regions.x), np.asarray(regions.y), regions.parts
    tints = 0.82 + 0.18 * to_rgba_array([colour for colour, _ in _STYLES])
    rows, columns = np.nonzero(parts[:, 1:] != parts[:, :-1])
    axes.vlines(x[columns + 1], y[rows], y[rows + 1], color=_INK, linewidth=0.9)
    rows, columns = np.nonzero(parts[1:] != parts[:-1])
    axes.hlines(y[rows + 1], x[columns], x[columns + 1], color=_INK, linewidth=0.9)
    return axes.pcolormesh(x, y, tints[regions.series % len(tints)], zorder=0)


def _draw_points(axes: Axes, points: Points, colour: str, marker: str) -> Any:
    if points.lows is not None and points.highs is not None:
        axes.vlines(points.x, points.lows, points.highs, color=colour, linewidth=0.9, alpha=0.6)
    areas = (
        26 if points.sizes is None else 10 + 150 * np.divide(points.sizes, np.max(points.sizes, initial=1e-9))
    )
    return axes.scatter(points.x, points.y, areas, colour, marker=marker, alpha=0.85, linewidths=0, zorder=3)


def _write_notes(axes: Axes, all_points: list[Points], word: Wording) -> None:
    """Notes that would overlap are stacked; those near the right edge run leftwards."""
    taken: list[tuple[float, float]] = []
    axes.autoscale_view()
    for points in all_points:
        for x, y, note in zip(points.x, points.y, points.notes, strict=False):
            across, up = (axes.transScale + axes.transLimits).transform((x, y))
            lift = 0
            while any(abs(across - a) < 0.1 and abs(up + lift * 0.06 - b) < 0.055 for a, b in taken):
                lift = -lift if lift < 0 else -lift - 1
            taken.append((across, up + lift * 0.06))
            side = -1 if across > 0.85 else 1
            axes.annotate(
                _shortened(word(note)),
                (x, y),
                (5 * side, 2 + 10 * lift),
                textcoords="offset points",
                horizontalalignment="left" if side > 0 else "right",
                fontsize=8,
            )


def _draw_rows(axes: Axes, chart: RowChart, word: Wording) -> list[Any]:
    lanes = sum(not isinstance(each, Guide) for each in chart.series)
    styles, lane = cycle(_STYLES), 0
    drawn: list[Any] = []
    for series in chart.series:
        if isinstance(series, Guide):
            drawn.append(_draw_guide(axes, series))
            continue
        colour, marker = next(styles)
        positions = np.arange(len(chart.rows)) + (lane - (lanes - 1) / 2) * 0.7 / lanes
        lane += 1
        if isinstance(series, Bars):
            drawn.append(
                axes.barh(positions, series.values, 0.65 / lanes, color=_PALE if series.muted else colour)
            )
        else:
            axes.hlines(positions, series.lows, series.highs, color=colour, linewidth=1.3)
            drawn += axes.plot(series.values, positions, linestyle="", marker=marker, color=colour)
    axes.set_yticks(range(len(chart.rows)), [_shortened(word(row)) for row in chart.rows])
    axes.set_ylim(len(chart.rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    _scale(axes, "x", chart.x, word)
    axes.grid(axis="x")
    return drawn


def _draw_guide(axes: Axes, guide: Guide) -> Any:
    """Guides alternate their dashes, so that a legend can tell them apart."""
    earlier = sum(line.get_color() == _INK for line in axes.lines)
    look: dict[str, Any] = {"color": _INK, "linewidth": 0.9, "linestyle": (":", "--", "-.")[earlier % 3]}
    return axes.axhline(guide.y or 0, **look) if guide.x is None else axes.axvline(guide.x, **look)


def _draw_grid(axes: Axes, grid: Grid, word: Wording) -> tuple[float, float]:
    """Returns the size that it needs."""
    shares = grid.counts / np.maximum(grid.counts.sum(axis=1, keepdims=True), 1)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="#e6e8eb", linewidth=0.3)
    few = len(grid.columns) <= 6
    for (row, column), count in np.ndenumerate(grid.counts):
        if count or few:
            colour = "white" if shares[row, column] > 0.55 else _INK
            look: dict[str, Any] = {"color": colour, "fontsize": 10 if few else 6.5, "in_layout": False}
            axes.text(column + 0.5, row + 0.5, f"{count:,}", ha="center", va="center", **look)
    rows, columns = ([_shortened(word(name), 24) for name in names] for names in (grid.rows, grid.columns))
    cell = 0.8 if few else 0.24
    name_inches = 0.07 * max(map(cell_len, rows + columns))
    upright = name_inches > cell
    axes.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=90 if upright else 0)
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.set(xlabel=word(grid.column_label), ylabel=word(grid.row_label), ylim=(len(rows), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    width = max(2.6, 0.6 + name_inches + cell * len(columns))
    return width, max(1.6, 0.6 + name_inches * upright + min(cell, 0.6) * len(rows))


def _scale(axes: Axes, which: str, axis: Axis, word: Wording) -> None:
    drawn = axes.xaxis if which == "x" else axes.yaxis
    drawn.set_label_text(_shortened(word(axis.label), 80 if which == "x" else 48))
    if axis.log:
        axes.set(**{f"{which}scale": "log"})
        low, high = drawn.get_data_interval()
        drawn.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
        drawn.set_major_formatter(ticker.StrMethodFormatter("{x:,g}"))  # the default writes mathtext
        drawn.set_minor_locator(ticker.NullLocator())
    elif axis.whole:
        drawn.set_major_locator(ticker.MaxNLocator(integer=True))
    if axis.names:
        names = [_shortened(word(name), 12) for name in axis.names]
        step = 1 + len(names) * (2 + max(map(cell_len, names))) // _CHARACTERS_ACROSS
        drawn.set_ticks(range(len(names) - 1, -1, -step), names[::-step])
    if axis.from_zero:
        top = drawn.get_view_interval()[1]
        axes.set(**{f"{which}lim": (-0.02 * top, 1.03 * top)})
    if axis.percent:
        drawn.set_major_formatter(ticker.FuncFormatter(lambda share, _: f"{round(100 * share, 6) + 0:g}%"))
    if axis.span is not None:
        margin = 0 if axis.log else 0.02 * (axis.span[1] - axis.span[0])
        axes.set(**{f"{which}lim": (axis.span[0] - margin, axis.span[1] + margin)})


def _shortened(text: str, most: int = _LONGEST_NAME) -> str:
    """Cut in the middle, since long names often differ only at one end."""
    if cell_len(text) <= most:
        return text
    kept = max(1, most * len(text) // cell_len(text) // 2 - 1)
    return f"{text[:kept]}…{text[-kept:]}"
