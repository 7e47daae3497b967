"""Our SQL against orbital's and our Python against m2cgen's, for the same scikit-learn models.

    pip install orbital m2cgen
    python -m benchmarks.export_speed [BENCH_FOLDER]

Each side is asked for the label alone, on clean rows in columns of the proper types. With the folder,
the exports are also compared with their own model on a credit table with blanks.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path

import m2cgen
import numpy as np
import orbital
import orbital.types
import psutil
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import ruletree
from benchmarks.support import bench_tables, geometric_mean, mixed_table, numeric_table, print_table
from ruletree.sql.connection import connect
from ruletree.sql.quoting import Type
from tests.support.engines import EngineMissing, server_url
from tests.support.export_models import imported

# PostgreSQL would spend minutes compiling some of orbital's queries, so its JIT is off for both sides.
ROWS = {"sqlite": 100_000, "duckdb": 400_000, "postgres": 100_000, "mysql": 20_000}
ROUNDS, LEAST_SECONDS = 5, 0.15  # a server's clock ticks in hundredths


def pipeline(estimator, table):
    inputs = table.iloc[:, :-1]
    numbers = list(inputs.select_dtypes("number"))
    texts = [name for name in inputs if name not in numbers]
    steps = [("numbers", "passthrough", numbers)] + [
        ("texts", OneHotEncoder(sparse_output=False), texts)
    ] * bool(texts)
    return Pipeline([("columns", ColumnTransformer(steps)), ("model", estimator)]).fit(
        inputs, table.iloc[:, -1]
    )


def models():
    numeric, mixed = numeric_table(20_000), mixed_table(20_000, missing=0)
    for name, estimator, table in [
        ("tree, depth 4", DecisionTreeClassifier(max_depth=4, random_state=0), numeric),
        ("tree, depth 8", DecisionTreeClassifier(max_depth=8, random_state=0), numeric),
        (
            "tree, depth 6, 3 classes",
            DecisionTreeClassifier(max_depth=6, random_state=0),
            numeric_table(20_000, classes=3),
        ),
        ("tree, depth 8, with categories", DecisionTreeClassifier(max_depth=8, random_state=0), mixed),
        ("forest of 10, depth 5", RandomForestClassifier(10, max_depth=5, random_state=0), numeric),
    ]:
        fitted = pipeline(estimator, table)
        yield name, fitted, ruletree.from_model(fitted), table.iloc[:, :-1]


def orbital_sql(fitted, inputs, dialect):
    types = {
        name: orbital.types.DoubleColumnType()
        if inputs[name].dtype.kind in "fi"
        else orbital.types.StringColumnType()
        for name in inputs
    }
    return orbital.export_sql("data", orbital.parse_pipeline(fitted, features=types), dialect=dialect)


def loaded(database, inputs, times=1):
    types = {name: Type.DOUBLE if inputs[name].dtype.kind in "fi" else Type.TEXT for name in inputs}
    cells = inputs.astype(object).where(inputs.notna(), None)
    return database.temporary_table("data", types, [cells[name].tolist() * times for name in inputs])


def engine_urls():
    urls = {"sqlite": "sqlite://", "duckdb": "duckdb://"}
    for name in ("postgres", "mysql"):
        with suppress(EngineMissing):
            urls[name] = server_url(name)
    return urls


def engine_clock(database):
    """The CPU time of the process that runs the queries, which other work on the machine does not change."""
    if database.dialect.name == "postgres":
        server = psutil.Process(database.query("SELECT pg_backend_pid()").rows[0][0])
    elif database.dialect.name == "mysql":
        server = psutil.Process(int(Path(database.query("SELECT @@pid_file").rows[0][0]).read_text()))
    else:
        return time.process_time
    return lambda: sum(server.cpu_times()[:2])


def query_times(database, queries):
    """The median of several rounds, in each of which the queries take turns."""
    clock, rounds = engine_clock(database), []
    for _ in range(ROUNDS):
        rounds.append([])
        for sql in queries:
            started, runs = clock(), 0
            while (spent := clock() - started) < LEAST_SECONDS:
                database.query(sql)
                runs += 1
            rounds[-1].append(spent / runs)
    return np.median(rounds, axis=0)


def sql_rows(cases):
    ratios = []
    for engine, url in engine_urls().items():
        for name, fitted, model, inputs in cases:
            with connect(url) as database, loaded(database, inputs, ROWS[engine] // len(inputs)):
                columns = database.table_types("data").columns.values()
                ddl = f"CREATE TABLE data ({', '.join(f'{each.name} {each.declared}' for each in columns)})"
                queries = [
                    f"SELECT SUM(output_label) FROM ({orbital_sql(fitted, inputs, engine)}) q",
                    f"SELECT SUM(prediction) FROM ({model.to_sql(engine, ddl=ddl)}) q",
                    f"SELECT SUM(prediction) FROM ({model.to_sql(engine, key='x0')}) q",
                ]
                if engine == "postgres":
                    database.execute("SET jit = off")
                theirs, typed, unknown = query_times(database, queries)
            ratios.append((theirs / typed, theirs / unknown))
            yield (
                engine,
                name,
                f"{theirs / ROWS[engine] * 1e9:,.0f}",
                *(f"{each:.2f}x" for each in ratios[-1]),
            )
    yield "All", "geometric mean", "", *(f"{geometric_mean(each):.2f}x" for each in zip(*ratios, strict=True))


def cpu_time(work):
    times = []
    for _ in range(5):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def python_row(name, fitted, model, inputs):
    score, predict = (
        imported(m2cgen.export_to_python(fitted[-1]))["score"],
        imported(model.to_python())["predict"],
    )
    records, lists, names = inputs.to_dict("records"), inputs.to_numpy().tolist(), list(inputs)

    def label(values):
        shares = score(values)
        return shares.index(max(shares))

    ours = cpu_time(lambda: list(map(predict, records)))
    peers = (
        cpu_time(lambda: [label([row[each] for each in names]) for row in records]),
        cpu_time(lambda: list(map(label, lists))),
        cpu_time(lambda: list(map(score, lists))),
    )
    return name, f"{ours / len(records) * 1e9:,.0f}", *(f"{each / ours:.2f}x" for each in peers)


def disagreement_rows():
    (credit,) = [table for table in bench_tables() if table.name == "credit_g"]
    inputs = credit.frame.select_dtypes("number").astype(float)
    # Fitted on whole rows: orbital does not finish exporting a tree that splits on "is missing".
    fitted = pipeline(
        DecisionTreeClassifier(max_depth=8, random_state=0), inputs.assign(y=(credit.truth == "good") * 1)
    )
    inputs = inputs.mask(np.random.default_rng(0).random(inputs.shape) < 0.15)
    model, expected = ruletree.from_model(fitted), fitted.predict(inputs)
    with connect("sqlite://") as database, loaded(database, inputs):
        found = {
            "orbital": [row[0] for row in database.query(orbital_sql(fitted, inputs, "sqlite")).rows],
            "ruletree, SQL": [row[-1] for row in database.query(model.to_sql()).rows],
        }
    score = imported(m2cgen.export_to_python(fitted[-1]))["score"]
    found["m2cgen"] = [np.argmax(score(row)) for row in inputs.to_numpy().tolist()]
    found["ruletree, Python"] = list(map(imported(model.to_python())["predict"], inputs.to_dict("records")))
    return [(name, f"{np.mean(np.array(labels) != expected):.1%}") for name, labels in found.items()]


def main():
    cases = list(models())
    print("SQL: our speed as a multiple of orbital's.\n")
    print_table(
        ["Engine", "Model", "orbital, ns per row", "Known types", "Unknown, with key"], sql_rows(cases)
    )
    print("\nPython: our speed, from a mapping to a label, as a multiple of m2cgen's.\n")
    numeric = [case for case in cases if "categories" not in case[0]]
    header = ["Model", "Ours, ns per row", "Mapping to label", "List to label", "List to scores"]
    print_table(header, (python_row(*case) for case in numeric))
    if len(sys.argv) > 1:
        print("\nRows on which an export differs from scikit-learn: credit_g's numbers, 15% blanked.\n")
        print_table(["Export", "Rows that differ"], disagreement_rows())


if __name__ == "__main__":
    main()
