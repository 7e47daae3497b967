"""Models and inputs that the tests of rules share."""

import numpy as np
from hypothesis import strategies as st

from ruletree.conditions import CategorySet
from ruletree.model.builder import TreeBuilder
from ruletree.schema import Column, Kind, Schema, Target
from tests.support.random_models import CLASSIFICATION, REGRESSION, every_input, random_rule_list, random_tree

INPUTS = every_input(CLASSIFICATION)
seeds = st.integers(0, 10_000)
schemas = st.sampled_from([CLASSIFICATION, REGRESSION])
trees = st.builds(random_tree, seeds, schemas)
models = trees | st.builds(random_rule_list, seeds, schemas, st.integers(1, 12))


def meets(conditions):
    held = [each.holds(INPUTS[CLASSIFICATION.positions[each.column]]) for each in conditions]
    return np.all([np.ones(INPUTS.shape[1], bool), *held], axis=0)


def mitchells_tree():
    outlook = Column("Outlook", Kind.TEXT, ("Overcast", "Rain", "Sunny"), fill=1.0)
    humidity = Column("Humidity", Kind.TEXT, ("High", "Normal"), fill=0.0)
    wind = Column("Wind", Kind.TEXT, ("Strong", "Weak"), fill=1.0)
    builder = TreeBuilder(Schema((outlook, humidity, wind), Target("Play", ("No", "Yes"))))
    no, yes = [1, 0], [0, 1]
    root = builder.add(None, None, yes)
    builder.add(root, CategorySet(outlook, frozenset([0])), yes, 4)
    for code, column in ((1, wind), (2, humidity)):
        test = builder.add(root, CategorySet(outlook, frozenset([code])), yes)
        builder.add(test, CategorySet(column, frozenset([0])), no, 2)
        builder.add(test, CategorySet(column, frozenset([1])), yes, 3)
    return builder.build()
