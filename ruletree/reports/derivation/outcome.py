"""The finished tree, its rules, and how those are simplified."""

from collections.abc import Sequence
from dataclasses import replace

from ruletree.conditions import Condition
from ruletree.document import Bullets, Conjunction, Figure, Heading, Inline, Joined, Listing, Paragraph, say
from ruletree.model.fitted import Fitted
from ruletree.model.rule import Rule
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import LEAF, Tree
from ruletree.render.diagrams.images import diagram_figure
from ruletree.render.diagrams.mermaid import to_mermaid
from ruletree.render.escaping import printable
from ruletree.render.i18n import words
from ruletree.render.rules.notes import order_note
from ruletree.render.rules.text import answer_text
from ruletree.reports.derivation.writer import Writer, tell
from ruletree.rules.exact.steps import SimplificationStep, exact_steps

MOST_RULES = 50
_DEPTH_OF_A_LARGE_TREE = 2
_LINES_FOR_A_TREE = 12
_BRIEF_SCALE = 0.6


def tree_figure(name: str, tree: Tree, caption: Inline) -> Figure:
    """Drawn as the books draw it, with no statistics in the boxes."""
    fitted, depth = Fitted(tree), None if len(tree.leaves) <= MOST_RULES else _DEPTH_OF_A_LARGE_TREE

    def stand_in(format: str, language: str) -> Listing:
        if format == "md":
            return Listing(to_mermaid(fitted, depth, language=language), "mermaid")
        return Listing(_outline(tree, language))

    return replace(diagram_figure(name, fitted, caption), stand_in=stand_in, scale=0.75)


def _outline(tree: Tree, language: str) -> str:
    classes = tree.schema.target.classes
    lines: list[str] = []
    pending: list[tuple[int, str]] = [(0, tree.schema.target.name)]
    while pending and len(lines) < 2 * MOST_RULES:
        node, test = pending.pop()
        answer = answer_text(classes[tree.label[node]] if classes else float(tree.value[node, 0]))
        lines.append(
            "  " * tree.depth[node] + printable(test + f": {answer}" * bool(tree.column[node] == LEAF))
        )
        pending += [(child, each.text(words(language))) for child, each in reversed(tree.branches(node))]
    return "\n".join(lines + ["…"] * bool(pending))


def write_result(writer: Writer, fitted: Fitted, simplified: Fitted | None) -> None:
    tree = fitted.predictor
    assert isinstance(tree, Tree)
    writer.add(Heading(tell("result.heading")))
    if writer.blanks:
        writer.write("result.ask")
        writer.leave_room(_LINES_FOR_A_TREE)
        return
    figure = tree_figure("tree", tree, tell("result.caption"))
    if writer.style.brief:
        writer.add(replace(figure, scale=_BRIEF_SCALE))
    else:
        writer.write("result.size", leaves=len(tree.leaves), depth=int(tree.depth.max()))
        writer.add(figure)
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
            rule.covered or 0,
            *("—" if share is None else writer.percent(share) for share in shares),
        ]

    statistics = ("covered", "support") if is_regression else ("covered", "support", "confidence")
    header: list[Inline] = [say(f"rules.column.{name}") for name in ("id", "conditions", *statistics)]
    header.insert(2, fitted.schema.target.name)
    writer.add(Paragraph(order_note(fitted.ruled)))
    writer.table(header, "rwl" + "r" * len(statistics), fitted.rules, row)
    if any(fitted.schema.columns[column].has_missing for column in fitted.ruled.used_columns):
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
    listed = Joined([piece for change in changes for piece in (tell("then"), change)][1:], "")
    return tell("simplify.drop" if changes else "simplify.same", changes=listed, **named)
