"""Learning and predicting, as multiples of scikit-learn's speed in the same run.

python -m benchmarks.speed [SECTION ...] [--scale 10] [--seed N] [--resample TABLE.csv]
"""

import argparse
import subprocess
import sys
import tempfile
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import ruletree
from benchmarks import support
from benchmarks.support import mixed_table, numeric_table, print_table, resampled_table, typical_time

UNPRUNED = {"algorithm": "cart", "prune": "none"}
FOREST, C45 = {"algorithm": "forest"}, {"algorithm": "c45"}
TEST_ROWS = 20_000


@dataclass(frozen=True)
class Job:
    name: str
    rows: int
    table: Callable[[int], pd.DataFrame]
    ours: dict[str, Any]
    peer: Any = field(default_factory=DecisionTreeClassifier)


def _weighted(rows: int) -> pd.DataFrame:
    return numeric_table(rows).assign(w=np.random.default_rng(0).uniform(1, 3, rows))


def _regression(rows: int) -> pd.DataFrame:
    return numeric_table(rows, classes=0)


def _for_each_count_of_classes(name: str, rows: int, table: Any, *learners: Any) -> list[Job]:
    return [
        Job(f"{name}, {classes} classes", rows, partial(table, classes=classes), *learners)
        for classes in (2, 3, 10)
    ]


ONE_THREAD = _for_each_count_of_classes("CART", 150_000, numeric_table, UNPRUNED)
TWO_THREADS = [
    *_for_each_count_of_classes("C4.5 with pruning", 100_000, numeric_table, C45),
    *_for_each_count_of_classes("C4.5, mixed with missing values", 200_000, mixed_table, C45),
]
FORESTS = [
    *_for_each_count_of_classes("Forest", 50_000, numeric_table, FOREST, RandomForestClassifier(n_jobs=2)),
    *_for_each_count_of_classes(
        "Forest, mixed", 50_000, mixed_table, FOREST, RandomForestClassifier(n_jobs=2)
    ),
]
SHAPES = [
    Job("CART, small", 1_000, numeric_table, UNPRUNED),
    Job("CART, 2,000 columns", 5_000, lambda rows: numeric_table(rows, 2_000), UNPRUNED),
    Job(
        "CART, 50 classes",
        50_000,
        lambda rows: numeric_table(rows, classes=50),
        {**UNPRUNED, "task": "classification"},
    ),
    Job("CART, 300 categories a column", 20_000, lambda rows: mixed_table(rows, 0, 300), UNPRUNED),
    Job("C4.5, 300 categories a column", 20_000, lambda rows: mixed_table(rows, 0, 300), {}),
    Job("CART, mixed columns with missing values", 100_000, mixed_table, UNPRUNED),
    Job("CART, weights", 100_000, _weighted, {**UNPRUNED, "weight": "w"}),
    Job("CART, pruned by cross-validation", 100_000, numeric_table, {"algorithm": "cart"}),
    Job(
        "Regression, depth 10",
        100_000,
        _regression,
        {**UNPRUNED, "max_depth": 10},
        DecisionTreeRegressor(max_depth=10),
    ),
    *(
        Job(algorithm, 100_000, numeric_table, {"algorithm": algorithm})
        for algorithm in ("id3", "c50", "chaid", "sliq", "sprint", "public")
    ),
]


def _for_peer(table: pd.DataFrame) -> pd.DataFrame:
    return pd.get_dummies(table.drop(columns=["y", "w"], errors="ignore"))


def _score(predicted: np.ndarray, truth: pd.Series) -> str:
    if truth.dtype.kind == "f":
        return f"RMSE {np.sqrt(np.mean((predicted - truth) ** 2)):.3f}"
    return f"{np.mean(predicted == truth):.3f}"


def _time_fit(job: Job, scale: float, jobs: int) -> list[str]:
    rows = int(job.rows * scale)
    table = job.table(rows + TEST_ROWS)
    training, test, encoded = table[:rows].copy(), table[rows:], _for_peer(table)
    ruletree.fit(training, "y", jobs=jobs, **job.ours)  # loads the compiled code
    ours, model = typical_time(
        lambda: ruletree.fit(training, "y", jobs=jobs, **job.ours), 3 if scale <= 1 else 1
    )
    theirs, peer = typical_time(
        lambda: job.peer.fit(encoded[:rows], training.y, training.get("w")), 1 + 9 * (rows < 2000)
    )
    predictor = model.fitted.predictor
    leaves = sum(len(tree.leaves) for tree in getattr(predictor, "trees", [predictor]))
    peer_leaves = sum(tree.get_n_leaves() for tree in getattr(peer, "estimators_", [peer]))
    scores = f"{_score(model.predict(test), test.y)} / {_score(peer.predict(encoded[rows:]), test.y)}"
    return [
        job.name,
        f"{rows:,}",
        f"{ours:.3f} / {theirs:.3f}",
        f"{theirs / ours:.1f}x",
        f"{leaves:,} / {peer_leaves:,}",
        scores,
    ]


def _fits(jobs: list[Job], threads: int) -> Callable[[float], None]:
    header = ["Job", "Rows", "Seconds, ours / peer", "Speed", "Leaves", "Held-out score"]
    return lambda scale: print_table(header, (_time_fit(job, scale, threads) for job in jobs))


def _resampled(path: Path, scale: float) -> None:
    """The first three sections' jobs, on a real table's columns."""
    table, with_missing = partial(resampled_table, path), partial(resampled_table, path, missing=0.1)
    _fits([Job("CART, one thread", 150_000, table, UNPRUNED)], 1)(scale)
    jobs = [
        Job("C4.5 with pruning", 100_000, table, C45),
        Job("C4.5, with missing values", 200_000, with_missing, C45),
        Job("Forest", 50_000, table, FOREST, RandomForestClassifier(n_jobs=2)),
    ]
    _fits(jobs, 2)(scale)


def _predictions(scale: float) -> Iterator[list[str]]:
    table = numeric_table(50_000 + int(200_000 * scale))
    training, rows = table[:50_000], table[50_000:].drop(columns="y").copy()
    for name, options, peer in (
        ("One tree", UNPRUNED, DecisionTreeClassifier()),
        ("Forest of 100", FOREST, RandomForestClassifier(n_jobs=2)),
    ):
        model = ruletree.fit(training, **options)
        peer.fit(training.drop(columns="y"), training.y)
        for part in (rows, rows[:1]):
            ours, theirs = (typical_time(lambda: each.predict(part), 5)[0] for each in (model, peer))  # noqa: B023
            yield [name, f"{len(part):,}", f"{ours:.4f} / {theirs:.4f}", f"{theirs / ours:.1f}x"]


_PEER_SCRIPT = """import sys, pandas, sklearn.tree
table = pandas.read_csv(sys.argv[1])
tree = sklearn.tree.DecisionTreeClassifier(max_depth=8).fit(table.iloc[:, :-1], table.y)
print(sklearn.tree.export_text(tree))"""


def _interfaces(scale: float) -> Iterator[list[str]]:
    for rows in (1_000, int(100_000 * scale)):
        table, options = numeric_table(rows), {**UNPRUNED, "max_depth": 8}
        x, flags = (
            table.drop(columns="y"),
            [f"--{name.replace('_', '-')}={value}" for name, value in options.items()],
        )
        in_process = typical_time(lambda: DecisionTreeClassifier(max_depth=8).fit(x, table.y))[0]  # noqa: B023
        with tempfile.TemporaryDirectory() as folder:
            table.to_csv(path := Path(folder, "table.csv"), index=False)
            ways = {
                "API": (lambda: ruletree.fit(table, **options), in_process),  # noqa: B023
                "Estimator": (lambda: ruletree.RuleTreeClassifier(**options).fit(x, table.y), in_process),  # noqa: B023
                "Command, from CSV": (
                    _python("-m", "ruletree", "fit", path, *flags),
                    typical_time(_python("-c", _PEER_SCRIPT, path))[0],
                ),
            }
            for name, (work, theirs) in ways.items():
                ours = typical_time(work, 4)[0]
                yield [name, f"{rows:,}", f"{ours:.4f} / {theirs:.4f}", f"{theirs / ours:.1f}x"]


def _python(*arguments: Any) -> Callable[[], Any]:
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def _memory(scale: float) -> Iterator[list[str]]:
    table = numeric_table(int(150_000 * scale))
    for name, options in (("CART, full depth", UNPRUNED), ("C4.5 with pruning", {})):
        ruletree.fit(table, **options)
        tracemalloc.start()
        ruletree.fit(table, **options)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield [name, f"{len(table):,}", f"{peak / table.memory_usage().sum():.2f}x"]


_TIMED = ["Job", "Rows", "Seconds, ours / peer", "Speed"]
SECTIONS: dict[str, Callable[[float], None]] = {
    "one-thread": _fits(ONE_THREAD, 1),
    "two-threads": _fits(TWO_THREADS, 2),
    "forests": _fits(FORESTS, 2),
    "shapes": _fits(SHAPES, 2),
    "prediction": lambda scale: print_table(_TIMED, _predictions(scale)),
    "interfaces": lambda scale: print_table(_TIMED, _interfaces(scale)),
    "memory": lambda scale: print_table(["Job", "Rows", "Peak added, over the table's size"], _memory(scale)),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    parser.add_argument("--scale", type=float, default=1, help="multiply the rows by this")
    parser.add_argument("--seed", type=int, default=0, help="draws other tables")
    parser.add_argument("--resample", type=Path, action="append", default=[], help="a real table to enlarge")
    arguments = parser.parse_args()
    support.seed_offset = arguments.seed
    for path in arguments.resample:
        print(f"\n{path.stem}\n")
        _resampled(path, arguments.scale)
    for section in arguments.sections or ([] if arguments.resample else SECTIONS):
        print(f"\n{section}\n")
        SECTIONS[section](arguments.scale)
