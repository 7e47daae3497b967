"""What written rules answer: the classes of a table's target, numbers, or outcomes of their own."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from ruletree import limits
from ruletree.data.labels import label_positions
from ruletree.data.parse import grammar
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError, nearest
from ruletree.importers.written.constants import number_of
from ruletree.importers.written.syntax import Constant, ConstantForm, LineError, WrittenRules
from ruletree.model.true_outcomes import true_outcomes, truth_column
from ruletree.notices import warn
from ruletree.schema import Label, Schema, Target
from ruletree.text import unused_name


def written_target(
    written: WrittenRules, table: Table | None, target: str | None, read: Sequence[str]
) -> tuple[Schema, list[float]]:
    """A Schema without columns, and each rule's class, as a position, or its number."""
    answers = [rule.answer for rule in written.rules]
    are_numbers = all(each.form is ConstantForm.BARE and number_of(each.text) is not None for each in answers)
    name = None if table is None else truth_column(table, target, (written.observed, written.target), read)
    if name in read:
        if target is not None:
            raise RuleTreeError(
                f"The rules read the column {name!r}, so that is not their target. Name another."
            )
        name = None
    truth = None
    if (
        table is not None
        and name is not None
        and not (written.is_regression and are_numbers and not written.observed)
    ):
        truth = true_outcomes(table, name, as_classes=written.is_regression is False)
    if (event := _event_against_rest(written, truth)) is not None:
        sides = tuple(sorted((event, f"not {event}")))
        name = name or unused_name(written.target or target or "decision", read)
        own = Target(name, sides, positive=sides.index(event), against_rest=True)
        return Schema((), own), [sides.index(each.text) for each in answers]
    # A cut-off may be so high that no rule gives the class that the scores are for.
    unanswered = [] if written.cutoff is None or written.positive is None else [written.positive]
    is_bare = all(each.form is ConstantForm.BARE for each in answers)
    form = ConstantForm.BARE if is_bare else ConstantForm.QUOTED
    labels = _labels([*answers, *(Constant(text, form, 0) for text in unanswered)])
    known, labels = set(labels), labels[: len(answers)]
    if are_numbers and written.is_regression is not False and written.observed is None and not unanswered:
        are_fractions = any(isinstance(each, float) for each in labels)
        is_number = (
            are_fractions or len(set(labels)) > limits.CLASSES if truth is None else truth.is_regression
        )
        if written.is_regression or is_number:
            own = Target(name or unused_name(written.target or target or "prediction", read))
            return Schema((), own), [number_of(each.text) or 0.0 for each in answers]
    if truth is not None and truth.classes and written.observed is None:
        positions = label_positions([each.text for each in answers], truth.classes)
        strays = [
            each
            for each, at in zip(answers, positions, strict=True)
            if not at >= 0 or each.form is ConstantForm.NULL
        ]
        if not strays:
            return Schema((), truth), positions
        if not written.is_sql and len(strays) < len(answers):
            _refuse_mistyped(strays, truth)
    elif not written.is_sql:
        _warn_of_look_alikes(answers)
    classes = tuple(sorted(known, key=lambda label: (label is None, label)))
    limits.require_at_most(limits.CLASSES, len(classes), "The rules have {} different answers", "Group them.")
    own_name = written.target or (target if truth is None else None) or "decision"
    own = Target(
        unused_name("decision" if truth and own_name == truth.name else own_name, [*read, name or ""]),
        classes,
    )
    position = {label: at for at, label in enumerate(classes)}
    return Schema((), own, truth), [position[label] for label in labels]


def _event_against_rest(written: WrittenRules, truth: Target | None) -> str | None:
    """The class that mined rules set against all others, which they call "not" that class."""
    event, texts = written.positive, {rule.answer.text for rule in written.rules}
    if event is None or written.observed is not None or texts - {event} != {f"not {event}"}:
        return None
    return event if truth is None or f"not {event}" not in truth.classes else None


def _labels(answers: Sequence[Constant]) -> list[Label]:
    """All of one type, apart from NULL."""
    texts = {each.text for each in answers if each.form is not ConstantForm.NULL}
    typed: dict[str, Any] = {text: text for text in texts}
    if all(each.form is not ConstantForm.QUOTED for each in answers):
        numbers = {text: None if grammar.ZERO_LED_CODE.fullmatch(text) else number_of(text) for text in texts}
        if all(text.lower() in grammar.BOOLEAN_WORDS for text in texts):
            typed = {text: text.lower() == "true" for text in texts}
        elif None not in numbers.values():
            are_whole = all(text.removeprefix("-").isdecimal() for text in texts)
            typed = {text: int(text) for text in texts} if are_whole else numbers
    return [None if each.form is ConstantForm.NULL else typed[each.text] for each in answers]


def _refuse_mistyped(strays: Sequence[Constant], truth: Target) -> None:
    for each in strays[: limits.CLASSES]:
        if each.form is ConstantForm.BARE and (close := nearest(each.text, map(str, truth.classes))):
            raise LineError(
                each.line,
                f"{each.text!r} is not a class of {truth.name!r}. Did you mean {close!r}? "
                "If it is an outcome of its own, put it in quotes.",
            )


def _warn_of_look_alikes(answers: Sequence[Constant]) -> None:
    """An answer that one rule gives, and that has the letters of another's, is probably that one."""
    counts = Counter(each.text for each in answers)
    commoner = {"".join(sorted(text.lower())): text for text, _ in reversed(counts.most_common())}
    for each in answers:
        other = commoner["".join(sorted(each.text.lower()))]
        if (
            each.form is ConstantForm.BARE
            and each.text.isalpha()
            and counts[each.text] == 1
            and other != each.text
        ):
            warn(f"Line {each.line}: only this rule answers {each.text!r}. Did you mean {other!r}?")
