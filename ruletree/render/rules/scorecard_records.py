"""A scorecard for programs and spreadsheets: as records, CSV, JSON and a DataFrame."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ruletree.conditions import conjunction_text
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.render.i18n import plain, words
from ruletree.render.json_text import json_text
from ruletree.render.rules.notes import value_notes_for
from ruletree.render.rules.records import column_record, condition_record, records_csv, target_record
from ruletree.render.rules.scorecard import adding_notes, answer_notes, card_of, line_figures

if TYPE_CHECKING:
    import pandas as pd


def scorecard_records(fitted: Fitted, language: str = "en") -> list[dict[str, Any]]:
    """One flat record per line. Several classes have their points in a column each."""
    card, wording = card_of(fitted), words(language)
    return [
        {
            "id": place,
            "conditions": conjunction_text(line.conditions, wording),
            **dict(zip(card.total_names, line.points, strict=True)),
            **figures,
        }
        for place, (line, figures) in enumerate(zip(card.lines, line_figures(fitted), strict=True), 1)
    ]


def scorecard_csv(fitted: Fitted, language: str = "en", held_out: RuleStats | None = None) -> str:
    records = scorecard_records(fitted, language)
    for record, figures in zip(records, card_of(fitted).figures(held_out), strict=True):
        record |= {f"held_out_{name}": value for name, value in figures.items()}
    return records_csv(records or [{}], _how_to_read(fitted, language), language)


def scorecard_json(fitted: Fitted, language: str = "en") -> str:
    card, target = card_of(fitted), fitted.schema.target
    lines = [
        {**record, "conditions": list(map(condition_record, line.conditions)), "text": record["conditions"]}
        for line, record in zip(card.lines, scorecard_records(fitted, language), strict=True)
    ]
    document = {
        **target_record(target),
        "base": dict(zip(card.total_names, card.base, strict=True)),
        "scale": {"factor": card.scale.factor, "offsets": card.scale.offsets},
        "how_to_read": _how_to_read(fitted, language),
        "columns": [column_record(column) for column in card.columns],
        "rows": None if fitted.line_stats is None else int(fitted.line_stats.counts[-1].sum()),
        "lines": lines,
    }
    return json_text(document)


def _how_to_read(fitted: Fitted, language: str) -> Sequence[str]:
    card = card_of(fitted)
    notes = [*adding_notes(card), *answer_notes(fitted), *value_notes_for(card.columns)]
    return [plain(note, language) for note in notes]


def points_frame(fitted: Fitted) -> "pd.DataFrame":
    import pandas as pd

    if (card := fitted.card) is None:
        raise RuleTreeError("Only a scorecard has points. Fit one with algorithm='scorecard'.")
    records = [
        {
            **record,
            "conditions": line.conditions,
            "points": line.points[0] if len(line.points) == 1 else line.points,
            "text": record["conditions"],
        }
        for line, record in zip(card.lines, scorecard_records(fitted), strict=True)
    ]
    first = ["conditions", "points", "text"]
    rest = [name for record in records[:1] for name in record if name not in (*first, "id")]
    return pd.DataFrame(records, columns=[*first, *rest])
