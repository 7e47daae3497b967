"""Finding the CASE in a query, and what the names in it stand for."""

from collections.abc import Iterator

from sqlglot import exp

from ruletree.errors import RuleTreeError, suggestion
from ruletree.importers.written.sql_text import line_of
from ruletree.importers.written.syntax import LineError
from ruletree.text import listing

_BRANCHING = (exp.Case, exp.If, exp.DecodeCase, exp.Nvl2)


def find_case(statement: exp.Expr, alias: str | None) -> tuple[exp.Expr, str | None]:
    """The expression that holds the rules, and its name: in the outermost SELECT that has any."""
    selects = list(statement.find_all(exp.Select))
    outputs = [each for select in selects for each in select.expressions]
    if isinstance(statement, exp.Update):
        outputs[:0] = [exp.alias_(each.expression, each.this.name) for each in statement.expressions]
    elif not isinstance(statement, exp.Query | exp.DDL):
        outputs.insert(0, statement)
    named = [each for each in outputs if alias and each.alias.casefold() == alias.casefold()]
    cases = [each for each in outputs if each.find(*_BRANCHING)]
    if alias and not named:
        known = [each.alias for each in cases if each.alias]
        raise RuleTreeError(f"The SQL has no CASE called {alias!r}. {suggestion(alias, known) * bool(known)}")
    if not (found := named or cases or [each for each in outputs if each.alias.lower() == "prediction"]):
        raise RuleTreeError("The SQL has no CASE. Give the expression, or a SELECT that has it as a column.")
    if union := found[0].find_ancestor(exp.SetOperation):
        raise LineError(line_of(union), f"the CASE is in one part of a {union.key.upper()}. Keep only that.")
    if len(rivals := [each for each in found if each.parent is found[0].parent]) > 1:
        raise LineError(
            line_of(rivals[1]),
            f"the query has {len(rivals)} CASE columns: {listing([each.alias or '?' for each in rivals])}. "
            "Choose one by its name with --alias.",
        )
    case = found[0]
    if (
        isinstance(case, exp.EQ)
        and isinstance(case.this, exp.Column)
        and isinstance(case.expression, exp.Case)
    ):
        return case.expression, case.this.name  # as SQL Server names a column
    return case.unalias(), case.alias or None


def definition(column: exp.Column) -> exp.Expr | None:
    """The expression that a subquery, a WITH or a lateral join gives this name. None for a table's column."""
    select = column.parent_select
    while select is not None:
        for source in _sources(select):
            is_own = any(each is source for each in _ancestors(column))
            names = (source.alias_or_name, *source.alias_column_names[: isinstance(source, exp.Unnest)])
            is_meant = not column.table or column.table.casefold() in map(str.casefold, names)
            if is_meant and not is_own and (found := _output(source, column.name.casefold())) is not None:
                return found
        # A lateral join sees the tables beside it, and a subquery in FROM does not.
        select = select.parent_select if isinstance(_holder(select), exp.Lateral) else None
    return None


def _holder(select: exp.Select) -> exp.Expr | None:
    return select.parent.parent if isinstance(select.parent, exp.Subquery) else select.parent


def _ancestors(node: exp.Expr) -> Iterator[exp.Expr]:
    while node.parent is not None:
        yield (node := node.parent)


def _sources(select: exp.Select) -> list[exp.Expr]:
    clauses = [select.args.get("from_") or select.args.get("from"), *(select.args.get("joins") or ())]
    return [*(each.this for each in clauses if each is not None), *(select.args.get("laterals") or ())]


def _output(source: exp.Expr, name: str) -> exp.Expr | None:
    if isinstance(source, exp.Table) and isinstance(source.this, exp.Identifier):
        if (found := None if source.db else _common_table(source)) is None:
            return None
        source = found
    inner = source if isinstance(source, exp.Unnest | exp.Values) else source.this
    while isinstance(inner, exp.Subquery):
        inner = inner.this
    if isinstance(inner, exp.JSONTable):  # as we export for MySQL
        names = [each.name.casefold() for each in inner.find_all(exp.JSONColumnDef)]
        return dict(zip(names, inner.this.expressions, strict=False)).get(name)
    if isinstance(inner, exp.Inline | exp.Values) and source.alias_column_names:  # Hive, PostgreSQL
        row = inner.find(exp.Struct, exp.Tuple)
        values = (
            [each.expression if isinstance(each, exp.PropertyEQ) else each for each in row.expressions]
            if row
            else []
        )
        names = [each.casefold() for each in source.alias_column_names]
        return dict(zip(names, values, strict=False)).get(name) if _has_one_row(inner) else None
    if isinstance(inner, exp.Inline | exp.Unnest) and (fields := inner.find(exp.Struct)):  # Spark, BigQuery
        return {each.name.casefold(): each.args.get("expression") for each in fields.expressions}.get(name)
    if not isinstance(inner, exp.Select) or source.alias_column_names:
        return None
    for each in inner.expressions:
        if each.alias_or_name.casefold() == name:
            return each.unalias()
        replaced = next(each.find_all(exp.Star)).args.get("replace") if each.is_star else None
        if found := next((one.this for one in replaced or () if one.alias.casefold() == name), None):
            return found
    if inner.is_star:
        return next(filter(None, (_output(each, name) for each in _sources(inner))), None)
    return None


def _has_one_row(rows: exp.Expr) -> bool:
    if isinstance(rows, exp.Inline):
        return len(rows.this.expressions) == 1
    limit = rows.args.get("limit")
    return limit is not None and limit.expression.name == "1"


def _common_table(table: exp.Table) -> exp.CTE | None:
    """The WITH query that a table's name means. One that is being defined does not see itself."""
    ancestors = list(_ancestors(table))
    for query in ancestors:
        for each in query.ctes if isinstance(query, exp.Query) else ():
            if any(each is around for around in ancestors):
                break
            if each.alias.casefold() == table.name.casefold():
                return each
    return None
