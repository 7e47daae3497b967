"""How a simplification treats the model that it starts from."""

from dataclasses import replace

from ruletree.data.dataset import Dataset
from ruletree.learn.objective import resolve_objective
from ruletree.model.cutoff import known_class_totals
from ruletree.model.fitted import Fitted
from ruletree.options import Options


def is_imitated(source: Fitted) -> bool:
    """Our own trees learn afresh from the truth. Ensembles and other libraries' models are imitated."""
    metadata = source.metadata
    return not source.predictor.has_rules or metadata.imported or bool(metadata.simplified.get("imitates"))


def simplification_objective(source: Fitted, options: Options, dataset: Dataset | None) -> str | None:
    """The one that is given, or else the model's own. A model that is imitated is ranked if a class is rare.

    An ensemble's algorithm says nothing about how its rules should be chosen.
    """
    if len(source.schema.target.classes) != 2 or source.schema.observed is not None:
        return None
    if options.objective is not None:
        return resolve_objective(options, None)
    if options.class_weight is not None or options.costs is not None:
        return None
    if source.metadata.objective is not None or not is_imitated(source):
        return source.metadata.objective
    if source.metadata.algorithm in ("written", "sql") and source.schema.target.cutoff is None:
        return None  # a person chose the answers, and no scores
    totals = known_class_totals(source) if dataset is None else dataset.class_totals
    return resolve_objective(replace(options, algorithm=None, prune=None, pruning_confidence=None), totals)
