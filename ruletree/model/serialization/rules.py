"""Rule lists, and the figures of rules, in a model file."""

from math import inf, nan
from typing import Any

import numpy as np

from ruletree import limits
from ruletree.conditions import CategorySet, Condition, Conditions, Interval, merge_into, no_value
from ruletree.model.alternatives import add_up_to
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats, WeightedStats
from ruletree.model.serialization.arrays import (
    read_matrix,
    read_numbers,
    read_whole,
    write_array,
    write_matrix,
)
from ruletree.model.serialization.schema import require_count, require_thresholds
from ruletree.model.serialization.trees import require_shares
from ruletree.model.serialization.validation import number, record, require, typed
from ruletree.model.sparse_rows import as_dense
from ruletree.schema import Column, Schema, Target

_SPREAD = ("means", "deviations")


def write_rule_list(rule_list: RuleList) -> dict[str, Any]:
    parts = (
        rule_list.names or [None] * len(rule_list.rule_labels),
        rule_list.rule_conditions,
        (rule_list.rule_values + 0.0).tolist(),
        rule_list.rule_labels.tolist(),
        rule_list.written_parts or [()] * len(rule_list.rule_labels),
    )
    rules = [
        ({} if name is None else {"name": name})
        | {"if": [_write_condition(each) for each in conditions], "label": label, "value": value}
        | ({"written": [_write_condition(each) for each in written]} if written else {})
        for name, conditions, value, label, written in zip(*parts, strict=True)
    ]
    return {"any_order": bool(rule_list.any_order), "rules": rules}


def _write_condition(condition: Condition) -> dict[str, Any]:
    fields: dict[str, Any] = {"column": condition.column}
    if isinstance(condition, CategorySet) or condition.holds_for_no_value:
        fields["in"] = sorted(map(int, condition.codes)) if isinstance(condition, CategorySet) else []
    else:
        bounds = {"above": condition.low, "up_to": condition.high}
        fields |= {name: float(bound) + 0.0 for name, bound in bounds.items() if abs(bound) < inf}
    return {**fields, "missing": bool(condition.includes_missing)}


def read_rule_list(document: dict[str, Any], schema: Schema) -> RuleList:
    outputs = schema.target.outputs
    rules, values, labels, names, parts = [], [], [], [], []
    for listed in typed(document["rules"], list, "'rules'"):
        fields = record(listed, "a rule", ("if", "label", "value"), ("name", "written"))
        conditions = tuple(_read_condition(each, schema) for each in typed(fields["if"], list, "'if'"))
        require(len({each.column for each in conditions}) == len(conditions), "a rule tests a column twice")
        require(0 <= typed(fields["label"], int, "'label'") < outputs, "a rule's class does not exist")
        require(
            len(typed(fields["value"], list, "'value'")) == outputs, "a rule's value does not fit the target"
        )
        rules.append(conditions)
        parts.append(_read_written_parts(fields.get("written", []), conditions, schema))
        values += fields["value"]
        labels.append(fields["label"])
        names.append(typed(fields["name"], str, "a rule's name") if "name" in fields else None)
    require(rules and not rules[-1], "the list does not end with a default rule")
    rule_values = read_numbers(values, "'value'", len(values)).reshape(-1, outputs)
    require_shares(rule_values, schema)
    any_order = typed(document["any_order"], bool, "'any_order'")
    require("" not in names, "a rule's name is empty")
    named = tuple(names) if any(names) else ()
    written = tuple(parts) if any(parts) else ()
    return RuleList(schema, tuple(rules), rule_values, np.array(labels, np.int32), any_order, named, written)


def _read_written_parts(value: Any, conditions: Conditions, schema: Schema) -> Conditions:
    parts = tuple(_read_condition(each, schema) for each in typed(value, list, "'written'"))
    merged = {
        each.column for each in conditions if parts and (merge_into(parts, each) or add_up_to(parts, each))
    }
    require(merged == {each.column for each in parts}, "a rule's 'written' does not agree with its 'if'")
    return parts


def _read_condition(value: Any, schema: Schema) -> Condition:
    fields = record(value, "a condition", ("column", "missing"), ("above", "up_to", "in"))
    name = typed(fields["column"], str, "a condition's column")
    require(name in schema.positions, f"a rule tests the unknown column {name!r}")
    column, missing = schema.columns[schema.positions[name]], typed(fields["missing"], bool, "'missing'")
    condition = (_read_interval if column.is_ordered else _read_category_set)(fields, column, missing)
    # Printed rules leave missing values unmentioned where a fill value stands for them.
    follows_fill = column.fill is None or condition.holds(column.fill) == missing
    require(follows_fill, f"a rule does not treat missing values in {name!r} as it treats that column's fill")
    return condition


def _read_interval(fields: dict[str, Any], column: Column, missing: bool) -> Condition:
    if "in" in fields:
        require(fields["in"] == [] and len(fields) == 3, f"a rule takes {column.name!r} for categories")
        return no_value(column, missing)
    low = number(fields["above"], "'above'") if "above" in fields else -inf
    high = number(fields["up_to"], "'up_to'") if "up_to" in fields else inf
    require(low < high, f"a rule's range of {column.name!r} is empty")
    require_thresholds(column, (low, high))
    return Interval(column, low, high, missing)


def _read_category_set(fields: dict[str, Any], column: Column, missing: bool) -> Condition:
    require("in" in fields and len(fields) == 3, f"a rule takes {column.name!r} for numbers")
    codes = typed(fields["in"], list, "'in'")
    known = all(type(code) is int and 0 <= code < len(column.categories) for code in codes)
    require(known, f"a rule tests a category that {column.name!r} does not have")
    return CategorySet(column, frozenset(codes), missing)


def write_rule_stats(stats: RuleStats, packed: bool) -> dict[str, Any]:
    def written(source: RuleStats | WeightedStats, *names: str) -> dict[str, Any]:
        arrays = {name: getattr(source, name) for name in (*names, *_SPREAD)}
        return {
            name: (write_matrix if array.ndim > 1 else write_array)(array, packed)
            for name, array in arrays.items()
            if array is not None
        }

    fields = written(stats, "counts")
    if (weighted := stats.weighted) is not None:
        fields["weighted"] = {"column": weighted.column, **written(weighted, "sums", "squares")}
    return fields


def read_rule_stats(value: Any, target: Target, rules: int) -> RuleStats:
    spread = _SPREAD if target.is_regression else ()

    def read_spread(fields: dict[str, Any]) -> dict[str, Any]:
        return {name: read_numbers(fields[name], repr(name), rules, nan) for name in spread}

    fields = record(value, "'figures'", ("counts", *spread), ("weighted",))
    require_count(rules * target.outputs, limits.MODEL_BYTES, "counts of rows")
    counts = as_dense(read_matrix(fields["counts"], "'counts'", rules, target.outputs, read_whole))
    require(counts.min() >= 0 and counts.sum(dtype=float) < 2**53, "a count of rows is negative or too large")
    weighted = None
    if "weighted" in fields:
        inner = record(fields["weighted"], "'weighted'", ("column", "sums", "squares", *spread))
        sums = as_dense(read_matrix(inner["sums"], "'sums'", rules, target.outputs))
        squares = read_numbers(inner["squares"], "'squares'", rules)
        are_weights = all(each.min() >= 0 and each.max() < 1e300 for each in (sums, squares))
        require(are_weights, "a sum of weights is negative or too large")
        column = typed(inner["column"], str, "the column of weights")
        weighted = WeightedStats(column, sums, squares, **read_spread(inner))
    return RuleStats(counts, **read_spread(fields), weighted=weighted)
