"""Seeded random models over a small domain, so that tests can try every possible input."""

from itertools import product
from math import inf

import numpy as np

from ruletree.conditions import CategorySet, Interval, conjoin
from ruletree.model.builder import TreeBuilder
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.rule_list import RuleList
from ruletree.schema import BOOLEANS, Column, Kind, Schema, Target

COLUMNS = (
    Column("age"),
    Column("income", fill=2.0),
    Column("city", Kind.TEXT, ("Bern", "Oslo", "oslo", "上海")),
    Column("member", Kind.BOOLEAN, BOOLEANS, fill=1.0),
)
CLASSIFICATION = Schema(COLUMNS, Target("grade", ("high", "low", "mid")))
REGRESSION = Schema(COLUMNS, Target("price"))
THRESHOLDS = (1.0, 2.0, 3.0)


def every_input(schema):
    """Encoded values with every combination of ranges, categories and missing values."""
    domains = [
        [*THRESHOLDS, THRESHOLDS[-1] + 1] if column.is_ordered else range(len(column.categories))
        for column in schema.columns
    ]
    return np.array(list(product(*([*domain, np.nan] for domain in domains)))).T.copy()


def random_partition(rng, column):
    """Conditions that share out a column's values and its missing values."""
    if column.is_ordered:
        cuts = sorted(rng.choice(THRESHOLDS, rng.integers(1, 3), replace=False).tolist())
        parts = [(Interval, low, high) for low, high in zip([-inf, *cuts], [*cuts, inf], strict=True)]
        only_missing = (Interval, inf, inf)
    else:
        codes = rng.permutation(len(column.categories))
        groups = np.array_split(codes, rng.integers(2, min(len(codes), 3) + 1))
        parts = [(CategorySet, frozenset(group.tolist())) for group in groups]
        only_missing = (CategorySet, frozenset())
    if not column.has_missing:
        takes_missing = [bool(kind(column, *bounds).holds(column.fill)) for kind, *bounds in parts].index(
            True
        )
    elif rng.random() < 0.15:
        takes_missing = len(parts)
        parts.append(only_missing)
    else:
        takes_missing = int(rng.integers(len(parts)))
    return [kind(column, *bounds, place == takes_missing) for place, (kind, *bounds) in enumerate(parts)]


def random_value(rng, schema):
    if schema.target.is_regression:
        return [float(rng.integers(4)) * 1.1]
    return rng.dirichlet(np.ones(schema.target.outputs)).tolist()


def random_tree(seed, schema=CLASSIFICATION, depth=4):
    """Some of its leaves may be out of any input's reach."""
    rng = np.random.default_rng(seed)
    builder = TreeBuilder(schema)
    pending = [(builder.add(None, None, random_value(rng, schema)), 0)]
    while pending:
        node, level = pending.pop()
        if level < depth and rng.random() < (0.75 if level else 0.97):
            for condition in random_partition(rng, schema.columns[rng.integers(len(schema.columns))]):
                pending.append((builder.add(node, condition, random_value(rng, schema)), level + 1))
    return builder.build()


def random_rule_list(seed, schema=CLASSIFICATION, rules=5):
    rng = np.random.default_rng(seed)

    def conditions():
        columns = rng.permutation(len(schema.columns))[: rng.integers(1, 4)]
        partitions = [random_partition(rng, schema.columns[column]) for column in columns]
        return conjoin(parts[rng.integers(len(parts))] for parts in partitions)

    values = np.array([random_value(rng, schema) for _ in range(rules)])
    all_conditions = (*(conditions() for _ in range(rules - 1)), ())
    return RuleList(schema, all_conditions, values, values.argmax(axis=1).astype(np.int32))


def random_ensemble(seed, schema=CLASSIFICATION, trees=5):
    link = ((Link.IDENTITY, Link.EXP) if schema.target.is_regression else (Link.SHARE, Link.SOFTMAX))[
        seed % 2
    ]
    members = tuple(random_tree([seed, member], schema, depth=3) for member in range(trees))
    return Ensemble(schema, members, np.full(schema.target.outputs, 0.25), link)
