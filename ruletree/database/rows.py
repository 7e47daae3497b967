"""A table's labelled rows as SQL, encoded as a Dataset is."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.database.engines.base import Engine, Relation
from ruletree.errors import RuleTreeError
from ruletree.schema import Schema

_SALT_PER_DRAW = 1_000_003


class Value(NamedTuple):
    """An expression over the row `t`, with the join that it needs, if any."""

    sql: str
    join: str = ""


@dataclass(frozen=True, eq=False)
class SqlRows:
    """In a `select`, column i is `xi`, the target is `y` and the weight, if there is one, is `w`."""

    engine: Engine
    relation: Relation
    schema: Schema
    columns: Sequence[Value]
    target: Value
    weight: Value | None = None
    tests: tuple[str, ...] = ()  # that a row must pass
    draws: tuple[tuple[int, float, float, bool], ...] = ()  # a salt, a span of [0, 1), and whether inside it
    unkept: SqlRows | None = None  # what `kept` was called on
    joins: tuple[str, ...] = ()  # that `tests` need
    class_factors: NDArray[np.float64] | float = 1.0  # that `weight` includes
    weight_column: str | None = None  # the name of the table's column of weights

    def select(self, columns: Iterable[int], with_position: bool = False) -> str:
        values = {f"x{column}": self.columns[column] for column in sorted(set(columns))} | {"y": self.target}
        values |= {"w": self.weight} if self.weight else {}
        return self.select_values(values | ({"p": Value(self.relation.position)} if with_position else {}))

    def select_values(self, values: Mapping[str, Value]) -> str:
        (source, identity), tests, number = self._identified(), [*self.tests], self.engine.number
        for salt, low, high, inside in self.draws:
            draw = self.engine.uniform(identity, salt)
            from_low = f"{draw} >= {number(low)} AND " * (low > 0)
            tests.append(f"{'' if inside else 'NOT '}({from_low}{draw} < {number(high)})")
        # Tests may read the target and the weight.
        joins = [*(each.join for each in (*values.values(), self.target, self.weight) if each), *self.joins]
        return (
            f"SELECT {', '.join(f'{value.sql} AS {name}' for name, value in values.items())}\n"
            f"FROM {source} t{''.join(dict.fromkeys(joins))}{where(tests)}{self.engine.barrier}"
        )

    def _identified(self) -> tuple[str, str]:
        relation = self.relation
        if relation.identity or not self.draws:
            return relation.sql, relation.identity or ""
        # Equal rows must not all fall into one fold, so they are numbered.
        hashed = self.engine.row_hash
        number = f"ROW_NUMBER() OVER (PARTITION BY {hashed} ORDER BY 1)"
        identity = f"CONCAT({hashed}, '.', {number})"
        return f"(SELECT t.*, {identity} AS ruletree_identity FROM {relation.sql} t)", "t.ruletree_identity"

    @property
    def last_draw(self) -> str:
        """The hash by which `apart` gave these rows."""
        return self.engine.uniform(self._identified()[1], self.draws[-1][0])

    def apart(self, low: float, high: float, seed: int) -> tuple[SqlRows, SqlRows]:
        """The rows whose hash, from 0 to 1, is outside a span, and those inside."""
        salt = seed % 2**40 + _SALT_PER_DRAW * len(self.draws)
        outside, inside = (
            replace(self, draws=(*self.draws, (salt, low, high, each))) for each in (False, True)
        )
        return outside, inside

    def sample(self, share: float, seed: int) -> SqlRows:
        """About `share` of the rows, to be read once: a second pass may get others."""
        if self.relation.identity or not self.engine.seeded_random:
            return self.apart(0.0, share, seed + 1)[1]
        draw = self.engine.seeded_random.format(seed % 2**40 + 1)  # which spares numbering equal rows
        return replace(self, tests=(*self.tests, f"{draw} < {self.engine.number(share)}"))

    def count(self) -> int:
        return int(self.engine.numbers(f"SELECT COUNT(*) AS r FROM ({self.select([])}) encoded")[0, 0])

    def kept(self, test: str | None = None) -> SqlRows:
        """The same rows, encoded once and for all, if the engine can keep them.

        It may leave out those that fail a `test` of the encoded columns.
        """
        select = self.select(range(len(self.columns)), with_position=True)
        relation = self.engine.kept(f"SELECT * FROM ({select}) encoded WHERE {test}" if test else select)
        if relation is None:
            return self
        return SqlRows(
            self.engine,
            replace(relation, name=self.relation.name, position="t.p", identity="t.p"),
            self.schema,
            [Value(f"t.x{column}") for column in range(len(self.columns))],
            Value("t.y"),
            self.weight and Value("t.w"),
            unkept=self,
            weight_column=self.weight_column,
        )

    @property
    def as_given(self) -> SqlRows:
        """The same rows, in the relation that has all the columns."""
        return replace(self.unkept, schema=self.schema, draws=self.draws) if self.unkept else self

    def times(self, factor: Value) -> SqlRows:
        """With each weight times `factor`."""
        if self.weight is not None:
            factor = Value(f"{self.weight.sql} * {factor.sql}", self.weight.join or factor.join)
        return replace(self, weight=factor)

    def with_class_weights(self, factors: NDArray[np.float64]) -> SqlRows:
        """A row whose weight is then zero is left out."""
        factor = self.engine.lookup(factors.tolist(), self.target.sql)
        return replace(
            self.times(Value(factor)),
            tests=(*self.tests, *[f"{factor} > 0"] * (not factors.all())),
            class_factors=self.class_factors * factors,
        )

    def changed(self) -> RuleTreeError:
        return RuleTreeError(
            f"Two passes over {self.relation.name} counted different rows. Learn from a copy that does not "
            "change, or from a query that always gives the same rows."
        )


def where(tests: Sequence[str]) -> str:
    return f"\nWHERE {' AND '.join(tests)}" if tests else ""
