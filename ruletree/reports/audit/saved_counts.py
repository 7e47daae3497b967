"""What the counts saved in a model tell about a table: whether it was made from these rows, or edited."""

from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from ruletree.learn.profile import with_profile
from ruletree.learn.tables import LabelledRows
from ruletree.model.fitted import Fitted
from ruletree.model.rule_stats import RuleStats
from ruletree.reports.audit.holdout import DataPart

_FEWEST_TO_MATCH = 20  # rows, in rules whose counts agree, that rule out coincidence
_FEWEST_EDGES = 3


class CountsMatch(Enum):
    EXACT = auto()
    EDITED = auto()  # the totals agree, and so do some rules
    TOTALS = auto()  # only the totals do: an edit near the root, or the other half of a stratified split
    NONE = auto()


class Recount(NamedTuple):
    match: CountsMatch
    differing: tuple[int, ...] = ()  # the ids of rules


def saved_rows(fitted: Fitted) -> int | None:
    if fitted.line_stats is not None:
        return int(fitted.line_stats.counts[-1].sum())
    return None if fitted.rule_stats is None else fitted.rule_stats.rows


def recount(fitted: Fitted, rows: LabelledRows | DataPart) -> Recount:
    if saved_rows(fitted) is None:
        return Recount(CountsMatch.NONE)
    now = rows.measured(fitted)
    if fitted.line_stats is not None:
        found = _recount_lines(fitted.line_stats, now.line_stats)
    else:
        found = _recount_rules(fitted.rule_stats, now.rule_stats)
    if found.match is CountsMatch.TOTALS and _has_saved_profile(fitted, rows):
        return found._replace(match=CountsMatch.EDITED)
    return found


def _has_saved_profile(fitted: Fitted, rows: LabelledRows | DataPart) -> bool:
    """Whether some number has the very deciles that were saved, as no other rows would."""
    if fitted.profile is None or rows.dataset is None:
        return False
    saved, now = fitted.profile.columns, with_profile(fitted, rows.dataset).profile
    return now is not None and any(
        len(each.edges) > _FEWEST_EDGES and each == saved.get(name) for name, each in now.columns.items()
    )


def _recount_rules(saved: RuleStats | None, now: RuleStats | None) -> Recount:
    assert saved is not None and now is not None
    differs = (saved.counts != now.counts).any(axis=1)
    if not differs.any():
        return Recount(CountsMatch.EXACT)
    match = CountsMatch.NONE
    if np.allclose(_totals(saved), _totals(now), rtol=1e-9, atol=0):
        # Two numbers' sums do not agree by coincidence.
        is_sure = saved.means is not None or saved.counts[~differs].sum() >= _FEWEST_TO_MATCH
        match = CountsMatch.EDITED if is_sure else CountsMatch.TOTALS
    return Recount(match, tuple((np.flatnonzero(differs) + 1).tolist()))


def _recount_lines(saved: RuleStats, now: RuleStats | None) -> Recount:
    """A scorecard's last entry has the totals."""
    assert now is not None
    differs = (saved.counts != now.counts).any(axis=1)
    has_same_totals = not differs[-1] and (
        saved.means is None
        or now.means is None
        or np.isclose(saved.means[-1], now.means[-1], rtol=1e-9, atol=0)
    )
    lines = tuple((np.flatnonzero(differs[:-1]) + 1).tolist())
    if not has_same_totals:
        return Recount(CountsMatch.NONE, lines)
    return Recount(
        CountsMatch.EXACT if not lines else CountsMatch.TOTALS if differs[:-1].all() else CountsMatch.EDITED,
        lines,
    )


def _totals(stats: RuleStats) -> list[float]:
    """The rows of each class or, in a regression, the rows and the sum of their target."""
    sums = [] if stats.means is None else [float(np.nansum(stats.means * stats.counts[:, 0]))]
    return [*stats.counts.sum(axis=0).tolist(), *sums]
