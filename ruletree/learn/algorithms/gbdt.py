"""Friedman, Greedy Function Approximation: A Gradient Boosting Machine (2001)."""

from ruletree.learn.recipe import Recipe, Shape, Voting

RECIPE = Recipe(
    "gbdt",
    criterion="mse",  # of the residuals, whatever the target
    regression_criterion="mse",
    categories=Shape.TWO_SUBSETS,
    bins=255,
    max_depth=3,
    min_leaf=0.0,
    spread_missing=False,
    voting=Voting.GRADIENT_BOOSTING,
    trees=100,
    learning_rate=0.1,
    ridge=1.0,  # or one row of a rare class, alone in its leaf, would move its score without bound
)
