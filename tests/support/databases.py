"""Tables with missing values, categories and many values, put into real engines; and a comparison of two
models."""

import io
import uuid
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa

from ruletree.model.tree import Tree
from ruletree.sql.connection import connect
from ruletree.sql.url import parse_url

LEARNING_ENGINES = ("duckdb", "postgres", "spark")
_POSTGRES_TYPES = {"f": "float8", "i": "bigint", "b": "boolean", "M": "timestamp"}


def loans(rows=3000, seed=0, classes=2, missing=0.08):
    """The last column is the target: a number if `classes` is 0."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "income": rng.lognormal(10, 1, rows).round(2),
            "debt": rng.normal(0, 1, rows),
            "age": rng.integers(18, 80, rows),
            "noise": rng.random(rows).round(4),
            "region": rng.choice([f"r{at}" for at in range(11)], rows),
            "home": rng.choice(["own", "rent", "it's 家"], rows, p=[0.5, 0.4, 0.1]),
            "insured": rng.random(rows) < 0.3,
            "opened": pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 3000, rows), "D"),
        }
    )
    score = np.log(table.income) - 10 - table.debt * np.where(table.home == "own", 0.4, 1.2)
    score += table.region.isin(["r1", "r4", "r7"]) * 1.0 + (table.age > 55) * 0.6 + table.insured * 0.5
    score += (table.opened.dt.year > 2020) * 0.5 + rng.normal(0, 0.6, rows)
    for name in ("debt", "age", "home") if missing else ():
        table[name] = table[name].mask(rng.random(rows) < missing)
    labels = pd.qcut(score, classes, labels=False).map("grade {}".format) if classes else score.round(3) + 100
    return table.assign(risk=labels)


@contextmanager
def stored(url, frame):
    """Put `frame` into the engine under a fresh name, and yield that."""
    name, scheme = f"t{uuid.uuid4().hex[:10]}", parse_url(url).scheme
    rows = pa.Table.from_pandas(frame, preserve_index=False)
    if scheme == "duckdb":
        import duckdb

        with duckdb.connect(parse_url(url).path) as connection:
            connection.from_arrow(rows).create(name)
        yield name
        return
    with connect(url) as database:
        if scheme == "spark":
            database.native.createDataFrame(rows).coalesce(2).localCheckpoint().createTempView(name)
        else:
            _copy_into_postgres(database, name, frame)
        try:
            yield name
        finally:
            database.drop_temporary(name) if scheme == "spark" else database.execute(
                f"DROP TABLE {name} CASCADE"
            )


def _copy_into_postgres(database, name, frame):
    fields = (
        f"{database.dialect.quote(each)} {_POSTGRES_TYPES.get(kind.kind, 'text')}"
        for each, kind in frame.dtypes.items()
    )
    database.execute(f"CREATE TABLE {name} ({', '.join(fields)})")
    frame.to_csv(text := io.StringIO(), header=False, index=False)
    with database.native.cursor().copy(f"COPY {name} FROM STDIN (FORMAT csv)") as copy:
        copy.write(text.getvalue())


def assert_same_model(found, expected):
    """The same columns, tests, answers and figures. Sums of fractions may differ in their last digits."""
    found, expected = found.fitted, expected.fitted
    assert found.schema == expected.schema
    assert found.ruled.rule_conditions == expected.ruled.rule_conditions
    assert found.ruled.rule_labels.tolist() == expected.ruled.rule_labels.tolist()
    np.testing.assert_allclose(found.ruled.rule_values, expected.ruled.rule_values, rtol=1e-9, atol=1e-12)
    if isinstance(expected.ruled, Tree):
        assert found.ruled.column.tolist() == expected.ruled.column.tolist()
        np.testing.assert_allclose(found.ruled.weight, expected.ruled.weight, rtol=1e-9)
    assert found.rule_stats.counts.tolist() == expected.rule_stats.counts.tolist()
    if expected.rule_stats.means is not None:
        np.testing.assert_allclose(found.rule_stats.means, expected.rule_stats.means, rtol=1e-9)
        np.testing.assert_allclose(
            found.rule_stats.deviations, expected.rule_stats.deviations, rtol=1e-6, atol=1e-9
        )
