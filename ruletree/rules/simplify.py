"""The one way in to every level of simplification."""

from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import Interval
from ruletree.data.dataset import Dataset
from ruletree.errors import RuleTreeError
from ruletree.learn.memory.table import count_overlap
from ruletree.learn.tables import LabelledRows, RuleOverlap
from ruletree.model.cutoff import apply_cutoff_options, default_positive, labels_at_cutoff, with_best_f1
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.rule_stats import RuleStats
from ruletree.model.tree import Tree
from ruletree.notices import inform
from ruletree.options import SCORECARD, Options
from ruletree.rules.boxes.regions import answers_of
from ruletree.rules.exact.simplify import exact_rules, unordered_rules
from ruletree.rules.riskiest_first import riskiest_first
from ruletree.rules.source_model import simplification_objective
from ruletree.rules.summary import rule_auc, scores, sizes, unchanged_scores

Rows = TypeVar("Rows")

_ROWS_FOR_COMPACT = 200_000


def simplify(fitted: Fitted, rows: LabelledRows | Dataset | None, options: Options) -> Fitted:
    """`fitted` at the level `options.simplify`, measured on all the rows.

    `metadata.simplified` says what changed.
    """
    level = options.simplify or "none"
    refuse_misplaced_options(options)
    if level == "none":
        return fitted
    if level == "compact":
        return _compact(fitted, require_rows(rows), options)
    dataset = rows if rows is None or isinstance(rows, Dataset) else rows.dataset
    objective = simplification_objective(fitted, options, dataset)
    source, target, ranks = fitted.ruled, fitted.schema.target, objective == "ranking"
    result = (_with_same_probabilities if ranks else _with_same_answers)(source, level == "unordered")
    summary: dict[str, Any] = {"level": level, **sizes(source, result)}
    stats, overlap, stats_before = None, None, None
    if dataset is not None:
        stats, overlap = count_overlap(dataset, result, source, options.jobs)
        stats_before = RuleStats.of(dataset, overlap.old_rule, len(source.rule_labels))
        before, after = np.array(answers_of(source)), np.array(answers_of(result))
        summary |= scores(before[overlap.old_rule], after[overlap.new_rule], dataset.target, dataset)
    elif rows is not None and not isinstance(rows, Dataset):
        stats, overlap = rows.rule_overlap(result, source)
        stats_before = rows.measured(fitted).rule_stats if len(target.classes) == 2 else None
        summary |= unchanged_scores(result, stats)
    if fitted.schema.observed is not None:  # the answers are not right or wrong
        summary, stats_before = {"level": level, **sizes(source, result)}, None
    if not (target.is_regression or ranks):
        _fill_in_shares(result, fitted, overlap)
    if len(target.classes) == 2 and stats is not None and stats_before is not None:
        summary |= rule_auc("auc_before", source, stats_before) | rule_auc("auc", result, stats)
    profile = fitted.profile and replace(fitted.profile, hits=None)
    return Fitted(result, stats, replace(fitted.metadata, objective=objective, simplified=summary), profile)


def _with_same_answers(source: Tree | RuleList, any_order: bool) -> RuleList:
    """A classification's probabilities are left at 0."""
    target, rules = source.schema.target, (unordered_rules if any_order else exact_rules)(source)
    conditions, answers = tuple(each for each, _ in rules), np.array([answer for _, answer in rules])
    labels = np.zeros(len(rules), np.int32) if target.is_regression else answers.astype(np.int32)
    values = answers[:, None] if target.is_regression else np.zeros((len(rules), target.outputs))
    return RuleList(source.schema, conditions, values, labels, any_order)


def _with_same_probabilities(source: Tree | RuleList, any_order: bool) -> RuleList:
    """Simplified as a regression whose answers number the source's distinct probabilities and labels."""
    answers = np.column_stack([source.rule_values, source.rule_labels])
    distinct, numbers = np.unique(answers, axis=0, return_inverse=True)
    schema, numbered = source.schema, numbers.reshape(-1, 1).astype(np.float64)
    as_numbers = schema.with_numeric_target()
    if isinstance(source, Tree):
        value = np.zeros((len(source), 1))
        value[source.leaves] = numbered
        found = _with_same_answers(replace(source, schema=as_numbers, stored_value=value), any_order)
    else:
        found = _with_same_answers(replace(source, schema=as_numbers, rule_values=numbered), any_order)
    answers = distinct[found.rule_values[:, 0].astype(np.intp)]
    positive = (
        default_positive(schema.target, None) if schema.target.positive is None else schema.target.positive
    )
    order = riskiest_first(found.rule_conditions, answers[:, positive].tolist())
    conditions = tuple(found.rule_conditions[each] for each in order)
    return RuleList(schema, conditions, answers[order, :-1], answers[order, -1].astype(np.int32), any_order)


def _compact(fitted: Fitted, rows: LabelledRows | Dataset, options: Options) -> Fitted:
    from ruletree.rules.compact.run import compact
    from ruletree.rules.compact.task import task_for

    if isinstance(rows, Dataset):
        return compact(task_for(fitted, rows, options))
    sample = rows.sample(_ROWS_FOR_COMPACT, options.seed, "Compact rules need")
    if sample is rows.dataset:
        return _compact(fitted, sample, options)
    inform(
        f"Compact rules are learned from a sample of {len(sample):,} of the {len(rows):,} rows. "
        "Their figures count all the rows."
    )
    result = rows.measured(_compact(fitted, sample, options))
    if options.flag_rate is not None:
        result = apply_cutoff_options(result, options)
    elif result.metadata.cutoff_basis == "f1" and not result.metadata.simplified["imitates"]:
        result = with_best_f1(result)
    summary = {**result.metadata.simplified, "sampled_from": len(rows)}
    return replace(result, metadata=replace(result.metadata, simplified=summary))


def require_rows(data: Rows | None) -> Rows:
    if data is None:
        raise RuleTreeError("The level 'compact' learns from rows, so it needs a table. Give it the data.")
    return data


def refuse_misplaced_options(options: Options) -> None:
    for name in options.unmet_needs():
        if name == "max_conditions" and options.algorithm == SCORECARD:
            continue
        other, values = options.definitions()[name].needs or ("", ())
        raise RuleTreeError(
            f"{name} applies only to {other} {' or '.join(map(repr, values))}. "
            "Choose that, or leave the option out."
        )


def _fill_in_shares(result: RuleList, source: Fitted, overlap: RuleOverlap | None) -> None:
    """A rule's class shares are the mean of the source's over what it decides, so its class leads."""
    old, values = source.ruled, result.rule_values
    weights = np.full(len(old.rule_labels), 1e-9)
    if isinstance(old, Tree):
        weights += old.weight[old.leaves]
    elif source.rule_stats is not None:
        weights += source.rule_stats.counts.sum(axis=1)

    def fill_empty_from(rows: RuleOverlap) -> None:
        distinct, inverse = np.unique(
            rows.new_rule.astype(np.int64) * len(weights) + rows.old_rule, return_inverse=True
        )
        new_rule, old_rule = np.divmod(distinct, len(weights))
        shares = np.bincount(inverse, rows.weights, len(distinct)) * (values.sum(axis=1) == 0)[new_rule]
        np.add.at(values, new_rule, old.rule_values[old_rule] * shares[:, None])

    if overlap is not None:
        fill_empty_from(overlap)
    if not values.any(axis=1).all():
        inputs = _one_input_per_rule(old)
        fill_empty_from(RuleOverlap(result.route(inputs), old.route(inputs), weights))
    for rule in np.flatnonzero(~values.any(axis=1)):
        values[rule] = (weights * (old.rule_labels == result.rule_labels[rule])) @ old.rule_values
    values /= values.sum(axis=1, keepdims=True)
    if (target := result.schema.target).cutoff is not None:
        # A mean of scores at the cut-off may round to its other side.
        for rule in np.flatnonzero(labels_at_cutoff(values, target) != result.rule_labels):
            alike = old.rule_values[old.rule_labels == result.rule_labels[rule]]
            values[rule] = alike[np.abs(alike - values[rule]).sum(axis=1).argmin()]


def _one_input_per_rule(predictor: Tree | RuleList) -> NDArray[np.float64]:
    schema = predictor.schema
    inputs = np.full((len(schema.columns), len(predictor.rule_conditions)), np.nan)
    for position, conditions in enumerate(predictor.rule_conditions):
        for each in conditions:
            if not each.holds_for_no_value:
                value = each.high if isinstance(each, Interval) else min(each.codes)
                inputs[schema.positions[each.column], position] = value
    return inputs
