"""Where two models disagree, as text: regions of inputs, and a table's swap sets."""

from collections.abc import Iterator

from ruletree.data.io.write import as_text, to_csv
from ruletree.document import Conjunction, Inline, Joined, Message, say
from ruletree.render.escaping import printable, spreadsheet
from ruletree.render.i18n import plain
from ruletree.render.rules.notes import value_notes_for
from ruletree.render.rules.text import answer_text
from ruletree.render.spreadsheets import heading
from ruletree.rule_words import name_text, quote_if_ambiguous
from ruletree.rules.difference import Disagreement, Region
from ruletree.rules.model_comparison import ModelComparison, RowChanges
from ruletree.rules.shared_columns import ReadingDifference
from ruletree.rules.swap_sets import RowGroup
from ruletree.text import percent

_SWAP_SETS = ("new_only", "old_only", "both", "neither", "old_total", "new_total")


def difference_text(comparison: ModelComparison, language: str = "en", most: int | None = None) -> str:
    found, rows = comparison.found, comparison.rows
    if comparison.is_equivalent:
        return plain(say("rules.diff.equivalent"), language) + "\n"
    paragraphs: list[list[Inline]] = [[*_heading(found, rows)]]
    if found is not None:
        paragraphs.append([_reading(each) for each in found.readings])
    if rows is not None:
        paragraphs += [list(_swap_sets(rows)), list(_changes(rows, most))]
    if found is not None:
        paragraphs += _regions(found, most)
    blocks = ("".join(f"{printable(plain(line, language))}\n" for line in lines) for lines in paragraphs)
    return "\n".join(filter(None, blocks))


def changed_rows_csv(rows: RowChanges, language: str) -> bytes:
    """The table's rows whose answer changes, with both answers."""
    added = {
        heading("old_prediction", language): as_text(rows.old, spreadsheet),
        heading("new_prediction", language): as_text(rows.new, spreadsheet),
    }
    return to_csv(rows.table, added, rows=rows.is_changed.nonzero()[0])


def _heading(found: Disagreement | None, rows: RowChanges | None) -> Iterator[Message]:
    if found is None:
        yield say("rules.diff.by_rows")
    elif any(each.changes_values for each in found.readings):
        yield say("rules.diff.misread", regions=len(found.regions))
    else:
        yield say(
            "rules.diff.heading" if found.is_complete else "rules.diff.partial", regions=len(found.regions)
        )
    if rows is not None:
        changed, total = int(rows.is_changed.sum()), len(rows.is_changed)
        regions = 0 if found is None else sum(bool(each.rows) for each in found.regions)
        key = "rules.diff.rows" if regions else "rules.diff.only_rows"
        yield say(key, changed=changed, rows=total, share=percent(changed / max(total, 1)), regions=regions)


def _reading(difference: ReadingDifference) -> Message:
    def shown(value: object) -> Inline:
        if isinstance(value, tuple):
            return f"{{{', '.join(map(quote_if_ambiguous, value))}}}"
        if difference.aspect == "first_year":
            return str(value)
        return say(f"rules.diff.way.{ {'.': 'point', ',': 'comma'}.get(str(value), str(value).lower()) }")

    key, column = f"rules.diff.reading.{difference.aspect}", name_text(difference.column)
    return say(key, column=column, old=shown(difference.old), new=shown(difference.new))


def _figures(group: RowGroup | Region) -> Message:
    if group.event_rate is None:
        return say("rules.diff.count", rows=group.rows or 0)
    return say(
        "rules.diff.rate", rows=group.rows or 0, events=group.events or 0, rate=percent(group.event_rate, 2)
    )


def _swap_sets(rows: RowChanges) -> Iterator[Inline]:
    if (sets := rows.swap_sets) is None or (outcomes := rows.outcomes) is None:
        return
    old, new = (Joined(list(map(answer_text, each)) or ["-"]) for each in (sets.old_flags, sets.new_flags))
    yield say(
        "rules.diff.swap.same_flag" if old == new else "rules.diff.swap.flags",
        old=old,
        new=new,
        column=name_text(outcomes.column),
        positive=answer_text(outcomes.positive),
    )
    if outcomes.weight_column is not None:
        yield say("rules.diff.swap.weighted", column=name_text(outcomes.weight_column))
    for name in _SWAP_SETS:
        yield Joined(["  ", say(f"rules.diff.swap.{name}", figures=_figures(getattr(sets, name)))], "")


def _changes(rows: RowChanges, most: int | None) -> Iterator[Inline]:
    """Of two classes, these would repeat the swap sets."""
    is_told = rows.swap_sets is not None and len({*rows.old.tolist(), *rows.new.tolist()}) <= 2
    for (old, new), group in [] if is_told else list(rows.changes.items())[:most]:
        yield say("rules.diff.change", old=answer_text(old), new=answer_text(new), figures=_figures(group))


def _regions(found: Disagreement, most: int | None) -> list[list[Inline]]:
    shown = found.regions[:most]
    lines: list[Inline] = [
        say(
            "rules.diff.region" if region.rows is None else "rules.diff.counted_region",
            number=f"{number:>{len(str(len(shown)))}}",
            conditions=Conjunction(region.conditions),
            figures=_figures(region),
            old=answer_text(region.old),
            new=answer_text(region.new),
        )
        for number, region in enumerate(shown, 1)
    ]
    if len(shown) < len(found.regions):
        lines.append(say("rules.diff.more", regions=len(found.regions) - len(shown)))
    named = {condition.column for region in shown for condition in region.conditions}
    return [lines, [*value_notes_for([column for column in found.schema.columns if column.name in named])]]
