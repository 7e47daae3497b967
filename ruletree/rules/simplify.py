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
from ruletree.model.cutoff import labels_at_cutoff
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.notices import inform
from ruletree.options import Options
from ruletree.rules.boxes.regions import answers_of
from ruletree.rules.exact.simplify import exact_rules, unordered_rules
from ruletree.rules.summary import scores, sizes, unchanged_scores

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
    source, target = fitted.ruled, fitted.schema.target
    rules = exact_rules(source) if level == "exact" else unordered_rules(source)
    conditions, answers = tuple(each for each, _ in rules), np.array([answer for _, answer in rules])
    labels = np.zeros(len(rules), np.int32) if target.is_regression else answers.astype(np.int32)
    values = answers[:, None] if target.is_regression else np.zeros((len(rules), target.outputs))
    result, stats = RuleList(fitted.schema, conditions, values, labels, level == "unordered"), None
    summary: dict[str, Any] = {"level": level, **sizes(source, result)}
    dataset, overlap = rows if rows is None or isinstance(rows, Dataset) else rows.dataset, None
    if dataset is not None:
        stats, overlap = count_overlap(dataset, result, source, options.jobs)
        before = np.array(answers_of(source))[overlap.old_rule]
        summary |= scores(before, answers[overlap.new_rule], dataset.target, target.is_regression)
    elif rows is not None and not isinstance(rows, Dataset):
        stats, overlap = rows.rule_overlap(result, source)
        summary |= unchanged_scores(result, stats)
    if not target.is_regression:
        _fill_in_shares(result, fitted, overlap)
    return Fitted(result, stats, replace(fitted.metadata, simplified=summary))


def _compact(fitted: Fitted, rows: LabelledRows | Dataset, options: Options) -> Fitted:
    from ruletree.rules.compact.task import compact, task_for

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
    summary = {**result.metadata.simplified, "sampled_from": len(rows)}
    return replace(result, metadata=replace(result.metadata, simplified=summary))


def require_rows(data: Rows | None) -> Rows:
    if data is None:
        raise RuleTreeError("The level 'compact' learns from rows, so it needs a table. Give it the data.")
    return data


def refuse_misplaced_options(options: Options) -> None:
    for name in options.unmet_needs():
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
