"""A scorecard for people: as plain text and as a document."""

from collections.abc import Mapping
from typing import Any

from ruletree.document import (
    Block,
    Bullets,
    Conjunction,
    Document,
    Inline,
    Joined,
    Message,
    Paragraph,
    TableBlock,
    say,
)
from ruletree.model.fitted import Fitted
from ruletree.model.scorecard import CardLine, Scorecard
from ruletree.render.escaping import printable
from ruletree.render.i18n import catalogue
from ruletree.render.rules.notes import value_notes_for
from ruletree.rule_words import name_text, quote_if_ambiguous
from ruletree.schema import number_text
from ruletree.text import percent

_STYLES = {"covered": ",", "lift": ".2f", "mean": ".6g"}  # the other figures are shares
_MOST_STEPS = 12  # of the table from points to probability


def card_of(fitted: Fitted) -> Scorecard:
    assert fitted.card is not None
    return fitted.card


def scorecard_text(fitted: Fitted, language: str = "en") -> str:
    wording, card = catalogue(language), card_of(fitted)
    width = len(str(len(card.lines)))
    lines = [wording.plain(say("rules.heading", title=_title(fitted), size=_size(fitted)))]
    lines += [*map(wording.plain, adding_notes(card)), ""]
    for place, (line, figures) in enumerate(zip(card.lines, line_figures(fitted), strict=True), 1):
        statement = say(
            "scorecard.line", points=Joined(points_texts(card, line)), conditions=Conjunction(line.conditions)
        )
        lines.append(f"{place:>{width}}. {wording.plain(statement)}")
        if figures:
            kind = "event" if "event_rate" in figures else "number" if "mean" in figures else "rows"
            covers = say(
                f"scorecard.covers.{kind}", **{**shown_figures(figures), "covered": figures["covered"]}
            )
            lines.append(f"{'':{width + 4}}{wording.plain(covers)}")
    lines += [*[""] * bool(card.lines), *map(wording.plain, answer_notes(fitted))]
    if steps := probability_steps(card):
        size = max(len(text) for step in steps for text in step) + 2
        lines.append("")
        for key, texts in zip(("points", "probability"), zip(*steps, strict=True), strict=True):
            lines.append(
                wording.plain(say(f"scorecard.steps.{key}")) + "".join(each.rjust(size) for each in texts)
            )
    if notes := _notes(fitted):
        lines += ["", *map(wording.plain, notes)]
    return "".join(f"{printable(line)}\n" for line in lines)


def scorecard_document(fitted: Fitted) -> Document:
    blocks = scorecard_blocks(fitted, _lines_table(fitted))
    notes = [Bullets(found)] if (found := _notes(fitted)) else []
    return Document(_title(fitted), [*blocks, *notes], _size(fitted))


def scorecard_blocks(fitted: Fitted, lines: TableBlock) -> list[Block]:
    """A table of the lines, between how to add them up and what their total means."""
    card = card_of(fitted)
    blocks: list[Block] = [*map(Paragraph, adding_notes(card)), *[lines] * bool(card.lines)]
    blocks += map(Paragraph, answer_notes(fitted))
    if steps := probability_steps(card):
        totals, shares = zip(*steps, strict=True)
        header, row = [say("scorecard.column.total"), *totals], [say("rules.column.probability"), *shares]
        blocks.append(TableBlock(header, [row], "l" + "r" * len(steps)))
    return blocks


def _lines_table(fitted: Fitted) -> TableBlock:
    card = card_of(fitted)
    figures = list(map(shown_figures, line_figures(fitted)))
    names = list(figures[0]) if figures else []
    header = [say("scorecard.column.id"), say("rules.column.conditions"), say("scorecard.column.points")]
    rows: list[list[Inline]] = [
        [str(place), Conjunction(line.conditions), Joined(points_texts(card, line)), *shown.values()]
        for place, (line, shown) in enumerate(zip(card.lines, figures, strict=True), 1)
    ]
    align = "rw" + "rw"[len(card.outputs) > 1] + "r" * len(names)
    return TableBlock([*header, *(say(f"rules.column.{name}") for name in names)], rows, align)


def points_texts(card: Scorecard, line: CardLine) -> list[str]:
    """Such as "+12", or "setosa +12" and "virginica -3"."""
    if len(card.outputs) == 1:
        return [f"{line.points[0]:+}"]
    return [
        f"{_label(card, at)} {each:+}" for at, each in zip(card.outputs, line.points, strict=True) if each
    ]


def shown_figures(figures: dict[str, Any]) -> dict[str, Inline]:
    return {
        name: format(value, _STYLES[name])
        if name in _STYLES and value is not None
        else percent(value, 1, "-")
        for name, value in figures.items()
    }


def adding_notes(card: Scorecard) -> list[Message]:
    if len(card.outputs) == 1:
        return [say("scorecard.add_to" if card.base[0] else "scorecard.add", base=str(card.base[0]))]
    starts = [
        f"{_label(card, at)} {_short(base + card.scale.offsets[at] / card.scale.factor)}"
        for at, base in zip(card.outputs, card.base, strict=True)
    ]
    return [say("scorecard.add_by_class", starts=Joined(starts))]


def answer_notes(fitted: Fitted) -> list[Message]:
    """From a total to the model's answer and probability."""
    card, target = card_of(fitted), fitted.schema.target
    if target.is_regression:
        offset, factor = map(number_text, (card.scale.offsets[0], card.scale.factor))
        return [say("scorecard.number", target=name_text(target.name), offset=offset, factor=factor)]
    double, notes = _short(card.points_to_double), []
    if card.has_odds:
        scored, other = _label(card, card.outputs[0]), _label(card, 1 - card.outputs[0])
        event = f"{name_text(target.name)} = {scored}"
        notes.append(say("scorecard.odds", scored=event, even=_short(card.even_points), double=double))
        notes.append(say("scorecard.threshold", scored=scored, other=other, least=str(card.least_flagged)))
    else:
        notes += [say("scorecard.highest"), say("scorecard.shares", double=double)]
    if target.positive is not None and target.cutoff is not None:
        basis = fitted.metadata.cutoff_basis
        key = f"scorecard.cutoff.{basis if basis in ('f1', 'flag_rate') else 'given'}"
        notes.append(say(key, positive=_label(card, target.positive), cutoff=repr(target.cutoff)))
    return notes


def probability_steps(card: Scorecard) -> list[tuple[str, str]]:
    """Round totals across the card's span, each with its probability."""
    if not card.has_odds or not card.lines:
        return []
    reach = round(11 * card.points_to_double)  # beyond this, the odds are under 1 to 2,000
    middle = min(max(round(card.even_points), card.span[0]), card.span[-1])
    low, high = max(card.span[0], middle - reach), min(card.span[-1], middle + reach)
    strides = (first * 10**power for power in range(20) for first in (1, 2, 4, 5))
    stride = next(each for each in strides if (high - low) // each < _MOST_STEPS - 2)
    totals = range(-(-low // stride) * stride, high + 1, stride)
    shares = card.ensemble.linked(card.raw_scores(totals))[:, card.outputs[0]].tolist()
    return [(str(total), percent(share)) for total, share in zip(totals, shares, strict=True)]


def line_figures(fitted: Fitted) -> list[dict[str, Any]]:
    return card_of(fitted).figures(fitted.line_stats)


def _label(card: Scorecard, output: int) -> str:
    return quote_if_ambiguous(str(card.ensemble.schema.target.classes[output]))


def _short(number: float) -> str:
    """Without the last bits, which dividing by the scale's factor blurs."""
    return f"{number + 0.0:.12g}"


def _title(fitted: Fitted) -> Message:
    return say("scorecard.title", target=fitted.schema.target.name)


def _size(fitted: Fitted) -> Message:
    size = fitted.predictor.size
    return say("scorecard.size", lines=size.rules, conditions=size.conditions)


def _notes(fitted: Fitted) -> list[Message]:
    notes, target = value_notes_for(card_of(fitted).columns), fitted.schema.target
    if (stats := fitted.line_stats) is not None:
        notes.append(say("scorecard.counted", rows=int(stats.counts[-1].sum())))
        if target.positive is not None:
            notes.append(say("scorecard.event", positive=_label(card_of(fitted), target.positive)))
        if stats.weighted is not None:
            notes.append(say("scorecard.weighted", column=name_text(stats.weighted.column)))
    return notes + _fidelity_notes(fitted.metadata.simplified, target.is_regression)


def _fidelity_notes(summary: Mapping[str, Any], is_regression: bool) -> list[Message]:
    """Of a card that imitates a model. The summary may come from a file, so it may hold anything."""
    if not summary.get("imitates"):
        return []
    if not isinstance(rows := summary.get("unseen_rows"), int):
        return [say("rules.changes.no_fidelity")]
    keys = {"fidelity": "explains" if is_regression else "agrees", "score_fidelity": "explains"}
    return [
        say(f"scorecard.fidelity.{key}", rows=rows, share=percent(summary[name]))
        for name, key in keys.items()
        if isinstance(summary.get(name), int | float)
    ]
