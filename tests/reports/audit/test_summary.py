"""What the report says in prose, and what it keeps back."""

import pytest
from sklearn.metrics import roc_auc_score

import ruletree
from tests.reports.audit.tables import loans

TRAINING, TEST = loans(600), loans(600, 1)


@pytest.mark.parametrize(("second", "is_needed"), [("debt > 12", False), ("region = west", True)])
def test_the_summary_says_when_one_split_ranks_as_well_as_the_model(second, is_needed):
    model = ruletree.from_rules(
        f"if {second} then yes; if income < 42 then yes; otherwise no", TRAINING, "default"
    )
    result = ruletree.audit(TRAINING, model=model, test=TEST)
    (cut,) = ruletree.fit(TRAINING, algorithm="cart", max_depth=1).rules[0].conditions
    by_one_split = roc_auc_score(TEST.default == "yes", TEST.income <= cut.high)
    assert f"and a single split {by_one_split:.3f}." in str(result)
    assert ("no better than one split, on income alone" not in str(result)) == is_needed


def test_no_file_holds_the_extremes_of_a_number_that_the_model_does_not_use():
    table = TRAINING.assign(
        salary=[
            20_123.45,
            987_654.32,
            *range(30_000, 30_000 + 299 * 7, 7),
            *range(30_000, 30_000 + 299 * 7, 7),
        ]
    )
    later = TEST.assign(salary=2_000_000)
    result = ruletree.audit(table, "default", algorithm="cart", max_depth=1, test=later)
    written = result.report.to_markdown() + str(result.to_dict())
    assert result.model.columns == ["income"] and "salary is out of range" in written
    assert "| salary | number | within 20000 to 990000 |" in written
    assert f"| income | number | {table.income.min():g} to {table.income.max():g} |" in written
    assert "20123" not in written and "987654" not in written


def test_mined_rules_are_not_said_to_come_from_another_library():
    model = ruletree.mine(TRAINING, max_rules=2, max_depth=1)
    assert "library" not in ruletree.audit(TRAINING, model=model).report.to_markdown()
