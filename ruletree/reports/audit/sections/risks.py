"""Stability and leakage: whether the figures can be expected to last."""

from collections.abc import Iterator

from ruletree.document import Blank, Block, Inline, Paragraph, TableBlock
from ruletree.render.charts.spec import Axis, Bars, Guide, RowChart, chart_figure
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.leakage import FOLDS, POWER_RANGES
from ruletree.reports.audit.evidence.stability import CATEGORIES, RANGES, Roots, Shift
from ruletree.reports.audit.findings import SIGNIFICANCE
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING, HoldoutKind
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.findings import root_name
from ruletree.reports.audit.sections.performance import MOST_BARS, first_of
from ruletree.reports.audit.sections.phrases import (
    NONE,
    algorithm_name,
    amount,
    decimal,
    headers,
    listed,
    not_assessed,
    percent,
    rows_of,
    sentences,
    tell,
)
from ruletree.reports.audit.settings import FindingThresholds

_UNUSED_SHOWN = 5


def stability(review: Review) -> Iterator[Block]:
    evidence, limits = review.evidence, review.settings.thresholds
    subject = evidence.subject
    if evidence.shifts:
        yield Paragraph(tell("stability.method", ranges=RANGES, categories=CATEGORIES, p=f"{SIGNIFICANCE:g}"))
        yield from _shifts(evidence, limits)
    if subject.split is HoldoutKind.RANDOM:
        yield not_assessed("drift_random")
    elif len(subject.parts) < 2:
        yield not_assessed("drift_one_table")
    yield not_assessed("root_none") if evidence.roots is None else _roots(evidence.roots, evidence)


def _shifts(evidence: Evidence, limits: FindingThresholds) -> Iterator[Block]:
    shifts = [
        shift
        for shift in sorted(evidence.shifts, key=lambda shift: -shift.psi)
        if shift.column is None
        or shift.column in evidence.used
        or _reading(shift, limits) in ("watch", "high")
    ]
    names = [tell("stability.rules") if shift.column is None else shift.column for shift in shifts]
    rows = [
        [
            name,
            shift.bins,
            decimal(shift.psi),
            _p_value(shift.p_value),
            tell(f"stability.{_reading(shift, limits)}"),
        ]
        for name, shift in zip(names, shifts, strict=True)
    ]
    sizes = {part: rows_of(part, evidence.rule_stats[part].rows) for part in (TRAINING, HELD_OUT)}
    yield TableBlock(
        headers("column", "bins", "psi", "p", "reading"), rows, "lrrrl", tell("stability.table", **sizes)
    )
    guides = [
        Guide(x=limits.drift_watch, label=tell("stability.watch")),
        Guide(x=limits.drift_high, label=tell("stability.high")),
    ]
    bars = Bars([shift.psi for shift in shifts[:MOST_BARS]], tell("column.psi"))
    noise = Bars([shift.by_chance for shift in shifts[:MOST_BARS]], tell("stability.by_chance"), muted=True)
    chart = RowChart(names[:MOST_BARS], [bars, noise, *guides], Axis(tell("column.psi")))
    yield chart_figure(
        "drift", chart, sentences(tell("stability.table", **sizes), first_of(len(bars.values), len(shifts)))
    )


def _reading(shift: Shift, limits: FindingThresholds) -> str:
    if shift.psi <= min(limits.drift_watch, limits.drift_high):
        return "stable"
    return "noise" if shift.p_value >= SIGNIFICANCE else "high" if shift.psi > limits.drift_high else "watch"


def _p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else decimal(value)


def _roots(roots: Roots, evidence: Evidence) -> Paragraph:
    rivals = [
        tell("stability.rival", column=root_name(column), count=count)
        for column, count in roots.wins.items()
        if column != roots.root
    ]
    available = evidence.rule_stats[roots.part].rows
    kept = tell(
        "stability.root",
        column=roots.root,
        kept=roots.wins.get(roots.root, 0),
        refits=sum(roots.wins.values()),
        share=percent(roots.kept),
        size=roots.rows,
        rows=rows_of(roots.part, available),
        algorithm=algorithm_name(roots.algorithm),
    )
    return Paragraph(
        sentences(
            kept,
            tell("stability.rivals", rivals=listed(rivals, 5)) if rivals else None,
            tell("stability.smaller") if roots.rows < available else None,
        )
    )


def leakage(review: Review) -> Iterator[Block]:
    evidence = review.evidence
    powers = evidence.powers.by_column if evidence.powers else {}
    if evidence.powers:
        rows = rows_of(evidence.powers.part, evidence.powers.rows)
        key = "leakage.method_number" if evidence.is_regression else "leakage.method"
        many = tell("leakage.many") if len(evidence.subject.fitted.schema.target.classes) > 2 else None
        yield Paragraph(sentences(tell(key, rows=rows, ranges=POWER_RANGES, folds=FOLDS), many))
    else:
        yield not_assessed("leakage_too_few")
    unused = [column for column in powers if column not in evidence.used][:_UNUSED_SHOWN]
    shown = [column for column in powers or evidence.used if column in evidence.used or column in unused]
    if shown:
        yield Paragraph(tell("leakage.ask"))
        lines: list[list[Inline]] = [
            [
                column,
                decimal(powers[column]) if powers else NONE,
                tell("yes" if column in evidence.used else "no"),
                Blank() if column in evidence.used else NONE,
            ]
            for column in shown
        ]
        header = headers("column", "rank_r2" if evidence.is_regression else "auc", "used", "known")
        yield TableBlock(header, lines, "lrll", tell("leakage.table"))
    yield Paragraph(_identifiers(evidence))
    yield not_assessed("repeats_one_table") if evidence.repeats is None else _repeats(evidence)


def _identifiers(evidence: Evidence) -> Inline:
    used = [column for column in evidence.subject.identifiers if column in evidence.used]
    unused = [column for column in evidence.subject.identifiers if column not in used]
    return sentences(
        tell("leakage.identifiers_used", columns=listed(used)) if used else tell("leakage.no_identifier"),
        tell("leakage.identifiers_unused", columns=listed(unused)) if unused else None,
    )


def _repeats(evidence: Evidence) -> Paragraph:
    repeats = evidence.repeats
    assert repeats is not None
    repeated = repeats.repeated
    rows = rows_of(HELD_OUT, repeated.rows)
    if not repeated.hits:
        return Paragraph(tell("leakage.no_repeats", rows=rows))
    shares = {"share": percent(repeated.value), "chance": percent(repeats.by_chance)}
    apart, others = tell("leakage.apart") if evidence.subject.rows_are_told_apart else None, None
    if rest := repeated.rows - repeated.hits:
        key, show = ("others_number", amount) if evidence.is_regression else ("others", percent)
        others = tell(f"leakage.{key}", count=rest, score=show(repeats.others_score))
    return Paragraph(
        sentences(tell("leakage.repeats", count=repeated.hits, rows=rows, **shares), apart, others)
    )
