"""The regions in which two models disagree, as text."""

from ruletree.document import Conjunction, Inline, say
from ruletree.render.escaping import printable
from ruletree.render.i18n import plain
from ruletree.render.rules.notes import value_notes_for
from ruletree.render.rules.text import answer_text
from ruletree.rules.difference import Disagreement


def difference_text(found: Disagreement, language: str = "en", most: int | None = None) -> str:
    regions = found.regions
    if not regions:
        return plain(say("rules.diff.equivalent"), language) + "\n"
    lines: list[Inline] = [
        say("rules.diff.heading" if found.is_complete else "rules.diff.partial", regions=len(regions))
    ]
    if found.rows is not None:
        counts = [region.rows for region in regions if region.rows]
        share = f"{sum(counts) / max(found.rows, 1):.1%}"
        lines.append(
            say("rules.diff.rows", changed=sum(counts), rows=found.rows, share=share, regions=len(counts))
        )
    lines.append("")
    shown = regions[:most]
    for number, region in enumerate(shown, 1):
        answers = {"old": answer_text(region.old), "new": answer_text(region.new)}
        lines.append(
            say(
                "rules.diff.region" if region.rows is None else "rules.diff.counted_region",
                number=f"{number:>{len(str(len(shown)))}}",
                conditions=Conjunction(region.conditions),
                rows=region.rows or 0,
                **answers,
            )
        )
    if len(shown) < len(regions):
        lines.append(say("rules.diff.more", regions=len(regions) - len(shown)))
    named = {condition.column for region in shown for condition in region.conditions}
    if notes := value_notes_for([column for column in found.schema.columns if column.name in named]):
        lines += ["", *notes]
    return "".join(f"{printable(plain(line, language))}\n" for line in lines)
