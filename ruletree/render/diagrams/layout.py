"""Which parts of a model a diagram shows, and how they join up."""

from collections.abc import Callable
from heapq import heappop, heappush
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from ruletree.conditions import CategorySet, Condition, Interval
from ruletree.errors import RuleTreeError
from ruletree.model.ensemble import Ensemble
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import LEAF, Tree
from ruletree.render.diagrams.boxes import Arrow, Box, BoxFactory, Diagram, NodeNotes
from ruletree.render.diagrams.labels import branch_lines, conjunction_lines, visible, wrapped

Row = NDArray[np.float64]

# Room is counted in the boxes at which paths end. Asking for a depth gives more of it.
USUAL_ROOM, MOST_ROOM = 250, 2_000
_OVERVIEW_ROOM = 64  # for a tree that cannot be drawn whole in any case
_ENSEMBLE_TREES, _ENSEMBLE_DEPTH = 3, 3
_MOST_ENDS_ABREAST = 12


def plan_diagram(
    fitted: Fitted,
    max_depth: int | None,
    highlight: Row | None,
    language: str,
    room: int | None = None,
    numbered: bool = True,
    notes: NodeNotes | None = None,
) -> Diagram:
    """`highlight` is one encoded row. What does not fit is folded, and the diagram says so."""
    if max_depth is not None and not (isinstance(max_depth, Integral) and max_depth >= 0):
        raise RuleTreeError(f"max_depth must be a whole number of at least 0, not {max_depth!r}.")
    room = room or (USUAL_ROOM if max_depth is None else MOST_ROOM)
    row = (
        None if highlight is None else np.array(highlight, np.float64).reshape(len(fitted.schema.columns), 1)
    )
    boxes = BoxFactory(fitted, language, numbered, notes)
    diagram, predictor = boxes.empty_diagram(), fitted.predictor
    if isinstance(predictor, RuleList):
        _add_chain(diagram, boxes, predictor, row, room if max_depth is None else min(room, max_depth))
        return diagram
    if not predictor.has_rules:
        _add_ensemble(
            diagram, boxes, predictor, row, _ENSEMBLE_DEPTH if max_depth is None else max_depth, room
        )
    else:
        drawn = _TreeView(predictor, row, max_depth, room).add_to(diagram, boxes, boxes.answer)
        if drawn < len(predictor.leaves):
            diagram.notes.append(boxes.say(f"some_{boxes.ends}", drawn=drawn, total=len(predictor.leaves)))
    ends = len(diagram.boxes) - len({arrow.start for arrow in diagram.arrows.values()})
    diagram.sideways = ends > _MOST_ENDS_ABREAST
    return diagram


def _add_chain(diagram: Diagram, boxes: BoxFactory, rules: RuleList, row: Row | None, room: int) -> None:
    diagram.is_chain = True
    deciding = -1 if row is None else int(rules.route(row)[0])
    default = len(rules.rule_conditions) - 1
    drawn, arrow = min(default, room), None
    for rule, conditions in enumerate(rules.rule_conditions[:drawn]):
        test = diagram.add(Box(conjunction_lines(conditions, boxes.words)), arrow, rule <= deciding)
        diagram.add(boxes.answer(rule), Arrow(test, (boxes.say("yes"),), level=True), rule == deciding)
        arrow = Arrow(test, (boxes.say("no"),))
    if drawn < default:
        folded = diagram.add(
            boxes.folded("…", default - drawn, slice(drawn, default)), arrow, drawn <= deciding
        )
        arrow = Arrow(folded, (boxes.say("otherwise"),))
        diagram.notes.append(boxes.say("some_rules", drawn=drawn + 1, total=default + 1))
    diagram.add(boxes.answer(default), arrow, default == deciding)
    if default:
        diagram.notes.append(boxes.say("any_order" if rules.any_order else "first_match"))


def _add_ensemble(
    diagram: Diagram, boxes: BoxFactory, ensemble: Ensemble, row: Row | None, max_depth: int, room: int
) -> None:
    trees = ensemble.trees[:_ENSEMBLE_TREES]
    top = diagram.add(Box((boxes.say("ensemble", count=len(ensemble.trees)),)), None, row is not None)
    for number, tree in enumerate(trees, 1):

        def vote(leaf: int, tree: Tree = tree) -> Box:
            return boxes.vote(tree.rule_values[leaf], ensemble.link)

        _TreeView(tree, row, max_depth, room // len(trees)).add_to(
            diagram, boxes, vote, Arrow(top, (boxes.say("tree", id=number),))
        )
    diagram.notes.append(boxes.say("some_trees", drawn=len(trees), total=len(ensemble.trees)))


class _TreeView:
    """The part of a tree that fits: the highlighted path first, then nodes with many rows near the root."""

    def __init__(self, tree: Tree, row: Row | None, max_depth: int | None, room: int) -> None:
        self._tree = tree
        self._reached = -1 if row is None else int(tree.leaves[tree.route(row)[0]])
        self._leaves_before = np.concatenate([[0], np.cumsum(tree.column == LEAF)])
        depth = len(tree) if max_depth is None else max_depth
        ends = np.count_nonzero((tree.depth == depth) | ((tree.depth < depth) & (tree.column == LEAF)))
        overview = min(room, _OVERVIEW_ROOM) if max_depth is None else room
        self._opened = (
            self._open(depth, room, room)
            if ends <= room
            else self._open(depth, overview, max(2, overview * 2 // 3))
        )

    def _on_path(self, node: int) -> bool:
        return bool(node <= self._reached < self._tree.end[node])

    def _rank(self, node: int) -> tuple[bool, float, int, int]:
        depth = int(self._tree.depth[node])
        # By rows alone, a long chain that sheds a few at each step would take all of the room.
        return not self._on_path(node), -self._tree.weight[node] / (depth + 1) ** 2, depth, node

    def _open(self, max_depth: int, room: int, most_branches: int) -> dict[int, set[int]]:
        """The tests whose branches are drawn, each with those branches."""
        opened, ends, waiting = {}, 1, [self._rank(0)]
        while waiting:
            *_, depth, node = heappop(waiting)
            children = list(self._tree.children(node)) if depth < max_depth else []
            more_ends = min(len(children), most_branches + 1) - 1
            if children and ends + more_ends <= room:
                ends += more_ends
                if len(children) > most_branches + 1:
                    children = sorted(children, key=self._rank)[:most_branches]
                opened[node] = set(children)
                for child in children:
                    heappush(waiting, self._rank(child))
        return opened

    def _rules(self, node: int) -> slice:
        return slice(int(self._leaves_before[node]), int(self._leaves_before[self._tree.end[node]]))

    def add_to(
        self, diagram: Diagram, boxes: BoxFactory, answer: Callable[[int], Box], arrow: Arrow | None = None
    ) -> int:
        """Add the boxes in preorder. Returns how many of them are leaves."""
        tree, leaves = self._tree, 0
        pending: list[tuple[int | list[int], Arrow | None, dict[str, Condition]]] = [(0, arrow, {})]
        while pending:
            node, arrow, known = pending.pop()
            if isinstance(node, list):
                hidden = np.r_[*map(self._rules, node)]
                diagram.add(boxes.folded("…", len(hidden), hidden), arrow, any(map(self._on_path, node)))
                continue
            rules = self._rules(node)
            if tree.column[node] == LEAF:
                diagram.add(boxes.noted(answer(rules.start), node), arrow, self._on_path(node))
                leaves += 1
                continue
            name = tree.schema.columns[tree.column[node]].name
            if node not in self._opened:
                folded = boxes.folded(visible(name), rules.stop - rules.start, rules)
                diagram.add(boxes.noted(folded, node), arrow, self._on_path(node))
                continue
            test = diagram.add(
                boxes.noted(boxes.test(wrapped(visible(name).split(" ")), rules), node),
                arrow,
                self._on_path(node),
            )
            if others := [child for child in tree.children(node) if child not in self._opened[node]]:
                pending.append(
                    (others, Arrow(test, (boxes.say("other_branches", count=len(others)),)), known)
                )
            for child, condition in reversed(tree.branches(node)):
                if child in self._opened[node]:
                    narrowed = _narrowed(condition, known.get(name))
                    arrow = Arrow(test, branch_lines(narrowed, boxes.words))
                    pending.append((child, arrow, {**known, name: narrowed}))
        return leaves


def _narrowed(condition: Condition, earlier: Condition | None) -> Condition:
    """Without the categories and missing values that a test further up has already sent elsewhere."""
    if isinstance(condition, CategorySet) and isinstance(earlier, CategorySet):
        both: Condition = condition.intersect(earlier)
    elif isinstance(condition, Interval) and earlier is not None:
        both = condition.intersect(Interval(condition.field, includes_missing=earlier.includes_missing))
    else:
        return condition
    return condition if both.is_empty else both
