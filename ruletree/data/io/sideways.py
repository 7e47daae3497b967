"""A table that is printed sideways, as some textbooks do: an attribute on each line, a row in each column."""

from dataclasses import replace

from ruletree.data.io.body import table_of_rows
from ruletree.data.io.header import Header
from ruletree.data.table import Table


def transposed(table: Table) -> Table:
    """Its first column becomes the names. Names that it was read with become the first column."""
    rows = [column if table.named else column[1:] for column in table.every_column()]
    row_source = replace(table.row_source, line_name="column", lines=None, is_sideways=False)
    return table_of_rows(rows, range(1, len(rows) + 1), Header(rows[0], len(rows[0]), 1), row_source)
