"""Greedy set cover, as in two-level logic minimisation: each answer's boxes by a few larger ones."""

from collections import Counter
from functools import partial
from heapq import heapify, heappop, heappush

from ruletree.notices import progress
from ruletree.rules.boxes.regions import Answer, RuleBoxes, widened, without_needless_conditions
from ruletree.rules.boxes.space import Box, set_bits

_MOST_TO_READ = 100


def cover_by_answer(source: RuleBoxes, in_order: bool) -> list[tuple[Box, Answer]]:
    """Rules grouped by answer, then a default: the answer with the most conditions of its own.

    `in_order`, a rule may also hold what the answers before its own have taken.
    """
    space, everyone = source.space, source.present
    members = {answer: list(set_bits(some & everyone)) for answer, some in source.giving.items()}
    own = {
        answer: space.size(source.boxes[each] for each in some) for answer, some in members.items() if some
    }
    default = max(own, key=own.__getitem__)
    rules = []
    with progress("Simplifying", everyone.bit_count() - len(members[default])) as advance:
        for answer in sorted(own.keys() - {default}, key=lambda each: (own[each], each)):
            contained: dict[Box, set[int]] = {}
            held: set[int] = set()
            for member in members[answer]:
                if member not in held:
                    box = _prime_implicant(source, member)
                    meeting = set_bits(source.meeting(box))
                    contained[box] = {each for each in meeting if source.boxes[each] | box == box}
                    held |= contained[box]
                advance(1)
            rules += [
                (box, answer)
                for box in _greedy_cover(contained, {box: space.size([box]) for box in contained})
            ]
            if in_order:
                source.present &= ~source.giving[answer]
    source.present = everyone
    return [*rules, (space.everything, default)]


def _prime_implicant(source: RuleBoxes, member: int) -> Box:
    counterexample_in = partial(source.counterexample, answer=source.answers[member])
    box = without_needless_conditions(source.space, source.boxes[member], counterexample_in)
    for axis in source.space.axes_of(source.space.tested(box)):
        box = widened(box, axis, counterexample_in)
    return box


def _greedy_cover(contained: dict[Box, set[int]], sizes: dict[Box, int]) -> list[Box]:
    """Few of the boxes that still hold every member between them: those that hold most per condition."""
    queue = [(-float(len(members)), box) for box, members in contained.items()]
    heapify(queue)
    chosen = []
    times_held: Counter[int] = Counter()
    while queue:
        promised, box = heappop(queue)
        worth = sum(member not in times_held for member in contained[box]) / max(sizes[box], 1)
        if worth == -promised:
            chosen.append(box)
            times_held.update(contained[box])
        elif worth:
            heappush(queue, (-worth, box))
    needed = []
    for box in reversed(chosen):
        if all(times_held[member] > 1 for member in contained[box]):
            times_held.subtract(contained[box])
        else:
            needed.append(box)
    if len(needed) > _MOST_TO_READ:  # neighbours share conditions, which makes prediction faster
        return sorted(needed, key=lambda box: min(contained[box]))
    return needed[::-1]
