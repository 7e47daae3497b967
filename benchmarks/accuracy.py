"""Every algorithm's cross-validated accuracy beside its reference program's, on the same folds.

python -m benchmarks.accuracy BENCH_FOLDER [LEARNER ...]
"""

import sys
from pathlib import Path

import numpy as np

import ruletree
from benchmarks.support import BenchTable, bench_tables, geometric_mean, print_table
from ruletree.model.tree import Tree
from ruletree.threads import map_threads

# A learner's options, its reference, and how many points of accuracy it may be behind.
CLASSIFIERS = {
    "c45": ({"algorithm": "c45"}, "j48", 0.7),
    "c50": ({"algorithm": "c50"}, "c50_tree", 0.7),
    "c50-boosted": ({"algorithm": "c50", "trees": 10}, "c50_boost10", 0.7),
    "cart": ({"algorithm": "cart"}, "rpart_1se", 0.7),
    "chaid": ({"algorithm": "chaid"}, "rpart", 4.0),
    "sliq": ({"algorithm": "sliq"}, "rpart", 2.0),
    "sprint": ({"algorithm": "sprint"}, "rpart", 2.0),
    "public": ({"algorithm": "public"}, "rpart", 2.0),
    "bagging": ({"algorithm": "bagging"}, "j48", 0.0),
    "forest": ({"algorithm": "forest"}, "sklearn_forest", 0.7),
    "adaboost": ({"algorithm": "adaboost"}, "j48", 0.0),
}
REGRESSORS = (("cart", "rpart"), ("cart", "rpart_1se"), ("chaid", "rpart"), ("forest", "sklearn_forest"))


def cross_validate(table: BenchTable, options: dict) -> tuple[float, float | None]:
    """The pooled score, and a single tree's mean count of rules."""
    predicted = np.empty(len(table.frame), object)

    def run_fold(split: tuple) -> int | None:
        training, held = split
        model = ruletree.fit(training, task=table.task, keep=list(training.columns[:-1]), **options)
        predicted[held] = model.predict(table.frame[held])
        tree = model.fitted.predictor
        return len(tree.leaves) if isinstance(tree, Tree) else None

    rules = map_threads(run_fold, table.splits(), None)
    return table.score(predicted), None if None in rules else float(np.mean(rules))


def classification_row(name: str, tables: list[BenchTable]) -> list[str]:
    options, peer, slack = CLASSIFIERS[name]
    scores, rules = zip(*(cross_validate(table, options) for table in tables), strict=True)
    ours, theirs = 100 * np.mean(scores), 100 * np.mean([table.peers[peer]["accuracy"] for table in tables])
    sizes = ["", ""]
    if None not in rules:
        sizes = [f"{geometric_mean(each):.1f}" for each in (rules, [t.peers[peer]["rules"] for t in tables])]
    verdict = "yes" if ours >= theirs - slack else "no"
    return [
        name,
        f"{ours:.1f}",
        peer,
        f"{theirs:.1f}",
        f"{ours - theirs:+.1f}",
        f"{-slack or 0:.1f}",
        verdict,
        *sizes,
    ]


def regression_rows(pairs: list[tuple[str, str]], tables: list[BenchTable]) -> list[list[str]]:
    errors = {
        name: [cross_validate(table, {"algorithm": name})[0] for table in tables] for name in dict(pairs)
    }
    rows = []
    for name, peer in pairs:
        ratios = np.divide(errors[name], [table.peers[peer]["rmse"] for table in tables])
        rows.append([name, peer, *(f"{ratio:.2f}" for ratio in (*ratios, ratios.mean()))])
    return rows


def j48_row(table: BenchTable, folder: Path) -> list[str]:
    model = ruletree.fit(table.frame, task=table.task, algorithm="c45", keep=list(table.frame.columns[:-1]))
    theirs = (folder / "j48" / f"{table.name}.txt").read_text(encoding="utf-8").splitlines()
    same = np.mean(model.predict(table.frame).astype(str) == np.array(theirs))
    return [table.name, f"{same:.2%}", len(model.rules), table.peers["j48"]["full_leaves_nonempty"]]


def public_row(table: BenchTable) -> list[str]:
    from ruletree.data.io.read import read_table
    from ruletree.learn.inputs import learning_inputs
    from ruletree.learn.train import train
    from ruletree.model.trace import TraceRequest
    from ruletree.options import Options

    rows = learning_inputs(read_table(table.frame), Options(task=table.task), quiet=True).dataset
    early, late = (
        train(rows, options, trace=TraceRequest(nodes=0)).trace
        for options in (
            Options(algorithm="public"),
            Options(algorithm="cart", criterion="entropy", prune="mdl"),
        )
    )
    same = early.final.rule_conditions == late.final.rule_conditions
    saved = 1 - len(early.grown) / len(late.grown)
    return [table.name, len(late.grown), len(early.grown), f"{saved:.0%}", "yes" if same else "no"]


def main() -> None:
    tables, numeric = bench_tables("classification"), bench_tables("regression")
    names = sys.argv[2:] or list(CLASSIFIERS)
    print(f"Mean accuracy in percent, and geometric mean of rules, over {len(tables)} tables:\n")
    header = [
        "Learner",
        "Accuracy",
        "Reference",
        "Its accuracy",
        "Lead",
        "Least allowed",
        "Met",
        "Rules",
        "Its rules",
    ]
    print_table(header, (classification_row(name, tables) for name in names))
    if pairs := [pair for pair in REGRESSORS if pair[0] in names]:
        print("\nRMSE as a multiple of the reference's:\n")
        print_table(
            ["Learner", "Reference", *(t.name for t in numeric), "Mean"], regression_rows(pairs, numeric)
        )
    if "c45" in names:
        print("\nC4.5 and J48 on all the rows of the tables without missing values:\n")
        whole = [table for table in tables if table.frame.notna().all(axis=None)]
        rows = (j48_row(table, Path(sys.argv[1])) for table in whole)
        print_table(["Table", "Same prediction", "Leaves", "J48's non-empty leaves"], rows)
    if "public" in names:
        print("\nNodes grown by PUBLIC, and by growing in full before the same pruning:\n")
        print_table(["Table", "In full", "PUBLIC", "Saved", "Same tree"], map(public_row, tables))


if __name__ == "__main__":
    main()
