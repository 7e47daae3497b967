"""Tables to train other libraries on, and rows that stand on every threshold of what was imported."""

import numpy as np
import pandas as pd

from ruletree.data.encode import encode
from ruletree.data.io.read import read_table
from ruletree.schema import Kind

NUMBERS = ["age", "net income", "visits"]
CITIES = ["Bern", "Lima", "Oslo", "Pune", "Rome", "oslo"]


def customers(rows=400, missing=True, seed=0):
    """A table, and a target of each kind. `visits` is often zero; `net income` is beyond float32."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": rng.normal(0, 1, rows).round(2),
            "net income": rng.normal(20_000_000, 50, rows),
            "visits": rng.integers(-2, 4, rows).clip(-1, 3) * (rng.random(rows) < 0.7) * 1.0,
            "city": rng.choice(CITIES, rows, p=[0.3, 0.25, 0.2, 0.19, 0.03, 0.03]),
            "plan": rng.choice([5, 10, 20], rows),
        }
    )
    score = table.age + (table["net income"] > 20_000_010) + (table.visits == 0) + (table.plan == 10)
    score += 2 * table.city.isin(["Bern", "Oslo"]) + rng.normal(0, 0.5, rows)
    for name in ("age", "visits", "city") if missing else ():
        blank = rng.random(rows) < 0.12
        table[name], score = table[name].mask(blank), score + 1.5 * blank
    targets = {
        "two": np.where(score > score.median(), "yes", "no"),
        "three": pd.qcut(score, 3, labels=False).to_numpy(),
        "number": np.exp(score.to_numpy() / 3),
    }
    return table, targets


def as_categories(table, names=("city", "plan")):
    return table.astype(dict.fromkeys(names, "category"))


def trying_rows(model, table, missing=True):
    """The table; a row that reaches each test, on and just past its bound; and each column missing."""
    predictor, schema = model.fitted.predictor, model.fitted.schema
    values = encode(read_table(table), schema, predictor.used_columns)
    changes = []
    for tree in getattr(predictor, "trees", [predictor]):
        reached = tree.leaves[tree.route(values)]
        for node in np.flatnonzero(np.isfinite(tree.upper)):
            test, bound = tree.parent[node], tree.upper[node]
            row = ((reached > test) & (reached < tree.end[test])).argmax()
            name = schema.columns[tree.column[test]].name
            changes += [(row, name, bound), (row, name, np.nextafter(bound, np.inf))]
    for column in schema.columns:
        changes += [
            (row, column.name, np.nan) for row in range(20) if missing and column.kind is not Kind.BOOLEAN
        ]
        changes += [(row, column.name, 0) for row in range(20) if column.kind is Kind.NUMBER]
    changes = pd.DataFrame(
        [each for each in changes if not abs(each[2]) > 1e38], columns=["row", "name", "value"]
    )
    rows = table.iloc[changes.row].reset_index(drop=True)
    for name in changes.name.unique():
        numbers = schema.columns[schema.positions[name]].kind is Kind.NUMBER
        rows[name] = (
            rows[name].astype(float).mask(changes.name == name, changes.value)
            if numbers
            else rows[name].mask(changes.name == name)
        )
    return pd.concat([table, rows], ignore_index=True)


def assert_same_answers(model, estimator, rows, tolerance=1e-12):
    expected = estimator.predict(rows)
    if model.classes:
        assert model.classes == list(estimator.classes_)
        np.testing.assert_allclose(
            model.predict_proba(rows), estimator.predict_proba(rows), atol=tolerance, rtol=0
        )
        assert model.predict(rows).tolist() == expected.tolist()
    else:
        np.testing.assert_allclose(model.predict(rows), expected, rtol=tolerance, atol=tolerance)
