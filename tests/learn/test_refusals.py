"""An option that does not apply is refused with the reason."""

import pytest

import ruletree
from ruletree import RuleTreeError
from tests.support.paths import EXAMPLES


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"trees": 5}, "c45 grows one tree.*'c50', 'bagging', 'forest', 'adaboost' or 'gbdt'"),
        ({"algorithm": "auto", "trees": 5}, "auto picks a single tree"),
        ({"algorithm": "auto", "columns_per_node": 2}, "None of the algorithms"),
        ({"algorithm": "bagging", "columns_per_node": 2}, "tries every column"),
        ({"algorithm": "forest", "columns_per_node": 5}, "from 1 to 4"),
        ({"algorithm": "forest", "columns_per_node": "half"}, "'sqrt', 'log2'"),
        ({"algorithm": "forest", "trees": 10**6}, "the limit is"),
        ({"algorithm": "forest", "costs": "No:Yes=2"}, "most votes"),
        ({"algorithm": "forest", "validation": 0.3}, "validation rows"),
        ({"algorithm": "c50", "trees": 3, "prune": "post"}, "validation rows"),
        ({"algorithm": "c50", "criterion": "gini"}, "in bits"),
        ({"algorithm": "chaid", "criterion": "entropy"}, "p-values"),
        ({"algorithm": "cart", "subsets": True}, "its own way"),
        ({"algorithm": "cart", "pruning_confidence": 0.1}, "Set prune to 'error'"),
        ({"winnow": True}, "does not winnow"),
        ({"significance": 0.1}, "no significance tests"),
        ({"validation": 0.3}, "would not use validation rows"),
        ({"criterion": "mse"}, "is for a number"),
        ({"bins": 3}, "no column that is learned from holds any"),
    ],
)
def test_for_classes(options, reason):
    with pytest.raises(RuleTreeError, match=reason):
        ruletree.fit(EXAMPLES / "tennis.csv", **options)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"algorithm": "adaboost"}, "predicts classes.*'cart', 'chaid', 'bagging', 'forest' or 'gbdt'"),
        ({"prune": "error"}, "counts classes"),
        ({"prune": "mdl"}, "counts classes"),
        ({"criterion": "gini"}, "is for classes"),
        ({"class_weight": "balanced"}, "is for classes"),
        ({"costs": "1:2=3"}, "is for classes"),
    ],
)
def test_for_a_number(options, reason):
    with pytest.raises(RuleTreeError, match=reason):
        ruletree.fit(EXAMPLES / "regression.csv", **options)


def test_a_lower_pruning_confidence_prunes_more():
    low, high = (ruletree.fit(EXAMPLES / "titanic.csv", pruning_confidence=each) for each in (0.01, 0.5))
    assert len(low.rules) < len(high.rules)
