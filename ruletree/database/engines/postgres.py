"""PostgreSQL: every pass in one read-only transaction."""

from collections.abc import Generator, Mapping
from typing import Any

import pyarrow as pa
import pyarrow.csv

from ruletree.database.engines.base import Engine, Relation

_SETTINGS = {
    "extra_float_digits": "3",  # floats come back exactly
    "jit": "off",  # compiling a tree's CASE takes longer than running it
    "synchronize_seqscans": "off",  # a scan starts at the first row
}
_LEAST_WORK_MEGABYTES = 64  # the default of 4 would spill the count tables
_BATCH_BYTES = 1 << 23
_ROW_NUMBER = "ROW_NUMBER() OVER ()"


class PostgreSQLEngine(Engine):
    list_of = "ARRAY[{}]"
    empty_list = "'{}'::int[]"
    joined_lists = "({})"
    list_separator = " || "
    matches = "{} ~ {}"
    containers = r"^json|\]$"
    row_hash = "hashtextextended(ROW(t.*)::text, 0)"
    barrier = " OFFSET 0"
    reads_files = False

    def begin(self) -> None:
        self.database.execute("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        for name, value in _SETTINGS.items():
            self.database.execute(f"SET LOCAL {name} = {value}")
        self.database.execute(
            f"SELECT set_config('work_mem', '{_LEAST_WORK_MEGABYTES}MB', true) "
            f"WHERE pg_size_bytes(current_setting('work_mem')) < {_LEAST_WORK_MEGABYTES << 20}"
        )

    def table_relation(self, sql: str, name: str) -> Relation:
        has_own_rows = (
            "SELECT relkind IN ('r', 'm', 'p') AND has_table_privilege(oid, 'SELECT') FROM pg_class "
            f"WHERE oid = {self.dialect.string(sql)}::regclass"
        )
        identity = "t.tableoid::text || t.ctid::text" if self.rows(has_own_rows)[0][0] else None
        return Relation(sql, name, _ROW_NUMBER, identity)

    def query_relation(self, sql: str) -> Relation:
        return Relation(sql, "the query", _ROW_NUMBER)

    def _declared_types(self, relation: Relation) -> list[tuple[str, str]]:
        with self.database.reading(f"SELECT * FROM {relation.sql} t LIMIT 0", large=False) as cursor:
            return [(each.name, each.type_display) for each in cursor.description]

    def seconds(self, cell: str, is_text: bool) -> str:
        moment = self.dialect.moment(cell, "{0}") if is_text else cell
        return f"FLOOR(EXTRACT(EPOCH FROM {moment}))::float8"

    def uniform(self, identity: str, salt: int) -> str:
        return f"(hashtextextended({identity}, {salt}) & 9007199254740991) / 9007199254740992::float8"

    def _element(self, numbers: list[float], index: str) -> str:
        return f"('{{{str(numbers)[1:-1]}}}'::float8[])[{index} + 1]"

    def _batches(self, sql: str, fits: bool, types: Mapping[str, Any]) -> Generator[Any, None, None]:
        with self.database.native.cursor().copy(f"COPY ({sql}) TO STDOUT (FORMAT csv, HEADER)") as lines:
            text = bytearray(header := bytes(lines.read()))
            for line in lines:
                text += line
                if len(text) > _BATCH_BYTES:
                    yield _parsed(text, header, types)
                    text = bytearray(header)
        yield _parsed(text, header, types)


def _parsed(text: bytearray, header: bytes, types: Mapping[str, Any]) -> Any:
    names = header.decode().strip().split(",")
    reading = pyarrow.csv.ConvertOptions(
        column_types={name: types.get(name, pa.float64()) for name in names},
        null_values=[""],
        strings_can_be_null=True,
    )
    parsing = pyarrow.csv.ParseOptions(ignore_empty_lines=False, newlines_in_values=bool(types))
    return pyarrow.csv.read_csv(pa.py_buffer(text), parse_options=parsing, convert_options=reading)


ENGINE = PostgreSQLEngine
