"""The audit's figures, recounted from its own files."""

import csv
import hashlib
import json
import sqlite3

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

import ruletree
from ruletree.model.serialization import model_file
from tests.reports.audit.tables import found, loans, prices
from tests.support.command import run
from tests.support.paths import EXAMPLES


@pytest.fixture(scope="module")
def titanic(tmp_path_factory):
    folder = tmp_path_factory.mktemp("titanic")
    run("audit", EXAMPLES / "titanic.csv", "--target", "Survived", "--protected", "Sex", "-o", folder)
    table = pd.read_csv(EXAMPLES / "titanic.csv")
    held = table.iloc[pd.read_csv(folder / "held_out_rows.csv").row - 1]
    return folder, json.loads((folder / "audit.json").read_text("utf-8")), table.drop(held.index), held


def test_a_stratified_quarter_is_held_out(titanic):
    *_, held = titanic
    assert len(held) == round(891 / 4)
    assert abs((held.Survived == "survived").sum() - 342 / 4) <= 1


def test_every_count_in_the_rule_table_equals_a_group_by_on_the_sql(titanic):
    folder, record, *parts = titanic
    query = run("export", folder / "model.json", "--to", "sql", "--rule-id").out
    listed = list(csv.DictReader((folder / "rules.csv").read_text("utf-8-sig").splitlines()))
    report = (folder / "report.md").read_text("utf-8")
    for name, prefix, rows in zip(("training", "held_out"), ("", "held_out_"), parts, strict=True):
        database = sqlite3.connect(":memory:")
        rows.to_sql("data", database)
        grouped = f"SELECT rule_id, COUNT(*), SUM(prediction = Survived) FROM ({query}) GROUP BY rule_id"
        counts = {rule: (covered, correct) for rule, covered, correct in database.execute(grouped)}
        for rule, line in zip(record["rules"], listed, strict=True):
            covered, correct = counts.get(rule["id"], (0, 0))
            assert (rule[name]["covered"], rule[name]["correct"]) == (covered, correct)
            assert (int(line[f"{prefix}covered"]), int(line[f"{prefix}correct"])) == (covered, correct)
            assert (
                f"| {rule['id']} | {rule['prediction']} | {covered} | {covered / len(rows):.1%} | {correct} |"
                in report
            )


def test_the_scores_are_those_of_the_shipped_model(titanic):
    folder, record, training, held = titanic
    model = ruletree.load(folder / "model.json")
    for name, rows in (("training", training), ("held_out", held)):
        scores, actual = record["performance"][name], rows.Survived == "survived"
        predicted, chance = model.predict(rows), model.predict_proba(rows)[:, 1]
        assert scores["model"]["confusion"] == metrics.confusion_matrix(rows.Survived, predicted).tolist()
        assert scores["model"]["auc"] == pytest.approx(metrics.roc_auc_score(actual, chance))
        assert scores["model"]["brier"] == pytest.approx(metrics.brier_score_loss(actual, chance))
        assert scores["baseline"]["accuracy"] == pytest.approx(1 - actual.mean())
        assert scores["one_split"]["accuracy"] == pytest.approx(((rows.Sex == "female") == actual).mean())
    by_rule = held.assign(actual=actual, chance=chance).groupby(model.explain(held).rule_id.to_numpy())
    gap = (by_rule.actual.sum() - by_rule.chance.sum()).abs().sum() / len(held)
    assert record["calibration"]["mean_gap"] == pytest.approx(gap)


def test_group_rates_and_proxies_equal_an_independent_count(titanic):
    folder, record, training, held = titanic
    predicted = pd.Series(ruletree.load(folder / "model.json").predict(held), held.index)
    for group in record["groups"][0]["groups"]:
        rows = held[held.Sex == group["name"]]
        matrix = metrics.confusion_matrix(rows.Survived, predicted[rows.index], normalize="true")
        assert group["rows"] == len(rows)
        assert group["favoured"]["value"] == pytest.approx((predicted[rows.index] == "survived").mean())
        assert (group["false_positives"]["value"], group["false_negatives"]["value"]) == pytest.approx(
            (matrix[0, 1], matrix[1, 0])
        )
    expected = stats.contingency.association(pd.crosstab(training.Pclass, training.Sex))
    assert record["groups"][0]["cramers_v"]["Pclass"] == pytest.approx(expected)


def test_psi_and_repeats_equal_an_independent_count(titanic):
    _, record, training, held = titanic
    before, after = (rows.Pclass.value_counts(normalize=True) for rows in (training, held))
    psi = {each["column"]: each["psi"] for each in record["psi"]}
    assert psi["Pclass"] == pytest.approx(((after - before) * np.log(after / before)).sum())
    compared = [name for name in held if name not in record["data"]["left_out"]]
    assert record["repeated_rows"]["count"] == len(held[compared].merge(training[compared].drop_duplicates()))


def test_no_name_or_ticket_reaches_any_file(titanic):
    folder, _, training, held = titanic
    table = pd.concat([training, held])
    secrets = {*table.Name.str[:12], *table.Ticket[table.Ticket.str.contains(" ")]}
    for path in folder.rglob("*.*"):
        text = path.read_bytes().decode("latin-1")
        assert not [secret for secret in secrets if secret in text], path


def test_the_fingerprints_are_those_of_the_files(titanic):
    folder, record, *_ = titanic
    files = {name: folder / name for name in ("model.json", "classifier.sql", "classifier.py")}
    assert record["fingerprints"] == {
        name: hashlib.sha256(path.read_bytes()).hexdigest() for name, path in files.items()
    }
    assert (
        record["data"]["sources"][0]["sha256"]
        == hashlib.sha256((EXAMPLES / "titanic.csv").read_bytes()).hexdigest()
    )


def test_the_printed_command_writes_the_same_files(titanic, tmp_path, monkeypatch):
    folder, record, *_ = titanic
    (tmp_path / "titanic.csv").write_bytes((EXAMPLES / "titanic.csv").read_bytes())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    run(*record["command"].split()[1:], "--jobs", 1)
    for path in folder.rglob("[!.]*.*"):
        again = (tmp_path / "out" / path.relative_to(folder)).read_bytes()
        assert again.replace(b"1970-01-02", record["date"].encode()) == path.read_bytes(), path


def test_a_later_audit_of_the_saved_model_finds_the_same_split(titanic):
    folder, record, *_ = titanic
    again = ruletree.audit(EXAMPLES / "titanic.csv", model=folder / "model.json").to_dict()
    assert again["performance"] == record["performance"]
    assert again["fingerprints"] == record["fingerprints"]


def test_no_choice_sees_the_held_out_rows(titanic):
    _, record, training, held = titanic
    altered = held.assign(
        Age=held.Age[::-1].to_numpy() * 2, Fare=np.nan, Embarked="Z", Sex="female", Pclass=1
    )
    result = ruletree.audit(pd.concat([training, altered]).sort_index(), "Survived")
    assert model_file.fingerprint(result.model.fitted) == record["fingerprints"]["model.json"]


def test_leaving_a_column_out_keeps_the_same_test(titanic):
    result = ruletree.audit(EXAMPLES / "titanic.csv", "Survived", algorithm="c45", ignore="Sex")
    assert result.files()["held_out_rows.csv"] == (titanic[0] / "held_out_rows.csv").read_text()


def test_regression_scores_equal_scikit_learns():
    training, test = prices(), prices(300, 1)
    result = ruletree.audit(training, test=test)
    scores = result.to_dict()["performance"]["held_out"]
    for name, predicted in (
        ("model", result.model.predict(test)),
        ("baseline", [training.price.mean()] * 300),
    ):
        assert scores[name]["rmse"] == pytest.approx(metrics.root_mean_squared_error(test.price, predicted))
        assert scores[name]["mae"] == pytest.approx(metrics.mean_absolute_error(test.price, predicted))
        assert scores[name]["r2"] == pytest.approx(metrics.r2_score(test.price, predicted))


def test_a_number_alone_scores_its_own_auc():
    table = loans()
    table["score"] = (table.default == "yes") * -1.5 + np.random.default_rng(1).normal(size=len(table))
    power = ruletree.audit(table, "default", algorithm="cart", holdout=0).to_dict()["single_column_power"][
        "score"
    ]
    assert power == pytest.approx(metrics.roc_auc_score(table.default == "yes", -table.score))


def test_a_model_audited_on_its_own_training_rows_has_no_independent_test():
    result = ruletree.audit(loans(), model=ruletree.fit(loans(), max_depth=3))
    assert found(result, "no-independent-test") == [("high", None)]


def test_a_model_audited_on_other_rows_is_compared_with_its_saved_counts():
    model, later = ruletree.fit(loans(), algorithm="cart"), loans(500, 1)
    result = ruletree.audit(later[[*model.columns, "default"]], model=model)
    assert found(result, "no-independent-test") == [("medium", None)]
    for part, rows in (("training", loans()), ("held_out", later)):
        expected = metrics.accuracy_score(rows.default, model.predict(rows))
        assert result.to_dict()["performance"][part]["model"]["accuracy"] == pytest.approx(expected)
    assert "not in the table" in result.report.to_markdown()


@pytest.mark.parametrize("with_training_rows", [True, False])
@pytest.mark.parametrize(
    "estimator", [DecisionTreeClassifier(max_depth=3), RandomForestClassifier(8, max_depth=4)]
)
def test_an_imported_model_is_audited_as_its_library_predicts(estimator, with_training_rows):
    training, test, inputs = loans(), loans(600, 1), ["income", "debt"]
    estimator.set_params(random_state=0).fit(training[inputs], training.default)
    tables = {"data": training, "test": test} if with_training_rows else {"data": test}
    result = ruletree.audit(model=estimator, protected="sex", favourable="no", **tables)
    record, files = result.to_dict(), result.files()
    scores = record["performance"]["held_out"]["model"]
    assert scores["accuracy"] == pytest.approx(estimator.score(test[inputs], test.default))
    assert scores["auc"] == pytest.approx(
        metrics.roc_auc_score(test.default, estimator.predict_proba(test[inputs])[:, 1])
    )
    assert (
        ("surrogate.json" in files)
        == isinstance(estimator, RandomForestClassifier)
        == bool(record["fidelity"])
    )
    if record["fidelity"] and with_training_rows:
        imitation = ruletree.Model(model_file.loads(files["surrogate.json"])).predict(test)
        assert record["fidelity"]["value"] == pytest.approx(
            np.mean(imitation == estimator.predict(test[inputs]))
        )
        stated = files["report.md"].partition("% of 600 held-out rows (the fidelity)")[0].split()[-1]
        assert float(stated) == pytest.approx(100 * record["fidelity"]["value"], abs=0.05)


def test_compact_rules_are_what_is_shipped_and_scored():
    test = loans(600, 1)
    result = ruletree.audit(
        loans(), test=test, algorithm="c45", prune="none", simplify="compact", max_rules=2
    )
    assert len(result.model.rules) <= 2
    expected = metrics.accuracy_score(test.default, result.model.predict(test))
    assert result.to_dict()["performance"]["held_out"]["model"]["accuracy"] == pytest.approx(expected)
    source = ruletree.fit(loans(), algorithm="c45", prune="none").predict(test)
    assert result.to_dict()["fidelity"]["value"] == pytest.approx(
        np.mean(source == result.model.predict(test))
    )


def test_the_finished_example_still_describes_its_own_model():
    folder = EXAMPLES / "titanic_audit"
    record = json.loads((folder / "audit.json").read_text("utf-8"))
    held = pd.read_csv(EXAMPLES / "titanic.csv").iloc[pd.read_csv(folder / "held_out_rows.csv").row - 1]
    accuracy = metrics.accuracy_score(held.Survived, ruletree.load(folder / "model.json").predict(held))
    assert record["performance"]["held_out"]["model"]["accuracy"] == pytest.approx(accuracy)
    assert f"{accuracy:.1%}" in (folder / "report.md").read_text("utf-8")
