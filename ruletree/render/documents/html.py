"""A Document as one HTML file that needs no network: MathML, and pictures as data."""

import re
from base64 import b64encode
from functools import lru_cache
from html import escape
from pathlib import Path

from ruletree.document import Document, Equation, Figure, Inline
from ruletree.render.documents import formulas
from ruletree.render.documents.base import Page
from ruletree.render.escaping import printable
from ruletree.render.i18n import Span

_BLANK = '<span class="blank"></span>'
_SLOT = re.compile("<mtext>slot</mtext>")
_NUMBER = re.compile(r"(?<![\\\w.])\d+(?:\.\d+)?(?![\w.]|em)")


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

    def equation(self, equation: Equation) -> tuple[str, list[str]]:
        return self.equation_lines(equation, lambda formula: _mathml(formula, display=True))

    def picture(self, figure: Figure) -> str:
        """In an <img>, an SVG can neither run a script nor clash with another's ids."""
        return "data:image/svg+xml;base64," + b64encode(figure.draw("svg", self.catalogue.language)).decode()


def _span(span: Span) -> str:
    if span.kind == "math":
        return "<wbr>".join(_mathml(term, display=False) for term in _breakable(span.text))
    text = escape(printable(span.text), quote=False)
    return {"text": text, "code": f"<code>{text}</code>", "blank": _BLANK, "break": " <br>"}[span.kind]


def _breakable(formula: str) -> list[str]:
    """Browsers never break a line inside MathML, so a long formula goes in as several."""
    return formulas.terms(formula) if len(formula) > 60 else [formula]


def _mathml(formula: str, display: bool) -> str:
    """Formulas differ mostly in their names and numbers, so each shape is converted only once."""
    fillings: list[str] = []

    def take(found: re.Match[str]) -> str:
        if found[0] == formulas.BLANK:
            fillings.append(f"<mtext>{_BLANK}</mtext>")
        elif found[0][0] == "\x02":
            fillings.append(f"<mtext>{escape(found[0][1:-1], quote=False)}</mtext>")
        else:
            fillings.append(f"<mn>{found[0]}</mn>")
        return r"\text{slot}"

    shape = re.sub(f"\x02.*?\x03|{re.escape(formulas.BLANK)}|{_NUMBER.pattern}", take, formula)
    remaining = iter(fillings)
    body = _SLOT.sub(lambda _: next(remaining), _converted(shape))
    return f'<math displaystyle="true">{body}</math>' if display else f"<math>{body}</math>"


@lru_cache(maxsize=4096)
def _converted(shape: str) -> str:
    from latex2mathml.converter import convert

    # Browsers space an upright word letter by letter unless it is one element.
    shape = re.sub(r"\\mathrm\{((?:[A-Za-z]|\\_)+)\}", lambda word: rf"\text{{{word[1]}}}", shape)
    body = convert(shape.replace(r"\_", "_").replace(r"\sum", r"\sum\limits"))
    # Browsers leave no room around a function's name, and too much around the bars of |D|.
    body = re.sub("<m[io]>(log|ln|exp|min|max)</m[io]>", r'<mo lspace="0.17em" rspace="0.17em">\1</mo>', body)
    body = body.replace('<mo stretchy="false">&#x0007C;</mo>', "<mtext>|</mtext>")
    body = re.sub(
        "(&#x000(?:3D|28);</mo>)<mo>(?=&#x02212;)", r'\1<mo form="prefix">', body
    )  # a sign, not a minus
    body = body.replace("<mo>&#x0002F;</mo>", "<mtext>/</mtext>")
    return body[body.index(">") + 1 : -len("</math>")]
