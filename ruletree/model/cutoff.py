"""A two-class model as a score and a cut-off: a row is positive where P(positive) >= the cut-off."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset, Floats
from ruletree.data.labels import find_class
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted, Predictor
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.notices import warn
from ruletree.options import Options
from ruletree.schema import Schema, Target

_EVENT_NAMES = {
    *("yes", "y", "1", "1.0", "true", "positive", "bad", "default", "defaulted", "fraud", "fraudulent"),
    *("churn", "churned", "是", "坏", "违约", "欺诈", "流失", "阳性"),
}
# Of a simplification's summary, what holds at any cut-off.
_TRUE_AT_ANY_CUTOFF = ("level", "imitates", "rules", "conditions", "rows", "sampled_from", "auc", "score")


def default_positive(target: Target, totals: NDArray[Any] | None) -> int:
    """Of two classes, the one whose name means the event, else the rarer by `totals`, else the second."""
    named = [at for at, label in enumerate(target.classes) if str(label).lower() in _EVENT_NAMES]
    # Of the codes 1 and 2, neither means yes.
    if len(named) == 1 and str(target.classes[1 - named[0]]) not in ("2", "2.0"):
        return named[0]
    return 1 if totals is None else int(totals[1] <= totals[0])


def with_positive(target: Target, options: Options, totals: NDArray[Any] | None) -> Target:
    """`target` with its positive class settled. Options that need two classes are refused without them."""
    if len(target.classes) != 2:
        for name in ("positive", "cutoff", "flag_rate", "objective"):
            if getattr(options, name) not in (None, "accuracy"):
                what = "is a number" if target.is_regression else f"has {len(target.classes)}"
                raise RuleTreeError(
                    f"{name} {getattr(options, name)!r} needs two classes, and the target {target.name!r} "
                    f"{what}. Leave it out, or make the target one class against the rest."
                )
        return target
    if options.cutoff is not None and options.flag_rate is not None:
        raise RuleTreeError("flag_rate chooses a cut-off, so give either cutoff or flag_rate, not both.")
    if options.positive is None:
        known = target.positive
        return replace(target, positive=default_positive(target, totals) if known is None else known)
    positive = find_class(options.positive, target.classes)
    if target.cutoff is not None and positive != target.positive and not options.sets_cutoff:
        raise RuleTreeError(
            f"The model's cut-off is for the class {target.classes[1 - positive]!r}. "
            "With another positive class, give cutoff or flag_rate too."
        )
    return replace(target, positive=positive)


def known_class_totals(fitted: Fitted) -> NDArray[Any] | None:
    """How common each class was in training, if the model can tell."""
    if fitted.rule_stats is not None and fitted.schema.observed is None:
        return fitted.rule_stats.sums.sum(axis=0)
    return fitted.predictor.value[0] if isinstance(fitted.predictor, Tree) else None


def apply_cutoff_options(fitted: Fitted, options: Options, dataset: Dataset | None = None) -> Fitted:
    """The model under the options `positive`, `cutoff` and `flag_rate`. What they leave open stays.

    `flag_rate` is a share of `dataset`, whose target is not read, or else of the rows that the rules counted.
    """
    target = with_positive(fitted.schema.target, options, known_class_totals(fitted))
    if target != fitted.schema.target:
        fitted = fitted.with_schema(replace(fitted.schema, target=target))
    if options.flag_rate is not None:
        cutoff = flag_rate_cutoff(*_score_distribution(fitted, dataset, options.jobs), options.flag_rate)
        return with_cutoff(fitted, cutoff, "flag_rate")
    return fitted if options.cutoff is None else with_cutoff(fitted, options.cutoff, None)


def with_settled_cutoff(fitted: Fitted, options: Options, dataset: Dataset | None = None) -> Fitted:
    """`apply_cutoff_options` for a model just learned. One that ranks and is given no cut-off gets F1's."""
    fitted = apply_cutoff_options(fitted, options, dataset)
    is_open = fitted.metadata.objective == "ranking" and fitted.schema.target.cutoff is None
    return with_best_f1(fitted, dataset) if is_open else fitted


def with_cutoff(fitted: Fitted, cutoff: float, basis: str | None) -> Fitted:
    """The same scores, with other labels. The positive class must be settled."""
    schema = replace(fitted.schema, target=replace(fitted.schema.target, cutoff=cutoff))
    predictor = labelled_by_cutoff(fitted.predictor.with_schema(schema))
    summary = {
        name: value
        for name, value in fitted.metadata.simplified.items()
        if name.startswith(_TRUE_AT_ANY_CUTOFF)
    }
    return replace(
        fitted, predictor=predictor, metadata=replace(fitted.metadata, cutoff_basis=basis, simplified=summary)
    )


def with_best_f1(fitted: Fitted, dataset: Dataset | None = None, outputs: Floats | None = None) -> Fitted:
    """With the cut-off that has the best F1 on `dataset`, or else on the rows that the rules counted.

    `outputs` stand in for the model's on `dataset`. One score for all rows has no use for a cut-off.
    """
    positive = fitted.schema.target.positive
    if dataset is None:
        assert fitted.rule_stats is not None
        scores, sums = fitted.ruled.rule_values[:, positive], fitted.rule_stats.sums
        positives, totals = sums[:, positive], sums.sum(axis=1)
    else:
        scores = (fitted.outputs(dataset.values) if outputs is None else outputs)[:, positive]
        totals = ~np.isnan(scores) * (1.0 if dataset.weights is None else dataset.weights)
        positives = totals * (dataset.target == positive)
    if not positives.any() or np.ptp(scores[totals > 0]) == 0:
        return fitted
    return with_cutoff(fitted, best_f1_cutoff(scores, positives, totals), "f1")


def without_cutoff(schema: Schema) -> Schema:
    return replace(schema, target=replace(schema.target, cutoff=None))


def labelled_by_cutoff(predictor: Predictor) -> Predictor:
    """A tree or a list keeps a label with each rule, which must follow from any cut-off."""
    target = predictor.schema.target
    if target.cutoff is None or not predictor.has_rules:
        return predictor
    if not isinstance(predictor, RuleList):
        return replace(predictor, label=labels_at_cutoff(predictor.value, target))
    labels = labels_at_cutoff(predictor.rule_values, target)
    # Rules that overlap may no longer agree.
    any_order = predictor.any_order and np.array_equal(labels, predictor.rule_labels)
    return replace(predictor, rule_labels=labels, any_order=any_order)


def labels_at_cutoff(probabilities: Floats, target: Target) -> NDArray[np.int32]:
    assert target.positive is not None and target.cutoff is not None
    is_flagged = probabilities[:, target.positive] >= target.cutoff
    return np.where(is_flagged, target.positive, 1 - target.positive).astype(np.int32)


def flag_rate_cutoff(scores: Floats, weights: Floats, rate: float) -> float:
    """The cut-off that flags as much of the weight as it can, but no more than the share `rate`."""
    distinct, (flagged,) = _from_the_top(scores, weights)
    shares = flagged / flagged[-1]
    count = int(np.searchsorted(shares, rate * (1 + 1e-12), "right"))
    if not count:
        reason = f"{shares[0]:.2%} of the rows share the highest score, which is more than flag_rate {rate:g}"
        if distinct[0] >= 1:
            raise RuleTreeError(f"{reason}. That score is 1, which every cut-off flags. Raise flag_rate.")
        warn(f"{reason}, so no row is flagged.")
    return cutoff_below(distinct, count)


def best_f1_cutoff(scores: Floats, positives: Floats, totals: Floats) -> float:
    """The cut-off with the highest F1, given the positive and the total weight at each score."""
    distinct, (flagged, caught) = _from_the_top(scores, totals, positives)
    return cutoff_below(distinct, int(np.argmax(caught / (flagged + caught[-1]))) + 1)


def _from_the_top(scores: Floats, weights: Floats, *others: Floats) -> tuple[Floats, list[Floats]]:
    """The scores that have weight, highest first, and the running sum of each array down to each."""
    present = weights > 0
    distinct, place = np.unique(-scores[present], return_inverse=True)
    return -distinct, [np.cumsum(np.bincount(place, each[present])) for each in (weights, *others)]


def cutoff_below(falling: Floats, count: int) -> float:
    """A short decimal that flags exactly the first `count` scores."""
    high = float(falling[count - 1]) if count else 1.0
    low = float(falling[count]) if count < len(falling) else 0.0
    middle = (low + high) / 2
    for digits in range(1, 17):
        rounded = float(f"{middle:.{digits}g}")
        # In the middle half, so that rounded scores are still seen to lie on their side of it.
        if rounded > low and abs(rounded - middle) <= (high - low) / 4:
            return rounded
    return high


def _score_distribution(fitted: Fitted, dataset: Dataset | None, jobs: int | None) -> tuple[Floats, Floats]:
    positive = fitted.schema.target.positive
    if dataset is not None and len(dataset):
        weights = dataset.weights_or_ones
        return fitted.outputs(dataset.values, jobs)[:, positive], weights
    if fitted.rule_stats is None or not fitted.rule_stats.sums.any():
        raise RuleTreeError(
            "flag_rate is a share of rows, and this model has counted none. Give it the data."
        )
    return fitted.ruled.rule_values[:, positive], fitted.rule_stats.sums.sum(axis=1)
