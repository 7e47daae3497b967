"""Equal-width and equal-frequency discretisation. An edge is the upper end of its range, and is in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial
from math import isfinite
from numbers import Integral
from typing import Any

import numpy as np

from ruletree.data.binning import Edges, equal_frequency_edges
from ruletree.data.names import find_name
from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError
from ruletree.learn.recipe import Recipe, Shape, Threshold
from ruletree.learn.source import Source
from ruletree.learn.splitting.thresholds import midpoints, near_midpoints
from ruletree.schema import Column, Kind, Schema

MOST_RANGES = 1_000
_MOST_SAMPLED = 20_000
_COUNT = re.compile(r"(?:(?:equal[-_ ])?(width|frequency)\s*:\s*)?(\d{1,9})", re.IGNORECASE)
_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class _BinCount:
    """A request for so many ranges, as opposed to given edges."""

    ranges: int
    equal_width: bool = False
    as_thresholds: bool = False  # only to search faster: each edge stands where a threshold would


def edges_for(schema: Schema, source: Source, recipe: Recipe, given: Any) -> dict[int, Edges]:
    """Each binned column's edges: from the option `bins`, or else from the recipe."""
    ordered = [position for position, column in enumerate(schema.columns) if column.is_ordered]
    specs: dict[int, _BinCount | Edges] = {}
    if recipe.bins is not None:
        specs = dict.fromkeys(ordered, _BinCount(recipe.bins, as_thresholds=recipe.ranges is Shape.THRESHOLD))
    if given is not None:
        specs |= _read_specs(given, schema, ordered)
    edges = {position: spec for position, spec in specs.items() if not isinstance(spec, _BinCount)}
    for count in {spec for spec in specs.values() if isinstance(spec, _BinCount)}:
        positions = [
            position for position, spec in specs.items() if isinstance(spec, _BinCount) and spec == count
        ]
        steps = min(source.rows, _MOST_SAMPLED) if count.as_thresholds else count.ranges
        shares = np.linspace(0, 1, 2 if count.equal_width else steps + 1)
        for position, values in zip(positions, source.quantiles(positions, shares), strict=True):
            if not len(values) or values[0] == values[-1]:
                cuts = values[:1]
            elif count.equal_width:
                cuts = _of_equal_width(values[0], values[-1], count.ranges)
            elif count.as_thresholds:
                cuts = _as_thresholds(values, count.ranges, recipe)
            else:
                cuts = equal_frequency_edges(values, partial(_floor_values, source, position))
            edges[position] = np.unique(
                cuts if schema.columns[position].kind is Kind.NUMBER else np.floor(cuts)
            )
    return edges


def _floor_values(source: Source, column: int, points: Edges) -> Edges:
    return source.floor_values({column: points})[0]


def _of_equal_width(least: float, most: float, ranges: int) -> Edges:
    """Rounded, so that 0.1 + 0.2 prints as 0.3."""
    shares = np.arange(1, ranges) / ranges
    decimals = 6 - int(np.floor(np.log10(max(most / ranges - least / ranges, 1e-300))))
    return np.array([round(edge, decimals) for edge in (least * (1 - shares) + most * shares).tolist()])


def _as_thresholds(sample: Edges, ranges: int, recipe: Recipe) -> Edges:
    """Between all of a few values. Among many, ranges even out both their rows and their distinct values."""
    last = np.flatnonzero(sample[1:] > sample[:-1])
    if len(last) >= ranges:
        reached = ((last + 1) / len(sample) + np.arange(1, len(last) + 1) / (len(last) + 1)) * ranges // 2
        last = last[np.diff(reached, prepend=0) > 0]
    between = midpoints if recipe.threshold is Threshold.MIDPOINT else near_midpoints
    with np.errstate(over="ignore", invalid="ignore"):
        return between(sample[last], sample[last + 1])


def _read_specs(given: Any, schema: Schema, ordered: list[int]) -> dict[int, _BinCount | Edges]:
    for_all, by_name = (None, given) if isinstance(given, Mapping) else _parse(given, schema)
    specs: dict[int, _BinCount | Edges] = {}
    if for_all is not None:
        if not ordered:
            raise RuleTreeError("bins cuts numbers and dates, and no column that is learned from holds any.")
        specs = dict.fromkeys(ordered, for_all)
    for name, spec in by_name.items():
        position = schema.positions[find_name(name, schema.positions, "bins: what is learned from")]
        if position not in ordered:
            raise RuleTreeError(
                f"bins names {name!r}, which holds categories. Only numbers and dates are cut."
            )
        if isinstance(spec, str) and ":" not in spec:
            spec = re.split("[,，、]", spec)
        specs[position] = _count(spec) or _edges(spec, schema.columns[position])
    return specs


def _parse(given: Any, schema: Schema) -> tuple[_BinCount | None, dict[str, Any]]:
    """ "5", "width:5", "age=20,30,40", "age=width:5", or several of these."""
    text = ",".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
    for_all, by_name, pieces = None, {}, [piece.strip() for piece in re.split("[,;，；]", text)]
    names = {tuple(map(str.strip, name.split(","))): name for name in schema.positions if "," in name}
    edges: list[str] | None = None
    for at, piece in enumerate(pieces):
        name, is_named, value = piece.rpartition("=")
        if is_named:
            for parts, whole in names.items():  # a name with commas began some pieces ago
                if (*pieces[max(at + 1 - len(parts), 0) : at], name) == parts:
                    name, edges = whole, edges or []
                    del edges[1 - len(parts) :]
            edges = by_name[name.strip()] = [value.strip()]
        elif edges is not None:
            edges += [piece] * bool(piece)
        elif for_all is None and (count := _count(piece)):
            for_all = count
        elif not any(piece in parts for parts in names):
            raise RuleTreeError(
                f"Cannot read bins {text!r}. Give a count such as '5' or 'width:5', "
                "or a column with its edges, such as 'age=20,30,40'."
            )
    counted = {name: each[0] for name, each in by_name.items() if len(each) == 1 and ":" in each[0]}
    return for_all, by_name | counted


def _count(spec: Any) -> _BinCount | None:
    if not isinstance(spec, str | Integral) or not (match := _COUNT.fullmatch(str(spec).strip())):
        return None
    if not 2 <= int(match[2]) <= MOST_RANGES:
        raise RuleTreeError(f"bins must make from 2 to {MOST_RANGES:,} ranges, not {match[2]}.")
    return _BinCount(int(match[2]), equal_width=(match[1] or "").lower() == "width")


def _edges(spec: Any, column: Column) -> Edges:
    edges = []
    for edge in spec if hasattr(spec, "__iter__") and not isinstance(spec, str) else [spec]:
        text = edge.isoformat() if isinstance(edge, date) else str(edge)
        value = grammar.number(text) if column.kind is Kind.NUMBER else grammar.seconds(text)
        if value is None or value != value:
            wanted = "a number" if column.kind is Kind.NUMBER else "a date such as 2024-12-31"
            raise RuleTreeError(f"In bins, the edge {text!r} of {column.name!r} is not {wanted}.")
        if isfinite(value):  # the outer ranges are unbounded anyway
            edges.append(value // _SECONDS_PER_DAY if column.kind is Kind.DATE else value)
    if not 0 < len(edges) < MOST_RANGES:
        raise RuleTreeError(f"In bins, {column.name!r} needs from 1 to {MOST_RANGES - 1} edges.")
    return np.unique(edges)
