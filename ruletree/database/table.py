"""`learn.tables.OpenTable`, for a table, file or query in an engine."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from ruletree.data.infer.column_roles import Decisions, decide, target_name
from ruletree.data.infer.notices import announce_decisions
from ruletree.data.io.read import read_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.names import find_name, find_names, match_names
from ruletree.data.parse import grammar
from ruletree.data.table import Table
from ruletree.database import encoding, local_copy
from ruletree.database.dataset import DatabaseRows
from ruletree.database.engines.base import Engine, Relation, StorageType
from ruletree.database.engines.connect import open_engine
from ruletree.database.options import DatabaseOptions, is_spark_frame
from ruletree.database.profile import CellRules, Scan, SqlSummary, profile_columns
from ruletree.database.rows import SqlRows, Value
from ruletree.database.sampling import stored_cells
from ruletree.errors import RuleTreeError
from ruletree.learn.memory.table import MemoryRows, MemoryTable
from ruletree.learn.tables import Fingerprint, OpenTable
from ruletree.notices import warn
from ruletree.options import Options
from ruletree.schema import Column, Kind, Schema, Target
from ruletree.sql.quoting import Type
from ruletree.text import counted, listing

_FEWEST_SAMPLED = 100


@dataclass(frozen=True, eq=False)
class DatabaseTable:
    engine: Engine
    relation: Relation
    reading: ReadOptions
    settings: DatabaseOptions
    jobs: int | None
    original: DatabaseTable | None = None  # of a local copy

    named = True
    in_engine = True

    @cached_property
    def stored(self) -> dict[str, StorageType]:
        return dict(self.relation.stored or self.engine.storage(self.relation))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self.stored)

    @property
    def source(self) -> str:
        return self.relation.name

    def other(self, data: Any) -> OpenTable:
        """A second table: in the same snapshot, unless it is in memory or the engine reads no files."""
        is_name = isinstance(data, str | os.PathLike)
        if is_spark_frame(data) or (is_name and (self.engine.reads_files or not os.path.isfile(data))):
            return replace(self, relation=self.engine.relation(data, self.reading))
        return MemoryTable(read_table(data, self.reading), self.reading, self.jobs)

    def loaded(self) -> MemoryTable:
        return MemoryTable(self.sample(self.size, seed=0), self.reading, self.jobs, fetched_from=self)

    def release(self) -> None:
        """No cells are held."""

    def fingerprint(self) -> Fingerprint:
        return Fingerprint(os.path.basename(self.source.rstrip("/")), None)

    def profiles(
        self, names: Sequence[str], tests: tuple[str, ...] = (), rules: Mapping[str, CellRules] | None = None
    ) -> dict[str, SqlSummary]:
        stored = {name: self.stored[name] for name in names}
        return profile_columns(self._scan(tests), stored, rules or {})

    def _scan(self, tests: tuple[str, ...] = ()) -> Scan:
        reading = self.reading
        notation = replace(
            self.relation.notation, date_order=reading.date_order, first_year=reading.first_year
        )
        if reading.decimal:
            notation = replace(notation, decimal=reading.decimal, decimal_given=True, points_may_group=False)
        return Scan(self.engine, self.relation, notation, tests)

    @cached_property
    def size(self) -> int:
        return self._every_row.count()

    @property
    def fits_in_memory(self) -> bool:
        return self.size <= self.settings.fetched_rows(len(self.names))

    def sample(self, most: int, seed: int, among: DatabaseRows | None = None) -> Table:
        """About `most` rows as they are stored, drawn by hash; all of them if they are no more."""
        rows, size = (self._every_row, self.size) if among is None else (among.rows.as_given, len(among))
        most = min(most, self.settings.fetched_rows(len(self.names)))
        if most < min(size, _FEWEST_SAMPLED):
            raise RuleTreeError(f"This needs a sample of {self.source}, for which fetch_mb leaves no room.")
        drawn = rows if size <= most else rows.sample(most / size, seed)
        return stored_cells(self._scan(), self.stored, drawn)

    @property
    def _every_row(self) -> SqlRows:
        return SqlRows(self.engine, self.relation, Schema((), Target("")), [], Value("0"))

    def training_set(self, options: Options) -> tuple[DatabaseRows, Decisions]:
        """As `data.infer.schema.training_set`."""
        if self._is_worth_copying(options):
            return replace(self._copy(local_copy.duckdb_beside(self.engine)), original=self).training_set(
                options
            )
        numeric = find_names(options.numeric, self.names, self.source)
        weights = find_names([options.weight or ""], self.names, self.source)
        markers = tuple(dict.fromkeys(filter(None, map(grammar.category, options.missing))))
        rules = {name: CellRules(markers, name in numeric) for name in self.names if name not in weights}
        outcomes = self._target_summary(target_name(self.names, options, self.source), rules)
        tests = (outcomes.is_known(),) * (outcomes.known < outcomes.rows)
        unread = {outcomes.name, *find_names(options.ignore, self.names, self.source)}
        unread -= set(weights)
        profiles = self.profiles([name for name in self.names if name not in unread], tests, rules)
        profiles[outcomes.name] = outcomes
        decisions = decide(self.names, profiles.__getitem__, outcomes.known, options, self.source)
        decisions = replace(decisions, unlabelled_rows=outcomes.rows - outcomes.known)

        first_seen, columns, values = bool(options.textbook), [], []
        for at, (name, kind) in enumerate(decisions.kinds.items()):
            columns.append(
                encoding.learned_column(
                    profiles[name], kind, first_seen, options.spellings, decisions.ordered
                )
            )
            values.append(encoding.column_value(profiles[name], columns[at], f"codes{at}"))
        schema = Schema(tuple(columns), encoding.learned_target(outcomes, decisions.task, options.spellings))
        target = encoding.target_value(outcomes, schema.target)[0]
        weight = None if decisions.weight is None else _weights(profiles[decisions.weight])
        announce_decisions(schema, decisions, options)
        rows = SqlRows(
            self.engine, self.relation, schema, values, target, weight, tests, weight_column=decisions.weight
        )
        found = self._rows(
            rows, outcomes.known, lambda cells, under: cells.labelled(under, weight=decisions.weight)
        )
        return found.with_own_fills(), decisions

    def _is_worth_copying(self, options: Options) -> bool:
        return (
            local_copy.may_copy(self.engine)
            and 2 * len(options.ignore) <= len(self.names)
            and not self.fits_in_memory
            and local_copy.has_room(self.size * len(self.names))
        )

    def _copy(self, duckdb: Engine, rows: SqlRows | None = None) -> DatabaseTable:
        relation = local_copy.copy_into(duckdb, self._scan(), self.stored, rows or self._every_row)
        return replace(self, engine=duckdb, relation=relation)

    def apart(self, rows: SqlRows, share: float, seed: int) -> tuple[DatabaseTable, SqlRows, SqlRows]:
        """Of `rows`, those kept and the `share` held out, and the table that they are then in.

        A copy is made anew with the original engine's hash, by which a saved model's split is found again.
        """
        if self.original is None:
            return self, *rows.apart(0.0, share, seed)
        table = self.original._copy(self.engine, self.original._every_row.apart(0.0, 1.0, seed)[1])
        rows = replace(rows.as_given, relation=table.relation)
        is_held = f"t.{local_copy.DRAW} < {self.engine.number(share)}"
        parts = (replace(rows, tests=(*rows.tests, test)) for test in (f"NOT {is_held}", is_held))
        kept, held = (part.kept() if table.relation.is_text_file else part for part in parts)
        return table, kept, held

    def refit_columns(self, schema: Schema, positions: Sequence[int]) -> Schema:
        columns = list(schema.columns)
        categorical = [at for at in positions if columns[at].kind in (Kind.TEXT, Kind.CODE)]
        names = self._locate([columns[at].name for at in categorical], schema)
        rules = {
            name: CellRules(columns[at].missing_markers) for at, name in zip(categorical, names, strict=True)
        }
        profiles = self.profiles(names, rules=rules) if names else {}
        for at, name in zip(categorical, names, strict=True):
            if profiles[name].listed.is_whole:
                learned = encoding.learned_column(profiles[name], columns[at].kind, first_seen=False)
                columns[at] = replace(learned, name=columns[at].name)
        return replace(schema, columns=tuple(columns))

    def inputs(self, schema: Schema, used: Sequence[int], tests: tuple[str, ...] = ()) -> SqlRows:
        """As `data.encode.encode`: rows with no target. A column that is not `used` is all missing values."""
        names = self._locate([schema.columns[at].name for at in used], schema)
        rules = {name: CellRules.of(schema.columns[at]) for at, name in zip(used, names, strict=True)}
        profiles = self.profiles(names, tests, rules)
        values = [Value(self.engine.dialect.cast("NULL", Type.DOUBLE))] * len(schema.columns)
        for at, name in zip(used, names, strict=True):
            values[at] = encoding.column_value(profiles[name], schema.columns[at], f"codes{at}")
        return SqlRows(self.engine, self.relation, schema, values, Value("0"), tests=tests)

    def column_value(self, column: Column, alias: str) -> Value:
        name = self._find(column.name)
        return encoding.column_value(
            self.profiles([name], rules={name: CellRules.of(column)})[name], column, alias
        )

    def unlabelled(
        self, schema: Schema, used: Sequence[int] | None = None, weight: str | None = None
    ) -> DatabaseRows:
        rows = self.inputs(schema, range(len(schema.columns)) if used is None else used)
        rows = replace(rows, weight=self._weight(weight), weight_column=weight)
        return self._rows(rows, self.size, lambda cells, under: cells.unlabelled(under, used, weight))

    def labelled(
        self,
        schema: Schema,
        used: Sequence[int] | None = None,
        weight: str | None = None,
        target: str | None = None,
    ) -> DatabaseRows:
        name = (
            self._locate([schema.measured_target.name], schema)[0] if target is None else self._find(target)
        )
        outcomes = self._target_summary(name, {name: CellRules.of(schema.measured_target.as_number_column)})
        value, size = encoding.target_value(outcomes, schema.measured_target)
        if not size:
            raise RuleTreeError(
                f"{self.source} has no row with one of the model's classes in {outcomes.name!r}."
            )
        if size < outcomes.rows:
            lost = counted(outcomes.rows - size, "row")
            warn(f"Left out {lost} of {self.source} with no {outcomes.name!r} that the model knows.")
        known = (outcomes.is_known(),) * (outcomes.known < outcomes.rows)
        rows = self.inputs(schema, range(len(schema.columns)) if used is None else used, known)
        tests = (f"{value.sql} IS NOT NULL",) * (size < outcomes.rows)
        rows = replace(
            rows, target=value, weight=self._weight(weight, known), weight_column=weight, tests=tests
        )
        return self._rows(rows, size, lambda cells, under: cells.labelled(under, used, weight, target))

    def _find(self, name: str) -> str:
        return find_name(name, self.names, self.source)

    def _weight(self, name: str | None, tests: tuple[str, ...] = ()) -> Value | None:
        return None if name is None else _weights(*self.profiles([self._find(name)], tests).values())

    def _locate(self, wanted: Sequence[str], schema: Schema) -> list[str]:
        matched = match_names([*schema.positions, schema.measured_target.name], self.names)
        if lacking := [name for name in wanted if name not in matched]:
            raise RuleTreeError(
                f"{self.source} has no column {listing(lacking)}, which the model needs. "
                f"It has {listing(self.names, 8)}."
            )
        return [matched[name] for name in wanted]

    def _target_summary(self, name: str, rules: Mapping[str, CellRules]) -> SqlSummary:
        outcomes = self.profiles([name], rules=rules)[name]
        if not outcomes.rows:
            raise RuleTreeError(f"{self.source} is empty: it has no rows to learn from.")
        if not outcomes.known:
            raise RuleTreeError(
                f"{self.source} has no value in the target {name!r}. Name another with --target."
            )
        return outcomes

    def _rows(
        self, rows: SqlRows, size: int, encode: Callable[[MemoryTable, Schema], MemoryRows]
    ) -> DatabaseRows:
        budget = self.settings.fetched_rows(len(rows.columns))
        if size > budget and self.relation.is_text_file:
            rows = rows.kept()
        return DatabaseRows(self, encode, rows, size, budget)


def _weights(profile: SqlSummary) -> Value:
    value = encoding.finite_value(profile, "a weight", profile.rows, least=0)
    if profile.value is not None and profile.numeric.highest == 0:
        raise RuleTreeError(
            f"Every weight in column {profile.name!r} of {profile.scan.relation.name} is zero."
        )
    return value


@contextmanager
def open_database_table(
    data: Any, options: Options, reading: ReadOptions, settings: DatabaseOptions
) -> Iterator[DatabaseTable]:
    with open_engine(data, options, settings) as engine:
        yield DatabaseTable(engine, engine.relation(data, reading), reading, settings, options.jobs)
