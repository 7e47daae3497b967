"""A Document as LaTeX for xelatex: a whole file, or a fragment to \\input."""

import re
from pathlib import Path

from jinja2 import Environment

from ruletree.document import Document, Equation, Heading, Inline, Listing, Paragraph, TableBlock
from ruletree.render import escaping
from ruletree.render.documents import formulas
from ruletree.render.documents.base import PageWithFiles
from ruletree.render.documents.table_layout import ANSWER_LINE, TablePart, lay_out, unbreakable_runs
from ruletree.render.i18n import Span

_HAS_CJK = re.compile(f"[{escaping.CJK}]").search


def to_latex(
    document: Document,
    language: str,
    overrides: Path | None = None,
    pictures: str | None = None,
    fragment: bool = False,
) -> str:
    """`pictures` is the folder in which LaTeX will find each figure as NAME.pdf."""
    page = _LatexPage(document, language, overrides, pictures)
    body = page.render("latex/body.tex.j2")
    return page.render(
        "latex/fragment.tex.j2" if fragment else "latex/document.tex.j2",
        body=body,
        has_cjk=_HAS_CJK(body + page.text(document.title) + page.text(document.subtitle or "")),
        is_cjk=_HAS_CJK(page.word("page.contents")),
    )


class _LatexPage(PageWithFiles):
    """Writes a Document's text and blocks as LaTeX."""

    def environment(self) -> Environment:
        """Jinja's usual marks are everyday LaTeX."""
        return super().environment().overlay("<%", "%>", "<<", ">>", "<%#", "#%>")

    def write(self, spans: list[Span]) -> str:
        return "".join(rf"\textbf{{{_span(span)}}}" if span.strong else _span(span) for span in spans)

    def bookmark(self, inline: Inline) -> str:
        """Text for the PDF's outline and properties, where few commands work."""
        text = escaping.printable(self.catalogue.plain(inline))
        return re.sub(r"[#$%&_{}\\^~]", lambda found: escaping.latex(found[0]), text)

    def equation(self, equation: Equation) -> tuple[str, list[str]]:
        return self.equation_lines(equation, _formula)

    def listing(self, listing: Listing) -> list[tuple[int, str]]:
        """Each line's indent in characters, and the rest of it."""
        lines = listing.text.expandtabs(4).splitlines()
        return [(min(len(line) - len(line.lstrip()), 40), _code(line.lstrip())) for line in lines]

    def table(self, table: TableBlock) -> list[TablePart]:
        return lay_out(table, self.catalogue, self._cell)

    def _cell(self, spans: list[Span]) -> str:
        if spans == [ANSWER_LINE]:
            return r"\rule{0pt}{1.7em}\hrulefill\hspace*{0pt}"
        # The width of a formula is known less well than that of words.
        return (
            rf"\rtfit{{{self.write(spans)}}}"
            if [span.kind for span in spans] == ["math"]
            else self.write(spans)
        )

    def table_lines(self, table: TableBlock) -> int:
        """The room that a table needs before it may start: a short one is kept in one piece."""
        return (
            round(1.1 * len(table.rows)) + 4 + 2 * (table.caption is not None) if len(table.rows) <= 8 else 8
        )

    def lines_to_keep(self, position: int) -> int:
        """The room that the heading at `position` needs, so as not to be parted from what follows it."""
        if position and isinstance(self.document.blocks[position - 1], Heading):
            return 0
        lines, paragraphs = 0, 0
        for block in self.document.blocks[position : position + 5]:
            if isinstance(block, TableBlock):
                return lines + self.table_lines(block)
            paragraphs += isinstance(block, Paragraph)
            if paragraphs > 1 or not isinstance(block, Heading | Paragraph):
                break
            lines += 3 if isinstance(block, Heading) else 2
        return lines + 4


def _span(span: Span) -> str:
    if span.kind == "math":
        return (
            "$"
            + r"\allowbreak ".join(map(_unbroken, formulas.pieces(span.text, formulas.LINE_EMS / 2)))
            + "$"
        )
    if span.kind == "code":
        return rf"\rtcode{{{_code(span.text)}}}"
    if span.kind == "bracket":
        return rf"\mbox{{{escaping.latex(span.text)}}}"
    if span.kind == "room":
        return rf"\mbox{{\rule{{0pt}}{{{2 * len(span.text)}em}}}}"
    if span.kind == "break":
        return r"\newline{}"
    return r"\rtblank{}" if span.kind == "blank" else _breaking(span.text)


def _unbroken(formula: str) -> str:
    """In braces, or TeX could break the line at any + or = within a bracket."""
    return "{" + "{}" * formula.startswith(("+ ", "- ")) + _formula(formula) + "}"


def _breaking(text: str) -> str:
    return "".join(
        r"\rtbreak{}".join(map(escaping.latex, runs)) for runs in unbreakable_runs(escaping.printable(text))
    )


def _code(text: str) -> str:
    return re.sub(r"(?<= ) ", "~", _breaking(text)).replace("'", r"\textquotesingle{}")


def _formula(formula: str) -> str:
    return formulas.with_names(formula, lambda name: rf"\text{{{escaping.latex(name)}}}")
