"""A Document as a Word file, with Word's own headings, tables and equations."""

import io
import zipfile
from pathlib import Path
from xml.sax.saxutils import escape

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.oxml.shape import CT_Inline
from docx.shared import Emu, Mm
from lxml import etree

from ruletree.document import Document, Equation, Figure, Inline, Listing, TableBlock
from ruletree.render.documents import formulas
from ruletree.render.documents.base import Page
from ruletree.render.documents.table_layout import ANSWER_LINE, TablePart, lay_out
from ruletree.render.documents.word_math import office_math
from ruletree.render.escaping import printable
from ruletree.render.i18n import Span

_PAPER, _MARGIN = (Mm(210), Mm(297)), Mm(20)
_LINE = Mm(170)
_TALLEST_PICTURE = Mm(200)
_PICTURE_DPI = 144
_TABLE_POINTS = (9, 8.5, 8, 7.5, 7)
_TEXT_POINTS = 10
_NAMESPACES = nsdecls("w", "m", "r", "wp")


def to_word(document: Document, language: str, overrides: Path | None = None) -> bytes:
    """The same document gives the same bytes."""
    page = _WordPage(document, language, overrides)
    file, section = page.file, page.file.sections[0]
    file.styles.element[:] = page.parsed("word/styles.xml.j2")
    file.element.body[:-1] = page.parsed("word/document.xml.j2")
    file.part.numbering_part.element[:] = page.parsed("word/numbering.xml.j2")
    section.page_width, section.page_height = _PAPER
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = _MARGIN
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(
        parse_xml(f'<w:fldSimple {_NAMESPACES} w:instr="PAGE"><w:r><w:t>1</w:t></w:r></w:fldSimple>')
    )
    for setting in file.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")  # or Word opens it in compatibility mode
    about = file.core_properties
    about.title, about.author, about.comments = page.plain(document.title)[:255], "", ""
    # The date and the preview are those of python-docx's empty document.
    for date in about._element.xpath("dcterms:*"):
        about._element.remove(date)
    relations = file.part.package.rels
    for preview in [key for key, each in relations.items() if each.reltype.endswith("thumbnail")]:
        del relations[preview]
    file.save(saved := io.BytesIO())
    return _undated(saved)


def _undated(saved: io.BytesIO) -> bytes:
    copy = io.BytesIO()
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)
    return copy.getvalue()


class _WordPage(Page):
    """Writes a Document's text and blocks as WordprocessingML. Lengths are in twentieths of a point."""

    equation_ems = 37  # LibreOffice sets every formula in 12 points

    def __init__(self, document: Document, language: str, overrides: Path | None) -> None:
        super().__init__(document, language, overrides)
        self.file = docx.Document()
        self.is_chinese = self.catalogue.entries["language.tag"].startswith("zh")
        self._pictures = 0

    def parsed(self, template: str) -> list[etree._Element]:
        try:
            return list(parse_xml(f"<w:body {_NAMESPACES}>{self.render(template)}</w:body>"))
        except etree.XMLSyntaxError as error:
            raise self.unusable(error) from None

    def write(self, spans: list[Span]) -> str:
        if [span.kind for span in spans] == ["math"]:  # alone in its paragraph, Word would centre it
            spans = [*spans, Span("text", " ")]
        return "".join(_span(span, self.is_chinese) for span in spans)

    def plain(self, inline: Inline) -> str:
        return printable(self.catalogue.plain(inline))

    def equation(self, equation: Equation) -> list[tuple[int, str]]:
        """Each line's indent and its formula. The later lines start under the first one's relation."""
        left, (first, *rest) = self.equation_lines(equation, str)
        indent = round(20 * _TEXT_POINTS * min(formulas.width(left), 12))
        return [
            (0, office_math(f"{left} {first}")),
            *((indent + 400 * line.startswith(r"\qquad"), office_math(line)) for line in rest),
        ]

    def listing(self, listing: Listing) -> list[str]:
        return [_span(Span("code", line)) for line in listing.text.expandtabs(4).splitlines()]

    def table(self, table: TableBlock) -> list[tuple[TablePart, float, list[int]]]:
        """Each part, with the largest type at which it fits, and its columns' widths."""
        sized = []
        for part in lay_out(table, self.catalogue, self.write):
            # Word's fonts differ from machine to machine, so what must not wrap gets room to spare.
            narrowest = [each + min(0.15 * each, 1) for each in part.least]
            least = sum(narrowest)
            points = next((each for each in _TABLE_POINTS if least * each <= _LINE.pt), _TABLE_POINTS[-1])
            spare = max(min(part.extra, _LINE.pt / points - least), 0)
            ems = [each + share * spare for each, share in zip(narrowest, part.shares, strict=True)]
            scale = min(22 * points, _LINE.twips / sum(ems))
            sized.append((part, points, [int(scale * each) for each in ems]))
        return sized

    def picture(self, figure: Figure) -> str:
        drawn = io.BytesIO(figure.draw("png", self.catalogue.language))
        relation, image = self.file.part.get_or_add_image(drawn)
        width, height = (
            Mm(25.4) * figure.scale * each / _PICTURE_DPI for each in (image.px_width, image.px_height)
        )
        shrink = min(1, _LINE / width, _TALLEST_PICTURE / height)
        self._pictures += 1
        inline = CT_Inline.new_pic_inline(
            self._pictures,
            relation,
            f"{figure.name}.png",
            Emu(int(width * shrink)),
            Emu(int(height * shrink)),
        )
        inline.docPr.set("descr", self.plain(figure.caption))
        return f"<w:r><w:drawing>{etree.tostring(inline, encoding='unicode')}</w:drawing></w:r>"


def _span(span: Span, is_chinese: bool = False) -> str:
    if span.kind == "math":
        return office_math(span.text)
    if span.kind == "room":
        return "<w:r>" + "<w:br/>" * (2 * len(span.text) - 1) + "</w:r>"
    if span.kind == "break":
        return '<w:r><w:t xml:space="preserve"> </w:t><w:br/></w:r>'
    if span.kind == "blank":  # in large type, which makes its line tall enough to write in
        line = "_" * (30 if span == ANSWER_LINE else 5)
        return f'<w:r><w:rPr><w:sz w:val="32"/></w:rPr><w:t>{line}</w:t></w:r>'
    text = printable(span.text)
    # Without the hint, Chinese quotation marks come from the Latin font, and are spaced unevenly.
    font = '<w:rStyle w:val="Code"/>' if span.kind == "code" else '<w:rFonts w:hint="eastAsia"/>' * is_chinese
    look = font + "<w:b/>" * span.strong
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'
