"""What the SQL, Python and PMML exports share: the order of a tree's tests, and the comments."""

from collections.abc import Iterator
from enum import Enum, auto
from math import inf
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Conditions, with_missing_filled
from ruletree.model.fitted import Fitted
from ruletree.model.rule import Rule
from ruletree.model.rule_list import RuleList
from ruletree.model.scorecard import Scorecard
from ruletree.model.serialization.model_file import fingerprint
from ruletree.model.tree import LEAF, Tree
from ruletree.render.escaping import printable
from ruletree.rule_words import quote_if_ambiguous
from ruletree.text import counted, percent
from ruletree.version import __version__

# A child with more than this share of the leaves always goes last, so nesting grows with their logarithm.
_HEAVY = 0.75


class Move(Enum):
    OPEN = auto()  # if the tests hold, enter a block
    ANSWER = auto()  # if the tests hold, the leaf decides; a block ends with one that has no tests
    CLOSE = auto()


class Branch(NamedTuple):
    move: Move
    depth: int
    tests: Conditions = ()
    leaf: int = -1  # its position among the leaves


def branches(tree: Tree, most_depth: float = inf, answers: NDArray[Any] | None = None) -> Iterator[Branch]:
    """The tree as nested blocks in which the first match wins.

    A node's last child needs no test and no block. A subtree whose leaves have equal `answers` is one leaf.
    """
    leaves_before = np.concatenate([[0], np.cumsum(tree.column == LEAF)])
    first, stop = leaves_before[:-1], leaves_before[tree.end]
    changes = np.arange(len(tree.leaves))
    if answers is not None:
        changes = np.concatenate([[0], np.cumsum(answers[1:] != answers[:-1])])
    is_decided, size = (changes[first] == changes[stop - 1]).tolist(), (stop - first).tolist()

    pending: list[tuple[int, int, Conditions, bool] | Branch] = [(0, 0, (), False)]
    while pending:
        if isinstance(item := pending.pop(), Branch):
            yield item
            continue
        node, depth, tests, may_open = item
        if is_decided[node]:
            yield Branch(Move.ANSWER, depth, tests, int(first[node]))
            continue
        if may_open and depth + 1 < most_depth:
            yield Branch(Move.OPEN, depth, tests)
            pending.append(Branch(Move.CLOSE, depth))
            depth, tests = depth + 1, ()
        children = dict(tree.branches(node))
        last = max(children, key=size.__getitem__)
        if size[last] <= _HEAVY * size[node]:
            last = int(tree.missing_child[node])  # which saves a test for missing values
        pending.append((last, depth, tests, False))
        pending += [
            (child, depth, (*tests, test), True)
            for child, test in reversed(children.items())
            if child != last
        ]


def filled_columns(predictor: Tree | RuleList | Scorecard) -> set[str]:
    """The columns on which every condition treats a missing value as the fill value."""
    conditions = {each for conditions in predictor.rule_conditions for each in conditions}
    unfilled = {
        each.column for each in conditions if each.field.has_missing or with_missing_filled(each) != each
    }
    return {each.column for each in conditions} - unfilled


def figures_note(rule: Rule) -> str:
    """Such as "Rule 3: 45 rows, support 5.1%, confidence 93.3%"."""
    title = f"Rule {rule.id}" if rule.name is None else f"Rule {rule.id} ({printable(rule.name)})"
    if rule.covered is None:
        return title
    shares = {
        "support": rule.support,
        "confidence": rule.confidence,
        "probability": rule.probability if rule.probability_is_distinct else None,
        "event rate": rule.event_rate if rule.confidence is None else None,
    }
    shown = [f", {name} {percent(value)}" for name, value in shares.items() if value is not None]
    shown += [] if rule.std is None else [f", std {rule.std:.4g}"]
    weight = "" if rule.weight is None else f" of weight {rule.weight:,.10g}"
    return f"{title}: {counted(rule.covered, 'row')}{weight}{''.join(shown)}"


def line_note(fitted: Fitted, place: int) -> str:
    """Of a scorecard's line, such as "Line 3: 45 rows, support 5.1%, event rate 12.0%"."""
    assert fitted.card is not None
    if not (found := fitted.card.figures(fitted.line_stats)[place]):
        return f"Line {place + 1}"
    shares = {"support": found.get("support"), "event rate": found.get("event_rate")}
    shown = [f", {name} {percent(value)}" for name, value in shares.items() if value is not None]
    shown += [] if found.get("mean") is None else [f", mean {found['mean']:.4g}"]
    return f"Line {place + 1}: {counted(found['covered'], 'row')}{''.join(shown)}"


def heading(fitted: Fitted) -> list[str]:
    """What the file is, and which model it came from."""
    predictor = fitted.predictor
    if isinstance(predictor, RuleList):
        shape = f"{counted(predictor.size.rules, 'rule')}: the first match wins"
    else:
        shape = f"{'a' if predictor.has_rules or fitted.card else 'an'} {predictor.description}"
    target, decision = fitted.schema.target, ""
    if target.positive is not None and target.cutoff is not None:
        positive = quote_if_ambiguous(str(target.classes[target.positive]))
        decision = f" The answer is {positive} where its probability is at least {target.cutoff!r}."
    return [
        f"Predicts {quote_if_ambiguous(target.name)} by {shape}.{decision}",
        f"Written by ruletree {__version__} from the model with this SHA-256 fingerprint:",
        fingerprint(fitted),
    ]
