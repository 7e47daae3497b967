"""Every feature through each of its interfaces, on a new table, at the usual size and at ten times that.

python -m benchmarks [--seed N] [--rows 10000] [FEATURE ...]

Each time is also given as a multiple of scikit-learn's for one full tree on the same rows. Growth is the
larger table's time over the smaller's, so 10 is linear. The other scripts set a feature beside its own peers.
"""

import argparse
import secrets
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import ruletree
from benchmarks.support import compile_bytecode, mixed_table, print_table, typical_time


class Inputs:
    """A mixed table with missing values, and the models that later steps start from."""

    def __init__(self, rows: int, seed: int, folder: Path) -> None:
        self.folder, self.classes = folder, mixed_table(rows, seed=seed, classes=3)
        random = np.random.default_rng(seed)
        self.rare = self.classes.assign(
            y=np.where((self.classes.y == 0) & (random.random(rows) < 0.2), "bad", "good")
        )
        self.number = self.classes.assign(y=self.classes.y + self.classes.x0 + random.normal(size=rows))

    def csv(self, table: str) -> Path:
        if not (path := self.folder / f"{table}.csv").exists():
            getattr(self, table).to_csv(path, index=False)
        return path

    def saved(self, model: str) -> Path:
        if not (path := self.folder / f"{model}.json").exists():
            getattr(self, model).save(path)
        return path

    @cached_property
    def tree(self) -> ruletree.Model:
        return ruletree.fit(self.classes, max_depth=8)

    @cached_property
    def rules(self) -> ruletree.Model:
        return ruletree.fit(self.rare)

    @cached_property
    def mined(self) -> ruletree.Model:
        return ruletree.mine(self.rare)

    @cached_property
    def booster(self) -> ruletree.Model:
        return ruletree.fit(self.rare, algorithm="gbdt")

    @cached_property
    def text(self) -> Path:
        (path := self.folder / "rules.txt").write_text(self.tree.rules.to_text(), "utf-8")
        return path

    @cached_property
    def yardstick(self) -> float:
        inputs = pd.get_dummies(self.classes.drop(columns="y"))
        return typical_time(lambda: DecisionTreeClassifier().fit(inputs, self.classes.y), 1)[0]


class Feature(NamedTuple):
    api: Callable[[Inputs], Callable[[], Any]]
    command: Callable[[Inputs], list[Any]] | None = None
    estimator: Callable[[Inputs], Callable[[], Any]] | None = None


def _fit(table: str, **options: Any) -> Feature:
    kind = ruletree.RuleTreeRegressor if table == "number" else ruletree.RuleTreeClassifier
    flags = [f"--{name}={value}" for name, value in options.items()]
    return Feature(
        lambda on: partial(ruletree.fit, getattr(on, table), **options),
        lambda on: ["fit", on.csv(table), *flags, "-o", on.folder / "out.json"],
        lambda on: partial(kind(**options).fit, getattr(on, table).drop(columns="y"), getattr(on, table).y),
    )


def _use(method: str, model: str, table: str, command: str, *flags: str) -> Feature:
    return Feature(
        lambda on: partial(getattr(getattr(on, model), method), getattr(on, table)),
        lambda on: [command, on.saved(model), on.csv(table), *flags],
    )


FEATURES = {
    "tree": _fit("classes"),
    "regression": _fit("number"),
    "ranking": _fit("rare")._replace(estimator=None),  # which stays with accuracy
    "exact": _fit("classes", simplify="exact"),
    "compact": _fit("classes", simplify="compact"),
    "forest": _fit("classes", algorithm="forest"),
    "gbdt": _fit("rare", algorithm="gbdt"),
    "scorecard": _fit("rare", algorithm="scorecard"),
    "mine": Feature(lambda on: partial(ruletree.mine, on.rare), lambda on: ["mine", on.csv("rare")]),
    "predict": _use("predict", "tree", "classes", "predict"),
    "explain": _use("explain", "rules", "rare", "predict", "--explain"),
    "shapley": _use("explain", "booster", "rare", "predict", "--explain"),
    "verify": _use("verify", "tree", "classes", "verify"),
    "check": _use("check", "rules", "rare", "check"),
    "import": Feature(
        lambda on: partial(ruletree.from_rules, on.text.read_text("utf-8"), on.classes),
        lambda on: ["import", on.text, "--data", on.csv("classes"), "-o", on.folder / "out.json"],
    ),
    "diff": Feature(
        lambda on: partial(ruletree.diff, on.rules, on.mined, on.rare),
        lambda on: ["diff", on.saved("rules"), on.saved("mined"), "--data", on.csv("rare")],
    ),
    "export": Feature(lambda on: on.tree.to_sql, lambda on: ["export", on.saved("tree"), "--to", "sql"]),
    "audit": Feature(
        lambda on: lambda: ruletree.audit(on.rare).save(on.folder / "audit"),
        lambda on: ["audit", on.csv("rare"), "-o", on.folder / "audit"],
    ),
    "monitor": Feature(
        lambda on: lambda: ruletree.monitor(on.rules, on.rare).save(on.folder / "monitor"),
        lambda on: ["monitor", on.saved("rules"), on.csv("rare"), "-o", on.folder / "monitor"],
    ),
    "derive": Feature(
        lambda on: lambda: ruletree.derive(on.classes).save(on.folder / "answer.docx"),
        lambda on: ["derive", on.csv("classes"), "-o", on.folder / "answer.docx"],
    ),
}


def _run(arguments: list[Any]) -> None:
    done = subprocess.run([sys.executable, "-m", "ruletree", *arguments], capture_output=True, text=True)
    if done.returncode > 1:  # 1 is a finding
        sys.exit(done.stderr)


def _rows(name: str, sizes: list[Inputs], repeats: int) -> Iterator[list[str]]:
    api, command, estimator = FEATURES[name]
    api(sizes[0])()  # loads the libraries and the compiled code
    ways = {
        "API": api,
        "estimator": estimator,
        "command": command and (lambda on: partial(_run, command(on))),
    }
    for way, prepare in ways.items():
        if prepare:
            times = [typical_time(prepare(on), repeats)[0] for on in sizes]
            cells = (
                f"{seconds:.2f} s; {seconds / on.yardstick:.2f}"
                for seconds, on in zip(times, sizes, strict=True)
            )
            yield [name, way, *cells, f"{times[1] / times[0]:.1f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("features", nargs="*", help=", ".join(FEATURES))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    asked = parser.parse_args()
    compile_bytecode()
    with TemporaryDirectory() as small, TemporaryDirectory() as large:
        sizes = [
            Inputs(asked.rows, asked.seed, Path(small)),
            Inputs(10 * asked.rows, asked.seed, Path(large)),
        ]
        print(f"Seed {asked.seed}. scikit-learn: {' and '.join(f'{on.yardstick:.2f} s' for on in sizes)}.\n")
        print_table(
            ["Feature", "Through", *(f"{len(on.classes):,} rows" for on in sizes), "Growth"],
            (row for name in asked.features or FEATURES for row in _rows(name, sizes, asked.repeats)),
        )
