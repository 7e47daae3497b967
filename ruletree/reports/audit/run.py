"""Running every check on a Subject."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ruletree.data.dataset import Dataset
from ruletree.data.labels import find_class
from ruletree.errors import RuleTreeError
from ruletree.learn.algorithms import RECIPES
from ruletree.learn.train import train
from ruletree.model.cutoff import with_cutoff
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.options import Options
from ruletree.reports.audit.evidence import drift, groups, leakage, performance, profile, stability
from ruletree.reports.audit.evidence.base import Evidence, Fidelity, SimplificationCost, Subject
from ruletree.reports.audit.evidence.calibration import BANDS, Calibration, gains
from ruletree.reports.audit.evidence.exports import ExportCheck
from ruletree.reports.audit.evidence.information import information
from ruletree.reports.audit.evidence.logic import logic
from ruletree.reports.audit.evidence.novelty import NovelValues, novel_values, seen_by_model, seen_in_rows
from ruletree.reports.audit.evidence.performance import Performance
from ruletree.reports.audit.evidence.reasons import sample_cases, sample_scores
from ruletree.reports.audit.evidence.scorecard import LineEvidence
from ruletree.reports.audit.favourable import HIGH, favourable_side
from ruletree.reports.audit.holdout import (
    HELD_OUT,
    TRAINING,
    DataPart,
    sample,
    surrogate_split,
    without_columns,
)
from ruletree.reports.audit.observed import is_written
from ruletree.reports.audit.settings import AuditOptions
from ruletree.reports.statistics.metrics import ClassScores, PredictionCounts, median
from ruletree.schema import Target

STEPS = 4  # calls of `advance`
_ONE_SPLIT_ROWS = 200_000


def gather(
    subject: Subject, audit: AuditOptions, exports: Sequence[ExportCheck], advance: Callable[[float], None]
) -> Evidence:
    fitted, seed = subject.fitted, subject.options.seed
    development, judged = subject.parts[0], subject.parts[-1]
    rule_stats = {part.name: part.prediction_counts(subject.rules).stats for part in subject.parts}
    counted_by_part = {part.name: part.prediction_counts(fitted) for part in subject.parts}
    has_earlier_counts = subject.training is None and not subject.scores_are_of_test
    if has_earlier_counts and fitted.rule_stats is not None and fitted.rule_stats.rows:
        rule_stats = {TRAINING: fitted.rule_stats, **rule_stats}
        counted_by_part = {
            TRAINING: replace(counted_by_part[HELD_OUT], stats=fitted.rule_stats),
            **counted_by_part,
        }
    earliest, target = next(iter(rule_stats.values())), fitted.schema.target
    positive, counted = _positive_class(target, subject.options.positive), counted_by_part[judged.name]
    event = positive if len(target.classes) == 2 else None
    outcome = _favourable_outcome(subject.deployed.schema.target, development.dataset, audit)
    scores = _performance(subject, counted_by_part, earliest, positive)
    bands = None if positive is None else Calibration.of(judged.name, counted, positive, by_band=True)
    calibration = bands
    if not target.is_regression and (bands is None or _is_calibrated_by_rule(fitted)):
        calibration = Calibration.of(judged.name, counted, positive, by_band=not fitted.predictor.has_rules)
    importance = performance.importance(fitted, judged, event, seed)
    advance(1)
    roots = _roots(subject, development)
    advance(1)
    univariate = leakage.univariate_scores(development, seed)
    informative = None if positive is None else information(development, positive, subject.identifiers, seed)
    advance(1)
    novel, shifts, repeats, score_shift = _novel_values(subject), [], None, None
    if subject.training and subject.held:
        lacking = subject.training.absent | subject.held.absent
        before, after = (without_columns(part.dataset, lacking) for part in subject.parts)
        shifts = drift.column_shifts(before, after, novel, set(fitted.used_names) - set(subject.identifiers))
        foreign = [name for name, why in subject.left_out.items() if why == "foreign"]
        foreign = [name for name in foreign if not (subject.time_split and name == subject.time_split.column)]
        repeats = leakage.repeated_rows(development, judged, foreign, judged.predictions(fitted), seed)
    if len(rule_stats) > 1:
        shifts.append(drift.rule_shift(*rule_stats.values()))
        if target.is_regression or positive is not None:
            score_shift = drift.score_shift(counted_by_part[TRAINING], counted, positive or 0)
    advance(1)
    named = {"positive": subject.options.positive, "favourable": audit.favourable}
    return Evidence(
        subject=subject,
        positive=positive,
        outcome=outcome,
        named=frozenset(name for name, value in named.items() if value is not None),
        rule_stats=rule_stats,
        performance=scores,
        calibration=calibration,
        importance=importance,
        profiles=profile.profiles(development, subject.held if subject.training else None, fitted.used_names),
        shifts=shifts,
        roots=roots,
        univariate=univariate,
        repeats=repeats,
        group_comparisons=groups.group_comparisons(subject.deployed, development, judged, outcome),
        cases=[] if subject.has_surrogate else sample_cases(subject.shown, judged, seed),
        contributions=sample_scores(fitted, judged, subject.identifiers, seed)
        if subject.has_surrogate
        else [],
        logic=logic(subject.deployed, subject.existing, judged, subject.options),
        fidelity=_fidelity(subject),
        exports=exports,
        gains=gains(bands) if bands else [],
        information=informative,
        score_shift=score_shift,
        novel_values=novel,
        simplification_cost=_simplification_cost(subject, event, scores[judged.name]),
        lines=LineEvidence.of(fitted, subject.parts),
    )


def _positive_class(target: Target, named: object) -> int | None:
    """Of many classes, only one that is named."""
    if named is None or target.positive is not None:
        return target.positive
    if target.is_regression:
        raise RuleTreeError(
            f"{target.name!r} is a number, so it has no positive class. Leave out --positive."
        )
    return find_class(named, target.classes)


def _is_calibrated_by_rule(fitted: Fitted) -> bool:
    """Among so few rules, each is a band already."""
    return fitted.predictor.has_rules and fitted.predictor.size.rules <= BANDS


def _favourable_outcome(
    target: Target, rows: Dataset, audit: AuditOptions
) -> groups.FavourableOutcome | None:
    side = favourable_side(target, audit.favourable, needed=False)
    if side is None:
        return None
    if isinstance(side, int):
        return groups.FavourableOutcome(f"{target.name} = {target.classes[side]}", side)
    cut, above = median(rows.target, rows.weights), side == HIGH
    return groups.FavourableOutcome(
        f"{target.name} {'>' if above else '<='} {cut:,.6g}", cut=cut, above=above
    )


def _novel_values(subject: Subject) -> list[NovelValues]:
    """An identifier's values are always new. Those of a column that the model does not use are not shown."""
    if subject.held is None:
        return []
    seen, used = seen_by_model(subject.fitted), subject.fitted.used_names
    if subject.training:
        absent, positions = subject.training.absent | subject.held.absent, subject.fitted.schema.positions
        seen = seen_in_rows(subject.training, (at for name, at in positions.items() if name not in absent))
    return [
        each if each.column.name in used else replace(each, examples=(), span=None)
        for each in novel_values(seen, subject.held)
        if each.column.name not in subject.identifiers
    ]


def _performance(
    subject: Subject,
    counted_by_part: Mapping[str, PredictionCounts],
    earliest: RuleStats,
    positive: int | None,
) -> dict[str, Performance]:
    baseline = performance.constant_model(subject.fitted.schema, earliest)
    rows = sample(subject.parts[0].dataset, _ONE_SPLIT_ROWS, subject.options.seed)
    one_split = _one_split(Options(algorithm="cart", jobs=subject.options.jobs), rows)
    parts = {part.name: part for part in subject.parts}
    return {
        name: performance.against_baselines(
            subject.fitted, counted, parts.get(name), positive, baseline, one_split
        )
        for name, counted in counted_by_part.items()
    }


def _simplification_cost(
    subject: Subject, event: int | None, deployed: Performance
) -> SimplificationCost | None:
    if event is None or subject.rules is subject.source_model or subject.fitted.card:
        return None
    part, other = subject.parts[-1], subject.rules if subject.has_surrogate else subject.source_model
    assert isinstance(deployed.model, ClassScores)
    ours, theirs = deployed.model.roc, ClassScores.of(part.prediction_counts(other), event).roc
    if ours is None or theirs is None:
        return None
    before, after = (ours, theirs) if subject.has_surrogate else (theirs, ours)
    return SimplificationCost(part.name, before.auc, after.auc)


def _one_split(options: Options, rows: Dataset) -> Fitted:
    return train(rows, replace(options, max_depth=1, prune="none")).fitted


def _roots(subject: Subject, part: DataPart) -> stability.RootStability | None:
    """A model that is not one of our single trees is refitted as CART."""
    source_model, given = subject.source_model, subject.options
    if (
        not source_model.predictor.has_rules
        or not source_model.predictor.used_columns
        or subject.is_compact_list
    ):
        return None
    algorithm = source_model.metadata.algorithm
    if is_written(source_model) or algorithm == "mine":  # no tree was ever behind such rules
        return None
    algorithm = algorithm if algorithm in RECIPES else "cart"
    options = Options(algorithm=algorithm, jobs=given.jobs, **given.given(lambda each: each.shapes_splits))
    if source_model.metadata.settings.get("guards") is True:
        options = replace(options, guards=True)
    refit = partial(_one_split, options)
    root = stability.root_column(source_model) or stability.root_column(refit(part.dataset))
    if root is None:
        return None
    wins = stability.bootstrap_roots(part.dataset, refit, given.seed)
    return stability.RootStability(root, part.name, stability.resample_size(part.dataset), algorithm, wins)


def _fidelity(subject: Subject) -> Fidelity | None:
    """None where the rules give exactly the answers of the model that they came from."""
    if not subject.has_surrogate and subject.options.simplify != "compact":
        return None
    part = subject.parts[-1]
    rows, unseen = part.dataset, len(subject.parts) > 1
    if subject.training is None:
        spared = surrogate_split(rows, subject.options.seed)[1]
        rows, unseen = spared or rows, spared is not None
    source, rules, target = subject.source_model, subject.rules, subject.rules.schema.target
    if target.is_regression:
        return Fidelity(part.name, len(rows), _explained(source, rules, rows, 0), unseen)
    cutoff = target.cutoff if subject.has_surrogate and source.schema.target.cutoff is None else None
    if target.cutoff is not None and source.schema.target.cutoff is None:
        source = with_cutoff(source, target.cutoff, None)
    agreement = np.average(source.predict(rows.values) == rules.predict(rows.values), weights=rows.weights)
    score_r2 = _explained(source, rules, rows, 1) if len(target.classes) == 2 else None
    return Fidelity(part.name, len(rows), float(agreement), unseen, score_r2, cutoff)


def _explained(source: Fitted, rules: Fitted, rows: Dataset, output: int) -> float:
    """The R² of the rules' output as a prediction of the source's."""
    wanted, given = (each.outputs(rows.values)[:, output] for each in (source, rules))
    mean = partial(np.average, weights=rows.weights)
    variance = mean((wanted - mean(wanted)) ** 2)
    return float(1 - mean((wanted - given) ** 2) / variance) if variance else np.nan
