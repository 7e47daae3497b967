"""A tree or a list of rules as a TreeModel, in which the first child whose predicate holds is taken."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any
from xml.etree.ElementTree import Element

from ruletree.export.plan import Branch, Move, branches
from ruletree.export.pmml.elements import NUMBER_TYPE, TEXT_TYPE, element
from ruletree.export.pmml.fields import Fields
from ruletree.model.fitted import Fitted
from ruletree.model.rule import Rule
from ruletree.model.tree import Tree

MOST_DEPTH = 32  # readers recurse


def tree_model(root: Element, function: str, *head: Element) -> Element:
    """`head` is its MiningSchema, and any Output."""
    return element("TreeModel", *head, root, functionName=function, missingValueStrategy="none")


def root_node(plan: Iterable[Branch], fields: Fields, leaf_node: Callable[[int], Element]) -> Element:
    path = [element("Node", element("True"))]
    for move, _, tests, leaf in plan:
        if move is Move.CLOSE:
            path.pop()
            continue
        node = element("Node") if move is Move.OPEN else leaf_node(leaf)
        node.insert(0, fields.predicate(tests))
        path[-1].append(node)
        path += [node] * (move is Move.OPEN)
    return path[0]


def rules_model(fitted: Fitted, fields: Fields) -> Element:
    """A leaf's score is its label, which already obeys any cut-off, and its id is its rule's."""
    predictor, rules, classes = fitted.ruled, fitted.rules, fields.target.classes
    if isinstance(predictor, Tree):
        plan: Iterable[Branch] = branches(predictor, MOST_DEPTH)
    else:
        plan = (Branch(Move.ANSWER, 0, rule.conditions, at) for at, rule in enumerate(rules))
    root = root_node(plan, fields, lambda leaf: _rule_node(rules[leaf], classes))
    # JPMML numbers any node that has no id, and would clash with the rules'.
    for at, node in enumerate(each for each in root.iter("Node") if "id" not in each.attrib):
        node.set("id", f"node_{at + 1}")
    rule_id = element("OutputField", name=fields.new_name("rule_id"), **TEXT_TYPE, feature="entityId")
    output = element("Output", prediction_field(fields), *probability_fields(fields), rule_id)
    return tree_model(
        root, "classification" if classes else "regression", fields.mining_schema(has_target=True), output
    )


def _rule_node(rule: Rule, classes: tuple[Any, ...]) -> Element:
    if rule.prediction is None:  # PMML gives no result where no child's predicate holds
        return element("Node", element("Node", element("False")), id=rule.id)
    shares = (
        element("ScoreDistribution", value=label, recordCount=share * (rule.covered or 1), probability=share)
        for label, share in zip(classes, rule.distribution if classes else (), strict=True)
        if label is not None
    )
    return element("Node", *shares, id=rule.id, score=rule.prediction, recordCount=rule.covered)


def prediction_field(fields: Fields) -> Element:
    name = fields.new_name("prediction")
    return element("OutputField", name=name, **fields.answer_type, feature="predictedValue")


def probability_fields(fields: Fields) -> Iterator[Element]:
    for label in fields.target.classes:
        if label is not None:
            name = fields.new_name(f"probability_{label}")
            yield element("OutputField", name=name, **NUMBER_TYPE, feature="probability", value=label)
