"""Rules in falling order of their scores, as far as that changes no answer."""

from collections.abc import Sequence

from ruletree.conditions import Conditions
from ruletree.rules.boxes.space import Space

_MOST_REORDERED = 1_000


def riskiest_first(rules: Sequence[Conditions], scores: Sequence[float]) -> list[int]:
    """A new order for a decision list, by insertion sort: a rule passes only those that it cannot overlap."""
    if len(rules) > _MOST_REORDERED:
        return list(range(len(rules)))
    space = Space(rules)
    boxes, order = list(map(space.box, rules)), list[int]()
    for rule in range(len(rules) - 1):
        best = len(order)
        for place in reversed(range(len(order))):
            earlier = order[place]
            if scores[earlier] != scores[rule] and space.is_inhabited(boxes[earlier] & boxes[rule]):
                break
            best = place if scores[earlier] < scores[rule] else best
        order.insert(best, rule)
    return [*order, len(rules) - 1]
