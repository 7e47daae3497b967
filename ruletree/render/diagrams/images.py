"""DOT drawn as a picture, by the Graphviz that comes inside pygraphviz."""

import os
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from html import escape
from tempfile import NamedTemporaryFile

from ruletree.document import Figure, Inline
from ruletree.model.fitted import Fitted
from ruletree.render.diagrams.boxes import NodeNotes
from ruletree.render.diagrams.dot import diagram_dot, to_dot
from ruletree.render.diagrams.layout import Row, plan_diagram
from ruletree.render.fonts import font_folders
from ruletree.render.pictures import require_picture_format

# A larger drawing is scaled down to `size` inches: viewers and TeX refuse pages over 200, and a bitmap
# must fit in memory.
_SETTINGS = {"svg": {}, "png": {"dpi": "144", "size": "50,110"}, "pdf": {"size": "190,190"}}
# What can still be read when it is shrunk to the text of an A4 page, in points.
_PAGE_WIDTH, _PAGE_HEIGHT = 860, 1_150
_PAGE_ROOMS = (32, 24, 18, 14, 11, 8, 6, 4)
_graphviz_in_use = threading.Lock()


def draw(dot: str, format: str) -> bytes:
    """The picture as "svg", "png" or "pdf". The same DOT gives the same bytes."""
    require_picture_format(format)
    picture = _run_graphviz(dot, format)
    if format == "pdf":  # blanks, because the file's index counts bytes
        return re.sub(rb"/CreationDate \(D:[^)]*\)", lambda found: b" " * len(found[0]), picture)
    if format == "svg":  # a browser would show each box's internal name as a tooltip
        return re.sub(rb"(?s)<title>.*?</title>\n|<!--.*?-->\n|<!DOCTYPE.*?>\n", b"", picture)
    return picture


def diagram_figure(
    name: str,
    fitted: Fitted,
    caption: Inline,
    max_depth: int | None = None,
    numbered: bool = True,
    highlight: Row | None = None,
    notes: NodeNotes | None = None,
) -> Figure:
    """The model's diagram for a report, turned or folded until it can be read on a page."""

    @cache
    def fitting_dot(language: str) -> str:
        if fitted.card is not None:
            return to_dot(fitted, language=language)
        for room in _PAGE_ROOMS:
            diagram = plan_diagram(fitted, max_depth, highlight, language, room, numbered, notes)
            for sideways in (False, True):
                dot = diagram_dot(replace(diagram, sideways=sideways))
                width, height = map(float, _run_graphviz(dot, "plain").split(maxsplit=4)[2:4])
                if 72 * width <= _PAGE_WIDTH and 72 * height <= _PAGE_HEIGHT:
                    return dot
        return dot

    return Figure(name, lambda format, language: draw(fitting_dot(language), format), caption)


def _run_graphviz(dot: str, format: str) -> bytes:
    from pygraphviz import AGraph

    with _graphviz_in_use:
        _load_fonts()
        graph = AGraph(string=dot)
        try:
            graph.graph_attr.update(_SETTINGS.get(format, {}))
            graph.layout("dot")
            return graph.draw(format=format)
        finally:
            graph.close()


@cache
def _load_fonts() -> None:
    """On Linux, show Graphviz our fonts beside the system's. It looks for fonts once, on first use."""
    from pygraphviz import AGraph

    if sys.platform != "linux":
        return
    chosen = os.environ.get("FONTCONFIG_FILE")
    folders = "".join(f"<dir>{escape(str(folder))}</dir>" for folder in font_folders())
    with NamedTemporaryFile("w", encoding="utf-8", suffix=".conf") as settings:
        settings.write(
            f'<fontconfig><include ignore_missing="yes">{escape(chosen or "/etc/fonts/fonts.conf")}</include>'
            f'{folders}<cachedir prefix="xdg">fontconfig</cachedir></fontconfig>'
        )
        settings.flush()
        os.environ["FONTCONFIG_FILE"] = settings.name
        try:
            # The fontconfig inside pygraphviz warns about system settings that are newer than itself.
            with _quiet_standard_error():
                AGraph(string="digraph { text }").draw(format="svg", prog="dot")
        finally:
            del os.environ["FONTCONFIG_FILE"]
            os.environ.update({"FONTCONFIG_FILE": chosen} if chosen else {})


@contextmanager
def _quiet_standard_error() -> Iterator[None]:
    kept = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
