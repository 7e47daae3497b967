"""Getting tables in: a CSV beside pandas, prediction beside scikit-learn, and the start of the command."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

import ruletree
from benchmarks.support import mixed_table, numeric_table, print_table, typical_time
from ruletree.data.infer.schema import training_set
from ruletree.data.io.read import read_table
from ruletree.options import Options

ROWS = 500_000


def read_and_encode(path: Path) -> None:
    training_set(read_table(path), Options())


def reading(folder: Path) -> Iterator[list[Any]]:
    numbers = numeric_table(ROWS)
    files: dict[str, tuple[pd.DataFrame, dict[str, Any]]] = {
        "20 numbers of 17 digits": (numbers, {}),
        "20 numbers of 3 decimals": (numbers.round(3), {}),
        "the same with decimal commas": (numbers.round(3), {"sep": ";", "decimal": ","}),
        "20 mixed columns with missing values": (mixed_table(ROWS).round(3), {}),
        "2,000 numbers": (numeric_table(ROWS // 100, 2000).round(3), {}),
    }
    for name, (frame, dialect) in files.items():
        path = folder / "table.csv"
        frame.to_csv(path, index=False, **dialect)
        ours, _ = typical_time(partial(read_and_encode, path))
        theirs, _ = typical_time(partial(pd.read_csv, path, **dialect))
        size = f"{len(frame):,} rows, {path.stat().st_size / 1e6:.0f} MB"
        yield [name, size, f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.1f}"]


def predicting() -> Iterator[list[Any]]:
    for name, frame in (
        ("numbers", numeric_table(100_000)),
        ("mixed with missing values", mixed_table(100_000)),
    ):
        rows = frame.drop(columns="y")
        peer = DecisionTreeClassifier(max_depth=10)
        if name != "numbers":
            text = (OrdinalEncoder(), make_column_selector(dtype_exclude="number"))
            peer = make_pipeline(make_column_transformer(text, remainder="passthrough"), peer)
        peer.fit(rows, frame["y"])
        model = ruletree.fit(frame, algorithm="cart", prune="none", max_depth=10)
        for count in (1, len(rows)):
            ours, _ = typical_time(partial(model.predict, rows[:count]), 10)
            theirs, _ = typical_time(partial(peer.predict, rows[:count]), 10)
            yield [name, f"{count:,}", f"{ours * 1e3:.2f}", f"{theirs * 1e3:.2f}", f"{theirs / ours:.1f}x"]


def starting() -> list[Any]:
    ours, theirs = (
        typical_time(
            partial(subprocess.run, [sys.executable, *arguments], capture_output=True, check=True), 5
        )[0]
        for arguments in (["-m", "ruletree", "--help"], ["-c", "import pandas, sympy"])
    )
    return [f"{ours:.3f}", f"{theirs:.3f}", f"{ours / theirs:.2f}"]


def main() -> None:
    with TemporaryDirectory() as folder:
        header = ["CSV", "Size", "Read, decide and encode (s)", "pandas.read_csv (s)", "Ratio of times"]
        print_table(header, reading(Path(folder)))
    print()
    print_table(["Tree of depth 10", "Rows", "predict (ms)", "scikit-learn (ms)", "Speed"], predicting())
    print()
    print_table(["ruletree --help (s)", "import pandas, sympy (s)", "Ratio of times"], [starting()])


if __name__ == "__main__":
    main()
