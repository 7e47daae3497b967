"""The findings of a check of rules, in words."""

from collections.abc import Sequence

from ruletree.conditions import merge_into
from ruletree.document import Conjunction, Inline, Joined, Message, say
from ruletree.model.rule_list import RuleList
from ruletree.model.scorecard import Scorecard
from ruletree.render.escaping import printable
from ruletree.render.i18n import plain
from ruletree.render.rules.text import answer_text
from ruletree.rule_words import name_text
from ruletree.rules.boxes.examples import Row, value_text
from ruletree.rules.check.findings import CheckCode, RuleFault
from ruletree.rules.check.run import RuleCheck

_MOST_IDS = 10


def fault_message(check: RuleCheck, fault: RuleFault) -> Message:
    if check.fitted.card is not None:
        return _line_message(check, check.fitted.card, fault)
    rule, ruled = check.fitted.rules[fault.rule], check.fitted.ruled
    parts = ruled.written_parts[fault.rule] if isinstance(ruled, RuleList) and ruled.written_parts else ()
    written = tuple(
        part
        for each in rule.conditions
        for part in (parts if merge_into(parts, each) else [each])
        if part.column == each.column
    )
    answer = answer_text(rule.prediction)
    conditions = Conjunction(written) if written else say("rules.otherwise")
    text = rule.name or Joined([conditions, answer], " → ")
    subject = say("check.subject", id=str(rule.id), text=text)
    others, row = _rules(check, fault.others, fault.has_more_others), _row(fault.example or {})
    match fault.code:
        case CheckCode.UNREACHABLE_RULE if not fault.others:
            empty = next((each.column for each in rule.conditions if each.is_empty), None)
            if len(own := tuple(each for each in parts if each.column == empty)) > 1:
                return say("check.contradictory", rule=subject, conditions=Conjunction(own))
            return say("check.impossible", rule=subject)
        case CheckCode.UNREACHABLE_RULE:
            return say("check.hidden", rule=subject, others=others, row=row)
        case CheckCode.REDUNDANT_RULE:
            return say("check.redundant", rule=subject, others=others, row=row)
        case CheckCode.REDUNDANT_CONDITION:
            assert fault.condition is not None
            condition = Conjunction((fault.condition,))
            if fault.is_alternative:
                return say("check.absorbed", rule=subject, condition=condition)
            if fault.implied_by:
                return say(
                    "check.implied", rule=subject, condition=condition, rest=Conjunction(fault.implied_by)
                )
            finding = say("check.needless", rule=subject, condition=condition)
            example = say("check.needless_example", finding=finding, others=others, row=row)
            return example if fault.others else finding
        case CheckCode.ORDER_MATTERS:
            first = fault.others[0]
            by = _rules(check, fault.others[:1])
            key = "check.order" if check.fitted.schema.target.cutoff is None else "check.order_scored"
            return say(key, rule=subject, others=others, row=row, first=by, answer=_answer(check, first))
    return _monotone_message(check, fault, subject)


def _line_message(check: RuleCheck, card: Scorecard, fault: RuleFault) -> Message:
    subject = say(
        "check.card.subject", id=str(fault.rule + 1), text=Conjunction(card.lines[fault.rule].conditions)
    )
    if fault.code is CheckCode.UNREACHABLE_RULE:
        return say("check.impossible", rule=subject)
    assert fault.column and fault.example and fault.neighbour
    return say(
        "check.card.gains" if fault.change > 0 else "check.card.loses",
        rule=subject,
        column=name_text(fault.column),
        direction=_direction(check, fault.column),
        row=_row(fault.example),
        change=_value(fault.column, fault.neighbour[fault.column]),
        points=abs(fault.change),
    )


def _monotone_message(check: RuleCheck, fault: RuleFault, subject: Message) -> Message:
    assert fault.column and fault.example and fault.neighbour and check.scores
    sides = [(fault.rule, fault.example), (fault.others[0], fault.neighbour)]
    (lower, low_row), (higher, high_row) = sides if fault.neighbour_is_higher else sides[::-1]
    before, after = (_score(check, rule, other) for rule, other in ((lower, higher), (higher, lower)))
    return say(
        "check.monotone",
        rule=subject,
        column=name_text(fault.column),
        direction=_direction(check, fault.column),
        row=_row(low_row),
        change=_value(fault.column, high_row[fault.column]),
        before=before,
        after=after,
        lower=_rules(check, [lower]),
        higher=_rules(check, [higher]),
    )


def _score(check: RuleCheck, rule: int, other: int) -> Inline:
    """The rule's answer, or its probability with enough digits to tell it from the other's."""
    assert check.scores is not None
    own, theirs = check.scores.values[[rule, other]].tolist()
    if check.scores.positive is None or {own, theirs} == {0, 1}:
        return answer_text(check.fitted.rules[rule].prediction)
    digits = next((each for each in range(1, 15) if f"{own:.{each}%}" != f"{theirs:.{each}%}"), 15)
    return say("check.probability", share=f"{own:.{digits}%}", positive=_positive(check))


def _answer(check: RuleCheck, position: int) -> Inline:
    """With its score, where that is part of the answer."""
    rule, target = check.fitted.rules[position], check.fitted.schema.target
    if target.cutoff is None or target.positive is None:
        return answer_text(rule.prediction)
    score = say(
        "check.probability", share=f"{rule.score:.2%}", positive=answer_text(target.classes[target.positive])
    )
    return say("check.scored_answer", answer=answer_text(rule.prediction), score=score)


def _positive(check: RuleCheck) -> str:
    assert check.scores is not None and check.scores.positive is not None
    return answer_text(check.fitted.schema.target.classes[check.scores.positive])


def _direction(check: RuleCheck, column: str) -> Message:
    return say("check.up" if check.directions[column] > 0 else "check.down")


def _rules(check: RuleCheck, positions: Sequence[int], has_more: bool = False) -> Message:
    if check.fitted.card is not None:
        return say("check.card.line", id=str(positions[0] + 1))
    if len(positions) == 1 and not has_more:
        rule = check.fitted.rules[positions[0]]
        return say("check.named_rule" if rule.name else "check.rule", id=str(rule.id), name=rule.name or "")
    ids = Joined([str(each + 1) for each in positions[:_MOST_IDS]])
    return say("check.more_rules" if has_more or len(positions) > _MOST_IDS else "check.rules", ids=ids)


def _row(row: Row) -> Message:
    values = Joined([_value(name, value) for name, value in row.items()])
    return say("check.row", values=values) if row else say("check.any_row")


def _value(name: str, value: object) -> Inline:
    if value is None:
        return say("check.missing", column=name_text(name))
    return f"{name_text(name)} = {value_text(value)}"


def check_notes(check: RuleCheck) -> list[Message]:
    """What was checked for monotonicity, and what could not be settled."""
    notes, card = [], check.fitted.card
    if card is not None:
        notes += [say("check.card.scope"), *([] if check.directions else [say("check.card.monotone")])]
    if check.scores is not None:
        columns = [Joined([name_text(name), _direction(check, name)], " ") for name in check.directions]
        notes.append(say("check.monotone_columns", columns=Joined(columns)))
        if check.scores.ranked:
            notes.append(say("check.ranked", answers=Joined(list(map(answer_text, check.scores.ranked)))))
        elif check.scores.positive is not None:
            notes.append(say("check.scored", positive=_positive(check)))
    if check.unsettled and card is not None:
        notes.append(say("check.card.unsettled", ids=Joined([str(each + 1) for each in check.unsettled])))
    elif check.unsettled:
        notes.append(say("check.unsettled", count=len(check.unsettled), rules=_rules(check, check.unsettled)))
    return notes


def check_text(check: RuleCheck, language: str = "en", most: int | None = None) -> str:
    faults, rules = check.faults, check.fitted.predictor.size.rules
    group = "check" if check.fitted.card is None else "check.card"
    heading = "partial" if check.unsettled else "heading" if faults else "clean"
    lines: list[Inline] = [say(f"{group}.{heading}", findings=len(faults), rules=rules), *check_notes(check)]
    for fault in faults[:most]:
        lines += ["", say("check.finding", code=str(fault.code), message=fault_message(check, fault))]
    if most is not None and len(faults) > most:
        lines += ["", say("check.more", count=len(faults) - most)]
    if check.hits is not None:
        lines += ["", say(f"{group}.hits", rows=int(check.hits.decided.sum()))]
        lines += [
            say(f"{group}.hits_line", rule=_rules(check, [at]), hits=hits, unique=unique, decided=decided)
            for at, (hits, unique, decided) in enumerate(
                zip(*(each.tolist() for each in check.hits), strict=True)
            )
        ]
    return "".join(f"{printable(plain(line, language))}\n" for line in lines)
