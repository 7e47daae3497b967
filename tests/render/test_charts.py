import logging
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest

from ruletree.document import say
from ruletree.render.charts import draw as plotting
from ruletree.render.charts.background import drawing_in_background
from ruletree.render.charts.spec import (
    Axis,
    Bars,
    Grid,
    Guide,
    Intervals,
    Line,
    Plot,
    Points,
    RowChart,
    chart_figure,
)

HOSTILE = ["$5 to $10", r"$\frac{$", "<b>&amp;", "_hidden"]


def texts(chart):
    svg = ElementTree.fromstring(chart_figure("chart", chart, "").draw("svg", "en"))
    return {element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")}


def plot():
    series = [
        Line([1, 10, 100], [0.2, 0.5, 0.6], "steps", steps=True),
        Points([2, 2], [0.3, 0.3], "points", ["a", "b"], [1, 5], [0.2, 0.1], [0.4, 0.5]),
        Guide(y=0.25, label="baseline"),
    ]
    return Plot(series, Axis("size", log=True), Axis("accuracy", (0, 1), percent=True))


@pytest.mark.parametrize(("format", "start"), [("svg", b"<?xml"), ("png", b"\x89PNG"), ("pdf", b"%PDF")])
def test_the_same_chart_gives_the_same_bytes_whatever_the_users_settings(format, start):
    first = chart_figure("chart", plot(), "").draw(format, "en")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        again = chart_figure("chart", plot(), "")
        again.draw("svg", "en")
        assert again.draw(format, "en") == first
    assert first.startswith(start)
    assert b"Date" not in first


@pytest.mark.parametrize(
    "chart",
    [
        RowChart(HOSTILE, [Bars([1, 2, 3, np.nan]), Intervals([1] * 4, [0] * 4, [2] * 4)]),
        Plot([Line([0, 1], [0, 1], label) for label in HOSTILE]),
        Plot([Points(range(4), range(4), notes=HOSTILE)]),
        Grid(np.eye(4, dtype=int), HOSTILE, HOSTILE, "actual", "predicted"),
    ],
)
def test_users_text_is_never_taken_as_markup(chart):
    assert set(HOSTILE) <= texts(chart)


def test_control_characters_leave_the_svg_well_formed():
    assert "a b c" in texts(RowChart(["a\x01b\nc"], [Bars([1])]))


def test_log_and_percent_axes_read_as_plain_numbers():
    assert {"1", "10", "100", "0%", "100%"} <= texts(plot())


def test_chinese_is_drawn_with_our_own_font(caplog):
    plotting._warn_of_missing_font.cache_clear()
    with caplog.at_level(logging.WARNING, "ruletree"):
        pictures = {chart_figure("c", RowChart([name], [Bars([1])]), "").draw("png", "zh") for name in "色泽"}
    assert len(pictures) == 2  # two empty boxes would look alike
    assert not caplog.records


def test_a_character_that_no_font_has_gets_one_notice(caplog):
    plotting._warn_of_missing_font.cache_clear()
    figure = chart_figure("c", RowChart(["\U00013000"], [Bars([1])]), "")
    figure.draw("png", "en")
    figure.draw("pdf", "en")
    assert ["show boxes" in record.message for record in caplog.records] == [True]


def test_a_second_process_draws_the_same_pictures_and_leaves_any_notice_to_this_one(caplog, monkeypatch):
    plotting._warn_of_missing_font.cache_clear()
    chart = RowChart([say("page.figure", number=1, caption="x")], [Bars([1])])
    here, formats = chart_figure("c", chart, ""), ("svg", "pdf")
    expected = [here.draw(format, "zh") for format in formats]
    with drawing_in_background("zh", None):
        figure = chart_figure("c", chart, "")
        with monkeypatch.context() as patch:
            patch.delattr(plotting, "picture")
            assert [figure.draw(format, "zh") for format in formats] == expected
        assert figure.draw("svg", "en") == here.draw("svg", "en") != expected[0]
        chart_figure("c", RowChart(["\U00013000"], [Bars([1])]), "").draw("pdf", "zh")
    assert "show boxes" in caplog.text


def test_charts_are_still_drawn_if_the_second_process_fails(monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "no number")  # Python refuses to start
    with drawing_in_background("en", None):
        assert "a" in texts(RowChart(["a"], [Bars([1])]))
