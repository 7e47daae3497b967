"""A table as lines of text, for a terminal."""

from collections.abc import Sequence

from rich.cells import cell_len


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The first column to the left, and the others to the right. A Chinese character is two cells wide."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        first, *pads = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = (pad + cell for pad, cell in zip(pads, row[1:], strict=True))
        lines.append("  ".join([row[0] + first, *cells]).rstrip())
    return lines
