"""The options that settle how a file is read. Most files need none."""

from dataclasses import dataclass

from ruletree.errors import RuleTreeError
from ruletree.option_sets import CheckedOptions, option

_SEPARATORS = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "\\t": "\t"}


def _separator(given: object) -> str | None:
    character = _SEPARATORS.get(str(given).lower(), str(given))
    if len(character) > 1 or character in ('"', "\r", "\n"):
        raise RuleTreeError(f"The separator must be one character, 'tab' or 'space', not {given!r}.")
    return character or None


def _separator_name(character: str) -> str:
    return next((name for name, each in _SEPARATORS.items() if each == character), character)


@dataclass(frozen=True, kw_only=True)
class ReadOptions(CheckedOptions):
    """None means "find it out from the file"."""

    encoding: str | None = option(
        "The file's text encoding, such as 'gbk'. Default: detected.", for_files=True
    )
    separator: str | None = option(
        "The character between fields, or 'tab' or 'space'. Default: detected.",
        normalise=_separator,
        spell=_separator_name,
        for_files=True,
    )
    decimal: str | None = option("The decimal mark. Default: detected.", choices=(".", ","))
    date_order: str | None = option("How to read 01/02/2024: day or month first.", choices=("dmy", "mdy"))
    first_year: int | None = option(
        "A two-digit year falls in the hundred that start here. Default: found from the years.",
        flag=int,
        least=1,
        most=9900,
    )
    sheet: str | None = option(
        "The worksheet, by name or by number from 1. Default: the first table.",
        accepts="str | int",
        for_files=True,
    )
    header_row: int | None = option(
        "The line of the column names, from 1; 0 if there are none. Default: detected.",
        flag=int,
        for_files=True,
    )
    transpose: bool = option("The table is sideways: its column names run down its left side.", False, bool)
