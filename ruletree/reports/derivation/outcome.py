"""The finished tree, its rules, and how those are simplified."""

from collections.abc import Sequence
from pprint import pformat

from ruletree.conditions import Condition
from ruletree.document import Bullets, Conjunction, Heading, Inline, Joined, Listing, Paragraph, say
from ruletree.export.nested_dict import nested_dict
from ruletree.model.fitted import Fitted
from ruletree.model.rule import Rule
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.render.rules.notes import order_note
from ruletree.render.rules.text import answer_text
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.geometry import write_geometry
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.tree_pictures import tree_figure
from ruletree.reports.derivation.writer import Writer, tell
from ruletree.rules.exact.steps import SimplificationStep, exact_steps

MOST_RULES = 50
_LINES_FOR_A_TREE = 12


def write_result(root: NodeView, fitted: Fitted, simplified: Fitted | None) -> None:
    writer, tree = root.writer, fitted.predictor
    assert isinstance(tree, Tree)
    writer.add(Heading(tell("result.heading")))
    if writer.blanks:
        writer.write("result.ask")
        writer.leave_room(_LINES_FOR_A_TREE)
        return
    if not writer.style.brief:
        writer.write("result.size", leaves=len(tree.leaves), depth=int(tree.depth.max()))
    writer.add(tree_figure("tree", root, tell("result.caption"), tree))
    if writer.style.nested_dict:
        writer.write("result.nested_dict")
        writer.add(Listing(pformat(nested_dict(tree), sort_dicts=False), "python"))
    write_geometry(writer, tree, root.trace.training if root.lists_rows else None)
    if writer.style.brief and simplified is None:
        return
    writer.add(Heading(tell("result.rules"), 2))
    if len(tree.leaves) <= MOST_RULES:
        writer.write("result.rules_lead")
    _write_rules(writer, fitted)
    if simplified is not None:
        write_simplification(writer, tree, simplified)


def _write_rules(writer: Writer, fitted: Fitted) -> None:
    if (count := len(fitted.ruled.rule_labels)) > MOST_RULES:
        writer.write("result.too_many_rules", count=count)
        return
    is_regression = fitted.schema.target.is_regression

    def row(rule: Rule) -> list[Inline]:
        is_default = rule.id > 1 and not rule.conditions
        shares = [rule.support] if is_regression else [rule.support, rule.confidence]
        return [
            str(rule.id),
            say("rules.otherwise") if is_default else Conjunction(rule.conditions),
            writer.amount(float(rule.prediction or 0)) if is_regression else str(rule.prediction),
            (rule.covered or 0) if rule.weight is None else writer.weight_text(exact.fraction(rule.weight)),
            *("—" if share is None else writer.percent(share) for share in shares),
        ]

    statistics = ("covered", "support") if is_regression else ("covered", "support", "confidence")
    header: list[Inline] = [say(f"rules.column.{name}") for name in ("id", "conditions", *statistics)]
    if fitted.rule_stats is not None and fitted.rule_stats.weighted is not None:
        header[2] = tell("result.weighted", column=fitted.rule_stats.weighted.column)
    header.insert(2, fitted.schema.target.name)
    writer.add(Paragraph(order_note(fitted.ruled)))
    writer.table(header, "rwl" + "r" * len(statistics), fitted.rules, row)
    if any(column.has_missing for column in fitted.ruled.used_fields):
        writer.write_once("result.gaps")


def write_simplification(writer: Writer, tree: Tree | None, simplified: Fitted) -> None:
    rules, summary = simplified.predictor, simplified.metadata.simplified
    writer.add(Heading(tell("simplify.heading"), 2))
    sizes = {name: summary[name] for name in ("rules_before", "rules", "conditions_before", "conditions")}
    writer.sentences([tell(f"simplify.{summary['level']}"), tell("simplify.sizes", **sizes)])
    if summary["level"] == "exact" and tree is not None and isinstance(rules, RuleList):
        if len(tree.leaves) <= MOST_RULES:
            writer.add(Bullets([_step(step, simplified) for step in exact_steps(tree, rules)]))
        else:
            writer.write("simplify.too_many_steps")
    _write_rules(writer, simplified)


def _step(step: SimplificationStep, simplified: Fitted) -> Inline:
    def each(conditions: Sequence[Condition]) -> Inline:
        return Joined([Conjunction((condition,)) for condition in conditions])

    named: dict[str, Inline] = {
        "sources": Joined([str(source) for source in step.sources]),
        "count": len(step.sources),
    }
    named |= {"before": Conjunction(step.before), "after": Conjunction(step.after)}
    if step.rule is not None:
        named |= {"rule": str(step.rule), "answer": answer_text(simplified.rules[step.rule - 1].prediction)}
    if step.kind != "drop":
        return tell(f"simplify.{step.kind}", **named)
    changes = [tell("simplify.dropped", conditions=each(step.dropped))] if step.dropped else []
    changes += [tell("simplify.loosened", old=each([old]), new=each([new])) for old, new in step.loosened]
    listed = Joined(changes, tell("then"))
    return tell("simplify.drop" if changes else "simplify.same", changes=listed, **named)
