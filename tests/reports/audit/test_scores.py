"""The figures of a score, with and without weights, against scikit-learn and scipy."""

import sqlite3

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.ensemble import GradientBoostingClassifier

import ruletree
from ruletree.reports.statistics.discrimination import roc_curve
from ruletree.reports.statistics.metrics import ClassScores
from ruletree.reports.statistics.shares import CellTotals
from tests.reports.audit.tables import RISK_INPUTS, prices, rare_defaults


@pytest.fixture(scope="module", params=[False, True], ids=["plain", "weighted"])
def boosted(request):
    """The record, and each part with its score and weight."""
    training, test = rare_defaults(4000), rare_defaults(2000, 1)
    booster = GradientBoostingClassifier(n_estimators=25, random_state=0)
    booster.fit(training[RISK_INPUTS], training.default)
    for seed, rows in enumerate((training, test)):
        rows["w"] = np.random.default_rng(seed).uniform(0.5, 4, len(rows)) if request.param else 1.0
    weight = {"weight": "w"} if request.param else {}
    record = ruletree.audit(training, "default", model=booster, test=test, cutoff=0.1, **weight).to_dict()
    return record, *(
        rows.assign(score=booster.predict_proba(rows[RISK_INPUTS])[:, 1]) for rows in (training, test)
    )


def test_the_key_figures_equal_scikit_learns(boosted):
    record, _, test = boosted
    found, given = record["performance"]["held_out"]["model"], {"sample_weight": test.w}
    flagged, (false, true, _) = test.score >= 0.1, metrics.roc_curve(test.default, test.score, **given)
    expected = {
        "rows": 2000,
        "auc": (auc := metrics.roc_auc_score(test.default, test.score, **given)),
        "gini": 2 * auc - 1,
        "ks": np.abs(true - false).max(),
        "average_precision": metrics.average_precision_score(test.default, test.score, **given),
        "brier": metrics.brier_score_loss(test.default, test.score, **given),
        "accuracy": metrics.accuracy_score(test.default, flagged, **given),
        "event_rate": np.average(test.default, weights=test.w),
        "flagged_share": np.average(flagged, weights=test.w),
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert found["precision"][1] == pytest.approx(metrics.precision_score(test.default, flagged, **given))
    assert found["recall"][1] == pytest.approx(metrics.recall_score(test.default, flagged, **given))
    assert found["confusion"] == metrics.confusion_matrix(test.default, flagged).tolist()


def test_gains_and_calibration_are_those_of_the_deciles(boosted):
    record, _, test = boosted
    test = test.assign(events=test.default * test.w, expected=test.score * test.w)
    assert len(record["gains"]) == 10
    for band, calibrated in zip(record["gains"], record["calibration"]["bands"], strict=True):
        inside = test[test.score.between(band["lowest_score"] - 1e-9, band["highest_score"] + 1e-9)]
        above, rate = test[test.score >= band["lowest_score"] - 1e-9], inside.events.sum() / inside.w.sum()
        assert band["share_of_rows"] == pytest.approx(above.w.sum() / test.w.sum())
        assert band["share_of_rows"] == pytest.approx(band["band"] / 10, abs=0.03)
        assert band["share_of_events"] == pytest.approx(above.events.sum() / test.events.sum())
        assert (band["event_rate"]["rows"], band["event_rate"]["value"]) == pytest.approx((len(inside), rate))
        assert band["lift"] == pytest.approx(rate * test.w.sum() / test.events.sum())
        assert calibrated["expected"] == pytest.approx(inside.expected.sum() / inside.w.sum())
    ratio = test.events.sum() / test.expected.sum()
    assert record["calibration"]["observed_over_expected"] == pytest.approx(ratio)


def test_the_score_psi_is_over_the_training_deciles(boosted):
    record, training, test = boosted
    edges = np.quantile(training.score, np.arange(1, 10) / 10, weights=training.w, method="inverted_cdf")
    before, after = (np.bincount(np.searchsorted(edges, rows.score), rows.w) for rows in (training, test))
    psi = stats.entropy(before, after) + stats.entropy(after, before)
    assert record["score_psi"]["psi"] == pytest.approx(psi)


def test_information_value_is_the_divergence_between_the_classes(boosted):
    record, training, _ = boosted
    table = pd.crosstab(pd.qcut(training.debt, 10), training.default, training.w, aggfunc="sum")
    found = record["information"]["debt"]
    divergence = stats.entropy(table[0], table[1]) + stats.entropy(table[1], table[0])
    assert found["information_value"] == pytest.approx(divergence)
    rates = [each["event_rate"]["value"] for each in found["ranges"]]
    assert rates == pytest.approx(list(table[1] / table.sum(axis=1)))


def test_importance_is_by_auc_and_so_is_not_zero_for_a_rare_class(boosted):
    losses = boosted[0]["importance"]
    assert boosted[0]["importance_measure"] == "auc"
    assert min(losses["income"], losses["debt"]) > 0.03 > abs(losses["age"])


def test_the_auc_has_delongs_error_and_mann_whitneys_test():
    rng = np.random.default_rng(0)
    is_event = rng.random(300) < 0.2
    scores = (rng.normal(size=300) + 0.4 * is_event).round(1)
    roc, events, others = roc_curve(scores, is_event, ~is_event), scores[is_event], scores[~is_event]
    wins = (np.sign(events[:, None] - others) + 1) / 2
    assert roc.auc_error == pytest.approx(
        np.hypot(stats.sem(wins.mean(axis=1)), stats.sem(wins.mean(axis=0)))
    )
    test = stats.mannwhitneyu(events, others, use_continuity=False, alternative="greater")
    assert roc.p_value == pytest.approx(test.pvalue, rel=0.03)


def test_labels_are_compared_with_the_baseline_by_mcnemars_test():
    rng = np.random.default_rng(0)
    actual = rng.choice(3, 200, p=[0.5, 0.3, 0.2])
    predicted = np.where(rng.random(200) < 0.35, actual, rng.choice(3, 200))
    wins, losses = ((predicted == actual) & (actual != 0)).sum(), ((predicted != 0) & (actual == 0)).sum()
    scores = ClassScores(CellTotals.count(predicted, actual, (3, 3), None), 0.0, None)
    assert scores.p_against(0) == pytest.approx(
        stats.binomtest(wins, wins + losses, alternative="greater").pvalue
    )


def sampled_goods(seed):
    table = rare_defaults(20_000, seed).assign(sex=lambda rows: np.where(rows.index % 3, "m", "f"))
    table = table[(table.default == 1) | (table.index % 10 == 0)]
    return table.assign(w=np.where(table.default, 1.0, 10.0))


@pytest.mark.parametrize("in_database", [False, True])
def test_with_goods_sampled_the_figures_are_those_of_the_population(tmp_path, in_database):
    training, test = sampled_goods(0), sampled_goods(1)
    given = {"data": training, "test": test}
    if in_database:
        for name, rows in given.items():
            rows.to_parquet(tmp_path / f"{name}.parquet", index=False)
        given = {name: str(tmp_path / f"{name}.parquet") for name in given} | {
            "db": "duckdb://",
            "fetch_mb": 0.05,
        }
    options = {"algorithm": "cart", "max_depth": 2, "prune": "none", "simplify": "none", "cutoff": 0.1}
    result = ruletree.audit(target="default", weight="w", protected="sex", favourable=0, **given, **options)
    record, predicted = result.to_dict(), result.model.predict(test)
    precision = metrics.precision_score(test.default, predicted, sample_weight=test.w)
    assert precision < 0.5 * metrics.precision_score(test.default, predicted)
    assert record["performance"]["held_out"]["model"]["precision"][1] == pytest.approx(precision)
    assert f"{precision:.1%} of those flagged" in str(result)
    assert "weighted by w" in str(result)
    if not in_database:
        women = (test.sex == "f").to_numpy()
        favoured = np.average(predicted[women] == 0, weights=test.w[women])
        assert record["groups"][0]["groups"][0]["favoured"]["value"] == pytest.approx(favoured)


def test_a_weighted_regression_reports_its_error_and_bias():
    training, test = (rows.assign(w=1 + rows.debt) for rows in (prices(), prices(300, 1)))
    result = ruletree.audit(training, "price", test=test, weight="w", algorithm="cart")
    found, predicted = result.to_dict()["performance"]["held_out"]["model"], result.model.predict(test)
    peers = {
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    for name, peer in peers.items():
        assert found[name] == pytest.approx(peer(test.price, predicted, sample_weight=test.w))
    assert found["bias"] == pytest.approx(np.average(predicted - test.price, weights=test.w))


def test_the_exports_return_the_score_and_the_cost_of_simplifying_is_stated():
    training, test = rare_defaults(4000), rare_defaults(2000, 1)
    options = {"algorithm": "cart", "max_depth": 3, "prune": "none", "min_leaf": 100}
    result = ruletree.audit(training, test=test, **options)
    files, scores = result._deployed, result.model.predict_proba(test)[:, 1]
    test.to_sql("data", database := sqlite3.connect(":memory:"))
    assert list(pd.read_sql(files["classifier.sql"], database).probability_1) == pytest.approx(scores)
    exec(files["classifier.py"], module := {"__name__": "classifier"})
    assert [module["predict_proba"](row)[1] for row in test.to_dict("records")] == pytest.approx(scores)
    before = metrics.roc_auc_score(test.default, ruletree.fit(training, **options).predict_proba(test)[:, 1])
    after = metrics.roc_auc_score(test.default, scores)
    assert f"cost {before - after:.3f} of held-out AUC, from {before:.3f} to {after:.3f}" in str(result)
