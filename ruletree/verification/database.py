"""Verifying on a table that stays in its engine: the SQL on all its rows, the rest on a sample."""

from dataclasses import replace
from typing import Any

from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.database.routing import MOST_ENDS
from ruletree.database.rows import Value
from ruletree.database.rule_stats import rule_position
from ruletree.database.table import DatabaseTable, open_database_table
from ruletree.export.sql.statement import to_sql
from ruletree.model.fitted import Fitted
from ruletree.notices import inform
from ruletree.options import Options
from ruletree.verification.query import Statement
from ruletree.verification.result import ExportRun, Verification, agree
from ruletree.verification.run import verify
from ruletree.verification.sql import StoredAnswers

_SAMPLED_ROWS = 10_000
_ALL_ROWS = "ruletree_rows"


def verify_remote(
    fitted: Fitted, data: Any, db: str | None, reading: ReadOptions, python: str | None
) -> Verification:
    """It needs only read access, so generated rows are tried in SQLite."""
    with open_database_table(data, Options(db=db), reading, DatabaseOptions()) as table:
        check = check_in_engine(fitted, table)
        sample = table.sample(_SAMPLED_ROWS, seed=0)
    if len(sample) < check.rows:
        inform(f"The Python file and the saved model are tried on a sample of {len(sample):,} rows.")
    local = verify(fitted, sample, python=python)
    return replace(local, checks=(*local.checks, check))


def check_in_engine(fitted: Fitted, table: DatabaseTable) -> ExportRun:
    """The engine counts the rows by the export's answer and by the rule that the learner's routing gives."""
    engine, schema = table.engine, fitted.schema
    answer = engine.dialect.unused_name("prediction", [*table.names, *schema.positions, schema.target.name])
    export = Statement.of(to_sql(fitted, engine.dialect.name, _ALL_ROWS, prediction_column=answer), _ALL_ROWS)
    exported = Statement(f"WITH {_ALL_ROWS} AS (SELECT * FROM {table.relation.sql} t)\n{export.enclosed()}")
    if fitted.predictor.has_rules and len(fitted.predictor.rule_labels) <= MOST_ENDS:
        ruled, classes = fitted.ruled, schema.target.classes
        rows = table.inputs(schema, ruled.used_columns)
        answered = replace(rows.relation, sql=f"({exported.sql})")
        source = replace(rows, relation=answered, target=Value(f"t.{engine.dialect.quote(answer)}")).select(
            ruled.used_columns
        )
        placed = f"SELECT {rule_position(engine, ruled)} AS n, y FROM ({source}) encoded"
        found = engine.rows(f"SELECT n, y, COUNT(*) FROM ({placed}) placed GROUP BY n, y")
        wanted = (
            [classes[label] for label in ruled.rule_labels] if classes else ruled.rule_values[:, 0].tolist()
        )
        if found and all(agree(wanted[rule], got) for rule, got, _ in found):
            return ExportRun(
                "sql", engine.database.engine, sum(count for *_, count in found), 0, (), table.source
            )
    # Only the rows themselves can show where answers differ, or what an ensemble says. They stream past.
    return StoredAnswers(fitted, engine.database, exported, table.source).check_own(exported, answer)
