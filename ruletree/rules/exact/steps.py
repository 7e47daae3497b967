"""How a tree's rules became an exact list, step by step, as data for a derivation to put into words."""

from dataclasses import dataclass
from typing import Literal

from ruletree.conditions import Condition, Conditions
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.rules.boxes.regions import RuleBoxes
from ruletree.rules.boxes.space import Space, set_bits


@dataclass(frozen=True)
class SimplificationStep:
    """`sources` are ids of the tree's rules, and `rule` is an id in the list. Ids count from 1.

    merge:   the tests on the path of `sources[0]` (`before`) become one condition per column (`after`).
    drop:    `rule` is `sources[0]` (`before`) with conditions dropped or loosened (`after`). It may be that
             none is. All that it gains has the same answer, or is decided by earlier rules.
    cover:   `rule`, with any before it, also decides the whole of `sources`, which so need no rule.
    default: all that is left, `sources`, has one answer, so `rule` needs no condition.
    """

    kind: Literal["merge", "drop", "cover", "default"]
    sources: tuple[int, ...]
    rule: int | None = None
    before: Conditions = ()
    after: Conditions = ()

    @property
    def dropped(self) -> Conditions:
        """The conditions of `before` whose columns `after` does not mention."""
        kept = {condition.column for condition in self.after}
        return tuple(condition for condition in self.before if condition.column not in kept)

    @property
    def loosened(self) -> tuple[tuple[Condition, Condition], ...]:
        """Each condition of `before` that `after` states differently, with its new form."""
        kept = {condition.column: condition for condition in self.after}
        return tuple((old, kept[old.column]) for old in self.before if kept.get(old.column, old) != old)


def exact_steps(tree: Tree, simplified: RuleList) -> list[SimplificationStep]:
    """The merges, then the steps of each rule of `simplified`, which must be an exact form of `tree`."""
    steps = []
    for position, (leaf, merged) in enumerate(zip(tree.leaves.tolist(), tree.rule_conditions, strict=True)):
        if tree.depth[leaf] > len(merged):
            steps.append(SimplificationStep("merge", (position + 1,), None, tree.path(leaf), merged))

    space = Space([*tree.rule_conditions, *simplified.rule_conditions])
    leaves, rules = RuleBoxes.of(tree, space), RuleBoxes.of(simplified, space)
    taken = [
        [
            leaf
            for leaf in set_bits(leaves.meeting(box) & leaves.giving[rules.answers[position]])
            if next(rules.decided_by(position, leaves.boxes[leaf]), None) is not None
        ]
        for position, box in enumerate(rules.boxes)
    ]
    finisher = {leaf: position for position, some in enumerate(taken) for leaf in some}
    for position, (box, conditions) in enumerate(zip(rules.boxes, simplified.rule_conditions, strict=True)):
        finished = [leaf for leaf in taken[position] if finisher[leaf] == position]
        if not conditions:
            steps.append(SimplificationStep("default", tuple(leaf + 1 for leaf in finished), position + 1))
        elif taken[position]:
            fits = [
                (space.columns_outside(leaves.boxes[leaf], box).bit_count(), finisher[leaf] != position, leaf)
                for leaf in taken[position]
            ]
            seed = min(fits)[-1]
            steps.append(
                SimplificationStep("drop", (seed + 1,), position + 1, tree.rule_conditions[seed], conditions)
            )
            if others := tuple(leaf + 1 for leaf in finished if leaf != seed):
                steps.append(SimplificationStep("cover", others, position + 1))
    return steps
