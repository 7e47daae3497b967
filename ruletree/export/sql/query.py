"""The SELECT that scores a table, from which every shape but the bare CASE is made."""

from collections.abc import Sequence

from ruletree.errors import RuleTreeError
from ruletree.export.sql.cases import rules_case
from ruletree.export.sql.ensemble import prediction, probability_steps, score_steps
from ruletree.export.sql.inputs import SqlInputs, reads_once
from ruletree.export.sql.options import SqlOptions
from ruletree.export.sql.scorecard import ScorecardSql
from ruletree.model.ensemble import Ensemble
from ruletree.model.fitted import Fitted
from ruletree.model.scorecard import Scorecard
from ruletree.notices import warn
from ruletree.sql.dialect import Dialect
from ruletree.sql.scopes import ROW, Named, Needs, Selection, indented, listed, wrapped


class Query:
    """`source` is the table, as SQL."""

    def __init__(self, fitted: Fitted, dialect: Dialect, source: str, options: SqlOptions) -> None:
        self.fitted, self.dialect, self.source, self.options = fitted, dialect, source, options
        self._taken = [*fitted.schema.positions, fitted.schema.target.name, *options.key]
        every_column = not options.key and options.shape != "monitor"
        self.scope = dialect.scope(Needs(every_column, reads_once(fitted), fitted.predictor.test_count))
        self.inputs = SqlInputs(fitted, dialect, self.scope, options)

    def scoring(self) -> list[str]:
        options, predictor = self.options, self.fitted.predictor
        if options.probabilities and self.fitted.schema.target.is_regression:
            raise RuleTreeError("This model predicts a number, so it has no class probabilities.")
        kept = [Named(name, [f"{ROW}.{self.dialect.quote(name)}"]) for name in options.key] or None
        if self.fitted.card is not None and not options.rule_id:
            return self._adding_points(self.fitted.card, kept)
        if not predictor.has_rules and not options.rule_id:
            return self._voting(predictor, kept)
        if options.rule_id or options.probabilities:
            return self._with_rules_table(kept)
        case = rules_case(self.fitted, self.inputs, lambda rule: self.dialect.label(rule.prediction))
        return self.scope.select(
            Selection(self.source, kept, self.inputs.steps, [Named(self._prediction(), case)])
        )

    def routing(self, kept: Sequence[Named] | None, name: str) -> list[str]:
        """Each row's `kept` columns, and its rule's id as `name`."""
        case = rules_case(self.fitted, self.inputs, lambda rule: str(rule.id))
        return self.scope.select(Selection(self.source, kept, self.inputs.steps, [Named(name, case)]))

    def _with_rules_table(self, kept: Sequence[Named] | None) -> list[str]:
        dialect = self.dialect
        rule_id, *added = names = [self._free_name("rule_id"), self._prediction(), *self._probabilities()]
        shown = len(names) - 2
        rows = [
            [str(rule.id), dialect.label(rule.prediction), *map(dialect.double, rule.distribution[:shown])]
            for rule in self.fitted.rules
        ]
        matches = f" ON rules.{dialect.quote(rule_id)} = routed.{dialect.quote(rule_id)}"
        return [
            "SELECT",
            *listed([["routed.*"], *([f"rules.{dialect.quote(name)}"] for name in added)]),
            "FROM (",
            *indented(self.routing(kept, rule_id)),
            ") routed",
            *wrapped("LEFT JOIN ", dialect.constants("rules", names, rows), matches),
        ]

    def _voting(self, ensemble: Ensemble, kept: Sequence[Named] | None) -> list[str]:
        steps, scores = score_steps(ensemble, self.inputs, self.scope)
        shares: list[list[str]] = []
        if self.options.probabilities or ensemble.compares_probabilities:
            more, shares = probability_steps(ensemble, self.dialect, self.scope, scores)
            steps += more
        answer = prediction(ensemble, self.dialect, shares if ensemble.compares_probabilities else scores)
        outputs = [Named(self._prediction(), answer), *map(Named, self._probabilities(), shares)]
        return self.scope.select(Selection(self.source, kept, [*self.inputs.steps, *steps], outputs))

    def _adding_points(self, card: Scorecard, kept: Sequence[Named] | None) -> list[str]:
        """With the probabilities come the totals."""
        written, is_shown = ScorecardSql(self.fitted, card, self.inputs), self.options.probabilities
        step, totals = written.step(self.scope)
        steps, outputs = [step], [Named(self._prediction(), written.prediction(totals))]
        if is_shown:
            more, shares = written.probabilities(totals, self.scope)
            steps += more
            names = [self._free_name(name.replace("${", "$ {")) for name in card.total_names]
            outputs = [*map(Named, names, totals), *outputs, *map(Named, self._probabilities(), shares)]
        return self.scope.select(Selection(self.source, kept, [*self.inputs.steps, *steps], outputs))

    def _prediction(self) -> str:
        wanted = self.options.prediction_column
        if wanted is None:
            return self._free_name("prediction")
        if self.dialect.unused_name(wanted, self.options.key or self._taken) != wanted:
            raise RuleTreeError(
                f"The table already has a column {wanted!r}. Give the prediction another name."
            )
        self._taken.append(wanted)
        return wanted

    def _probabilities(self) -> list[str]:
        """The columns' names. Spark would take `${` for a variable."""
        classes = self.fitted.schema.target.classes if self.options.probabilities else ()
        return [self._free_name(f"probability_{label}".replace("${", "$ {")) for label in classes]

    def _free_name(self, wanted: str) -> str:
        name = self.dialect.unused_name(wanted, self._taken)
        if name != wanted:
            way_out = " To choose a name, use --prediction-column." * (wanted == "prediction")
            warn(f"The name {wanted!r} is taken, so the SQL calls its column {name!r}.{way_out}")
        self._taken.append(name)
        return name
