"""A default `ruletree audit`, from the CSV to the written files, beside scikit-learn's single full tree."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from benchmarks.support import mixed_table, numeric_table, print_table, typical_time

ROWS = 200_000
TABLES = {
    "20 numbers": lambda rows: numeric_table(rows),
    "5 numbers": lambda rows: numeric_table(rows, columns=5),
    "mixed, missing values": lambda rows: mixed_table(rows),
    "regression": lambda rows: numeric_table(rows, classes=0),
}


def audit_seconds(table: pd.DataFrame, folder: Path) -> float:
    """Of a new process, so that imports count."""
    table.to_csv(path := folder / "table.csv", index=False)
    command = [sys.executable, "-m", "ruletree", "audit", str(path), "-o", str(folder / "out")]
    return typical_time(lambda: subprocess.run(command, check=True, capture_output=True), repeats=1)[0]


def peer_seconds(table: pd.DataFrame) -> float:
    """Of the fit alone, on columns that are already one-hot."""
    inputs, target = pd.get_dummies(table.drop(columns="y")), table["y"]
    tree = DecisionTreeRegressor if target.dtype.kind == "f" else DecisionTreeClassifier
    return typical_time(lambda: tree(random_state=0).fit(inputs, target), repeats=1)[0]


def measure(folder: Path) -> Iterator[list[str]]:
    for name, make in TABLES.items():
        audit_seconds(make(5_000), folder)  # fills the compiler's cache
        table = make(ROWS)
        ours, peer = audit_seconds(table, folder), peer_seconds(table)
        yield [name, f"{ROWS:,}", f"{ours:.1f} s", f"{peer:.1f} s", f"{ours / peer:.1f}x"]


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        header = [
            "Table",
            "Rows",
            "Whole audit",
            "scikit-learn, one full tree",
            "Time ratio (target: under 10x)",
        ]
        print_table(header, measure(Path(scratch)))
