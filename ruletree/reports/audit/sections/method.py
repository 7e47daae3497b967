"""How the model was made, and what it was chosen over."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ruletree.document import Block, Code, Inline, Joined, Paragraph
from ruletree.learn.selection.cross_validation import CrossValidation
from ruletree.model.metadata import Metadata
from ruletree.options import ENSEMBLES, SINGLE_TREES, Options
from ruletree.render.charts.spec import chart_figure
from ruletree.render.i18n import say_or
from ruletree.reports.audit.evidence.base import Subject
from ruletree.reports.audit.holdout import TRAINING
from ruletree.reports.audit.observed import is_written
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.phrases import algorithm_name, facts, listed, rows_of, sentences, tell
from ruletree.reports.audit.sections.rules import simplification_cost
from ruletree.reports.comparison import comparison_table, size_plot


def method(review: Review) -> Iterator[Block]:
    subject = review.evidence.subject
    metadata = subject.fitted.metadata
    ours = metadata.algorithm in (*SINGLE_TREES, *ENSEMBLES)
    is_card = subject.fitted.card is not None
    rows: list[list[Inline]] = [[tell("method.algorithm"), _algorithm(subject)]]
    if metadata.objective == "ranking":
        rows.append([tell("method.objective"), tell("method.ranking")])
    if (cutoff := subject.fitted.schema.target.cutoff) is not None:
        basis = metadata.cutoff_basis if metadata.cutoff_basis in ("f1", "flag_rate", "promise") else "given"
        rows.append([tell("method.cutoff"), tell(f"method.cutoff_{basis}", cutoff=f"{cutoff:.4g}")])
    rows += _settings(replace(metadata, settings={}) if subject.is_compact_list or is_card else metadata)
    if is_card:
        size = subject.fitted.predictor.size._asdict()
        rows.append([tell("scorecard.search_title"), tell("scorecard.search", **size)])
    elif not subject.is_compact_list:
        cost = None if subject.has_surrogate else simplification_cost(review.evidence)
        rows.append([tell("method.simplification"), sentences(_simplification(subject), cost)])
    if ours or is_card:
        rows.append([tell("method.seed"), str(metadata.seed)])
    if ours and not subject.is_compact_list:
        rows.append([tell("method.ties"), tell("method.ties_text")])
    missing = (
        "scorecard.gaps" if is_card else "method.gaps_imported" if metadata.imported else "method.gaps_text"
    )
    rows.append(
        [
            tell("method.gaps"),
            tell("method.gaps_written" if is_written(subject.fitted) else missing),
        ]
    )
    apart = [
        each.name
        for each in subject.fitted.schema.columns
        if each.has_other and each.name in review.evidence.used
    ]
    unseen = tell("method.unseen_other", columns=listed(apart)) if apart else tell("method.unseen_text")
    rows.append([tell("method.unseen"), unseen])
    yield facts(rows)
    if subject.comparison is not None:
        yield from _comparison(subject.comparison, review.evidence.rule_stats[TRAINING].rows)


def _algorithm(subject: Subject) -> Inline:
    name = subject.fitted.metadata.algorithm
    if is_written(subject.fitted):
        return tell(f"method.{name}")
    shown = say_or(f"audit.algorithm.{name}", algorithm_name(name)) if name else tell("method.unrecorded")
    if subject.fitted.card is not None:
        shown = tell("scorecard.algorithm")
    if subject.is_compact_list:
        shown = tell("method.searched", **subject.fitted.predictor.size._asdict())
    how = "chosen" if subject.comparison else "named" if subject.options.algorithm else "by_default"
    return tell("method.existing" if subject.existing else f"method.{how}", algorithm=shown)


def _settings(metadata: Metadata) -> Iterator[list[Inline]]:
    """A loaded model's record may hold anything, so only known values are taken as keys of the wording."""
    settings, shown = metadata.settings, {"algorithm", "seed", "simplify"}  # these have rows in `method`

    def setting(name: str) -> Any:
        shown.add(name)
        return settings.get(name)

    if metadata.algorithm == "chaid" and settings.get("prune") == "none":
        yield [tell("method.criterion"), tell("method.chaid")]
        settings = {**settings, "criterion": None}
    for name in ("criterion", "prune"):
        if (value := setting(name)) is not None:
            known = Options.definitions()[name].choices
            yield [tell(f"method.{name}"), tell(f"{name}.{value}") if value in known else str(value)]
    if isinstance(least := setting("min_leaf"), int | float):
        depth = setting("max_depth")
        deepest = tell("method.no_depth") if depth is None else tell("method.depth", depth=str(depth))
        yield [tell("method.limits"), sentences(tell("method.min_leaf", least=f"{least:g}"), deepest)]
    recorded = {**settings, **metadata.options}
    others = {name: value for name, value in recorded.items() if name not in shown and value is not None}
    if others:
        yield [tell("method.options"), Joined([Code(f"{name} = {value}") for name, value in others.items()])]


def _simplification(subject: Subject) -> Inline:
    after = subject.fitted.predictor.size._asdict()
    record = subject.fitted.metadata.simplified
    before = {name: record.get(name) for name in ("rules_before", "conditions_before")}
    if not all(isinstance(count, int) for count in before.values()):
        return tell("method.unsimplified", **after)
    exact = record.get("level") in ("exact", "unordered")
    return tell("method.exact" if exact else "method.compact", **after, **before)  # type: ignore[arg-type]


def _comparison(comparison: CrossValidation, training_rows: int) -> Iterator[Block]:
    rows = rows_of(TRAINING, comparison.rows)
    sampled = tell("method.sampled") if comparison.rows < training_rows else None
    key = "method.comparison_ranking" if comparison.measure == "log_loss" else "method.comparison"
    yield Paragraph(sentences(tell(key, folds=comparison.folds, rows=rows), sampled))
    named = (replace(each, algorithm=algorithm_name(each.algorithm)) for each in comparison.algorithm_scores)
    comparison = replace(comparison, algorithm_scores=tuple(named))
    yield comparison_table(comparison, tell("method.table", rows=rows))
    yield chart_figure("comparison", size_plot(comparison), tell("method.chart", rows=rows))
