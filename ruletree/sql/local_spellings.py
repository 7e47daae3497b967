"""SQL that rewrites text such as 1.234,50 € or 31/01/24 into a plain number or an ISO 8601 time."""

import re
from collections.abc import Iterator
from itertools import product

from ruletree.data.parse.local_patterns import EXCEL_FIRST_YEAR, MONTHS
from ruletree.schema import Column
from ruletree.sql.quoting import Case, Quoting

_REWRITTEN = {"%": "e-2", "(": "-", "−": "-", "–": "-", "％": "e-2"}
_DROPPED = "$€£¥￥₹₩₽元) '’\u00a0\u2009\u202f"
_WIDTHS = {
    **dict.fromkeys(("%d", "%m", "%H", "%I"), (2, 1)),
    **dict.fromkeys(("%y", "%M", "%S", "%p"), (2,)),
    "%Y": (4,),
    "%b": (3,),
    "%B": range(4, 10),
}


def is_local_number(column: Column) -> bool:
    return column.decimal_mark == "," or bool(column.symbols)


def plain_number(dialect: Quoting, column: Column, text: str) -> str:
    """Any other symbol is left in, so that reading the result fails."""
    mark, group = _marks(column)
    changes = {each: _REWRITTEN.get(each, "") for each in column.symbols if each in (*_REWRITTEN, *_DROPPED)}
    return dialect.replaced(text, changes | {group: ""} | ({",": "."} if mark == "," else {}))


def misplaced_separators(column: Column) -> list[str]:
    """Glob patterns that show a separator of thousands to be none, as in 2.5 where 2,5 was meant.

    They are for text with a space at each end.
    """
    mark, group = (f"[{each}]" for each in _marks(column))
    digit, other = "[0-9]", "[^0-9]"
    not_lakhs = f"[^0-9{group[1]}]"  # India writes 1,00,000
    return [
        *(f"{other}{group}", f"{other}0{group}", f"{digit * 4}{group}", f"{mark}*{group}"),
        *(f"{group}{other}", f"{group}{digit}{other}", f"{group}{digit * 2}{not_lakhs}", group + digit * 4),
    ]


def _marks(column: Column) -> tuple[str, str]:
    return (",", ".") if column.decimal_mark == "," else (".", ",")


def iso_times(dialect: Quoting, column: Column, text: str) -> list[tuple[str, str]]:
    """For each layout of the column's dates: a test that `text` has it, and `text` in ISO 8601."""
    found = {
        f"{text} LIKE {dialect.string(pattern)}": _iso(dialect, column, text, fields)
        for layout in column.date_formats
        for pattern, fields in _fixed_widths(layout)
    }
    return list(found.items())


def _fixed_widths(layout: str) -> Iterator[tuple[str, dict[str, tuple[int, int]]]]:
    """LIKE patterns, each with its fields' starts and widths. There are none for a layout with a zone."""
    parts = re.findall("%.|.", layout.removesuffix("%f"))
    named = [part for part in parts if len(part) > 1]
    if not set(named) <= _WIDTHS.keys() or len(set(named)) < len(named):
        return
    for widths in product(*(_WIDTHS.get(part, (1,)) for part in parts)):
        pattern, fields = "", {}
        for part, width in zip(parts, widths, strict=True):
            fields[part] = len(pattern) + 1, width
            pattern += "_" * width if part in _WIDTHS else part
        yield pattern + "%" * layout.endswith("%f"), fields


def _iso(dialect: Quoting, column: Column, text: str, fields: dict[str, tuple[int, int]]) -> str:
    def cut(field: str, most: int = 4) -> str:
        start, width = fields[field]
        return f"{dialect.substring}({text}, {start}, {min(width, most)})"

    def padded(field: str) -> list[str]:
        return ["'00'"] if field not in fields else ["'0'"] * (fields[field][1] == 1) + [cut(field)]

    year, month, hour = [cut("%Y")] if "%Y" in fields else padded("%y"), padded("%m"), padded("%H")
    if "%y" in fields:
        century, first = divmod(column.first_year or EXCEL_FIRST_YEAR, 100)
        earlier = f"{cut('%y')} < '{first:02}'", f"'{century + 1:02}'"
        year.insert(0, Case(earlier, otherwise=f"'{century:02}'"))
    for name in fields.keys() & {"%b", "%B"}:
        numbers = ((f"'{each[:3]}'", f"'{at:02}'") for at, each in enumerate(MONTHS, 1))
        month = [Case(*numbers, of=f"LOWER({cut(name, 3)})")]
    if "%I" in fields and "%p" in fields:
        clock = dialect.concatenated([*padded("%I"), f"LOWER({cut('%p')})"])
        hours = ((f"'{(at - 1) % 12 + 1:02}{'ap'[at // 12]}m'", f"'{at:02}'") for at in range(24))
        hour = [Case(*hours, of=clock)]
    time = ["' '", *hour, "':'", *padded("%M"), "':'", *padded("%S")] if "%M" in fields else []
    return dialect.concatenated([*year, "'-'", *month, "'-'", *padded("%d"), *time])
