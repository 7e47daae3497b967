from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ruletree
from ruletree import RuleTreeError
from ruletree.conditions import Interval
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.options import Options
from ruletree.rules.difference import disagreement, with_rows
from ruletree.rules.simplify import simplify
from ruletree.schema import Column, Kind, Schema, Target
from tests.rules.inputs import models, seeds
from tests.support.random_models import (
    CLASSIFICATION,
    COLUMNS,
    REGRESSION,
    every_input,
    random_rule_list,
    random_tree,
)

# Another order of columns and classes, other fill values, and other categories.
RETRAINED = Schema(
    (
        Column("city", Kind.TEXT, ("Bern", "Lima", "Oslo"), fill=2.0),
        Column("income", fill=3.0),
        Column("age", fill=1.0),
        replace(COLUMNS[3], fill=None),
    ),
    Target("grade", ("low", "mid")),
)
makers = st.sampled_from([random_tree, random_rule_list])


def answers(predictor, schema, values):
    """The labels for `values`, which are encoded under another `schema`."""
    own = np.zeros((len(predictor.schema.columns), values.shape[1]))
    for position in predictor.used_columns:
        column = predictor.schema.columns[position]
        theirs = schema.positions[column.name]
        own[position] = values[theirs]
        if not column.is_ordered:
            known = {category: code for code, category in enumerate(column.categories)}
            names = schema.columns[theirs].categories
            own[position] = [
                known.get(names[int(code)], np.nan) if code == code else code for code in own[position]
            ]
    found, classes = Fitted(predictor).predict(own), predictor.schema.target.classes
    return np.array(classes)[found] if classes else found


@given(
    makers,
    makers,
    seeds,
    st.sampled_from([(CLASSIFICATION,) * 2, (REGRESSION,) * 2, (CLASSIFICATION, RETRAINED)]),
)
def test_the_regions_are_exactly_where_the_answers_differ_and_do_not_overlap(
    make_old, make_new, seed, schemas
):
    old, new = make_old(seed, schemas[0]), make_new(seed + 1, schemas[1])
    found = disagreement(old, new)
    inputs = every_input(found.schema)
    was, now = answers(old, found.schema, inputs), answers(new, found.schema, inputs)
    times_covered = np.zeros(len(was), int)
    for region in with_rows(found, inputs).regions:
        inside = np.ones(len(was), bool)
        for each in region.conditions:
            inside &= each.holds(inputs[found.schema.positions[each.column]])
        assert (set(was[inside]), set(now[inside]), inside.sum()) == ({region.old}, {region.new}, region.rows)
        times_covered += inside
    assert (times_covered == (was != now)).all()


@given(models, st.sampled_from(["exact", "unordered"]))
def test_a_model_is_equivalent_to_its_exact_forms(predictor, level):
    shorter = simplify(Fitted(predictor), None, Options(simplify=level)).predictor
    assert disagreement(predictor, shorter).regions == disagreement(shorter, predictor).regions == ()


def stump(kind, threshold, low=1.0):
    column = Column("x", kind)
    rules = ((Interval(column, high=threshold),), ())
    return RuleList(Schema((column,), Target("y")), rules, np.array([[low], [2.0]]), np.zeros(2, np.int32))


def test_no_date_lies_between_two_thresholds_of_one_day_but_a_number_does():
    assert not disagreement(stump(Kind.DATE, 3), stump(Kind.DATE, 3.5)).regions
    (region,) = disagreement(stump(Kind.NUMBER, 3), stump(Kind.NUMBER, 3.5)).regions
    assert (str(region.conditions[0]), region.old, region.new) == ("3 < x <= 3.5", 2.0, 1.0)


def test_numbers_within_the_tolerance_agree():
    old, new = stump(Kind.NUMBER, 3), stump(Kind.NUMBER, 3, low=1.01)
    assert disagreement(old, new).regions
    assert not disagreement(old, new, tolerance=0.02).regions


def test_models_that_cannot_be_compared_are_refused():
    with pytest.raises(RuleTreeError, match="reads 'x' as number and the new one as date"):
        disagreement(stump(Kind.NUMBER, 3), stump(Kind.DATE, 3))
    with pytest.raises(RuleTreeError, match="classes and the other a number"):
        ruletree.diff(
            *(ruletree.Model(Fitted(random_tree(0, each))) for each in (CLASSIFICATION, REGRESSION))
        )


@given(seeds, st.integers(0, 6))
def test_after_an_edit_to_a_list_the_regions_hold_exactly_the_changed_inputs(seed, at):
    old, donor = random_rule_list(seed, rules=8), random_rule_list(seed + 1, rules=8)
    order = np.random.default_rng(seed).permutation(7) if seed % 3 == 0 else range(7)
    rules = [*(old.rule_conditions[each] for each in order), ()]
    rules[at] = donor.rule_conditions[at]
    new = replace(old, rule_conditions=tuple(rules), rule_labels=old.rule_labels[[*order, 7]])
    found = disagreement(old, new)
    inputs = every_input(found.schema)
    changed = answers(old, found.schema, inputs) != answers(new, found.schema, inputs)
    assert sum(region.rows for region in with_rows(found, inputs).regions) == changed.sum()
