"""A scorecard from rows anywhere: searched on a sample, and counted on them all."""

from ruletree.data.dataset import Dataset
from ruletree.errors import RuleTreeError
from ruletree.learn.tables import LabelledRows
from ruletree.learn.train import train_scorecard
from ruletree.model.cutoff import with_settled_cutoff
from ruletree.model.fitted import Fitted
from ruletree.notices import inform, warn
from ruletree.options import SCORECARD, Options

_ROWS_FROM_AN_ENGINE = 200_000
_FEW_FLAGGED = 0.25  # of the events


def scorecard_sample(rows: LabelledRows, options: Options) -> Dataset:
    return rows.sample(_ROWS_FROM_AN_ENGINE, options.seed, "A scorecard needs")


def fit_scorecard(rows: LabelledRows, options: Options, has_validation: bool) -> Fitted:
    sample = scorecard_sample(rows, options)
    fitted = with_settled_cutoff(train_scorecard(sample, options, has_validation).fitted, options, sample)
    _warn_if_few_are_flagged(fitted, sample)
    if len(sample) < len(rows):
        inform(
            f"The scorecard is learned from a sample of {len(sample):,} of the {len(rows):,} rows. "
            "Its figures count all the rows."
        )
    return rows.measured(fitted)


def _warn_if_few_are_flagged(fitted: Fitted, sample: Dataset) -> None:
    target = fitted.schema.target
    if target.positive is None or target.cutoff is not None:
        return
    flagged, events = (
        sample.weights_or_ones @ (classes == target.positive)
        for classes in (fitted.predict(sample.values), sample.target)
    )
    if flagged < _FEW_FLAGGED * events:
        warn(
            f"At even odds the card flags {flagged:,.10g} of the rows, where {events:,.10g} are events. "
            "For a cut-off that suits a rare event, give objective 'ranking', flag_rate or cutoff."
        )


def refuse_imitation_options(options: Options) -> None:
    """A model is shortened to a list of rules or, with the algorithm 'scorecard', to a card."""
    if options.algorithm not in (None, SCORECARD):
        raise RuleTreeError(
            f"The algorithm {options.algorithm!r} learns from a table, and cannot shorten a model. "
            "Leave it out for a list of rules, or use 'scorecard'."
        )
    if options.algorithm is None and options.monotone is not None:
        raise RuleTreeError(
            "Compact rules cannot keep their score from moving against a column, so the option monotone does "
            "not apply. Leave it out, or use the algorithm 'scorecard'."
        )
    for name in ("max_rules", "brevity", "costs") if options.algorithm else ():
        if name in options.given():
            raise RuleTreeError(
                f"{name} does not apply to a scorecard, whose size max_conditions sets. Leave it out."
            )
