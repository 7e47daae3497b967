"""Bringing small nodes' rows into memory, a budget's worth at a time."""

import os
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from ruletree.data.dataset import Dataset
from ruletree.database.engines.base import Engine
from ruletree.database.routing import Path, in_queries, routed
from ruletree.database.rows import SqlRows

NODES_PER_BATCH = 2  # at least, so that threads share a batch


def empty_dataset(rows: SqlRows, size: int, is_weighted: bool) -> Dataset:
    target = np.empty(size, np.float64 if rows.schema.measured_target.is_regression else np.int32)
    return Dataset(
        rows.schema, np.zeros((len(rows.columns), size)), target, np.empty(size) if is_weighted else None
    )


def fetch_all(rows: SqlRows, size: int) -> Dataset:
    """All of `size` rows, in the table's order."""
    columns = range(len(rows.columns))
    dataset, done = empty_dataset(rows, size, rows.weight is not None), 0
    dataset, positions = replace(dataset, weight_column=rows.weight_column), np.empty(size)
    with closing(rows.engine.stream(rows.select(columns, with_position=True), fits=True)) as parts:
        for part in parts:
            if done + part.shape[1] > size:
                raise rows.changed()
            positions[done : done + part.shape[1]] = part[-1]
            done = _fill(dataset, done, columns, part[:-1])
    if done != size:
        raise rows.changed()
    return (
        dataset
        if (np.diff(positions) >= 0).all()
        else _in_order(dataset, np.argsort(positions, kind="stable"))
    )


def fetch_sample(rows: SqlRows) -> Dataset:
    """As `fetch_all` in a single pass, for rows that have not been counted."""
    columns = range(len(rows.columns))
    cells = rows.engine.numbers(rows.select(columns, with_position=True))
    dataset = empty_dataset(rows, cells.shape[1], rows.weight is not None)
    _fill(dataset, 0, columns, cells[:-1])
    return _in_order(replace(dataset, weight_column=rows.weight_column), np.argsort(cells[-1], kind="stable"))


def _in_order(dataset: Dataset, order: Any) -> Dataset:
    return replace(dataset.take(order), rows=None)


def fetch_nodes(
    rows: SqlRows, paths: Sequence[Path], sizes: Sequence[int], columns: Sequence[int], budget: int
) -> Iterator[dict[int, Dataset]]:
    """The rows at the end of each path, by its position. Use each batch before asking for the next."""
    for run in _passes(rows.engine, paths, sizes, budget):
        (sql, is_weighted), due = routed(rows, paths[run], columns), np.array(sizes[run])
        fits, filled = bool(due.sum() <= budget), np.zeros(len(due), np.int64)
        batch: dict[int, Dataset] = {}
        held = 0
        with closing(_pieces(rows.engine, sql, len(columns) + 1, fits)) as pieces:
            for node, cells in pieces:
                if not filled[node]:
                    if batch and held + due[node] > budget:
                        yield batch
                        batch.clear()
                        held = 0
                    batch[run.start + node] = empty_dataset(rows, due[node], is_weighted)
                    held += due[node]
                if filled[node] + cells.shape[1] > due[node]:
                    raise rows.changed()
                filled[node] = _fill(batch[run.start + node], filled[node], columns, cells)
                if (filled[:node] != due[:node]).any() and not fits:
                    raise rows.changed()
        if (filled != due).any():
            raise rows.changed()
        yield batch
        batch.clear()


def _passes(engine: Engine, paths: Sequence[Path], sizes: Sequence[int], budget: int) -> Iterator[slice]:
    """Runs of the paths. Each is within the budget, unless so many passes would cost more than sorting."""
    for run in in_queries(engine, paths):
        start, held = run.start, 0
        if sum(sizes[run]) <= engine.passes_like_a_sort * budget:
            for at, size in enumerate(sizes[run], run.start):
                if held and held + size > budget:
                    yield slice(start, at)
                    start, held = at, 0
                held += size
        yield slice(start, run.stop)


def _pieces(engine: Engine, sql: str, node_column: int, fits: bool) -> Generator[tuple[int, Any], None, None]:
    """Nodes with some of their rows. Unless all of those fit, each node is whole before the next begins."""
    sorts_here = engine.streams and not fits
    with closing(engine.stream(sql if fits or sorts_here else f"{sql} ORDER BY n", fits)) as parts:
        pieces = _by_node(parts, node_column)
        yield from _sorted_on_disk(pieces) if sorts_here else pieces


def _by_node(parts: Iterator[Any], node_column: int) -> Iterator[tuple[int, Any]]:
    for part in parts:
        nodes = part[node_column].astype(np.uint16)
        if (nodes[1:] < nodes[:-1]).any():
            order = np.argsort(nodes, kind="stable")
            part, nodes = part.take(order, axis=1), nodes[order]
        present, starts = np.unique(nodes, return_index=True)
        yield from zip(present.tolist(), np.split(part, starts[1:], axis=1), strict=False)


def _sorted_on_disk(pieces: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """Distribution sort, by a file for each node. It takes half the time of DuckDB's sort."""
    counts: Counter[int] = Counter()
    with TemporaryDirectory(prefix="ruletree-") as folder:
        for node, cells in pieces:
            counts[node] += 1
            with open(os.path.join(folder, str(node)), "ab") as output:
                output.writelines([np.array(cells.shape, np.int64).data, np.ascontiguousarray(cells).data])
        for node in sorted(counts):
            with open(path := os.path.join(folder, str(node)), "rb") as file:
                for _ in range(counts[node]):
                    cells = np.empty(np.frombuffer(file.read(16), np.int64))
                    file.readinto(cells.data)
                    yield node, cells
            os.remove(path)


def _fill(dataset: Dataset, start: int, columns: Sequence[int], cells: Any) -> int:
    """`cells` holds the columns and then the target; a weight comes last."""
    stop = start + cells.shape[1]
    dataset.values[columns, start:stop], dataset.target[start:stop] = (
        cells[: len(columns)],
        cells[len(columns)],
    )
    if dataset.weights is not None:
        dataset.weights[start:stop] = cells[-1]
    return stop
