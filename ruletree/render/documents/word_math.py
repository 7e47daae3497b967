"""Formulas as Office Math (OMML), Word's own editable equations, by way of MathML."""

import re
from functools import lru_cache
from xml.sax.saxutils import escape

import mathml2omml
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from lxml import etree

from ruletree.render.documents import formulas, mathml

_BLANK, _NOTHING = "_" * 5, "\u200b"
_SLOT = '<m:r><m:rPr><m:sty m:val="p"/></m:rPr><m:t>slot</m:t></m:r>'
_ACCENTS = {"~": "\u0303", "^": "\u0302", "¯": "\u0305"}
_UNSEEN = re.compile(rf"{re.escape(formulas.STRUT)}|^\\qquad \{{\}}")
# LibreOffice reads these as words of its own formula language, or wants them in pairs.
_AS_TEXT = re.compile("<m[io][^>]*>(&#x(?:0002A|0230[8-9AB]|02020|0003A);|:)</m[io]>")
_RAISED_BRACKET = re.compile(r"(?<!\\left)(?<!\\biggl)\((?:[^()]|\([^()]*\))*\)(?=\^)")
_OPERATOR = re.compile("[-−+=<>≤≥≠≈×÷∈]")


def office_math(formula: str) -> str:
    """An <m:oMath> element, without its namespace."""
    # A sum takes all that follows as its operand, so each side of a relation is converted alone.
    body = "".join(map(_side, formulas.sides(_UNSEEN.sub("", formula))))
    body = re.sub(f"(?:{_text(_BLANK)})+", lambda row: _text(_BLANK * row[0].count(_BLANK)), body)
    # LibreOffice shows an error where a line starts with an operator that has nothing on its left.
    first = re.match(r"<m:r>(?:<m:rPr><[^>]*></m:rPr>)?<m:t>(.*?)</m:t>", body)
    is_continued = first and _OPERATOR.match(first[1].replace("&lt;", "<").replace("&gt;", ">"))
    return f"<m:oMath>{_text(_NOTHING) if is_continued else ''}{body}</m:oMath>"


def _side(formula: str) -> str:
    shape, fillings = mathml.shape_of(formula)
    remaining = iter(fillings)
    return re.sub(_SLOT, lambda _: _filling(next(remaining)), _converted(shape))


def _filling(piece: str) -> str:
    if piece == formulas.BLANK:
        return _text(_BLANK)
    return _text(piece[1:-1]) if piece[0] == "\x02" else _SLOT.replace("slot", piece)


def _text(text: str) -> str:
    # LibreOffice puts such text between straight quotation marks, which it must therefore not hold.
    shown = escape(text.replace('"', "″"))
    return f'<m:r><m:rPr><m:nor/></m:rPr><m:t xml:space="preserve">{shown}</m:t></m:r>'


@lru_cache(maxsize=4096)
def _converted(shape: str) -> str:
    # A power belongs to the whole bracket, and not to its closing sign as in TeX.
    shape = _RAISED_BRACKET.sub(r"{\g<0>}", shape)
    body = mathml.converted(shape).replace(mathml.SLOT, "<mn>slot</mn>")
    body = body.replace('linethickness="0"', 'linethickness="0pt"')
    body = re.sub("<mspace[^>]*/>", "<mtext>\u2003</mtext>", _AS_TEXT.sub(r"<mtext>\1</mtext>", body))
    # Without `stretchy`, a bar would become a brace, which mathml2omml does not write as valid XML.
    body = body.replace('<mo stretchy="true">&#x000AF;', '<mo stretchy="false">&#x000AF;')
    converted = mathml2omml.convert(f"<math>{body}</math>").replace('<m:rPr><m:sty m:val="i"/></m:rPr>', "")
    root = parse_xml(converted.replace("<m:oMath>", f"<m:oMath {nsdecls('m')}>", 1))
    _complete(root)
    written = etree.tostring(root, encoding="unicode")
    return written[written.index(">") + 1 : -len("</m:oMath>")] if len(root) else ""


def _complete(root: etree._Element) -> None:
    """Add what mathml2omml leaves out, without which Word draws an empty box in each unused place."""
    for box in list(root.iter(qn("m:box"))):  # a box cannot break across lines, and is tedious to edit
        parent = box.getparent()
        parent[parent.index(box) : parent.index(box) + 1] = list(box[0])
    for parent in {run.getparent() for run in root.iter(qn("m:r"))}:
        for run in _unpaired_brackets(parent):
            run[0][:] = [_element("<m:nor/>")]
    for total in root.iter(qn("m:nary")):
        for place in ("sub", "sup"):
            if not len(total.find(qn(f"m:{place}"))):
                total[0].append(_element(f'<m:{place}Hide m:val="1"/>'))
    for radical in root.iter(qn("m:rad")):
        if len(radical) == 1:
            radical[:0] = [_element('<m:radPr><m:degHide m:val="1"/></m:radPr>'), _element("<m:deg/>")]
    for over in list(root.iter(qn("m:limUpp"))):
        if accent := _ACCENTS.get(over[-1].findtext(f".//{qn('m:t')}")):
            over.tag = qn("m:acc")
            over[:] = [_element(f'<m:accPr><m:chr m:val="{accent}"/></m:accPr>'), over[0]]
    for matrix in root.iter(qn("m:m")):
        column = f'<m:count m:val="{len(matrix[0])}"/><m:mcJc m:val="left"/>'
        matrix.insert(0, _element(f"<m:mPr><m:mcs><m:mc><m:mcPr>{column}</m:mcPr></m:mc></m:mcs></m:mPr>"))


def _unpaired_brackets(parent: etree._Element) -> list[etree._Element]:
    """Such as those of a sum that goes on in the next line. LibreOffice takes them only as text."""
    opened, unpaired = [], []
    for run in parent.iterchildren(qn("m:r")):
        sign = run.findtext(qn("m:t"))
        if sign in ("(", "["):
            opened.append(run)
        elif sign in (")", "]"):
            if opened and opened[-1].findtext(qn("m:t")) + sign in ("()", "[]"):
                opened.pop()
            else:
                unpaired.append(run)
    return opened + unpaired


def _element(xml: str) -> etree._Element:
    return parse_xml(f"<m:e {nsdecls('m')}>{xml}</m:e>")[0]
