"""The SQL export checked on all the rows of a table that stays in its engine."""

from dataclasses import replace

from ruletree.database.routing import MOST_ENDS
from ruletree.database.rows import Value
from ruletree.database.rule_stats import rule_position
from ruletree.database.table import DatabaseTable
from ruletree.export.sql.statement import to_sql
from ruletree.model.fitted import Fitted
from ruletree.verification.query import Statement
from ruletree.verification.result import ExportRun, agree
from ruletree.verification.sql import StoredAnswers

_ALL_ROWS = "ruletree_rows"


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
        reached = f"SELECT {rule_position(engine, ruled)} AS n, y FROM ({source}) encoded"
        found = engine.rows(f"SELECT n, y, COUNT(*) FROM ({reached}) reached GROUP BY n, y")
        wanted = (
            [classes[label] for label in ruled.rule_labels] if classes else ruled.rule_values[:, 0].tolist()
        )
        if found and all(agree(wanted[rule], got) for rule, got, _ in found):
            return ExportRun(
                "sql", engine.database.engine, sum(count for *_, count in found), 0, (), table.source
            )
    # Only the rows themselves can show where answers differ, or what an ensemble says. They stream past.
    return StoredAnswers(fitted, engine.database, exported, table.source).check_own(exported, answer)
