"""Naming values that are worked out from a row, without adding them to the result.

SQL has no one way to say "let x be ... in ...". A Scope is one engine's way. SQL is held as a list of
lines, because a quoted name may hold a line break that indenting must not touch.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from ruletree.sql.quoting import Quoting, Type, comment

ROW = "t"  # the alias of the user's table


@dataclass(frozen=True)
class Named:
    """A SQL expression with its alias and type."""

    name: str
    lines: Sequence[str]
    type: Type = Type.DOUBLE
    is_summand: bool = False  # later votes are added to it, so every bit must be kept


@dataclass(frozen=True)
class ScopeStep:
    """Values that later steps and the outputs may use. Without `once`, each use may work one out afresh."""

    alias: str
    values: Sequence[Named]
    notes: Sequence[str]
    once: bool = True


@dataclass(frozen=True)
class Selection:
    """A SELECT: its source, the columns kept, the intermediate steps and the outputs."""

    source: str
    kept: Sequence[Named] | None  # worked out from the table alone; None keeps all of its columns
    steps: Sequence[ScopeStep]
    outputs: Sequence[Named]
    left_out: Sequence[str] = ()  # of the table's columns, if all others are kept


class Needs(NamedTuple):
    """What a dialect may choose its Scope by."""

    every_column: bool  # of the table, in the result, and their names are not known
    once: bool  # whether any step must be worked out only once
    tests: int  # in the whole model


def indented(lines: Iterable[str], by: int = 2) -> list[str]:
    return [" " * by + line for line in lines]


def wrapped(before: str, lines: Sequence[str], after: str) -> list[str]:
    """The last line must not end in a comment."""
    result = [before + lines[0], *lines[1:]]
    result[-1] += after
    return result


def listed(items: Sequence[Sequence[str]]) -> list[str]:
    """Items with commas between them, indented."""
    with_commas = [wrapped("", item, ",") for item in items[:-1]]
    return indented(line for item in (*with_commas, items[-1]) for line in item)


class SqlScope:
    """Each step is joined to the row, between `opening` and `closing`."""

    opening = "CROSS JOIN LATERAL (SELECT"
    closing = ") {alias}"
    barrier = ""  # ends a subquery so that the engine does not merge it into the query around it
    lists_columns = False  # whether the columns that are kept must be named

    def __init__(self, dialect: Quoting) -> None:
        self.dialect = dialect

    def reference(self, alias: str, name: str) -> str:
        return f"{alias}.{self.dialect.quote(name)}"

    def step(
        self, alias: str, values: Mapping[str, Sequence[str]], note: str, taken: Collection[str]
    ) -> tuple[ScopeStep, list[str]]:
        """A step that gives `values` names that are not `taken`, and a reference to each."""
        named = [Named(self.dialect.unused_name(name, taken), lines) for name, lines in values.items()]
        return ScopeStep(alias, named, [note]), [self.reference(alias, each.name) for each in named]

    def select(self, query: Selection) -> list[str]:
        lines = self.plain(query, self.aliased(query.outputs))
        for step in query.steps:
            lines += [*map(comment, step.notes), *self.joined(step)]
        return lines

    def expression(self, lines: Sequence[str]) -> list[str]:
        """A model's bare expression, for someone else's query."""
        return list(lines)

    def joined(self, step: ScopeStep) -> list[str]:
        closing = self.closing.format(alias=step.alias)
        return [self.opening, *listed(self.aliased(step.values)), *self.barrier_after(step), closing]

    def aliased(self, values: Iterable[Named], prefix: str = "") -> list[list[str]]:
        """Each value as an item of a SELECT list."""
        items = []
        for value in values:
            name = self.dialect.quote(prefix + value.name)
            is_column = list(value.lines) == [f"{ROW}.{name}"]
            items.append(wrapped("", value.lines, "" if is_column else f" AS {name}"))
        return items

    def plain(self, query: Selection, items: list[list[str]]) -> list[str]:
        kept = (
            [[f"{ROW}.{self.star(map(self.dialect.quote, query.left_out))}"]]
            if query.kept is None
            else self.aliased(query.kept)
        )
        return ["SELECT", *listed([*kept, *items]), f"FROM {query.source} {ROW}"]

    def star(self, left_out: Iterable[str]) -> str:
        names = ", ".join(left_out)
        return f"* {self.dialect.excluding} ({names})" if names else "*"

    def barrier_after(self, step: ScopeStep) -> list[str]:
        return [f"  {self.barrier}"] if step.once and self.barrier else []


class StackedScope(SqlScope):
    """Each step adds columns to a subquery, and the outermost SELECT leaves them out again."""

    lists_columns = True

    def reference(self, alias: str, name: str) -> str:
        return self.dialect.quote(f"{alias}.{name}")

    def select(self, query: Selection) -> list[str]:
        if not query.steps:
            return super().select(query)
        if query.kept is None:
            added = [self.reference(step.alias, value.name) for step in query.steps for value in step.values]
            kept = [[self.star([*added, *map(self.dialect.quote, query.left_out)])]]
        else:
            kept = [[self.dialect.quote(value.name)] for value in query.kept]
        lines, closings = ["SELECT", *listed([*kept, *self.aliased(query.outputs)])], []
        for step in reversed(query.steps):
            items = self.aliased(step.values, f"{step.alias}.")
            is_first = step is query.steps[0]
            body = (
                self.plain(replace(query, left_out=()), items)
                if is_first
                else ["SELECT", *listed([["*"], *items])]
            )
            lines += ["FROM (", *indented([*map(comment, step.notes), *body])]
            closings.append([*self.barrier_after(step), f") {step.alias}"])
        return lines + [line for closing in reversed(closings) for line in closing]


class SubqueryScope(SqlScope):
    """The steps stand in a subquery of the SELECT list, which sees the row."""

    def reference(self, alias: str, name: str) -> str:
        return self.dialect.quote(name)

    def select(self, query: Selection) -> list[str]:
        if not query.steps:
            return super().select(query)
        if len(query.outputs) > 1:
            return self.several(query)
        (output,) = query.outputs
        value = self.subquery(wrapped("SELECT ", output.lines, ""), query)
        return self.plain(query, self.aliased([Named(output.name, value)]))

    def several(self, query: Selection) -> list[str]:
        value = self.subquery(["SELECT", *listed(self.aliased(query.outputs))], query)
        return self.plain(query, [["outputs.*"]]) + wrapped("CROSS JOIN LATERAL ", value, " outputs")

    def subquery(self, select: Sequence[str], query: Selection) -> list[str]:
        first, *later = query.steps
        inputs = [*map(comment, first.notes), "SELECT", *listed(self.aliased(first.values))]
        inputs = indented([*inputs, *self.first_step_ending(first)])
        if not later:
            return ["(", *indented([*select, "FROM (", *inputs, f") {first.alias}"]), ")"]
        lines = [f"WITH {first.alias} AS (", *inputs]
        for before, step in pairwise(query.steps):
            body = [*map(comment, step.notes), "SELECT", *listed([["*"], *self.aliased(step.values)])]
            lines += [f"), {step.alias} AS (", *indented([*body, f"FROM {before.alias} {self.barrier}"])]
        return ["(", *indented([*lines, ")", *select, f"FROM {later[-1].alias}"]), ")"]

    def first_step_ending(self, step: ScopeStep) -> list[str]:
        return [self.barrier] if step.once else []
