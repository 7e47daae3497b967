import re
import sqlite3
from uuid import uuid4

import pandas as pd
import pytest

import ruletree
from ruletree.errors import RuleTreeError
from ruletree.export.python.module import to_python
from ruletree.export.sql.statement import to_sql
from ruletree.model.fitted import Fitted
from ruletree.sql.connection import connect
from ruletree.verification.run import verify
from tests.support.engines import on_engines
from tests.support.export_models import bushy_tree, cut_at, one_per_category
from tests.support.paths import EXAMPLES

TITANIC = EXAMPLES / "titanic.csv"


@pytest.fixture(scope="module")
def titanic():
    return ruletree.fit(TITANIC, target="Survived")


def failing(verification):
    return [check.export for check in verification.checks if check.mismatches]


def make_table(url, select):
    """A table that outlasts the connection. Returns its name."""
    name, (scheme, _, path) = f"t_{uuid4().hex}", url.partition(":///")
    if scheme in ("sqlite", "duckdb"):
        database = sqlite3.connect(path) if scheme == "sqlite" else __import__("duckdb").connect(path)
        database.execute(f"CREATE TABLE {name} AS {select}")
        database.close()
        return name
    with connect(url) as database:
        if database.dialect.name == "spark":
            database.native.sql(f"CREATE TEMPORARY VIEW {name} AS {select}")
        else:
            database.execute(f"CREATE TABLE {name} AS {select}")
    return name


def test_it_counts_the_users_rows_and_the_generated_ones(titanic):
    found = titanic.verify(TITANIC)
    assert found.ok
    assert found.given_rows == 891
    assert [(check.export, check.rows) for check in found.checks] == [
        (export, 891 + found.generated_rows) for export in ("model", "sql", "python")
    ]


@pytest.mark.parametrize(
    ("right", "wrong"),
    [("<= 30.5", "< 30.5"), ("<= 30.5", "<= 30.500000000000004"), ("THEN 1", "THEN 0"), ("'na', ", "'nb', ")],
)
def test_it_catches_corrupted_sql_without_any_data(right, wrong):
    sql = to_sql(cut_at(30.5)).replace("json_extract('0', 'not a number: ' || t.`v`)", "0")
    assert verify(cut_at(30.5), sql=sql)
    assert failing(verify(cut_at(30.5), sql=sql.replace(right, wrong))) == ["sql"]


def test_it_catches_a_comparison_that_ignores_case():
    sql = "SELECT *, CASE v COLLATE NOCASE WHEN 'a' THEN 0 WHEN 'b' THEN 1 ELSE 2 END AS prediction FROM data"
    (difference, *_) = verify(one_per_category("a", "b"), sql=sql).checks[1].differences
    assert (difference.cells["v"], difference.expected, difference.got) in [("A", 2, 0), ("B", 2, 1)]


def test_a_change_to_any_one_threshold_of_a_tree_is_caught():
    fitted = Fitted(bushy_tree(3, 40, classes=8))
    source = to_python(fitted)
    leaf = r"(?: +#.*\n)+ +return RULES\[(\d+)\]\n"
    tests = list(re.finditer(rf"if x\d (<=|>) [\d.]+:\n{leaf}{leaf}", source))
    deciding = [
        each for each in tests if len({fitted.rules[int(id) - 1].prediction for id in each.groups()[1:]}) == 2
    ]
    assert len(deciding) > 8
    for each in deciding:
        corrupted = source[: each.start(1)] + {"<=": "<", ">": ">="}[each[1]] + source[each.end(1) :]
        assert failing(verify(fitted, python=corrupted)) == ["python"]


def test_it_shows_the_first_rows_that_differ(titanic):
    found = titanic.verify(TITANIC, python="def predict(row):\n    return 'died' if row['Sex'] else 1 / 0")
    assert not found
    # The second passenger, a woman in first class, is the first whom the model expects to survive.
    assert (
        "row 2 (line 3): the model says 'survived', the export 'died'\n    Pclass = 1.0, Sex = 'female'"
        in str(found)
    )


@pytest.mark.parametrize(
    "options",
    [
        {"shape": "view", "table": "risk.people"},
        {"shape": "case"},
        {"key": "PassengerId", "probabilities": True},
        {"prediction_column": "score", "rule_id": True},
        {"trust_types": True},
    ],
    ids=str,
)
def test_a_file_of_any_shape_is_checked(titanic, options):
    sql = titanic.to_sql(**options)
    assert (found := titanic.verify(TITANIC, sql=sql)), found
    assert failing(titanic.verify(TITANIC, sql=sql.replace("'died'", "'survived'", 1))) == ["sql"]


def test_a_wrong_probability_or_rule_is_caught_where_every_label_is_right():
    model = ruletree.fit(pd.DataFrame({"v": list("pqr") * 9, "y": list("abb") * 9}), algorithm="id3")
    sql = model.to_sql(probabilities=True)
    swapped = re.sub(r"(column\d AS `probability_)(.)", lambda at: at[1] + "ab"[at[2] == "a"], sql)
    assert model.verify(sql=sql)
    for wrong, output in ((swapped, "probability_a"), (sql.replace("THEN 2\n", "THEN 3\n"), "rule_id")):
        assert {each.output for each in model.verify(sql=wrong).checks[1].differences} == {output}


def test_the_python_files_probabilities_are_compared(titanic):
    source = titanic.to_python().replace("deciding_rule(row).probabilities", "deciding_rule(row)[2][::-1]")
    assert "the model says probability_died = " in str(titanic.verify(python=source))


def test_a_column_of_expected_scores_is_compared_within_its_rounding(caplog):
    from sklearn.ensemble import GradientBoostingClassifier

    frame = pd.read_csv(TITANIC)
    inputs = frame[["Pclass", "Fare"]]
    booster = GradientBoostingClassifier(n_estimators=3).fit(inputs, frame["Survived"])
    model, shares = (
        ruletree.from_model(booster).with_cutoff(0.5, positive="survived"),
        booster.predict_proba(inputs),
    )
    rows = inputs.assign(no=shares[:, 0], yes=shares[:, 1].round(4), label=booster.predict(inputs))
    for expected in ("yes", ["no", "yes"], "label"):
        assert model.verify(rows, expected=expected)
    assert failing(model.verify(rows, expected="yes", tolerance=1e-9)) == ["expected"]
    rows.loc[6, "yes"] += 0.001
    assert re.search(r"DIFFERS on 1 of 891 rows.\s.*row 7", str(model.verify(rows, expected="yes")))
    assert not model.verify(rows, expected="no")
    assert "equals probability_died" in caplog.text
    with pytest.raises(RuleTreeError, match="Give the file"):
        model.verify(expected="yes")


def test_rows_that_an_edit_drops_or_repeats_are_disagreements(titanic):
    sql = titanic.to_sql()
    assert "left the row out" in str(titanic.verify(TITANIC, sql=f"{sql} WHERE Age > 1;"))
    assert "repeated the row" in str(titanic.verify(TITANIC, sql=f"{sql} UNION ALL {sql}"))
    assert titanic.verify(TITANIC, sql=f"{titanic.to_sql(key='PassengerId')} ORDER BY 2")


@pytest.mark.parametrize("sql", ["DROP TABLE data", "", "SELECT 1; DROP TABLE data", "SELECT * FROM data"])
def test_sql_that_is_not_a_scoring_query_is_refused(sql):
    with pytest.raises(RuleTreeError):
        verify(cut_at(1), sql=sql)


@on_engines()
def test_a_table_that_is_there_is_checked_and_left_alone(url):
    name = make_table(url, "SELECT 1 AS id, '0.5' AS v UNION ALL SELECT 2, 'NA' UNION ALL SELECT 3, '7'")
    found = verify(cut_at(1), db=url, stored=name)
    assert found.ok
    assert [check.rows for check in found.checks if check.table == name] == [3]
    with connect(url) as database:
        dialect = database.dialect.name
    sql = to_sql(cut_at(1), dialect, name, key="id")
    assert verify(cut_at(1), db=url, stored=name, sql=sql)
    assert verify(cut_at(1), db=url, stored=name, sql=sql.replace("<= 1", "<= 9")).mismatches == 1
    with connect(url) as database:
        assert len(database.query(f"SELECT * FROM {name}").rows) == 3
        with pytest.raises(RuleTreeError):
            database.query("SELECT * FROM ruletree_trial")


@on_engines("duckdb", "postgres", "mysql")
def test_32_bit_floats_are_fetched_whole(url):
    name = make_table(url, f"SELECT CAST(0.1 AS {'FLOAT' if url.startswith('mysql') else 'REAL'}) AS v")
    assert verify(cut_at(0.1), db=url, stored=name)


@on_engines("sqlite", "postgres", "mysql")
def test_a_temporary_table_hides_the_users_without_harming_it(url):
    name = make_table(url, "SELECT 5 AS v")
    with connect(url) as database:
        sql = to_sql(cut_at(1), database.dialect.name, name)
    assert ruletree.Model(cut_at(1)).verify(pd.DataFrame({"v": [0.5, 2.5]}), db=url, sql=sql)
    with connect(url) as database:
        assert database.query(f"SELECT * FROM {name}").rows == [(5,)]


@on_engines("sqlite", "postgres")
def test_a_deployed_view_is_checked_by_its_own_predictions(url, caplog):
    name = make_table(url, "SELECT 0 AS v, 0 AS prediction UNION ALL SELECT 5, 0")
    found = verify(cut_at(1), db=url, view=name)
    assert [
        (each.cells, each.expected, each.got) for check in found.checks for each in check.differences
    ] == [({"v": 5}, 1, 0)]
    assert verify(cut_at(1), db=url, sql=f"SELECT * FROM {name}").mismatches == 1
    assert verify(cut_at(1), db=url, stored=name)
    assert "--prediction-column" in caplog.text


@on_engines("postgres")
def test_reading_is_enough_to_check_a_table(url, caplog):
    name = make_table(url, "SELECT 5 AS v")
    assert verify(cut_at(1), db=f"{url}&options=-c default_transaction_read_only=on", stored=name)
    assert "not tried on generated rows" in caplog.text


@on_engines("sqlite")
def test_a_table_that_cannot_be_checked_is_refused(url):
    with pytest.raises(RuleTreeError, match="no column 'v'"):
        verify(cut_at(1), db=url, stored=make_table(url, "SELECT 5 AS w"))
    with pytest.raises(RuleTreeError, match="no rows"):
        verify(cut_at(1), db=url, stored=make_table(url, "SELECT 5 AS v WHERE 0"))
    with pytest.raises(RuleTreeError, match="--db"):
        verify(cut_at(1), stored="loans")


def test_a_column_of_lists_that_the_model_never_reads_does_not_stop_a_given_query():
    days = pd.read_csv(EXAMPLES / "tennis.csv")
    model = ruletree.fit(days, algorithm="id3")
    assert model.verify(days.assign(data=[[1, 2]] * len(days)), sql=model.to_sql())


def test_a_spelling_that_the_exports_cannot_read_is_told_once_and_apart_from_a_wrong_answer():
    days = pd.date_range("2024-01-13", periods=12)
    table = pd.DataFrame({"day": days, "late": days.day > 18})
    model = ruletree.fit(table)
    later = table.assign(day=days.strftime("%d/%m/%Y"))
    found = model.verify(later)
    assert failing(found) == ["sql", "python"] and "DIFFERS" not in str(found)
    assert str(found).count("STOPPED") == str(found).count("not a date") == 2
    edited = model.to_python() + "\n_right = predict\npredict = lambda row: not _right(row)\n"
    assert "DIFFERS" in str(wrong := model.verify(later, python=edited))
    assert "No answer differs" in str(found) and "No answer differs" not in str(wrong)
    findings = ruletree.audit(table, model=model, test=later).findings
    stops = [each for each in findings if each["code"] == "export-differs"]
    assert len(stops) == 2 and all("stops at text" in each["message"] for each in stops)
