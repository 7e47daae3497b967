"""Quinlan's C5.0, with the defaults of R's C50: C4.5 with subsets of categories and a second pruning."""

from dataclasses import replace

from ruletree.learn.algorithms import c45
from ruletree.learn.recipe import Shape, Voting

RECIPE = replace(
    c45.RECIPE,
    name="c50",
    categories=Shape.MERGED,
    ranges=Shape.MERGED_NEIGHBOURS,
    penalise_by_spacing=True,
    average_fades=True,
    prune_globally=True,
    voting=Voting.CONFIDENCE_BOOSTING,
)
