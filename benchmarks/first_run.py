"""Commands in a new installation with an empty cache, and a second time."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.support import compile_bytecode, numeric_table, print_table, typical_time

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def first_and_second(*arguments: str | Path) -> list[str]:
    with TemporaryDirectory() as cache:
        command, environment = (
            [sys.executable, "-m", "ruletree", *arguments],
            {**os.environ, "NUMBA_CACHE_DIR": cache},
        )
        runs = (lambda: subprocess.run(command, env=environment, check=True, capture_output=True),) * 2
        return [f"{typical_time(run, 1)[0]:.1f}" for run in runs]


def rows(folder: Path) -> Iterator[list[str]]:
    numeric_table(100_000).to_csv(large := folder / "large.csv", index=False)
    yield ["`fit`, watermelon 2.0", *first_and_second("fit", EXAMPLES / "watermelon_2.0.csv")]
    titanic, model = EXAMPLES / "titanic.csv", folder / "model.json"
    yield ["`fit`, Titanic", *first_and_second("fit", titanic, "--target=Survived", "-o", model)]
    yield ["`predict`, Titanic", *first_and_second("predict", model, titanic)]
    yield ["`fit`, 100,000 x 20", *first_and_second("fit", large)]
    yield ["`audit`, Titanic", *first_and_second("audit", titanic, "--target=Survived", "-o", folder / "out")]


if __name__ == "__main__":
    compile_bytecode()
    with TemporaryDirectory() as scratch:
        print_table(["Command", "First run, seconds", "Second run"], rows(Path(scratch)))
