"""A model as SQL."""

import re
from dataclasses import replace
from math import inf
from typing import Any

from ruletree.errors import RuleTreeError
from ruletree.export.formats import export
from ruletree.export.plan import heading
from ruletree.export.sql.expression import bare_expression
from ruletree.export.sql.monitor import monitor_parts
from ruletree.export.sql.options import SqlOptions
from ruletree.export.sql.query import Query
from ruletree.export.sql.source import SourceTable, source_table
from ruletree.export.sql.splitting import Script, SizeLimit, split
from ruletree.model.fitted import Fitted
from ruletree.notices import inform, warn
from ruletree.render.environment import environment
from ruletree.sql.column_types import Stored, types_note
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import comment, name_parts

_DBT_SOURCE = "\0"  # no name or literal holds it
_SHRINK = "Simplify the model at the level 'compact'."
_VIEW_OPENING_BYTES = 100  # beside the view's name


def to_sql(fitted: Fitted, dialect: str | None = None, table: str | None = None, **keywords: Any) -> str:
    """`keywords` are `SqlOptions`."""
    return export(fitted, "sql", {"dialect": dialect, "table": table, **keywords})


def write_sql(fitted: Fitted, options: SqlOptions) -> str:
    """Only a view ends in a semicolon, so the other shapes can be embedded."""
    _require_sensible(fitted, options)
    table = source_table(options)
    dialect, notes, stem = table.dialect, _heading(fitted, table), _view_name(table, options)
    limit = _size_limit(dialect, options, options.shape in ("view", "dbt"), [*notes, *stem])
    script = _whole(fitted, table, options)
    script = replace(script, select=limit.fitted_in(script.select))
    if limit.share(script.select) > 1:
        script = _within_limits(fitted, table, options, script, limit, notes)
    for notice in script.notices + _table_notices(fitted, table, options):
        warn(notice)
    statements = [dialect.view(name, lines) for name, lines in script.views]
    name = ".".join(map(dialect.quote, stem))
    statements.append(dialect.view(name, script.select) if options.shape == "view" else script.select)
    body = f"\n{dialect.between_statements}\n".join(map("\n".join, statements))
    text = dialect.for_clients("\n".join([*notes, body, ""]))
    return _for_dbt(text, table.name) if options.shape == "dbt" else text


def single_query(fitted: Fitted, table: SourceTable, **keywords: Any) -> str:
    """The SELECT in one piece, however large, and with no notices."""
    select = _whole(fitted, table, SqlOptions(**keywords)).select
    return "\n".join(SizeLimit(table.dialect.most_bytes, None).fitted_in(select))


def _require_sensible(fitted: Fitted, options: SqlOptions) -> None:
    for name in options.unmet_needs():
        raise RuleTreeError(f"The option {name} does nothing in the shape {options.shape!r}. Leave it out.")
    if options.trust_types and (options.db is not None or options.ddl is not None):
        raise RuleTreeError("With db or ddl the types are known, so there is nothing to trust. Leave it out.")
    if (options.probabilities or options.probability_of is not None) and fitted.schema.target.is_regression:
        raise RuleTreeError("This model predicts a number, so it has no class probabilities.")


def _heading(fitted: Fitted, table: SourceTable) -> list[str]:
    what, *provenance = heading(fitted)
    dialect, lines = table.dialect, list(map(comment, [f"{what} For {table.dialect.title}.", *provenance]))
    if table.types is None:
        return lines
    used = [table.types[name] for name in fitted.used_names]
    explains = dialect.nan_note and any(map(dialect.may_be_nan, used))
    return lines + types_note(dialect, used) + [comment(dialect.nan_note)] * bool(explains)


def _view_name(table: SourceTable, options: SqlOptions) -> list[str]:
    if options.view is not None:
        return name_parts(options.view)
    *schema, name = name_parts(table.name)
    return [*schema, table.dialect.suffixed(name, "scored")]


def _whole(fitted: Fitted, table: SourceTable, options: SqlOptions) -> Script:
    dialect = table.dialect
    if options.shape == "case":
        return Script([], bare_expression(fitted, table, options), [])
    query = Query(
        fitted, table, _DBT_SOURCE if options.shape == "dbt" else dialect.table(table.name), options
    )
    if options.shape != "monitor":
        return Script([], query.scoring(), query.notices)
    text = environment().get_template("sql/monitor.sql.j2").render(q=dialect.quote, **monitor_parts(query))
    return Script([], [text.rstrip("\n")], query.notices)


def _size_limit(dialect: Dialect, options: SqlOptions, is_view: bool, around: list[str]) -> SizeLimit:
    most = options.max_bytes or (is_view and dialect.most_view_bytes) or dialect.most_bytes
    return SizeLimit(most, dialect.most_constants, len("\n".join(around).encode()) + _VIEW_OPENING_BYTES)


def _within_limits(
    fitted: Fitted, table: SourceTable, options: SqlOptions, whole: Script, limit: SizeLimit, notes: list[str]
) -> Script:
    dialect, stem = table.dialect, _view_name(table, options)
    passed = f"The SQL is larger than the {limit} that {dialect.title} takes in one statement"
    if options.shape not in ("select", "view"):
        way_out = (
            "Use the shape 'view', which is split over several." if options.shape != "monitor" else _SHRINK
        )
        return replace(whole, notices=[*whole.notices, f"{passed}. {way_out}"])
    limit = _size_limit(dialect, options, True, [*notes, *stem])
    way_out = f"SQL for the types in --ddl is shorter. {_SHRINK}" if table.types is None else _SHRINK
    share, most = limit.share(whole.select), dialect.most_nested_views or inf
    script = split(fitted, table, options, stem, limit, share) if share <= most else None
    if share > most or (script is not None and script.depth + (options.shape == "view") > most):
        raise RuleTreeError(
            f"{passed}. Split, it would pass the limit of {most} views on one another. {way_out}"
        )
    if script is None:
        raise RuleTreeError(f"{passed}, and cannot be cut into parts that small. {way_out}")
    inform(f"{passed}, so it is {len(script.views) + 1} statements. Run them in order.")
    return script


def _table_notices(fitted: Fitted, table: SourceTable, options: SqlOptions) -> list[str]:
    dialect, schema = table.dialect, fitted.schema
    names = fitted.used_names
    notices = [
        f"Column {name!r} is an interval, which the SQL reads in seconds. The model must have learned it so."
        for name in names
        if table.types is not None and table.types[name].stored is Stored.INTERVAL
    ]
    columns = len(names) + options.probabilities * schema.target.outputs + 1
    if dialect.most_columns is not None and columns > dialect.most_columns:
        notices.append(
            f"The SQL has {columns:,} columns, and {dialect.title} takes {dialect.most_columns:,}. {_SHRINK}"
        )
    return notices


def _for_dbt(text: str, table: str) -> str:
    """dbt runs the file as a template, which users' text must not take part in."""
    parts = name_parts(table)[-2:]
    source = f"{{{{ {'source' if len(parts) == 2 else 'ref'}({', '.join(map(repr, parts))}) }}}}"
    return re.sub(r"\{(?=[{%#])", "{{ '{' }}", text).replace(_DBT_SOURCE, source)
