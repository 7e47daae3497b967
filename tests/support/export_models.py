"""Models over every kind of column, with hostile names and values, and ways to run their exports."""

from datetime import date, datetime
from itertools import pairwise
from math import inf

import numpy as np

from ruletree.conditions import CategorySet, Interval, conjoin
from ruletree.model.builder import TreeBuilder
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.score_transforms import PointScale
from ruletree.model.scorecard import line_tree
from ruletree.schema import BOOLEANS, EPOCH, Column, Kind, Schema, Target

NEW_YEAR = float((date(2024, 1, 1) - EPOCH.date()).days)
NOON = (datetime(2024, 3, 10, 12) - EPOCH).total_seconds()

HOSTILE = (
    *("a", "A", "á", "😀", "😁", "上海", "it's", "C:\\new\\", "two\nlines", "cr\rlf", "${x}", "50%", "a_c"),
    *("*/ -- ;", '"q"', "{{ 7*7 }}", "{% endraw %}", "NA", "7", "007", "'); DROP TABLE data; --"),
)
COLUMNS = (
    Column("order"),
    Column("净 收入(元)", fill=0.1),
    Column('it\'s "a" `b` [c]\\ %s\n--', Kind.TEXT, tuple(sorted(HOSTILE))),
    Column("x", Kind.TEXT, ("no", "yes"), fill=0.0),
    Column("2", Kind.CODE, ("-1", "2.5", "10")),
    Column("t", Kind.BOOLEAN, BOOLEANS),
    Column("Opened", Kind.DATE),
    Column("score_1", Kind.TIMESTAMP, fill=NOON),
)
CUTS = {
    Kind.NUMBER: (-1e300, -3.0, 1e-7, 0.1, 0.1 + 0.2, 1.50000001, 257.515231, 20240100.5, 2.0**53),
    Kind.DATE: (-400.0, NEW_YEAR - 1, NEW_YEAR, NEW_YEAR + 59),
    Kind.TIMESTAMP: (NOON - 86_400, NOON - 1, NOON, NOON + 43_199),
}
TARGETS = {
    "text": Target("grade", ("A", "a", "won't \\ 是\n${y}")),
    "integer": Target("grade", (-1, 2, 10)),
    "boolean": Target("grade", (False, True)),
    "number": Target("grade"),
}


def partition(rng, column):
    if column.is_ordered:
        cuts = sorted(rng.choice(CUTS[column.kind], rng.integers(1, 3), replace=False).tolist())
        parts = [(Interval, low, high) for low, high in pairwise([-inf, *cuts, inf])]
        only_missing = (Interval, inf, inf)
    else:
        codes = rng.permutation(len(column.categories)).tolist()
        cut = int(rng.integers(1, len(codes)))
        parts = [(CategorySet, frozenset(group)) for group in (codes[:cut], codes[cut:])]
        only_missing = (CategorySet, frozenset())
    if not column.has_missing:
        missing = [bool(kind(column, *bounds).holds(column.fill)) for kind, *bounds in parts].index(True)
    elif (missing := int(rng.integers(len(parts) + 1))) == len(parts):
        parts.append(only_missing)
    return [kind(column, *bounds, place == missing) for place, (kind, *bounds) in enumerate(parts)]


def leaf_value(rng, target):
    return [rng.normal()] if target.is_regression else rng.dirichlet(np.ones(target.outputs)).tolist()


def hostile_tree(seed, target="text", leaves=20, columns=COLUMNS):
    rng, schema = np.random.default_rng(seed), Schema(columns, TARGETS[target])
    builder = TreeBuilder(schema)
    open_leaves = [builder.add(None, None, leaf_value(rng, schema.target))]
    for turn in range(leaves):
        if len(open_leaves) < leaves:
            node, column = open_leaves.pop(0), columns[(turn + int(np.sum(seed))) % len(columns)]
            open_leaves += [
                builder.add(node, each, leaf_value(rng, schema.target)) for each in partition(rng, column)
            ]
    return builder.build()


def hostile_list(seed, target="text", rules=12, columns=COLUMNS):
    rng, schema = np.random.default_rng(seed), Schema(columns, TARGETS[target])

    def conditions():
        partitions = [partition(rng, columns[at]) for at in rng.permutation(len(columns))[:3]]
        return conjoin(parts[rng.integers(len(parts))] for parts in partitions)

    values = np.array([leaf_value(rng, schema.target) for _ in range(rules)])
    return RuleList(
        schema, (*(conditions() for _ in range(rules - 1)), ()), values, values.argmax(1).astype("i4")
    )


def hostile_ensemble(seed, link, trees=4, columns=COLUMNS):
    target = {Link.SHARE: "text", Link.SOFTMAX: "integer"}.get(link, "number")
    members = tuple(hostile_tree([seed, member], target, 6, columns) for member in range(trees))
    return Ensemble(members[0].schema, members, np.full(TARGETS[target].outputs, 0.25), link)


def hostile_scorecard(seed, target, columns=COLUMNS):
    rng, rules = np.random.default_rng(seed), hostile_list(seed, target, 9, columns)
    schema, no_rows = rules.schema, (np.empty((len(columns), 0)), np.empty(0))
    scored = {"boolean": np.array([0.0, 1.0])}.get(target, np.ones(schema.target.outputs))
    trees = tuple(
        line_tree(
            schema, conditions[: 1 + at % 3], scored * rng.choice([-7, 2, 5], len(scored)) + 0.0, *no_rows
        )
        for at, conditions in enumerate(rules.rule_conditions[:-1])
    )
    link = Link.IDENTITY if target == "number" else Link.SOFTMAX
    return Ensemble(schema, trees, 3 * scored, link, PointScale(0.1, tuple((-0.3 * scored).tolist())))


def hostile_models(seed, columns=COLUMNS):
    """One of each form of model, and of each type of label."""
    predictors = {
        "flat tree": hostile_tree(seed, "text", 20, columns),
        "nested tree": hostile_tree(seed, "integer", 80, columns),
        "regression tree": hostile_tree(seed, "number", 40, columns),
        "list": hostile_list(seed, "boolean", 12, columns),
        "regression list": hostile_list(seed + 1, "number", 12, columns),
        **{f"{link} ensemble": hostile_ensemble(seed, link, 4, columns) for link in Link},
        **{
            f"{each} scorecard": hostile_scorecard(seed, each, columns)
            for each in ("boolean", "text", "number")
        },
    }
    return {name: Fitted(predictor) for name, predictor in predictors.items()}


def stump(column, *branches):
    """A tree with one test. Its labels are the positions of `branches`, which are conditions' arguments."""
    kind = Interval if column.is_ordered else CategorySet
    builder = TreeBuilder(Schema((column,), Target("y", tuple(range(len(branches))))))
    root = builder.add(None, None, np.eye(len(branches))[0])
    for place, arguments in enumerate(branches):
        builder.add(root, kind(column, *arguments), np.eye(len(branches))[place])
    return Fitted(builder.build())


def cut_at(threshold, kind=Kind.NUMBER):
    """Predicts 0 up to the threshold, 1 above it, and 2 for a missing value."""
    return stump(Column("v", kind), (-inf, threshold), (threshold, inf), (inf, inf, True))


def one_per_category(*categories, kind=Kind.TEXT):
    """Predicts each category's position, and one more for a missing value."""
    branches = [(frozenset({code}),) for code in range(len(categories))]
    return stump(Column("v", kind, categories), *branches, (frozenset(), True))


def chain(length):
    """As deep as it has tests. Predicts a whole number v from 0 to `length` as itself."""
    column = Column("v")
    builder = TreeBuilder(Schema((column,), Target("y")))
    node = builder.add(None, None, [0.0])
    for step in range(length):
        builder.add(node, Interval(column, -inf, step + 0.5, True), [float(step)])
        node = builder.add(node, Interval(column, step + 0.5, inf), [step + 1.0])
    return Fitted(builder.build())


def bushy_tree(seed, leaves, columns=8, classes=3, vote=1.0):
    """A balanced tree on numbers from 0 to 1, all of whose leaves can be reached."""
    rng = np.random.default_rng(seed)
    fields = tuple(Column(f"x{place}") for place in range(columns))
    builder = TreeBuilder(Schema(fields, Target("y", tuple("abcdefgh"[:classes]))))
    open_leaves = [(builder.add(None, None, np.eye(classes)[0]), [(0.0, 1.0)] * columns)]
    for turn in range(leaves - 1):
        (node, box), at, missing_left = open_leaves[turn], int(rng.integers(columns)), bool(rng.integers(2))
        low, high = box[at]
        cut = low + (high - low) * rng.uniform(0.4, 0.6)
        for span, side in (
            ((low, cut), (-inf, cut, missing_left)),
            ((cut, high), (cut, inf, not missing_left)),
        ):
            child = builder.add(
                node, Interval(fields[at], *side), np.eye(classes)[rng.integers(classes)] * vote
            )
            open_leaves.append((child, [*box[:at], span, *box[at + 1 :]]))
    return builder.build()


def bushy_forest(trees, leaves=32):
    """Every vote is 0.01, so ties are common, and a sum in another order would break them otherwise."""
    members = tuple(bushy_tree(seed, leaves, vote=0.01) for seed in range(trees))
    return Fitted(Ensemble(members[0].schema, members, np.zeros(3), Link.SHARE))


def imported(source):
    """The names that a Python export defines."""
    module = {"__name__": "classifier"}
    exec(compile(source, "classifier.py", "exec"), module)
    return module
