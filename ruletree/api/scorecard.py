"""A scorecard's lines: a sequence that also prints itself, and their table of points."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ruletree.api.rules import Rules
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.render.rules import scorecard as printed

if TYPE_CHECKING:
    import pandas as pd


class Lines(Rules):
    """The `rules` of a scorecard. Each has `conditions`, and `points` for each of the card's totals."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, self._lines = fitted, printed.card_of(fitted).lines
        self._count = len(self._lines)

    def __getitem__(self, position: Any) -> Any:
        return self._lines[position]

    @property
    def ordered(self) -> bool:
        return False

    def to_text(self, lang: str = "en") -> str:
        return printed.scorecard_text(self._fitted, lang)

    def to_markdown(self, lang: str = "en") -> str:
        from ruletree.render.documents.markdown import to_markdown

        return to_markdown(printed.scorecard_document(self._fitted), lang)

    def to_csv(self, lang: str = "en") -> str:
        return printed.scorecard_csv(self._fitted, lang)

    def to_json(self, lang: str = "en") -> str:
        return printed.scorecard_json(self._fitted, lang)

    def to_frame(self, lang: str = "en") -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(printed.scorecard_records(self._fitted, lang))

    def to_sympy(self) -> Any:
        raise RuleTreeError("A scorecard is a sum of points, not a choice among rules. Read `model.points`.")


def points_frame(fitted: Fitted) -> pd.DataFrame:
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
        for line, record in zip(card.lines, printed.scorecard_records(fitted), strict=True)
    ]
    first = ["conditions", "points", "text"]
    rest = [name for record in records[:1] for name in record if name not in (*first, "id")]
    return pd.DataFrame(records, columns=[*first, *rest])
