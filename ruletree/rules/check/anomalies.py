"""Anomalies of a decision list, as in the analysis of firewall policies: shadowed, redundant and correlated
rules, and needless conditions."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from ruletree.conditions import Condition, Conditions, merge_into
from ruletree.model.alternatives import absorbed
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.rules.boxes.examples import Row, example_row
from ruletree.rules.boxes.first_match import FirstMatchSearch
from ruletree.rules.boxes.regions import RuleBoxes, TooManyRegionsError
from ruletree.rules.boxes.space import Box, set_bits
from ruletree.rules.check.findings import CheckCode, RuleFault

_MOST_NAMED = 5  # of the earlier rules that overrule one
_MOST_REDUCED = 8  # rules that hide one together; a longer list may hold some that are not needed


class Anomalies:
    """`rules.answers` are what must not change. `unsettled` has the rules that a search gave up on."""

    def __init__(self, predictor: Tree | RuleList, rules: RuleBoxes, search: FirstMatchSearch) -> None:
        self._predictor, self._rules, self._search = predictor, rules, search
        self.unsettled: set[int] = set()
        self._live = rules.present  # less those found to be hidden, since leaving them out changes nothing

    def of_rule(self, rule: int) -> Iterator[RuleFault]:
        """Ask about the rules in their order."""
        rules, box = self._rules, self._rules.boxes[rule]
        if not rules.space.is_inhabited(box):
            yield RuleFault(CheckCode.UNREACHABLE_RULE, rule)
            return
        if rules.disjoint:  # a leaf can be neither hidden nor left out
            return
        try:
            decided = self._search.find(box, self._live, 1 << rule)
        except TooManyRegionsError:
            self.unsettled.add(rule)
            return
        if decided is None:
            self._live ^= 1 << rule
            yield self._hidden(rule, self._search.used)
            return
        if box != rules.space.everything:
            yield from self._tried(rule, partial(self._overruled, rule))
        if redundant := self._tried(rule, partial(self._redundant, rule, decided[0])):
            yield from redundant
            return
        for condition in self._predictor.rule_conditions[rule]:
            whole = self._tried(rule, partial(self._needless, rule, condition, (), decided[0]))
            yield from whole or self._needless_parts(rule, condition, decided[0])

    def _needless_parts(self, rule: int, merged: Condition, decided: Box) -> Iterator[RuleFault]:
        """Of the conditions on one column that were written apart, and then merged."""
        written = self._predictor.written_parts if isinstance(self._predictor, RuleList) else ()
        parts = [each for each in (written[rule] if written else ()) if each.column == merged.column]
        if not merge_into(parts, merged):  # they were joined by "or"
            for part in dict.fromkeys(absorbed(parts)):
                yield RuleFault(CheckCode.REDUNDANT_CONDITION, rule, condition=part, is_alternative=True)
            return
        for part in dict.fromkeys(parts):
            rest = parts.copy()
            rest.remove(part)
            yield from self._tried(rule, partial(self._needless, rule, part, tuple(rest), decided))

    def _tried(self, rule: int, question: Callable[[], RuleFault | None]) -> list[RuleFault]:
        try:
            return list(filter(None, [question()]))
        except TooManyRegionsError:
            self.unsettled.add(rule)
            return []

    def _hidden(self, rule: int, hiding: int) -> RuleFault:
        box, own = self._rules.boxes[rule], 1 << rule
        if 1 < hiding.bit_count() <= _MOST_REDUCED:
            for other in reversed(list(set_bits(hiding))):
                with suppress(TooManyRegionsError):
                    if self._search.find(box, hiding ^ 1 << other | own, own) is None:
                        hiding ^= 1 << other
        others = tuple(set_bits(hiding))
        example = self._example(box & self._rules.boxes[others[0]])
        return RuleFault(CheckCode.UNREACHABLE_RULE, rule, others, example)

    def _overruled(self, rule: int) -> RuleFault | None:
        """The earlier rules that give some of this one's inputs another answer."""
        rules, found = self._rules, dict[int, Box]()
        rivals = self._rivals(rule) & (1 << rule) - 1
        while len(found) <= _MOST_NAMED and (
            part := self._search.find(rules.boxes[rule], self._live, rivals)
        ):
            found[part[1]] = part[0]
            rivals ^= 1 << part[1]
        if not found:
            return None
        others = tuple(sorted(found)[:_MOST_NAMED])
        example = self._example(found[others[0]])
        return RuleFault(CheckCode.ORDER_MATTERS, rule, others, example, len(found) > _MOST_NAMED)

    def _redundant(self, rule: int, decided: Box) -> RuleFault | None:
        """Whether later rules give the same answer wherever this one decides."""
        rules, search, later = self._rules, self._search, -2 << rule
        if not rules.present & later or search.find(
            rules.boxes[rule], self._live ^ 1 << rule, self._rivals(rule) & later
        ):
            return None
        found = search.find(decided, later, later)
        assert found is not None, "the last rule has no conditions"
        return RuleFault(CheckCode.REDUNDANT_RULE, rule, (found[1],), self._example(found[0]))

    def _needless(self, rule: int, condition: Condition, rest: Conditions, decided: Box) -> RuleFault | None:
        """Whether every input that only this condition keeps from the rule would keep its answer.

        `rest` are the rule's other conditions on the same column.
        """
        rules, box = self._rules, self._rules.boxes[rule]
        axis = rules.space.axis(condition.column)
        if not (let_in := axis.cells & rules.space.box(rest) & ~box) and rest:
            return RuleFault(CheckCode.REDUNDANT_CONDITION, rule, condition=condition, implied_by=rest)
        # Rules that may be read in any order must stay true on their own.
        rivals = self._rivals(rule) & (-1 if self._predictor.rule_order == "any_order" else -2 << rule)
        outside = [box & ~axis.cells | run for run in axis.runs(let_in)]
        if any(self._search.find(each, self._live, rivals) for each in outside):
            return None
        found = self._search.find(outside[0] & (decided | axis.cells), -1, -1)
        others, example = ((), None) if found is None else ((found[1],), self._example(found[0]))
        return RuleFault(CheckCode.REDUNDANT_CONDITION, rule, others, example, condition=condition)

    def _rivals(self, rule: int) -> int:
        return self._rules.present & ~self._rules.giving[self._rules.answers[rule]]

    def _example(self, box: Box) -> Row:
        return example_row(self._rules.space, box, whole=False)
