from math import inf, nan

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ruletree.conditions import CategorySet, Interval, conjoin, conjunction_text
from ruletree.schema import Column, Kind

AGE, FILLED = Column("age"), Column("age", fill=40.0)
CITY = Column("city", Kind.TEXT, ("Bern", "Lima", "Oslo", "Rome", "a, b"))
DAY = Column("day", Kind.DATE)

bounds = st.sampled_from([-inf, -1.0, 0.0, 2.5, inf])
intervals = st.builds(Interval, st.just(AGE), bounds, bounds, st.booleans())
sets = st.builds(CategorySet, st.just(CITY), st.frozensets(st.integers(0, 4)), st.booleans())
pairs = st.tuples(intervals, intervals) | st.tuples(sets, sets)


def truth(condition):
    """On every value that tells these conditions apart."""
    values = [-inf, -2, -1, -0.5, 0, 1, 2.5, 3, inf] if isinstance(condition, Interval) else range(5)
    return condition.holds([*values, nan])


@given(pairs)
def test_an_intersection_holds_exactly_where_both_conditions_do(pair):
    one, other = pair
    assert (truth(one.intersect(other)) == truth(one) & truth(other)).all()


@given(pairs)
def test_a_condition_implies_another_exactly_when_it_never_holds_alone(pair):
    one, other = pair
    assert one.implies(other) == (truth(one) <= truth(other)).all()


@given(intervals | sets)
def test_a_condition_and_its_complement_share_out_every_value(condition):
    assert (sum(truth(each).astype(int) for each in (condition, *condition.complement())) == 1).all()


@pytest.mark.parametrize("span", [(50, 60), (20, 30), (-inf, 30), (50, inf), (30, 50)])
def test_a_complement_keeps_missing_values_with_the_fill_value(span):
    for part in Interval(FILLED, *span, span[0] < 40 <= span[1]).complement():
        assert part.includes_missing == part.holds(40.0)


@pytest.mark.parametrize(
    ("condition", "text"),
    [
        (Interval(AGE, high=30.0), "age <= 30"),
        (Interval(AGE, 0.1, 0.30000000000000004, True), "0.1 < age <= 0.30000000000000004 or missing"),
        (Interval(FILLED, low=30.0, includes_missing=True), "age > 30"),
        (Interval(AGE, inf, inf, True), "age is missing"),
        (Interval(AGE), "age is not missing"),
        (Interval(DAY, high=19722.0), "day <= 2023-12-31"),
        (CategorySet(CITY, frozenset({0, 4})), 'city in {Bern, "a, b"}'),
        (CategorySet(CITY, frozenset({0, 1, 3, 4}), True), "city != Oslo or missing"),
        # "!= Oslo" would wrongly admit a city that the model has never met.
        (CategorySet(CITY, frozenset({0, 1, 3, 4})), 'city in {Bern, Lima, Rome, "a, b"}'),
    ],
)
def test_a_condition_prints_what_it_means(condition, text):
    assert str(condition) == text


def test_a_conjunction_has_one_condition_a_column():
    tests = [Interval(AGE, low=20.0, includes_missing=True), CategorySet(CITY, frozenset({2}))]
    merged = conjoin([*tests, Interval(AGE, high=30.0, includes_missing=True)])
    assert conjunction_text(merged) == "(20 < age <= 30 or missing) and city = Oslo"
