"""Cross-validated algorithms as a table, and as a plot of score against size."""

from collections.abc import Sequence
from math import floor, log10

from ruletree.document import Block, Document, Inline, Joined, Paragraph, Strong, TableBlock, say
from ruletree.learn.selection.cross_validation import AlgorithmScore, CrossValidation
from ruletree.render.charts.spec import Axis, Guide, Plot, Points, chart_figure
from ruletree.render.documents.terminal import aligned
from ruletree.render.i18n import Catalogue
from ruletree.text import percent


def comparison_document(comparison: CrossValidation, target: str, left_out: Sequence[str]) -> Document:
    """`left_out` names the algorithms that could not run."""
    method = say("compare.method", folds=comparison.folds, rows=f"{comparison.rows:,}")
    blocks: list[Block] = [
        Paragraph(verdict(comparison)),
        comparison_table(comparison, say("compare.table", method=method), timed=True),
        chart_figure("comparison", size_plot(comparison), say("compare.chart")),
    ]
    if left_out:
        blocks.append(Paragraph(say("compare.left_out", names=Joined(left_out))))
    return Document(say("compare.title", target=target), blocks)


def verdict(comparison: CrossValidation) -> Inline:
    best, chosen = comparison.best.algorithm, comparison.chosen.algorithm
    if comparison.measure == "log_loss":
        return say("compare.ranking", best=chosen)
    return say("compare.agree" if best == chosen else "compare.differ", best=best, chosen=chosen)


def comparison_table(
    comparison: CrossValidation, caption: Inline | None = None, timed: bool = False
) -> TableBlock:
    def figures(each: AlgorithmScore) -> list[Inline]:
        scores = (_shown(score, comparison) for score in (each.score, each.standard_error))
        sizes = (f"{size:,.{1 if size < 1000 else 0}f}" for size in (each.rules, each.conditions))
        return [*scores, *sizes, *[f"{each.seconds:.3f}"] * timed]

    rows = [
        [Strong(each.algorithm) if each.chosen else each.algorithm, *figures(each)]
        for each in comparison.algorithm_scores
    ]
    header = ["algorithm", comparison.measure, "standard_error", "rules", "conditions", *["seconds"] * timed]
    return TableBlock(
        [say(f"compare.{key}") for key in header], rows, "l" + "r" * (len(header) - 1), caption, timed
    )


def _shown(score: float, comparison: CrossValidation) -> str:
    if comparison.measure == "accuracy":
        return percent(score)
    decimals = 3 - floor(log10(comparison.best.score or 1))
    return f"{score:,.{max(decimals, 0)}f}" if -12 <= decimals <= 8 else f"{score:.4g}"


def size_plot(comparison: CrossValidation) -> Plot:
    """Algorithms that land on one point, as SLIQ and SPRINT do, share it."""
    sharing: dict[tuple[float, float], list[AlgorithmScore]] = {}
    for each in comparison.algorithm_scores:
        sharing.setdefault((max(each.conditions, 1), each.score), []).append(each)
    series: list[Points | Guide] = []
    for chosen in (False, True):
        places = [place for place, group in sharing.items() if any(each.chosen for each in group) == chosen]
        errors = [(place[1], sharing[place][0].standard_error) for place in places]
        if places:
            points = Points(
                [size for size, _ in places],
                [score for _, score in places],
                say("compare.chosen") if chosen else None,
                [Joined([each.algorithm for each in sharing[place]]) for place in places],
                lows=[score - error for score, error in errors],
                highs=[score + error for score, error in errors],
            )
            series.append(points)
    best, is_share = comparison.best, comparison.measure == "accuracy"
    series.append(
        Guide(y=best.score + best.standard_error * (-1 if is_share else 1), label=say("compare.one_error"))
    )
    sizes = [size for size, _ in sharing]
    x = Axis(say("compare.conditions"), log=max(sizes) > 10 * min(sizes))
    return Plot(series, x, Axis(say(f"compare.{comparison.measure}"), percent=is_share))


def comparison_text(result: CrossValidation, wording: Catalogue) -> str:
    """The table and the verdict, for a terminal."""
    table, plain = comparison_table(result, timed=True), wording.plain
    lines = aligned([[plain(cell) for cell in row] for row in (table.header, *table.rows)])
    return "\n".join([*lines, "", plain(verdict(result))])
