"""The audit of a scorecard shows the card itself, and judges its lines."""

import json

import numpy as np
import pandas as pd
import pytest

import ruletree
from tests.support.databases import loans


def rows(count, seed=0, classes=2):
    return loans(count, seed, classes, missing=0)[["income", "debt", "insured", "risk"]]


def meeting(line, table):
    return np.all([each.holds(table[each.column].astype(float)) for each in line.conditions], axis=0)


@pytest.fixture(scope="module")
def card():
    return ruletree.fit(rows(3_000), algorithm="scorecard", max_conditions=4)


def test_the_report_has_the_card_with_each_lines_held_out_figures(card, tmp_path):
    later = rows(1_500, 1)
    result = ruletree.audit(rows(3_000), model=card, test=later)
    result.save(tmp_path)
    recorded = json.loads((tmp_path / "audit.json").read_text("utf-8"))["rules"]
    for record, line in zip(recorded, card.points.itertuples(), strict=True):
        met = meeting(line, later)
        assert (record["points"], record["held_out"]["covered"]) == (line.points, met.sum())
        assert record["held_out"]["event_rate"] == pytest.approx((later.risk[met] == card.positive).mean())
    assert pd.read_csv(tmp_path / "rules.csv").points.tolist() == card.points.points.tolist()
    report = (tmp_path / "report.md").read_text("utf-8")
    assert ". Scorecard\n" in report and "points lost" in report and "imitat" not in report
    assert not (tmp_path / "surrogate.json").exists() and not result.findings


def test_a_line_whose_rows_have_changed_is_found(card):
    later = rows(1_500, 1)
    line = min(card.points.itertuples(), key=lambda each: each.covered)
    later.loc[meeting(line, later), "risk"] = card.classes[line.event_rate < 0.5]
    findings = ruletree.audit(rows(3_000), model=card, test=later).findings
    (found,) = (each for each in findings if each["code"] == "rule-does-not-hold")
    assert line.Index + 1 in found["rules"]


@pytest.mark.parametrize(("classes", "language"), [(0, "zh"), (3, "en")])
def test_a_later_audit_finds_the_split_of_the_one_that_learned_the_card(classes, language):
    table = rows(800, classes=classes)
    first = ruletree.audit(table, algorithm="scorecard", max_conditions=4, lang=language)
    again = ruletree.audit(table, model=first.model, lang=language)
    assert (
        again.to_dict()["data"]["split"] == "random" and again.to_dict()["rules"] == first.to_dict()["rules"]
    )
    assert all(
        f"{line.points[0]:+}" in again.report.to_markdown() or not line.points[0]
        for line in first.model.rules
    )


def test_a_saved_card_is_audited_though_it_leaves_out_a_monotone_column(tmp_path):
    table = {"age": [*range(20, 80)] * 2, "grade": [*"A" * 60, *"B" * 60]}
    table["y"] = ["bad" if age > 60 else "good" for age in table["age"]]
    directions = {"monotone": "grade=up,age=up", "ordered": "grade=A,B"}
    card = ruletree.fit(table, algorithm="scorecard", max_conditions=1, **directions)
    card.save(tmp_path / "card.json")
    assert card.columns == ["age"]
    findings = ruletree.audit(table, model=tmp_path / "card.json").findings
    assert "not-monotone" not in {each["code"] for each in findings}
