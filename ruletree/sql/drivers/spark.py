"""The driver for Spark.

spark://local or spark://local[2] runs here, spark://host:7077 on a cluster, sc://host by Spark Connect.
"""

import logging
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ruletree.sql.column_types import Stored
from ruletree.sql.connection import Database, EngineError, Row, arrow_table
from ruletree.sql.quoting import Type


class SparkConnection(Database):
    """A Spark session, through PySpark."""

    package = "pyspark.sql"
    altered_types = {"timestamp": Stored.INSTANT}
    session_zone = "SELECT current_timezone()", "SET TIME ZONE {}"
    _scratch: tempfile.TemporaryDirectory[str] | None = None  # set if the session is ours to stop

    def open(self) -> Any:
        # Errors are reported once, by `reporting`, and no data passes through pandas.
        logging.getLogger("SQLQueryContextLogger").disabled = True
        warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
        url, sessions = self.url, self.driver.SparkSession
        address = f"{url.host}:{url.port}" if url.port else url.host
        is_local = url.host.partition("[")[0] in ("", "local")
        if url.scheme != "sc":
            with suppress(RuntimeError):  # raised if there is none
                return sessions.active()  # a process can have only one
        self._scratch = tempfile.TemporaryDirectory(prefix="ruletree-")
        builder = sessions.builder.appName("ruletree")
        if url.scheme == "sc":
            return builder.remote(f"sc://{address}/{url.path}").create()
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "OFF",
        }
        if is_local:
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
            settings["spark.sql.warehouse.dir"] = self._scratch.name
        master = (url.host if "[" in url.host else "local[*]") if is_local else f"spark://{address}"
        return builder.master(master).config(map=settings | dict(url.options)).getOrCreate()

    def close(self) -> None:
        if self._scratch is not None:
            with self._scratch, self.reporting(f"Cannot stop {self.url}"):
                self.native.stop()

    def cancel(self) -> None:
        self.native.interruptAll()

    @contextmanager
    def reporting(self, failure: str, refusal: type[EngineError] = EngineError) -> Iterator[None]:
        """Py4J logs a traceback for Ctrl-C or a lost connection before it raises the error."""

        def is_not_from_py4j(record: logging.LogRecord) -> bool:
            return "py4j" not in Path(record.pathname).parts

        with ExitStack() as stack:
            for logger in map(logging.getLogger, (None, "py4j.java_gateway", "py4j.clientserver")):
                logger.addFilter(is_not_from_py4j)
                stack.callback(logger.removeFilter, is_not_from_py4j)
            with super().reporting(failure, refusal):
                yield

    def was_interrupted(self, error: Exception) -> bool:
        """After Ctrl-C, PySpark may raise the error of the cancelled job instead."""
        return any(isinstance(each, KeyboardInterrupt) for each in _with_earlier(error))

    def cause(self, error: Exception) -> str:
        if any(_is_lost_connection(each) for each in _with_earlier(error)):
            return "the connection to Spark was lost"
        return str(getattr(error, "java_exception", error))

    @property
    def engine(self) -> str:
        return f"Spark {self.native.version}"

    def execute(self, sql: str) -> Any:
        return self.native.sql(sql)

    def described(self, name: str) -> list[tuple[str, str, bool]]:
        with self.reporting("Spark refused the query"):
            return [(each, type, True) for each, type in self.native.table(self.dialect.table(name)).dtypes]

    @contextmanager
    def reading(self, sql: str, large: bool) -> Iterator[Any]:
        frame = self.native.sql(sql)
        rows = map(tuple, frame.toLocalIterator() if large else frame.collect())
        description = frame.dtypes
        yield SimpleNamespace(description=description, fetchmany=lambda count: islice(rows, count))

    def create_temporary(self, name: str, types: Mapping[str, Type], columns: Sequence[Row]) -> None:
        rows = arrow_table(types, columns)
        names = rows.column_names
        fields = (
            f"{each} {self.dialect.type_name(type)}" for each, type in zip(names, types.values(), strict=True)
        )
        frame = self.native.createDataFrame(rows, ", ".join(fields))
        frame.toDF(*types).createTempView(self.dialect.quote(name))

    def drop_temporary(self, name: str) -> None:
        self.native.catalog.dropTempView(name)


def _with_earlier(error: BaseException | None) -> Iterator[BaseException]:
    """The error, and those that were being handled when it was raised."""
    while error is not None:
        yield error
        error = error.__context__


def _is_lost_connection(error: BaseException) -> bool:
    # Py4J raises its base class, with no more than the name of the call, when an answer does not come.
    is_unanswered = type(error).__name__ == "Py4JError" and "Trace:" not in str(error)
    return is_unanswered or isinstance(error, ConnectionError | EOFError)


DATABASE = SparkConnection
