"""Simulated annealing on loss plus the price of conditions: random moves, each repaired by a sweep."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp
from random import Random

import numpy as np
from numpy.typing import NDArray

from ruletree.compiling import runner
from ruletree.notices import progress
from ruletree.rules.compact.arrays import CONDITION, Paths, Problem, state_for
from ruletree.rules.compact.list_moves import edit
from ruletree.rules.compact.refine_rule import is_allowed
from ruletree.threads import stop_if_cancelled

Rules = NDArray[np.int64]

_FIRST_TRIES = 20
_REFILL_TRIES = 3
_MOST_SORTS = 4
_FORCED_PRICE = 0.3
_FIRST_TEMPERATURE = 0.5  # in conditions


@dataclass(frozen=True)
class Budget:
    price: int  # of a tenth of a condition, in units of loss
    rules: int  # the default included
    conditions: float
    rounds: int
    work: int  # after so many steps, the rounds that are left are given up
    falling: bool = False  # each rule's answer must be at least the next one's, and above the default's
    shifts_answers: bool = False  # they are levels, so a near one may do better


def search(problem: Problem, paths: Paths, budget: Budget, seed: int) -> Rules:
    """The best list found. The same arguments give the same list."""
    return _Search(problem, paths, budget, seed).run()


class _Search:
    def __init__(self, problem: Problem, paths: Paths, budget: Budget, seed: int) -> None:
        self.problem, self.paths, self.budget, self.random = problem, paths, budget, Random(seed)
        self.state = state_for(problem, budget.rules + 1)
        self.whole = problem.columns["whole"]
        self.kernel = runner(edit, 4 * problem.bins.size * budget.rounds)
        self.moves: dict[Callable[[Rules], Rules], int] = {
            self._force_a_rule: 30,
            self._replace_rules: 25,
            self._drop_a_condition: 17,
            self._move_a_rule: 15,
            self._turn_a_condition_into_a_rule: 9,
            self._change_the_default: 4,
        }
        if budget.shifts_answers:
            self.moves[self._shift_an_answer] = 25

    def run(self) -> Rules:
        budget, random, work = self.budget, self.random, self.state.work
        rules = np.append(self.whole, 0)[None]
        for _ in range(2):
            rules = self._filled(self._swept(rules)[0], _FIRST_TRIES)
        best, least = rules, objective = self._swept(rules)
        done = 0.0
        moves = random.choices(list(self.moves), list(self.moves.values()), k=budget.rounds)
        with progress("Searching for short rules", 1.0) as advance:
            for round_, move in enumerate(moves):
                share = max(round_ / budget.rounds, int(work[0]) / budget.work)
                if share >= 1:
                    break
                advance(share - done)
                done = share
                tried, score = self._swept(move(rules) if len(rules) > 1 else self._force_a_rule(rules))
                temperature = _FIRST_TEMPERATURE * CONDITION * budget.price * (1 - share)
                if score <= objective or random.random() < exp((objective - score) / temperature):
                    rules, objective = tried, score
                    if score < least:
                        best, least = tried, score
        # A sweep sees each rule's worth before the rules above it change, so one may no longer pay.
        while (settled := self._swept(best))[1] < least:
            best, least = settled
        return best

    def _edited(self, rules: Rules, price: int, tries: int = 0, forced: bool = False) -> tuple[Rules, int]:
        stop_if_cancelled()
        self.state.rules[: len(rules)] = rules
        seed = 1 + self.random.getrandbits(30)
        count, objective = self.kernel(
            self.problem, self.paths, self.state, len(rules), price, tries, forced, seed
        )
        return self.state.rules[:count].copy(), int(objective)

    def _swept(self, rules: Rules) -> tuple[Rules, int]:
        """The list refined, less its least useful rules while it is over a cap, and its objective."""
        sorts = 0
        while True:
            rules, objective = self._edited(rules, self.budget.price)
            answers, worth = rules[:-1, -1], self.state.worth[: len(rules) - 1]
            if self.budget.falling and (np.diff(rules[:, -1]) > 0).any():
                sorts += 1
                order = np.argsort(-answers, kind="stable")
                # Sweeps may undo a sort for ever, so then a rule has to go.
                order = order[order != worth.argmin()] if sorts > _MOST_SORTS else order
                rules = rules[[*order[answers[order] > rules[-1, -1]], -1]]
                continue
            conditions = np.count_nonzero(rules[:, :-1] != self.whole)
            if len(rules) <= self.budget.rules and conditions <= self.budget.conditions:
                return rules, objective
            rules = np.delete(rules, worth.argmin(), axis=0)

    def _filled(self, rules: Rules, tries: int) -> Rules:
        while len(rules) < self.budget.rules:
            longer = self._edited(rules, self.budget.price, tries)[0]
            if len(longer) == len(rules):
                break
            rules = longer
        return rules

    def _any_rule(self, rules: Rules) -> int:
        return self.random.randrange(len(rules) - 1)

    def _any_condition(self, rules: Rules) -> tuple[int, int]:
        position = self._any_rule(rules)
        return position, self.random.choice(np.flatnonzero(rules[position, :-1] != self.whole).tolist())

    def _force_a_rule(self, rules: Rules) -> Rules:
        return self._edited(rules, int(_FORCED_PRICE * self.budget.price), _REFILL_TRIES, forced=True)[0]

    def _replace_rules(self, rules: Rules) -> Rules:
        dropped = [self._any_rule(rules) for _ in range(self.random.randint(1, 2))]
        return self._filled(np.delete(rules, dropped, axis=0), _REFILL_TRIES)

    def _drop_a_condition(self, rules: Rules) -> Rules:
        position, column = self._any_condition(rules)
        rules = rules.copy()
        rules[position, column] = self.whole[column]
        return rules

    def _move_a_rule(self, rules: Rules) -> Rules:
        order = list(range(len(rules)))
        order.insert(self._any_rule(rules), order.pop(self._any_rule(rules)))
        return rules[order]

    def _turn_a_condition_into_a_rule(self, rules: Rules) -> Rules:
        """Its opposite, as an earlier rule, may spare several rules that condition."""
        position, column = self._any_condition(rules)
        opposite = rules[-1].copy()
        mask = int(self.whole[column] ^ rules[position, column])
        if self.problem.columns[column]["is_ordered"]:
            missing = int(self.problem.columns[column]["missing"])
            values = mask & ~missing
            upper = values & (values + (values & -values))  # a closed range has two sides
            mask = self.random.choice((upper, mask ^ upper)) if upper else mask
        if not is_allowed(self.problem.columns[column], mask):
            return rules
        opposite[column] = mask
        return np.insert(rules, self.random.randint(0, position), opposite, axis=0)

    def _shift_an_answer(self, rules: Rules) -> Rules:
        """A sweep then narrows or widens the rule to suit."""
        rules, position = rules.copy(), self._any_rule(rules)
        shifted = rules[position, -1] + self.random.choice((-4, -2, 2, 4))
        rules[position, -1] = min(max(shifted, 0), self.problem.loss.shape[1] - 1)
        return rules

    def _change_the_default(self, rules: Rules) -> Rules:
        answer = rules[self._any_rule(rules), -1]
        kept = np.concatenate([rules[:-1][rules[:-1, -1] != answer], rules[-1:]])
        kept[-1, -1] = answer
        return self._filled(kept, _REFILL_TRIES)
