"""Breiman, Bagging Predictors (1996), over unpruned CART trees."""

from ruletree.learn.recipe import Recipe, Shape, Voting

RECIPE = Recipe(
    "bagging",
    criterion="gini",
    regression_criterion="mse",
    categories=Shape.TWO_SUBSETS,
    bins=255,
    min_leaf=0.0,
    spread_missing=False,  # in unpruned trees, shares of rows multiply without end
    voting=Voting.BAGGING,
    trees=100,
)
