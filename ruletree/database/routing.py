"""Paths through a tree as one SQL expression, which sends a row to each end that it reaches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from ruletree.conditions import Condition, conjoin
from ruletree.database.engines.base import Engine
from ruletree.database.rows import SqlRows
from ruletree.schema import Column, Kind
from ruletree.sql.predicates import ALWAYS, MissingAs, Operand, predicate

MOST_ENDS = 2_000  # of one query


@dataclass(frozen=True, eq=False)
class PathStep:
    """Paths share a step by being given the same object."""

    column: int
    conditions: tuple[Condition, ...]  # on `encoded(...)`; a row that meets any of them takes the step
    missing_share: float  # of a missing value's weight
    is_exclusive: bool  # no row takes both this step and another exclusive one beside it


Path = tuple[PathStep, ...]


class Routed(NamedTuple):
    """A query with the columns asked for, `y`, the path's position `n` and, if `is_weighted`, `w`."""

    sql: str
    is_weighted: bool


@cache
def encoded(position: int, levels: int) -> Column:
    """A column as `SqlRows.select` gives it. A number has no `levels`."""
    return Column(f"x{position}", Kind.CODE if levels else Kind.NUMBER, tuple(map(str, range(levels))))


def routed(rows: SqlRows, paths: Sequence[Path], columns: Sequence[int]) -> Routed:
    """The rows at the end of each path. A row with a missing value may be at several, in part."""
    engine, tested = rows.engine, {step.column for path in paths for step in path}
    ends, is_list = _expression(engine, _forks(paths))
    factors = ["w"] if rows.weight else []
    for column, shares in _missing_shares(paths).items():
        factors.append(f"CASE WHEN x{column} IS NULL THEN {engine.lookup(shares, 'n')} ELSE 1 END")
    kept = [
        *(f"x{column}" for column in columns),
        "y",
        "n",
        *([f"{' * '.join(factors)} AS w"] if factors else []),
    ]
    inner = (
        f"SELECT *, {engine.unnested.format(ends) if is_list else ends} AS n\n"
        f"FROM ({rows.select([*columns, *tested])}) encoded{engine.barrier}"
    )
    return Routed(f"SELECT {', '.join(kept)}\nFROM ({inner}) routed WHERE n >= 0", bool(factors))


def end_reached(engine: Engine, paths: Sequence[Path]) -> str:
    """The position of the path that a row takes, where it can take only one."""
    return _expression(engine, _forks(paths))[0]


def takes_any(engine: Engine, paths: Sequence[Path]) -> str:
    """A test that a row, or a share of it, reaches the end of some path."""
    return " OR ".join(f"({_steps_test(engine, path)})" for path in paths)


def in_queries(engine: Engine, paths: Sequence[Path], most: int = MOST_ENDS) -> Iterator[slice]:
    """Runs of the paths, each of which one query can follow."""
    start = 0
    while start < len(paths):
        count = min(most, MOST_ENDS, len(paths) - start)
        while count > engine.most_nesting and _nesting(paths[start : start + count]) > engine.most_nesting:
            count = max(count // 2, engine.most_nesting)
        yield slice(start, start + count)
        start += count


@dataclass
class _Fork:
    ends: list[int] = field(default_factory=list)
    onward: dict[PathStep, _Fork] = field(default_factory=dict)
    nesting: int = 0
    sql: str = ""
    is_list: bool = False

    @property
    def is_passage(self) -> bool:
        return not self.ends and len(self.onward) == 1


def _forks(paths: Sequence[Path]) -> list[_Fork]:
    """The paths merged where they begin alike; parents come first."""
    forks = [_Fork()]
    for position, path in enumerate(paths):
        fork = forks[0]
        for step in path:
            if step not in fork.onward:
                forks.append(fork.onward.setdefault(step, _Fork()))
            fork = fork.onward[step]
        fork.ends.append(position)
    return forks


def _nesting(paths: Sequence[Path]) -> int:
    forks = _forks(paths)
    for fork in reversed(forks):
        fork.nesting = max((each.nesting for each in fork.onward.values()), default=0) + (not fork.is_passage)
    return forks[0].nesting


def _expression(engine: Engine, forks: list[_Fork]) -> tuple[str, bool]:
    """The end that a row reaches or NULL; or, where a row may reach several, a list of them."""

    def listed(sql: str, is_list: bool) -> str:
        return sql if is_list else engine.list_of.format(sql)

    def case(branches: list[tuple[str, _Fork]]) -> tuple[str, bool]:
        is_list = any(fork.is_list for _, fork in branches)
        whens = (
            f"WHEN {test} THEN {listed(to.sql, to.is_list) if is_list else to.sql}" for test, to in branches
        )
        return f"CASE {' '.join(whens)}{f' ELSE {engine.empty_list}' * is_list} END", is_list

    for fork in reversed(forks):
        if fork.is_passage and fork is not forks[0]:
            continue
        branches = {step: _through_passages(engine, step, onward) for step, onward in fork.onward.items()}
        exclusive = [branch for step, branch in branches.items() if step.is_exclusive]
        parts = [(str(end), False) for end in fork.ends] + ([case(exclusive)] if exclusive else [])
        parts += [case([branch]) for step, branch in branches.items() if not step.is_exclusive]
        fork.sql, fork.is_list = parts[0]
        if len(parts) > 1:
            lists = engine.list_separator.join(listed(*part) for part in parts)
            fork.sql, fork.is_list = engine.joined_lists.format(lists), True
    return forks[0].sql, forks[0].is_list


def _through_passages(engine: Engine, step: PathStep, fork: _Fork) -> tuple[str, _Fork]:
    """The test that leads to the next real fork, and that fork."""
    steps = [step]
    while fork.is_passage:
        ((step, fork),) = fork.onward.items()
        steps.append(step)
    return _steps_test(engine, steps), fork


def _steps_test(engine: Engine, steps: Sequence[PathStep]) -> str:
    choices = [
        [replace(each, includes_missing=step.missing_share > 0) for each in step.conditions] for step in steps
    ]
    merged = conjoin(each[0] for each in choices if len(each) == 1)
    tests = [_test(engine, each) for each in merged]
    tests += [f"({' OR '.join(_test(engine, one) for one in each)})" for each in choices if len(each) > 1]
    return " AND ".join(tests) or ALWAYS


def _test(engine: Engine, condition: Condition) -> str:
    return predicate(engine.dialect, condition, Operand(condition.column, MissingAs.NULL))


def _missing_shares(paths: Sequence[Path]) -> dict[int, list[float]]:
    """Per column and path, the share of a row's weight that arrives if it has a missing value there."""
    shares: dict[int, list[float]] = {}
    for position, path in enumerate(paths):
        for step in path:
            if 0 < step.missing_share < 1:
                if step.column not in shares:
                    shares[step.column] = np.ones(len(paths)).tolist()
                shares[step.column][position] *= step.missing_share
    return shares
