"""The public rule miners, each asked for 5 rules of at most 4 conditions on one thread.

They are not dependencies: `pip install iguanas skope-rules pysubgroup`.
Each takes numbers, and a target of 0 or 1.
"""

import collections
import collections.abc
import sys
from collections.abc import Callable

import numpy as np
import pandas as pd

RULES, CONDITIONS = 5, 4


def iguanas(inputs: pd.DataFrame, events: np.ndarray) -> object:
    import polars as pl
    from iguanas.ruleset_classifier import RulesetClassifier
    from xgboost import XGBClassifier

    miner = RulesetClassifier(
        estimator=XGBClassifier(max_depth=CONDITIONS, n_estimators=30, n_jobs=1, random_state=0),
        scale_pos_weights=np.logspace(0, np.log10(1 / events.mean()), 5),
        ranking_metric="f1",
        max_rules=RULES,
    )
    return miner.fit(pl.from_pandas(inputs), pl.Series(events.astype(bool)))


def skope_rules(inputs: pd.DataFrame, events: np.ndarray) -> object:
    import six

    # Its last release imports two names that have since moved.
    collections.Iterable = collections.abc.Iterable  # type: ignore[attr-defined]
    sys.modules["sklearn.externals.six"] = six
    import sklearn.externals
    from sklearn.ensemble import BaggingClassifier, BaggingRegressor

    sklearn.externals.six = six
    import skrules.skope_rules as skope

    for bagging in (BaggingClassifier, BaggingRegressor):
        setattr(
            skope, bagging.__name__, lambda base_estimator, own=bagging, **rest: own(base_estimator, **rest)
        )
    miner = skope.SkopeRules(list(inputs), precision_min=0.1, max_depth=CONDITIONS, random_state=0)
    return miner.fit(inputs.to_numpy(), events)


def pysubgroup(inputs: pd.DataFrame, events: np.ndarray) -> object:
    """Beam search in a covering loop."""
    import pysubgroup as ps

    rows, rules = inputs.assign(event=events.astype(bool)), []
    selectors = ps.create_selectors(rows, ignore=["event"], intervals_only=False)
    while len(rules) < RULES and rows["event"].any():
        task = ps.SubgroupDiscoveryTask(
            rows,
            ps.BinaryTarget("event", True),
            selectors,
            ps.StandardQF(0.5),
            result_set_size=1,
            depth=CONDITIONS,
        )
        rules.append(ps.BeamSearch(beam_width=5).execute(task).to_descriptions()[0][1])
        rows = rows[~rules[-1].covers(rows)]
    return rules


PEERS: dict[str, Callable[[pd.DataFrame, np.ndarray], object]] = {
    "iguanas": iguanas,
    "skope-rules": skope_rules,
    "pysubgroup": pysubgroup,
}
