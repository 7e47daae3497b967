"""From `db`, or a Spark DataFrame, to an Engine."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

from ruletree.database.engines.base import Engine
from ruletree.database.options import DatabaseOptions, is_spark_frame
from ruletree.errors import RuleTreeError
from ruletree.options import Options
from ruletree.sql.connection import connect, database_type
from ruletree.sql.url import parse_url

_ENGINES = ("duckdb", "postgres", "spark")


@contextmanager
def open_engine(data: Any, options: Options, settings: DatabaseOptions) -> Iterator[Engine]:
    with ExitStack() as cleanup:
        if is_spark_frame(data):
            if options.db is not None:
                raise RuleTreeError("A Spark DataFrame has a session of its own. Leave db out.")
            database = database_type("spark")(parse_url("spark://session"), native=data.sparkSession)
        else:
            url = parse_url(str(options.db))
            if database_type(url.scheme).__module__.rpartition(".")[2] not in _ENGINES:
                raise RuleTreeError(
                    f"Learning runs in DuckDB, PostgreSQL and Spark, not in {url.scheme}. "
                    "Save the table as Parquet or CSV, and give that file with --db duckdb://"
                )
            database = cleanup.enter_context(connect(url))
        engine = import_module(f"{__package__}.{database.dialect.name}").ENGINE
        yield engine(database, cleanup, settings, options.jobs)
