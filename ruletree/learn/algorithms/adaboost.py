"""Freund and Schapire's AdaBoost (1997), for any number of classes as SAMME (Zhu et al. 2009)."""

from ruletree.learn.recipe import Recipe, Shape, Voting

RECIPE = Recipe(
    "adaboost",
    criterion="gini",
    categories=Shape.TWO_SUBSETS,
    bins=255,
    max_depth=2,  # and log2 of the number of classes
    min_leaf=0.0,
    spread_missing=False,
    voting=Voting.ADABOOST,
    trees=100,
)
