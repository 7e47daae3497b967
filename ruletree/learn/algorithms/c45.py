"""Quinlan, C4.5: Programs for Machine Learning (1993), in release 8's form, with the constants of J48."""

from ruletree.learn.recipe import Recipe, Shape, Threshold

RECIPE = Recipe(
    "c45",
    criterion="gain-ratio",
    categories=Shape.PER_VALUE,
    ranges=Shape.PER_VALUE,
    threshold=Threshold.DATA_VALUE,
    min_leaf=2.0,
    side_share=0.1,
    needs_gain=True,
    penalise_thresholds=True,
    average_slack=0.001,
    many_values=0.3,
    missing_in_split_info=True,
    prune="error",
)
