"""How CHAID and C5.0 put a column's values into groups, merge by merge."""

from collections.abc import Sequence
from math import inf, isnan

from ruletree.conditions import Interval
from ruletree.document import Inline, Joined
from ruletree.model.trace import Candidate, Merge
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria import Criterion
from ruletree.reports.derivation.criteria.significance import p_value
from ruletree.reports.derivation.node_view import NodeView, branch_text
from ruletree.reports.derivation.notation import tex
from ruletree.reports.derivation.writer import tell

_MOST_NAMED = 5


def write_merges(criterion: Criterion, candidate: Candidate) -> None:
    view, writer = criterion.view, criterion.writer
    is_tested = candidate.test is not None
    writer.write("merges.by_test" if is_tested else "merges.by_gain", values=len(candidate.counts.values))

    def quantities(merge: Merge) -> list[Inline]:
        if merge.test is not None:
            return [writer.number(merge.test.statistic), tex(writer.chance(p_value(merge.test)))]
        per_bit = exact.per_bit(writer.style.base)
        score = None if merge.score is None else merge.score * (1 if candidate.split_info else per_bit)
        return [writer.number((merge.lost_gain or 0) * per_bit), "—" if score is None else writer.cell(score)]

    def row(merge: Merge) -> list[Inline]:
        outcome = merge.reason if merge.applied else "differ" if is_tested else "undone"
        groups = [_group(view, candidate, rows) for rows in (merge.first, merge.second)]
        return [*groups, *map(writer.answer, [*quantities(merge), tell(f"merges.{outcome}")])]

    keys = (
        ("f" if view.is_regression else "chi_square", "p")
        if is_tested
        else ("lost_gain", criterion.score_key)
    )
    header = [
        tell("column.one_group"),
        tell("column.other_group"),
        *(tell(f"quantity.{key}") for key in keys),
    ]
    writer.table([*header, tell("column.decision")], "wwrrl", candidate.merges, row)


def _group(view: NodeView, candidate: Candidate, rows: Sequence[int]) -> Inline:
    column, values = view.column(candidate), candidate.counts.values[list(rows)].tolist()
    known = [value for value in values if not isnan(value)]
    names: list[Inline] = [column.show(value) for value in known[:_MOST_NAMED]]
    if known and candidate.column in view.trace.edges:
        bounds = [-inf, *view.trace.edges[candidate.column].tolist(), inf]
        names = [branch_text(Interval(column, bounds[int(known[0])], bounds[int(known[-1]) + 1]))]
    elif len(known) > _MOST_NAMED:
        names.append("…")
    return Joined([*names, *[tell("merges.missing")] * (len(known) < len(values))])
