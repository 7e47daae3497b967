"""Saving, loading and importing a forest, beside the same trees in a pickle and in joblib's file."""

import pickle
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
from sklearn.ensemble import RandomForestClassifier

import ruletree
from benchmarks.support import numeric_table, print_table, typical_time


def rows(folder):
    table = numeric_table(50_000)
    forest = RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(table.drop(columns="y"), table.y)
    importing, model = typical_time(lambda: ruletree.from_model(forest))
    nodes = sum(tree.tree_.node_count for tree in forest.estimators_)
    print(f"100 trees with {nodes:,} nodes, imported in {importing:.2f} s.\n")
    ways = {
        "model.json": (model.save, ruletree.load),
        "pickle": (
            lambda path: path.write_bytes(pickle.dumps(forest)),
            lambda path: pickle.loads(path.read_bytes()),
        ),
        "joblib, compress=3": (lambda path: joblib.dump(forest, path, compress=3), joblib.load),
    }
    path = folder / "model"
    for name, (save, load) in ways.items():
        saving, loading = (typical_time(lambda work=work: work(path))[0] for work in (save, load))
        yield name, f"{path.stat().st_size / 1e6:.1f}", f"{saving:.2f}", f"{loading:.2f}"


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        print_table(("File", "MB", "Save, s", "Load, s"), list(rows(Path(folder))))
