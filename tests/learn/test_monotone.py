import pytest

import ruletree
from ruletree.conditions import CategorySet, Interval
from ruletree.learn.monotone import monotone_directions, required_signs
from ruletree.options import Options
from ruletree.schema import Column, Kind, Schema, Target
from tests.support.paths import EXAMPLES

DEBT = Column("debt")
GRADE = Column("grade", Kind.TEXT, ("A", "B", "C"), is_ordinal=True)
SCHEMA = Schema((DEBT, GRADE, Column("town", Kind.TEXT, ("x", "y"))), Target("bad", (0, 1)))


@pytest.mark.parametrize(
    "given",
    [
        {"dti": "up", "a,b": "down"},
        {"dti": 1, "a,b": -1},
        "dti=up,a,b=down",
        " dti = UP ， a,b=Down; ",
        ["dti=up", "a,b=down"],
    ],
)
def test_every_spelling_of_the_option_means_the_same(given):
    assert Options(monotone=given).monotone == {"dti": "up", "a,b": "down"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("debt", "needs 'up' or 'down' for 'debt'"),
        ("debt=up,debt=down", "contradict"),
        ("debt=up,Debt=down", "contradict"),
        ("dept=up", "'debt'"),
        ("town=up", "no order"),
    ],
)
def test_a_constraint_that_cannot_hold_is_refused(given, message):
    with pytest.raises(ruletree.RuleTreeError, match=message):
        monotone_directions(SCHEMA, Options(monotone=given))


def test_a_bound_fixes_the_sign_of_what_its_rows_gain():
    directions = monotone_directions(SCHEMA, Options(monotone="debt=up,grade=down"))
    assert required_signs([Interval(DEBT, low=3)], directions) == {1}
    assert required_signs([Interval(DEBT, high=3), CategorySet(GRADE, frozenset({2}))], directions) == {-1}
    assert required_signs([Interval(DEBT, 1, 3)], directions) == {-1, 1}


@pytest.mark.parametrize("algorithm", [None, "cart", "forest", "auto"])
def test_a_learner_that_cannot_keep_it_refuses_it(algorithm):
    with pytest.raises(ruletree.RuleTreeError, match="monotone does not apply"):
        ruletree.fit(EXAMPLES / "tennis.csv", algorithm=algorithm, monotone="Wind=up")
