"""What calamine does not tell of a worksheet, from the XML of an .xlsx or .ods file."""

import io
import posixpath
import re
from dataclasses import dataclass, field
from xml.etree import ElementTree
from zipfile import ZipFile

from ruletree.data.io import memory_limit
from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError

Position = tuple[int, int]  # row and column, from 0

# A formula whose result is empty text has the type "str".
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?: s="\d+")?(?: t="n")?><f[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_WHOLE_NUMBER = re.compile(rb'<c r="([A-Z]+)(\d+)"(?: s="(\d+)")?(?: t="n")?>(?:<f[^<]*</f>)?<v>(\d+)</v>')
_BEYOND_FLOATS = re.compile(rb"<v>\d{16}")
_FAR_COLUMN = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
_ROW = re.compile(rb'<c r="[A-Z]+(\d+)"')
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_ODS_DETAIL = re.compile(rb'number-rows-spanned="(?!1")|<text:p>0\d+<')


@dataclass
class SheetDetails:
    """`digits` has the whole numbers that a float would spoil: those shown with leading zeros, or long."""

    digits: dict[Position, str] = field(default_factory=dict)
    merged: list[tuple[Position, Position]] | None = None  # None where calamine knows them
    uncalculated: str | None = None  # a cell whose formula has no saved value


def sheet_details(archive: ZipFile | None, title: str, source: str) -> SheetDetails:
    members = archive.namelist() if archive else []
    if archive and "xl/workbook.xml" in members:
        return _of_xlsx(archive, title, source)
    if archive and "content.xml" in members:
        return _of_ods(archive.read("content.xml"), title)
    return SheetDetails()


def _of_xlsx(archive: ZipFile, title: str, source: str) -> SheetDetails:
    xml = archive.read(_sheet_path(archive, title))
    # calamine holds every cell up to the farthest, and ends the process if there is no room for them.
    last = _ROW.match(xml, xml.rfind(b"<c ", 0, max(xml.rfind(b"</v>"), xml.rfind(b"</is>"), 0)))
    width = 1 + max(map(_column, {b"Z", *_FAR_COLUMN.findall(xml)}))
    if last and width > 26 and memory_limit.needed_for(0, int(last[1]) * width) > memory_limit.memory_bytes():
        raise RuleTreeError(
            f"The sheet {title!r} of {source} spans {int(last[1]):,} rows and {width:,} columns, too many "
            "for memory. Delete any stray cells beyond the table, or save the table as CSV."
        )
    formula = _UNCALCULATED.search(xml) if b"</f>" in xml else None
    details, padded = SheetDetails(uncalculated=formula[1].decode() if formula else None), _padded(archive)
    if padded or _BEYOND_FLOATS.search(xml):
        for letters, row, style, digits in map(re.Match.groups, _WHOLE_NUMBER.finditer(xml)):
            if style in padded or len(digits) > 15:
                details.digits[int(row) - 1, _column(letters)] = digits.decode().zfill(padded.get(style, 0))
    return details


def _sheet_path(archive: ZipFile, title: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    about = next(sheet.attrib for sheet in sheets if sheet.get("name") == title)
    link = next(value for name, value in about.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
    return posixpath.normpath(posixpath.join("/xl", target)).lstrip("/")


def _padded(archive: ZipFile) -> dict[bytes, int]:
    """The number of digits of each cell style whose number format is like "00000"."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    widths = {
        each.get("numFmtId"): len(code)
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
        if re.fullmatch("00+", code := each.get("formatCode", ""))
    }
    formats = (each.get("numFmtId") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {b"%d" % at: widths[each] for at, each in enumerate(formats) if each in widths}


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _of_ods(xml: bytes, title: str) -> SheetDetails:
    merged: list[tuple[Position, Position]] = []
    details, row, is_wanted = SheetDetails(merged=merged), 0, False
    if not _ODS_DETAIL.search(xml):
        return details
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if element.tag == f"{_TABLE}table":
            is_wanted = element.get(f"{_TABLE}name") == title
        elif element.tag == f"{_TABLE}table-row" and event == "end":
            rows, column = range(row, row + _count(element, "rows-repeated")), 0
            for cell in element if is_wanted else ():
                columns = range(column, column + _count(cell, "columns-repeated"))
                if (spanned := _count(cell, "rows-spanned")) > 1:
                    merged.append(((row, column), (row + spanned - 1, column)))
                if grammar.ZERO_LED_CODE.fullmatch(shown := cell.findtext("{*}p", "")):
                    details.digits |= {(each, at): shown for each in rows for at in columns}
                column = columns.stop
            row = rows.stop if is_wanted else 0
            element.clear()
    return details


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
