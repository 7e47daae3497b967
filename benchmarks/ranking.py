"""Held-out AUC of the default model for a rare class, against scikit-learn's best tree of 8 leaves.

    python -m benchmarks.ranking FOLDER [--audit] [--tuning]

FOLDER holds tables/ and ranking/. `--audit` adds the audit's model. `--tuning` runs instead the problems on
which the constants were chosen: other tables, and other classes of them.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

import ruletree
from benchmarks.support import mixed_table, numeric_table, print_table

Split = tuple[pd.DataFrame, pd.DataFrame]  # training and test rows, each ending in `event`: 0 or 1

RATE = 0.04


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def with_event(frame: pd.DataFrame, is_event: pd.Series) -> pd.DataFrame:
    return frame.iloc[:, :-1].assign(event=is_event.astype(int))


def reported(folder: Path) -> Iterator[tuple[str, list[Split]]]:
    caravan = read(folder / "ranking" / "caravan.csv")
    caravan = with_event(caravan, caravan["Purchase"] == "Yes")
    folds = StratifiedKFold(3, shuffle=True, random_state=0).split(caravan, caravan["event"])
    yield "caravan", [(caravan.iloc[training], caravan.iloc[test]) for training, test in folds]
    for name, positive in json.loads((folder / "ranking" / "reference.json").read_bytes())[
        "positive"
    ].items():
        frame = read(folder / "tables" / f"{name}.csv")
        frame = with_event(frame, frame.iloc[:, -1] == positive)
        marks = pd.read_csv(folder / "ranking" / "splits" / f"{name}.csv")
        yield name, [(frame[marks[each] == "train"], frame[marks[each] == "test"]) for each in marks]


def tuning(folder: Path) -> Iterator[tuple[str, list[Split]]]:
    tables = {name: read(folder / "tables" / f"{name}.csv") for name in ("titanic", "concrete", "diamonds")}
    titanic, concrete, diamonds = tables.values()
    ideal = diamonds.drop(columns="cut").assign(cut=diamonds["cut"])
    numeric, mixed = numeric_table(6_000, seed=5), mixed_table(3_000, seed=6)
    ignored = json.loads((folder / "reference.json").read_bytes())["titanic"]["ignore"]
    problems = {
        "titanic": with_event(titanic.drop(columns=ignored), titanic.iloc[:, -1] == titanic.iloc[1, -1]),
        "concrete": with_event(concrete, concrete.iloc[:, -1] > concrete.iloc[:, -1].quantile(0.7)),
        "diamonds": with_event(ideal, ideal["cut"] == "Very Good"),
        "numeric": with_event(numeric, numeric["y"] == 1),
        "mixed": with_event(mixed, mixed["y"] == 1),
    }
    for name, frame in problems.items():
        yield name, [thinned(frame, seed) for seed in range(3)]


def thinned(frame: pd.DataFrame, seed: int) -> Split:
    training = frame.sample(frac=2 / 3, random_state=seed)
    others = training[training["event"] == 0]
    events = training[training["event"] == 1].head(round(len(others) * RATE / (1 - RATE)))
    return pd.concat([others, events]).sort_index(), frame.drop(training.index)


def peer_auc(splits: list[Split]) -> float:
    """The best mean among both criteria, with and without class weights, at three sizes of leaf."""
    areas = []
    for training, test in splits:
        inputs = pd.get_dummies(pd.concat([training, test]).drop(columns="event")).astype(float)
        inputs = inputs.fillna(inputs.iloc[: len(training)].median()).to_numpy()
        trees = (
            DecisionTreeClassifier(
                max_leaf_nodes=8,
                criterion=criterion,
                class_weight=weight,
                min_samples_leaf=leaf,
                random_state=0,
            ).fit(inputs[: len(training)], training["event"])
            for criterion in ("gini", "entropy")
            for weight in (None, "balanced")
            for leaf in (1, 20, 50)
        )
        areas.append(
            [
                roc_auc_score(test["event"], each.predict_proba(inputs[len(training) :])[:, 1])
                for each in trees
            ]
        )
    return float(np.mean(areas, axis=0).max())


def figures(model: ruletree.Model, training: pd.DataFrame, test: pd.DataFrame) -> list[float]:
    """The test rows are weighted to the training rows' event rate."""
    scores, truth, rate = model.predict_proba(test)[:, 1], test["event"].to_numpy(), training["event"].mean()
    weights = np.where(truth, rate / truth.mean(), (1 - rate) / (1 - truth.mean()))
    flagged = model.predict(test) == 1
    return [
        roc_auc_score(truth, scores),
        average_precision_score(truth, scores, sample_weight=weights),
        model.size.rules,
        model.size.conditions,
        np.average(flagged, weights=weights),
        weights[flagged] @ truth[flagged],
        weights[flagged] @ scores[flagged],
    ]


def rows(problems: Iterator[tuple[str, list[Split]]], audits: bool) -> Iterator[list[str]]:
    means = []
    for name, splits in problems:
        started = time.process_time()
        models = [ruletree.fit(training) for training, _ in splits]
        seconds = (time.process_time() - started) / len(splits)
        *own, observed, expected = np.mean(
            [figures(model, *split) for model, split in zip(models, splits, strict=True)], axis=0
        )
        audited = (
            [figures(ruletree.audit(each[0]).model, *each)[0] for each in splits] if audits else [np.nan]
        )
        means.append([peer_auc(splits), np.mean(audited), *own, observed / expected, seconds])
        yield [name, *(f"{each:.3g}" for each in means[-1])]
    yield ["mean", *(f"{each:.3g}" for each in np.mean(means, axis=0))]


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    header = [
        "Table",
        "AUC: scikit-learn",
        "audit",
        "fit",
        "Average precision",
        "Rules",
        "Conditions",
        "Flagged",
    ]
    header += ["Observed / expected among them", "CPU seconds"]
    problems = (tuning if "--tuning" in sys.argv else reported)(Path(sys.argv[1]))
    print_table(header, rows(problems, "--audit" in sys.argv))
