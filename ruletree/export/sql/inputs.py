"""The part of a query that reads the table's columns, so that the rules can be written plainly."""

from collections.abc import Iterable

from ruletree.conditions import Condition
from ruletree.data.parse.categories import category_lookup
from ruletree.export.plan import filled_columns
from ruletree.export.sql.options import SqlOptions
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.schema import Column, Kind
from ruletree.sql.dialect import Dialect
from ruletree.sql.predicates import MissingAs, Operand, predicate
from ruletree.sql.quoting import TYPE_OF_KIND, Case
from ruletree.sql.scopes import ROW, Named, ScopeStep, SqlScope, wrapped

_ALIAS = "x"
READING_NOTE = "Each input as the model reads it, whatever the type of its column."
_MOST_LISTED_CATEGORIES = 100
_MOST_FLAT_LEAVES = 32


def is_flat(fitted: Fitted) -> bool:
    """Whether each rule or line gets a WHEN of its own. A large tree is far faster nested."""
    predictor = fitted.predictor
    if not predictor.has_rules:
        return fitted.card is not None
    return isinstance(predictor, RuleList) or len(predictor.leaves) <= _MOST_FLAT_LEAVES


class SqlInputs:
    """Without a `scope`, there is no query to name the inputs in, so each test reads its column itself."""

    def __init__(self, fitted: Fitted, dialect: Dialect, scope: SqlScope | None, options: SqlOptions) -> None:
        self.dialect, self._options, self._in_query = dialect, options, scope is not None
        trust_types = options.trust_types
        self._operands: dict[str, Operand] = {}
        self.steps: list[ScopeStep] = []
        columns = [fitted.schema.columns[at] for at in fitted.predictor.used_columns]
        dialect.require_distinct(column.name for column in columns)
        cuts, flat = fitted.predictor.thresholds(), is_flat(fitted)
        filled = filled_columns(fitted.card or fitted.ruled) if flat else set()
        named = []
        for column in columns:
            cell = self.cell(column.name)
            value = (
                dialect.read_trusting(column, cell)
                if trust_types
                else dialect.read(column, cell, cuts[column.name])
            )
            if scope is None or trust_types:
                self._operands[column.name] = Operand(value)
                continue
            lines, missing = _lines(value), MissingAs.NULL_OR_UNKNOWN
            if flat:
                lines, missing = self._route_missing(column, value, column.name in filled)
            named.append(Named(column.name, lines, TYPE_OF_KIND[column.kind]))
            self._operands[column.name] = Operand(scope.reference(_ALIAS, column.name), missing)
        if named:
            explains = dialect.number_note and any(column.kind is Kind.NUMBER for column in columns)
            notes = [READING_NOTE, dialect.number_note] if explains else [READING_NOTE]
            if any(column.kind is Kind.TEXT and category_lookup(column).capitals for column in columns):
                notes.append("Text is compared in lower case.")
            self.steps.append(ScopeStep(_ALIAS, named, notes, reads_once(fitted)))

    def cell(self, name: str) -> str:
        """The table's column that the model calls `name`."""
        quoted = self.dialect.quote(name.lower() if self._options.lower_case else name)
        return f"{ROW}.{quoted}" if self._in_query else quoted

    def tests(self, conditions: Iterable[Condition]) -> list[str]:
        return [predicate(self.dialect, each, self._operands[each.column]) for each in conditions]

    def _route_missing(self, column: Column, value: str, filled: bool) -> tuple[list[str], MissingAs]:
        """Deal with unknown categories and fill values here, as the printed rules take for granted."""
        fill = self.dialect.value(column, column.fill) if filled and column.fill is not None else None
        missing = MissingAs.NULL if fill is None else MissingAs.FILLED
        if column.kind not in (Kind.TEXT, Kind.CODE) or column.has_other:
            return _lines(value) if fill is None else wrapped(
                "COALESCE(", _lines(value, 9), f", {fill})"
            ), missing
        if not 0 < len(column.categories) <= _MOST_LISTED_CATEGORIES:
            return _lines(value), MissingAs.NULL_OR_UNKNOWN
        known = [self.dialect.value(column, code) for code in range(len(column.categories))]
        return Case((self.dialect.among(value, known), value), otherwise=fill).lines, missing


def _lines(value: str, indent: int = 0) -> list[str]:
    first, *rest = value.lines if isinstance(value, Case) else [value]
    return [first, *(" " * indent + line for line in rest)]


def reads_once(fitted: Fitted) -> bool:
    """Whether reading every column once costs less than reading one at each test."""
    return _tests_per_row(fitted) > len(fitted.predictor.used_columns)


def _tests_per_row(fitted: Fitted) -> float:
    predictor = fitted.predictor
    if not predictor.has_rules:
        return float("inf")
    if isinstance(predictor, RuleList) or is_flat(fitted):
        return sum(map(len, predictor.rule_conditions)) / 3
    weights = predictor.weight[predictor.leaves] + 1e-9
    return float(predictor.depth[predictor.leaves] @ weights / weights.sum())
