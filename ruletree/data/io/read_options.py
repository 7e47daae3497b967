"""The options that settle how a file is read. Most files need none."""

from dataclasses import dataclass

from ruletree.options import CheckedOptions, option


@dataclass(frozen=True, kw_only=True)
class ReadOptions(CheckedOptions):
    """None means "find it out from the file"."""

    encoding: str | None = option("The file's text encoding, such as 'gbk'. Default: detected.")
    separator: str | None = option("The character between fields, or 'tab' or 'space'. Default: detected.")
    decimal: str | None = option("The decimal mark. Default: detected.", choices=(".", ","))
    date_order: str | None = option("How to read 01/02/2024: day or month first.", choices=("dmy", "mdy"))
    sheet: str | None = option("The worksheet, by name or by number from 1. Default: the first table.")
    header_row: int | None = option(
        "The line of the column names, from 1; 0 if there are none. Default: detected.", flag=int, least=0
    )
