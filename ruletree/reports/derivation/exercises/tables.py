"""Random tables in which a more favourable value never makes the outcome worse."""

from collections.abc import Container
from dataclasses import dataclass
from random import Random

from ruletree.reports.derivation.exercises.themes import Theme

Columns = dict[str, list[str]]

_MISSING_CELLS = 2
_NOISE = 0.15  # of a numeric target's range


@dataclass(frozen=True)
class DrawnTables:
    training: Columns
    validation: Columns | None = None


class TableDrawer:
    """A seed draws the same tables in every language."""

    def __init__(self, theme: Theme, topics: Container[str], rows: int, seed: int) -> None:
        self._theme, self._topics, self._rows = theme, topics, rows
        self._held = max(rows // 2, 5) if "pruning" in topics else 0
        self._random = Random(seed).random  # only random() is the same in every version of Python

    def _below(self, count: int) -> int:
        return int(self._random() * count)

    def draw(self) -> DrawnTables | None:
        """None if a column came out too uniform to be worth working on."""
        theme, rows, total = self._theme, self._rows, self._rows + self._held
        codes = [[self._below(len(each.values)) for _ in range(total)] for each in theme.attributes]
        outcomes = self._outcomes(self._scores(codes))
        if self._held:  # an exception, for the tree to overfit
            row = self._below(rows)
            outcomes[row] = (outcomes[row] + 1) % len(theme.target.values)
        counts = [outcomes[:rows].count(each) for each in range(len(theme.target.values))]
        for variable, each in zip(theme.attributes, codes, strict=True):
            # A category that only the validation rows have would have no branch.
            if len(seen := set(each[:rows])) < 2 or not (variable.is_number or seen >= set(each)):
                return None
        if not theme.target.is_number and min(counts) < rows // (2 * len(counts)):
            return None
        columns = {theme.row_heading: [str(row + 1) for row in range(total)]}
        for variable, each in zip((*theme.attributes, theme.target), (*codes, outcomes), strict=True):
            columns[variable.name] = [variable.values[code] for code in each]
        for _ in range(_MISSING_CELLS if "missing" in self._topics else 0):
            columns[theme.attributes[self._below(len(codes))].name][self._below(rows)] = ""
        held = {name: cells[rows:] for name, cells in columns.items()} if self._held else None
        return DrawnTables({name: cells[:rows] for name, cells in columns.items()}, held)

    def _scores(self, codes: list[list[int]]) -> list[float]:
        """Each row's distance from the most favourable values, from 0 to 1. Two or three attributes count."""
        attributes = self._theme.attributes
        counted = sorted(range(len(attributes)), key=lambda _: self._random())[: 2 + self._below(2)]
        weights = {at: 1 + 2 * self._random() for at in counted}
        return [
            sum(weight * row[at] / (len(attributes[at].values) - 1) for at, weight in weights.items())
            / sum(weights.values())
            for row in zip(*codes, strict=True)
        ]

    def _outcomes(self, scores: list[float]) -> list[int]:
        count = len(self._theme.target.values)
        if self._theme.target.is_number:
            return [round((count - 1) * ((1 - _NOISE) * each + _NOISE * self._random())) for each in scores]
        ranked = sorted(scores)
        shares = ((border + 0.6 * self._random() - 0.3) / count for border in range(1, count))
        borders = [ranked[int(share * len(ranked))] for share in shares]
        return [sum(score >= border for border in borders) for score in scores]
