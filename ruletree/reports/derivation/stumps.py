"""A boosting round's choice: every stump that it could take, with its error."""

from ruletree.document import Inline, Strong, TableBlock
from ruletree.reports.derivation.alternatives import two_way_splits
from ruletree.reports.derivation.criteria import criterion_at
from ruletree.reports.derivation.criteria.squared_error import SquaredError
from ruletree.reports.derivation.decision import tabulate_candidates
from ruletree.reports.derivation.exact import Counts
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.writer import tell

_MOST_STUMPS = 60
_TINY_VARIANCE = 1e-4  # such residuals need more decimals than were asked for


def write_stumps(view: NodeView) -> None:
    """Of a deeper tree, or where an error would leave out the missing values, each attribute's best split."""
    writer, criterion, numbered = view.writer, criterion_at(view), view.numbered
    if not numbered.was_searched:
        return
    is_stump = view.trace.settings["max_depth"] == 1 and view.trace.criterion in ("error", "mse")
    if not is_stump or criterion.has_missing or numbered.winner is None:
        writer.write("boost.candidates")
        tabulate_candidates(criterion)
        return

    is_tiny = view.is_regression and view.record.summary[2] < _TINY_VARIANCE * view.record.summary[0]

    def answer(sums: Counts) -> Inline:
        if isinstance(criterion, SquaredError):
            return (criterion.cell if is_tiny else writer.cell)(criterion.mean(sums))
        counts = view.ordered(sums)
        return writer.answer(view.class_names[counts.index(max(counts))])

    stumps = [
        (each, *way) for each in numbered.candidates if each.conditions for way in two_way_splits(view, each)
    ]
    only_best = len(stumps) > _MOST_STUMPS
    rows = []
    for candidate, test, split, is_best in stumps:
        if is_best:
            criterion.check(candidate, split)
        row = [test, *map(answer, split.branches), criterion.cell(criterion.measure(split))]
        is_taken = is_best and candidate is numbered.winner and not writer.blanks
        if is_best or not only_best:
            rows.append([Strong(cell) for cell in row] if is_taken else row)
    task = "number" if view.is_regression else "class"
    lead = [tell(f"stumps.lead_{task}"), *[tell("stumps.only_best")] * only_best]
    writer.sentences(lead if writer.is_first("stumps") else [tell("stumps.again")])
    header = [tell(f"stumps.{key}") for key in ("test", f"yes_{task}", f"no_{task}", f"error_{task}")]
    writer.add(TableBlock(header, rows, "lrrr"))
