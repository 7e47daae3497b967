"""The candidates side by side, and why the winner won."""

from collections.abc import Sequence
from fractions import Fraction

from sympy import Add

from ruletree.conditions import CategorySet
from ruletree.document import Blank, Callout, Inline, Joined, Paragraph, Strong
from ruletree.model.trace import Candidate, Verdict
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria import Criterion
from ruletree.reports.derivation.exact import Value
from ruletree.reports.derivation.node_view import NodeView, branch_text
from ruletree.reports.derivation.notation import over, series, signed, tex
from ruletree.reports.derivation.ties import other_tree
from ruletree.reports.derivation.writer import Writer, paragraph_of, tell

_MOST_COMPARED = 25
_MOST_VALUES_NAMED = 8
_MOST_MORE_DIGITS = 12

Quantities = dict[Candidate, dict[str, Value]]


def ranked(candidates: Sequence[Candidate]) -> list[Candidate]:
    """The winner, those tied with it, and then the rest by their recorded scores."""
    ranks = {Verdict.CHOSEN: 0, Verdict.TIED: 1}
    by_score = sorted(candidates, key=lambda each: 0.0 if each.verdict in ranks else -_rounded_score(each))
    return sorted(by_score, key=lambda each: (ranks.get(each.verdict, 2), not each.conditions))


def _rounded_score(candidate: Candidate) -> float:
    """Equal scores may differ in their last bits, and otherwise on each processor."""
    return float(f"{candidate.score:.9g}")


def tabulate_candidates(criterion: Criterion, with_counts: bool = False) -> Quantities:
    """Returns the figures of those that it shows. `with_counts` adds what each branch holds."""
    view, writer, everyone = criterion.view, criterion.writer, criterion.view.numbered.candidates
    compared = everyone if len(everyone) <= _MOST_COMPARED else ranked(everyone)[:_MOST_COMPARED]
    if with_counts and any(each.conditions for each in compared):
        compared = [each for each in compared if each.verdict is not Verdict.ONE_VALUE]
    quantities: Quantities = {}
    for candidate in compared:
        if candidate.conditions:
            criterion.check(candidate, split := view.split(candidate))
            quantities[candidate] = criterion.quantities(candidate, split)
    if len(everyone) > _MOST_COMPARED:
        writer.write("best_compared", shown=len(compared), total=len(everyone))
    _tabulate(criterion, compared, quantities, with_counts)
    return quantities


def compare(criterion: Criterion, with_counts: bool = False) -> None:
    view, writer, quantities = criterion.view, criterion.writer, tabulate_candidates(criterion, with_counts)
    if view.record.average_gain is not None:
        _average_gain(criterion)
    if writer.blanks:
        writer.add(Callout(tell("choice.ask", blank=Blank())))
    elif view.numbered.winner is None:
        writer.add(Callout(_no_choice(criterion)))
    elif view.trace.settings["root"] == view.column(view.numbered.winner).name and not view.numbered.path:
        writer.add(Callout(tell("choice.forced", column=Strong(view.trace.settings["root"]))))
    else:
        choice = paragraph_of(_choice(criterion, view.numbered.winner, quantities))
        writer.add(Paragraph(choice) if with_counts else Callout(choice))


def least_gain(view: NodeView) -> str:
    """Li's ε, in the units in which gains are shown."""
    return f"{view.trace.settings['min_gain'] * _unit(view):.10g}"


def _unit(view: NodeView) -> float:
    return exact.per_bit(view.writer.style.base) if view.trace.criterion == "entropy" else 1


def _no_choice(criterion: Criterion) -> Inline:
    view = criterion.view
    if not (short := [each for each in view.numbered.candidates if each.verdict is Verdict.BELOW_MIN_GAIN]):
        return tell("choice.none")
    best = max(short, key=_rounded_score)
    return tell(
        "choice.below_min_gain",
        column=view.column(best).name,
        measure=tell(f"min_gain.{view.trace.criterion}"),
        score=view.writer.amount(best.score * _unit(view)),
        least=least_gain(view),
        answer=Strong(view.answer()),
    )


def _tabulate(
    criterion: Criterion, candidates: Sequence[Candidate], quantities: Quantities, with_counts: bool
) -> None:
    view, writer = criterion.view, criterion.writer
    keys = list(next(iter(quantities.values()), ()))
    remarks = {each: _remark(criterion, each) for each in candidates}
    tests = {each: (_branch_counts if with_counts else _test)(criterion, each) for each in candidates}

    def row(candidate: Candidate) -> list[Inline]:
        cells = [
            criterion.figure(key, quantities[candidate][key]) if candidate in quantities else "—"
            for key in keys
        ]
        line = [view.column(candidate).name, *[tests[candidate]] * any(tests.values()), *cells]
        if writer.blanks:
            return line
        line.append(remarks[candidate])
        return [Strong(cell) for cell in line] if candidate.verdict is Verdict.CHOSEN else line

    heading = tell("brief.branches", content=view.counts_heading) if with_counts else tell("column.test")
    lead = [tell("column.attribute"), *[heading] * any(tests.values())]
    header = [
        *lead,
        *(tell(f"quantity.{key}") for key in keys),
        *[tell("column.outcome")] * (not writer.blanks),
    ]
    writer.table(header, "l" * len(lead) + "r" * len(keys) + "l" * (not writer.blanks), candidates, row)


def _test(criterion: Criterion, candidate: Candidate) -> Inline:
    """The first branch of a split that the column's name does not settle."""
    if candidate.threshold is not None:
        return criterion.writer.answer(f"≤ {criterion.view.column(candidate).show(candidate.threshold)}")
    is_grouping = len(candidate.conditions) == 2 < len(candidate.counts.values)
    if is_grouping and not criterion.view.numbered.is_tested:
        shorter = min(candidate.conditions, key=lambda each: len(str(each)))
        return criterion.writer.answer(branch_text(shorter))
    return ""


def _branch_counts(criterion: Criterion, candidate: Candidate) -> Inline:
    """Such as "sunny 2:3, rainy 4:0"."""
    view, column = criterion.view, criterion.view.column(candidate)
    if not candidate.conditions:
        return "—"
    split = view.split(candidate)

    def branch(position: int) -> Inline:
        test, sums = candidate.conditions[position], split.branches[position]
        label = branch_text(test)
        if candidate.threshold is not None:
            label = f"{'≤>'[position]}\u00a0{column.show(candidate.threshold)}"
        elif isinstance(test, CategorySet) and 0 < len(test.values) <= _MOST_VALUES_NAMED:
            label = "/".join(test.values)
        if isinstance(label, str) and label[-1].isdigit():  # or two numbers would run together
            return Joined([label, "\u00a0(", view.counts_text(sums), ")"], "")
        return Joined([label, view.counts_text(sums)], "\u00a0")

    filled = split.filled
    listed = [*map(branch, filled[:_MOST_VALUES_NAMED]), *["…"] * (len(filled) > _MOST_VALUES_NAMED)]
    return criterion.writer.answer(Joined(listed, tell("semicolon")))


def _remark(criterion: Criterion, candidate: Candidate) -> Inline:
    if candidate.verdict is Verdict.ELIGIBLE:
        return "" if criterion.view.record.average_gain is None else tell("verdict.passes")
    return tell(f"verdict.{candidate.verdict.name.lower()}")


def _average_gain(criterion: Criterion) -> None:
    view, writer = criterion.view, criterion.writer
    splitting = [
        each
        for each in view.numbered.candidates
        if each.conditions and each.verdict is not Verdict.NOT_SIGNIFICANT
    ]
    counted = [
        each for each in splitting if each.in_average and not (each.verdict is Verdict.NO_GAIN and each.cuts)
    ]
    quantities = (criterion.quantities(each, view.split(each)) for each in counted)
    gains = [each.get("net_gain", each["gain"]) for each in quantities]
    average = Add(*gains) / len(gains)
    bar = (view.record.average_gain or 0) * exact.per_bit(writer.style.base)
    is_blended = view.trace.settings["average_fades"] and not exact.is_equal(average, bar)
    if not is_blended:
        exact.require_agreement("average gain", average, bar)

    sentences = [tell("average.lead")]
    if slack := view.trace.settings["average_slack"]:
        sentences.append(tell("average.slack", slack=str(slack)))
    if many := [view.column(each).name for each in splitting if not each.in_average]:
        sentences.append(tell("average.many_values", columns=Joined(many)))
    if any(each.in_average for each in splitting if each not in counted):
        sentences.append(tell("average.fruitless"))
    if not writer.style.brief or writer.is_first("average"):
        writer.sentences(sentences)
    working = tex(
        over("1", str(len(gains))), r" \times (", series([signed(writer.number(gain)) for gain in gains]), ")"
    )
    by_hand = sum(map(writer.as_shown, gains), Fraction()) / len(gains)
    writer.equation(tex(writer.name("quantity.average_gain")), None, [working], average, [by_hand])
    if is_blended:
        writer.write("average.blended", bar=writer.number(bar, 1))


def _choice(criterion: Criterion, winner: Candidate, quantities: Quantities) -> list[Inline]:
    view, key = criterion.view, criterion.score_key
    score, name = quantities[winner][key], view.column(winner).name
    rivals = ranked([each for each in quantities if each is not winner])
    tied = [each for each in rivals if each.verdict is Verdict.TIED]
    sentences: list[Inline]
    named: dict[str, Inline] = {
        "column": Strong(name),
        "best": tell(f"best.{key}"),
        "score": criterion.figure(key, score),
    }
    if tied:
        everyone = Joined([view.column(each).name for each in (winner, *tied)])
        is_ordered = view.trace.priority != tuple(sorted(view.trace.priority))
        origin = "draw" if view.record.drawn else "priority" if is_ordered else "table"
        sentences = [tell("choice.tie", columns=everyone, order=tell(f"choice.by_{origin}"), **named)]
        for rival in () if view.record.drawn else tied[:3]:
            sentences += other_tree(view, rival)
    elif not rivals:
        sentences = [tell("choice.only", **named)]
    else:
        sentences = [
            tell("choice.best" if view.record.average_gain is None else "choice.best_passing", **named)
        ]

    second = next((each for each in rivals if each.verdict is Verdict.ELIGIBLE), None)
    if second is not None and criterion.figure(key, quantities[second][key]) == named["score"]:
        sentences += _told_apart(criterion.writer, score, quantities[second][key], view.column(second).name)
    highest = max(quantities, key=_rounded_score)
    if highest.verdict is Verdict.BELOW_AVERAGE and not exact.is_equal(highest.score, winner.score):
        sentences.append(tell("choice.filtered", column=view.column(highest).name))
    if _names_the_rows(criterion, winner):
        sentences.append(tell("choice.many_values", column=name, values=len(winner.counts.values)))
    return sentences


def _told_apart(writer: Writer, score: Value, other: Value, rival: str) -> list[Inline]:
    """Two scores that look the same, to as many places as it takes."""
    for more in range(1, _MOST_MORE_DIGITS):
        if (mine := writer.number(score, more)) != (theirs := writer.number(other, more)):
            return [tell("choice.close", other=rival, score=mine, other_score=theirs)]
    return []


def _names_the_rows(criterion: Criterion, winner: Candidate) -> bool:
    """Whether the winner is the kind of column that the books warn of: a branch for nearly every row."""
    trace, branches = criterion.view.trace, len(set(winner.branch_of_value))
    rows = trace.grown.weight[criterion.view.numbered.node]
    return trace.criterion in ("entropy", "gini") and branches >= max(8, 0.8 * rows)
