"""A model as SQL."""

import re
from typing import Any

from ruletree.errors import RuleTreeError
from ruletree.export.formats import export
from ruletree.export.plan import heading
from ruletree.export.sql.cases import rules_case
from ruletree.export.sql.ensemble import prediction, whole_scores
from ruletree.export.sql.inputs import SqlInputs
from ruletree.export.sql.monitor import monitor_parts
from ruletree.export.sql.options import SqlOptions
from ruletree.export.sql.query import Query
from ruletree.export.sql.scorecard import ScorecardSql
from ruletree.model.fitted import Fitted
from ruletree.notices import warn
from ruletree.render.environment import environment
from ruletree.sql.dialect import Dialect, get_dialect
from ruletree.sql.quoting import comment, name_parts
from ruletree.sql.scopes import Needs

_DBT_SOURCE = "\0"  # no name or literal holds it
_SHRINK = "Simplify the model at the level 'compact'"


def to_sql(fitted: Fitted, dialect: str = "sqlite", table: str = "data", **keywords: Any) -> str:
    """`keywords` are `SqlOptions`."""
    return export(fitted, "sql", {"dialect": dialect, "table": table, **keywords})


def write_sql(fitted: Fitted, options: SqlOptions) -> str:
    """Only a view ends in a semicolon, so the other shapes can be embedded."""
    for name in options.unmet_needs():
        raise RuleTreeError(f"The option {name} does nothing in the shape {options.shape!r}. Leave it out.")
    engine, table, shape = get_dialect(options.dialect), options.table, options.shape
    parts: dict[str, Any] = {}
    if shape == "case":
        scope = engine.scope(Needs(False, False, fitted.predictor.test_count))
        parts["body"] = scope.expression(_bare_case(fitted, engine, options))
    elif shape == "monitor":
        parts = monitor_parts(Query(fitted, engine, engine.table(table), options))
    else:
        parts["body"] = Query(
            fitted, engine, _DBT_SOURCE if shape == "dbt" else engine.table(table), options
        ).scoring()
    if shape == "view":
        *schema, name = name_parts(table)
        default = ".".join(map(engine.quote, [*schema, f"{name}_scored"]))
        parts["view"] = default if options.view is None else engine.table(options.view)
    what, *provenance = heading(fitted)
    template = environment().get_template(f"sql/{shape if shape in ('view', 'monitor') else 'plain'}.sql.j2")
    text = template.render(
        heading=map(comment, [f"{what} For {engine.title}.", *provenance]), q=engine.quote, **parts
    )
    _warn_of_limits(fitted, engine, options, text)
    return _for_dbt(text, table) if shape == "dbt" else text


def _bare_case(fitted: Fitted, dialect: Dialect, options: SqlOptions) -> list[str]:
    inputs, predictor = SqlInputs(fitted, dialect, None, options), fitted.predictor
    if fitted.card is not None and not options.rule_id:
        return ScorecardSql(fitted, fitted.card, inputs).expression()
    if not predictor.has_rules and not options.rule_id:
        if len(predictor.trees) > dialect.most_terms:
            warn(
                f"{dialect.title} may not manage one sum of {len(predictor.trees):,} trees. "
                "Use the shape 'select'."
            )
        return prediction(predictor, dialect, whole_scores(predictor, inputs))
    return rules_case(
        fitted, inputs, lambda rule: dialect.label(rule.id if options.rule_id else rule.prediction)
    )


def _for_dbt(text: str, table: str) -> str:
    """dbt runs the file as a template, which users' text must not take part in."""
    parts = name_parts(table)[-2:]
    source = f"{{{{ {'source' if len(parts) == 2 else 'ref'}({', '.join(map(repr, parts))}) }}}}"
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text).replace(_DBT_SOURCE, source)


def _warn_of_limits(fitted: Fitted, dialect: Dialect, options: SqlOptions, text: str) -> None:
    predictor = fitted.predictor
    rules = [len(tree.leaves) for tree in predictor.trees] or [predictor.size.rules]
    columns = len(predictor.used_columns) + options.probabilities * fitted.schema.target.outputs + 1
    sizes = [
        (len(text.encode()), dialect.most_bytes, "bytes"),
        (max(rules, default=0), dialect.most_branches, "branches in one CASE"),
        # Each branch has at least a column, a value and an answer.
        (
            3 * sum(rules[: dialect.most_terms]),
            dialect.most_constants,
            "names and constants in one expression",
        ),
        (columns, dialect.most_columns, "columns"),
    ]
    for size, limit, what in sizes:
        if limit is not None and size > limit:
            warn(f"The SQL has up to {size:,} {what}, and {dialect.title} takes {limit:,}. {_SHRINK}.")
