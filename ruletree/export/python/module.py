"""A model as one Python file that needs only the standard library."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from ruletree.conditions import conjunction_text
from ruletree.data.parse import grammar
from ruletree.export.plan import branches, figures_note, filled_columns, heading
from ruletree.export.python.names import INDENT, WIDTH, literal, packed, printable
from ruletree.export.python.rules import READERS, Statements, reader_name, value_literal
from ruletree.export.python.scorecard import scorecard_parts
from ruletree.export.python.spellings import spelling_parts
from ruletree.model.ensemble import Ensemble
from ruletree.model.fitted import Fitted
from ruletree.model.rule import Rule
from ruletree.model.score_transforms import IsotonicCurve, SigmoidCurve
from ruletree.model.tree import Tree
from ruletree.render.environment import environment
from ruletree.schema import Column, Kind

_MOST_SPELLED_RULES = 64  # above this, a leaf's comment has only its figures


def to_python(fitted: Fitted) -> str:
    predictor, classes = fitted.predictor, fitted.schema.target.classes
    columns = predictor.used_fields
    if fitted.card is not None:
        parts = scorecard_parts(fitted, fitted.card, columns)
    else:
        parts = _deciding(fitted, columns) if predictor.has_rules else _voting(predictor, columns)
    listed = [column for column in columns if column.kind in (Kind.TEXT, Kind.CODE) and not column.has_other]
    texts = [*fitted.schema.positions, *(name for column in columns for name in column.categories)]
    return (
        environment()
        .get_template("python/module.py.j2")
        .render(
            heading=list(map(printable, heading(fitted))),
            is_ensemble=not predictor.has_rules,
            is_scorecard=fitted.card is not None,
            answer_type=" | ".join(
                dict.fromkeys(type(label).__name__.removesuffix("Type") for label in classes)
            )
            or "float",
            classes=_tuple(map(literal, classes)) if classes else None,
            columns=_tuple(literal(column.name) for column in columns),
            categories={literal(column.name): _category_set(column) for column in listed},
            readers=set(map(reader_name, columns)),
            missing=packed("{", map(literal, (*grammar.MISSING_MARKERS, *grammar.MISSING_WORDS)), "}"),
            number_pattern=grammar.NUMBER.pattern,
            moment_pattern=grammar.MOMENT.pattern,
            old_encoding="gb18030"
            if any("\u4e00" <= each <= "\u9fff" for each in "".join(texts))
            else "cp1252",
            **spelling_parts(columns),
            **parts,
        )
    )


def _deciding(fitted: Fitted, columns: Sequence[Column]) -> dict[str, Any]:
    predictor, rules = fitted.ruled, fitted.rules
    if isinstance(predictor, Tree):
        spelled = len(rules) <= _MOST_SPELLED_RULES
        lines = Statements(columns).nested(branches(predictor), lambda leaf: f"\0{leaf}", reads=True)
        body = [each for line in lines for each in _with_rule(line, rules, spelled)]
    else:
        body = list(Statements(columns, filled_columns(predictor)).flat(rules))
    table = [
        f"{rule.id}: Rule({rule.id}, {literal(rule.prediction)}"
        + (f", {rule.distribution!r})" if rule.distribution else ")")
        for rule in rules
    ]
    return {"body": [INDENT + line if line else "" for line in body], "rules": table}


def _with_rule(line: str, rules: Sequence[Rule], spelled: bool) -> list[str]:
    statement, is_return, leaf = line.partition("\0")
    if not is_return:
        return [line]
    rule, indent = rules[int(leaf)], statement.removesuffix("return ")
    notes = [figures_note(rule)]
    if spelled:
        whole = printable(f"{conjunction_text(rule.conditions)} -> {rule.prediction}")
        notes += textwrap.wrap(whole, max(40, WIDTH - 6 - len(indent)), break_on_hyphens=False)
    return [*(f"{indent}# {note}" for note in notes), f"{statement}RULES[{rule.id}]"]


def _voting(ensemble: Ensemble, columns: Sequence[Column]) -> dict[str, Any]:
    statements, trees, target = Statements(columns), [], ensemble.schema.target
    for tree in ensemble.trees:
        votes = [repr(tuple(vote)) for vote in tree.rule_values.tolist()]
        used = tree.used_fields
        names = [statements.variables[column.name] for column in used]
        parameters = (f"{name}: {READERS[column.kind][1]}" for name, column in zip(names, used, strict=True))
        trees.append(
            {
                "arguments": ", ".join(names),
                "parameters": packed("(", parameters, ")", width=50),
                "body": [
                    INDENT + line for line in statements.nested(branches(tree), votes.__getitem__, False)
                ],
            }
        )
    return {
        "body": [INDENT + statements.read(column, inline=True) for column in columns],
        "trees": trees,
        "base": _tuple(map(repr, ensemble.base.tolist())),
        "link": ensemble.link.value,
        "cutoff": target.cutoff,
        "decision": ensemble.decision,
        "calibrator": ensemble.calibrator,
        "curves": [_curve(curve) for curve in ensemble.calibrator.curves] if ensemble.calibrator else [],
    }


def _curve(curve: SigmoidCurve | IsotonicCurve) -> str:
    """A function of the template, and its arguments after the first."""
    if isinstance(curve, SigmoidCurve):
        return f"(sigmoid, {float(curve.slope)}, {float(curve.intercept)})"
    x, y = (packed("[", map(str, each), "]", INDENT) for each in curve)
    return f"(interpolated, {x}, {y})"


def _category_set(column: Column) -> str:
    values = [value_literal(column, code) for code in range(len(column.categories))]
    return packed("{", values, "}", INDENT) if values else "set()"


def _tuple(items: Iterable[str]) -> str:
    found = list(items)
    return f"({found[0]},)" if len(found) == 1 else packed("(", found, ")")
