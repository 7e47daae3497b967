"""Keeping the categories of columns that a model does not use out of its working."""

from collections.abc import Container, Iterable
from dataclasses import replace
from typing import Any

from ruletree.data.dataset import Dataset
from ruletree.model.trace import Candidate, Trace
from ruletree.schema import Column, Kind


def with_unused_categories_numbered(trace: Trace, used: Container[int]) -> Trace:
    """The same record, in which such categories are #1, #2... Every count and score stays."""
    old = trace.grown.schema
    columns = tuple(column if at in used else _numbered(column) for at, column in enumerate(old.columns))
    schema = replace(old, columns=columns)

    def restated(candidate: Candidate) -> Candidate:
        conditions = (replace(each, field=columns[candidate.column]) for each in candidate.conditions)
        return replace(candidate, conditions=tuple(conditions))

    def rows(dataset: Dataset | None) -> Dataset | None:
        return None if dataset is None else replace(dataset, schema=replace(dataset.schema, columns=columns))

    def members(recorded: Iterable[Any]) -> tuple[Any, ...]:
        return tuple(
            replace(each, trace=with_unused_categories_numbered(each.trace, used)) for each in recorded
        )

    return replace(
        trace,
        nodes=tuple(replace(node, candidates=tuple(map(restated, node.candidates))) for node in trace.nodes),
        grown=replace(trace.grown, schema=schema),
        final=replace(trace.final, schema=schema),
        training=rows(trace.training),
        validation=rows(trace.validation),
        rounds=members(trace.rounds),
        stages=members(trace.stages),
        bootstraps=members(trace.bootstraps),
    )


def is_numbered(column: Column) -> bool:
    return column.categories[:1] == ("#1",) and column == _numbered(column)


def _numbered(column: Column) -> Column:
    if column.kind not in (Kind.TEXT, Kind.CODE):
        return column
    numbers = tuple(f"#{number}" for number in range(1, len(column.categories) + 1))
    return replace(column, kind=Kind.TEXT, categories=numbers, aliases=())
