"""An imported CASE answers as the engines do that run the original."""

import random
import sqlite3
from itertools import product

import duckdb
import pandas as pd
import pytest

import ruletree
from ruletree import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.sql.dialects import DIALECTS
from tests.support.export_models import bushy_tree, imported
from tests.support.random_models import random_rule_list, random_tree

pytestmark = pytest.mark.filterwarnings("ignore:The CASE has no ELSE")

CONSTANTS = {
    "age": ["1", "2", "3"],
    "rate": ["-0.5", "0.1", "2"],
    "city": ["'Oslo'", "'oslo'", "'it''s'"],
    "code": ["1", "7"],
}
CELLS = {
    "age": [0, 1, 1.5, 2, 3, 4, None],
    "rate": [-1, -0.5, 0.1, 0.1000001, 2, None],
    "city": ["Oslo", "oslo", "it's", "unseen", None],
    "code": [1, 7, 9, None],
}
ROWS = pd.DataFrame(product(*CELLS.values()), columns=list(CELLS))


def random_test(rng):
    name = rng.choice(list(CONSTANTS))

    def constant():
        return "NULL" if rng.random() < 0.04 else rng.choice(CONSTANTS[name])

    wrapped = [f"COALESCE({name}, {constant()})", f"NULLIF({name}, {constant()})"]
    column, denial = rng.choice([name] * 6 + wrapped), rng.choice(["", "NOT "])
    forms = [
        f"{column} {rng.choice(['=', '<>', '!='])} {constant()}",
        f"{column} {denial}IN ({constant()}, {constant()})",
        f"{column} IS {denial}NULL",
        f"{column} IS {denial}DISTINCT FROM {constant()}",
    ]
    if name in ("age", "rate"):
        sign = rng.choice(["<", "<=", ">", ">="])
        forms += 2 * [f"{column} {sign} {constant()}", f"{constant()} {sign} {column}"]
        forms.append(f"{column} {denial}BETWEEN {constant()} AND {constant()}")
    return rng.choice(forms)


def random_condition(rng, depth=2):
    if not depth or rng.random() < 0.35:
        return random_test(rng)
    one, other = random_condition(rng, depth - 1), random_condition(rng, depth - 1)
    forms = ["({}) AND ({})"] * 3 + ["({}) OR ({})", "NOT (({}) OR ({}))", "NOT (({}) AND ({}))"]
    return rng.choice([*forms, "({}) IS NOT TRUE", "({}) IS FALSE"]).format(one, other)


def random_case(rng, depth=1):
    def result():
        is_nested = depth and rng.random() < 0.25
        return random_case(rng, depth - 1) if is_nested else rng.choice(["'a'", "'b'", "'c'"] * 4 + ["NULL"])

    subject = rng.choice(list(CONSTANTS)) if rng.random() < 0.2 else ""
    whens = [
        f"WHEN {rng.choice(CONSTANTS[subject]) if subject else random_condition(rng)} THEN {result()}"
        for _ in range(rng.randint(1, 4))
    ]
    return f"CASE {subject} {' '.join(whens)} {f'ELSE {result()}' * (rng.random() < 0.7)} END"


@pytest.fixture(scope="module")
def engines():
    lite, duck = sqlite3.connect(":memory:"), duckdb.connect(config={"threads": 1})
    rows = ROWS.reset_index(names="id")
    rows.to_sql("t", lite)
    duck.from_df(rows).create("t")
    yield lite, duck
    lite.close()
    duck.close()


def answers(engine, case):
    return [answer for (answer,) in engine.execute(f"SELECT {case} FROM t ORDER BY id").fetchall()]


def test_random_cases_answer_as_sqlite_and_duckdb_do(engines):
    for seed in range(120):
        case = random_case(random.Random(seed))
        model = ruletree.from_rules(case)
        ours = model.predict(ROWS).tolist()
        for engine in engines:
            assert ours == answers(engine, case), case
        if seed % 6 == 0:
            assert ours == answers(engines[0], model.to_sql("sqlite", shape="case")), case
            assert ours == list(map(imported(model.to_python())["predict"], ROWS.to_dict("records"))), case


@pytest.mark.parametrize("dialect", DIALECTS)
def test_our_own_exports_read_back(dialect):
    for predictor in (random_tree(1, depth=3), random_rule_list(2)):
        model = ruletree.Model(Fitted(predictor))
        assert ruletree.diff(model, ruletree.from_rules(model.to_sql(dialect))).equivalent


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, CASE WHEN t.age < 21 THEN 'no' ELSE 'yes' END AS verdict FROM loans t;",
        "-- policy\nCREATE VIEW v AS SELECT *, CASE WHEN age < 21 THEN 'no' ELSE 'yes' END verdict FROM t",
        "WITH a AS (SELECT age AS years FROM loans) SELECT IIF(years < 21, 'no', 'yes') AS verdict FROM a",
        "SELECT CASE WHEN [age] < 21 THEN N'no' ELSE N'yes' END AS [verdict] FROM dbo.loans",
        "select case when `age` < 20 + 1 then 'no' else 'yes' end as verdict from loans",
        "UPDATE loans SET verdict = CASE WHEN age < 21 THEN 'no' ELSE 'yes' END",
        "CASE WHEN age < 21 THEN 'no' ELSE 'yes' END AS verdict",
    ],
)
def test_the_case_is_found_in_its_statement(sql):
    model = ruletree.from_rules(sql)
    assert (model.target, list(map(str, model.rules))) == (
        "verdict",
        ["if age < 21 then no", "otherwise yes"],
    )


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("debt / income > 0.4", r"line 3: a rule cannot hold debt / income\. .* make that a column"),
        ("debt > income", "line 3: a rule cannot hold debt > income"),
        ("city LIKE 'O%'", "line 3: .*List the categories"),
        ("city IN (SELECT city FROM banned)", "line 3: a rule cannot hold"),
        ("opened > CURRENT_DATE", "line 3: a rule cannot hold CURRENT_DATE"),
        ("city > 'M'", "line 3: .*compares text by size"),
        ("debt > 1 ADN income < 2", "line 3: 'ADN' is not understood here. Did you mean AND"),
    ],
)
def test_what_a_rule_cannot_hold_is_refused_with_its_line(condition, message):
    with pytest.raises(RuleTreeError, match=message):
        ruletree.from_rules(f"CASE\nWHEN age < 21 THEN 'a'\nWHEN {condition} THEN 'b'\nELSE 'c' END")


@pytest.mark.parametrize("dialect", ["sqlite", "postgres", "duckdb", "spark", "clickhouse"])
def test_our_exports_for_known_types_read_back(dialect):
    model = ruletree.Model(Fitted(bushy_tree(0, 12, columns=2)))
    sql = model.to_sql(dialect, ddl="CREATE TABLE t (x0 double precision, x1 double precision)")
    assert ruletree.diff(model, ruletree.from_rules(sql)).equivalent


def test_an_export_that_is_kept_from_postgresqls_jit_reads_back():
    model = ruletree.Model(Fitted(bushy_tree(0, 302, columns=1)))
    assert ruletree.diff(model, ruletree.from_rules(model.to_sql("postgres"))).equivalent


def test_a_comment_on_a_rules_line_is_its_name():
    model = ruletree.from_rules("""CASE -- policy 7
        WHEN score < 560 THEN 'decline' -- R01 low score
        -- WHEN score < 570 THEN 'decline'
        WHEN home = '-- rent' THEN 'refer'
        WHEN dti > 45 THEN 'refer' -- AND age > 30
        WHEN age < 21 THEN 'refer' WHEN age > 80 THEN 'refer' -- either
        ELSE 'approve' /* 其余 */
        END""")
    assert [rule.name for rule in model.rules] == ["R01 low score", None, None, None, None, "其余"]


@pytest.mark.parametrize("form", ["{} AS verdict,", "verdict = {}", "SELECT id, verdict = {} FROM loans"])
def test_a_case_is_read_as_it_was_copied_from_a_query(form):
    model = ruletree.from_rules(form.format("CASE WHEN age < 21 THEN 'no' ELSE 'yes' END"))
    assert (model.target, list(map(str, model.rules))) == (
        "verdict",
        ["if age < 21 then no", "otherwise yes"],
    )
