"""Monitoring: its figures against pandas and scipy, its findings, its files and its refusals."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import ruletree
from ruletree.errors import RuleTreeError
from ruletree.reports.statistics.differences import ShareChange
from tests.reports.audit.tables import found, loans, prices, rare_defaults, status
from tests.support.command import refusal, run

TRAINING, FRESH = loans(3000), loans(2400, 1)
NEW = FRESH.drop(columns="default")
SOME = np.arange(len(NEW)) % 25 == 0
POLICY = """CASE WHEN income < 35 THEN 'decline' WHEN region = 'west' THEN 'refer' ELSE 'approve' END"""


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    """The path of a saved model, so that nothing but its file is at hand."""
    path = tmp_path_factory.mktemp("monitor") / "model.json"
    ruletree.fit(TRAINING, algorithm="cart", max_depth=2, simplify="none").save(path)
    return path


def raised(result):
    return {(each["code"], each["column"]) for each in result.findings if each["severity"] != "low"}


def psi(before, after):
    return stats.entropy(before, after) + stats.entropy(after, before)


def test_the_figures_equal_those_of_pandas_and_scipy(tree):
    later, model = NEW.assign(income=NEW.income - 4), ruletree.load(tree)
    record = ruletree.monitor(tree, later).to_dict()
    scores = [model.predict_proba(rows)[:, 1] for rows in (TRAINING, later)]
    assert record["score_psi"]["psi"] == pytest.approx(
        psi(*(np.unique(each, return_counts=True)[1] for each in scores))
    )
    assert (record["baseline"]["mean_score"], record["mean_score"]) == pytest.approx(
        [each.mean() for each in scores]
    )
    edges = np.quantile(TRAINING.income, np.arange(1, 10) / 10, method="inverted_cdf")
    counts = [np.bincount(np.searchsorted(edges, rows.income)) for rows in (TRAINING, later)]
    income = next(each for each in record["psi"] if each["column"] == "income")
    assert (income["psi"], income["p_value"]) == pytest.approx(
        (psi(*counts), stats.chi2_contingency(counts).pvalue)
    )
    assert [each["after"] for each in income["changes"]] == pytest.approx(list(counts[1] / len(later)))
    for rule, saved in zip(record["rules"], model.rules, strict=True):
        assert rule["baseline_hit_rate"] == pytest.approx(saved.support)
        assert rule["hit_rate"] == pytest.approx(np.mean(scores[1] == saved.score))
    assert record["performance"] is None


def test_two_shares_are_compared_by_the_conditional_binomial_test():
    expected = 2 * stats.binomtest(30, 40, 2 / 3, alternative="greater").pvalue
    assert ShareChange(0.01, 0.015, 1000, 2000).p_value == pytest.approx(expected)
    assert ShareChange(0.99, 0.985, 1000, 2000).p_value == pytest.approx(expected)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"algorithm": "cart", "prune": "none"},
        {"algorithm": "forest", "trees": 10},
        {"algorithm": "scorecard", "max_conditions": 3},
    ],
    ids=["default", "unpruned", "forest", "scorecard"],
)
def test_fresh_rows_raise_nothing_and_poorer_ones_do(options):
    training = rare_defaults(2000)
    model, fresh = ruletree.fit(training, **options), rare_defaults(2000, 1)
    for baseline in (None, training):
        assert not raised(ruletree.monitor(model, fresh, baseline))
    poorer = raised(ruletree.monitor(model, fresh.assign(income=fresh.income - 20).drop(columns="default")))
    assert ("drift", "income") in poorer and ("drift", "debt") not in poorer
    assert ("score-drift", None) in poorer or "prune" in options


@pytest.mark.parametrize(
    ("column", "value", "code", "words"),
    [
        ("income", 9999, "out-of-range", "9999"),
        ("region", "abroad", "unseen-category", "abroad"),
        ("income", None, "drift", "(missing) from 0.0% to 4.0%"),
    ],
)
@pytest.mark.parametrize("baseline", [None, TRAINING], ids=["saved", "table"])
def test_strange_values_are_found_in_their_own_column(tree, baseline, column, value, code, words):
    result = ruletree.monitor(tree, NEW.assign(**{column: NEW[column].mask(SOME, value)}), baseline)
    assert (code, column) in raised(result) and {each for _, each in raised(result)} == {column}
    assert words in str(result) and ("(missing)" in str(result)) == (value is None)


def test_more_missing_values_are_found_where_the_psi_stays_low():
    model = ruletree.fit(TRAINING.assign(income=TRAINING.income.mask(TRAINING.index % 25 == 0)), max_depth=2)
    assert not raised(ruletree.monitor(model, NEW.assign(income=NEW.income.mask(SOME))))
    result = ruletree.monitor(model, NEW.assign(income=NEW.income.mask(NEW.index % 10 == 0)))
    assert "income is missing in 10.0% of the new rows, against 4.0% of the training rows" in str(result)


def test_outcomes_add_performance_on_the_rows_that_have_them(tree):
    later, model = FRESH.assign(default=FRESH.default.mask(FRESH.index >= 1500)), ruletree.load(tree)
    record = ruletree.monitor(tree, later).to_dict()
    auc = metrics.roc_auc_score(FRESH.default[:1500], model.predict_proba(FRESH[:1500])[:, 1])
    assert (record["rows"], record["performance"]["rows"]) == (2400, 1500)
    assert record["performance"]["auc"] == pytest.approx(auc) and not record["findings"]
    shuffled = FRESH.assign(outcome=FRESH.default.sample(frac=1, random_state=0).to_numpy())
    codes = {code for code, _ in raised(ruletree.monitor(tree, shuffled, target="outcome"))}
    assert codes == {"no-better-than-baseline", "performance-drop"}
    assert (
        status(ruletree.monitor(tree, shuffled[:12], target="outcome"), "no-better-than-baseline") != "raised"
    )


def test_a_level_that_moves_is_found_unless_class_weights_put_it_there():
    model = ruletree.fit(
        rare_defaults(6000), algorithm="cart", max_depth=2, class_weight="balanced", prune="none"
    )
    assert not raised(ruletree.monitor(model, rare_defaults(3000, 1)))
    assert raised(ruletree.monitor(model, rare_defaults(3000, 1, odds=2.5))) == {("poor-calibration", None)}
    later, model = prices(600, 1), ruletree.fit(prices(), algorithm="cart")
    assert not raised(ruletree.monitor(model, later))
    assert "too low on average" in str(ruletree.monitor(model, later.assign(price=later.price + 6)))


def by_month(table):
    """The last of twelve months is poorer."""
    month = table.index % 12 + 1
    days = pd.to_datetime([f"2024-{each:02}-15" for each in month])
    return table.assign(day=days, income=table.income - 18 * (month == 12))


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y-%m", "%Y%m"])
def test_a_trend_finds_what_the_whole_table_hides(tree, spelling):
    later = by_month(NEW)
    assert not raised(ruletree.monitor(tree, later))
    result = ruletree.monitor(tree, later.assign(day=later.day.dt.strftime(spelling)), by="day")
    trend = result.to_dict()["trend"]
    assert [each["rows"] for each in trend] == [200] * 12 and trend[-1]["segment"] in ("2024-12", "202412")
    flagged = pd.Series(ruletree.load(tree).predict(later) == "yes").groupby(later.day).mean()
    assert [each["answer_shares"][1] for each in trend] == pytest.approx(list(flagged))
    assert ("drift", "income") in raised(result)
    assert all(each["message"].startswith(f"In {trend[-1]['segment']} alone") for each in result.findings)


def test_segments_that_differ_by_nature_raise_nothing(tree):
    result = ruletree.monitor(tree, FRESH, by="region")
    assert [each["segment"] for each in result.to_dict()["trend"]] == ["east", "north", "south", "west"]
    assert not result.findings and "trend-psi.svg" in result.report.pictures()


def test_written_rules_are_followed_by_their_hit_rates_and_event_rates():
    model = ruletree.from_rules(POLICY, data=TRAINING, target="default")
    result = ruletree.monitor(model, FRESH)
    rates = (FRESH.default == "yes").groupby(model.predict(FRESH)).mean()[["decline", "refer", "approve"]]
    assert [each["event_rate"] for each in result.to_dict()["rules"]] == pytest.approx(list(rates))
    assert not raised(result) and "Answered refer" in result.report.to_markdown()
    unlabelled = ruletree.from_rules(POLICY, data=TRAINING[["income", "region"]])
    for rules, options in (
        (model, {}),
        (unlabelled, {}),
        (ruletree.from_rules(POLICY), {"baseline": TRAINING}),
    ):
        result = ruletree.monitor(
            rules, FRESH.assign(region=FRESH.region.replace("west", "east")), target="default", **options
        )
        assert [each["rules"] for each in result.findings if each["rules"]] == [[2]]
        assert ("unseen-category", "region") not in raised(result) and result.report.to_markdown()


def test_a_new_category_is_told_from_one_that_the_rules_do_not_name(tmp_path):
    ruletree.from_rules(POLICY, data=TRAINING, target="default").save(path := tmp_path / "policy.json")
    result = ruletree.monitor(path, NEW.assign(region=NEW.region.mask(SOME, "abroad")))
    assert [(each["code"], each["value"]) for each in result.findings] == [("unseen-category", 0.04)]


def test_sampled_training_rows_are_weighed_back_to_the_population():
    table = rare_defaults(12_000)
    table = table[(table.default == 1) | (table.index % 10 == 0)].assign(w=lambda rows: 10 - 9 * rows.default)
    model = ruletree.fit(table, "default", weight="w", algorithm="cart", max_depth=2, prune="none")
    assert not raised(ruletree.monitor(model, rare_defaults(3000, 1)))


def test_an_edited_model_has_stale_figures(tree, tmp_path):
    (threshold,) = ruletree.load(tree).fitted.predictor.thresholds()["income"]
    (edited := tmp_path / "edited.json").write_text(tree.read_text().replace(repr(threshold), "45.0", 1))
    assert ("stale-figures", None) in raised(ruletree.monitor(edited, NEW, TRAINING))
    assert status(ruletree.monitor(tree, NEW, TRAINING), "stale-figures") == "not-raised"


def test_in_a_database_the_rules_are_counted_on_every_row(tree, tmp_path):
    later = FRESH.assign(income=FRESH.income - 10)
    later.to_parquet(path := tmp_path / "later.parquet")
    here = ruletree.monitor(tree, later)
    there = ruletree.monitor(tree, str(path), by="region", db="duckdb://", fetch_mb=0.2)
    assert there.to_dict()["sources"][0]["sampled_rows"] < 2400 and "random sample" in str(there)
    assert raised(there) == raised(here)
    for key in ("rules", "score_psi", "performance"):
        assert there.to_dict()[key] == here.to_dict()[key]


def test_the_command_writes_its_folder_and_then_fails(tree, tmp_path):
    by_month(FRESH).to_csv(path := tmp_path / "new.csv", index=False)
    run("monitor", tree, path, "--fail-on", "low")
    run(
        "monitor",
        tree,
        path,
        "--by",
        "day",
        "--lang",
        "zh",
        "--fail-on",
        "medium",
        "-o",
        out := tmp_path / "out",
        status=1,
    )
    record = json.loads((out / "monitor.json").read_text("utf-8"))
    assert record["findings"][0].keys() == ruletree.audit(TRAINING[:60], algorithm="cart").findings[0].keys()
    assert (
        "模型监控报告" in (out / "report.html").read_text("utf-8")
        and (out / "figures/trend-psi.svg").exists()
    )
    (out / "report.md").write_text("Mine")
    assert "report.md" in refusal("monitor", tree, path, "-o", out)


def test_what_cannot_be_monitored_is_refused(tree):
    for rows, options, words in [
        (NEW.drop(columns="income"), {}, "no column 'income'"),
        (NEW[:0], {}, "no rows"),
        (NEW, {"by": "regoin"}, "region"),
        (NEW.assign(customer_id=[f"C{at}" for at in NEW.index]), {"by": "customer_id"}, "an identifier"),
        (NEW, {"target": "income"}, "an input of the model"),
    ]:
        with pytest.raises(RuleTreeError, match=words):
            ruletree.monitor(tree, rows, **options)
    with pytest.raises(RuleTreeError, match="--baseline"):
        ruletree.monitor(ruletree.from_rules(POLICY), NEW)


def test_rules_that_move_against_a_monotone_column_are_a_high_finding():
    # Risk falls at 35, and rises again at 60.
    rules = ruletree.from_rules(
        "if income < 35 then yes; if income > 60 then yes; otherwise no", TRAINING, "default"
    )
    assert "not-monotone" not in [each["code"] for each in ruletree.monitor(rules, NEW).to_dict()["checks"]]
    result = ruletree.monitor(rules, NEW, monotone="income=down", ordered="default=no,yes")
    assert found(result, "not-monotone") == [("high", "income")]
    assert "Checked for monotonicity: income down." in result.report.to_markdown()
    sound = ruletree.from_rules("if income < 35 then yes; otherwise no", TRAINING, "default")
    assert status(ruletree.monitor(sound, NEW, monotone="income=down"), "not-monotone") == "not-raised"
    with pytest.raises(RuleTreeError, match="ordered serves only monotone"):
        ruletree.monitor(rules, NEW, ordered="default=no,yes")


def test_an_ensemble_is_tried_for_monotonicity_on_the_new_rows():
    forest = ruletree.fit(
        TRAINING[["income", "default"]], algorithm="bagging", trees=2, max_depth=1, positive="yes"
    )
    assert found(ruletree.monitor(forest, NEW, monotone="income=up"), "not-monotone") == [("high", "income")]
    assert status(ruletree.monitor(forest, NEW, monotone="income=down"), "not-monotone") == "not-raised"
