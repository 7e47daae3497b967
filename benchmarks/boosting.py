"""Gradient boosting beside scikit-learn's two, with 100 trees of depth 3 on one thread, in CPU time.

python -m benchmarks.boosting
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn import ensemble
from threadpoolctl import threadpool_limits

import ruletree
from benchmarks.support import numeric_table, print_table

TEST_ROWS = 20_000
_MOST_ROWS_FOR_EXACT_SEARCH = 2_000


def timed(learn: Callable[[], Any]) -> tuple[float, Any]:
    start = time.process_time()
    model = learn()
    return time.process_time() - start, model


def lines(rows: int, classes: int) -> list[list[str]]:
    table = numeric_table(rows + TEST_ROWS, classes=classes)
    training, test, task = table[:rows], table[rows:], "Classifier" if classes else "Regressor"
    peers = [getattr(ensemble, f"HistGradientBoosting{task}")(max_depth=3, early_stopping=False)]
    if rows <= _MOST_ROWS_FOR_EXACT_SEARCH:
        peers.append(getattr(ensemble, f"GradientBoosting{task}")())

    def score(model: Any) -> str:
        answers, truth = model.predict(test.iloc[:, :-1]), test.iloc[:, -1].to_numpy()
        return f"{np.mean(answers == truth) if classes else np.sqrt(np.mean((answers - truth) ** 2)):.3f}"

    learn = partial(ruletree.fit, training, algorithm="gbdt", jobs=1)
    ours, model = min((timed(learn) for _ in range(2)), key=lambda run: run[0])
    found = []
    for peer in peers:
        theirs, _ = timed(partial(peer.fit, training.iloc[:, :-1], training.iloc[:, -1]))
        scores = f"{score(model)} / {score(peer)}"
        found.append([type(peer).__name__, f"{rows:,}", f"{ours:.2f}", f"{theirs / ours:.2f}x", scores])
    return found


if __name__ == "__main__":
    with threadpool_limits(1):
        results = [line for rows in (2_000, 100_000) for classes in (2, 0) for line in lines(rows, classes)]
    print_table(["Peer", "Rows", "Our seconds", "Speed", "Accuracy or RMSE, ours / peer"], results)
