"""The one way in to every level of simplification."""

from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Interval
from ruletree.data.dataset import Dataset
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats
from ruletree.model.tree import Tree
from ruletree.options import Options
from ruletree.rules.boxes.regions import answers_of
from ruletree.rules.exact.simplify import exact_rules, unordered_rules
from ruletree.rules.summary import scores, sizes

Rows = TypeVar("Rows")


class _Seen(NamedTuple):
    """Per row, the rule that decides it after and before."""

    new_rule: NDArray[np.int32]
    old_rule: NDArray[np.int32]
    weights: NDArray[np.float64] | None


def simplify(fitted: Fitted, dataset: Dataset | None, options: Options) -> Fitted:
    """`fitted` at the level `options.simplify`, measured. `metadata.simplified` says what changed."""
    level = options.simplify or "none"
    refuse_misplaced_options(options)
    if level == "none":
        return fitted
    if level == "compact":
        from ruletree.rules.compact.task import compact, task_for

        return compact(task_for(fitted, require_rows(dataset), options))
    source, target = fitted.ruled, fitted.schema.target
    rules = exact_rules(source) if level == "exact" else unordered_rules(source)
    conditions, answers = tuple(each for each, _ in rules), np.array([answer for _, answer in rules])
    labels = np.zeros(len(rules), np.int32) if target.is_regression else answers.astype(np.int32)
    values = answers[:, None] if target.is_regression else np.zeros((len(rules), target.outputs))
    result, figures = RuleList(fitted.schema, conditions, values, labels, level == "unordered"), None
    summary: dict[str, Any] = {"level": level, **sizes(source, result)}
    seen = None
    if dataset is not None:
        seen = _Seen(
            result.route(dataset.values, options.jobs),
            source.route(dataset.values, options.jobs),
            dataset.weights,
        )
        figures = RuleStats.count(seen.new_rule, dataset.target, len(rules), len(target.classes))
        before = np.array(answers_of(source))[seen.old_rule]
        summary |= scores(before, answers[seen.new_rule], dataset.target, target.is_regression)
    if not target.is_regression:
        _fill_in_shares(result, fitted, seen)
    return Fitted(result, figures, replace(fitted.metadata, simplified=summary))


def require_rows(data: Rows | None) -> Rows:
    if data is None:
        raise RuleTreeError("The level 'compact' learns from rows, so it needs a table. Give it the data.")
    return data


def refuse_misplaced_options(options: Options) -> None:
    for name in ("max_rules", "brevity"):
        if getattr(options, name) is not None and options.simplify != "compact":
            raise RuleTreeError(
                f"{name} applies only to the simplification level 'compact', the one that may change "
                "predictions. Choose that level, or leave the option out."
            )


def _fill_in_shares(result: RuleList, source: Fitted, seen: _Seen | None) -> None:
    """A rule's class shares are the mean of the source's over what it decides, so its class leads."""
    old, values = source.ruled, result.rule_values
    weights = np.full(len(old.rule_labels), 1e-9)
    if isinstance(old, Tree):
        weights += old.weight[old.leaves]
    elif source.rule_stats is not None:
        weights += source.rule_stats.counts.sum(axis=1)

    def fill_empty_from(rows: _Seen) -> None:
        distinct, inverse = np.unique(
            rows.new_rule.astype(np.int64) * len(weights) + rows.old_rule, return_inverse=True
        )
        new_rule, old_rule = np.divmod(distinct, len(weights))
        shares = np.bincount(inverse, rows.weights, len(distinct)) * (values.sum(axis=1) == 0)[new_rule]
        np.add.at(values, new_rule, old.rule_values[old_rule] * shares[:, None])

    if seen is not None:
        fill_empty_from(seen)
    if not values.any(axis=1).all():
        inputs = _one_input_per_rule(old)
        fill_empty_from(_Seen(result.route(inputs), old.route(inputs), weights))
    for rule in np.flatnonzero(~values.any(axis=1)):
        values[rule] = (weights * (old.rule_labels == result.rule_labels[rule])) @ old.rule_values
    values /= values.sum(axis=1, keepdims=True)


def _one_input_per_rule(predictor: Tree | RuleList) -> NDArray[np.float64]:
    schema = predictor.schema
    inputs = np.full((len(schema.columns), len(predictor.rule_conditions)), np.nan)
    for position, conditions in enumerate(predictor.rule_conditions):
        for each in conditions:
            if not each.holds_for_no_value:
                value = each.high if isinstance(each, Interval) else min(each.codes)
                inputs[schema.positions[each.column], position] = value
    return inputs
