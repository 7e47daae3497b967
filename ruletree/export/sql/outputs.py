"""The names of the columns that the SQL adds."""

from ruletree.model.cutoff import known_class_totals, with_positive
from ruletree.model.fitted import Fitted
from ruletree.options import Options
from ruletree.sql.quoting import comment

PREDICTION, RULE_ID = "prediction", "rule_id"


def probability_names(fitted: Fitted) -> list[str]:
    """One for each class. Spark would take `${` for a variable."""
    return [f"probability_{label}".replace("${", "$ {") for label in fitted.schema.target.classes]


def total_names(fitted: Fitted) -> list[str]:
    """A scorecard's totals of points."""
    return [name.replace("${", "$ {") for name in fitted.card.total_names] if fitted.card else []


def score_name(fitted: Fitted) -> str | None:
    """That of the positive class's probability, if there are two classes."""
    positive = with_positive(fitted.schema.target, Options(), known_class_totals(fitted)).positive
    return None if positive is None else probability_names(fitted)[positive]


def value_note(output: str) -> str:
    """Stands above a bare expression that gives something other than the prediction."""
    return comment(f"The value of this expression is {output}.")
