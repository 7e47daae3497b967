"""From what the user gave to mined rules: read, search and cross-validate, count, set the cut-off."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ruletree.data.dataset import Dataset
from ruletree.data.io.read_options import ReadOptions
from ruletree.data.labels import find_class
from ruletree.data.names import find_name
from ruletree.database.access import open_table
from ruletree.database.options import DatabaseOptions
from ruletree.errors import RuleTreeError
from ruletree.learn.inputs import class_totals
from ruletree.learn.memory.table import row_amounts
from ruletree.learn.monotone import monotone_directions
from ruletree.learn.profile import with_profile
from ruletree.learn.saved_options import saved_options
from ruletree.learn.tables import LabelledRows, OpenTable
from ruletree.model.cutoff import cutoff_below, with_cutoff, with_positive, with_settled_cutoff
from ruletree.model.fitted import Fitted
from ruletree.model.metadata import Metadata
from ruletree.model.strategy import Strategy
from ruletree.notices import inform, warn
from ruletree.options import Options
from ruletree.rules.compact.ranking import Emphasis, as_evidence, given_edges
from ruletree.rules.mining.options import MineOptions
from ruletree.rules.mining.promise import operating_points, refusal_of, refuse_impossible
from ruletree.rules.mining.search import EMPHASIS, Mined, mine_rules
from ruletree.text import counted, listing

_FEWEST_OF_A_CLASS = 8
_MOST_FETCHED = 200_000


def mine_model(
    data: Any, asked: MineOptions, options: Options, reading: ReadOptions, database: DatabaseOptions
) -> Fitted:
    _refuse_contradictions(asked, options)
    with open_table(data, options, reading, database) as table:
        amount = None if asked.amount is None else find_name(asked.amount, table.names, table.source)
        rows, source = _two_class_rows(table, options), table.source
        schema, totals = rows.schema, class_totals(rows)
        rate, directions = totals[schema.target.positive] / totals.sum(), monotone_directions(schema, options)
        refuse_impossible(asked, rate)
        dataset, amounts = _searched_rows(rows, amount, options)
        if amount is None:
            table.release()
        edges = given_edges(dataset, options)
        metadata = Metadata("mine", options=saved_options(options), objective="ranking")

        search = partial(mine_rules, dataset, amounts, directions, edges, options)
        found = _rules_keeping(asked, rate, search, rows, dataset) if asked.promise else search(EMPHASIS)
        fitted = rows.measured(Fitted(found.rules, metadata=metadata))
        if asked.promise:
            scores = found.rules.rule_values[:, schema.target.positive]
            fitted = with_cutoff(fitted, cutoff_below(scores, len(scores) - 1), "promise")
        else:
            _warn_if_no_better_than_chance(fitted, found, dataset, source)
            # Set against the rest, the positive class has a label of its own.
            fitted = with_settled_cutoff(fitted, replace(options, positive=None))
        assert fitted.rule_stats is not None
        strategy = Strategy(
            fitted.rule_stats.sums,
            found.out_of_sample,
            amount,
            None if amount is None else rows.amounts(fitted.ruled, amount),
            found.out_of_sample_amounts,
        )
        record = strategy.to_json() | asked.promise
        return with_profile(replace(fitted, metadata=replace(fitted.metadata, mined=record)), rows)


def _rules_keeping(
    promise: MineOptions,
    rate: float,
    search: Callable[[Emphasis], Mined],
    rows: LabelledRows,
    dataset: Dataset,
) -> Mined:
    """The longest start of a list that keeps the promise."""
    floor = max(promise.min_precision or 0, (promise.min_lift or 0) * rate)
    # The plain search comes last, so that asking for what a refusal offers is sure to succeed.
    for emphasis in (replace(EMPHASIS, precision=floor, hit_rate=promise.max_hit_rate or 1), EMPHASIS):
        found = search(emphasis)
        fitted = rows.measured(Fitted(found.rules))
        points = operating_points(fitted, found.out_of_sample, dataset)
        if kept := [each.rules for each in points if each.keeps(promise)]:
            assert fitted.rule_stats is not None
            return found.cut(max(kept), fitted.rule_stats.sums.sum(axis=1))
    raise refusal_of(promise, points)


def _refuse_contradictions(asked: MineOptions, options: Options) -> None:
    if asked.promise and options.sets_cutoff:
        raise RuleTreeError(
            f"{next(iter(asked.promise))} chooses the cut-off, which contradicts "
            f"{'flag_rate' if options.cutoff is None else 'cutoff'}. Give only one of them."
        )
    if options.max_rules == 1 or options.max_depth == 0 or asked.max_hit_rate == 0:
        raise RuleTreeError(
            "That leaves no room for a rule: max_rules, which counts the default rule, must be at least 2, "
            "max_depth at least 1, and max_hit_rate above 0."
        )


def _two_class_rows(table: OpenTable, options: Options) -> LabelledRows:
    """With more classes, the positive one is set against the rest."""
    task = None if options.positive is None else "classification"
    rows, decisions = table.training_set(replace(options, task=task))
    target = rows.schema.target
    if target.is_regression:
        raise RuleTreeError(
            f"Mining needs classes, and the target {target.name!r} is a number. Name another with --target, "
            "or give the value to look for as positive."
        )
    if len(target.classes) == 1:
        raise RuleTreeError(
            f"Every row of {table.source} has {target.name!r} = {target.classes[0]!r}, so there are too "
            "few positive or negative rows to learn from. Add rows of the other class."
        )
    if len(target.classes) == 2:
        return rows.under(replace(rows.schema, target=with_positive(target, options, class_totals(rows))))
    if options.positive is None:
        raise RuleTreeError(
            f"The target {target.name!r} has {len(target.classes)} classes. Name the one to find as "
            f"positive: {listing([str(each) for each in target.classes])}."
        )
    event = str(target.classes[find_class(options.positive, target.classes)])
    classes = tuple(sorted((event, f"not {event}")))
    target = replace(target, classes=classes, positive=classes.index(event), against_rest=True)
    return table.labelled(replace(rows.schema, target=target), weight=decisions.weight)


def _searched_rows(rows: LabelledRows, amount: str | None, options: Options) -> tuple[Dataset, Any]:
    """All the rows, or a sample of those in an engine; and each one's amount, if a column has them."""
    if amount is None:
        dataset = as_evidence(rows.sample(_MOST_FETCHED, options.seed, "Mining needs"), options)
        amounts = None
    else:
        dataset, cells = rows.sample_with_cells(_MOST_FETCHED, options.seed)
        dataset = as_evidence(dataset, options)
        amounts = row_amounts(cells, dataset, amount)
    is_sample = rows.dataset is None
    if is_sample:
        inform(
            f"Rules are mined and cross-validated on a sample of {len(dataset):,} of the {len(rows):,} rows. "
            "Their training figures count all the rows."
        )
    target = dataset.schema.target
    counts = np.bincount(dataset.target, None if dataset.weights is None else dataset.weights > 0, 2)
    if counts.min() < _FEWEST_OF_A_CLASS:
        rarer = int(counts.argmin())
        raise RuleTreeError(
            f"Too few {'positive' if rarer == target.positive else 'negative'} rows to learn from: "
            f"{counted(int(counts[rarer]), 'row')}{' of the sample' * is_sample} with {target.name!r} = "
            f"{target.classes[rarer]!r}, and mining needs {_FEWEST_OF_A_CLASS}. "
            + (
                "Raise fetch_mb, or leave out some of the other rows with a query."
                if is_sample
                else "Add rows."
            )
        )
    return dataset, amounts


def _warn_if_no_better_than_chance(fitted: Fitted, found: Mined, dataset: Dataset, source: str) -> None:
    """Rules that were asked for no promise should still tell the classes apart."""
    target = fitted.schema.target
    event = f"{target.name!r} = {target.classes[target.positive or 0]!r}"
    if len(found.rules.rule_labels) == 1:
        warn(
            f"No rule finds rows of {source} where {event} is likelier than elsewhere. "
            "Add rows or columns, or loosen any monotone, max_depth or brevity."
        )
    elif all(each.least_lift <= 1 for each in operating_points(fitted, found.out_of_sample, dataset)):
        warn(f"Out of sample, these rules find {event} no better than chance might. Add rows or columns.")
