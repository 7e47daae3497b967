"""An open database as the learner uses it."""

import os
import re
import sys
import tempfile
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path
from threading import Thread
from typing import Any, ClassVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ruletree.data.io.read_options import ReadOptions
from ruletree.data.parse.common import CellFormat
from ruletree.data.table import require_usable_names
from ruletree.database.options import DatabaseOptions
from ruletree.errors import RuleTreeError
from ruletree.sql.column_types import Stored
from ruletree.sql.connection import Database, Row
from ruletree.sql.quoting import Type

_SECONDS_BETWEEN_CANCELS = 0.1
_QUERY = re.compile(r"(?:\s|\(|--[^\n]*\n|/\*.*?\*/)*(?:select|with|from|values|table)[\s(*]", re.I | re.S)


class StorageType(Enum):
    """How the engine holds a column, as far as that bears on reading it: coarser than `Stored`."""

    FLOAT = auto()
    INTEGER = auto()
    DECIMAL = auto()
    BOOLEAN = auto()
    MOMENT = auto()
    TEXT = auto()
    NESTED = auto()


_STORAGE_TYPES = {
    **dict.fromkeys([Stored.SINGLE, Stored.DOUBLE], StorageType.FLOAT),
    **dict.fromkeys([Stored.DECIMAL, Stored.WIDE_DECIMAL], StorageType.DECIMAL),
    **dict.fromkeys([Stored.DATE, Stored.TIMESTAMP, Stored.INSTANT], StorageType.MOMENT),
    Stored.INTEGER: StorageType.INTEGER,
    Stored.BOOLEAN: StorageType.BOOLEAN,
}


@dataclass(frozen=True)
class Relation:
    """A table, file or query. Expressions name its rows `t`."""

    sql: str
    name: str  # what messages call it
    position: str  # rises from row to row
    identity: str | None = None  # tells equal rows apart, alike in every pass
    is_text_file: bool = False
    orders: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each ordered categorical, with its levels
    notation: CellFormat = field(default_factory=CellFormat)  # as a text file's first rows show it
    stored: Mapping[str, StorageType] | None = None  # its columns, if the engine is not to be asked
    file: object = None  # a copy's, which is deleted once no relation holds this


class Engine:
    """In each format, `{}` stands for the operand."""

    list_of: ClassVar[str]  # of integers
    empty_list: ClassVar[str]
    joined_lists: ClassVar[str]
    list_separator: ClassVar[str] = ", "
    unnested: ClassVar[str] = "unnest({})"
    matches: ClassVar[str]  # text and a regular expression
    containers: ClassVar[str]  # a regular expression for the types that hold several values
    row_hash: ClassVar[str]  # of all the cells of `t`
    random: ClassVar[str] = "random()"
    seeded_random: ClassVar[str] = ""
    barrier: ClassVar[str] = ""  # ends a subquery whose values must be worked out only once
    unpivots: ClassVar[bool] = False  # whether it is quicker at one expression for all the columns
    reads_files: ClassVar[bool] = True
    most_nesting: ClassVar[int] = 100
    most_profiled: ClassVar[int] = 100  # columns in one query
    passes_like_a_sort: ClassVar[int] = 1  # so many passes take as long as streaming the rows in order
    levels_like_a_fetch: float = 8  # counting so many levels takes as long as fetching the rows
    streams = False  # whether it hands values over sooner than it groups them, and may do so
    local_threads = 0  # its threads, if it runs on this machine and a `local_copy` is quicker to learn from

    def __init__(
        self, database: Database, cleanup: ExitStack, settings: DatabaseOptions, jobs: int | None
    ) -> None:
        self.database, self.dialect, self.cleanup = database, database.dialect, cleanup
        self.settings, self.jobs = settings, jobs
        self.root_counts: dict[str, Any] = {}  # the last first pass over a whole table, by what was asked
        self.queries = self.numbers_returned = 0
        self.has_drawn = False  # whether the user has been told of rows held out by hash
        with database.reporting(f"Cannot start reading from {database.url}"):
            self.begin()

    def begin(self) -> None:
        """Start the one snapshot that every pass reads."""

    def relation(self, data: Any, reading: ReadOptions) -> Relation:
        """What `data` names: a table, or a query."""
        for name in reading.given():
            raise RuleTreeError(
                f"{name} is for files, and does not apply to a table in {self.dialect.title}."
            )
        text = as_text(data)
        if is_query(text):
            return self.query_relation(f"(\n{text.strip().rstrip(';')}\n)")
        return self.table_relation(self.dialect.table(text), text)

    def table_relation(self, sql: str, name: str) -> Relation:
        raise NotImplementedError

    def query_relation(self, sql: str) -> Relation:
        raise NotImplementedError

    def storage(self, relation: Relation) -> dict[str, StorageType]:
        with self.database.reporting(f"Cannot read {relation.name}"):
            declared = self._declared_types(relation)
        require_usable_names([name for name, _ in declared], relation.name)
        return {
            name: StorageType.NESTED
            if re.search(self.containers, kind)
            else _STORAGE_TYPES.get(self.dialect.stored_column(name, kind, True).stored, StorageType.TEXT)
            for name, kind in declared
        }

    def _declared_types(self, relation: Relation) -> list[tuple[str, str]]:
        """Each column's name, and its type as the engine spells it."""
        raise NotImplementedError

    def kept(self, select: str) -> Relation | None:
        """The result as a relation that is quicker to read again, if this engine runs on our own disk."""
        return None

    def write_parquet(self, select: str) -> Path:
        """A temporary folder of files that hold the result. Only if the engine has `local_threads`."""
        raise NotImplementedError

    def seconds(self, cell: str, is_text: bool) -> str:
        """Whole seconds since the epoch, of a date or time."""
        raise NotImplementedError

    def uniform(self, identity: str, salt: int) -> str:
        """A number from 0 up to 1 that depends only on the arguments."""
        raise NotImplementedError

    def lookup(self, numbers: Sequence[float], index: str) -> str:
        """`numbers[index]`."""
        if min(numbers) == max(numbers) and np.isfinite(numbers[0]):
            return self.number(numbers[0])
        return self._element(list(map(float, numbers)), index)

    def _element(self, numbers: list[float], index: str) -> str:
        raise NotImplementedError

    def number(self, value: float) -> str:
        if np.isfinite(value):
            return f"({self.dialect.double(value)})" if value < 0 else self.dialect.double(value)
        return self.dialect.cast(f"'{'-' * bool(value < 0)}Infinity'", Type.DOUBLE)

    def by_each_column(self, rows: str, keys: Mapping[int, str], totals: Sequence[str]) -> str:
        """(column, g, key, totals...): `rows` grouped by `g` and each key in turn, in one pass."""
        which = " ".join(f"WHEN GROUPING({key}) = 0 THEN {column}" for column, key in keys.items())
        sets, key = ", ".join(f"(g, {key})" for key in keys.values()), f"COALESCE({', '.join(keys.values())})"
        return (
            f"SELECT CASE {which} END AS c, g, {key} AS k, {', '.join(totals)}\n"
            f"FROM ({rows}) keyed\nGROUP BY GROUPING SETS ({sets})"
        )

    def unpivoted(self, rows: str, keys: Mapping[int, str]) -> str:
        """`rows` once for each key, which is `v`, with its column as `c`. Only if the engine `unpivots`."""
        raise NotImplementedError

    def temporary_folder(self) -> Path:
        """One that goes when the engine is closed."""
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="ruletree-")))

    def table(self, sql: str, types: Mapping[str, Any]) -> Any:
        """A result that fits in memory, in Arrow. `types` are those of its columns that are not floats."""
        return self._run(sql, lambda: pa.concat_tables(map(pa.table, self._batches(sql, True, types))))

    def rows(self, sql: str) -> list[Row]:
        """A small result, of any types."""
        return self._run(sql, lambda: self.database.query(sql).rows)

    def _run(self, sql: str, work: Callable[[], Any]) -> Any:
        self._announce(sql)
        with (
            self.database.reporting(f"Reading from {self.dialect.title} failed"),
            self._running(work) as pending,
        ):
            return pending.result()

    def numbers(self, sql: str) -> NDArray[np.float64]:
        """A result of numbers as `[column, row]`, with NaN for NULL."""
        return np.concatenate(list(self.stream(sql, fits=True)), axis=1)

    def stream(self, sql: str, fits: bool = False) -> Generator[NDArray[np.float64], None, None]:
        """As `numbers`, in at least one part. `fits`: the whole is known to fit in memory.

        The next part is read while the caller works on this one.
        """
        self._announce(sql)
        with (
            self.database.reporting(f"Reading from {self.dialect.title} failed"),
            closing(self._batches(sql, fits, {})) as batches,
        ):
            parts = map(_as_numbers, batches)
            with self._running(lambda: next(parts)) as pending:
                part = pending.result()
            while part is not None:
                self.numbers_returned += part.size
                with self._running(lambda: next(parts, None)) as pending:
                    yield part
                    part = pending.result()

    def _batches(self, sql: str, fits: bool, types: Mapping[str, Any]) -> Generator[Any, None, None]:
        """Arrow tables or record batches."""
        raise NotImplementedError

    @contextmanager
    def _running(self, work: Callable[[], Any]) -> Iterator[Future[Any]]:
        """On another thread, for not every driver looks out for Ctrl-C. Leaving early cancels it."""
        pending: Future[Any] = Future()
        inheriting = self._for_another_thread(work)

        def run() -> None:
            try:
                if pending.set_running_or_notify_cancel():
                    pending.set_result(inheriting())
            except BaseException as error:
                pending.set_exception(error)

        try:
            Thread(target=run).start()
            yield pending
        finally:
            # A query that is still being planned takes no notice of the first request.
            while not (pending.cancel() or pending.done()):
                with suppress(Exception):
                    self.database.cancel()
                wait([pending], _SECONDS_BETWEEN_CANCELS)

    def _for_another_thread(self, work: Callable[[], Any]) -> Callable[[], Any]:
        return work

    def _announce(self, sql: str) -> None:
        self.queries += 1
        if self.settings.show_sql:
            print(f"{self.database.url.without_secrets(sql)};\n", file=sys.stderr)


def _as_numbers(batch: Any) -> NDArray[np.float64]:
    part = np.empty((batch.num_columns, batch.num_rows))
    for index, column in enumerate(batch.columns):
        floats = column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
        part[index] = floats.to_numpy(zero_copy_only=False)
    return part


def as_text(data: Any) -> str:
    if not isinstance(data, str | os.PathLike):
        raise RuleTreeError(
            f"With db, the data is a table's name or a query, not a {type(data).__name__}. Leave db out."
        )
    return os.fspath(data)


def is_query(text: str) -> bool:
    return bool(_QUERY.match(text))
