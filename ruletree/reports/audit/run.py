"""Running every check on a Subject."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ruletree.data.dataset import Dataset
from ruletree.data.labels import find_class
from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError
from ruletree.learn.algorithms import RECIPES
from ruletree.learn.train import train
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.options import Options
from ruletree.reports.audit.evidence import groups, leakage, performance, profile, stability
from ruletree.reports.audit.evidence.base import Evidence, Fidelity, Subject
from ruletree.reports.audit.evidence.exports import ExportCheck
from ruletree.reports.audit.evidence.performance import Calibration, Performance
from ruletree.reports.audit.evidence.reasons import sample_cases
from ruletree.reports.audit.holdout import (
    HELD_OUT,
    TRAINING,
    DataPart,
    rows_for_imitation,
    sample,
    without_columns,
)
from ruletree.reports.audit.metrics import PredictionCounts
from ruletree.reports.audit.settings import AuditOptions
from ruletree.schema import Target

STEPS = 4  # calls of `advance`
_ONE_SPLIT_ROWS = 200_000
_AFFIRMATIVE = ("y", "positive", "pos", "是", "有", "阳性")
# The options that can move the root, apart from the algorithm.


def gather(
    subject: Subject, audit: AuditOptions, exports: Sequence[ExportCheck], advance: Callable[[float], None]
) -> Evidence:
    fitted, seed = subject.fitted, subject.options.seed
    development, judged = subject.parts[0], subject.parts[-1]
    rule_stats = {part.name: part.prediction_counts(subject.rules).stats for part in subject.parts}
    counted_by_part = {part.name: part.prediction_counts(fitted) for part in subject.parts}
    if subject.training is None and fitted.rule_stats is not None and fitted.rule_stats.rows:
        rule_stats = {TRAINING: fitted.rule_stats, **rule_stats}
        counted_by_part = {
            TRAINING: replace(counted_by_part[HELD_OUT], stats=fitted.rule_stats),
            **counted_by_part,
        }
    earliest = next(iter(rule_stats.values()))
    positive = positive_class(fitted.schema.target, audit.positive, earliest)
    outcome = favourable_outcome(development.dataset, audit.favourable, positive)
    scores = _performance(subject, counted_by_part, earliest, positive)
    calibration = None
    if not fitted.schema.target.is_regression:
        by_band = not fitted.predictor.has_rules
        calibration = Calibration.of(judged.name, counted_by_part[judged.name], positive, by_band)
    importance = performance.importance(fitted, judged, seed)
    advance(1)
    roots = _roots(subject, development)
    advance(1)
    powers = leakage.single_column_powers(development, seed)
    advance(1)
    shifts, repeats = [], None
    if subject.training and subject.held:
        lacking = subject.training.absent | subject.held.absent
        before, after = (without_columns(part.dataset, lacking) for part in subject.parts)
        shifts = stability.column_shifts(before, after)
        repeats = leakage.repeated_rows(before, after, judged.predictions(fitted), seed)
    if len(rule_stats) > 1:
        shifts.append(stability.shift(None, *(each.counts.sum(axis=1) for each in rule_stats.values())))
    advance(1)
    return Evidence(
        subject,
        positive,
        outcome,
        frozenset(name for name in ("positive", "favourable") if getattr(audit, name) is not None),
        rule_stats,
        scores,
        calibration,
        importance,
        profile.profiles(development, subject.held if subject.training else None),
        shifts,
        roots,
        powers,
        repeats,
        groups.groupings(fitted, development, judged, outcome),
        sample_cases(subject.rules, judged, seed),
        _fidelity(subject),
        exports,
    )


def positive_class(target: Target, named: object, stats: RuleStats) -> int | None:
    """Unless named, there is one only of two classes: the one that means yes, or else the rarer."""
    if named is not None:
        if target.is_regression:
            raise RuleTreeError(
                f"{target.name!r} is a number, so it has no positive class. Leave out --positive."
            )
        return find_class(named, target.classes)
    if len(target.classes) != 2:
        return None
    texts = [str(label).casefold() for label in target.classes]
    yes = [text in (*_AFFIRMATIVE, "yes") or grammar.boolean(text) == 1 for text in texts]
    sizes = stats.counts.sum(axis=0)
    return yes.index(True) if sum(yes) == 1 and "2" not in texts else int(sizes[1] <= sizes[0])


def favourable_outcome(rows: Dataset, named: object, positive: int | None) -> groups.Outcome | None:
    target = rows.schema.target
    if not target.is_regression:
        label = positive if named is None else find_class(named, target.classes)
        return None if label is None else groups.Outcome(label)
    if named not in (None, "high", "low"):
        raise RuleTreeError(f"{target.name!r} is a number, so --favourable must be 'high' or 'low'.")
    return groups.Outcome(cut=float(np.median(rows.target)), above=named != "low")


def _performance(
    subject: Subject,
    counted_by_part: Mapping[str, PredictionCounts],
    earliest: RuleStats,
    positive: int | None,
) -> dict[str, Performance]:
    baseline = performance.constant_model(subject.fitted.schema, earliest)
    rows = sample(subject.parts[0].dataset, _ONE_SPLIT_ROWS, subject.options.seed)
    one_split = _one_split(Options(algorithm="cart", jobs=subject.options.jobs), rows)
    parts, found = {part.name: part for part in subject.parts}, {}
    for name, counted in counted_by_part.items():
        part = parts.get(name)
        score = partial(performance.score, part=part, positive=positive)
        split_scores = score(one_split, part.prediction_counts(one_split)) if part else None
        constant = performance.constant_predictions(baseline, counted.stats)
        found[name] = Performance(score(subject.fitted, counted), score(baseline, constant), split_scores)
    return found


def _one_split(options: Options, rows: Dataset) -> Fitted:
    return train(rows, replace(options, max_depth=1, prune="none")).fitted


def _roots(subject: Subject, part: DataPart) -> stability.Roots | None:
    """A model that is not one of our single trees is refitted as CART."""
    source_model, given = subject.source_model, subject.options
    if not source_model.predictor.has_rules or not source_model.predictor.used_columns:
        return None
    algorithm = source_model.metadata.algorithm
    algorithm = algorithm if algorithm in RECIPES else "cart"
    options = Options(algorithm=algorithm, jobs=given.jobs, **given.given(lambda each: each.shapes_splits))
    refit = partial(_one_split, options)
    root = stability.root_column(source_model) or stability.root_column(refit(part.dataset))
    if root is None:
        return None
    wins = stability.bootstrap_roots(part.dataset, refit, given.seed)
    return stability.Roots(root, part.name, stability.resample_size(part.dataset), algorithm, wins)


def _fidelity(subject: Subject) -> Fidelity | None:
    """None where the rules give exactly the answers of the model that they came from."""
    if not subject.is_imitated and subject.options.simplify != "compact":
        return None
    part = subject.parts[-1]
    rows, unseen = part.dataset, len(subject.parts) > 1
    if subject.training is None:
        spared = rows_for_imitation(rows, subject.options.seed)[1]
        rows, unseen = spared or rows, spared is not None
    wanted, given = subject.source_model.predict(rows.values), subject.rules.predict(rows.values)
    if not rows.schema.target.is_regression:
        return Fidelity(part.name, len(rows), float(np.mean(wanted == given)), unseen)
    explained = 1 - np.mean((wanted - given) ** 2) / wanted.var() if wanted.var() else np.nan
    return Fidelity(part.name, len(rows), float(explained), unseen)
