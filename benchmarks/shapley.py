"""Path-dependent Shapley values against LightGBM's and XGBoost's own, shap and woodelf-explainer.

    pip install shap woodelf-explainer
    python -m benchmarks.shapley [--quick]

All run on one thread, and are timed in CPU seconds from a model in memory to the values. With --quick, the
peers whose time is proportional to the rows run on 1,000 of the 20,000, and their time is scaled.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import io
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from typing import Any

import lightgbm
import numpy as np
import shap
import xgboost
from sklearn.ensemble import RandomForestRegressor
from woodelf import WoodelfExplainer

import ruletree
from benchmarks.support import numeric_table, print_table

TABLE = numeric_table(40_000)
TRAIN, TARGET, ROWS = TABLE.iloc[:20_000, :-1], TABLE.y[:20_000], TABLE.iloc[20_000:, :-1]


def cpu_time(work: Callable[[Any], Any], rows: Any, repeats: int = 1) -> tuple[float, Any]:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        with redirect_stdout(None), redirect_stderr(io.StringIO()):  # woodelf reports its progress
            result = work(rows)
        times.append(time.process_time() - started)
    return min(times), np.asarray(result)


def compared(name: str, estimator: Any, own: Callable[[Any], Any]) -> Iterator[list[Any]]:
    model, explainer = ruletree.from_model(estimator), shap.TreeExplainer(estimator)
    woodelf = WoodelfExplainer(estimator)
    model.contributions(ROWS[:2_000])  # loads the compiled code
    for count in (100, 20_000):
        rows, repeats = ROWS[:count], 3 if count == 100 else 1
        few = rows[:1_000] if "--quick" in sys.argv else rows
        ours, found = cpu_time(lambda each: model.contributions(each, jobs=1), rows, 3)
        library, expected = cpu_time(own, few, repeats)
        peers = [
            library * count / len(few),
            cpu_time(lambda each: explainer.shap_values(each, check_additivity=False), few, repeats)[0]
            * count
            / len(few),
            cpu_time(woodelf.shap_values, rows)[0],
        ]
        error = np.abs(found[: len(few)] - expected).max()
        yield [
            name,
            f"{count:,}",
            *(f"{each:.3f}" for each in (ours, *peers)),
            f"{min(peers) / ours:.1f}x",
            f"{error:.0e}",
        ]


def boosters() -> Iterator[list[Any]]:
    light = lightgbm.LGBMClassifier(n_estimators=200, n_jobs=1, verbose=-1).fit(TRAIN, TARGET)
    yield from compared("LightGBM, 31 leaves", light, lambda rows: light.predict(rows, pred_contrib=True))
    extreme = xgboost.XGBClassifier(n_estimators=200, n_jobs=1).fit(TRAIN, TARGET)
    booster = extreme.get_booster()
    yield from compared(
        "XGBoost, depth 6", extreme, lambda rows: booster.predict(xgboost.DMatrix(rows), pred_contribs=True)
    )


def deep_forest() -> None:
    forest = RandomForestRegressor(5, max_features=2, random_state=0).fit(TRAIN, TRAIN.x0 * TRAIN.x1)
    model, rows = ruletree.from_model(forest), ROWS[:100]
    peer, expected = cpu_time(lambda each: shap.TreeExplainer(forest).shap_values(each), rows)
    ours, found = cpu_time(lambda each: model.contributions(each, jobs=1), rows)
    tracemalloc.start()
    model.contributions(ROWS[:1_000], jobs=1)
    depth = max(tree.get_depth() for tree in forest)
    print(
        f"\nA forest of depth {depth} and {model.size.rules:,} leaves, 100 rows: "
        f"{ours:.2f} s against shap's {peer:.2f} s, within {np.abs(found[:, :-1] - expected).max():.0e}. "
        f"Peak memory at 1,000 rows: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB."
    )


if __name__ == "__main__":
    print_table(
        ["200 trees", "Rows", "ruletree", "Its own", "shap", "woodelf", "Lead", "Largest difference"],
        boosters(),
    )
    deep_forest()
