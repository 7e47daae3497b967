"""Each fault, planted in a clean table, raises its finding."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree.reports.audit import deliverables
from ruletree.reports.audit.findings import CHECKS
from tests.reports.audit.tables import found, loans, prices, status


def audit(table, target="default", algorithm="cart", **options):
    result = ruletree.audit(table, target, algorithm=algorithm, **options)
    for finding in result.findings:
        assert finding["next_step"]
        assert (finding["column"] or "") in finding["message"]
    return result


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("rows", [400, 2400])
def test_a_clean_table_raises_nothing_high_and_no_leakage_proxy_or_drift(seed, rows):
    later = loans(rows // 5, seed + 100) if seed % 2 else None
    result = audit(loans(rows, seed), test=later, protected="sex", ignore="sex", favourable="no")
    assert not result.fails("high")
    assert not {"leakage", "proxy", "drift", "repeated-rows"} & {each["code"] for each in result.findings}


def test_a_clean_regression_raises_nothing_high():
    assert not audit(
        prices(), "price", test=prices(400, 1), protected="sex", ignore="sex", favourable="low"
    ).fails("high")


def test_a_small_table_is_used_whole_and_has_no_independent_test():
    result = audit(loans(119))
    assert found(result, "no-independent-test") == [("high", None)]
    assert result.to_dict()["data"]["rows"] == {"training": 119}
    for code in ("overfit", "no-better-than-baseline", "drift", "poor-calibration", "rule-does-not-hold"):
        assert status(result, code) == "not-assessed"


@pytest.mark.parametrize(("table", "target"), [(loans(), "default"), (prices(), "price")])
def test_a_shuffled_target_gives_no_gain(table, target):
    table = table.assign(**{target: np.random.default_rng(1).permutation(table[target])})
    assert found(audit(table, target), "no-better-than-baseline") == [("high", None)]


def test_weights_that_trade_accuracy_for_a_rare_class_soften_no_gain_only_among_many_classes():
    table = loans(4000)
    rare = np.random.default_rng(1).random(4000) < np.where(table.income < 42, 0.2, 0.01)
    assert not found(audit(table.assign(default=rare), class_weight="balanced"), "no-better-than-baseline")
    kinds = np.where(rare, np.where(table.debt > 8, "late", "lost"), "paid")
    result = audit(table.assign(default=kinds), class_weight="balanced", max_depth=1)
    assert found(result, "no-better-than-baseline") == [("medium", None)]


@pytest.mark.parametrize(("table", "target"), [(loans(), "default"), (prices(noise=60), "price")])
def test_an_unpruned_tree_overfits_with_thin_rules(table, target):
    result = audit(table, target, prune="none", min_leaf=1, simplify="none")
    assert found(result, "overfit") == [("high", None)]
    assert [severity for severity, _ in found(result, "thin-rule")] == ["medium"]


def test_a_rare_category_makes_a_thin_rule():
    table = loans().assign(flag=np.where(np.arange(2400) < 60, "rare", "usual"), income=50, region="north")
    table["default"] = np.where(table.flag == "rare", "yes", "no")
    assert found(audit(table, simplify="none"), "thin-rule") == [("low", "flag")]


def test_a_pattern_that_fades_breaks_its_rule_and_the_calibration():
    later = loans(1200, 1)
    later.loc[(later.region == "west") & (later.income >= 42), "default"] = "no"
    result = audit(loans(), test=later, simplify="none")
    assert found(result, "rule-does-not-hold") == [("medium", "region")]
    assert found(result, "poor-calibration") == [("medium", None)]
    assert not found(result, "drift")


def test_a_regression_rule_whose_mean_moves_does_not_hold():
    later = prices(600, 1)
    later.loc[later.region == "west", "price"] += 15
    result = audit(prices(), "price", test=later, simplify="none")
    (finding,) = (each for each in result.findings if each["code"] == "rule-does-not-hold")
    west = [rule.id for rule in result.model.rules if "region = west" in str(rule)]
    assert len(west) == 2
    assert set(west) <= set(finding["rules"])


@pytest.mark.parametrize(
    ("column", "change", "severity"),
    [
        ("income", lambda values: values - 15, "high"),
        ("income", lambda values: values - 6, "medium"),
        ("income", lambda values: values.mask(values.index % 4 == 0), "high"),
        ("region", lambda values: values.replace("east", "abroad"), "high"),
        ("debt", lambda values: values * 3, "low"),
    ],
)
def test_a_shifted_column_drifts(column, change, severity):
    later = loans(1500, 1)
    drifts = found(audit(loans(), test=later.assign(**{column: change(later[column])})), "drift")
    assert [each for each in drifts if each[1]] == [(severity, column)]


def test_a_random_split_does_not_pass_for_a_test_of_drift():
    assert status(audit(loans()), "drift") == "not-assessed"


def test_twin_columns_make_the_root_unstable():
    signs = pd.DataFrame(list(product([False, True], repeat=5)) * 20, columns=list("abcde"))
    result = audit(signs.assign(default=signs.sum(axis=1) > 2), holdout=0)
    assert found(result, "unstable-root") == [("medium", result.to_dict()["root"]["column"])]
    assert not found(audit(loans()), "unstable-root")


def test_mined_rules_have_no_root_to_judge():
    table = loans(300)
    result = ruletree.audit(table, model=ruletree.mine(table, "default", max_rules=3))
    assert status(result, "unstable-root") == "not-assessed"


@pytest.mark.parametrize(
    "leak",
    [
        lambda bad, noise: bad * 5 + noise,
        lambda bad, noise: np.where(bad, np.sign(noise) * 9, 0) + noise,
        lambda bad, noise: np.where(bad, np.nan, noise),
        lambda bad, noise: np.where(bad ^ (noise > 2.2), "collections", "closed"),
    ],
    ids=["rising", "both tails", "missing", "category"],
)
def test_a_column_made_from_the_outcome_is_leakage(leak):
    table = loans()
    table["status"] = leak(table.default == "yes", np.random.default_rng(1).normal(size=len(table)))
    result = audit(table)
    assert found(result, "leakage") == [("high" if "status" in result.model.columns else "medium", "status")]


def test_a_transformed_target_is_leakage_in_a_regression():
    table = prices()
    assert found(audit(table.assign(tax=np.exp(table.price / 30)), "price"), "leakage") == [("high", "tax")]


def test_many_rare_categories_are_not_leakage():
    shops = np.random.default_rng(1).integers(150, size=400)
    assert not found(audit(loans(400).assign(shop=[f"s{shop}" for shop in shops])), "leakage")


def test_an_identifier_in_use_is_leakage():
    table = loans(400).sort_values("default", key=lambda each: (each == "yes") ^ (each.index % 4 == 0))
    table = table.drop(columns=["income", "region"]).assign(customer_id=np.arange(70_000, 70_400))
    assert found(audit(table, keep="customer_id"), "leakage") == [("high", "customer_id")]


def test_testing_on_the_training_rows_is_caught():
    assert found(audit(loans(), test=loans()), "repeated-rows") == [("high", None)]


def test_rows_that_look_alike_are_no_repeats_if_their_identifiers_differ():
    table = pd.concat([loans(), loans()[:400]], ignore_index=True)
    assert found(audit(table), "repeated-rows") == [("low", None)]
    assert not found(audit(table.assign(customer_id=table.index + 70_000)), "repeated-rows")


def biased():
    table = loans()
    table.loc[(table.sex == "female") & (table.debt > 4), "default"] = "yes"
    return table


def test_a_protected_column_in_use_is_high_and_so_is_its_disparity():
    result = audit(biased(), protected=["sex"], favourable="no")
    assert found(result, "protected-used") == found(result, "group-disparity") == [("high", "sex")]
    assert "of the group female and" in result.findings[1]["message"]


def test_a_proxy_is_found_for_a_column_that_was_left_out():
    table = biased()
    table["club"] = np.where((table.sex == "female") ^ (table.index % 20 == 0), "choir", "rugby")
    result = audit(table, protected="sex", ignore="sex", favourable="no")
    assert found(result, "proxy") == [("medium", "club")]
    assert status(result, "protected-used") == "not-raised"
    assert found(result, "group-disparity") == [("high", "sex")]


def test_a_small_group_is_marked_uncertain():
    table = loans()
    table.loc[(table.income > 70) & (table.region == "north"), "sex"] = "other"
    result = audit(table, protected="sex", ignore="sex", favourable="yes")
    assert found(result, "group-disparity") == [("low", "sex")]
    assert "other (uncertain)" in result.report.to_markdown()


def test_with_no_protected_column_the_group_checks_are_not_assessed():
    result = audit(biased())
    assert {status(result, code) for code in ("protected-used", "proxy", "group-disparity")} == {
        "not-assessed"
    }


@pytest.mark.parametrize(("writer", "file"), [("to_sql", "classifier.sql"), ("to_python", "classifier.py")])
def test_a_corrupted_export_is_caught(monkeypatch, writer, file):
    sound = getattr(deliverables, writer)
    monkeypatch.setattr(
        deliverables,
        writer,
        lambda *given, **more: sound(*given, **more).replace(" <= ", " < ").replace(" > ", " >= "),
    )
    result = audit(loans())
    assert result.findings[0]["code"] == "export-differs"
    assert result.findings[0]["message"].startswith(f"{file} disagrees")


def test_sql_that_does_not_run_is_no_pass(monkeypatch):
    monkeypatch.setattr(deliverables, "to_sql", lambda *_, **__: "SELECT nothing AS prediction FROM data")
    assert found(audit(loans(400)), "export-differs") == [("high", None)]


def test_a_dialect_that_was_not_run_is_not_assessed():
    result = audit(loans(400), dialect="oracle")
    assert status(result, "export-differs") == "not-assessed"
    assert "Not run, and so not verified: classifier.sql" in str(result)


def test_thresholds_come_from_the_settings():
    config = {"thresholds": {"leakage_auc": 0.7, "thin_rule_rows": 0}}
    result = audit(loans(), config=config)
    assert found(result, "leakage") == [("high", "income")]
    assert "threshold 0.700" in result.findings[0]["message"]
    assert [each["code"] for each in result.to_dict()["checks"]] == list(CHECKS)
