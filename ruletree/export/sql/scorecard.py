"""A scorecard in SQL: a sum of one CASE for each line, and the answer from that whole number."""

from collections.abc import Sequence

from ruletree.export.plan import line_note
from ruletree.export.sql.ensemble import Lines, prediction, probability_steps
from ruletree.export.sql.inputs import SqlInputs
from ruletree.model.fitted import Fitted
from ruletree.model.scorecard import Scorecard
from ruletree.sql.dialect import Dialect
from ruletree.sql.predicates import ALWAYS
from ruletree.sql.quoting import comment
from ruletree.sql.scopes import ScopeStep, SqlScope, indented, wrapped

_ALIAS = "s"
_WIDTH = 100


class ScorecardSql:
    def __init__(self, fitted: Fitted, card: Scorecard, inputs: SqlInputs) -> None:
        self._fitted, self._card, self._inputs = fitted, card, inputs
        self._dialect: Dialect = inputs.dialect

    def expression(self) -> Lines:
        """The prediction as one expression."""
        return self.prediction([["(", *indented(total), ")"] for total in self._totals()])

    def scores(self) -> list[Lines]:
        """Each class's raw score as one expression."""
        return self._raw_scores([["(", *indented(total), ")"] for total in self._totals()])

    def step(self, scope: SqlScope) -> tuple[ScopeStep, list[Lines]]:
        """The step that adds up the card's totals, and references to them."""
        outputs = self._card.outputs
        names = ["total"] if len(outputs) == 1 else [f"total_{at + 1}" for at in outputs]
        note = f"Each line that holds adds its points{', for each class in order' * (len(outputs) > 1)}."
        totals = dict(zip(names, self._totals(), strict=True))
        step, references = scope.step(_ALIAS, totals, note, self._fitted.schema.positions)
        return step, [[each] for each in references]

    def prediction(self, totals: Sequence[Lines]) -> Lines:
        card = self._card
        if not card.has_odds:
            return prediction(card.ensemble, self._dialect, self._raw_scores(totals))
        classes, scored = card.ensemble.schema.target.classes, card.outputs[0]
        flagged, other = map(self._dialect.label, (classes[scored], classes[1 - scored]))
        return wrapped("CASE WHEN ", totals[0], f" >= {card.least_flagged} THEN {flagged} ELSE {other} END")

    def probabilities(self, totals: Sequence[Lines], scope: SqlScope) -> tuple[list[ScopeStep], list[Lines]]:
        """Further steps, and each class's probability."""
        card, double = self._card, self._dialect.double
        if not card.has_odds or not card.has_modest_odds:
            return probability_steps(card.ensemble, self._dialect, scope, self._raw_scores(totals))
        total, factor, even = totals[0][0], double(card.scale.factor), double(card.even_points)
        leads = [f"{even} - {total}", f"{total} - {even}"]
        shares = [[f"1 / (1 + EXP({factor} * ({lead})))"] for lead in leads]
        return [], shares if card.outputs[0] == 0 else shares[::-1]

    def _raw_scores(self, totals: Sequence[Lines]) -> list[Lines]:
        scale, double = self._card.scale, self._dialect.double
        scores = [[double(offset)] for offset in scale.offsets]
        for output, total in zip(self._card.outputs, totals, strict=True):
            offset = f" + {double(scale.offsets[output])}" if scale.offsets[output] else ""
            scores[output] = wrapped(f"({double(scale.factor)} * ", total, f"{offset})")
        return scores

    def _totals(self) -> list[Lines]:
        totals = []
        for at, base in enumerate(self._card.base):
            lines = [str(base)]
            for place, (conditions, points) in enumerate(self._card.lines):
                if points[at]:
                    tests = self._inputs.tests(conditions) or [ALWAYS]
                    result = f"THEN {points[at]} ELSE 0 END"
                    case = [f"+ CASE WHEN {' AND '.join(tests)} {result}"]
                    if len(case[0]) > _WIDTH:
                        rest = [*(f" AND {test}" for test in tests[1:]), result]
                        case = [f"+ CASE WHEN {tests[0]}", *indented(rest, 7)]
                    lines += [comment(line_note(self._fitted, place)), *case]
            totals.append(lines)
        return totals
