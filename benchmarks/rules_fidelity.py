"""Agreement with scikit-learn's 100-tree forest on held-out folds: 15 compact rules, and a 15-leaf tree."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import ruletree
from benchmarks.support import bench_tables, print_table

RULES = 15


def behind_encoder(estimator: object, inputs: pd.DataFrame) -> object:
    texts = list(inputs.select_dtypes(exclude="number"))
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_pipeline(make_column_transformer((encoder, texts), remainder="passthrough"), estimator)


def main() -> None:
    rows, means = [], []
    for table in bench_tables("classification"):
        inputs, agreed, sizes = table.frame.iloc[:, :-1], np.zeros(2), []
        for _, held in table.splits():
            seen = inputs[~held]
            forest = behind_encoder(RandomForestClassifier(100, random_state=0), inputs).fit(
                seen, table.truth[~held]
            )
            tree = behind_encoder(DecisionTreeClassifier(max_leaf_nodes=RULES, random_state=0), inputs)
            tree.fit(seen, forest.predict(seen))
            rules = ruletree.surrogate(forest, seen, max_rules=RULES)
            wanted = forest.predict(inputs[held])
            agreed += [np.sum(each.predict(inputs[held]) == wanted) for each in (rules, tree)]
            sizes.append((len(rules.rules), rules.simplification["conditions"]))
        means.append(agreed / len(inputs))
        rows.append(
            [
                table.name,
                *(f"{each:.1%}" for each in means[-1]),
                *(f"{each:.1f}" for each in np.mean(sizes, axis=0)),
            ]
        )
    ours, theirs = np.mean(means, axis=0)
    error = 100 * np.std(np.diff(means), ddof=1) / np.sqrt(len(means))  # over the tables
    rows.append(
        ["mean", f"{ours:.1%} ({100 * (ours - theirs):+.2f} ± {error:.2f} points)", f"{theirs:.1%}", "", ""]
    )
    print_table(["Table", "Compact rules", "Surrogate tree", "Rules", "Conditions"], rows)


if __name__ == "__main__":
    main()
