"""A scorecard's lines: a sequence that also prints itself."""

from typing import Any

from ruletree.api.rules import Rules
from ruletree.document import Document
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.render.rules.scorecard import card_of, scorecard_document, scorecard_text
from ruletree.render.rules.scorecard_records import scorecard_csv, scorecard_json, scorecard_records


class ScorecardLines(Rules):
    """The `rules` of a scorecard. Each has `conditions`, and `points` for each of the card's totals."""

    def __init__(self, fitted: Fitted) -> None:
        self._fitted, self._lines = fitted, card_of(fitted).lines
        self._count = len(self._lines)

    def __getitem__(self, position: Any) -> Any:
        return self._lines[position]

    @property
    def ordered(self) -> bool:
        return False

    def to_text(self, lang: str = "en") -> str:
        return scorecard_text(self._fitted, lang)

    def _document(self) -> Document:
        return scorecard_document(self._fitted)

    def to_csv(self, lang: str = "en") -> str:
        return scorecard_csv(self._fitted, lang)

    def to_json(self, lang: str = "en") -> str:
        return scorecard_json(self._fitted, lang)

    def _records(self, lang: str) -> list[dict[str, Any]]:
        return scorecard_records(self._fitted, lang)

    def to_sympy(self) -> Any:
        raise RuleTreeError("A scorecard is a sum of points, not a choice among rules. Read `model.points`.")
