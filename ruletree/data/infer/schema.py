"""From a table to a training set: a Schema of its own, and its values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ruletree import limits
from ruletree.data.cells.base import Cells
from ruletree.data.cells.missing_markers import with_markers
from ruletree.data.cells.text import TextCells
from ruletree.data.dataset import Dataset, fill_value
from ruletree.data.encode import category_keys, encode_cells, encoded_as_read, locate
from ruletree.data.infer.cell_spelling import with_spelling
from ruletree.data.infer.column_roles import Decisions, decide, kind_of, target_name
from ruletree.data.infer.identifiers import identifier_kind
from ruletree.data.infer.notices import announce
from ruletree.data.infer.ordered import with_order
from ruletree.data.infer.spellings import merge_spellings
from ruletree.data.io.orientation import MOST_LINES, refuse_sideways
from ruletree.data.labels import classes_of, finite_numbers, weights_of
from ruletree.data.parse.categories import likeness
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.options import Options
from ruletree.schema import BOOLEANS, Column, Kind, Schema, Target, number_text
from ruletree.threads import map_threads

_MOST_SIDEWAYS_ROWS = 200
_EXACT_INTEGERS = 2.0**53
_ROWS_TO_PARSE_ON_THREADS = 4_000
_ROWS_TO_COPY_ON_THREADS = 20_000


def training_set(
    table: Table, options: Options, *, quiet: bool = False, find_identifiers: bool = True
) -> tuple[Dataset, Decisions]:
    """Decide, convert and, unless `quiet`, tell the user what was decided."""
    if not len(table) or not table.names:
        raise RuleTreeError(f"{table.source} is empty: it has no rows to learn from.")
    options = table.with_roles(options)
    if find_identifiers and not quiet:
        _refuse_sideways(table, options)
    target = target_name(table.names, options, table.source)
    marked = _with_markers(table, options)
    answers = marked.cells(target)
    if not answers.known:
        raise RuleTreeError(
            f"{table.source} has no value in the target {answers.name!r}. Name another with --target."
        )
    rows = None if answers.known == len(table) else np.flatnonzero(~answers.missing)
    given, kept = table, marked
    if rows is not None:
        given = table.take(rows)
        known = answers.take(rows, given.row_source).marked(answers.missing_markers)
        kept = _with_markers(given, options, known)
    _read_ahead(given, kept, options, options.jobs if len(kept) >= _ROWS_TO_PARSE_ON_THREADS else 1)
    decisions = decide(kept.names, kept.cells, len(kept), options, kept.source, find_identifiers)
    decisions = replace(decisions, unlabelled_rows=len(table) - len(kept))
    jobs = options.jobs if len(kept) >= _ROWS_TO_COPY_ON_THREADS else 1
    dataset = _convert(kept, decisions, options, jobs)
    if not quiet:
        announce(kept, dataset.schema, decisions, options)
    return replace(dataset, rows=rows), decisions


def _refuse_sideways(table: Table, options: Options) -> None:
    """For a table whose names were not searched for, such as a DataFrame or one in Markdown."""
    is_small = table.named and len(table) < MOST_LINES and len(table.names) <= _MOST_SIDEWAYS_ROWS
    if is_small and not (options.target or options.ignore):
        lines = [*zip(*table.every_column(), strict=True)]
        refuse_sideways(lines, table.source, "name its target with --target")


def _with_markers(table: Table, options: Options, target: Cells | None = None) -> Table:
    """The table with its missing markers emptied. `target` has that done already."""
    numeric, weight = table.find_all(options.numeric), table.find_all([options.weight or ""])

    def emptied(cells: Cells) -> Cells:
        if target is not None and cells.name == target.name:
            return target
        return cells if cells.name in weight else with_markers(cells, options.missing, cells.name in numeric)

    return table.with_cells(emptied)


def infer_column(
    table: Table, name: str, categorical: bool = False, spellings: str | None = None
) -> tuple[Column, NDArray[np.float64]]:
    """One column by itself, with its encoded values and no notices. An empty one is text."""
    cells, values = with_markers(table.cells(table.find(name))), np.empty(len(table))
    kind = kind_of(cells, categorical, False, table.source)
    return _learn_column(cells, kind, values, spellings=spellings), values


def refit_columns(table: Table, schema: Schema, positions: Sequence[int]) -> Schema:
    """`schema`, with the categories and fill values of some of its columns taken from `table`."""
    columns = list(schema.columns)
    for at, name in locate(table, schema, positions).items():
        column, cells = columns[at], table.cells(name)
        if column.kind not in (Kind.TEXT, Kind.CODE):
            encode_cells(cells, column, values := np.empty(len(table)))
            columns[at] = replace(column, fill=fill_value(column, values))
        elif cells.distinct <= limits.CATEGORIES:
            cells = with_markers(cells, column.missing_markers)
            kind = kind_of(cells, True, False, table.source)
            columns[at] = replace(_learn_column(cells, kind, np.empty(len(table))), name=column.name)
    return replace(schema, columns=tuple(columns))


def is_identifier(table: Table, name: str) -> bool:
    """Whether a column names its rows, or nearly does, whatever the options say of it."""
    return identifier_kind(table.cells(table.find(name)), len(table)) is not None


def _read_ahead(table: Table, marked: Table, options: Options, jobs: int | None) -> None:
    """Parse the columns of text side by side, before deciding asks for them one by one."""
    ignored = table.find_all(options.ignore)
    texts = [name for name in table.names if name not in ignored and isinstance(table.cells(name), TextCells)]
    map_threads(lambda name: marked.cells(name).content, texts, jobs)


def _convert(table: Table, decisions: Decisions, options: Options, jobs: int | None) -> Dataset:
    answers = table.cells(decisions.target)
    if decisions.task == "regression":
        mark = with_spelling(Column(answers.name), answers).decimal_mark
        target, truth = Target(answers.name, decimal_mark=mark), finite_numbers(answers, "a target")
    else:
        classes, positions = classes_of(answers, decisions.unlabelled_rows > 0, options.spellings)
        target, truth = Target(answers.name, classes), positions  # type: ignore[assignment]
    target = replace(target, missing_markers=answers.missing_markers)
    values = np.empty((len(decisions.kinds), len(table)))
    columns = map_threads(
        lambda work: _learn_column(
            table.cells(work[0]), decisions.kinds[work[0]], work[1], bool(options.textbook), options.spellings
        ),
        zip(decisions.kinds, values, strict=True),
        jobs,
    )
    columns = [
        with_order(column, decisions.ordered, table.cells(column.name).declared_order, codes)
        for column, codes in zip(columns, values, strict=True)
    ]
    weights = None if decisions.weight is None else weights_of(table.cells(decisions.weight))
    return Dataset(Schema(tuple(columns), target), values, truth, weights, weight_column=decisions.weight)


def _learn_column(
    cells: Cells, kind: Kind, out: NDArray[np.float64], first_seen: bool = False, spellings: str | None = None
) -> Column:
    """The Column that these cells make, with their encoded values left in `out`."""
    categories: tuple[str, ...] = BOOLEANS if kind is Kind.BOOLEAN else ()
    if kind is Kind.CODE:
        # As numbers, long codes would run together, and "10%" would no longer be what a database holds.
        values, _, respelled, _ = cells.as_numbers
        kind = Kind.TEXT if respelled is not None or (np.abs(values) >= _EXACT_INTEGERS).any() else kind
    if kind in (Kind.TEXT, Kind.CODE):
        keys = [key for key in dict.fromkeys(category_keys(cells, kind)) if key is not None]
        ordered = keys if first_seen else sorted(keys)
        categories = tuple(ordered if kind is Kind.TEXT else map(number_text, ordered))
    column = Column(cells.name, kind, categories, missing_markers=cells.missing_markers)
    if kind is Kind.TEXT:
        column = _with_spellings_merged(column, cells, first_seen, spellings)
    out[:] = encoded_as_read(cells, column)
    return replace(
        with_spelling(column, cells) if column.is_ordered else column, fill=fill_value(column, out)
    )


def _with_spellings_merged(column: Column, cells: Cells, first_seen: bool, policy: str | None) -> Column:
    merged, apart = merge_spellings(cells, policy)
    kept = dict.fromkeys(merged.get(name, name) for name in column.categories)
    codes = {name: code for code, name in enumerate(kept if first_seen else sorted(kept))}
    markers = set(map(likeness, column.missing_markers))
    resembles_marker = bool(markers) and not markers.isdisjoint(map(likeness, codes))
    return replace(
        column,
        categories=tuple(codes),
        aliases=tuple((name, codes[merged[name]]) for name in sorted(merged)),
        ignores_case=not (apart or resembles_marker or policy == "keep"),
    )
