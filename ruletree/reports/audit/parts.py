"""From labelled rows to the DataParts that the checks read, with their protected columns."""

from collections.abc import Sequence

import numpy as np

from ruletree.data.encode import encode_cells
from ruletree.data.infer.schema import infer_column, is_identifier
from ruletree.data.names import match_names
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.learn.tables import LabelledRows, OpenTable
from ruletree.reports.audit.holdout import DataPart, Protected
from ruletree.schema import Column, Kind, Schema

_SAMPLED_ROWS = 100_000
_MOST_CODED_GROUPS = 12  # a number with no more values than this is a code


class PartBuilder:
    """The first part's table settles what kind each protected column is."""

    def __init__(self, protected: Sequence[str], seed: int) -> None:
        self._names, self._seed = protected, seed
        self._first: Table | None = None
        self._protected: list[Protected] = []

    def build(self, name: str, rows: LabelledRows) -> DataPart:
        dataset, cells = rows.sample_with_cells(_SAMPLED_ROWS, self._seed)
        if self._first is None:
            self._first = cells
            self._protected = [_inferred(each, cells) for each in dict.fromkeys(cells.find_all(self._names))]
        whole = self._protected
        if cells is not self._first:
            whole = [_same_column(each.column, cells) for each in whole]
        chosen = slice(None) if dataset.rows is None else dataset.rows
        return DataPart(
            name,
            dataset,
            cells,
            [Protected(column, values[chosen]) for column, values in whole],
            rows if rows.in_engine else None,
            frozenset(rows.schema.positions) - names_in(cells, rows.schema),
        )


def names_in(table: OpenTable | Table, schema: Schema) -> set[str]:
    """The Schema's inputs that the table has."""
    if not table.named:
        return set(schema.positions)
    return set(schema.positions).intersection(
        match_names([*schema.positions, schema.measured_target.name], table.names)
    )


def _inferred(name: str, table: Table) -> Protected:
    if is_identifier(table, name):
        raise RuleTreeError(f"{name!r} is an identifier, so it has no groups. Leave it out of --protected.")
    column, values = infer_column(table, name)
    if column.kind is Kind.NUMBER and len(np.unique(values)) <= _MOST_CODED_GROUPS:
        return Protected(*infer_column(table, name, categorical=True))
    return Protected(column, values)


def _same_column(column: Column, table: Table) -> Protected:
    """A group that only this table has is still a group."""
    if column.kind in (Kind.TEXT, Kind.CODE):
        return Protected(*infer_column(table, column.name, categorical=True))
    encode_cells(table.cells(table.find(column.name)), column, values := np.empty(len(table)))
    return Protected(column, values)
