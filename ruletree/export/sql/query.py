"""The SELECT that scores a table, from which every shape but the bare CASE is made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ruletree.errors import RuleTreeError
from ruletree.export.sql.cases import needs_steps, rule_steps, rules_case
from ruletree.export.sql.ensemble import Lines, majority_steps, prediction, probability_steps, score_steps
from ruletree.export.sql.inputs import SqlInputs, reads_once
from ruletree.export.sql.options import SqlOptions
from ruletree.export.sql.outputs import PREDICTION, RULE_ID, probability_names, total_names
from ruletree.export.sql.scorecard import ScorecardSql
from ruletree.export.sql.source import SourceTable
from ruletree.model.ensemble import Ensemble
from ruletree.model.fitted import Fitted
from ruletree.model.rule import Rule
from ruletree.model.scorecard import Scorecard
from ruletree.sql.scopes import ROW, Named, Needs, ScopeStep, Selection, indented, listed, wrapped


@dataclass(frozen=True)
class Part:
    """The share of one statement in a model that is split over several."""

    span: range  # of the trees, or of the rules
    carried: Sequence[str] = ()  # the columns that hold the result of the part before
    added: Sequence[str] = ()  # all that earlier parts have added to the table
    rules_table: Lines | None = None  # if that stands in views of its own


class Query:
    """`source` is what to select from, as SQL. `notices` are left to the caller, who may try several."""

    def __init__(
        self, fitted: Fitted, table: SourceTable, source: str, options: SqlOptions, part: Part | None = None
    ) -> None:
        self.fitted, self.dialect, self.source, self.options = fitted, table.dialect, source, options
        self.notices: list[str] = []
        self._types, self._is_split = table.types, part is not None
        self._part = part or Part(range(parts_of(fitted)))
        self._key = [self._types[name].name if self._types else name for name in options.key]
        known = [*fitted.schema.positions, fitted.schema.target.name]
        self._taken = [*(self._types.columns if self._types else known), *options.key]
        every_column = not options.key and options.shape != "monitor" and self._types is None
        self.scope = self.dialect.scope(Needs(every_column, reads_once(fitted), fitted.predictor.test_count))
        self._in_steps = self._is_split or needs_steps(fitted, self.dialect)
        self.inputs = SqlInputs(
            fitted,
            table,
            self.scope,
            lower_case=options.lower_case,
            trust_types=options.trust_types,
            has_steps=self._in_steps or not (fitted.predictor.has_rules or fitted.card),
            carried=self._part.carried,
        )

    def scoring(self) -> list[str]:
        options, predictor = self.options, self.fitted.predictor
        kept = self._columns(self._key) or None
        if self.fitted.card is not None and not options.rule_id:
            return self._adding_points(self.fitted.card, kept)
        if not predictor.has_rules and not options.rule_id:
            return self._voting(predictor, kept)
        if options.rule_id or options.probabilities:
            return self._with_rules_table(kept)
        steps, case = self._deciding(self._answer)
        return self._select(kept, steps, [Named(self._prediction(), case)])

    def partial(self, names: Sequence[str]) -> list[str]:
        """All of the source's columns and, under `names`, the scores so far or the answer, if any yet."""
        predictor = self.fitted.predictor
        if predictor.has_rules:
            steps, case = self._deciding(self._answer)
            values = [case]
        else:
            steps, values = score_steps(predictor, self.inputs, self.scope, self._part.span)
        outputs = [Named(*each, is_summand=True) for each in zip(names, values, strict=True)]
        return self._select(None, steps, outputs, is_final=False)

    def routing(self, kept: Sequence[Named] | None, name: str) -> list[str]:
        """Each row's `kept` columns, and its rule's id as `name`."""
        steps, case = self._deciding(lambda rule: str(rule.id))
        return self._select(kept, steps, [Named(name, case)])

    def rules_table(self) -> tuple[list[str], list[list[str]]]:
        """The names of the outputs, and each rule's as literals."""
        names = [self._free_name(RULE_ID), self._prediction(), *self._probabilities()]
        shown, dialect = len(names) - 2, self.dialect
        return names, [
            [str(rule.id), dialect.label(rule.prediction), *map(dialect.double, rule.distribution[:shown])]
            for rule in self.fitted.rules
        ]

    def _answer(self, rule: Rule) -> str:
        by_id = self.options.rule_id or self.options.probabilities
        return str(rule.id) if by_id else self.dialect.label(rule.prediction)

    def _deciding(self, answer: Callable[[Rule], str]) -> tuple[list[ScopeStep], Lines]:
        if self._in_steps:
            return rule_steps(self.fitted, self.inputs, self.scope, answer, self._part.span)
        return [], rules_case(self.fitted, self.inputs, answer)

    def _columns(self, names: Sequence[str]) -> list[Named]:
        return [Named(name, [f"{ROW}.{self.dialect.quote(name)}"]) for name in names]

    def _select(
        self,
        kept: Sequence[Named] | None,
        steps: Sequence[ScopeStep],
        outputs: Sequence[Named],
        is_final: bool = True,
    ) -> list[str]:
        added = list(self._part.added)
        query = Selection(self.source, kept, [*self.inputs.steps, *steps], outputs, added * is_final)
        if kept is None and self.dialect.excluding is None:
            if self._types is not None and (query.left_out or (query.steps and self.scope.lists_columns)):
                query = replace(query, kept=self._columns([*self._types.columns, *added * (not is_final)]))
            elif query.left_out:
                self.notices.append(
                    f"{self.dialect.title} cannot leave a column out of *, so the result also has "
                    f"{', '.join(added)}. With --key, --db or --ddl it has not."
                )
                query = replace(query, left_out=())
        return self.scope.select(query)

    def _with_rules_table(self, kept: Sequence[Named] | None) -> list[str]:
        dialect, (names, rows) = self.dialect, self.rules_table()
        rule_id, *added = map(dialect.quote, names)
        rules = self._part.rules_table or dialect.constants("rules", names, rows)
        return [
            "SELECT",
            *listed([["routed.*"], *([f"rules.{name}"] for name in added)]),
            "FROM (",
            *indented(self.routing(kept, names[0])),
            ") routed",
            *wrapped("LEFT JOIN ", rules, f" ON rules.{rule_id} = routed.{rule_id}"),
        ]

    def _voting(self, ensemble: Ensemble, kept: Sequence[Named] | None) -> list[str]:
        is_label_alone = not self.options.probabilities and not self._is_split
        if is_label_alone and (quick := majority_steps(ensemble, self.inputs, self.scope)):
            return self._select(kept, quick[0], [Named(self._prediction(), quick[1])])
        steps, scores = score_steps(ensemble, self.inputs, self.scope, self._part.span)
        shares: list[Lines] = []
        if self.options.probabilities or ensemble.compares_probabilities:
            more, shares = probability_steps(ensemble, self.dialect, self.scope, scores)
            steps += more
        answer = prediction(ensemble, self.dialect, shares if ensemble.compares_probabilities else scores)
        outputs = [Named(self._prediction(), answer), *map(Named, self._probabilities(), shares)]
        return self._select(kept, steps, outputs)

    def _adding_points(self, card: Scorecard, kept: Sequence[Named] | None) -> list[str]:
        """With the probabilities come the totals."""
        written = ScorecardSql(self.fitted, card, self.inputs)
        step, totals = written.step(self.scope)
        steps, outputs = [step], [Named(self._prediction(), written.prediction(totals))]
        if self.options.probabilities:
            more, shares = written.probabilities(totals, self.scope)
            steps += more
            names = map(self._free_name, total_names(self.fitted))
            outputs = [*map(Named, names, totals), *outputs, *map(Named, self._probabilities(), shares)]
        return self._select(kept, steps, outputs)

    def _prediction(self) -> str:
        wanted = self.options.prediction_column
        if wanted is None:
            return self._free_name(PREDICTION)
        if self.dialect.unused_name(wanted, self._key or self._taken) != wanted:
            raise RuleTreeError(
                f"The table already has a column {wanted!r}. Give the prediction another name."
            )
        self._taken.append(wanted)
        return wanted

    def _probabilities(self) -> list[str]:
        return list(map(self._free_name, probability_names(self.fitted) * self.options.probabilities))

    def _free_name(self, wanted: str) -> str:
        name = self.dialect.unused_name(wanted, self._taken)
        if name != wanted:
            way_out = " To choose a name, use --prediction-column." * (wanted == PREDICTION)
            self.notices.append(
                f"The name {wanted!r} is taken, so the SQL calls its column {name!r}.{way_out}"
            )
        self._taken.append(name)
        return name


def parts_of(fitted: Fitted) -> int:
    """How many trees an ensemble has, or how many rules any other model."""
    predictor = fitted.predictor
    return len(predictor.rule_labels) if predictor.has_rules else len(predictor.trees)
