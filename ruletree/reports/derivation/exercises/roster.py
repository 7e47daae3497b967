"""The students of a class, from a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.names import folded
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.limits import STUDENTS, require_at_most
from ruletree.notices import inform
from ruletree.text import listing

# Headings, without their spaces and punctuation.
_NAME = re.compile("(student|pupil|full)?s?names?|students?|pupils?|(学生|學生)?(姓名|名字)|学生")
_NAME_PARTS = (re.compile("(first|given|fore)name"), re.compile("(last|family|sur)name"))
_NUMBER = re.compile("(student|matriculation|roll|sis)(id|no|number)|idnumber|(学生)?(学号|學號|学籍号|考号)")
_ANY_NUMBER = re.compile("id|no|number|编号")
_GROUP = re.compile("class|group|section|(行政|教学|专业)?(班级|班級|班)(名称)?")


@dataclass(frozen=True)
class Student:
    name: str
    number: str = ""
    group: str = ""


def read_roster(roster: Any, reading: ReadOptions) -> list[Student]:
    """From a table with a column of names, and perhaps of student numbers and classes; or a list of names."""
    is_list = isinstance(roster, list | tuple) and all(isinstance(each, str) for each in roster)
    table = read_table({"name": list(roster)} if is_list else roster, reading)
    require_at_most(STUDENTS, len(table), f"{table.source} has {{}} students", "Make a set for each class.")
    names, numbers = _column(table, _NAME), _column(table, _NUMBER) or _column(table, _ANY_NUMBER)
    first, last = (_column(table, part) for part in _NAME_PARTS)
    if not names and first and last:
        names = [" ".join(filter(None, parts)) for parts in zip(first, last, strict=True)]
    if not names and not numbers:
        return _bare_list(table)
    blank = [""] * len(table)
    rows = zip(names or blank, numbers or blank, _column(table, _GROUP) or blank, strict=True)
    students = [Student(*row) for row in rows if any(row[:2])]
    _require_distinct(students, table.source)
    return students


def _column(table: Table, heading: re.Pattern[str]) -> list[str]:
    found = (name for name in table.names if heading.fullmatch(re.sub(r"[\W_]", "", folded(name))))
    return [] if (name := next(found, None)) is None else [text.strip() for text in table.texts(name)]


def _bare_list(table: Table) -> list[Student]:
    if len(table.names) > 1:
        raise RuleTreeError(
            f"{table.source} has no column of names among {listing(table.names)}. "
            "Head one 'Name' or '姓名', and any others 'Student number' or '学号', and 'Class' or '班级'."
        )
    (heading,) = table.names
    if table.named:
        inform(f"{table.source} has no heading that means a name, so {heading!r} counts as a student.")
    return [
        Student(text.strip()) for text in (*[heading] * table.named, *table.texts(heading)) if text.strip()
    ]


def _require_distinct(students: Sequence[Student], source: str) -> None:
    """Two may share a name, but not a number."""
    if not students:
        raise RuleTreeError(f"{source} lists no student.")
    numbers = [(each.number, each.group) for each in students if each.number]
    if twice := [number for number, group in dict.fromkeys(numbers) if numbers.count((number, group)) > 1]:
        raise RuleTreeError(f"{source} has the student number {listing(twice)} more than once. Correct it.")
