import numpy as np
import pytest
from scipy import stats
from scipy.special import rel_entr
from sklearn import metrics

from ruletree.data.binning import Bins
from ruletree.model.rule_stats import RuleStats
from ruletree.reports.audit.evidence.calibration import Calibration
from ruletree.reports.statistics.differences import Association, ratio_interval, stability_index
from ruletree.reports.statistics.metrics import ClassScores, NumberScores, PredictionCounts, mean_intervals
from ruletree.reports.statistics.shares import Share
from ruletree.schema import Column, Kind

SEEDS = range(4)


def classified(seed, classes):
    """Rows of eight rules, two of which share their scores, and one of which has no rows."""
    rng = np.random.default_rng(seed)
    chances = rng.dirichlet(np.ones(classes), 8)
    chances[1] = chances[0]
    rule = rng.integers(7, size=400).astype(np.int32)
    actual = np.array([rng.choice(classes, p=(chances[each] + 0.2) / (1 + 0.2 * classes)) for each in rule])
    return (
        PredictionCounts(chances, chances.argmax(axis=1), RuleStats.count(rule, actual, 8, classes)),
        actual,
        chances[rule],
    )


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("seed", SEEDS)
def test_class_scores_equal_scikit_learns(seed, classes):
    counted, actual, chances = classified(seed, classes)
    scores, predicted = ClassScores.of(counted, 1), chances.argmax(axis=1)
    assert scores.confusion.tolist() == metrics.confusion_matrix(actual, predicted).tolist()
    assert scores.accuracy.value == pytest.approx(metrics.accuracy_score(actual, predicted))
    assert scores.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(actual, predicted))
    assert scores.brier == pytest.approx(metrics.brier_score_loss(actual, chances))
    precision, recall, *_ = metrics.precision_recall_fscore_support(actual, predicted, zero_division=np.nan)
    assert [scores.precision(each).value for each in range(classes)] == pytest.approx(precision, nan_ok=True)
    assert [scores.recall(each).value for each in range(classes)] == pytest.approx(recall)


@pytest.mark.parametrize("seed", SEEDS)
def test_roc_keeps_tied_scores_together(seed):
    counted, actual, chances = classified(seed, 2)
    roc, score = ClassScores.of(counted, 1).roc, chances[:, 1]
    assert roc.auc == pytest.approx(metrics.roc_auc_score(actual, score))
    assert roc.ks == pytest.approx(stats.ks_2samp(score[actual == 1], score[actual == 0]).statistic)
    expected = metrics.roc_curve(actual, score, drop_intermediate=False)[:2]
    drawn = set(zip(roc.false_positive_rates.round(9), roc.true_positive_rates.round(9), strict=True))
    assert drawn == set(zip(*np.round(expected, 9), strict=True))


def test_there_is_no_roc_with_one_class_among_the_rows():
    counted = PredictionCounts(np.array([[0.3, 0.7]]), np.array([1]), RuleStats(np.array([[0, 9]])))
    assert ClassScores.of(counted, 1).roc is None


@pytest.mark.parametrize("seed", SEEDS)
def test_regression_scores_equal_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    rule = np.r_[rng.integers(4, size=200), 4].astype(np.int32)  # one rule has one row, and one has none
    answers = 1e6 + rng.normal(size=6)
    actual, predicted = answers[rule] + rng.normal(0.2, 1, len(rule)), answers[rule]
    by_rule = RuleStats.count(rule, actual, 6, 0)
    scores = NumberScores.of(PredictionCounts(answers[:, None], np.zeros(6), by_rule), actual - predicted)
    assert scores.rmse == pytest.approx(metrics.root_mean_squared_error(actual, predicted))
    assert scores.mae == pytest.approx(metrics.mean_absolute_error(actual, predicted))
    assert scores.r2 == pytest.approx(metrics.r2_score(actual, predicted))
    squares = (actual - predicted) ** 2
    assert np.square(scores.rmse_interval) == pytest.approx(
        stats.norm.interval(0.95, squares.mean(), stats.sem(squares))
    )
    lows, highs = mean_intervals(by_rule)
    assert (lows[0], highs[0]) == pytest.approx(
        tuple(stats.ttest_1samp(actual[rule == 0], 0).confidence_interval()), abs=1e-6
    )
    assert np.isnan(lows[4:]).all()


@pytest.mark.parametrize(("hits", "rows"), [(0, 7), (7, 7), (81, 263)])
def test_a_share_has_the_wilson_interval(hits, rows):
    expected = stats.binomtest(hits, rows).proportion_ci(method="wilson")
    assert Share(hits, rows).interval == pytest.approx(tuple(expected), abs=1e-12)


def test_a_ratio_of_shares_has_scipys_interval():
    expected = stats.contingency.relative_risk(27, 122, 44, 487).confidence_interval()
    assert ratio_interval(Share(27, 122), Share(44, 487)) == pytest.approx(tuple(expected))


@pytest.mark.parametrize("seed", SEEDS)
def test_association_equals_scipys(seed):
    counts = np.random.default_rng(seed).integers(1, 60, (2 + seed, 3))
    found = Association.of(np.pad(counts, 1))
    assert found.cramers_v == pytest.approx(stats.contingency.association(counts))
    assert found.p_value == pytest.approx(stats.chi2_contingency(counts, correction=False).pvalue)


def test_psi_is_the_symmetric_divergence_with_half_a_row_in_an_empty_bin():
    before, after = np.array([50, 30, 20]) / 100, np.array([10, 30, 0.5]) / 40.5
    expected = (rel_entr(before, after) + rel_entr(after, before)).sum()
    assert stability_index(np.array([50, 30, 0, 20]), np.array([10, 30, 0, 0])) == pytest.approx(expected)


def test_calibration_by_band_equals_scikit_learns():
    from sklearn.calibration import calibration_curve

    rng = np.random.default_rng(0)
    chances = rng.dirichlet([1, 1], 400)
    actual = (rng.random(400) < chances[:, 1]).astype(int)
    counted = PredictionCounts(
        chances, chances.argmax(axis=1), RuleStats.count(np.arange(400), actual, 400, 2)
    )
    found = Calibration.of("held_out", counted, 1, by_band=True)
    observed, stated = calibration_curve(actual, chances[:, 1], n_bins=10, strategy="quantile")
    assert (found.observed / found.rows)[::-1] == pytest.approx(observed)
    assert found.stated[::-1] == pytest.approx(stated)
    assert found.mean_gap == pytest.approx(np.average(np.abs(observed - stated), weights=found.rows))


def test_numbers_are_cut_into_ranges_of_equal_frequency_with_missing_values_apart():
    values = np.r_[np.arange(100.0), np.nan]
    assert Bins.of(Column("x"), values, 4, 0).sizes(values).tolist() == [25, 25, 25, 25, 1]


def test_a_value_that_fills_most_of_a_column_does_not_swallow_the_rest():
    values = np.r_[np.arange(20.0), np.full(980, 99.0)]
    assert Bins.of(Column("x"), values, 4, 0).sizes(values).tolist() == [20, 980, 0]


def test_rare_categories_share_a_bin():
    values = np.array([0, 1, 1, 1, 2, 3, 3, np.nan])
    assert Bins.of(Column("c", Kind.TEXT, tuple("abcd")), values, 0, 2).sizes(values).tolist() == [3, 2, 2, 1]
