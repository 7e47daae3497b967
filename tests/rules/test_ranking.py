"""The objective "ranking": when it is the default, and that each step keeps the order of risks."""

import sqlite3
from functools import cache

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import expit, logit
from sklearn.metrics import f1_score, precision_recall_curve, roc_auc_score

import ruletree
from ruletree import RuleTreeError
from ruletree.learn.shrinkage import shrunk_rates


def true_risk(table):
    """No segment reaches 50%, so the most accurate model is "always no"."""
    return np.select([table.late >= 8, table.town == "a", table.debt > 0.7], [0.35, 0.15, 0.06], 0.005)


def claims(rows=3000, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "late": rng.binomial(20, 0.23, rows),
            "town": rng.choice(list("abcdefgh"), rows),
            "debt": rng.uniform(0, 1, rows).round(2),
            "luck": rng.normal(size=rows).round(2),
        }
    )
    return table.assign(claim=np.where(rng.random(rows) < true_risk(table), "yes", "no"))


TABLE, FRESH = claims(), claims(20_000, seed=1)
NUMBERS = ["late", "debt", "luck"]
BEST_AUC = roc_auc_score(FRESH.claim == "yes", true_risk(FRESH))


def scores(model, table=FRESH):
    return model.predict_proba(table)[:, 1]


def area(model, table=FRESH):
    return roc_auc_score(table.claim == "yes", scores(model, table))


@cache
def default_model():
    return ruletree.fit(TABLE)


@cache
def booster():
    untrained = lightgbm.LGBMClassifier(n_estimators=20, num_leaves=4, n_jobs=1, verbose=-1)
    return untrained.fit(TABLE[NUMBERS], TABLE.claim)


def test_the_default_for_a_rare_class_is_a_short_list_that_ranks_nearly_as_well_as_the_truth():
    model = default_model()
    returned = [rule.distribution[1] for rule in model.rules]
    assert model.positive == "yes" and model.size.rules <= 10
    assert returned == sorted(returned, reverse=True)
    assert area(model) > BEST_AUC - 0.015
    assert scores(model).mean() == pytest.approx(true_risk(FRESH).mean(), rel=0.15)


def test_its_cutoff_has_the_best_f1_and_is_stated_and_exported():
    model, truth = default_model(), TABLE.claim == "yes"
    precision, recall, _ = precision_recall_curve(truth, scores(model, TABLE))
    best = np.max(2 * precision * recall / (precision + recall))
    assert f1_score(truth, model.predict(TABLE) == "yes") == pytest.approx(best)
    assert f"the cut-off, {model.cutoff}, which has the best F1" in str(model.rules)
    TABLE.to_sql("data", database := sqlite3.connect(":memory:"), index=False)
    flagged = pd.read_sql(model.to_sql(), database)["prediction"] == "yes"
    assert (flagged == (scores(model, TABLE) >= model.cutoff)).all()


@pytest.mark.parametrize(
    "options",
    [
        {"algorithm": "c45"},
        {"prune": "error"},
        {"class_weight": "balanced"},
        {"costs": "yes:no=2"},
        {"textbook": True, "max_depth": 2},
        {"objective": "accuracy"},
    ],
)
def test_a_named_method_keeps_accuracy(options):
    assert ruletree.fit(TABLE.head(600), **options).cutoff is None


@pytest.mark.parametrize(("events", "ranks"), [(29, True), (30, False)])
def test_rare_means_under_fifteen_percent(events, ranks):
    table = pd.DataFrame({"x": range(200), "y": np.arange(200) < events})
    assert (ruletree.fit(table).cutoff is not None) == ranks


def test_estimators_and_derivations_keep_accuracy():
    table = TABLE.head(600)
    estimator = ruletree.RuleTreeClassifier().fit(table.iloc[:, :-1], table.claim)
    assert (
        estimator.predict(FRESH.iloc[:, :-1]) == ruletree.fit(table, objective="accuracy").predict(FRESH)
    ).all()
    assert ruletree.derive(table[["town", "claim"]], textbook=False).model.cutoff is None


@pytest.mark.parametrize("algorithm", ["c45", "cart", "chaid"])
def test_a_tree_that_ranks_keeps_segments_that_share_a_label(algorithm):
    assert area(ruletree.fit(TABLE, algorithm=algorithm, objective="ranking")) > BEST_AUC - 0.04


@pytest.mark.parametrize("level", ["exact", "unordered"])
def test_exact_rules_keep_every_probability(level):
    tree = ruletree.fit(TABLE, algorithm="cart", objective="ranking")
    rules = tree.simplify(level, TABLE)
    assert (scores(rules) == scores(tree)).all() and (rules.predict(FRESH) == tree.predict(FRESH)).all()
    assert rules.size.conditions < tree.size.conditions


def test_under_accuracy_the_lost_auc_is_stated():
    tree = ruletree.fit(TABLE, algorithm="cart", prune="none", max_depth=2)
    rules = tree.simplify("exact", TABLE)
    assert rules.simplification["auc_before"] == pytest.approx(area(tree, TABLE))
    assert rules.simplification["auc"] == pytest.approx(area(rules, TABLE))
    assert "the AUC is 0.5 " in str(rules.rules)


@pytest.mark.parametrize("way", ["import", "surrogate"])
@pytest.mark.parametrize("columns", [NUMBERS, [*NUMBERS, "claim"]])
def test_the_imitation_of_a_booster_that_never_says_yes_keeps_its_scores(way, columns):
    theirs = booster().predict_proba(FRESH[NUMBERS])[:, 1]
    assert set(booster().predict(TABLE[NUMBERS])) == {"no"}
    if way == "import":
        rules = ruletree.from_model(booster(), TABLE, "claim").simplify("compact", TABLE[columns])
    else:
        rules = ruletree.surrogate(booster(), TABLE[columns], "claim" if "claim" in columns else None)
    explained = 1 - np.mean((scores(rules) - theirs) ** 2) / theirs.var()
    assert explained > 0.95 and (rules.predict(FRESH) == "yes").any()
    assert rules.simplification["score_fidelity"] == pytest.approx(explained, abs=0.03)


def test_the_imitation_of_a_model_that_does_say_yes_keeps_its_answers():
    class Policy:
        classes_ = np.array(["no", "yes"])

        def predict_proba(self, rows):
            risk = np.select([rows.late >= 8, rows.debt > 0.9], [0.6, 0.4], 0.01)
            return np.column_stack([1 - risk, risk])

        def predict(self, rows):
            return self.classes_[self.predict_proba(rows).argmax(axis=1)]

    rules = ruletree.surrogate(Policy(), TABLE[NUMBERS])
    assert (rules.predict(FRESH) == Policy().predict(FRESH)).all()
    assert scores(rules) == pytest.approx(Policy().predict_proba(FRESH)[:, 1])


def test_a_surrogate_with_a_cutoff_is_compared_with_the_models_scores_there():
    rules = ruletree.surrogate(booster(), TABLE[NUMBERS], cutoff=0.2, test=FRESH)
    theirs = booster().predict_proba(FRESH[NUMBERS])[:, 1] >= 0.2
    assert rules.simplification["fidelity"] == np.mean((rules.predict(FRESH) == "yes") == theirs) > 0.98
    with pytest.raises(RuleTreeError, match="no `predict_proba`"):
        ruletree.surrogate(lambda rows: rows.late > 7, TABLE[NUMBERS], cutoff=0.2)


def test_a_frontier_of_ranking_rules_is_in_log_loss():
    table = TABLE.head(1000)
    loss = ruletree.fit(table).frontier(table).to_frame()["log_loss"]
    rate, risk = np.mean(table.claim == "yes"), true_risk(table)
    unaided = -(rate * np.log(rate) + (1 - rate) * np.log(1 - rate))
    assert -np.log(np.where(table.claim == "yes", risk, 1 - risk)).mean() - 0.01 < loss.min() < unaided - 0.02


def test_auto_ranks_a_rare_class():
    assert area(ruletree.fit(TABLE.head(1000), algorithm="auto")) > BEST_AUC - 0.05


def test_auto_tries_compact_rules_for_a_number():
    """A tree must repeat the second test under each branch of the first."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(0, 10, (600, 6)), columns=list("abcdef"))
    cases = [(table.a > 4) & (table.b > 4), (table.c > 4) & (table.d > 4), (table.e > 4) & (table.f > 4)]
    table["price"] = np.select(cases, [30, 20, 10], 0) + rng.normal(size=600)
    assert ruletree.fit(table, algorithm="auto").size.conditions == 6


@pytest.mark.parametrize("options", [{}, {"algorithm": "cart", "objective": "ranking"}])
def test_ranking_in_a_database_counts_every_row(options, tmp_path):
    FRESH.to_csv(path := tmp_path / "claims.csv", index=False)
    model = ruletree.fit(str(path), db="duckdb://", fetch_mb=0.4, **options)
    assert area(model, TABLE) > roc_auc_score(TABLE.claim == "yes", true_risk(TABLE)) - 0.02
    assert sum(rule.covered for rule in model.rules) == len(FRESH)
    assert sum(rule.correct for rule in model.rules) == np.sum(model.predict(FRESH) == FRESH.claim)


@pytest.mark.parametrize(("events", "total"), [(0, 5), (3, 10), (400, 400)])
def test_a_shrunk_rate_is_the_posterior_mode(events, total):
    def penalised(odds):
        return total * np.logaddexp(0, odds) - events * odds + (odds - logit(0.05)) ** 2 / (2 * 0.5)

    found = shrunk_rates(np.array([events]), np.array([total]), np.array([0.05]), 0.5)
    assert found[0] == pytest.approx(expit(minimize_scalar(penalised).x), rel=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"class_weight": "balanced"}, "plain probabilities"), ({"prune": "error"}, "counts mistakes")],
)
def test_options_that_count_mistakes_are_refused(options, message):
    with pytest.raises(RuleTreeError, match=message):
        ruletree.fit(TABLE, objective="ranking", **options)
