"""How the training rows were distributed: the baseline against which drift is measured."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class BinShares:
    """A share for each category, or for the range up to each of `edges` and the one beyond; and last, the
    share of missing values. All values are encoded."""

    shares: tuple[float, ...]
    edges: tuple[float, ...] = ()
    span: tuple[float, float] | None = None  # the least and the greatest finite value
    unlisted: tuple[str, ...] = ()  # categories that the rows held, and that the model does not name


@dataclass(frozen=True)
class TrainingProfile:
    rows: int
    columns: Mapping[str, BinShares]  # by name; only those that the model uses are saved
    score: BinShares | None = None  # of the positive class's probability, or of the predicted number
    hits: tuple[float, ...] | None = None  # each rule's share of the rows, if the rules have no figures
