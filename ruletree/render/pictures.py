"""The formats in which charts and diagrams are drawn."""

from pathlib import Path

from ruletree.errors import RuleTreeError, require_choice
from ruletree.files import FilePath

_FORMATS = ("svg", "png", "pdf")


def require_picture_format(format: str) -> None:
    require_choice("picture format", format, _FORMATS)


def picture_format(path: FilePath) -> str:
    if (format := Path(path).suffix[1:].lower()) not in _FORMATS:
        raise RuleTreeError(f"Cannot tell how to draw {path}. Give a name that ends in .svg, .png or .pdf.")
    return format
