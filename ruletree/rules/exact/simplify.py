"""Exact simplification: a shorter ordered list that gives the same answer for every possible input."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import groupby
from statistics import mode

from ruletree.conditions import Condition, Conditions, conjoin, union
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import LEAF, Tree
from ruletree.notices import progress
from ruletree.rules.boxes.regions import (
    Answer,
    RuleBoxes,
    TooManyRegionsError,
    answers_of,
    widened,
    without_needless_conditions,
)
from ruletree.rules.boxes.space import Box, Space, set_bits
from ruletree.rules.exact.covering import cover_by_answer
from ruletree.rules.exact.ordering import Heuristic, order_boxes

AnsweredRule = tuple[Conditions, Answer]

# Time grows with the square of the leaves, so larger trees get cheaper methods: first covering alone, then
# ordering in batches of neighbouring leaves.
_MOST_ORDERED = 400
_MOST_AT_ONCE = 25_000
_BATCH = 128
_LISTS_REDUCED = 3
_MOST_REDUCED = 1_000
_MOST_WIDENED = 300
_SPLITS = 200


def exact_rules(predictor: Tree | RuleList) -> list[AnsweredRule]:
    """Rules to read in order, of which the last has no conditions."""
    if isinstance(predictor, Tree) and len(predictor.leaves) > _MOST_AT_ONCE:
        return _ordered_in_batches(predictor)
    source = RuleBoxes.of(predictor)
    space = source.space
    lists = [] if source.disjoint else [list(zip(source.boxes, source.answers, strict=True))]
    with suppress(TooManyRegionsError):
        pieces = source.as_disjoint(_MOST_ORDERED)
        lists.append(cover_by_answer(pieces, in_order=True))
        lists += [
            order_boxes(space, pieces.boxes, pieces.answers, [], heuristic)
            for heuristic in _heuristics(pieces.answers)
        ]

    def length(rules: Sequence[tuple[Box, Answer]]) -> tuple[int, int]:
        return space.size(box for box, _ in rules), len(rules)

    promising = sorted(dict.fromkeys(map(tuple, lists)), key=length)[:_LISTS_REDUCED]
    return _as_conditions(space, min((_without_redundancy(space, rules) for rules in promising), key=length))


def unordered_rules(predictor: Tree | RuleList) -> list[AnsweredRule]:
    """Rules that are each true on their own, whatever the others say, and then a default."""
    pieces = RuleBoxes.of(predictor).as_disjoint(_MOST_AT_ONCE)
    return [(pieces.space.conditions(box), answer) for box, answer in cover_by_answer(pieces, in_order=False)]


def _heuristics(answers: Sequence[Answer]) -> list[Heuristic]:
    commonest = [answer for answer, _ in Counter(answers).most_common(2)]
    heuristics = [
        Heuristic(1.5, True),
        Heuristic(1.0, False, commonest[0]),
        Heuristic(2.5, False),
        Heuristic(0.7, True),
    ]
    heuristics += [Heuristic(1.5, True, answer) for answer in commonest]
    return heuristics[: 0 if len(answers) > _MOST_ORDERED else 2 if len(answers) > _BATCH // 2 else None]


def _ordered_in_batches(tree: Tree) -> list[AnsweredRule]:
    answers, done = answers_of(tree), 0
    found: list[AnsweredRule] = []
    with progress("Simplifying", len(answers)) as advance:
        for leaves, later in _batches(tree):
            space = Space([*leaves, *later])
            boxes, reserved = list(map(space.box, leaves)), list(map(space.box, later))
            reserved = [box for box in reserved if space.is_inhabited(box)]
            theirs = answers[done : done + len(leaves)]
            rules = order_boxes(space, boxes, theirs, reserved, Heuristic(1.0, False, mode(theirs)))
            found += [(space.conditions(box), answer) for box, answer in rules]
            done += len(leaves)
            advance(len(leaves))
    return found


def _batches(tree: Tree) -> Iterator[tuple[list[Conditions], list[Conditions]]]:
    """Runs of leaves, each with a few conjunctions that make up all of the leaves after it."""
    leaves: list[Conditions] = []
    pending: list[tuple[int, Conditions, Conditions]] = [(0, (), ())]
    while pending:
        node, above, test = pending.pop()
        conditions = conjoin((*above, *test))
        pending += [(child, conditions, (branch,)) for child, branch in reversed(tree.branches(node))]
        if tree.column[node] == LEAF:
            leaves.append(conditions)
        if len(leaves) == _BATCH or not pending:
            families = (list(each) for _, each in groupby(pending, lambda entry: tree.parent[entry[0]]))
            yield (
                leaves,
                [(*each[0][1], _siblings_as_one([entry[2][0] for entry in each])) for each in families],
            )
            leaves = []


def _siblings_as_one(branches: list[Condition]) -> Condition:
    joined = union(branches)
    assert joined is not None, "neighbouring branches of a test leave no hole"
    return joined


def _without_redundancy(space: Space, ordered: Sequence[tuple[Box, Answer]]) -> list[tuple[Box, Answer]]:
    """The list without the rules and conditions that make no difference to it."""
    if len(ordered) > _MOST_REDUCED:
        return list(ordered)
    boxes, answers = [box for box, _ in ordered], [answer for _, answer in ordered]
    rules = RuleBoxes(space, boxes, answers, disjoint=False)
    size = None
    while size != (now := space.size(rules.boxes[each] for each in set_bits(rules.present))):
        size = now
        for position in reversed(list(set_bits(rules.present))[:-1]):
            box = rules.boxes[position]
            counterexample_in = partial(
                rules.counterexample, answer=answers[position], start=position, most_splits=_SPLITS
            )
            rules.present ^= 1 << position
            if counterexample_in(box) is None:
                continue
            rules.present ^= 1 << position
            box = without_needless_conditions(space, box, counterexample_in)
            for axis in space.axes_of(space.tested(box)) if len(boxes) <= _MOST_WIDENED else ():
                box = widened(box, axis, counterexample_in)
            rules.replace(position, box)
            if box == space.everything:
                rules.present &= (2 << position) - 1
        if len(boxes) > _MOST_WIDENED:
            break
    return [(rules.boxes[each], answers[each]) for each in set_bits(rules.present)]


def _as_conditions(space: Space, ordered: Sequence[tuple[Box, Answer]]) -> list[AnsweredRule]:
    """The rules, without mention of the categories and missing values that earlier rules have already
    decided."""
    if len(ordered) > _MOST_WIDENED:
        return [(space.conditions(box), answer) for box, answer in ordered]
    rules = RuleBoxes(space, [box for box, _ in ordered], [answer for _, answer in ordered], disjoint=False)
    for position in range(1, len(ordered)):
        box = rules.boxes[position]
        for axis in space.axes_of(space.tested(box)):
            optional = box & (axis.missing if axis.has_order else axis.cells)
            plainer = box
            for cell in set_bits(optional) if optional.bit_count() <= _BATCH else ():
                with suppress(TooManyRegionsError):
                    if not any(rules.decided_by(position, box & ~axis.cells | 1 << cell, _SPLITS)):
                        plainer ^= 1 << cell
            if plainer & axis.cells and len(str(axis.condition(plainer))) < len(str(axis.condition(box))):
                box = plainer
        rules.replace(position, box)
    return [(space.conditions(box), answer) for box, answer in zip(rules.boxes, rules.answers, strict=True)]
