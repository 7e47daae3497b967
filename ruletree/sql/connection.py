"""Connections that change nothing of the user's. A driver is one module of `drivers`."""

import pkgutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

from ruletree.errors import RuleTreeError, require_choice
from ruletree.sql import drivers
from ruletree.sql.column_types import Stored, TableTypes
from ruletree.sql.dialect import OTHER_NAMES, get_dialect
from ruletree.sql.quoting import Type
from ruletree.sql.url import DatabaseUrl, parse_url

ENGINES = tuple(module.name for module in pkgutil.iter_modules(drivers.__path__))
_BATCH_ROWS = 50_000
_MESSAGE_LENGTH = 400

Row = Sequence[Any]


class EngineError(RuleTreeError):
    """The engine refused a statement, or could not be reached."""


class CannotWrite(EngineError):
    """Not even a temporary table may be made."""


class Result(NamedTuple):
    """A query's column names and rows."""

    names: list[str]
    rows: list[Row]


class Database:
    """A connection to an engine.

    A driver that follows the DB-API needs only `open`. `native` is its own connection.
    """

    package: ClassVar[str]
    placeholder: ClassVar[str] = "?"
    version_query: ClassVar[str] = "SELECT version()"
    # By a cursor's type code: the types whose values do not reach Python as they are stored.
    altered_types: ClassVar[Mapping[str, Stored]] = {}
    session_zone: ClassVar[tuple[str, str] | None] = None  # the statements that get it and that set it
    utc_name: ClassVar[str] = "UTC"
    most_temporary_cells: ClassVar[int | None] = None

    def __init__(self, url: DatabaseUrl, native: Any = None) -> None:
        self.url = url
        self.dialect = get_dialect(type(self).__module__.rpartition(".")[2])
        self.driver = self._import_driver()
        with self.reporting(f"Cannot connect to {url}"):
            self.native = self.open() if native is None else native

    def open(self) -> Any:
        raise NotImplementedError

    def close(self) -> None:
        self.native.close()

    def cancel(self) -> None:
        """Stop the running statement."""

    @property
    def is_empty(self) -> bool:
        """Whether this is a new database in memory."""
        return False

    @property
    def engine(self) -> str:
        """Such as "PostgreSQL 15.4"."""
        return f"{self.dialect.title} {self.query(self.version_query).rows[0][0].split()[0].lstrip('v')}"

    def table_types(self, name: str) -> TableTypes:
        """Those of a table or a view, whose name is as typed."""
        try:
            columns = [self.dialect.stored_column(*each) for each in self.described(name)]
        except EngineError as error:
            raise EngineError(
                f"Cannot read the types of {name}. {error} Name the table with --table."
            ) from None
        if not columns:
            raise RuleTreeError(f"{self.url} has no table {name}. Name the table with --table.")
        return TableTypes(f"The table {name}", columns)

    def described(self, name: str) -> list[tuple[str, str, bool]]:
        """Each column's name, its type, and whether it may be NULL."""
        rows = self.query(f"DESCRIBE {self.dialect.table(name)}").rows
        return [(row[0], row[1], row[2] != "NO") for row in rows]

    def altered_columns(self, sql: str) -> dict[str, Stored]:
        """Those of a query's result that have one of the `altered_types`."""
        with self.reporting(f"{self.dialect.title} refused the query"), self.reading(sql, False) as cursor:
            codes = {column[0]: str(column[1]) for column in cursor.description}
        return {name: self.altered_types[code] for name, code in codes.items() if code in self.altered_types}

    @contextmanager
    def in_utc(self) -> Iterator[None]:
        """Meanwhile, a time without a zone equals the same time in UTC."""
        if self.session_zone is None:
            yield
            return
        get, put = self.session_zone
        before = self.query(get).rows[0][0]
        self.execute(put.format(self.dialect.string(self.utc_name)))
        try:
            yield
        finally:
            self.execute(put.format(self.dialect.string(before)))

    def query(self, sql: str) -> Result:
        """Run one statement that only reads."""
        results = list(self.stream(sql, large=False))
        return Result(results[0].names, [row for result in results for row in result.rows])

    def stream(self, sql: str, large: bool = True) -> Iterator[Result]:
        """As `query`, in at least one batch. A `large` result stays on the server until it is needed."""
        with self.reporting(f"{self.dialect.title} refused the query"), self.reading(sql, large) as cursor:
            names = [column[0] for column in cursor.description]
            while len(rows := list(cursor.fetchmany(_BATCH_ROWS))) == _BATCH_ROWS:
                yield Result(names, rows)
            yield Result(names, rows)

    @contextmanager
    def reading(self, sql: str, large: bool) -> Iterator[Any]:
        """A cursor over the statement's rows."""
        yield self.execute(sql)

    def execute(self, sql: str) -> Any:
        cursor = self.native.cursor()
        cursor.execute(sql)
        return cursor

    @contextmanager
    def temporary_table(self, name: str, types: Mapping[str, Type], columns: Sequence[Row]) -> Iterator[None]:
        """A table of these columns that only this connection sees. It hides any other of that name."""
        with self.reporting(f"Cannot make a temporary table in {self.url}", CannotWrite):
            self.create_temporary(name, types, columns)
        try:
            yield
        finally:
            with suppress(Exception):  # it goes with the connection in any case
                self.drop_temporary(name)

    def create_temporary(self, name: str, types: Mapping[str, Type], columns: Sequence[Row]) -> None:
        table = self.dialect.quote(name)
        fields = (
            f"{self.dialect.quote(each)} {self.dialect.type_name(type)}" for each, type in types.items()
        )
        self.execute(f"CREATE TEMPORARY TABLE {table} ({', '.join(fields)})")
        self.insert(table, types, columns)

    def insert(self, table: str, types: Mapping[str, Type], columns: Sequence[Row]) -> None:
        marks = ", ".join([self.placeholder] * len(columns))
        self.native.cursor().executemany(
            f"INSERT INTO {table} VALUES ({marks})", list(zip(*columns, strict=True))
        )

    def drop_temporary(self, name: str) -> None:
        self.execute(f"DROP TABLE temp.{self.dialect.quote(name)}")

    @contextmanager
    def reporting(self, failure: str, refusal: type[EngineError] = EngineError) -> Iterator[None]:
        """Turn a driver's errors, which share no base class, into short ones with no password."""
        try:
            yield
        except KeyboardInterrupt:
            with suppress(Exception):
                self.cancel()
            raise
        except (RuleTreeError, MemoryError):
            raise
        except Exception as error:
            if self.was_interrupted(error):
                raise KeyboardInterrupt from None
            cause = (
                self.url.without_secrets(self.cause(error)).strip().partition("\n")[0] or type(error).__name__
            )
            message = f"{failure}: {cause[:_MESSAGE_LENGTH].rstrip('.')}."
        else:
            return
        raise refusal(message) from None

    def was_interrupted(self, error: Exception) -> bool:
        """Whether the driver has turned Ctrl-C into this error."""
        return isinstance(error.__cause__, KeyboardInterrupt)

    def cause(self, error: Exception) -> str:
        """The engine's own words."""
        return str(error)

    def _import_driver(self) -> ModuleType:
        try:
            return import_module(self.package)
        except ImportError:
            raise RuleTreeError(
                f"{self.dialect.title} needs the package {self.package.partition('.')[0]}. "
                f"In ruletree's checkout, run: pip install '.[{self.dialect.name}]'"
            ) from None


class FileDatabase(Database):
    """An engine that runs in this process, on a file or in memory."""

    @property
    def is_empty(self) -> bool:
        return self.existing_file() is None

    def existing_file(self) -> Path | None:
        """The file that the URL names, or None for a database in memory."""
        name = "/".join(filter(None, (self.url.host, self.url.path)))
        if name in ("", ":memory:"):
            return None
        # sqlite:///tmp/a.db strictly means tmp/a.db, but is as often typed for /tmp/a.db.
        for path in (Path(name), Path("/", name)):
            if path.is_file():
                return path.resolve()
        raise RuleTreeError(f"There is no database file {name}. For one in memory, use {self.url.scheme}://")


def arrow_table(types: Mapping[str, Type], columns: Sequence[Row]) -> Any:
    """The columns under the names c0, c1 and so on."""
    import pyarrow

    arrow = {
        Type.DOUBLE: pyarrow.float64(),
        Type.INTEGER: pyarrow.int64(),
        Type.TEXT: pyarrow.string(),
        Type.BOOLEAN: pyarrow.bool_(),
        Type.DATE: pyarrow.date32(),
        Type.TIMESTAMP: pyarrow.timestamp("us"),
        Type.INTERVAL: pyarrow.duration("us"),
    }
    typed = enumerate(zip(types.values(), columns, strict=True))
    return pyarrow.table({f"c{at}": pyarrow.array(cells, arrow[type]) for at, (type, cells) in typed})


def database_type(scheme: str) -> type[Database]:
    name = OTHER_NAMES.get(scheme, "spark" if scheme == "sc" else scheme)
    require_choice("driver for", name, ENGINES)
    return import_module(f"{drivers.__name__}.{name}").DATABASE


@contextmanager
def connect(url: str | DatabaseUrl) -> Iterator[Database]:
    address = url if isinstance(url, DatabaseUrl) else parse_url(url)
    database = database_type(address.scheme)(address)
    try:
        yield database
    finally:
        with suppress(Exception):  # a lost connection has been reported already
            database.close()
