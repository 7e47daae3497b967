"""A Document as Markdown whose maths renders on GitHub, and converts with pandoc."""

import re
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

from ruletree.document import Document, Equation, Figure, Inline
from ruletree.render import escaping
from ruletree.render.documents import formulas
from ruletree.render.documents.base import PageWithFiles
from ruletree.render.i18n import Span

# Pandoc knows only maths between dollars. GitHub reads that as Markdown first, so it must hold no markup.
_SAFE_SPELLING = {
    "<": r"\lt ",
    ">": r"\gt ",
    "|": r"\vert ",
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    "*": r"\ast ",
    r"\,": " ",
    r"\;": " ",
    r"\!": "",
    "~": " ",
    "](": "] (",
    "}_": "} _ ",
    ")_": ") _ ",
    r"\\ ": " \\\\\n",
    r"\\": " \\\\\n",
    r"\%": r"\text{％}",
    formulas.STRUT: "",
}
_RESPELLED = re.compile("\x02.*?\x03|" + "|".join(map(re.escape, _SAFE_SPELLING)))


def to_markdown(
    document: Document, language: str, overrides: Path | None = None, pictures: str | None = None
) -> str:
    """`pictures` is the folder in which the reader will find each figure as NAME.svg."""
    text = _MarkdownPage(document, language, overrides, pictures).render("markdown/document.md.j2")
    return text.rstrip("\n") + "\n"


class _MarkdownPage(PageWithFiles):
    """Writes a Document's text and blocks as Markdown."""

    def write(self, spans: list[Span]) -> str:
        runs = groupby(_with_room_for_maths(spans), lambda span: span.strong)
        texts = [(strong, "".join(map(_span, run))) for strong, run in runs]
        padded = [" ", *(text for _, text in texts), " "]
        return "".join(
            _bold(padded[position][-1], text, padded[position + 2][0]) if strong else text
            for position, (strong, text) in enumerate(texts)
        ).strip()

    def cell(self, inline: Inline) -> str:
        return re.sub(r"(?<!\\)\|", r"\|", self.text(inline))

    def equation(self, equation: Equation) -> str:
        left, lines = self.equation_lines(equation, _formula)
        body = f"{left} {lines[0]}"
        if len(lines) > 1:
            rows = " \\\\\n".join(f"&{line}" for line in lines)
            body = f"\\begin{{aligned}}\n{left} {rows}\n\\end{{aligned}}"
        return f"$$\n{body}\n$$"

    def fence(self, text: str) -> str:
        return _backticks(text, least=3)

    def picture(self, figure: Figure) -> str:
        description = escaping.markdown(self.catalogue.plain(figure.caption))
        return f"![{description}]({quote(self.picture_path(figure, 'svg'))})"


def _with_room_for_maths(spans: list[Span]) -> list[Span]:
    """GitHub sees a formula only after a space, and before a space or ASCII punctuation."""
    roomy: list[Span] = []
    for span in spans:
        if roomy and (
            (span.kind == "math" and not roomy[-1].text.endswith((" ", "(")))
            or (roomy[-1].kind == "math" and span.text[0] not in " .,;:)")
        ):
            roomy.append(Span("text", " ", span.strong and roomy[-1].strong))
        roomy.append(span._replace(strong=False) if span.kind == "math" else span)
    return roomy


def _span(span: Span) -> str:
    if span.kind == "math":
        return f"${_formula(span.text)}$"
    if span.kind == "room":
        return "<br>" * 2 * len(span.text)
    if span.kind == "code":
        text = escaping.printable(span.text)
        marks, room = _backticks(text, least=1), " " * ("`" in text)
        return f"{marks}{room}{text}{room}{marks}"
    return " <br>" if span.kind == "break" else escaping.markdown(span.text)


def _formula(formula: str) -> str:
    respelled = _RESPELLED.sub(lambda found: _SAFE_SPELLING.get(found[0], found[0]), formula)
    return formulas.with_names(respelled.replace("\x03_", "\x03 _ "), escaping.markdown_formula).strip()


def _bold(before: str, text: str, after: str) -> str:
    body = text.strip()
    if not body:
        return text
    # Asterisks beside punctuation do not count as marks if a letter is on their other side.
    marks_count = (body[0].isalnum() or before == " ") and (body[-1].isalnum() or after == " ")
    return text.replace(body, f"**{body}**" if marks_count else f"<strong>{body}</strong>", 1)


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
