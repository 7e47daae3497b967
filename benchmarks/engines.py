"""Boosters of 300 trees, deployed as views, against their own library on each engine that is installed.

    python -m benchmarks.engines [ENGINE...]

The servers have their default settings. The table has NUMERIC, REAL, boolean, enum and timestamp columns,
missing values and new categories. Neither library takes times, so a forest of ours reads that column.
"""

import re
import sys
import time
from contextlib import suppress

import lightgbm
import numpy as np
import pandas as pd
import xgboost

import ruletree
from benchmarks.support import print_table
from ruletree.sql.connection import EngineError, connect
from tests.support.engines import ENGINES, LIKE, EngineMissing, server_url

TRAINING_ROWS, SCORED_ROWS, TREES = 6_000, 1_000, 300
JOBS = [f"job{code}" for code in range(12)]
ENUM = f"ENUM({', '.join(map(repr, JOBS))})"
STANDARD = {
    "id": "INTEGER",
    "amount": "DECIMAL(12, 2)",
    "rate": "REAL",
    "visits": "INTEGER",
    "member": "BOOLEAN",
    "job": "VARCHAR(9)",
    "state": "VARCHAR(9)",
    "opened": "TIMESTAMP",
}
OWN_TYPES = {
    "postgres": {"amount": "NUMERIC", "job": "job_kind"},
    "duckdb": {"job": ENUM},
    "mysql": {"rate": "FLOAT", "job": ENUM, "opened": "DATETIME"},
    "spark": {"opened": "TIMESTAMP_NTZ"},
    "clickhouse": {"job": ENUM, "opened": "DateTime('UTC')"},
}


def table(rows, seed, new_categories=0):
    rng = np.random.default_rng(seed)
    jobs, states = rng.integers(10 + new_categories, size=rows), rng.integers(38 + new_categories, size=rows)
    frame = pd.DataFrame(
        {
            "amount": rng.lognormal(7, 1, rows).round(2),
            "rate": rng.uniform(0, 30, rows).round(1),
            "visits": rng.poisson(4, rows).astype(float),
            "member": rng.random(rows) < 0.4,
            "job": np.array(JOBS)[jobs],
            "state": [f"s{code}" for code in states],
            "opened": pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(3e7, size=rows), "s"),
        }
    )
    effects = np.random.default_rng(0).normal(size=40)
    risk = (
        np.log(frame["amount"]) - 7 + frame["rate"] / 15 - frame["member"] + effects[jobs] + effects[states]
    )
    risk += (frame["opened"].dt.month > 6) - frame["visits"] / 4 + rng.normal(size=rows)
    for name in ("amount", "rate", "visits", "job", "state"):
        frame[name] = frame[name].mask(rng.random(rows) < 0.08)
    return frame, (risk > 0).astype(int)


def models(new):
    """Each with its library's probabilities on the new rows."""
    frame, y = table(TRAINING_ROWS, 0)
    kinds = {name: pd.CategoricalDtype(sorted(frame[name].dropna().unique())) for name in ("job", "state")}

    def inputs(rows):
        known = {name: rows[name].where(rows[name].isin(kind.categories)) for name, kind in kinds.items()}
        return rows.assign(**known).drop(columns="opened").astype(kinds)

    boosters = {
        "LightGBM": lightgbm.LGBMClassifier(n_estimators=TREES, verbose=-1, n_jobs=1),
        "XGBoost": xgboost.XGBClassifier(n_estimators=TREES, max_depth=5, enable_categorical=True, n_jobs=1),
    }
    for name, booster in boosters.items():
        model = ruletree.from_model(booster.fit(inputs(frame), y))
        yield name, model, booster.predict_proba(inputs(new))[:, 1], booster.predict(inputs(new))
    forest = ruletree.fit(frame.assign(y=y), algorithm="forest", trees=TREES, max_depth=3, jobs=1)
    yield "Our forest", forest, forest.predict_proba(new)[:, 1], forest.predict(new)


def load(database, frame):
    dialect, name = database.dialect, database.dialect.name
    types = STANDARD | OWN_TYPES.get(name, {})
    if name == "clickhouse":
        types = {each: f"Nullable({type})" for each, type in types.items()}

    def literal(cell):
        if isinstance(cell, pd.Timestamp):
            return f"TIMESTAMP '{cell}'" if name in ("trino", "spark") else f"'{cell}'"
        return "NULL" if pd.isna(cell) else dialect.string(cell) if isinstance(cell, str) else str(cell)

    rows = ", ".join(f"({', '.join(map(literal, row))})" for row in frame.itertuples())
    if name == "spark":
        casts = (f"CAST(col{at} AS {type}) AS {each}" for at, (each, type) in enumerate(types.items(), 1))
        database.execute(f"CREATE TEMPORARY VIEW loans AS SELECT {', '.join(casts)} FROM VALUES {rows}")
        return
    if name == "postgres":
        database.execute(f"CREATE TYPE job_kind AS {ENUM}")
    fields = ", ".join(f"{each} {type}" for each, type in types.items())
    database.execute(f"CREATE TABLE loans ({fields})" + " ENGINE = Memory" * (name == "clickhouse"))
    database.execute(f"INSERT INTO loans VALUES {rows}")


def deployed(database, model, is_typed, view):
    """The number of views, and the seconds that it takes to read the last."""
    name = database.dialect.name
    fields = (f"{each.name} {each.declared}" for each in database.table_types("loans").columns.values())
    types = {"ddl": f"CREATE TABLE loans ({', '.join(fields)})"} if is_typed else {}
    script = model.to_sql(name, "loans", shape="view", view=view, key="id", probabilities=True, **types)
    if name == "spark":
        script = script.replace("REPLACE VIEW", "REPLACE TEMPORARY VIEW")
    with database.reporting("The view was refused"):
        for statement in re.split(r";\n", script)[:-1]:
            database.execute(statement)
    started = time.perf_counter()
    rows = database.query(f"SELECT id, prediction, probability_1 FROM {view}").rows
    return script.count(" AS\nSELECT"), time.perf_counter() - started, np.array(sorted(rows), float)


def results(engine, url, frame, cases):
    with connect(url) as database:
        if engine == "clickhouse":  # the driver has raised these
            database.execute("SET max_query_size = DEFAULT, max_ast_elements = DEFAULT")
            database.execute("SET max_expanded_ast_elements = DEFAULT")
        load(database, frame)
        for number, (name, model, scores, labels) in enumerate(cases):
            for is_typed in (True, False):
                try:
                    views, seconds, got = deployed(database, model, is_typed, f"scored_{number}_{is_typed:d}")
                    found = (
                        views,
                        (got[:, 1] != labels).sum(),
                        f"{abs(got[:, 2] - scores).max():.0e}",
                        f"{seconds:.1f}",
                    )
                except EngineError as error:
                    found = (error,)
                yield database.engine, name, "known" if is_typed else "unknown", *found


def main():
    frame, _ = table(SCORED_ROWS, 1, new_categories=2)
    cases = list(models(frame))

    def rows():
        for engine in sys.argv[1:] or (*ENGINES, *LIKE):
            with suppress(EngineMissing):
                url = f"{engine}://" if engine in ("sqlite", "duckdb") else server_url(engine)
                yield from results(engine, url, frame, cases)

    print_table(
        ["Engine", "Model", "Types", "Views", "Labels that differ", "Largest difference", "Seconds"], rows()
    )


if __name__ == "__main__":
    main()
