"""Kass, An Exploratory Technique for Investigating Large Quantities of Categorical Data (1980)."""

from ruletree.learn.recipe import Recipe, Shape

RECIPE = Recipe(
    "chaid",
    criterion="chi2",
    regression_criterion="mse",
    categories=Shape.MERGED,
    bins=10,
    ranges=Shape.MERGED_NEIGHBOURS,
    significance=0.05,
    min_leaf=5.0,
    spread_missing=False,
)
