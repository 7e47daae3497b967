"""A scorecard as a picture: a table with a bar for each line's points, or a chain of boxes."""

from dataclasses import dataclass
from textwrap import wrap

import numpy as np
from numpy.typing import NDArray

from ruletree.document import say
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.render import palette
from ruletree.render.diagrams.boxes import Arrow, Box, Diagram
from ruletree.render.diagrams.labels import conjunction_lines, visible, wrapped
from ruletree.render.i18n import catalogue
from ruletree.render.rules.scorecard import (
    adding_notes,
    answer_notes,
    card_of,
    points_texts,
    probability_steps,
    shown_figures,
)

_NOTE_WIDTH = {"en": 100, "zh": 60}


@dataclass(frozen=True)
class DrawnLine:
    conditions: tuple[str, ...]
    points: tuple[str, ...]
    bar: float  # from -1 to 1; 0 where the line has points for several classes
    figures: tuple[str, ...]
    is_met: bool  # by the highlighted row


@dataclass(frozen=True)
class DrawnCard:
    """What the picture says. DOT and Mermaid only print it."""

    title: str
    header: tuple[str, ...]  # the conditions, the points, and each figure
    lines: tuple[DrawnLine, ...]
    steps: tuple[tuple[str, str], ...]  # labels, and then totals with their probabilities
    notes: tuple[str, ...]

    def as_chain(self) -> Diagram:
        diagram, arrow = Diagram(is_chain=True, subject=self.title, notes=list(self.notes)), None
        for line in self.lines:
            test = diagram.add(Box(line.conditions), arrow, line.is_met)
            diagram.add(Box(line.points, colour=bar_colour(line.bar)), Arrow(test, level=True), line.is_met)
            arrow = Arrow(test)
        return diagram


def bar_colour(bar: float) -> str:
    return palette.NEUTRAL if not bar else palette.class_colour(bar > 0)


def drawn_card(
    fitted: Fitted, max_depth: int | None, row: NDArray[np.float64] | None, language: str
) -> DrawnCard:
    """`row` is an encoded row, whose lines are marked."""
    if max_depth is not None:
        raise RuleTreeError("A scorecard is drawn whole, so max_depth does not apply. Leave it out.")
    card, wording, target = card_of(fitted), catalogue(language), fitted.schema.target
    figures = list(map(shown_figures, card.figures(fitted.line_stats)))
    names = [name for name in ("support", "event_rate", "mean") if figures and name in figures[0]]
    notes, met = [*adding_notes(card), *answer_notes(fitted)], [False] * len(card.lines)
    if row is not None:
        values = np.reshape(row, (-1, 1))
        met, (answer,) = card.met(values)[:, 0].tolist(), fitted.predict(values)
        total = " / ".join(map(str, card.totals(values)[0].tolist()))
        answer = f"{answer:.12g}" if target.is_regression else str(target.classes[answer])
        notes.append(say("scorecard.row_total", points=total, answer=answer))
    longest = max((abs(line.points[0]) for line in card.lines), default=0) or 1
    lines = tuple(
        DrawnLine(
            conjunction_lines(line.conditions, wording.words),
            wrapped(map(visible, points_texts(card, line))),
            line.points[0] / longest if len(card.outputs) == 1 else 0,
            tuple(str(shown[name]) for name in names),
            is_met,
        )
        for line, shown, is_met in zip(card.lines, figures, met, strict=True)
    )
    keys = ["rules.column.conditions", "scorecard.column.points", *(f"rules.column.{name}" for name in names)]
    labels = (wording.plain(say("scorecard.column.total")), wording.plain(say("rules.column.probability")))
    steps, width = probability_steps(card), _NOTE_WIDTH.get(language, _NOTE_WIDTH["en"])
    return DrawnCard(
        visible(wording.plain(say("scorecard.title", target=target.name))),
        tuple(wording.plain(say(key)) for key in keys),
        lines,
        (labels, *steps) if steps else (),
        tuple(visible(part) for note in notes for part in wrap(wording.plain(note), width)),
    )
