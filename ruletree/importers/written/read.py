"""From a text or a file to written rules, whichever form they are in."""

import csv
import io
import os
import re
from pathlib import Path
from typing import Any

from ruletree import limits
from ruletree.data.io.files import as_utf8
from ruletree.errors import RuleTreeError
from ruletree.importers.written import grammar
from ruletree.importers.written.printed import PrintedLines, probability_of
from ruletree.importers.written.syntax import LineError, PrintedProbability, WrittenRules
from ruletree.importers.written.text import parse
from ruletree.notices import warn
from ruletree.rule_words import NOTE_SEPARATOR, quote_if_ambiguous, quoted

_COMMENTS = r"(?:\s|(?:--|#|//)[^\n]*+|/\*.*?\*/)*+"
_SQL = re.compile(
    rf"{_COMMENTS}[(\s]*+(?i:(?:case|select|with|create|insert|update)\b|(?:iif|decode)\s*\("
    r"|\w++\s*+=\s*+case\s)",
    re.S,
)
_LABELLED = re.compile(rf"{_COMMENTS}{grammar.LABEL}", re.S)
_RULE_START = re.compile(rf"{grammar.NUMBER}\s|(?i:if|otherwise)\s|若 |否则 ")
_DEFAULT = re.compile(grammar.OTHERWISE + "|任何情况")
_THEN = re.compile(r"(?i)\bthen\b|，则")
_NOTE = re.compile(
    rf'(?:(?!{re.escape(NOTE_SEPARATOR)})(?:"(?:[^"\\]|\\.)*+"|.))++(?:{re.escape(NOTE_SEPARATOR)})?'
)
_CHINESE_HEADINGS = {
    "条件": "conditions",
    "预测": "prediction",
    "名称": "name",
    "均值": "mean",
    "置信度": "confidence",
    "概率": "probability",
    "评分": "score",
    "累计命中率": "cumulative_hit_rate",
    "说明": "how_to_read",
}
_FILE_NAME = re.compile(r"[^\n=]{1,1000}\.(?i:txt|sql|csv|rules)")
_JSON_OR_MARKDOWN = re.compile(r'\A\s*+\{\s*+"|^\|(?: ?:?-++:? ?\|)++$', re.M)
_MOST_TITLE_LINES = 10
_WAY_OUT = "Split the rules, or learn a shorter list."


def rules_source(given: Any, encoding: str | None = None) -> tuple[str, str]:
    """The text, and what messages call it. `given` is the text itself or a file's path."""
    if isinstance(given, str) and not (
        "\n" not in given and (_FILE_NAME.fullmatch(given) or _is_file(given))
    ):
        return given, "The text"
    if not isinstance(given, str | os.PathLike):
        raise RuleTreeError(f"Give the rules as text, or the path of a file, not a {type(given).__name__}.")
    try:
        with open(Path(given).expanduser(), "rb") as file:
            content = file.read(limits.RULE_TEXT_BYTES + 1)
    except (OSError, ValueError) as error:
        raise RuleTreeError(f"Cannot read {given}: {getattr(error, 'strerror', error)}.") from None
    if len(content) > limits.RULE_TEXT_BYTES:
        raise RuleTreeError(f"{given} is past the limit of {limits.RULE_TEXT_BYTES:,} bytes. {_WAY_OUT}")
    return as_utf8(content, encoding, str(given)).decode(errors="replace") if content else "", str(given)


def _is_file(text: str) -> bool:
    return len(text) < 1000 and os.path.isfile(text)


def read_rules(text: str, printed: PrintedLines, dialect: str | None, alias: str | None) -> WrittenRules:
    limits.require_at_most(limits.RULE_TEXT_BYTES, len(text), "The rules have {} characters", _WAY_OUT)
    limits.require_at_most(limits.WRITTEN_RULES, len(_THEN.findall(text)), "There are {} rules", _WAY_OUT)
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if found := re.search("[\0\ud800-\udfff]", text):
        raise LineError(text.count("\n", 0, found.start()) + 1, "this is not text. Save the rules as UTF-8.")
    if dialect is not None or alias is not None or (_SQL.match(text) and not _LABELLED.match(text)):
        from ruletree.importers.written.sql_case import read_case

        return read_case(text, dialect, alias)
    if _JSON_OR_MARKDOWN.search(text):
        raise RuleTreeError("Rules as JSON or Markdown cannot be read back. Print them as text or CSV.")
    written = WrittenRules()
    if (header := _header(text)) is not None:
        lines = _sheet_lines(text, *header, printed, written)
    else:
        lines = printed.without_tables(text).split("\n")
        for number, line in enumerate(map(str.strip, lines)):
            if line and not _RULE_START.match(line) and printed.read(line, number + 1, written):
                lines[number] = ""
    for rule, target in parse("\n".join(lines)):
        rule = rule._replace(probability=_printed_probability(written, rule.answer.line, header is not None))
        written.target = written.target or target
        if target not in (None, written.target):
            fault = f"this rule sets {target!r}, and the others {written.target!r}. Use one name."
            raise LineError(rule.line, fault)
        if written.rules and written.rules[-1].formula is True:
            warn(f"Line {rule.line}: rules below 'otherwise' never fire. Move them above it.")
        written.rules.append(rule)
    return written


def _printed_probability(written: WrittenRules, line: int, is_sheet: bool) -> PrintedProbability | None:
    """In the rule's row of a sheet. In text its figures come next, and then any other probability."""
    if is_sheet:
        return written.probabilities.get(line)
    has_figures = line + 1 in written.confidences
    return written.probabilities.get(line + 1 + has_figures) or written.confidences.get(line + 1)


def _heading(name: str) -> str:
    return _CHINESE_HEADINGS.get(name, name)


def _header(text: str) -> tuple[int, str] | None:
    """The header's line and the delimiter of a CSV of rules, which a spreadsheet may have saved again."""
    for line, header in enumerate(text.split("\n", _MOST_TITLE_LINES)[:_MOST_TITLE_LINES], 1):
        for delimiter in ",;\t":
            names = {_heading(name.strip(' "')) for name in header.lower().split(delimiter)}
            if {"conditions", "prediction"} <= names:
                return line, delimiter
            if "conditions" in names and len(names) > 1 and re.fullmatch(r'[\w",;\t]+', header):
                raise LineError(line, "a CSV of rules needs the columns 'conditions' and 'prediction'.")
    return None


def _sheet_lines(
    text: str, first_line: int, delimiter: str, printed: PrintedLines, written: WrittenRules
) -> list[str]:
    """Each row of a CSV as a rule in text, on the line where the row ends."""
    lines = [""] * (text.count("\n") + 2)
    body = "\n" * (first_line - 1) + text.split("\n", first_line - 1)[-1]
    reader = csv.reader(io.StringIO(body), delimiter=delimiter)
    before = csv.field_size_limit(limits.RULE_TEXT_BYTES)
    try:
        (_, header), *rows = [(reader.line_num, row) for row in reader if any(map(str.strip, row))]
    except csv.Error as error:
        raise LineError(reader.line_num, f"the CSV is damaged: {error}.") from None
    finally:
        csv.field_size_limit(before)
    header = [_heading(name.strip().lower()) for name in header]
    if "cumulative_hit_rate" in header and "how_to_read" not in header:
        raise RuleTreeError(
            "This is a strategy table, which does not say how the rules treat missing values. "
            "Print the rules as text or CSV."
        )
    if "mean" in header or "confidence" in header:
        written.is_regression = "mean" in header
    sheet = []
    for line, row in rows:
        if any(row[len(header) :]):
            raise LineError(line, "the row has more cells than the header. Put a cell with commas in quotes.")
        # An apostrophe keeps a spreadsheet from taking the cell for a formula.
        cells = {name: re.sub("^'(?=[-=+@\t\n])", "", cell) for name, cell in zip(header, row, strict=False)}
        for note in _NOTE.findall(cells.get("how_to_read", "").strip()):
            if not printed.read(note := note.removesuffix(NOTE_SEPARATOR), line, written):
                raise LineError(line, f"the note {note[:60]!r} is not understood. Print the rules again.")
        sheet.append((line, cells))
    for line, cells in sheet:
        conditions, answer, name = (
            cells.get(each, "").strip(" ") for each in ("conditions", "prediction", "name")
        )
        if not conditions and not answer:
            continue
        if not conditions or not answer:
            raise LineError(line, "a rule needs its conditions, or 'otherwise', and its prediction.")
        # Without a cut-off, nothing says which class a score is for.
        is_score = written.cutoff is not None
        shown = cells.get("score" if is_score else "probability", "")
        written.probabilities[line] = probability_of(shown.strip().replace(",", "."), is_score)
        start = (
            "otherwise" if _DEFAULT.fullmatch(conditions) else f"if {conditions.replace(chr(10), ' ')} then"
        )
        answer = (
            answer if answer == "NULL" else quoted(answer) if "=" in answer else quote_if_ambiguous(answer)
        )
        lines[line - 1] = f"{f'{quoted(name)}: ' * bool(name)}{start} {answer}"
    return lines
