"""Rules for programs and spreadsheets: as records, CSV and JSON."""

from collections.abc import Sequence
from math import inf
from typing import Any

from ruletree.conditions import CategorySet, Condition, conjunction_text
from ruletree.document import say
from ruletree.model.fitted import Fitted
from ruletree.model.rule import Rule, list_rules
from ruletree.model.rule_stats import RuleStats
from ruletree.render.i18n import plain, words
from ruletree.render.json_text import json_text
from ruletree.render.rules.notes import cutoff_notes, order_note, outcome_notes, value_notes, weight_notes
from ruletree.render.spreadsheets import heading, rows_csv
from ruletree.rule_words import NOTE_SEPARATOR, name_text
from ruletree.schema import Column, Kind, Schema, Target


def rule_records(
    fitted: Fitted, language: str = "en", held_out: RuleStats | None = None
) -> list[dict[str, Any]]:
    """One flat record per rule. An undefined statistic is None. `held_out` adds a second set of them."""
    wording, target = words(language), fitted.schema.target
    otherwise = wording.always if len(fitted.rules) == 1 else plain(say("rules.otherwise"), language)
    is_named = any(rule.name for rule in fitted.rules)
    is_classified = not target.is_regression and fitted.schema.observed is None
    records = [
        {
            "id": rule.id,
            **({"name": rule.name} if is_named else {}),
            "conditions": conjunction_text(rule.conditions, wording) if rule.conditions else otherwise,
            "prediction": rule.prediction,
            **_statistics(rule, fitted.schema),
            **({"probability": rule.probability} if is_classified else {}),
            **({"score": rule.score} if is_classified and target.positive is not None else {}),
        }
        for rule in fitted.rules
    ]
    if held_out is not None:
        for record, rule in zip(records, list_rules(fitted.ruled, held_out), strict=True):
            record |= {f"held_out_{name}": value for name, value in _statistics(rule, fitted.schema).items()}
    return records


def rules_csv(fitted: Fitted, language: str = "en", held_out: RuleStats | None = None) -> str:
    return records_csv(rule_records(fitted, language, held_out), sheet_notes(fitted, language), language)


def sheet_notes(fitted: Fitted, language: str = "en") -> list[str]:
    """What a CSV of the rules must say for them to read back."""
    title = plain(say("rules.title", target=name_text(fitted.schema.target.name)), language)
    return [*_notes(fitted, language), title]


def records_csv(records: list[dict[str, Any]], notes: Sequence[str], language: str) -> str:
    """A CSV has no place for a heading, so the first row's last cell says how to read the rules."""
    records[0]["how_to_read"] = NOTE_SEPARATOR.join(notes)
    for record in records:
        if record.get("prediction", "") is None:
            record["prediction"] = "NULL"
    return rows_csv(
        [[heading(name, language) for name in records[0]], *(map(each.get, records[0]) for each in records)]
    )


def rules_json(fitted: Fitted, language: str = "en") -> str:
    target = fitted.schema.target
    rules = [
        {
            **record,
            "conditions": [condition_record(condition) for condition in rule.conditions],
            "text": record["conditions"],
            **({} if target.is_regression else {"distribution": rule.distribution}),
        }
        for rule, record in zip(fitted.rules, rule_records(fitted, language), strict=True)
    ]
    document = {
        **target_record(target),
        "order": fitted.ruled.rule_order,
        "how_to_read": _notes(fitted, language),
        "columns": list(map(column_record, fitted.ruled.used_fields)),
        "rows": None if fitted.rule_stats is None else fitted.rule_stats.rows,
        "rules": rules,
    }
    return json_text(document)


def _notes(fitted: Fitted, language: str) -> Sequence[str]:
    notes = (
        order_note(fitted.ruled),
        *cutoff_notes(fitted),
        *value_notes(fitted.ruled),
        *outcome_notes(fitted),
        *weight_notes(fitted),
    )
    return [plain(note, language) for note in notes]


def _statistics(rule: Rule, schema: Schema) -> dict[str, Any]:
    target = schema.measured_target
    counted = {"covered": rule.covered, "support": rule.support}
    weights = {} if rule.weight is None else {"weight": rule.weight}
    if target.is_regression:
        return {**counted, "mean": rule.mean, "std": rule.std, **weights}
    low, high = rule.interval or (None, None)
    if schema.observed is not None:
        rates = {"event_rate": rule.event_rate, "lift": rule.lift}
        return {**counted, **rates, "event_rate_low": low, "event_rate_high": high, **weights}
    quality = {"correct": rule.correct, "confidence": rule.confidence, "lift": rule.lift}
    more = {**weights, "correct_weight": rule.correct_weight} if weights else {}
    more |= {} if target.positive is None else {"event_rate": rule.event_rate}
    return {**counted, **quality, "confidence_low": low, "confidence_high": high, **more}


def _value(column: Column, encoded: float) -> float | str:
    return encoded if column.kind is Kind.NUMBER else column.show(encoded)


def target_record(target: Target) -> dict[str, Any]:
    score = (
        {}
        if target.positive is None
        else {"positive": target.classes[target.positive], "cutoff": target.cutoff}
    )
    return {"target": target.name, "classes": target.classes, **score}


def column_record(column: Column) -> dict[str, Any]:
    fill = None if column.fill is None else _value(column, column.fill)
    described = {"name": column.name, "kind": column.kind, "fill": fill}
    other = {"other": True} if column.has_other else {}
    return described if column.is_ordered else {**described, "categories": column.listed_categories, **other}


def condition_record(condition: Condition) -> dict[str, Any]:
    test: dict[str, Any]
    if isinstance(condition, CategorySet):
        test = {"not_in": condition.excluded_values} if condition.includes_other else {"in": condition.values}
    elif condition.holds_for_no_value:
        test = {"in": []}
    else:
        bounds = {"above": condition.low, "up_to": condition.high}
        test = {name: _value(condition.field, bound) for name, bound in bounds.items() if abs(bound) < inf}
    return {"column": condition.column, **test, "missing": bool(condition.includes_missing)}
