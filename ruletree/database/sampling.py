"""Rows of a table in an engine as a Table in memory, with every column as it is stored."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from ruletree.data.io.frames import frame_of_arrow, table_in_memory
from ruletree.data.table import Table
from ruletree.database.engines.base import StorageType
from ruletree.database.profile import Scan, SqlSummary
from ruletree.database.rows import SqlRows, Value

_ARROW_TYPES = {StorageType.TEXT: pa.string(), StorageType.INTEGER: pa.int64()}


def stored_cells(scan: Scan, stored: Mapping[str, StorageType], rows: SqlRows) -> Table:
    """Those of `rows`, which must be of the scan's relation, in the table's order."""
    profiles = [
        SqlSummary(scan, name, kind) for name, kind in stored.items() if kind is not StorageType.NESTED
    ]
    values = {f"c{at}": Value(each.as_stored) for at, each in enumerate(profiles)}
    types = {
        name: _ARROW_TYPES.get(each.stored, pa.float64()) for name, each in zip(values, profiles, strict=True)
    }
    found = scan.engine.table(rows.select_values(values | {"p": Value(scan.relation.position)}), types)
    order, columns = pc.sort_indices(found["p"]), {}
    for (name, kind), each in zip(types.items(), profiles, strict=True):
        cells = found[name].cast(kind, safe=False).take(order)
        if each.stored is StorageType.MOMENT:
            cells = cells.cast(pa.int64()).cast(pa.timestamp("s"))
        columns[each.name] = cells.cast(pa.bool_()) if each.stored is StorageType.BOOLEAN else cells
    return table_in_memory(frame_of_arrow(pa.table(columns)), scan.row_source)
