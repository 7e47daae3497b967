"""A copy in DuckDB of a table whose engine, though on this machine, takes ten times as long for a pass."""

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec

from ruletree.data.io.read_options import ReadOptions
from ruletree.database.engines.base import Engine, Relation, StorageType
from ruletree.database.engines.duckdb import DuckDBEngine
from ruletree.database.profile import Scan, SqlSummary
from ruletree.database.rows import SqlRows, Value
from ruletree.sql.connection import connect

DRAW = "ruletree_draw"
_DISK_BYTES_PER_CELL = 32  # for the copy, for what DuckDB copies and sorts of it, and to spare


def may_copy(engine: Engine) -> bool:
    return engine.local_threads > 0 and engine.settings.fetch_mb > 0 and find_spec("duckdb") is not None


def has_room(cells: int) -> bool:
    return shutil.disk_usage(tempfile.gettempdir()).free > _DISK_BYTES_PER_CELL * cells


def duckdb_beside(engine: Engine) -> Engine:
    database = engine.cleanup.enter_context(connect("duckdb://"))
    return DuckDBEngine(database, engine.cleanup, engine.settings, engine.jobs or engine.local_threads)


def copy_into(duckdb: Engine, scan: Scan, stored: Mapping[str, StorageType], rows: SqlRows) -> Relation:
    """The scan's `rows`, in types that mean the same to both engines. Their draw, if any, is `DRAW`."""
    values = {
        name: _plain(SqlSummary(scan, name, kind))
        for name, kind in stored.items()
        if kind is not StorageType.NESTED
    }
    values |= {DRAW: rows.last_draw} if rows.draws else {}
    # Parquet files are not for every name.
    select = rows.select_values({f"c{at}": Value(sql) for at, sql in enumerate(values.values())})
    files = duckdb.relation(scan.engine.write_parquet(select), ReadOptions())
    named = ", ".join(f"c{at} AS {duckdb.dialect.quote(name)}" for at, name in enumerate(values))
    return replace(
        scan.relation,
        sql=f"(SELECT {named}, {files.position} AS ruletree_row FROM {files.sql} t)",
        position="t.ruletree_row",
        identity="t.ruletree_row",
        stored={
            name: StorageType.FLOAT if kind is StorageType.DECIMAL else kind for name, kind in stored.items()
        },
    )


def _plain(column: SqlSummary) -> str:
    dialect = column.scan.engine.dialect
    if column.stored is StorageType.MOMENT:
        return dialect.moment(column.cell, dialect.whole_seconds)
    return column.as_stored if column.stored in (StorageType.TEXT, StorageType.DECIMAL) else column.cell
