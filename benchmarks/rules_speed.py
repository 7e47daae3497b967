"""The time of compact simplification beside scikit-learn's forest, and of reasoning about a large tree.

Both sides have one thread. The forest of the largest table is timed on 10 trees and scaled to 100.
"""

from collections.abc import Iterator
from functools import partial

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import ruletree
from benchmarks.support import mixed_table, numeric_table, print_table, typical_time


def compact_rows() -> Iterator[list[str]]:
    makers = {
        "20 numbers": numeric_table,
        "mixed, missing values": mixed_table,
        "8 classes": partial(numeric_table, classes=8),
    }
    for rows in (1_000, 10_000, 200_000):
        for name, make in makers.items():
            table, trees, repeats = make(rows), 100 if rows < 200_000 else 10, 3 if rows == 1_000 else 1
            inputs = pd.get_dummies(table.drop(columns="y"))
            tree = ruletree.fit(table, max_depth=12)
            ours, model = typical_time(partial(tree.simplify, "compact", table, jobs=1), max(repeats, 2))
            theirs = (
                typical_time(partial(RandomForestClassifier(trees).fit, inputs, table["y"]), repeats)[0]
                * 100
                / trees
            )
            yield [
                f"{rows:,}, {name}",
                str(len(model.rules)),
                f"{ours:.2f}",
                f"{theirs:.2f}",
                f"{theirs / ours:.1f}x",
            ]


def large_tree_rows() -> Iterator[list[str]]:
    table = numeric_table(120_000)
    tree = ruletree.fit(table, algorithm="cart", prune="none")
    size = f"{len(tree.rules):,} leaves"
    for level in ("exact", "unordered"):
        seconds, model = typical_time(partial(tree.simplify, level, table), 1)
        left = model.simplification["conditions"] / model.simplification["conditions_before"]
        yield [f"{level}, {size}", f"{seconds:.1f}", f"{left:.0%} of the conditions are left"]
        seconds, difference = typical_time(partial(ruletree.diff, tree, model), 1)
        yield ["diff of the tree and those rules", f"{seconds:.1f}", f"equivalent: {difference.equivalent}"]
    for name, model in (
        (size, tree),
        ("depth 6", ruletree.fit(table, algorithm="cart", prune="none", max_depth=6)),
    ):
        yield [
            f"explain 5,000 rows, {name}",
            f"{typical_time(partial(model.explain, table[:5_000]), 1)[0]:.1f}",
            "",
        ]
    rules = tree.simplify("exact", table)
    seconds = typical_time(partial(rules.explain, table[:100]), 1)[0]
    yield [f"explain 100 rows, a list of {len(rules.rules):,}", f"{seconds:.1f}", ""]


if __name__ == "__main__":
    print_table(["Rows", "Rules", "compact, s", "scikit-learn's forest, s", "Speed"], compact_rows())
    print()
    print_table(["Job", "Seconds", "Result"], large_tree_rows())
