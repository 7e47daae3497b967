"""The section on one node: its impurity, each candidate's working, the comparison and the branches."""

from collections.abc import Sequence

from ruletree.document import Blank, Bullets, Heading, Inline, Joined, Strong
from ruletree.model.trace import Candidate, Stop
from ruletree.model.tree import LEAF
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.alternatives import CandidateThresholds, is_one_of_several, write_groupings
from ruletree.reports.derivation.criteria import Criterion, criterion_at
from ruletree.reports.derivation.decision import compare, ranked
from ruletree.reports.derivation.merges import write_merges
from ruletree.reports.derivation.node_paths import NumberedNode
from ruletree.reports.derivation.node_view import NodeView, branch_text
from ruletree.reports.derivation.notation import tex
from ruletree.reports.derivation.writer import paragraph_of, tell

_MOST_BRANCHES_TOLD = 20


def write_node(view: NodeView, shown: Sequence[NumberedNode], most_worked: int) -> None:
    """`shown` are all of the nodes that have a section."""
    writer, numbered, criterion = view.writer, view.numbered, criterion_at(view)
    writer.add(Heading(view.with_path(), 2))
    _introduce(view)
    criterion.before_splitting()
    is_first = numbered is shown[0]
    if is_first or not writer.style.brief:
        _write_candidates(criterion, most_worked)
    if not writer.style.brief:
        writer.add(Heading(tell("comparison"), 3))
    compare(criterion, with_counts=writer.style.brief and not is_first)
    if numbered.winner is not None and not (writer.blanks and writer.style.hide_tree):
        if numbered.winner.counts.missing.any():
            _write_missing(view, numbered.winner)
        _write_branches(view, shown)


def _write_candidates(criterion: Criterion, most_worked: int) -> None:
    writer, numbered = criterion.writer, criterion.view.numbered
    splitting = [each for each in numbered.candidates if each.conditions]
    worked = ranked(splitting)[:most_worked]
    if len(worked) < len(splitting):
        writer.write("some_candidates", worked=len(worked), total=len(splitting))
    for candidate in splitting:
        if candidate in worked:
            _write_candidate(criterion, candidate)


def _introduce(view: NodeView) -> None:
    writer, numbered = view.writer, view.numbered
    weight = exact.fraction(view.trace.grown.weight[numbered.node])
    summary = exact.fractions(view.record.summary)
    is_regression = view.is_regression
    is_counted = weight.denominator == 1 and all(each == 1 for each in (numbered.members or {}).values())
    is_counted &= is_regression or all(count.denominator == 1 for count in summary)
    rows = writer.notation.rows(view.rows)
    sentences = [
        tell("holds.rows" if is_counted else "holds.weight", rows=rows, count=writer.weight_text(weight))
    ]
    if view.lists_rows and numbered.path:
        key = "holds.members" if is_counted else "holds.weighted_members"
        sentences.append(tell(key, members=view.members_text(numbered.members)))
    if not is_regression:
        sentences.append(tell("holds.classes", classes=view.class_list(summary)))
    writer.sentences(sentences)


def _write_candidate(criterion: Criterion, candidate: Candidate) -> None:
    view, split = criterion.view, criterion.view.split(candidate)
    criterion.check(candidate, split)
    view.writer.add(Heading(tell("candidate", column=view.column(candidate).name), 3))
    if candidate.merges:
        write_merges(criterion, candidate)
    elif is_one_of_several(view, candidate):
        if candidate.threshold is None:
            write_groupings(criterion, candidate, split)
        else:
            is_worth_a_plot = candidate is view.numbered.winner or (
                view.lists_rows and not view.numbered.path
            )
            CandidateThresholds(criterion, candidate, split).write(
                is_worth_a_plot and not (view.writer.counts_only or view.writer.style.brief)
            )
    if candidate.pays_for_chance:
        share = candidate.penalty / candidate.gain if candidate.gain else 1.0
        view.writer.write("penalty.chance", share=f"{share:.0%}")
    criterion.work(candidate, split)


def _write_missing(view: NodeView, winner: Candidate) -> None:
    """Where the rows go that lack the chosen attribute."""
    writer, sizes = view.writer, view.split(winner).sizes
    listed = view.members_text(view.numbered.missing_members(winner))
    rows = tell("gaps.these_rows", rows=writer.answer(listed)) if view.lists_rows else tell("gaps.those_rows")
    named = {"rows": rows, "column": writer.answer(view.column(winner).name)}
    if winner.missing_branch is not None:
        writer.write(
            "gaps.sent",
            test=writer.answer(branch_text(winner.conditions[winner.missing_branch])),
            **named,
        )
        return
    writer.write("gaps.spread", **named)
    shares = writer.shares(sizes)

    def row(branch: int) -> list[Inline]:
        share = tex(shares[branch], f" = {writer.number(sizes[branch] / sum(sizes))}")
        return [writer.answer(branch_text(winner.conditions[branch])), writer.answer(share)]

    writer.table([tell("column.branch"), tell("column.factor")], "lr", view.split(winner).filled, row)


def _write_branches(view: NodeView, shown: Sequence[NumberedNode]) -> None:
    writer, weight, keeps_empty = (
        view.writer,
        view.trace.grown.weight,
        view.trace.settings["keep_empty_branches"],
    )
    children = [each for each in view.numbered.children if keeps_empty or weight[each.node]]
    told = children if len(children) <= _MOST_BRANCHES_TOLD else children[: _MOST_BRANCHES_TOLD // 2]
    if writer.blanks:
        writer.write("branches.ask")
        writer.add(Bullets([tell("branches.blank", test=Blank(), outcome=Blank())] * len(told)))
        return
    items = [_branch(view.at(child), child in shown) for child in told]
    if len(told) < len(children):
        items.append(tell("branches.more", count=len(children) - len(told)))
    if writer.style.brief:
        writer.continue_paragraph(items)
    else:
        writer.write("branches.lead", count=len(children))
        writer.add(Bullets(items))


def _branch(view: NodeView, is_shown: bool) -> Inline:
    numbered, tree = view.numbered, view.trace.grown
    rows: Inline = view.writer.weight_text(exact.fraction(tree.weight[numbered.node]))
    rows = tell("branches.count" if isinstance(rows, int) else "branches.weight", count=rows)
    if view.lists_rows and numbered.members:
        rows = tell(
            "branches.members", members=view.members_text(numbered.members), count=len(numbered.members)
        )
    is_rejected = numbered.record is not None and numbered.record.stop is Stop.REJECTED
    is_on_trial = view.trace.pruning.method == "pre" and (tree.column[numbered.node] != LEAF or is_rejected)
    if view.writer.style.brief and not is_on_trial:
        return _brief_branch(view)
    if is_on_trial:
        outcome: Inline = tell("branches.on_trial", number=numbered.number, answer=Strong(view.answer()))
    elif tree.column[numbered.node] == LEAF:
        outcome = leaf_reason(view)
    else:
        outcome = tell("branches.worked" if is_shown else "branches.not_worked", number=numbered.number)
    return tell("branches.item", test=branch_text(numbered.conditions[-1]), rows=rows, outcome=outcome)


def _brief_branch(view: NodeView) -> Inline:
    numbered, test = view.numbered, branch_text(view.numbered.conditions[-1])
    if view.trace.grown.column[numbered.node] != LEAF:
        return tell("brief.to_node", test=test, number=numbered.number)
    if numbered.record is not None and numbered.record.stop is Stop.PURE:
        return tell("brief.to_leaf", test=test, answer=Strong(view.answer()))
    return tell("brief.branch", test=test, outcome=leaf_reason(view))


def leaf_reason(view: NodeView) -> Inline:
    """Why the node is a leaf, and how it got its answer."""
    writer, tree, record, settings = view.writer, view.trace.grown, view.numbered.record, view.trace.settings
    classes = tree.schema.target.classes
    answer = Strong(view.answer())
    if record is None:
        return tell("leaf.untraced", answer=answer)
    task = "class" if classes else "number"
    if record.stop in (Stop.PURE, Stop.EMPTY):
        return tell(f"leaf.{record.stop.name.lower()}_{task}", answer=answer)
    least = writer.weight_text(exact.fraction(max(settings["min_split"], 2 * settings["min_leaf"])))
    reason = {
        Stop.TOO_SMALL: tell("leaf.too_small", least=least),
        Stop.BOUND: tell("leaf.bound"),
        Stop.REJECTED: tell("leaf.rejected"),
        Stop.DEPTH: tell("leaf.depth", depth=settings["max_depth"] or 0),
    }.get(record.stop, tell("leaf.no_split" if view.numbered.was_searched else "leaf.alike"))
    if not classes:
        return paragraph_of([reason, tell("leaf.mean", answer=answer)])
    counts = exact.fractions(record.summary)
    leaders = [
        name
        for name, count in zip(view.class_names, view.ordered(counts), strict=True)
        if exact.is_equal(count, max(counts))
    ]
    how = "majority" if exact.is_equal(counts[tree.label[view.numbered.node]], max(counts)) else "cheapest"
    sentences = [reason, tell(f"leaf.{how}", answer=answer, classes=view.class_list(counts))]
    if len(leaders) > 1 and how == "majority":
        order = "seen" if settings["first_seen_class_wins"] else "sorted"
        sentences.append(tell(f"leaf.tie_{order}", classes=Joined(leaders)))
    return paragraph_of(sentences)
