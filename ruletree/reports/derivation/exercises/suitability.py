"""Whether a drawn table makes a good exercise: it has one right answer, and that answer makes sense."""

from collections.abc import Container
from itertools import product

import numpy as np

from ruletree.data.encode import encode
from ruletree.data.io.read import read_table
from ruletree.model.fitted import Fitted
from ruletree.model.trace import NodeTrace, Stop, Trace, Verdict
from ruletree.model.tree import Tree
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.alternatives import rival_splits
from ruletree.reports.derivation.criteria import criterion_at
from ruletree.reports.derivation.exercises.tables import Columns
from ruletree.reports.derivation.exercises.themes import Theme
from ruletree.reports.derivation.node_paths import NumberedNode, searched_below
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.options import DerivationOptions
from ruletree.reports.derivation.writer import Writer

ROUNDS = 3

_SPLITS = range(2, 5)
# A student who works to three places must see which candidate is ahead.
_CLEAR_LEAD = 0.005


def is_suitable(trace: Trace, topics: Container[str], theme: Theme, table: Columns) -> bool:
    if "adaboost" in topics:
        rounds = trace.rounds
        return (
            len(rounds) == ROUNDS
            and all(0 < each.error < 0.5 and _is_clear(each.trace, losers_too=False) for each in rounds)
            and all(_makes_sense(each.trace.final, theme, table) for each in rounds)
        )
    splits = [each for each in trace.nodes if each.stop is Stop.NONE]
    return (
        len(splits) in _SPLITS
        and _covers(trace, splits, topics)
        and _is_clear(trace, losers_too=True)
        and _makes_sense(trace.final, theme, table)
    )


def _covers(trace: Trace, splits: list[NodeTrace], topics: Container[str]) -> bool:
    """Whether each topic bears on the tree, and is not merely present in the table."""
    winners = [each for node in splits for each in node.candidates if each.verdict is Verdict.CHOSEN]
    is_pruned = 1 < len(trace.final.leaves) < len(trace.grown.leaves)
    return (
        ("thresholds" not in topics or any(each.threshold is not None for each in winners))
        and ("missing" not in topics or bool(winners[0].counts.missing.any()))
        and ("pruning" not in topics or (is_pruned and all(map(_has_majority, splits))))
    )


def _has_majority(node: NodeTrace) -> bool:
    second, first = np.sort(node.summary)[-2:]
    return bool(first - second > 1e-9)


def _is_clear(trace: Trace, losers_too: bool) -> bool:
    """Whether no choice of a split or of a leaf's class is tied or close."""
    is_regression = trace.grown.schema.target.is_regression
    for node in trace.nodes:
        if node.stop is Stop.NONE:
            if not _has_clear_winner(node):
                return False
        elif node.stop not in (Stop.PURE, Stop.DEPTH) or not (is_regression or _has_majority(node)):
            return False
    root = NodeView(Writer(DerivationOptions()), NumberedNode.root(trace))
    searched = searched_below(root.numbered, None, len(trace.nodes))
    return not any(_has_tied_splits(root.at(numbered), losers_too) for numbered in searched)


def _has_clear_winner(node: NodeTrace) -> bool:
    standing = (Verdict.CHOSEN, Verdict.TIED, Verdict.ELIGIBLE)
    scores = sorted((each.score for each in node.candidates if each.verdict in standing), reverse=True)
    gains = np.array([each.gain for each in node.candidates if each.conditions])
    if len(scores) > 1 and scores[0] - scores[1] < _CLEAR_LEAD:
        return False
    return (
        node.average_gain is None
        or len(gains) < 2
        or bool((abs(gains - node.average_gain) >= _CLEAR_LEAD).all())
    )


def _has_tied_splits(view: NodeView, losers_too: bool) -> bool:
    """Whether a column has two best thresholds or groupings."""
    criterion = criterion_at(view)
    for candidate in view.numbered.candidates:
        if len(candidate.conditions) == 2 and (losers_too or candidate is view.numbered.winner):
            best = criterion.measure(view.split(candidate))
            if (
                sum(exact.is_equal(criterion.measure(each), best) for each in rival_splits(view, candidate))
                > 1
            ):
                return True
    return False


def _makes_sense(tree: Tree, theme: Theme, table: Columns) -> bool:
    """Whether the tree is monotone: each test matters, and a more favourable value never does harm."""
    used = [column.name for column in tree.used_fields]
    levels = {
        each.name: [value for value in each.values if value in table[each.name]]
        for each in theme.attributes
        if each.name in used
    }
    if not levels:
        return False
    grid = dict(zip(levels, map(list, zip(*product(*levels.values()), strict=True)), strict=True))
    answers = Fitted(tree).predict(encode(read_table(grid), tree.schema, tree.used_columns))
    if theme.target.is_number:
        ranks = answers * np.sign(float(theme.target.values[-1]) - float(theme.target.values[0]))
    else:
        ranks = np.array([theme.target.values.index(str(each)) for each in tree.schema.target.classes])[
            answers
        ]
    steps = [np.diff(ranks.reshape([*map(len, levels.values())]), axis=axis) for axis in range(len(levels))]
    return all((each >= 0).all() and each.any() for each in steps)
