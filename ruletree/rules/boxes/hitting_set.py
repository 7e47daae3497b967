"""The hitting set problem, on bit sets: few bits such that each set has one of them."""

from collections import Counter
from collections.abc import Collection

from ruletree.rules.boxes.space import set_bits

_MOST_STEPS = 20_000


def greedy_hitting_set(sets: Collection[int], prefers_low: bool = True) -> int:
    """Take the bit in the most sets, until none is left."""
    chosen = sum({each for each in sets if not each & (each - 1)})
    while sets := {each for each in sets if not each & chosen}:
        hits = Counter(bit for each in sets for bit in set_bits(each))
        chosen |= 1 << max(sorted(hits, reverse=not prefers_low), key=hits.__getitem__)
    return chosen


def minimum_hitting_set(sets: Collection[int], at_least: int, preferred: int) -> int:
    """Branch and bound: a smallest set, trying `preferred` bits first; or the smallest seen in time."""
    best, best_count = 0, None
    pending = [(sum({each for each in sets if not each & (each - 1)}), list(sets))]
    for _ in range(_MOST_STEPS):
        if not pending or best_count == at_least:
            break
        chosen, missed = pending.pop()
        missed = [each for each in missed if not each & chosen]
        if best_count is not None and chosen.bit_count() + bool(missed) >= best_count:
            continue
        if not missed:
            best, best_count = chosen, chosen.bit_count()
            continue
        narrowest, tried, branches = min(missed, key=int.bit_count), 0, []
        for bit in (*set_bits(narrowest & preferred), *set_bits(narrowest & ~preferred)):
            branches.append((chosen | 1 << bit, [each & ~tried for each in missed]))
            tried |= 1 << bit
        pending += reversed(branches)
    return best
