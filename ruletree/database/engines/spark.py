"""Spark: a DataFrame, a table of the catalogue, a query, or Parquet and CSV files."""

import os
import uuid
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from ruletree.data.io.read_options import ReadOptions
from ruletree.database.engines.base import Engine, Relation, as_text, is_query
from ruletree.database.options import is_spark_frame
from ruletree.errors import RuleTreeError
from ruletree.sql.connection import EngineError
from ruletree.threads import thread_count

_POSITION = "monotonically_increasing_id()"
_BATCH_ROWS = 20_000
_QUICKEST_PARQUET = {
    "compression": "none",
    "parquet.enable.dictionary": "false",
    "parquet.column.statistics.enabled": "false",
    "parquet.page.write-checksum.enabled": "false",
    "parquet.block.size": str(16 << 20),
}


class SparkEngine(Engine):
    list_of = "array({})"
    empty_list = "array()"
    joined_lists = "concat({})"
    unnested = "explode({})"
    matches = "{} RLIKE {}"
    containers = "^(array|map|struct)"
    row_hash = "xxhash64(to_json(struct(t.*)))"
    random = "rand(0)"
    seeded_random = "rand({})"
    unpivots = True  # the JVM interprets a method that has an expression for each of twenty columns
    most_nesting = 30
    most_profiled = 10  # Spark compiles no query of over 100 fields, and each column needs 7
    passes_like_a_sort = 40  # only a whole result comes in Arrow, and a stream row by row

    def begin(self) -> None:
        with suppress(AttributeError):  # Spark Connect does not say where it runs
            context = self.database.native.sparkContext
            # Counting is shared among the cores, but one process takes in all that is fetched.
            self.levels_like_a_fetch = min(self.levels_like_a_fetch, context.defaultParallelism / 2)
            # On Windows, Spark writes files only with Hadoop's own programs.
            if context.master.partition("[")[0] == "local" and os.name == "posix":
                self.local_threads = min(context.defaultParallelism, thread_count(None))

    def write_parquet(self, select: str) -> Path:
        folder, spark = self.temporary_folder() / "rows", self.database.native
        self._run(
            select, lambda: spark.sql(select).write.options(**_QUICKEST_PARQUET).parquet(f"file:{folder}")
        )
        return folder

    def relation(self, data: Any, reading: ReadOptions) -> Relation:
        if is_spark_frame(data):
            return self._viewed(data, "the DataFrame")
        name = as_text(data)
        is_csv = name.lower().removesuffix(".gz").endswith(".csv")
        if is_query(name) or not (is_csv or "/" in name or name.lower().endswith(".parquet")):
            return super().relation(name, reading)
        rest = replace(reading, separator=None, encoding=None) if is_csv else reading
        for option in rest.given(lambda each: each.for_files or each.name == "transpose"):
            raise RuleTreeError(f"{option} does not apply to a file that Spark reads.")
        with self.database.reporting(f"Cannot read {name}"):
            reader = self.database.native.read
            if not is_csv:
                return self._viewed(reader.parquet(name), name)
            text = {
                "header": True,
                "escape": '"',
                "multiLine": True,
                "mode": "FAILFAST",
                "enforceSchema": False,
            }
            frame = reader.csv(name, sep=reading.separator, encoding=reading.encoding, **text)
            return replace(self._viewed(frame, name), is_text_file=True)

    def _viewed(self, frame: Any, name: str) -> Relation:
        view = f"ruletree_{uuid.uuid4().hex}"
        with self.database.reporting(f"Cannot read {name}"):
            frame.createTempView(view)
        self.cleanup.callback(self._drop, view)
        return Relation(view, name, _POSITION)

    def _drop(self, view: str) -> None:
        # It goes with a lost session in any case.
        with suppress(EngineError), self.database.reporting(f"Cannot read {view}"):
            self.database.drop_temporary(view)

    def table_relation(self, sql: str, name: str) -> Relation:
        return replace(self.query_relation(sql), name=name)

    def query_relation(self, sql: str) -> Relation:
        # A frame lists its files once, so files that arrive later are not seen.
        with self.database.reporting("Spark refused the query"):
            frame = self.database.native.sql(f"SELECT * FROM {sql} t")
        return self._viewed(frame, "the query")

    def _declared_types(self, relation: Relation) -> list[tuple[str, str]]:
        return self.database.native.table(relation.sql).dtypes

    def seconds(self, cell: str, is_text: bool) -> str:
        moment = self.dialect.moment(cell, self.dialect.whole_seconds)
        days = f"CAST(unix_date(CAST({moment} AS DATE)) AS DOUBLE)"
        return f"({days} * 86400 + hour({moment}) * 3600 + minute({moment}) * 60 + second({moment}))"

    def uniform(self, identity: str, salt: int) -> str:
        return f"(xxhash64({identity}, {salt}) & 9007199254740991) / 9007199254740992e0"

    def _element(self, numbers: list[float], index: str) -> str:
        return f"array({', '.join(map(self.number, numbers))})[{index}]"

    def by_each_column(self, rows: str, keys: Mapping[int, str], totals: Sequence[str]) -> str:
        # GROUPING SETS would hash every key, most of them NULL, for each set.
        cells = self.unpivoted(rows, keys)
        return f"SELECT c, g, v AS k, {', '.join(totals)}\nFROM ({cells}) cells GROUP BY c, g, v"

    def unpivoted(self, rows: str, keys: Mapping[int, str]) -> str:
        cells = (f"{column} AS c{column}, CAST({key} AS DOUBLE) AS v{column}" for column, key in keys.items())
        pairs = (f"(c{column}, v{column})" for column in keys)
        return (
            f"SELECT * FROM (SELECT *, {', '.join(cells)} FROM ({rows}) keyed) paired\n"
            f"UNPIVOT INCLUDE NULLS ((c, v) FOR pair IN ({', '.join(pairs)}))"
        )

    def _for_another_thread(self, work: Callable[[], Any]) -> Callable[[], Any]:
        """With the caller's job group, tags and scheduler pool."""
        from pyspark import inheritable_thread_target

        inheriting: Any = inheritable_thread_target(self.database.native)
        return inheriting(work)

    def _batches(self, sql: str, fits: bool, types: Mapping[str, Any]) -> Generator[Any, None, None]:
        frame = self.database.native.sql(sql)
        if fits:
            yield frame.toArrow()
            return
        rows, width = frame.toLocalIterator(prefetchPartitions=True), len(frame.columns)
        while True:
            part = list(islice(rows, _BATCH_ROWS))
            columns = zip(*part, strict=True) if part else [()] * width
            yield pa.table([pa.array(cells) for cells in columns], list(map(str, range(width))))
            if len(part) < _BATCH_ROWS:
                return


ENGINE = SparkEngine
