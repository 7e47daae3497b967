"""Compact rules, `derive`, `verify` and `audit`, with the rows in an engine."""

import pytest

import ruletree
from ruletree.verification import database
from tests.support.command import run
from tests.support.databases import LEARNING_ENGINES, loans, stored
from tests.support.engines import on_engines
from tests.support.paths import EXAMPLES


def test_compact_rules_come_from_a_sample_and_count_every_row(parquet):
    frame = loans()
    result = run(
        "fit",
        parquet(frame),
        "--db",
        "duckdb://",
        "--fetch-mb",
        "0.2",
        "--simplify",
        "compact",
        "--algorithm",
        "auto",
        "--max-depth",
        "4",
    )
    assert "Compact rules are learned from a sample of" in result.err and "on a sample of" in result.err
    model = ruletree.fit(parquet(frame), db="duckdb://", fetch_mb=0.2, simplify="compact", max_depth=4)
    decided = model.explain(frame).rule_id.value_counts()
    assert {rule.id: rule.covered for rule in model.rules if rule.covered} == decided.to_dict()


def test_derive_gives_the_books_gains():
    nodes = ruletree.derive(EXAMPLES / "tennis.csv", db="duckdb://", fetch_mb=0).to_dict()["nodes"]
    # Mitchell, Machine Learning (1997), section 3.4.2.
    assert [each["gain"] for each in nodes[0]["candidates"]] == pytest.approx(
        [0.246, 0.029, 0.151, 0.048], abs=0.001
    )


def test_derive_has_every_candidate_right_from_ranges(parquet, in_ranges, monkeypatch):
    monkeypatch.setattr("ruletree.database.training.search._VALUES_IN_A_TRACE", 20)
    frame, options = loans(), {"algorithm": "c45", "textbook": False, "max_depth": 2}
    found = ruletree.derive(parquet(frame), db="duckdb://", fetch_mb=0, **options)
    expected = ruletree.derive(frame, **options)
    for node, other in zip(found.to_dict()["nodes"], expected.to_dict()["nodes"], strict=True):
        assert node["chosen"] == other["chosen"]
        for candidate, wanted in zip(node["candidates"], other["candidates"], strict=True):
            for key in ("column", "threshold", "gain", "split_info", "gain_ratio"):
                assert candidate[key] == pytest.approx(wanted[key])


@on_engines(*LEARNING_ENGINES)
def test_verify_counts_in_the_engine(url):
    frame = loans(500)
    with stored(url, frame.drop(columns="risk")) as name:
        found = ruletree.fit(frame).verify(name, db=url)
    assert found.ok and (found.checks[-1].table, found.checks[-1].rows) == (name, 500)


def test_verify_finds_the_rows_of_a_wrong_export(tmp_path, monkeypatch):
    frame = loans(500)[["income", "risk"]]
    frame.to_parquet(tmp_path / "a.parquet")
    model, to_sql = ruletree.fit(frame, max_depth=1), database.single_query
    monkeypatch.setattr(
        database,
        "single_query",
        lambda *given, **named: to_sql(*given, **named).replace("'grade 0'", "'other'"),
    )
    found = model.verify(f"{tmp_path}/*.parquet", db="duckdb://")
    assert found.checks[-1].mismatches == (model.predict(frame) == "grade 0").sum() > 0


def test_an_audit_counts_all_the_rows_and_says_what_is_sampled(parquet, tmp_path):
    frame, test = loans(), loans(1500, seed=4)
    common = (parquet(frame), "--db", "duckdb://", "--fetch-mb", "0.2", "--protected", "insured")
    run(
        "audit",
        *common,
        *("--favourable", "grade 0", "--test", parquet(test, "test")),
        "--max-depth",
        "3",
        "--algorithm",
        "c45",
        "-o",
        tmp_path / "out",
    )
    model = ruletree.load(tmp_path / "out" / "model.json")
    assert str(model.rules) == str(ruletree.fit(frame, max_depth=3, simplify="exact").rules)
    report = (tmp_path / "out" / "report.md").read_text(encoding="utf-8")
    assert f"{(model.predict(test) == test.risk).mean():.1%}" in report and "1,500 held-out rows" in report
    assert "random sample of" in report and str(tmp_path) not in report


@pytest.mark.parametrize("classes", [2, 0])
def test_a_later_audit_finds_the_same_split_by_hash(tmp_path, classes):
    loans(2000, classes=classes).to_csv(path := tmp_path / "loans.csv", index=False)
    first = ruletree.audit(path, db="duckdb://", fetch_mb=0.1, algorithm="cart", prune="none", max_depth=2)
    again = ruletree.audit(path, db="duckdb://", model=first.model)
    assert 1400 < sum(rule.covered for rule in first.model.rules) < 1600
    held_out = [
        line[:45]
        for each in (first, again)
        for line in str(each).splitlines()
        if "held-out rows" in line[:30]
    ]
    assert held_out[0] == held_out[1]


@on_engines("postgres")
def test_a_table_within_the_budget_is_audited_as_in_memory(url):
    frame = loans(600)
    with stored(url, frame) as name:
        assert str(ruletree.audit(name, db=url, algorithm="c45")) == str(
            ruletree.audit(frame, algorithm="c45")
        )


def test_a_huge_tree_is_saved_but_not_printed(tmp_path, monkeypatch):
    monkeypatch.setattr("ruletree.cli.commands.fit._MOST_PRINTED_RULES", 4)
    result = run("fit", EXAMPLES / "tennis.csv", "-o", tmp_path / "model.json")
    assert "5 rules are too many to print" in result.err and " then " not in result.out
    assert len(ruletree.load(tmp_path / "model.json").rules) == 5
