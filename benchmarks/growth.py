"""The time and peak memory of `ruletree fit` on awkward tables, each beside a plain one of the same size."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.support import print_table


def noisy(empty: float) -> pd.DataFrame:
    random, rows = np.random.default_rng(1), 100_000
    table = pd.DataFrame({f"n{at}": random.normal(size=rows).round(2) for at in range(7)})
    for at in range(6):
        table[f"c{at}"] = random.choice(list("abcdefgh")[: 3 + at], rows)
    y = np.where(table.n0 + table.n1 * (table.c0 == "a") + 2 * random.logistic(size=rows) > 0, "yes", "no")
    return table.mask(random.random(table.shape) < empty).assign(y=y)


def with_classes(classes: int) -> pd.DataFrame:
    """A row's class is one of the few that lie near the sum of two of its columns."""
    random, rows = np.random.default_rng(2), 60_000
    table = pd.DataFrame(random.normal(size=(rows, 20)).round(3)).add_prefix("x")
    place = (table.x0 + table.x1).rank(pct=True) + random.uniform(0, 0.04, rows)
    return table.assign(y=[f"k{each}" for each in (place * classes).astype(int) % classes])


def fit(table: pd.DataFrame, folder: Path, flags: list[str]) -> tuple[float, float]:
    """Seconds and GiB, on Linux."""
    table.to_csv(path := folder / "table.csv", index=False)
    command, started = [sys.executable, "-m", "ruletree", "fit", path, *flags], time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def rows(folder: Path) -> Iterator[list[str]]:
    for name, plain, awkward, flags in (
        ("Half of the cells empty, beside none", noisy(0), noisy(0.5), []),
        ("500 classes, beside 3", with_classes(3), with_classes(500), []),
        ("SLIQ with 1,000 classes, beside 3", with_classes(3), with_classes(1000), ["--algorithm", "sliq"]),
    ):
        figures = zip(fit(awkward, folder, flags), fit(plain, folder, flags), strict=True)
        yield [name, *(f"{own:.1f} / {other:.1f}: {own / other:.1f} times" for own, other in figures)]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        print_table(["Table", "Seconds", "Peak GiB"], rows(Path(scratch)))
