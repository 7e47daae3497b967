"""Stability: the drift of the columns and the score, and the bootstrap of the root split."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from ruletree.document import Block, Inline, Joined, Paragraph, TableBlock
from ruletree.learn.profile import RANGES
from ruletree.render.charts.spec import Axis, Bars, Guide, RowChart, chart_figure
from ruletree.reports.audit.evidence.base import Evidence
from ruletree.reports.audit.evidence.drift import CATEGORIES, Shift
from ruletree.reports.audit.evidence.novelty import NovelValues
from ruletree.reports.audit.evidence.stability import RootStability
from ruletree.reports.audit.findings.population import drift_severity, is_novel, missing_rose
from ruletree.reports.audit.holdout import HELD_OUT, TRAINING, HoldoutKind
from ruletree.reports.audit.review import Review
from ruletree.reports.audit.sections.findings import root_name
from ruletree.reports.audit.sections.numbers import decimal, p_value
from ruletree.reports.audit.sections.performance import MOST_BARS
from ruletree.reports.audit.sections.phrases import (
    algorithm_name,
    first_of,
    headers,
    listed,
    not_assessed,
    part_name,
    rows_of,
    sentences,
    tell,
)
from ruletree.reports.audit.settings import FindingThresholds
from ruletree.reports.audit.verdicts import HIGH, SIGNIFICANCE
from ruletree.text import percent

_MOST_SHIFTS = 40


def stability(review: Review) -> Iterator[Block]:
    evidence, limits = review.evidence, review.settings.thresholds
    subject = evidence.subject
    if evidence.shifts:
        yield Paragraph(psi_method(TRAINING, HELD_OUT))
        sizes = {part: rows_of(part, evidence.rule_stats[part].rows) for part in (TRAINING, HELD_OUT)}
        overall = {
            "score": evidence.score_shift,
            "rules": None if subject.has_surrogate or evidence.lines else evidence.shifts[-1],
        }
        columns = [shift for shift in evidence.shifts if shift.column is not None]
        caption = tell("stability.table", **sizes)
        yield from shift_blocks(overall, columns, evidence.novel_values, evidence.used, limits, caption)
    if subject.split is HoldoutKind.RANDOM:
        yield not_assessed("drift_random")
    elif len(subject.parts) < 2:
        yield not_assessed("drift_one_table")
    yield not_assessed("root_none") if evidence.roots is None else _roots(evidence.roots, evidence)


def psi_method(earlier: str, later: str) -> Inline:
    parts = {"earlier": part_name(earlier), "later": part_name(later)}
    return tell("stability.method", ranges=RANGES, categories=CATEGORIES, p=f"{SIGNIFICANCE:g}", **parts)


def shift_blocks(
    overall: Mapping[str, Shift | None],
    columns: Sequence[Shift],
    novel_values: Sequence[NovelValues],
    used: Collection[str],
    limits: FindingThresholds,
    caption: Inline,
) -> Iterator[Block]:
    """A table and a chart of PSI. `overall` may have the keys "score" and "rules"."""
    novel = {each.column.name: each for each in novel_values if is_novel(each, limits)}
    named: list[tuple[Inline, Shift]] = [
        (tell(f"stability.{key}"), each) for key, each in overall.items() if each
    ]
    named += [
        (shift.column or "", shift)
        for shift in sorted(columns, key=lambda shift: (shift.column not in novel, -shift.psi))
        if shift.column in used or shift.column in novel or drift_severity(shift, limits)
    ]
    rows: list[list[Inline]] = [
        [name, shift.bins, decimal(shift.psi), p_value(shift.p_value), _reading(shift, novel, limits)]
        for name, shift in named[:_MOST_SHIFTS]
    ]
    header = headers("column", "bins", "psi", "p", "reading")
    yield TableBlock(header, rows, "lrrrl", sentences(caption, first_of(len(rows), len(named))))
    guides = [
        Guide(x=limits.drift_watch, label=tell("stability.watch")),
        Guide(x=limits.drift_high, label=tell("stability.high")),
    ]
    drawn = named[:MOST_BARS]
    bars = Bars([shift.psi for _, shift in drawn], tell("column.psi"))
    noise = Bars([shift.by_chance for _, shift in drawn], tell("stability.by_chance"), muted=True)
    chart = RowChart([name for name, _ in drawn], [bars, noise, *guides], Axis(tell("column.psi")))
    yield chart_figure("drift", chart, sentences(caption, first_of(len(drawn), len(named))))


def _reading(shift: Shift, novel: Mapping[str, NovelValues], limits: FindingThresholds) -> Inline:
    """PSI does not see how far a value lies, so a column with strange values is never called stable."""
    severity, values = drift_severity(shift, limits), novel.get(shift.column or "")
    readings = [tell("stability.high" if severity == HIGH else "stability.watch")] if severity else []
    if missing_rose(shift, limits):
        readings.append(tell("stability.more_missing"))
    if values:
        key = "stability.out_of_range" if values.column.is_ordered else "stability.unseen"
        readings.append(tell(key, share=percent(values.share.value)))
    if readings:
        return Joined(readings)
    return tell(
        "stability.stable" if shift.psi <= min(limits.drift_watch, limits.drift_high) else "stability.noise"
    )


def _roots(roots: RootStability, evidence: Evidence) -> Paragraph:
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
