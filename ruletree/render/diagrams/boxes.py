"""A diagram as boxes and arrows, and what each kind of box says. DOT and Mermaid only print these."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from ruletree.document import Inline, say
from ruletree.model.ensemble import Link
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.render import i18n, palette
from ruletree.render.diagrams.labels import visible
from ruletree.text import percent

_MOST_VOTES = 3

# Further lines for the box of a tree's node.
NodeNotes = Callable[[int], Sequence[Inline]]


@dataclass(frozen=True)
class Box:
    """One node of a diagram: a test, a leaf, a rule or a folded subtree."""

    title: tuple[str, ...]
    details: tuple[str, ...] = ()
    colour: str | None = None  # of an answer
    shares: tuple[float, ...] = ()  # of the classes, in the legend's order
    folded: bool = False  # it stands for what is not drawn


@dataclass(frozen=True)
class Arrow:
    """The arrow into a box, from the box at `start`."""

    start: int
    lines: tuple[str, ...] = ()
    level: bool = False  # both ends are side by side


@dataclass
class Diagram:
    """A directed graph of boxes and arrows, independent of the output format."""

    boxes: list[Box] = field(default_factory=list)
    arrows: dict[int, Arrow] = field(default_factory=dict)
    highlighted: set[int] = field(default_factory=set)
    is_chain: bool = False
    sideways: bool = False
    subject: str = ""
    legend: tuple[tuple[str, str], ...] = ()  # each class, with its colour
    notes: list[str] = field(default_factory=list)

    def add(self, box: Box, arrow: Arrow | None = None, highlighted: bool = False) -> int:
        position = len(self.boxes)
        self.boxes.append(box)
        if arrow is not None:
            self.arrows[position] = arrow
        if highlighted:
            self.highlighted.add(position)
        return position


class BoxFactory:
    """Makes the boxes of one model, in one language. Rules are given by their positions."""

    def __init__(self, fitted: Fitted, language: str, numbered: bool, notes: NodeNotes | None = None) -> None:
        # Leaves are rules, with ids, unless the rules that readers see are other ones.
        self.ends = "rules" if numbered and fitted.predictor.has_rules else "leaves"
        self.words = i18n.words(language)
        self._fitted, self._language, self._notes = fitted, language, notes
        self._classes = [
            visible("NULL" if each is None else str(each)) for each in fitted.schema.target.classes
        ]
        self._rows = fitted.rule_stats.rows if fitted.rule_stats else 0
        self._weight = sum(self._sums(slice(None))) if self._rows else 0
        self._has_legend = self._rows > 0 and 1 < len(self._classes) <= len(palette.CLASS_COLOURS)
        self._has_legend &= fitted.schema.observed is None
        if not self._classes and fitted.predictor.has_rules:
            self._span = float(fitted.ruled.rule_values.min()), float(fitted.ruled.rule_values.max())

    def say(self, key: str, **arguments: str | int) -> str:
        return i18n.plain(say(f"diagram.{key}", **arguments), self._language)

    def noted(self, box: Box, node: int) -> Box:
        lines = (i18n.plain(each, self._language) for each in (self._notes(node) if self._notes else ()))
        return replace(box, details=(*box.details, *lines))

    def empty_diagram(self) -> Diagram:
        legend = tuple(zip(self._classes, palette.CLASS_COLOURS, strict=False)) if self._has_legend else ()
        target, stats, notes = self._fitted.schema.target, self._fitted.rule_stats, []
        if target.positive is not None and target.cutoff is not None:
            notes.append(
                self.say("cutoff", positive=self._classes[target.positive], cutoff=repr(target.cutoff))
            )
        observed = self._fitted.schema.observed
        if stats is not None and observed is not None and observed.positive is not None:
            event = visible(str(observed.classes[observed.positive]))
            notes.append(self.say("event", column=visible(observed.name), positive=event))
        if stats is not None and stats.weighted is not None:
            notes.append(self.say("weighted", column=visible(stats.weighted.column)))
        return Diagram(subject=self.say("subject", target=visible(target.name)), legend=legend, notes=notes)

    def test(self, title: tuple[str, ...], rules: slice) -> Box:
        """A test, with the rows of the rules below it."""
        if not self._rows:
            return Box(title)
        by_class = [" / ".join(f"{each:,.10g}" for each in self._sums(rules))] if self._has_legend else []
        return Box(title, (self._coverage(rules), *by_class), shares=self._shares(rules))

    def folded(self, title: str, hidden: int, rules: slice | NDArray[np.int64]) -> Box:
        """What stands for `hidden` rules that are not drawn."""
        key = f"hidden_{self.ends}"
        if not self._rows:
            return Box((title,), (self.say(key, count=hidden),), folded=True)
        details = (self._coverage(rules), self.say(key, count=hidden))
        return Box((title,), details, shares=self._shares(rules), folded=True)

    def answer(self, rule: int) -> Box:
        ruled, stats, own = self._fitted.ruled, self._fitted.rule_stats, slice(rule, rule + 1)
        label, value = int(ruled.rule_labels[rule]), float(ruled.rule_values[rule, 0])
        title = self._classes[label] if self._classes else _rounded(value)
        name = self._fitted.rules[rule].name if isinstance(ruled, RuleList) and ruled.names else None
        named = () if name is None else (visible(name),)
        colour = palette.class_colour(label) if self._classes else palette.number_colour(value, *self._span)
        if stats is None or not self._rows:
            return Box((title,), (*named, *self._probability(rule, None)), colour)
        coverage, sums, confidence = self._coverage(own), self._sums(own), None
        details = [
            self.say("rule", id=str(rule + 1), coverage=coverage) if self.ends == "rules" else coverage
        ]
        deviations = (stats.weighted or stats).deviations
        if (observed := self._fitted.schema.observed) is not None:
            if observed.positive is not None and any(sums):
                details.append(self.say("event_rate", share=percent(sums[observed.positive] / sum(sums))))
        elif self._classes and sum(sums):
            key = "correct" if stats.weighted is None else "weighted_correct"
            confidence = percent(sums[label] / sum(sums))
            details.append(self.say(key, rows=int(stats.counts[rule, label]), share=confidence))
        elif deviations is not None and not np.isnan(deviations[rule]):
            details.append(self.say("deviation", value=_rounded(float(deviations[rule]), 3)))
        return Box(
            (title,), (*named, *details, *self._probability(rule, confidence)), colour, self._shares(own)
        )

    def _probability(self, rule: int, confidence: str | None) -> list[str]:
        """The score that a cut-off is compared with, or else a probability that is not the confidence."""
        ruled, target = self._fitted.ruled, self._fitted.schema.target
        if target.positive is not None and target.cutoff is not None:
            score = percent(ruled.rule_values[rule, target.positive])
            return [self.say("score", positive=self._classes[target.positive], share=score)]
        if confidence is None:
            return []
        share = percent(ruled.rule_values[rule, ruled.rule_labels[rule]])
        return [] if share == confidence else [self.say("probability", share=share)]

    def vote(self, votes: NDArray[np.float64], link: Link) -> Box:
        """A leaf of an ensemble's tree: what it adds to the scores."""
        if not self._classes:
            return Box((f"{votes[0]:+.4g}",), colour=palette.NEUTRAL)
        ranked = np.argsort(-np.abs(votes), kind="stable")[:_MOST_VOTES].tolist()
        lines = [f"{self._classes[each]} {votes[each]:+.3g}" for each in ranked if votes[each]] or ["0"]
        favours_one = votes.max() > 0 or (link is Link.SOFTMAX and len(votes) == 2 and votes.any())
        colour = palette.class_colour(int(votes.argmax())) if favours_one else palette.NEUTRAL
        return Box((lines[0],), tuple(lines[1:]), colour)

    def _sums(self, rules: slice | NDArray[np.int64]) -> list[float]:
        assert self._fitted.rule_stats is not None
        return self._fitted.rule_stats.sums[rules].sum(axis=0).tolist()

    def _coverage(self, rules: slice | NDArray[np.int64]) -> str:
        stats, weight = self._fitted.rule_stats, sum(self._sums(rules))
        assert stats is not None
        count, share = int(stats.counts[rules].sum()), percent(weight / (self._weight or 1))
        if stats.weighted is None:
            return self.say("rows", count=count, share=share)
        return self.say("weighted_rows", count=count, weight=f"{weight:,.10g}", share=share)

    def _shares(self, rules: slice | NDArray[np.int64]) -> tuple[float, ...]:
        sums = self._sums(rules)
        total = sum(sums)
        return tuple(each / total for each in sums) if self._has_legend and total else ()


def _rounded(value: float, digits: int = 5) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value + 0.0:.{digits}g}"
