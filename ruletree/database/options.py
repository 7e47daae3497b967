"""The options that go with `db`."""

import os
from dataclasses import dataclass
from typing import Any

from ruletree.errors import RuleTreeError
from ruletree.option_sets import CheckedOptions, option
from ruletree.options import Options

# A fetched cell is held as it came, as a value of its node, and in a sorted list.
_BYTES_PER_CELL = 24
_BYTES_WORTH_AN_ENGINE = 50 << 20


@dataclass(frozen=True, kw_only=True)
class DatabaseOptions(CheckedOptions):
    fetch_mb: float = option(
        "With --db: the memory for rows fetched to finish small nodes; 0 fetches none. Default: 512.",
        512.0,
        float,
    )
    show_sql: bool | None = option(
        "With --db: print each query to standard error.", flag=bool, spell=lambda shown: None
    )

    def fetched_rows(self, columns: int) -> int:
        """The most rows that may be held at once."""
        return int(self.fetch_mb * 2**20 / (_BYTES_PER_CELL * (columns + 3)))


def is_spark_frame(data: Any) -> bool:
    return type(data).__module__.startswith("pyspark.sql") and hasattr(type(data), "sparkSession")


def names_rows_in(db: str | None, data: Any) -> bool:
    """Where `data` may be either: whether it is for the engine to read, rather than a file to load."""
    if db is None or not isinstance(data, str | os.PathLike) or data == "-":
        return is_spark_frame(data)
    if os.path.isfile(path := os.path.expanduser(data)):
        return db.lower().startswith("duckdb") and os.path.getsize(path) > _BYTES_WORTH_AN_ENGINE
    return db.lower().startswith(("duckdb", "postgres", "spark", "sc:"))


def is_in_database(data: Any, options: Options, settings: DatabaseOptions) -> bool:
    """Whether an engine holds `data`. If none does, its options are refused."""
    if options.db is not None or is_spark_frame(data):
        return True
    for name in settings.given():
        raise RuleTreeError(f"{name} applies only to a table in a database. Give db too, or leave it out.")
    return False
