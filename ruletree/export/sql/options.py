"""The options of the SQL export: one definition for keywords and flags."""

from dataclasses import dataclass

from ruletree.option_sets import CheckedOptions, option
from ruletree.sql.dialects import DIALECTS

SHAPES = ("select", "case", "view", "dbt", "monitor")
_NEEDS_ROWS = ("shape", ("select", "view", "dbt"))


@dataclass(frozen=True, kw_only=True)
class SqlOptions(CheckedOptions):
    dialect: str | None = option(
        f"One of: {', '.join(DIALECTS)}. Default: that of --db, or sqlite.", metavar="NAME"
    )
    table: str | None = option(
        "The table to score, or schema.table. Default: that of --ddl, or data.", metavar="NAME"
    )
    db: str | None = option("Write plain SQL for the table's types in this database.", metavar="URL")
    ddl: str | None = option(
        "Write plain SQL for the types in this CREATE TABLE statement.",
        metavar="FILE",
        accepts="Any",
        is_file=True,
    )
    shape: str = option(
        "A query, a bare expression, a view, a dbt model, or a query that recounts the rules.",
        "select",
        choices=SHAPES,
    )
    key: tuple[str, ...] = option(
        "Return only these of the table's columns, not all.", (), list, needs=_NEEDS_ROWS
    )
    rule_id: bool = option(
        "Add the deciding rule's id.", False, bool, needs=("shape", ("select", "case", "view", "dbt"))
    )
    probabilities: bool = option(
        "Add each class's probability, and the rule's id if there is one. "
        "A bare expression gives the positive class's.",
        False,
        bool,
        needs=("shape", ("select", "case", "view", "dbt")),
    )
    probability_of: str | None = option(
        "The class whose probability a bare expression gives.",
        metavar="CLASS",
        accepts="str | float",
        needs=("shape", ("case",)),
    )
    prediction_column: str | None = option(
        "The result's name, if the table has a `prediction` already.", needs=_NEEDS_ROWS
    )
    view: str | None = option(
        "The view's name. Default: the table's, with _scored.", needs=("shape", ("view",))
    )
    lower_case: bool = option("The table's column names are in lower case, as if made unquoted.", False, bool)
    trust_types: bool = option(
        "Shorter SQL, right only if every column has its proper type and every missing value is NULL.",
        False,
        bool,
    )
    max_bytes: int | None = option(
        "Split the model over views so that no statement is longer. Default: the engine's limit.",
        None,
        int,
        least=1000,
        needs=("shape", ("select", "view")),
    )
