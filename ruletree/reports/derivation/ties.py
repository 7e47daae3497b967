"""How a tie between columns could go the other way: the `priority` that gives the equally good tree."""

from ruletree.document import Inline, Joined
from ruletree.model.trace import Candidate, Verdict
from ruletree.notices import inform
from ruletree.reports.derivation.node_paths import NumberedNode
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.writer import tell
from ruletree.text import shell_word


def other_tree(view: NodeView, rival: Candidate) -> list[Inline]:
    """The flag goes in a notice, because the document may be handed in."""
    order, column = priority_for(view.numbered, rival.column), view.column(rival).name
    if order and not view.writer.counts_only:
        where = f"node {view.numbered.number}" if view.numbered.path else "the root"
        priority = shell_word(",".join(order))
        inform(f"For the equally good tree with {column!r} at {where}, add --priority {priority}")
    if view.writer.style.brief:
        return []
    return [tell("choice.other" if order else "choice.no_other", column=column, order=Joined(order or ()))]


def priority_for(numbered: NumberedNode, column: int) -> list[str] | None:
    """The shortest `priority` under which `column` wins its tie here, and each split above stays as it is."""
    contests = [(column, _leaders(numbered))] + [
        (each.record.chosen, _leaders(each)) for each in numbered.ancestors if each.record
    ]
    waiting, order = list(numbered.trace.priority), []
    while contests:
        # A column may come next unless that would make it win a contest that it must lose.
        free = [
            each for each in waiting if all(each == winner or each not in tied for winner, tied in contests)
        ]
        wanted = [each for each in free if any(each == winner for winner, _ in contests)]
        if not wanted:
            return None
        order.append(column if column in wanted else wanted[0])
        waiting.remove(order[-1])
        contests = [
            (winner, tied)
            for winner, tied in contests
            if winner != order[-1]
            and (column not in order or winner != next(filter(tied.__contains__, waiting)))
        ]
        contests = [(winner, tied) for winner, tied in contests if len(tied) > 1]
    while waiting != sorted(waiting):  # what the user's own priority put first
        order.append(waiting.pop(0))
    return [numbered.trace.grown.schema.columns[each].name for each in order]


def _leaders(numbered: NumberedNode) -> set[int]:
    return {each.column for each in numbered.candidates if each.verdict in (Verdict.CHOSEN, Verdict.TIED)}
