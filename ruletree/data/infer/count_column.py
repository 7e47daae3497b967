"""Recognising a table of counts: a line for each combination of values, and a column that counts its rows."""

from math import prod

import numpy as np

from ruletree.data.dataset import Dataset
from ruletree.data.infer.column_roles import Decisions
from ruletree.data.names import folded, match_names
from ruletree.errors import RuleTreeError
from ruletree.options import Options
from ruletree.schema import Kind

_NAMES = {
    *("n", "count", "counts", "cnt", "freq", "frequency", "number", "cases", "instances"),
    *(f"number of {things}" for things in ("instances", "examples", "records", "rows", "cases", "samples")),
    *("计数", "频数", "频次", "人数", "个数", "数量", "样本数", "样本个数", "样本数量", "记录数", "实例数"),
}
_MOST_COLUMNS, _MOST_NUMBERS = 12, 10
_SMALL_TABLE = 50


def named_like_a_count(decisions: Decisions, options: Options) -> str | None:
    """The one such column, unless an option says what it is."""
    found = [
        name for name in (*decisions.kinds, decisions.target) if folded(name.replace("_", " ")) in _NAMES
    ]
    named = [options.target or "", *options.keep, *options.numeric, *options.categorical, *decisions.ordered]
    if decisions.weight is not None or len(found) != 1 or match_names(found, named):
        return None
    return None if found[0] == decisions.target and options.task else found[0]


def refuse_count_column(dataset: Dataset, name: str, source: str) -> None:
    """Learning from the counts, or predicting them, would give a model that looks right and is nonsense."""
    schema, target = dataset.schema, dataset.schema.target
    if not 2 <= len(schema.columns) <= _MOST_COLUMNS:
        return
    columns = {
        each.name: (values, each.is_ordered)
        for each, values in zip(schema.columns, dataset.values, strict=True)
    }
    answers = dataset.target
    if name == target.name and target.classes:
        answers = np.array([each if isinstance(each, int) else np.nan for each in target.classes])[answers]
    elif name != target.name and (field := schema.columns[schema.positions[name]]).kind is Kind.CODE:
        codes = np.array([*map(float, field.categories), np.nan])
        columns[name] = codes[np.fmin(columns[name][0], len(field.categories)).astype(int)], True
    columns[target.name] = answers, target.is_regression or name == target.name
    counts, is_number = columns.pop(name)
    if not (is_number and (counts >= 0).all() and (counts == np.floor(counts)).all() and counts.max() > 1):
        return
    levels = [len(np.unique(values)) for values, _ in columns.values()]
    if any(
        is_ordered and count > _MOST_NUMBERS
        for (_, is_ordered), count in zip(columns.values(), levels, strict=True)
    ):
        return
    # In a table of single cases, some would be alike, unless there are very many ways to differ.
    could_repeat = len(dataset) <= _SMALL_TABLE or 5 * prod(levels) <= len(dataset) ** 2
    lines = np.nan_to_num(np.array([values for values, _ in columns.values()], np.float64), nan=-np.inf)
    if could_repeat and np.unique(lines, axis=1).shape[1] == len(dataset):
        word = f'"{name}"' if " " in name else name
        other_use = "predict it, give --target" if name == target.name else "learn from it, give --keep"
        raise RuleTreeError(
            f"Column {name!r} of {source} seems to count how many rows each line stands for. "
            f"If so, give --weight {word}; to {other_use} {word}."
        )
