"""The time and peak memory of commands on awkward tables, each beside a plain one of the same size."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.support import compile_bytecode, print_table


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


def parity(is_chain: bool) -> pd.DataFrame:
    """Both grow a tree of 5,001 nodes. Where the classes alternate along `x`, a split takes off one row."""
    row = np.arange(2_501)
    inputs = {"x": row} if is_chain else {f"bit{at}": row >> at & 1 for at in range(12)}
    return pd.DataFrame(inputs).assign(y=(row if is_chain else np.bitwise_count(row)) % 2)


def measured(arguments: list[str | Path]) -> tuple[float, float]:
    """Seconds and GiB, on Linux."""
    command, started = [sys.executable, "-m", "ruletree", *arguments], time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 2**20


def fit(table: pd.DataFrame, folder: Path, flags: list[str]) -> tuple[float, float]:
    table.to_csv(path := folder / "table.csv", index=False)
    return measured(["fit", path, *flags])


def full_tree_and_its_uses(table: pd.DataFrame, folder: Path) -> Iterator[tuple[float, float]]:
    model = folder / "model.json"
    yield fit(table, folder, ["--algorithm=cart", "--prune=none", f"--keep={table.columns[0]}", f"-o{model}"])
    yield measured(["predict", model, folder / "table.csv"])
    yield measured(["rules", model])
    yield measured(["export", model, "--to=sql"])


def compared(awkward: tuple[float, float], plain: tuple[float, float]) -> list[str]:
    return [
        f"{own:.1f} / {other:.1f}: {own / other:.1f} times" for own, other in zip(awkward, plain, strict=True)
    ]


def chain_rows(folder: Path) -> Iterator[list[str]]:
    chain, bushy = (list(full_tree_and_its_uses(parity(each), folder)) for each in (True, False))
    for command, *figures in zip(("fit", "predict", "rules", "export"), chain, bushy, strict=True):
        yield [f"`{command}`, a chain of 5,001 nodes beside a bushy tree", *compared(*figures)]


def rows(folder: Path) -> Iterator[list[str]]:
    for name, plain, awkward, flags in (
        ("Half of the cells empty, beside none", noisy(0), noisy(0.5), []),
        ("500 classes, beside 3", with_classes(3), with_classes(500), []),
        ("SLIQ with 1,000 classes, beside 3", with_classes(3), with_classes(1000), ["--algorithm", "sliq"]),
    ):
        yield [name, *compared(fit(awkward, folder, flags), fit(plain, folder, flags))]
    yield from chain_rows(folder)


if __name__ == "__main__":
    compile_bytecode()
    with TemporaryDirectory() as scratch:
        print_table(["Table", "Seconds", "Peak GiB"], rows(Path(scratch)))
