"""A model as one bare expression, for someone else's query."""

from ruletree.data.labels import find_class
from ruletree.errors import RuleTreeError
from ruletree.export.sql.cases import rules_case
from ruletree.export.sql.ensemble import Lines, prediction, probability, whole_scores
from ruletree.export.sql.inputs import SqlInputs
from ruletree.export.sql.options import SqlOptions
from ruletree.export.sql.outputs import RULE_ID, probability_names, score_name, value_note
from ruletree.export.sql.scorecard import ScorecardSql
from ruletree.export.sql.source import SourceTable
from ruletree.model.fitted import Fitted
from ruletree.notices import warn
from ruletree.sql.scopes import Needs


def bare_expression(fitted: Fitted, table: SourceTable, options: SqlOptions) -> Lines:
    """The prediction, the rule's id or one class's probability."""
    inputs = SqlInputs(fitted, table, None, lower_case=options.lower_case, trust_types=options.trust_types)
    scored, dialect = _scored_class(fitted, options), table.dialect
    if options.rule_id:
        notes, lines = [value_note(RULE_ID)], rules_case(fitted, inputs, lambda rule: str(rule.id))
    elif scored is None:
        notes, lines = [], _prediction(fitted, inputs)
    else:
        notes, lines = [value_note(probability_names(fitted)[scored])], _probability(fitted, inputs, scored)
    if len(fitted.predictor.trees) > dialect.most_terms:
        warn(
            f"{dialect.title} may not manage one sum of {len(fitted.predictor.trees):,} trees. "
            "Use the shape 'select'."
        )
    return [*notes, *dialect.scope(Needs(False, False, fitted.predictor.test_count)).expression(lines)]


def _scored_class(fitted: Fitted, options: SqlOptions) -> int | None:
    if not options.probabilities and options.probability_of is None:
        return None
    if options.rule_id:
        raise RuleTreeError("One expression gives one value. Ask for the rule's id or for a probability.")
    if options.probability_of is not None:
        return find_class(options.probability_of, fitted.schema.target.classes)
    if (score := score_name(fitted)) is None:
        raise RuleTreeError("One expression gives one class's probability. Name it with --probability-of.")
    return probability_names(fitted).index(score)


def _prediction(fitted: Fitted, inputs: SqlInputs) -> Lines:
    predictor = fitted.predictor
    if predictor.has_rules:
        return rules_case(fitted, inputs, lambda rule: inputs.dialect.label(rule.prediction))
    if fitted.card is not None:
        return ScorecardSql(fitted, fitted.card, inputs).expression()
    return prediction(predictor, inputs.dialect, whole_scores(predictor, inputs))


def _probability(fitted: Fitted, inputs: SqlInputs, scored: int) -> Lines:
    predictor = fitted.predictor
    if predictor.has_rules:
        return rules_case(fitted, inputs, lambda rule: inputs.dialect.double(rule.distribution[scored]))
    card = fitted.card
    scores = whole_scores(predictor, inputs) if card is None else ScorecardSql(fitted, card, inputs).scores()
    return probability(predictor, inputs.dialect, scores, scored)
