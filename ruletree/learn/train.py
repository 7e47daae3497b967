"""From rows and Options to a fitted model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.errors import RuleTreeError
from ruletree.learn.ensembles.bagging import bag
from ruletree.learn.ensembles.boosting import boost
from ruletree.learn.ensembles.gradient_boosting import boost_gradients
from ruletree.learn.importance import importance
from ruletree.learn.memory.source import MemorySource
from ruletree.learn.missing_indicators import MissingIndicators
from ruletree.learn.no_split import explain_no_split
from ruletree.learn.objective import row_weights
from ruletree.learn.plan import Plan
from ruletree.learn.recipe import Recipe, Voting
from ruletree.learn.resolve_options import recipe_for, refuse_tree_options, with_algorithm
from ruletree.learn.saved_options import saved_options
from ruletree.learn.selection.cross_validation import CrossValidation, compare
from ruletree.learn.single_tree import Learned, learn_tree, plan_for
from ruletree.learn.source import Source
from ruletree.learn.winnowing import winnowed
from ruletree.model.cutoff import with_best_f1
from ruletree.model.fitted import Fitted
from ruletree.model.metadata import Metadata
from ruletree.model.trace import Trace, TraceRequest
from ruletree.options import SCORECARD, Options
from ruletree.schema import Schema
from ruletree.text import counted, listing

# SLIQ and SPRINT grow CART's tree.
_TRIED_BY_AUTO = ("id3", "c45", "c50", "cart", "chaid", "public")
_VALIDATION_SHARE = 0.3
ROWS_TO_CHOOSE_ON = 20_000
COMPACT = "compact"  # a level of simplification, whose rules `auto` may try too


@dataclass(frozen=True, eq=False)
class Training:
    fitted: Fitted
    trace: Trace | None = None
    comparison: CrossValidation | None = None
    remarks: tuple[str, ...] = ()  # for whoever asked for the model

    @cached_property
    def importance(self) -> NDArray[np.float64]:
        """Each column's share."""
        return importance(self.fitted)

    def chosen_by(self, comparison: CrossValidation | None, rows: int) -> Self:
        """With the record of how `auto` chose its algorithm, if it did, for a table of so many `rows`."""
        if comparison is None:
            return self
        chosen = comparison.chosen.algorithm
        where = f" on a sample of {comparison.rows:,} rows" if comparison.rows < rows else ""
        remark = f"Cross-validation{where} chose {chosen}{' rules' * (chosen == COMPACT)}."
        return replace(self, comparison=comparison, remarks=(remark, *self.remarks))


def train(
    dataset: Dataset, options: Options, validation: Dataset | None = None, trace: TraceRequest | None = None
) -> Training:
    """The model, measured on `dataset`. `learn.inputs` makes the arguments from a table."""
    comparison = None
    if options.algorithm == "auto" and len(dataset) > 1:
        comparison = choose_algorithm(dataset, options, validation)
        options = with_algorithm(options, comparison.chosen.algorithm)

    training = train_unmeasured(dataset, options, validation, trace)
    fitted = training.fitted.measured(dataset, options.jobs)
    return replace(training, fitted=fitted).chosen_by(comparison, len(dataset))


def choose_algorithm(
    dataset: Dataset,
    options: Options,
    validation: Dataset | None = None,
    rivals: Mapping[str, Callable[[Dataset], Fitted]] | None = None,
) -> CrossValidation:
    """What `auto` means, among the single trees that take these options, and any other learners."""
    if options.trees is not None:
        raise RuleTreeError(
            "auto picks a single tree, so the option trees does not apply. "
            "Leave it out, or name the algorithm."
        )
    refusals = refusals_by_algorithm(dataset, options, _TRIED_BY_AUTO, validation is not None)
    names = [name for name in _TRIED_BY_AUTO if name not in refusals]
    if not names:
        raise RuleTreeError(f"None of the algorithms that auto tries takes these options. {refusals['cart']}")

    others = rivals or {}

    def learn(rows: Dataset, algorithm: str) -> Fitted:
        if algorithm in others:
            return others[algorithm](rows)
        return train_unmeasured(rows, with_algorithm(options, algorithm), validation).fitted

    return compare(dataset, options, [*names, *others], learn, ROWS_TO_CHOOSE_ON)


def refusals_by_algorithm(
    dataset: Dataset, options: Options, algorithms: Iterable[str], has_validation: bool
) -> dict[str, str]:
    """Why each of those that cannot run on this table with these options cannot."""
    refusals = {}
    for name in algorithms:
        try:
            recipe_for(dataset.schema, replace(options, algorithm=name), len(dataset), has_validation)
        except RuleTreeError as error:
            refusals[name] = str(error)
    return refusals


def train_unmeasured(
    dataset: Dataset, options: Options, validation: Dataset | None = None, trace: TraceRequest | None = None
) -> Training:
    if options.algorithm == SCORECARD:
        return train_scorecard(dataset, options, validation is not None)
    recipe = recipe_for(dataset.schema, options, len(dataset), validation is not None)
    source = _source(dataset, options)
    if recipe.voting is not None:
        return _ensemble(dataset, source, recipe, options, trace)
    held = None if validation is None else _source(validation, options)
    return train_on(dataset.schema, source, options, held, trace)


def _source(dataset: Dataset, options: Options) -> MemorySource:
    return MemorySource(dataset, row_weights(dataset, options), options.jobs)


def train_on(
    schema: Schema,
    source: Source,
    options: Options,
    validation: Source | None = None,
    trace: TraceRequest | None = None,
) -> Training:
    """A single tree, not yet measured, from rows anywhere. Their weights include the classes' weights."""
    recipe = recipe_for(schema, options, source.rows, validation is not None)
    if recipe.voting is not None:
        raise RuleTreeError(
            f"{recipe.name} weighs the rows anew for each of its trees, so it needs them in memory. "
            "Learn a single tree, or read the table without db."
        )
    if validation is None and isinstance(options.validation, Real):
        source, validation = source.hold_out(float(options.validation), options.seed)
    elif validation is None and recipe.prune in ("pre", "post"):
        source, validation = source.hold_out(_VALIDATION_SHARE, options.seed)
    plan, dropped, remarks = _plan(schema, source, recipe, options)
    indicators = MissingIndicators.worth_trying(plan, source)
    plan, source = indicators.plan_with(plan, source), indicators.added_to(source)
    validation = validation and indicators.added_to(validation)
    learned = learn_tree(plan, source, validation, options.seed, options.jobs, trace)
    if recipe.root is not None:
        remarks += _check_root(schema.positions[recipe.root], learned)
    if (unsplit := learned.pruning.details.get("unsplit")) is not None:
        remarks.append(
            f"{recipe.name} grew {counted(learned.pruning.details['grown'], 'node')}. Its bounds saved the "
            f"splitting of {unsplit:,} of them, and all that would have grown below those."
        )
    if len(learned.grown.tree) == 1:
        remarks.append(explain_no_split(plan, source, learned))
    record = learned.trace and replace(
        learned.trace, training=_rows_of(source), validation=_rows_of(validation), winnowed=dropped
    )
    fitted = Fitted(indicators.removed_from(learned.grown.tree), metadata=_metadata(recipe, options))
    return Training(fitted, record, remarks=tuple(remarks))


def _check_root(column: int, learned: Learned) -> list[str]:
    name = learned.grown.tree.schema.columns[column].name
    if learned.unpruned.tree.column[0] != column:
        raise RuleTreeError(
            f"{name!r} cannot split the root: it has one value, its branches are under min_leaf, or nothing "
            "is left to split. Name another column as the root, or lower min_leaf."
        )
    if learned.grown.tree.column[0] == column:
        return []
    return [f"Pruning removed the root's split on {name!r}. Set prune to 'none' to keep it."]


def _rows_of(source: Source | None) -> Dataset | None:
    return source.as_dataset() if isinstance(source, MemorySource) else None


def _plan(
    schema: Schema, source: Source, recipe: Recipe, options: Options
) -> tuple[Plan, tuple[int, ...], list[str]]:
    """The plan, the columns that winnowing took out of it, and what to say of them."""
    plan = plan_for(schema, source, recipe, options)
    if not recipe.winnow:
        return plan, (), []
    kept = winnowed(plan, source, options.seed, options.jobs)
    dropped = tuple(np.setdiff1d(plan.priority, kept.priority).tolist())
    names = listing([schema.columns[column].name for column in dropped], most=12)
    return kept, dropped, [f"Winnowing dropped {names or 'no column'}."]


def _ensemble(
    dataset: Dataset, source: MemorySource, recipe: Recipe, options: Options, request: TraceRequest | None
) -> Training:
    plan, dropped, remarks = _plan(dataset.schema, source, recipe, options)
    error, trace, out_of_bag = None, None, None
    if recipe.voting is Voting.BAGGING:
        bagged = bag(plan, dataset, source, options.seed, options.jobs, request)
        if bagged.bootstraps:
            trace = replace(
                bagged.bootstraps[0].trace,
                training=source.as_dataset(),
                bootstraps=bagged.bootstraps,
                out_of_bag=bagged.out_of_bag[source.weights > 0],
            )
        ensemble, error = bagged.ensemble, bagged.out_of_bag_error(dataset.target, source.weights)
        out_of_bag = bagged.out_of_bag
        if error is not None:
            figure = f"RMSE: {error:.4g}" if plan.objective.is_regression else f"error: {error:.2%}"
            remarks.append(f"Out-of-bag {figure}.")
    elif recipe.voting is Voting.GRADIENT_BOOSTING:
        ensemble, stages = boost_gradients(plan, dataset, source, options.seed, options.jobs, request)
        trace = replace(stages[0].trace, training=source.as_dataset(), stages=stages) if stages else None
        if len(ensemble.trees) < recipe.trees:
            remarks.append(f"Boosting stopped at {counted(len(ensemble.trees), 'tree')}: no error is left.")
    else:
        ensemble, rounds = boost(plan, dataset, source, options.seed, options.jobs, request)
        trace = replace(rounds[0].trace, rounds=rounds, winnowed=dropped) if rounds else None
        if len(ensemble.trees) < recipe.trees:
            remarks.append(
                f"Boosting stopped at {counted(len(ensemble.trees), 'tree')}: "
                "the last one made no error, or the next was no better than chance."
            )
    settings = {"trees": len(ensemble.trees)}
    if recipe.tried_columns is not None:
        settings["columns_per_node"] = recipe.tried_columns
    metadata = replace(_metadata(recipe, options, **settings), out_of_bag_error=error)
    fitted = Fitted(ensemble, metadata=metadata)
    if options.objective == "ranking" and not options.sets_cutoff and out_of_bag is not None:
        fitted = with_best_f1(fitted, dataset, out_of_bag)  # scores on its own rows are too sure
    return Training(fitted, trace, remarks=tuple(remarks))


def train_scorecard(dataset: Dataset, options: Options, has_validation: bool) -> Training:
    from ruletree.learn.scorecard.fit import learn_scorecard

    refuse_tree_options(options, has_validation)
    metadata = Metadata(SCORECARD, options=saved_options(options), objective=options.objective)
    return Training(Fitted(learn_scorecard(dataset, options), metadata=metadata))


def _metadata(recipe: Recipe, options: Options, **more_settings: int) -> Metadata:
    settings = recipe.saved_settings | more_settings
    return Metadata(recipe.name, settings, saved_options(options), objective=options.objective)
