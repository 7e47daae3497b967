"""Rules for people: as plain text and as Markdown."""

from functools import partial

from ruletree.conditions import conjunction_text
from ruletree.document import Bullets, Conjunction, Document, Inline, Message, Paragraph, TableBlock, say
from ruletree.model.fitted import Fitted
from ruletree.model.rule import Rule
from ruletree.model.rule_list import RuleList
from ruletree.render.escaping import printable
from ruletree.render.i18n import catalogue
from ruletree.render.rules.notes import (
    change_notes,
    cutoff_notes,
    order_note,
    outcome_notes,
    value_notes,
    weight_notes,
)
from ruletree.rule_words import label_text, name_text, quote_if_ambiguous
from ruletree.schema import Label, number_text
from ruletree.text import percent

_UNDEFINED = "-"
_CLASS_STATISTICS = ("covered", "support", "correct", "confidence", "interval", "lift")
_OUTCOME_STATISTICS = ("covered", "support", "event_rate", "interval", "lift")
_NUMBER_STATISTICS = ("covered", "support", "mean", "std")


def rules_text(fitted: Fitted, language: str = "en") -> str:
    wording, rules = catalogue(language), fitted.rules
    target, width = name_text(fitted.schema.target.name), len(str(len(rules)))
    lines = [wording.plain(say("rules.heading", title=_title(fitted), size=_size(fitted)))]
    lines += [wording.plain(order_note(fitted.ruled)), ""]
    for rule in rules:
        form = "rule" if rule.conditions else "default" if _is_default(fitted, rule) else "only"
        conditions, answer = conjunction_text(rule.conditions, wording.words), answer_text(rule.prediction)
        statement = say(f"rules.{form}", conditions=conditions, target=target, answer=answer)
        if rule.name is not None:
            statement = say("rules.named", name=label_text(rule.name), rule=statement)
        lines.append(f"{rule.id:>{width}}. {wording.plain(statement)}")
        lines += [f"{'':{width + 4}}{wording.plain(each)}" for each in _figure_lines(fitted, rule)]
    if notes := _notes(fitted):
        lines += ["", *map(wording.plain, notes)]
    return "".join(f"{printable(line)}\n" for line in lines)


def _figure_lines(fitted: Fitted, rule: Rule) -> list[Message]:
    target, lines = fitted.schema.target, []
    if rule.covered is not None:
        kind = "weighted_" * (rule.weight is not None) + ("number" if target.is_regression else "class")
        if (observed := fitted.schema.observed) is not None:
            kind = "number" if observed.is_regression else "bare" if rule.event_rate is None else "outcome"
        lines.append(say(f"rules.{kind}_figures" if rule.covered else "rules.no_rows", **_statistics(rule)))
    if target.positive is not None and target.cutoff is not None:
        key = "rules.score" if rule.event_rate is None else "rules.score_and_rate"
        shown = _statistics(rule) | {"score": _score_text(rule.score or 0, target.cutoff)}
        lines.append(say(key, positive=answer_text(target.classes[target.positive]), **shown))
    elif rule.probability_is_distinct:
        lines.append(say("rules.probability", **_statistics(rule)))
    return lines


def _score_text(score: float, cutoff: float) -> str:
    """With the digits that keep it on its side of the cut-off, and keep a tiny one within 5% of itself."""
    for digits in range(2, 30):
        shown = float((text := f"{score:.{digits}%}").replace("%", "e-2"))
        if (shown >= cutoff) == (score >= cutoff) and abs(shown - score) <= score / 20:
            break
    return text


def rules_document(fitted: Fitted) -> Document:
    """The rules as one table, with how to read it."""
    target, stats = fitted.schema.target, fitted.rule_stats
    shown = [] if stats is None else [*(_NUMBER_STATISTICS if target.is_regression else _CLASS_STATISTICS)]
    if stats is not None and (observed := fitted.schema.observed) is not None:
        shown = [*(_NUMBER_STATISTICS if observed.is_regression else _OUTCOME_STATISTICS)]
    if stats is not None and stats.weighted is not None:
        shown.insert(1, "weight")
    if target.cutoff is not None:
        shown += ["score"] if stats is None else ["event_rate", "score"]
    elif any(rule.probability_is_distinct for rule in fitted.rules):
        shown.append("probability")
    header: list[Inline] = [say("rules.column.id"), say("rules.column.conditions"), fitted.schema.target.name]
    rows: list[list[Inline]] = [
        [
            str(rule.id) if rule.name is None else f"{rule.id}. {rule.name}",
            say("rules.otherwise") if _is_default(fitted, rule) else Conjunction(rule.conditions),
            answer_text(rule.prediction),
            *map(_statistics(rule).__getitem__, shown),
        ]
        for rule in fitted.rules
    ]
    table = TableBlock(
        [*header, *(say(f"rules.column.{name}") for name in shown)], rows, "rwl" + "r" * len(shown)
    )
    notes = [Bullets(found)] if (found := _notes(fitted)) else []
    return Document(_title(fitted), [Paragraph(order_note(fitted.ruled)), table, *notes], _size(fitted))


def answer_text(prediction: Label) -> str:
    """A number is printed in full: rounded, it would not be the model's answer."""
    if prediction is None:
        return "NULL"
    return number_text(prediction) if isinstance(prediction, float) else quote_if_ambiguous(str(prediction))


def _is_default(fitted: Fitted, rule: Rule) -> bool:
    return isinstance(fitted.predictor, RuleList) and rule.id > 1 and not rule.conditions


def _title(fitted: Fitted) -> Message:
    return say("rules.title", target=fitted.schema.target.name)


def _size(fitted: Fitted) -> Message:
    return say(
        "rules.size", rules=len(fitted.rules), conditions=sum(len(rule.conditions) for rule in fitted.rules)
    )


def _notes(fitted: Fitted) -> list[Message]:
    counted = [] if fitted.rule_stats is None else [say("rules.counted", rows=fitted.rule_stats.rows)]
    changes = change_notes(fitted.metadata.simplified, fitted.metadata.objective == "ranking")
    return [
        *cutoff_notes(fitted),
        *value_notes(fitted.ruled),
        *counted,
        *outcome_notes(fitted),
        *weight_notes(fitted),
        # Outcomes of their own are imitated without the true answers, but their figures count those.
        *(each for each in changes if fitted.schema.observed is None or not each.key.endswith("no_truth")),
    ]


def _statistics(rule: Rule) -> dict[str, Inline]:
    def shown(value: float | None, style: str) -> str:
        return _UNDEFINED if value is None else format(value, style)

    share = partial(percent, undefined=_UNDEFINED)
    low, high = map(share, rule.interval or (None, None))
    return {
        "covered": rule.covered or 0,
        "support": share(rule.support),
        "correct": rule.correct or 0,
        "confidence": share(rule.confidence),
        "interval": say("rules.span", low=low, high=high) if rule.interval else _UNDEFINED,
        "lift": shown(rule.lift, ".2f"),
        "weight": shown(rule.weight, ",.10g"),
        "correct_weight": shown(rule.correct_weight, ",.10g"),
        "probability": share(rule.probability),
        "score": share(rule.score, 2),
        "event_rate": share(rule.event_rate, 2),
        "mean": shown(rule.mean, ".6g"),
        "std": shown(rule.std, ".6g"),
    }
