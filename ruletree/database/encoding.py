"""A profiled column as the SQL that encodes it, as `data.encode` encodes cells."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.cells.summary import Content
from ruletree.data.encode import category_codes, encode_cells
from ruletree.data.infer.cell_spelling import telling_mark, with_spelling
from ruletree.data.infer.ordered import with_order
from ruletree.data.infer.schema import infer_column
from ruletree.data.labels import classes_of, finite_numbers, target_positions
from ruletree.data.parse import dates, grammar
from ruletree.data.table import Table
from ruletree.database.engines.base import StorageType
from ruletree.database.profile import Listed, SqlSummary
from ruletree.database.rows import Value
from ruletree.errors import RuleTreeError
from ruletree.notices import warn
from ruletree.schema import Column, Kind, Label, Target
from ruletree.sql.quoting import Type
from ruletree.text import counted, listing

_MOST_CASES = 8  # past this, a join is quicker


def learned_column(
    profile: SqlSummary,
    kind: Kind,
    first_seen: bool,
    spellings: str | None = None,
    ordered: Mapping[str, Sequence[str]] | None = None,
) -> Column:
    """An ordered column without missing values has a fill of 0 until its median is known."""
    has_missing = profile.known < profile.rows
    if kind in (Kind.NUMBER, Kind.DATE, Kind.TIMESTAMP):
        column = Column(profile.name, kind, (), None if has_missing else 0.0, profile.missing_markers)
        if profile.value is None:
            return with_spelling(column, profile.listed.cells)
        if kind is not Kind.NUMBER:
            return replace(
                column, first_year=dates.century_around(profile.numeric.lowest, profile.numeric.highest)
            )
        is_text = profile.stored is StorageType.TEXT
        return replace(column, decimal_mark=telling_mark(profile.scan.notation, profile) if is_text else None)
    listed = (
        profile.list_values(first_seen=True) if first_seen and kind is not Kind.BOOLEAN else profile.listed
    )
    table = Table([profile.name], len(listed.rows), profile.scan.row_source, lambda _: listed.cells, list)
    column, codes = infer_column(table, profile.name, True, spellings)
    column = with_order(
        column, ordered or {}, dict(profile.scan.relation.orders).get(profile.name, ()), codes
    )
    rows, codes = listed.rows[~np.isnan(codes)], codes[~np.isnan(codes)].astype(np.intp)
    counts = np.bincount(codes, rows, len(column.categories))
    if first_seen and kind is not Kind.BOOLEAN and not column.is_ordinal:
        order = list(dict.fromkeys(codes.tolist()))
        column = column.with_categories(order)
        counts = counts[order]
    return replace(column, fill=float(counts.argmax()) if counts.sum() == profile.rows else None)


def column_value(profile: SqlSummary, column: Column, alias: str) -> Value:
    is_dated = profile.content in (Content.DATE, Content.TIMESTAMP)
    if profile.value is not None:
        if column.kind is Kind.DATE and is_dated:
            return Value(
                profile.scan.engine.dialect.cast(
                    f"FLOOR({profile.value} / {grammar.SECONDS_PER_DAY})", Type.DOUBLE
                )
            )
        is_boolean = column.kind is Kind.BOOLEAN and profile.content is Content.BOOLEAN
        if is_boolean or column.kind is (Kind.TIMESTAMP if is_dated else Kind.NUMBER):
            return Value(profile.value)
    listed = _all_listed(profile)
    codes = np.empty(len(listed.rows))
    if column.is_ordered:
        encode_cells(listed.cells, column, codes)
    else:
        codes = _category_codes(listed, column)
    return _mapped(profile, listed, codes, Type.DOUBLE, alias)


def _category_codes(listed: Listed, column: Column) -> NDArray[np.float64]:
    (keys, codes), texts = category_codes(listed.cells, column), listed.cells.as_texts
    unseen = (
        texts.spread([key is not None and code != code for key, code in zip(keys, codes, strict=True)]) > 0
    )
    if unseen.any():
        values = [listed.cells.text(line) for line in np.flatnonzero(unseen).tolist()]
        rows = counted(int(listed.rows[unseen].sum()), "row")
        warn(
            f"Column {column.name!r} of {listed.cells.row_source.name} has {rows} with a category that the "
            f"model has not seen, taken as missing: {listing(values)}."
        )
    return texts.spread(codes)


def learned_target(profile: SqlSummary, task: str, spellings: str | None) -> Target:
    if task == "classification":
        return Target(profile.name, _classes(profile, spellings), missing_markers=profile.missing_markers)
    column = learned_column(profile, Kind.NUMBER, first_seen=False)
    return Target(profile.name, missing_markers=column.missing_markers, decimal_mark=column.decimal_mark)


def _classes(profile: SqlSummary, spellings: str | None) -> tuple[Label, ...]:
    what = f"The target {profile.name!r} of {profile.scan.relation.name} has {{}} classes"
    if not profile.listed.is_whole:
        limits.require_at_most(
            limits.CLASSES, profile.distinct, what, "Group them, or name another --target."
        )
    cells = profile.listed.cells
    known = cells.take(np.flatnonzero(~cells.missing), cells.row_source)
    known.repeats = profile.listed.rows[~cells.missing]
    return classes_of(known, profile.known < profile.rows, spellings)[0]


def target_value(profile: SqlSummary, target: Target) -> tuple[Value, int]:
    """Each row's number or position among the classes, or else NULL; and how many rows have one."""
    if target.is_regression:
        return finite_value(profile, "a target", 0), profile.known
    listed = _all_listed(profile)
    positions = target_positions(listed.cells, target)
    positions[(positions < 0) | listed.cells.missing] = np.nan
    return _mapped(profile, listed, positions, Type.INTEGER, "classes"), int(
        listed.rows[positions >= 0].sum()
    )


def finite_value(profile: SqlSummary, role: str, rows: int, least: float = -np.inf) -> Value:
    """A regression's target, or the weights, which all of `rows` must have."""
    if profile.value is None:
        cells = _all_listed(profile).cells
        finite_numbers(cells.take(np.flatnonzero(~cells.missing), cells.row_source), role, least)
    is_number = profile.content in (Content.NUMBER, Content.BOOLEAN)
    is_usable = is_number and (not profile.value or (profile.is_finite and profile.numeric.lowest >= least))
    if profile.known < rows or not is_usable:
        bound = f" of at least {least:g}" * bool(np.isfinite(least))
        raise RuleTreeError(
            f"Column {profile.name!r} of {profile.scan.relation.name} is {role}, so each cell must be a "
            f"finite number{bound}. Correct it, or leave the other rows out with a query."
        )
    return column_value(profile, Column(profile.name), role.removeprefix("a ") + "s")


def _all_listed(profile: SqlSummary) -> Listed:
    if not profile.listed.is_whole:
        raise RuleTreeError(
            profile.stray
            or f"Column {profile.name!r} of {profile.scan.relation.name} has over {limits.CATEGORIES:,} "
            "different values, which are not plain numbers or dates. Group them."
        )
    return profile.listed


def _mapped(profile: SqlSummary, listed: Listed, codes: NDArray[np.float64], type: Type, alias: str) -> Value:
    engine, dialect = profile.scan.engine, profile.scan.engine.dialect
    spell: Any = engine.number if type is Type.DOUBLE else lambda code: str(int(code))
    pairs = [
        (literal, spell(code))
        for literal, code in zip(listed.literals, codes.tolist(), strict=True)
        if code == code
    ]
    if not pairs:
        return Value(dialect.cast("NULL", type))
    if len(pairs) <= _MOST_CASES:
        return Value(
            f"CASE {listed.key} {' '.join(f'WHEN {literal} THEN {code}' for literal, code in pairs)} END"
        )
    values = ", ".join(f"({literal}, {code})" for literal, code in pairs)
    return Value(f"{alias}.v", f"\nLEFT JOIN (VALUES {values}) {alias} (k, v) ON {listed.key} = {alias}.k")
