"""Learning from Parquet files in DuckDB and Spark, beside Spark MLlib's tree.

python -m benchmarks.database [--help]

Every fit runs in a fresh process on two cores. It writes 160 MB per million rows to a temporary folder.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.support import print_table

CORES = 2
COLUMNS = [f"x{at}" for at in range(20)]
FILE_ROWS = 250_000
LEARNERS = {"duckdb": "ruletree, DuckDB", "spark": "ruletree, Spark", "mllib": "Spark MLlib"}


def rows_of_file(number: int, classes: int) -> Any:
    """Twenty measurements with all values different, of which ten matter; 5% of the classes are wrong."""
    rng = np.random.default_rng(number)
    x = rng.standard_normal((len(COLUMNS), FILE_ROWS))
    score = (
        x[0] + x[1] * x[2] + np.sin(2 * x[3]) + 0.5 * x[4] - 0.5 * np.abs(x[5]) + 0.3 * x[6:10].sum(axis=0)
    )
    x[::4] = np.exp(x[::4])  # as skewed as incomes are
    y = np.searchsorted(np.linspace(-2, 2, classes + 1)[1:-1], score)
    y = (y + (rng.random(FILE_ROWS) < 0.05) * rng.integers(1, classes, FILE_ROWS)) % classes
    return pa.table({**dict(zip(COLUMNS, x, strict=True)), "y": y.astype(np.int32)})


def folder_of(millions: float, home: Path, classes: int) -> Path:
    """Smaller tables are the first files of larger ones."""
    folder = home / f"{millions:g}"
    if not folder.exists():
        folder.mkdir()
        if (rows := round(millions * 1e6)) < FILE_ROWS:
            pq.write_table(
                rows_of_file(1, classes)[:rows], folder / "1.parquet", rows // 8, use_dictionary=False
            )
            return folder
        for number in range(1, round(rows / FILE_ROWS) + 1):
            if not (file := home / f"{number}.parquet").exists():
                pq.write_table(
                    rows_of_file(number, classes), file, row_group_size=125_000, use_dictionary=False
                )
            os.link(file, folder / file.name)
    return folder


def cpu_seconds() -> float:
    """Of this process and of Spark's."""
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:2]) for each in (own, *own.children(recursive=True)))


def timed(work: Callable[[], Any]) -> tuple[Any, dict[str, float]]:
    started, spent = time.perf_counter(), cpu_seconds()
    return work(), {"seconds": time.perf_counter() - started, "cpu": cpu_seconds() - spent}


def fit_here(learner: str, folder: str, depth: int, fetch_mb: float, classes: int) -> dict[str, float]:
    """Starting Spark is not timed. A `depth` of 0 means ruletree's default options."""
    import ruletree
    from ruletree.sql.connection import connect

    test = rows_of_file(0, classes)
    options: dict[str, Any] = {"algorithm": "cart", "prune": "none", "max_depth": depth} if depth else {}
    with ExitStack() as stack:
        if learner == "duckdb":
            data, options = f"{folder}/*.parquet", options | {"db": "duckdb://"}
        else:
            spark = stack.enter_context(connect(f"spark://local[{CORES}]?spark.driver.memory=8g"))
            data = spark.native.read.parquet(folder)
        if learner == "mllib":
            return fit_mllib(data, test, depth)
        model, times = timed(lambda: ruletree.fit(data, fetch_mb=fetch_mb, **options))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    accuracy = float(np.mean(model.predict(test) == test["y"].to_numpy()))
    return times | {"peak": peak, "leaves": len(model.fitted.ruled.rule_labels), "accuracy": accuracy}


def fit_mllib(frame: Any, test: Any, depth: int) -> dict[str, float]:
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler

    assemble = VectorAssembler(inputCols=COLUMNS, outputCol="features").transform
    learner = DecisionTreeClassifier(labelCol="y", maxDepth=depth, impurity="gini")
    model, times = timed(lambda: learner.fit(assemble(frame)))
    answered = model.transform(assemble(frame.sparkSession.createDataFrame(test)))
    accuracy = answered.where("prediction = y").count() / len(test)
    return times | {"leaves": (model.numNodes + 1) // 2, "accuracy": accuracy}


def fit_apart(learner: str, folder: Path, depth: int, asked: argparse.Namespace) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.database", "--one", learner, str(folder), str(depth)]
    command += ["--fetch-mb", str(asked.fetch_mb), "--classes", str(asked.classes)]
    done = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parent.parent)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def line(learner: str, millions: float, found: dict[str, float], mllib: dict[str, float] | None) -> list[str]:
    return [
        LEARNERS[learner],
        f"{millions:g}",
        f"{found['seconds']:.1f}",
        f"{found['cpu']:.1f}",
        f"{found['seconds'] / millions:.2f}",
        f"{mllib['seconds'] / found['seconds']:.1f}x" if mllib else "",
        f"{found['peak'] / 2**30:.2f}" if learner == "duckdb" else "",
        f"{found['leaves']:,}",
        f"{found['accuracy']:.2%}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes: dict[str, Any] = {"type": float, "nargs": "*"}
    parser.add_argument("--millions", **sizes, default=[2, 5, 10, 20], help="rows, for DuckDB")
    parser.add_argument("--mllib-millions", **sizes, default=[2, 20], help="rows, for MLlib")
    parser.add_argument("--spark-millions", **sizes, default=[2], help="rows, for ruletree on Spark")
    parser.add_argument("--unlimited-millions", **sizes, default=[2], help="rows, for default options")
    parser.add_argument("--depth", type=int, default=5, help="MLlib's default is 5")
    parser.add_argument("--classes", type=int, default=2)
    parser.add_argument("--fetch-mb", type=float, default=512, help="a tenth, for a tenth of the rows")
    parser.add_argument("--one", nargs=3, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    if asked.one:
        print(
            json.dumps(fit_here(asked.one[0], asked.one[1], int(asked.one[2]), asked.fetch_mb, asked.classes))
        )
        return

    header = ["Learner", "Million rows", "Seconds", "CPU seconds", "Seconds per million"]
    header += ["Speed beside MLlib", "Peak GiB", "Leaves", "Accuracy on new rows"]
    with tempfile.TemporaryDirectory(prefix="ruletree-benchmark-") as scratch:

        def fit(learner: str, millions: float, depth: int) -> dict[str, float]:
            return fit_apart(learner, folder_of(millions, Path(scratch), asked.classes), depth, asked)

        # So that compiling is not timed. With a small budget, this takes every step that a large table does.
        small = folder_of(0.2, Path(scratch), asked.classes)
        fit_apart("duckdb", small, 0, argparse.Namespace(fetch_mb=32, classes=asked.classes))

        def limited() -> Any:
            runs = {"mllib": asked.mllib_millions, "duckdb": asked.millions, "spark": asked.spark_millions}
            for millions in sorted({each for listed in runs.values() for each in listed}):
                mllib = None
                for learner in (name for name, listed in runs.items() if millions in listed):
                    found = fit(learner, millions, asked.depth)
                    mllib = found if learner == "mllib" else mllib
                    yield line(learner, millions, found, mllib)

        print(f"Gini, depth {asked.depth}, unpruned, 20 columns, {asked.classes} classes, {CORES} cores\n")
        print_table(header, limited())
        print("\nDefault options: C4.5 to full depth, pruned\n")
        print_table(
            header, (line("duckdb", each, fit("duckdb", each, 0), None) for each in asked.unlimited_millions)
        )


if __name__ == "__main__":
    main()
