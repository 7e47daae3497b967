"""Rules and trees as CASE expressions."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from math import ceil

import numpy as np

from ruletree.conditions import conjunction_text
from ruletree.export.plan import Branch, Move, branches, figures_note
from ruletree.export.sql.inputs import SqlInputs
from ruletree.model.fitted import Fitted
from ruletree.model.rule import Rule
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.sql.dialect import Dialect
from ruletree.sql.predicates import ALWAYS
from ruletree.sql.quoting import comment
from ruletree.sql.scopes import ScopeStep, SqlScope, indented, wrapped

_WIDTH = 100
_LEVELS_TOGETHER = 4


def rules_case(
    fitted: Fitted, inputs: SqlInputs, answer: Callable[[Rule], str], span: range | None = None
) -> list[str]:
    """Each row's `answer`, with the rules' figures in comments. It is NULL if no rule in `span` holds."""
    rules, tree = fitted.rules, fitted.predictor
    span = span or range(len(rules))
    if len(rules) == 1:
        return [answer(rules[0])]
    if inputs.is_flat:
        return _flat_case(rules[span.start : span.stop], span.stop == len(rules), inputs, answer)
    assert isinstance(tree, Tree)
    results = [answer(rule) if at in span else "NULL" for at, rule in enumerate(rules)]
    # Typed SQL does not tell apart neighbours that have one answer.
    kinds = results if inputs.is_typed else [at if at in span else -1 for at in range(len(rules))]
    plan = list(branches(tree, inputs.dialect.most_nested_cases, np.array(kinds, object)))
    if len(plan) == 1:
        return results[:1]
    stops = dict(pairwise([*sorted(each.leaf for each in plan if each.move is Move.ANSWER), len(rules)]))

    def noted(leaf: int) -> str:
        note = figures_note(rules[leaf]) if stops[leaf] == leaf + 1 else f"Rules {leaf + 1} to {stops[leaf]}"
        return f"{results[leaf]}  {comment(note)}"

    return nested_case(plan, inputs, noted)


def can_be_cut(fitted: Fitted) -> bool:
    """Between the parts of a model, NULL means that no rule has held yet. So it must be no answer."""
    return None not in fitted.schema.target.classes


def needs_steps(fitted: Fitted, dialect: Dialect) -> bool:
    """Whether a model has rules, and too many for one expression."""
    return fitted.predictor.has_rules and _step_count(fitted, dialect) > 1 and can_be_cut(fitted)


def _step_count(fitted: Fitted, dialect: Dialect) -> int:
    most = dialect.most_flat_tests if isinstance(fitted.predictor, RuleList) else dialect.most_tests
    return 1 if most is None else ceil(fitted.predictor.test_count / most)


def rule_steps(
    fitted: Fitted, inputs: SqlInputs, scope: SqlScope, answer: Callable[[Rule], str], span: range
) -> tuple[list[ScopeStep], list[str]]:
    """Steps that each try some of the rules in `span`, and a reference to the answer."""
    steps, so_far = [], inputs.carried[0] if inputs.carried else None
    length = ceil(len(fitted.rules) / max(1, _step_count(fitted, inputs.dialect)))
    for start in span[::length]:
        stop = min(start + length, span.stop)
        case = rules_case(fitted, inputs, answer, range(start, stop))

        value = inputs.apart(case)
        if so_far is not None:
            value = wrapped(f"CASE WHEN {so_far} IS NULL THEN ", value, f" ELSE {so_far} END")
        note = f"Rules {start + 1} to {stop}."
        step, (so_far,) = scope.step(
            f"r{stop}", {f"after_{stop}_rules": value}, note, fitted.schema.positions
        )
        steps.append(step)
    return steps, [str(so_far)]


def _flat_case(
    rules: Sequence[Rule], has_last: bool, inputs: SqlInputs, answer: Callable[[Rule], str]
) -> list[str]:
    lines, last = [], rules[-1]
    for rule in rules[:-1] if has_last else rules:
        tests, result = inputs.tests(rule.conditions) or [ALWAYS], answer(rule)
        when = [f"WHEN {' AND '.join(tests)} THEN {result}"]
        if len(when[0]) > _WIDTH:
            when = [f"WHEN {tests[0]}", *(f" AND {test}" for test in tests[1:]), f"THEN {result}"]
        lines += [comment(figures_note(rule)), *when]
    if not lines:
        return [answer(last)]
    if has_last:
        rest = [comment(f"All that is left: {conjunction_text(last.conditions)}")] if last.conditions else []
        lines += [comment(figures_note(last)), *rest, f"ELSE {answer(last)}"]
    return ["CASE", *indented(lines), "END"]


def nested_case(plan: Iterable[Branch], inputs: SqlInputs, answer: Callable[[int], str]) -> list[str]:
    lines, (opening, closing) = [], inputs.apart(["CASE", "END"])
    for move, depth, conditions, leaf in plan:
        is_apart = depth % _LEVELS_TOGETHER == _LEVELS_TOGETHER - 1
        if move is Move.CLOSE:
            text = closing if is_apart else "END"
        else:
            start = f"WHEN {' AND '.join(inputs.tests(conditions))} THEN" if conditions else "ELSE"
            text = f"{start} {answer(leaf) if move is Move.ANSWER else opening if is_apart else 'CASE'}"
        lines.append("  " * (depth + 1) + text)
    return ["CASE", *lines, "END"] if len(lines) > 1 else [answer(0)]
