"""On random tables, derivations equal a calculation that shares no code with them."""

import re
from collections import Counter
from math import log2

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ruletree


@st.composite
def tables(draw, missing_share=True):
    rows = draw(st.integers(4, 12))

    def column(values):
        return [*values[:2], *draw(st.lists(st.sampled_from(values), min_size=rows - 2, max_size=rows - 2))]

    missing = [None] * (missing_share and draw(st.booleans()))
    return pd.DataFrame(
        {
            "a": column(["p", "q", "r", *missing]),
            "b": column(["u", "v", *missing])[::-1],
            "x": column([0.5, 1.25, 2.5, 3.75, *missing]),
            "y": draw(st.permutations(column(["k", "l", "m"]))),
        }
    )


def totals(rows, key):
    found = Counter()
    for row in rows:
        found[key(row)] += row["weight"]
    return found


def entropy(rows, key=lambda row: row["y"]):
    weights = totals(rows, key).values()
    return -sum(each / sum(weights) * log2(each / sum(weights)) for each in weights)


def gini(rows):
    weights = totals(rows, lambda row: row["y"]).values()
    return 1 - sum((each / sum(weights)) ** 2 for each in weights)


def weight(rows):
    return sum(row["weight"] for row in rows)


def figures(rows, column, threshold):
    known = [row for row in rows if not pd.isna(row[column])]

    def branch(row):
        return row[column] if threshold is None else row[column] <= threshold

    def mean(impurity):
        parts = ([row for row in known if branch(row) == each] for each in totals(known, branch))
        return sum(weight(part) * impurity(part) for part in parts) / weight(known)

    gain = weight(known) / weight(rows) * (entropy(known) - mean(entropy))
    return {"gain": gain, "split_info": entropy(known, branch), "gini_index": mean(gini)}


def rows_at(frame, path):
    rows = [{**row, "weight": 1.0} for row in frame.to_dict("records")]
    for test in path:
        column, sign, value = test.split(" ")
        known = [row for row in rows if not pd.isna(row[column])]
        kept = [
            row
            for row in known
            if (row[column] == value if sign == "=" else (row[column] <= float(value)) == (sign == "<="))
        ]
        share = weight(kept) / weight(known)
        rows = kept + [
            {**row, "weight": row["weight"] * share} for row in rows if pd.isna(row[column]) and share
        ]
    return rows


@given(tables(), st.sampled_from(["id3", "c45"]))
def test_every_figure_at_every_node(frame, algorithm):
    report = ruletree.derive(frame, algorithm=algorithm, digits=7, simplify="none")
    printed = sorted({float(each) for each in re.findall(r"= (\d\.\d{7})", report.to_markdown())})
    for node in report.to_dict()["nodes"]:
        rows = rows_at(frame, node["path"])
        assert node["weight"] == pytest.approx(weight(rows))
        assert len(node["rows"]) == len(rows)
        for candidate in (each for each in node["candidates"] if "branches" in each):
            expected = figures(rows, candidate["column"], candidate["threshold"])
            assert {name: candidate[name] for name in expected} == pytest.approx(expected, abs=1e-9)
            assert pytest.approx(expected["gain"], abs=6e-8) in printed
            if candidate["threshold"] is not None:
                values = sorted({row["x"] for row in rows if not pd.isna(row["x"])})
                assert candidate["gain"] == pytest.approx(
                    max(figures(rows, "x", each)["gain"] for each in values), abs=1e-9
                )


@settings(max_examples=40)
@given(tables(missing_share=False), st.sampled_from([(), ("x",), ("b", "a")]))
def test_the_priority_that_a_tie_names_gives_the_other_tree(frame, priority):
    frame.insert(0, "twin", frame["a"].str.upper())
    for section in ruletree.derive(frame, priority=priority).to_markdown().split("\n### ")[1:]:
        for order, column in re.findall(r"priority to (.*?) makes the equally good tree with (\w+)", section):
            heading = section.splitlines()[0]
            other = ruletree.derive(frame, priority=order.split(", ")).to_dict()
            path = [] if heading == "Root" else heading.partition(": ")[2].replace("≤", "<=").split(" and ")
            assert [node["chosen"] for node in other["nodes"] if node["path"] == path] == [column]


@settings(max_examples=80)
@given(
    tables(),
    st.sampled_from(
        [
            *({"algorithm": name} for name in ("id3", "c45", "c50", "cart", "chaid", "sliq", "public")),
            *({"algorithm": name, "trees": 3} for name in ("adaboost", "c50", "forest")),
            *({"algorithm": name, "target": "x", "trees": 2} for name in ("bagging", "gbdt")),
            {"min_gain": 0.3, "criterion": "gini"},
            {"algorithm": "cart", "alpha": 0.05},
            {"prune": "entropy", "alpha": 2},
            {"prune": "pessimistic"},
            {"algorithm": "chaid", "min_leaf": 1, "significance": 0.6},
            {"algorithm": "chaid", "target": "x", "min_leaf": 1, "significance": 0.6},
            {"bins": 2},
            *({"criterion": name} for name in ("gini", "chi2", "error")),
            *({"algorithm": "cart", "prune": name} for name in ("error", "cost-complexity")),
            *({"prune": name} for name in ("pre", "post")),
            {"algorithm": "cart", "target": "x"},
            {"costs": "k:l=3", "class_weight": "balanced"},
            {"max_depth": 0},
        ]
    ),
    st.fixed_dictionaries(
        {
            "lang": st.sampled_from(["en", "zh"]),
            "notation": st.sampled_from(["zhou", "li", "han", "mitchell"]),
            "base": st.sampled_from(["2", "e"]),
            **dict.fromkeys(("exact", "worksheet", "textbook"), st.booleans()),
        }
    ),
)
def test_any_options_give_a_whole_document_of_the_model_that_fit_gives(frame, learning, style):
    """Along the way, each exact figure is compared with the learner's own."""
    report = ruletree.derive(frame, **learning, **style)
    if style["notation"] == "li" and style["textbook"] and learning.get("algorithm") in ("c45", "c50"):
        learning = {**learning, "average_gain": False}
    model = ruletree.fit(frame, **{"algorithm": "id3", **learning}, textbook=style["textbook"])
    assert report.model.to_sql() == model.to_sql()
    assert report.to_dict()["nodes"][0]["id"] == "root"
    latex = re.sub(r"\\[{}]", "", report.to_latex())
    assert latex.count("{") == latex.count("}")
    assert not re.search(r"\bnan\b|\bNone\b|\bzoo\b", report.to_markdown())
