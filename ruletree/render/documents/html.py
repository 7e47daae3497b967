"""A Document as one HTML file that needs no network: MathML, and pictures as data."""

import re
from base64 import b64encode
from functools import lru_cache
from html import escape
from pathlib import Path

from ruletree.document import Document, Equation, Figure, Inline, Strong
from ruletree.render.documents import formulas, mathml
from ruletree.render.documents.base import Page
from ruletree.render.documents.table_layout import is_short_heading
from ruletree.render.escaping import printable
from ruletree.render.i18n import Span

_BLANK = '<span class="blank"></span>'


def to_html(document: Document, language: str, overrides: Path | None = None, fragment: bool = False) -> str:
    """With `fragment`, an element that brings its own style into another page, such as a notebook."""
    page = _HtmlPage(document, language, overrides)
    return page.render("html/fragment.html.j2" if fragment else "html/document.html.j2")


class _HtmlPage(Page):
    """Writes a Document's text and blocks as HTML."""

    def write(self, spans: list[Span]) -> str:
        return "".join(f"<strong>{_span(span)}</strong>" if span.strong else _span(span) for span in spans)

    def attribute(self, inline: Inline) -> str:
        return escape(printable(self.catalogue.plain(inline)))

    def is_short(self, heading: Inline) -> bool:
        return is_short_heading(self.catalogue.spans(Strong(heading)))

    def equation(self, equation: Equation) -> tuple[str, list[str]]:
        return self.equation_lines(equation, lambda formula: _mathml(formula, display=True))

    def picture(self, figure: Figure) -> str:
        """In an <img>, an SVG can neither run a script nor clash with another's ids."""
        return "data:image/svg+xml;base64," + b64encode(figure.draw("svg", self.catalogue.language)).decode()


def _span(span: Span) -> str:
    if span.kind == "math":
        return "<wbr>".join(_mathml(term, display=False) for term in _breakable(span.text))
    if span.kind == "room":
        return f'<span style="display: block; height: {2 * len(span.text)}em"></span>'
    text = escape(printable(span.text), quote=False)
    if span.kind == "bracket":
        return f'<span style="white-space: nowrap">{text}</span>'
    return {"text": text, "code": f"<code>{text}</code>", "blank": _BLANK, "break": " <br>"}[span.kind]


def _breakable(formula: str) -> list[str]:
    """Browsers never break a line inside MathML, so a long formula goes in as several."""
    return formulas.pieces(formula, formulas.LINE_EMS / 2) if len(formula) > 60 else [formula]


def _mathml(formula: str, display: bool) -> str:
    shape, fillings = mathml.shape_of(formula)
    remaining = iter(fillings)
    body = re.sub(mathml.SLOT, lambda _: _filling(next(remaining)), _spaced(shape))
    return f'<math displaystyle="true">{body}</math>' if display else f"<math>{body}</math>"


def _filling(piece: str) -> str:
    if piece == formulas.BLANK:
        return f"<mtext>{_BLANK}</mtext>"
    return f"<mtext>{escape(piece[1:-1], quote=False)}</mtext>" if piece[0] == "\x02" else f"<mn>{piece}</mn>"


@lru_cache(maxsize=4096)
def _spaced(shape: str) -> str:
    """Browsers leave no room around a function's name, and too much after a minus that is a sign."""
    function = r'<mo lspace="0.17em" rspace="0.17em">\1</mo>'
    body = re.sub("<m[io]>(log|ln|exp|min|max)</m[io]>", function, mathml.converted(shape))
    return re.sub("(&#x000(?:3D|28);</mo>)<mo>(?=&#x02212;)", r'\1<mo form="prefix">', body)
