"""The printed forms are read back by readers that know nothing but what is printed."""

import csv
import io
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import ruletree
from ruletree.model.fitted import Fitted
from ruletree.model.metadata import Metadata
from ruletree.options import Options
from ruletree.render.rules.records import rule_records, rules_json
from ruletree.render.rules.text import rules_text
from ruletree.rules.simplify import simplify
from tests.rules.inputs import INPUTS, models
from tests.support.command import refusal, run
from tests.support.paths import EXAMPLES

levels = st.sampled_from(["none", "exact", "unordered"])


def raw_rows(schema):
    """A third of all inputs as a person would see them. Every other missing city is an unknown one."""
    for number, encoded in enumerate(INPUTS.T[::3]):
        row = {
            column.name: None if value != value else value if column.is_ordered else column.show(value)
            for column, value in zip(schema.columns, encoded.tolist(), strict=True)
        }
        yield row | ({"city": "Lima"} if row["city"] is None and number % 2 else {})


def answers(fitted):
    found, classes = fitted.predict(INPUTS)[::3].tolist(), fitted.schema.target.classes
    return [classes[each] for each in found] if classes else found


def holds_by_hand(text, row):
    if text.startswith("("):
        text = text[1:-1]
    name = re.search("age|income|city|member", text)[0]
    value = row[name]
    if text.endswith(("is missing", "is not missing")):
        return (value is None) == text.endswith("is missing")
    if value is None:
        return text.endswith("or missing")
    text = text.removesuffix(" or missing")
    if name in ("age", "income"):
        return not text.endswith("{}") and eval(text, {name: value})
    operator, listed = re.fullmatch(r"\w+ (=|!=|in|not in) \{?(.*?)\}?", text).groups()
    return (value in listed.split(", ")) == (operator in ("=", "in"))


def follow_by_hand(printed, row):
    row = dict(row)
    for name, known in re.findall(r"(\w+) \{(.*?)\}", "".join(re.findall("A category that .*", printed))):
        row[name] = row[name] if row[name] in known.split(", ") else None
    for fills in re.findall(r"Read a missing value as: (.*)\.", printed):
        for name, fill in (each.split(" = ") for each in fills.split("; ")):
            row[name] = row[name] if row[name] is not None else fill if name == "member" else float(fill)
    matching = [
        answer
        for conditions, answer in re.findall(r"\d\. (?:if (.*) then|otherwise|always) \w+ = (.*)", printed)
        if all(holds_by_hand(each, row) for each in conditions.split(" and ") if each)
    ]
    assert len(matching) == 1 or "exactly one rule" not in printed
    assert len(set(matching[:-1])) <= 1 or "true on its own" not in printed
    return matching[0]


@given(models, levels)
def test_following_the_text_by_hand_gives_the_models_answer(predictor, level):
    fitted = simplify(Fitted(predictor), None, Options(simplify=level))
    printed, kind = rules_text(fitted), float if fitted.schema.target.is_regression else str
    assert [kind(follow_by_hand(printed, row)) for row in raw_rows(fitted.schema)] == answers(fitted)


@given(models, levels)
def test_a_program_that_follows_the_json_gets_the_models_answer(predictor, level):
    fitted = simplify(Fitted(predictor), None, Options(simplify=level))
    document = json.loads(rules_json(fitted))
    categories = {column["name"]: column.get("categories") for column in document["columns"]}

    def holds(condition, value):
        known = categories[condition["column"]]
        if value is None or (known and value not in known):
            return condition["missing"]
        if "in" in condition:
            return value in condition["in"]
        return condition.get("above", -np.inf) < value <= condition.get("up_to", np.inf)

    def answer(row):
        rules = (
            rule
            for rule in document["rules"]
            if all(holds(each, row[each["column"]]) for each in rule["conditions"])
        )
        return next(rules)["prediction"]

    assert list(map(answer, raw_rows(fitted.schema))) == answers(fitted)


@pytest.fixture(scope="module")
def tennis():
    return ruletree.fit(EXAMPLES / "tennis.csv", algorithm="id3", textbook=True)


def test_figures_are_those_of_the_textbook_table(tennis):
    # Mitchell, table 3.2: 4 of the 14 days are overcast, all 4 are Yes, and 9 of all are Yes.
    overcast = tennis.rules.to_frame().set_index("conditions").loc["Outlook = Overcast"]
    assert overcast[["covered", "correct", "confidence"]].tolist() == [4, 4, 1]
    assert overcast[["support", "lift"]].tolist() == pytest.approx([4 / 14, 14 / 9])
    assert overcast["confidence_low"] == pytest.approx(4 / (4 + 1.96**2), abs=1e-4)
    assert "covers 4 rows (support 28.6%), 4 correct: confidence 100.0%" in str(tennis.rules)


def test_held_out_figures_stand_beside_the_others(tennis):
    doubled = replace(tennis.fitted.rule_stats, counts=2 * tennis.fitted.rule_stats.counts)
    for record in rule_records(tennis.fitted, held_out=doubled):
        assert record["held_out_covered"] == 2 * record["covered"]


def test_the_command_prints_each_format(tennis, tmp_path):
    tennis.save(path := tmp_path / "model.json")
    assert run("rules", path).out == f"{tennis.rules}\n"
    assert sum(map(int, run("rules", path, "--format", "csv").column("covered"))) == 14
    assert len(json.loads(run("rules", path, "--format", "json").out)["rules"]) == 5
    assert "若 Outlook = Overcast，则" in run("rules", path, "--lang", "zh").out
    run("rules", path, "-o", tmp_path / "rules.md")
    assert (tmp_path / "rules.md").read_text(encoding="utf-8").startswith("# Rules for")
    assert "no format 'xml'" in refusal("rules", path, "--format", "xml")
    assert "is an input" in refusal("rules", path, "-o", path)


def test_users_text_stays_text():
    values = ["a|b", "<script>x</script>", "two\nlines"]
    table = pd.DataFrame({"=cmd()": values * 4, "y": ["@sum", "*b*", "\x1b[2J"] * 4})
    rules = ruletree.fit(table, algorithm="id3").rules
    page = MarkdownIt("commonmark").enable("table").render(rules.to_markdown())
    assert "<script>" not in page and "<em>" not in page and page.count("<td") == 3 * 9
    cells = [cell for row in csv.reader(io.StringIO(rules.to_csv())) for cell in row]
    assert not any(cell.startswith(("=", "@")) for cell in cells)
    assert "\x1b" not in str(rules) and '"two\\nlines"' in str(rules)


@pytest.mark.parametrize("summary", [3, {"level": "compact", "accuracy": "x", "rows": None, "fidelity": [1]}])
def test_a_damaged_history_does_not_stop_printing(tennis, summary):
    assert "Outlook = Overcast" in rules_text(
        replace(tennis.fitted, metadata=Metadata.from_json({"simplified": summary}))
    )


def test_a_share_that_is_neither_none_nor_all_never_prints_as_one():
    rows = {"x": [0] * 9_999 + [1], "y": ["no"] * 9_998 + ["yes", "yes"]}
    model = ruletree.from_rules("if x > 0.5 then yes; otherwise no", rows, "y")
    text = model.rules.to_text()
    assert "covers 1 row (support 0.01%), 1 correct: confidence 100.0%" in text
    assert "(support 99.99%), 9,998 correct: confidence 99.99%" in text
    assert "9,998 correct (99.99%)" in model.to_dot() and "confidence 99.99%" in model.to_sql()
    assert ruletree.from_rules(text).rules[1].probability == pytest.approx(9_998 / 9_999, abs=1e-9)
