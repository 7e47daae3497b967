"""Breiman, Random Forests (2001): bagging in which each node draws the columns that it tries."""

from dataclasses import replace

from ruletree.learn.algorithms import bagging

RECIPE = replace(bagging.RECIPE, name="forest")
