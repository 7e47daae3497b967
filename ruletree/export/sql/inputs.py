"""The part of a query that reads the table's columns, so that the rules can be written plainly."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ruletree.conditions import Condition
from ruletree.data.parse.categories import category_lookup
from ruletree.export.plan import filled_columns
from ruletree.export.sql.source import SourceTable
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.schema import Column, Kind
from ruletree.sql.predicates import MissingAs, Operand, predicate
from ruletree.sql.quoting import TYPE_OF_KIND, Case
from ruletree.sql.scopes import ROW, Named, ScopeStep, SqlScope, wrapped
from ruletree.sql.typed_operands import typed_operand

_ALIAS = "x"
READING_NOTE = "Each input as the model reads it, whatever the type of its column."
_MOST_LISTED_CATEGORIES = 100
_PLAIN_TESTS_PER_READING = 4
_MOST_FLAT_LEAVES = 32
_MOST_FLAT_TYPED_LEAVES = 10  # with no reading to pay for, the tests are all of the time


def is_flat(fitted: Fitted, is_typed: bool = False) -> bool:
    """Whether each rule or line gets a WHEN of its own. A large tree is far faster nested."""
    predictor = fitted.predictor
    if not predictor.has_rules:
        return fitted.card is not None
    most = _MOST_FLAT_TYPED_LEAVES if is_typed else _MOST_FLAT_LEAVES
    return isinstance(predictor, RuleList) or len(predictor.leaves) <= most


class SqlInputs:
    """Without a `scope`, there is no query to name the inputs in, so each test reads its column itself.

    `has_steps`: the tests stand in steps of the query, which see only what an earlier step has named.
    `carried`: further columns of the table to name, which `self.carried` then refers to.
    """

    def __init__(
        self,
        fitted: Fitted,
        table: SourceTable,
        scope: SqlScope | None,
        *,
        lower_case: bool = False,
        trust_types: bool = False,
        has_steps: bool = False,
        carried: Sequence[str] = (),
    ) -> None:
        self.dialect, self._types = table.dialect.on_table(table.name), table.types
        self._lower_case, self._trust_types = lower_case, trust_types
        self.is_typed = table.types is not None
        self.is_flat = is_flat(fitted, self.is_typed)
        self.steps: list[ScopeStep] = []
        self.carried: list[str] = []
        columns = fitted.predictor.used_fields
        self.dialect.require_distinct(column.name for column in columns)
        cuts = fitted.predictor.thresholds()
        self._operands = {each.name: self._operand(each, self._quoted(each.name), cuts) for each in columns}
        is_plain = trust_types or (
            self.is_typed and not any("CASE " in each.sql for each in self._operands.values())
        )
        may_stop = scope is None and not is_plain  # on a cell that cannot be read, which must stay an error
        self._sets_apart = not may_stop and fitted.predictor.test_count > (self.dialect.most_flat_tests or 0)
        if scope is not None and (columns or carried) and (has_steps or not is_plain):
            self._operands = {each.name: self._operand(each, self.cell(each.name), cuts) for each in columns}
            self._name_inputs(fitted, columns, carried, scope, reads_once(fitted, is_plain))

    def cell(self, name: str) -> str:
        """In a query, the table's column that the model calls `name`."""
        return f"{ROW}.{self._quoted(name)}"

    def _quoted(self, name: str) -> str:
        if self._types is not None:
            return self.dialect.quote(self._types[name].name)
        return self.dialect.quote(name.lower() if self._lower_case else name)

    def tests(self, conditions: Iterable[Condition]) -> list[str]:
        return [predicate(self.dialect, each, self._operands[each.column]) for each in conditions]

    def apart(self, lines: list[str], earlier: str | None = None) -> list[str]:
        """Part of a large model, for an engine that must compile it by itself."""
        return self.dialect.apart(lines, earlier) if self._sets_apart else lines

    def _operand(self, column: Column, cell: str, thresholds: Mapping[str, set[float]]) -> Operand:
        cuts = thresholds[column.name]
        if self._types is not None:
            return typed_operand(self.dialect, column, cell, self._types[column.name], cuts)
        if self._trust_types:
            return Operand(self.dialect.read_trusting(column, cell))
        return Operand(self.dialect.read(column, cell, cuts))

    def _name_inputs(
        self, fitted: Fitted, columns: Sequence[Column], carried: Sequence[str], scope: SqlScope, once: bool
    ) -> None:
        dialect, named = self.dialect, []
        routes_missing = self.is_flat and not self.is_typed
        filled = filled_columns(fitted.card or fitted.ruled) if routes_missing else set()
        for column in columns:
            operand = self._operands[column.name]
            if operand.may_be_nan and once:
                value = dialect.without_nan.format(operand.sql)
                operand = replace(operand, sql=value, may_be_nan=False, nullable=True)
            lines, missing = _lines(operand.sql), operand.missing
            if routes_missing:
                lines, missing = self._route_missing(column, operand.sql, column.name in filled)
            named.append(Named(column.name, lines, TYPE_OF_KIND[column.kind]))
            reference = scope.reference(_ALIAS, column.name)
            self._operands[column.name] = replace(operand, sql=reference, missing=missing)
        is_worked_out = any(each.lines != [self.cell(each.name)] for each in named)
        named += [Named(name, [f"{ROW}.{dialect.quote(name)}"]) for name in carried]
        self.carried = [scope.reference(_ALIAS, name) for name in carried]
        notes = ["The inputs."]
        if not self.is_typed and not self._trust_types:
            explains = dialect.number_note and any(column.kind is Kind.NUMBER for column in columns)
            notes = [READING_NOTE, dialect.number_note] if explains else [READING_NOTE]
        if any(column.kind is Kind.TEXT and category_lookup(column).capitals for column in columns):
            notes.append("Text is compared in lower case.")
        self.steps.append(ScopeStep(_ALIAS, named, notes, is_worked_out and once))

    def _route_missing(self, column: Column, value: str, filled: bool) -> tuple[list[str], MissingAs]:
        """Deal with unknown categories and fill values here, as the printed rules take for granted."""
        fill = self.dialect.value(column, column.fill) if filled and column.fill is not None else None
        missing = MissingAs.NULL if fill is None else MissingAs.FILLED
        if column.kind not in (Kind.TEXT, Kind.CODE) or column.has_other:
            lines = _lines(value) if fill is None else wrapped("COALESCE(", _lines(value, 9), f", {fill})")
            return lines, missing
        if not 0 < len(column.categories) <= _MOST_LISTED_CATEGORIES:
            return _lines(value), MissingAs.NULL_OR_UNKNOWN
        known = [self.dialect.value(column, code) for code in range(len(column.categories))]
        forms = [Case((self.dialect.among(value, known), value), otherwise=fill)]
        others = [(each, each) for each in known if each != fill]
        # No collation takes two such literals for one.
        if (
            others
            and column.ignores_case
            and all(each.isascii() and each.isprintable() for each in column.categories)
        ):
            forms.append(Case(*others, of=value, otherwise=fill))
        return min(forms, key=len).lines, missing


def _lines(value: str, indent: int = 0) -> list[str]:
    first, *rest = value.lines if isinstance(value, Case) else [value]
    return [first, *(" " * indent + line for line in rest)]


def reads_once(fitted: Fitted, is_plain: bool = False) -> bool:
    """Whether reading every column once costs less than reading one at each test."""
    readings = len(fitted.predictor.used_columns) * (_PLAIN_TESTS_PER_READING if is_plain else 1)
    return _tests_per_row(fitted) > readings or not (is_plain or fitted.predictor.has_rules)


def _tests_per_row(fitted: Fitted) -> float:
    predictor = fitted.predictor
    if predictor.has_rules and (isinstance(predictor, RuleList) or is_flat(fitted)):
        return sum(map(len, predictor.rule_conditions)) / 3
    return sum(
        float(np.average(tree.depth[tree.leaves], weights=tree.weight[tree.leaves].clip(1e-9, 1e18)))
        for tree in predictor.trees
    )
