"""Rules and trees as CASE expressions."""

from collections.abc import Callable, Iterable, Sequence

from ruletree.conditions import conjunction_text
from ruletree.export.plan import Branch, Move, branches, figures_note
from ruletree.export.sql.inputs import SqlInputs, is_flat
from ruletree.model.fitted import Fitted
from ruletree.model.rule import Rule
from ruletree.model.tree import Tree
from ruletree.sql.predicates import ALWAYS
from ruletree.sql.quoting import comment
from ruletree.sql.scopes import indented

_WIDTH = 100


def rules_case(fitted: Fitted, inputs: SqlInputs, answer: Callable[[Rule], str]) -> list[str]:
    """Each row's `answer`, with the rules' figures in comments."""
    rules = fitted.rules
    if len(rules) == 1:
        return [answer(rules[0])]
    if is_flat(fitted):
        return _flat_case(rules, inputs, answer)
    assert isinstance(fitted.predictor, Tree)
    plan = branches(fitted.predictor, inputs.dialect.most_nested_cases)
    return nested_case(
        plan, inputs, [f"{answer(rule)}  {comment(figures_note(rule))}" for rule in rules].__getitem__
    )


def _flat_case(rules: Sequence[Rule], inputs: SqlInputs, answer: Callable[[Rule], str]) -> list[str]:
    lines = []
    for rule in rules[:-1]:
        tests, result = inputs.tests(rule.conditions) or [ALWAYS], answer(rule)
        when = [f"WHEN {' AND '.join(tests)} THEN {result}"]
        if len(when[0]) > _WIDTH:
            when = [f"WHEN {tests[0]}", *(f" AND {test}" for test in tests[1:]), f"THEN {result}"]
        lines += [comment(figures_note(rule)), *when]
    last = rules[-1]
    rest = [comment(f"All that is left: {conjunction_text(last.conditions)}")] if last.conditions else []
    return ["CASE", *indented([*lines, comment(figures_note(last)), *rest, f"ELSE {answer(last)}"]), "END"]


def nested_case(plan: Iterable[Branch], inputs: SqlInputs, answer: Callable[[int], str]) -> list[str]:
    lines = []
    for move, depth, conditions, leaf in plan:
        if move is Move.CLOSE:
            text = "END"
        else:
            start = f"WHEN {' AND '.join(inputs.tests(conditions))} THEN" if conditions else "ELSE"
            text = f"{start} {'CASE' if move is Move.OPEN else answer(leaf)}"
        lines.append("  " * (depth + 1) + text)
    return ["CASE", *lines, "END"] if len(lines) > 1 else [answer(0)]
