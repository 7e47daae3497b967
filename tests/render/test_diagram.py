"""What diagrams say, read back from the SVG that Graphviz draws."""

import re
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.serialization.model_file import load
from ruletree.render import palette
from ruletree.render.diagrams.dot import to_dot
from ruletree.render.diagrams.images import draw
from ruletree.render.diagrams.layout import plan_diagram
from ruletree.render.diagrams.mermaid import to_mermaid
from tests.support.paths import CASES, EXAMPLES, FIXTURES
from tests.support.random_models import (
    CLASSIFICATION,
    every_input,
    random_ensemble,
    random_rule_list,
    random_tree,
)

SVG = "{http://www.w3.org/2000/svg}"
TREE, RULES, REGRESSION, ENSEMBLE = (
    load(FIXTURES / "models" / f"v1-{name}.json") for name in ("tree", "rules", "regression", "ensemble")
)


def drawn(dot, kind="node"):
    """The group of each box or arrow, in the order in which the DOT lists them."""
    groups = [each for each in ElementTree.fromstring(draw(dot, "svg")).iter() if each.get("class") == kind]
    return sorted(groups, key=lambda group: int(group.get("id")[4:]))


def lines(group):
    return [text.text for text in group.iter(f"{SVG}text")]


def boxes(dot):
    return [lines(group) for group in drawn(dot)]


def is_marked(group):
    return any(each.get("stroke", "").upper() == palette.HIGHLIGHT for each in group)


@pytest.fixture(scope="module")
def huge():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.random((1500, 2)).round(4), columns=["a", "b"]).assign(
        y=rng.integers(3, size=1500)
    )
    return ruletree.fit(table, algorithm="cart", prune="none", min_leaf=1).fitted


def test_a_tree_shows_its_tests_counts_and_shares():
    assert boxes(to_dot(TREE))[:1] + boxes(to_dot(TREE))[5:] == [
        ["outlook", "15 rows (100.0%)", "5 / 10"],
        ["sunny", "humidity", "6 rows (40.0%)", "3 / 3"],
        ["≤ 75", "yes", "Rule 4: 2 rows (13.3%)", "2 correct (100.0%)"],
        ["> 75", "no", "Rule 5: 4 rows (26.7%)", "3 correct (75.0%)"],
    ]
    assert boxes(to_dot(TREE))[2][0] == "rain or missing"
    assert boxes(to_dot(TREE, numbered=False))[-1][2] == "4 rows (26.7%)"


def test_a_bar_is_divided_as_the_classes_are():
    widths = {}
    for shape in drawn(to_dot(TREE))[-1].iter(f"{SVG}polygon"):
        across = [float(point.split(",")[0]) for point in shape.get("points").split()]
        widths[shape.get("fill").upper()] = max(across) - min(across)
    assert widths[palette.CLASS_COLOURS[0]] == 3 * widths[palette.CLASS_COLOURS[1]] > 0


def test_a_tree_without_figures_is_drawn_as_in_a_textbook():
    assert boxes(to_dot(Fitted(TREE.predictor), language="zh"))[:3] == [
        ["outlook"],
        ["overcast", "yes"],
        ["rain 或缺失", "windy"],
    ]


def test_a_regression_shows_times_means_and_spread():
    assert boxes(to_dot(REGRESSION))[2:] == [
        [
            "(1970-01-01 00:00:00, 1970-01-02 00:00:00]",
            "0.1",
            "Rule 2: 2 rows (33.3%)",
            "standard deviation 0.25",
        ],
        ["> 1970-01-02 00:00:00", "7", "Rule 3: 1 row (16.7%)"],
        ["is missing", "4", "Rule 4: 0 rows (0.0%)"],
    ]


def test_a_rule_list_is_a_chain():
    dot = to_dot(RULES)
    assert boxes(dot) == [
        *(["opened is missing"], ["-1"]),
        *(["城市 in {上海, 广州}", "and 2023-12-31 < opened ≤ 2024-01-31"], ["10"]),
        *(["branch = 1"], ["-1"], ["2"]),
    ]
    assert [lines(arrow)[0].strip() for arrow in drawn(dot, "edge")] == ["yes", "no"] * 3
    assert "The first rule that matches decides." in dot
    assert boxes(to_dot(RULES, max_depth=1))[2:] == [["…", "2 rules not drawn"], ["2"]]


def test_an_ensemble_shows_its_first_trees_and_their_votes():
    assert boxes(to_dot(ENSEMBLE))[:4] == [
        ["2 trees"],
        ["Tree 1", "channel"],
        ["shop or missing", "True -0.5"],
        ["web", "True +0.5"],
    ]
    assert "the first 3 of 40" in to_dot(Fitted(random_ensemble(0, trees=40)))


def test_below_the_depth_asked_for_rules_are_folded_and_counted():
    dot = to_dot(TREE, max_depth=1)
    assert boxes(dot)[3] == ["sunny", "humidity", "6 rows (40.0%)", "2 rules not drawn"]
    assert "Rules drawn: 1 of 5." in dot
    assert boxes(to_dot(TREE, max_depth=0)) == [["outlook", "15 rows (100.0%)", "5 rules not drawn"]]
    with pytest.raises(RuleTreeError, match="max_depth"):
        to_dot(TREE, max_depth=-1)


def test_a_row_is_followed_to_its_answer():
    marked = [
        lines(group)[:2] for group in drawn(to_dot(TREE, highlight=[np.nan, 60, 1])) if is_marked(group)
    ]
    assert marked == [["outlook", "15 rows (100.0%)"], ["rain or missing", "windy"], ["true", "no"]]
    arrows = drawn(to_dot(RULES, highlight=[0, 19730, 1]), "edge")
    assert [is_marked(arrow) for arrow in arrows] == [False, True, True, False, False, False]


@pytest.mark.parametrize("make", [random_tree, random_rule_list])
def test_the_marked_path_is_unbroken_and_ends_at_the_prediction(make):
    values = every_input(CLASSIFICATION)[:, ::37]
    for seed in range(10):
        model = Fitted(make(seed))
        for row, answer in zip(values.T, model.predict(values), strict=True):
            diagram = plan_diagram(model, None, row, "en")
            path = sorted(diagram.highlighted)
            assert [0, *(diagram.arrows[box].start for box in path[1:])] == [path[0], *path[:-1]]
            assert diagram.boxes[path[-1]].title == (CLASSIFICATION.target.classes[answer],)


def test_a_branch_lists_only_the_categories_that_can_reach_it():
    table = pd.DataFrame({"kind": list("aaaabbbccd") * 3, "y": list("wwwwxxxyyz") * 3})
    found = boxes(ruletree.fit(table, algorithm="cart", prune="none", min_leaf=1).to_dot())
    assert sorted(box[0] for box in found[1:]) == ["a", "b", "b, c, d", "c", "c, d", "d"]


def test_a_huge_tree_is_folded_but_loses_no_rule_and_no_row(huge):
    assert len(huge.rules) > 500
    found = [" ".join(box) for box in boxes(to_dot(huge))]
    ends = [box for box in found if "Rule" in box or "not drawn" in box]
    hidden = [int(count) for box in ends for count in re.findall(r"(\d+) rules not drawn", box)]
    assert len(ends) <= 64
    assert sum(hidden) + len(ends) - len(hidden) == len(huge.rules)
    assert sum(int(re.search(r"([\d,]+) rows? \(", box)[1].replace(",", "")) for box in ends) == 1500
    assert to_dot(huge, max_depth=1000).count("Rule ") == len(huge.rules)


def test_a_marked_path_is_drawn_to_its_end_in_a_folded_tree(huge):
    rule = int(huge.predictor.route(np.array([[0.5], [0.5]]))[0]) + 1
    assert f"Rule {rule}:" in to_dot(huge, highlight=[0.5, 0.5])


def test_a_test_with_very_many_branches_shows_the_largest():
    codes = np.repeat(np.arange(400), [9] + [2] * 399)
    model = ruletree.fit(
        pd.DataFrame({"code": [f"c{each}" for each in codes], "y": codes % 2}), algorithm="id3", keep="code"
    )
    found = boxes(model.to_dot())
    assert found[1][0] == "c0"
    assert found[-1][0] == f"{400 - len(found) + 2} other branches"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_names_and_values_are_drawn_intact(case):
    model = ruletree.fit(case / "train.csv")
    wanted = {str(rule.prediction) for rule in model.rules} | set(model.columns)
    wanted |= {
        value for rule in model.rules for each in rule.conditions for value in getattr(each, "values", ())
    }
    mermaid = [re.sub(r"#(\d+);", r"&#\1;", label) for label in re.findall('"([^"]*)"', model.to_mermaid())]
    for found in (boxes(model.to_dot()), [map(unescape, label.split("<br/>")) for label in mermaid]):
        assert {text.replace("\n", "↵") for text in wanted} <= {line for box in found for line in box}


@pytest.mark.parametrize(
    ("value", "shown"),
    [
        *(
            (text, text)
            for text in (r"C:\New\G\l\\", "&lt;&amp;&#65;", "]]>", "<br/>", "a  b", "-->", "😀", "\\")
        ),
        ("a\x00\x1b\u202eb", r"a\x00\x1b\u202eb"),
        ("x" * 20_000, "x" * 120 + "…"),
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_any_text_stays_text(value, shown):
    table = pd.DataFrame({value: [value, "other"] * 5, "y": [value, "z"] * 5})
    model = ruletree.fit(table)
    for each in (model, model.simplify("exact", table)):
        assert shown in {line.replace("\xa0", " ") for box in boxes(each.to_dot()) for line in box}


def test_mermaid_has_the_same_boxes_and_marks_the_path():
    source = to_mermaid(TREE, highlight=[2, 60, 0]).splitlines()
    assert source[0] == "flowchart TD"
    assert '  n6("yes<br/>Rule 4: 2 rows (13.3%)<br/>2 correct (100.0%)")' in source
    assert [line for line in source if "==>" in line] == ['  n0 ==>|"sunny"| n5', '  n5 ==>|"≤ 75"| n6']


def test_mermaid_keeps_within_its_limits(huge):
    source = to_mermaid(huge, max_depth=1000)
    assert len(source) <= 50_000
    assert 50 < source.count("-->") < 500


def test_the_diagram_of_tennis_is_the_books():
    dot = ruletree.fit(EXAMPLES / "tennis.csv", algorithm="id3", textbook=True).to_dot()
    # Mitchell, Machine Learning (1997), figure 3.1.
    assert {tuple(box[:2]) for box in boxes(dot)[1:]} == {
        *(("Sunny", "Humidity"), ("High", "No"), ("Normal", "Yes"), ("Overcast", "Yes")),
        *(("Rain", "Wind"), ("Strong", "No"), ("Weak", "Yes")),
    }


def test_a_columns_name_is_quoted_as_in_the_printed_rules():
    model = ruletree.from_rules('if "age>40" = yes then old; otherwise young')
    assert '"age>40" = yes' in model.rules.to_text()
    assert '"age>40" = yes' in [line for box in boxes(model.to_dot()) for line in box]
