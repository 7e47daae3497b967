"""The SQL export checked on all the rows of a table that stays in its engine."""

from dataclasses import replace

from ruletree.database.routing import MOST_ENDS
from ruletree.database.rows import Value
from ruletree.database.rule_stats import rule_position
from ruletree.database.table import DatabaseTable
from ruletree.export.sql.outputs import PREDICTION, RULE_ID
from ruletree.export.sql.source import SourceTable
from ruletree.export.sql.statement import single_query
from ruletree.model.fitted import Fitted
from ruletree.verification.deployed import StoredAnswers
from ruletree.verification.outputs import every_output, output_places, rule_outputs
from ruletree.verification.query import Statement
from ruletree.verification.result import ExportRun, agree

_ALL_ROWS = "ruletree_rows"


def check_in_engine(fitted: Fitted, table: DatabaseTable) -> ExportRun:
    """The engine counts the rows by the export's rule and by the one that the learner's routing gives."""
    engine, schema = table.engine, fitted.schema
    taken = [*table.names, *schema.positions, schema.target.name]
    answer, rule_id = (engine.dialect.unused_name(name, taken) for name in (PREDICTION, RULE_ID))
    export = Statement(
        single_query(
            fitted, SourceTable(engine.dialect, _ALL_ROWS), prediction_column=answer, **every_output(fitted)
        )
    )
    exported = Statement(f"WITH {_ALL_ROWS} AS (SELECT * FROM {table.relation.sql} t)\n{export.enclosed()}")
    if fitted.predictor.has_rules and len(fitted.predictor.rule_labels) <= MOST_ENDS:
        ruled, expected = fitted.ruled, rule_outputs(fitted)
        rows = table.inputs(schema, ruled.used_columns)
        answered = replace(rows.relation, sql=f"({exported.sql})")
        source = replace(rows, relation=answered, target=Value(f"t.{engine.dialect.quote(rule_id)}")).select(
            ruled.used_columns
        )
        reached = f"SELECT {rule_position(engine, ruled)} AS n, y FROM ({source}) encoded"
        found = engine.rows(f"SELECT n, y, COUNT(*) FROM ({reached}) reached GROUP BY n, y")
        returned = engine.database.query(f"{exported.enclosed()} WHERE 1 = 0").names
        places = output_places(fitted, returned, table.names)
        items = ", ".join(engine.dialect.quote(returned[places[output]]) for output in expected)
        if (
            found
            and all(rule + 1 == got for rule, got, _ in found)
            and all(
                agree(values[given[0] - 1], got, output)
                for given in engine.rows(exported.enclosed(f"DISTINCT {items}"))
                for (output, values), got in zip(expected.items(), given, strict=True)
            )
        ):
            count = sum(count for *_, count in found)
            return ExportRun("sql", engine.database.engine, count, 0, (), table.source, tuple(expected))
    # Only the rows themselves can show where answers differ, or what an ensemble says. They stream past.
    return StoredAnswers(fitted, engine.database, exported, table.source).check_own(exported, table.names)
