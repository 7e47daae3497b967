"""Scorecards against imodels' FIGS and FastRiskScore: how well they rank, and how fast they are learned.

python -m benchmarks.scorecard FOLDER     ranking; the peers' figures are those of ranking/reference.json
python -m benchmarks.scorecard --speed    needs imodels 3.0.4 or later
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score

import ruletree
from benchmarks.ranking import RATE, Split, reported, with_event
from benchmarks.support import bench_tables, mixed_table, numeric_table, print_table

PEERS = ("figs", "fast_risk_score", "lightgbm")
TEST_ROWS = 20_000


def card(training: pd.DataFrame, conditions: int = 12) -> ruletree.Model:
    return ruletree.fit(training, algorithm="scorecard", max_conditions=conditions, jobs=1)


def rare_average_precision(truth: np.ndarray, scores: np.ndarray) -> float:
    weights = np.where(truth, RATE / truth.mean(), (1 - RATE) / (1 - truth.mean()))
    return float(average_precision_score(truth, scores, sample_weight=weights))


def first_folds(folder: Path, names: list[str]) -> Iterator[tuple[str, list[Split]]]:
    for table in bench_tables(folder=folder):
        if table.name in names:
            frame = with_event(
                table.frame, table.frame.iloc[:, -1] == table.frame.iloc[:, -1].value_counts().idxmin()
            )
            yield table.name, [(frame[table.folds != fold], frame[table.folds == fold]) for fold in range(3)]


def ranking_rows(
    problems: dict[str, list[Split]], peers: dict[str, Any], conditions: int, measure: Callable[..., float]
) -> Iterator[list[str]]:
    """Each figure is a mean of three splits, with its standard error."""
    means, errors = [], []
    for name in peers["figs"]:
        found = [
            measure(test["event"].to_numpy(), card(training, conditions).predict_proba(test)[:, 1])
            for training, test in problems[name]
        ]
        means.append([np.mean(found), *(peers[peer][name] for peer in PEERS)])
        errors.append(np.std(found, ddof=1) / np.sqrt(len(found)))
        yield _row(name, means[-1], errors[-1])
    yield _row("mean", np.mean(means, axis=0), np.linalg.norm(errors) / len(errors))


def _row(name: str, means: Any, error: Any) -> list[str]:
    return [name, f"{means[0]:.3f} ± {error:.3f}", *(f"{each:.3f}" for each in means[1:])]


def thinned(table: pd.DataFrame, rate: float) -> pd.DataFrame:
    """The same rows, of which only this share stay positive."""
    stays = np.random.default_rng(0).random(len(table)) < rate / table["y"].mean()
    return table.assign(y=table["y"] * stays)


def speed_rows() -> Iterator[list[str]]:
    """The peers get one-hot columns and median fills, which are not timed. FIGS, far slower, runs once."""
    from imodels import FastRiskScoreClassifier, FIGSClassifier

    makers: dict[str, Callable[[int], pd.DataFrame]] = {
        "numbers": numeric_table,
        "mixed": mixed_table,
        "numbers, 4% positive": lambda rows: thinned(numeric_table(rows), 0.04),
        "numbers, 0.5% positive": lambda rows: thinned(numeric_table(rows), 0.005),
        "numbers, 0.2% positive": lambda rows: thinned(numeric_table(rows), 0.002),
    }
    warm = numeric_table(5_000)
    card(warm), FastRiskScoreClassifier(k=12).fit(warm.drop(columns="y").to_numpy(), warm["y"])
    for rows, name in [*((100_000, name) for name in makers), (1_000_000, "numbers"), (1_000_000, "mixed")]:
        table = makers[name](rows + TEST_ROWS)
        inputs = pd.get_dummies(table.drop(columns="y")).astype(float)
        inputs, truth = inputs.fillna(inputs.median()).to_numpy(), table["y"].to_numpy()
        learners = [(partial(card, table[:rows]), table[rows:])]
        peers = [FastRiskScoreClassifier(k=12)] + [FIGSClassifier(max_rules=12)] * (
            (rows, name) == (100_000, "numbers")
        )
        learners += [(partial(peer.fit, inputs[:rows], truth[:rows]), inputs[rows:]) for peer in peers]
        seconds, areas = [], []
        for learn, test in learners:
            started = time.process_time()
            model = learn()
            seconds.append(time.process_time() - started)
            areas.append(roc_auc_score(truth[rows:], model.predict_proba(test)[:, 1]))
        shown = (
            " / ".join(f"{each:.{places}f}" for each in found) for found, places in ((seconds, 2), (areas, 3))
        )
        yield [name, f"{rows:,}", f"{min(seconds[1:]) / seconds[0]:.1f}x", *shown]


def main() -> None:
    if "--speed" in sys.argv:
        header = ["Table", "Rows", "Speed", "CPU seconds: ours / FastRiskScore / FIGS", "AUC"]
        print_table(header, speed_rows())
        return
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    folder = Path(sys.argv[1])
    reference = json.loads((folder / "ranking" / "reference.json").read_bytes())
    rare, eight = reference["average_precision"], reference["auc_at_8"]
    columns = ["ruletree", "FIGS", "FastRiskScore", "LightGBM"]
    rows = ranking_rows(dict(reported(folder)), rare, 12, rare_average_precision)
    print_table(["Average precision, 12 conditions", *columns], rows)
    rows = ranking_rows(dict(first_folds(folder, list(eight["figs"]))), eight, 8, roc_auc_score)
    print_table(["AUC, 8 conditions", *columns], rows)


if __name__ == "__main__":
    main()
