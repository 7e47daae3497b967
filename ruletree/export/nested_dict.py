"""A tree as a nested dict, as Harrington's Machine Learning in Action (chapter 3) prints one."""

from typing import Any

from ruletree.conditions import CategorySet, Condition, Interval
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.tree import LEAF, Tree
from ruletree.schema import Kind

MOST_LEVELS = 90  # Python reads no literal of over 200 nested brackets


def nested_dict(tree: Tree) -> Any:
    """{column: {branch: subtree}}, with each leaf's answer in the place of its subtree."""
    if tree.depth.max() > MOST_LEVELS:
        raise RuleTreeError(f"A nested dict holds at most {MOST_LEVELS} levels of tests. Set max_depth.")
    classes = tree.schema.target.classes
    subtrees: dict[int, Any] = {}
    for node in reversed(range(len(tree))):
        subtree: Any = classes[tree.label[node]] if classes else float(tree.value[node, 0])
        if tree.column[node] != LEAF:
            branches = {_key(test): subtrees.pop(child) for child, test in tree.branches(node)}
            if all(isinstance(key, int | float) for key in branches):
                branches = dict(sorted(branches.items()))
            subtree = {tree.schema.columns[tree.column[node]].name: branches}
        subtrees[node] = subtree
    return subtrees[0]


def write_dict(fitted: Fitted) -> str:
    tree = fitted.predictor
    if not isinstance(tree, Tree):
        raise RuleTreeError(
            f"Only a single tree is a nested dict, and this model is: {tree.description}. "
            "Fit a tree with simplify 'none', or export to python."
        )
    return f"{nested_dict(tree)!r}\n"


def _key(test: Condition) -> Any:
    """A category, a tuple of several, or a range as text. None among them stands for a missing value."""
    values: list[Any] = []
    if isinstance(test, CategorySet):
        values = [_category(value, test.field.kind) for value in test.values]
    elif isinstance(test, Interval) and not test.holds_for_no_value:
        values = [
            " and ".join(f"{sign} {test.field.show(bound)}" for sign, bound in test.comparisons) or "known"
        ]
    values += [None] * bool(test.includes_missing and test.field.has_missing)
    return values[0] if len(values) == 1 else tuple(values)


def _category(text: str, kind: Kind) -> Any:
    if kind is Kind.CODE:
        return int(text) if text.lstrip("-").isdecimal() else float(text)
    return text == "true" if kind is Kind.BOOLEAN else text
