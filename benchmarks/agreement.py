"""Disagreements between the model, the reloaded model, the SQL and the Python file, on every public table.

    python -m benchmarks.agreement BENCH_FOLDER [ENGINE ...]

The engines are sqlite and duckdb unless named; postgres, mysql and spark are started here. Each model is
tried on its table, on a copy with cells blanked, padded or replaced, and on the rows that verify generates.
"""

import sys

import numpy as np
import pandas as pd

import ruletree
from benchmarks.support import bench_tables, print_table
from tests.support.engines import server_url


def awkward(table, model):
    """The table as text, followed by a copy in which a fifth of the model's cells are spoiled."""
    clean = pd.read_csv(table.path, dtype=str, keep_default_na=False)[model.columns]
    spoiled, rng = clean.head(2000).copy(), np.random.default_rng(0)
    for column in model.fitted.schema.columns:
        if column.name in spoiled:
            missing = ["", " ", "?", "NA"] if column.is_ordered else ["", "?", "never seen"]
            cells, draw = spoiled[column.name], rng.random(len(spoiled))
            cells = cells.mask(draw < 0.2, " " + cells + " ").mask(draw < 0.15, cells.str.swapcase())
            spoiled[column.name] = cells.mask(draw < 0.1, rng.choice(missing, len(spoiled)))
    return pd.concat([clean, spoiled], ignore_index=True)


def row(table, urls):
    tree = ruletree.fit(table.frame)
    models = [
        tree,
        tree.simplify("exact", table.frame),
        ruletree.fit(table.frame, algorithm="cart", prune="none", max_depth=12),
        ruletree.fit(table.frame, algorithm="forest", trees=10, max_depth=6),
    ]
    rows, wrong = 0, dict.fromkeys(["model", "python", *urls], 0)
    for model in models:
        data = awkward(table, model) if model.columns else None
        for engine, url in urls.items():
            found = model.verify(data, db=url)
            for check in found.checks:
                wrong[engine if check.export == "sql" else check.export] += check.mismatches
        rows += found.given_rows + found.generated_rows
    return table.name, rows, *wrong.values()


def main():
    engines = sys.argv[2:] or ["sqlite", "duckdb"]
    urls = {name: f"{name}://" if name in ("sqlite", "duckdb") else server_url(name) for name in engines}
    print("Rows that differ from the model, over a pruned tree, its exact rules, a deep tree and a forest.\n")
    rows = [row(table, urls) for table in bench_tables()]
    totals = ["all", *(sum(column) for column in list(zip(*rows, strict=True))[1:])]
    print_table(["Table", "Rows tried", "Reloaded", "Python", *engines], [*rows, totals])
    sys.exit(any(totals[2:]))


if __name__ == "__main__":
    main()
