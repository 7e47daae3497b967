"""The phrases that every section uses."""

from collections.abc import Iterable, Sequence

from ruletree.document import Conjunction, Inline, Joined, Message, Paragraph, TableBlock, say
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.options import SINGLE_TREES
from ruletree.reports.audit.evidence.drift import BinChange
from ruletree.reports.audit.evidence.groups import Group
from ruletree.reports.audit.evidence.information import RangeRate
from ruletree.reports.audit.sections.numbers import amount
from ruletree.schema import Column, Kind, Label

_MOST_LISTED = 12


def tell(key: str, /, **arguments: Inline) -> Message:
    return say(f"audit.{key}", **arguments)


def span_of(column: Column, span: tuple[float, float]) -> Inline:
    low, high = (f"{each:.10g}" if column.kind is Kind.NUMBER else column.show(each) for each in span)
    return tell("data.span", low=low, high=high)


def bin_name(each: Group | RangeRate | BinChange) -> Inline:
    return tell(f"groups.{each.name}") if each.pooled else each.name


def first_of(shown: int, count: int) -> Inline | None:
    return tell("first_of", shown=shown, count=count) if shown < count else None


def label(value: Label) -> str:
    return "NULL" if value is None else str(value)


def rule_answer(rules: Tree | RuleList, position: int) -> str:
    if rules.schema.target.is_regression:
        return amount(rules.rule_values.item(position, 0))
    return label(rules.schema.target.classes[rules.rule_labels[position]])


def rule_test(rules: Tree | RuleList, position: int) -> Inline:
    """The conditions, one to a line, after the rule's name if it has one."""
    conditions = rules.rule_conditions[position]
    test = Conjunction(conditions, stacked=True) if conditions or not position else say("rules.otherwise")
    name = rules.names[position] if isinstance(rules, RuleList) and rules.names else None
    return test if name is None else tell("rules.with_name", name=name, test=test)


def algorithm_name(name: str) -> str:
    """A single tree's is the same in every language."""
    return {"c45": "C4.5", "c50": "C5.0"}.get(name, name.upper() if name in SINGLE_TREES else name)


def listed(items: Iterable[Inline], most: int = _MOST_LISTED) -> Inline:
    items = [str(each) if isinstance(each, int) else each for each in items]
    if len(items) <= most + 1:
        return Joined(items)
    return tell("and_more", some=Joined(items[:most]), count=len(items) - most)


def sentences(*pieces: Inline | None) -> Inline:
    """Joined as the language joins sentences."""
    present = [piece for piece in pieces if piece is not None]
    joined = present[0]
    for piece in present[1:]:
        joined = tell("two_sentences", first=joined, second=piece)
    return joined


def part_name(part: str) -> Message:
    return tell(f"part.{part}")


def rows_of(part: str, count: int) -> Message:
    """Such as "223 held-out rows"."""
    return tell(f"rows.{part}", count=count)


def headers(*keys: str) -> list[Inline]:
    return [tell(f"column.{key}") for key in keys]


def facts(rows: Sequence[Sequence[Inline]], caption: Inline | None = None) -> TableBlock:
    """Names on the left, and what they are on the right."""
    return TableBlock((), rows, "lw", caption)


def not_assessed(reason: str) -> Paragraph:
    return Paragraph(tell("not_assessed", reason=tell(f"reason.{reason}")))
