"""Floating forward selection (Pudil et al. 1994) of a card's lines, within a budget of conditions."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from ruletree.learn.scorecard.binned import BinSet, Conjunction
from ruletree.learn.scorecard.card import Card, CardMove, SearchProblem
from ruletree.learn.scorecard.moves import Proposal, proposals
from ruletree.threads import stop_if_cancelled

_OVERSHOOT = 3
_REFITS = 4  # of the best proposals for each step
_MOST_POLISHES = 4
_LEAST_GAIN = 0.05
_ALIKE = 0.9  # as for points of 10 and 16


def search(problem: SearchProblem, budget: int) -> Card:
    """Grow the card past the budget and prune it back, since early lines may be outdone by later ones."""
    full = _grown(Card.empty(problem), budget)
    card = full if full.size < budget else _grown(full, budget + _OVERSHOOT)
    return _polished(min(full, pruned(card, budget), key=lambda each: each.cost), budget)


def revised(problem: SearchProblem, budget: int, lines: Sequence[Conjunction]) -> Card:
    """The search from another card's lines, which may be too many."""
    card = Card.empty(problem)
    for line in lines:
        card = card.after(CardMove((), line)) or card
    return _polished(_grown(pruned(card, budget), budget), budget)


def _grown(card: Card, size: int) -> Card:
    for _ in range(2 * size):
        if card.size >= size or (grown := _step(card, size)) is card:
            break
        card = grown
    return card


def _polished(card: Card, size: int) -> Card:
    for _ in range(_MOST_POLISHES):
        if (polished := _step(card, size)) is card:
            break
        card = polished
    return card


def _step(card: Card, size: int) -> Card:
    """Make the move that gains most for each new condition, then any that gain without one."""
    stop_if_cancelled()
    found = sorted(proposals(card), key=lambda each: -each.gain / max(each.move.growth, 1))
    growing = dict.fromkeys(move for _, move in found if 0 < move.growth <= size - card.size)
    grown = [each for each in map(card.after, list(growing)[:_REFITS]) if each and each.cost < card.cost]
    if grown:
        card = min(grown, key=lambda each: (each.loss - card.loss) / (each.size - card.size))
    return _exchanged(card, [each for each in found if each.move.growth <= 0])


def _exchanged(card: Card, found: list[Proposal]) -> Card:
    tried = 0
    for gain, move in found:
        if gain - card.problem.price * move.growth > _LEAST_GAIN and (changed := card.after(move)):
            if changed.cost < card.cost - _LEAST_GAIN:
                card = changed
            elif (tried := tried + 1) >= _REFITS:
                break
    return card


def pruned(card: Card, budget: int) -> Card:
    """Backward elimination of conditions and lines, while the card is too large or they are not worth it."""
    while card.lines:
        moves = [CardMove(line) for line in card.lines]
        moves += [
            CardMove(line, line[:at] + line[at + 1 :]) for line in card.lines for at in range(len(line))
        ]
        smaller = [each for each in (*map(card.after, dict.fromkeys(moves)), *_merged(card)) if each]
        if not smaller:  # each would turn another line against its monotone column
            return Card.empty(card.problem)
        best = min(smaller, key=lambda each: (each.loss - card.loss) / (card.size - each.size))
        if card.size <= budget and best.cost > card.cost:
            break
        card = best
    return card


def _merged(card: Card) -> Iterator[Card | None]:
    """With two lines on one column, whose points are alike or cancel, made into one range or set."""
    lone = [(line, card.coefficients[:, at]) for at, line in enumerate(card.lines, 1) if len(line) == 1]
    for (first, ours), (second, theirs) in combinations(lone, 2):
        (place, one), (other_place, other) = first[0], second[0]
        if (
            place == other_place
            and abs(alike := ours @ theirs) > _ALIKE * (ours @ ours + theirs @ theirs) / 2
        ):
            column = card.problem.rows.columns[place]
            bits = column.as_condition(one ^ other if alike < 0 else one & other or one | other)
            if bits and (rest := card.after(CardMove(second))):
                yield rest.after(CardMove(first, (BinSet(place, bits),)))
