"""What the benchmarks share: the public tables, made-up large ones, timing and printing."""

import compileall
import json
import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

logging.getLogger("ruletree").setLevel(logging.ERROR)

seed_offset = 0  # moves every made-up table to one that nothing was tuned on


@dataclass(frozen=True)
class BenchTable:
    name: str
    path: Path
    frame: pd.DataFrame  # without the columns that the peers left out; the target is last
    folds: np.ndarray
    task: str
    peers: dict[str, dict[str, Any]]

    @property
    def truth(self) -> np.ndarray:
        return self.frame.iloc[:, -1].to_numpy()

    def splits(self) -> Iterator[tuple[pd.DataFrame, np.ndarray]]:
        """Per fold: the training rows, and which rows are held out."""
        for fold in range(self.folds.max() + 1):
            yield self.frame[self.folds != fold], self.folds == fold

    def score(self, predicted: np.ndarray) -> float:
        """Accuracy, or RMSE."""
        if self.task == "classification":
            return float(np.mean(predicted == self.truth))
        return float(np.sqrt(np.mean((predicted.astype(float) - self.truth) ** 2)))


def bench_tables(task: str | None = None, folder: Path | None = None) -> list[BenchTable]:
    """The tables of the folder named on the command line."""
    if folder is None and len(sys.argv) < 2:
        sys.exit("Give the folder that holds tables/, folds/ and reference.json.")
    folder = folder or Path(sys.argv[1])
    tables = []
    for name, about in json.loads((folder / "reference.json").read_text(encoding="utf-8")).items():
        if task in (None, about["task"]):
            path = folder / "tables" / f"{name}.csv"
            frame = pd.read_csv(path, keep_default_na=False, na_values=[""]).drop(columns=about["ignore"])
            folds = np.loadtxt(folder / "folds" / f"{name}.txt", dtype=int)
            tables.append(BenchTable(name, path, frame, folds, about["task"], about["peers"]))
    return tables


def numeric_table(rows: int, columns: int = 20, classes: int = 2, seed: int = 0) -> pd.DataFrame:
    """scikit-learn's synthetic problem with half the columns informative; `classes=0` is Friedman's first."""
    from sklearn.datasets import make_classification, make_friedman1

    seed += seed_offset
    if classes:
        informative = min(columns // 2, 20)
        x, y = make_classification(
            rows, columns, n_informative=informative, n_classes=classes, flip_y=0.05, random_state=seed
        )
    else:
        x, y = make_friedman1(rows, columns, noise=1.0, random_state=seed)
    return pd.DataFrame(x, columns=[f"x{at}" for at in range(columns)]).assign(y=y)


def mixed_table(
    rows: int, missing: float = 0.1, categories: int = 12, seed: int = 0, classes: int = 2
) -> pd.DataFrame:
    """Eight measurements, four counts and eight text columns, with missing values in every other one."""
    rng = np.random.default_rng(seed)
    table = numeric_table(rows, classes=classes, seed=seed)
    for at, name in enumerate(table.columns[:-1]):
        if at >= 12:
            levels = max(2, categories - 3 * (at % 4))
            names = np.array([f"v{level}" for level in rng.permutation(levels)])
            table[name] = names[pd.qcut(table[name], levels, labels=False)]
        elif at >= 8:
            table[name] = (table[name] * 3).round()
        if at % 2:
            table[name] = table[name].mask(rng.random(rows) < missing)
    return table


def resampled_table(path: Path, rows: int, missing: float = 0.0) -> pd.DataFrame:
    """A real table's rows, drawn with replacement and blurred so that few are alike. The target is last."""
    random, table = (
        np.random.default_rng(seed_offset),
        pd.read_csv(path, keep_default_na=False, na_values=[""]),
    )
    table = table.iloc[random.integers(len(table), size=rows)].reset_index(drop=True)
    table = table.rename(columns={table.columns[-1]: "y"})
    for name, cells in table.items():
        if name == "y" or cells.dtype.kind not in "if":
            others = cells.sample(frac=1, random_state=random).to_numpy()
            table[name] = cells.mask(random.random(rows) < (0.1 if name == "y" else 0.05), others)
        elif cells.nunique() > 20:
            table[name] = (cells + random.normal(0, cells.std() / 10, rows)).round(2)
        if missing and name != "y":
            table[name] = table[name].mask(random.random(rows) < missing)
    return table


def compile_bytecode() -> None:
    """As pip does. Under PYTHONDONTWRITEBYTECODE, each command would otherwise parse the package anew."""
    compileall.compile_dir(Path(__file__).resolve().parents[1] / "ruletree", quiet=2)


def typical_time(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """The median wall time of several runs, and the last result."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return float(np.median(times)), result


def geometric_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(list(values)))))


def print_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """As Markdown, each row as soon as it is known."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
