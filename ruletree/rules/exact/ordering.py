"""Sequential covering (separate and conquer): disjoint boxes as a short list with the same answers.

A rule grows from one box until it would touch a box with another answer. What it decides is then taken out
of the space, so each later rule has less to avoid, and the last has nothing: it is the default.
"""

from collections.abc import Sequence
from typing import NamedTuple

from ruletree.rules.boxes.hitting_set import greedy_hitting_set
from ruletree.rules.boxes.regions import Answer
from ruletree.rules.boxes.space import Box, Space

# With more boxes open than this, only the most promising are grown afresh at each step.
_ALWAYS_FRESH = 24
_PROMISING = 5


class Heuristic(NamedTuple):
    """One way to be greedy. No one of them is always best."""

    length_penalty: float
    keeps_early_columns: bool
    default: Answer | None = None  # an answer to leave for the last rule


def order_boxes(
    space: Space, boxes: Sequence[Box], answers: Sequence[Answer], reserved: Sequence[Box], style: Heuristic
) -> list[tuple[Box, Answer]]:
    """Rules that decide each of `boxes` rightly, and touch none of those `reserved` for later."""
    remaining = {position: box for position, box in enumerate(boxes) if space.is_inhabited(box)}
    proposals: dict[int, tuple[float, Box]] = {}
    rules, refresh_at = [], len(remaining)
    while remaining:
        seeds = [seed for seed in remaining if answers[seed] != style.default] or list(remaining)
        if len(remaining) <= max(refresh_at, _ALWAYS_FRESH):
            refresh_at = len(remaining) * 2 // 3
        else:
            seeds = sorted(seeds, key=lambda seed: -proposals.get(seed, (0.0, 0))[0])[:_PROMISING]
        sides: dict[Answer, tuple[list[Box], list[Box]]] = {}
        for seed in seeds:
            if (answer := answers[seed]) not in sides:
                sides[answer] = (
                    [box for each, box in remaining.items() if answers[each] == answer],
                    [*(box for each, box in remaining.items() if answers[each] != answer), *reserved],
                )
            positives, negatives = sides[answer]
            rule = _grow(space, remaining[seed], negatives, style)
            taken = sum([each & rule == each for each in positives])
            proposals[seed] = taken / max(space.size([rule]), 0.5) ** style.length_penalty, rule
        best = max(seeds, key=lambda seed: proposals[seed][0])
        rule = proposals[best][1]
        rules.append((rule, answers[best]))
        _take_out(space, rule, remaining)
    return rules


def _take_out(space: Space, rule: Box, remaining: dict[int, Box]) -> None:
    """A box that would fall into several parts stays whole: rules then avoid more than they need to."""
    for position, box in list(remaining.items()):
        if box & rule == box:
            del remaining[position]
        elif space.is_inhabited(box & rule) and len(parts := space.minus(box, rule)) == 1:
            remaining[position] = parts[0]


def _grow(space: Space, seed: Box, negatives: list[Box], style: Heuristic) -> Box:
    """A box with few conditions, each as loose as can be, that holds `seed` and meets none of `negatives`."""
    everything, guards = space.everything, space.guards
    separating = [(((seed & negative) + everything) & guards) ^ guards for negative in negatives]
    kept = greedy_hitting_set(set(separating), style.keeps_early_columns)
    axes = space.axes_of(kept)
    box = seed | everything ^ sum(axis.cells for axis in axes)
    for axis in axes:
        kept ^= axis.guard
        opened, blocked = box | axis.cells, 0
        for negative, columns in zip(negatives, separating, strict=True):
            if not columns & kept and ((opened & negative) + everything) & guards == guards:
                blocked |= negative
        box = axis.grown(box, ~blocked)
    return box
