"""`ruletree audit` as its users run it, and its report as they open it."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree.data.infer.column_roles import Reason
from ruletree.options import ENSEMBLES
from ruletree.render.i18n import catalogue
from ruletree.reports.audit.findings import CHECKS
from ruletree.reports.audit.holdout import HoldoutKind
from ruletree.schema import Kind
from tests.reports.audit.tables import loans, prices
from tests.support.browser import fits_on_paper, needs_chromium, opened
from tests.support.command import refusal, run
from tests.support.latex import needs_xelatex, printed_text
from tests.support.paths import CASES, EXAMPLES, FIXTURES

FILES = {"report.md", "report.tex", "report.html", "audit.json", "rules.csv", "model.json", "classifier.sql"}
FILES |= {"classifier.py", "tree.dot", "tree.svg", "tree.png", "tree.pdf"}
PICTURES = {"tree", "rules", "confusion", "roc", "calibration", "importance", "drift", "comparison"}
SMALL_EXAMPLES = sorted(path for path in EXAMPLES.glob("*.csv") if path.stat().st_size < 3_000)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("loans") / "loans.csv"
    loans(600).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def written(table):
    run("audit", table, "--protected", "sex", "--favourable", "no", "-o", folder := table.parent / "out")
    return folder


def test_every_file_section_and_picture_is_written(written):
    assert {path.name for path in written.iterdir()} >= FILES
    report = (written / "report.md").read_text("utf-8")
    assert [int(number) for number in re.findall(r"^## (\d+)\\?\. ", report, re.M)] == list(range(1, 15))
    linked = re.findall(r"\]\((figures/(\w+)\.svg)\)", report)
    assert {name for _, name in linked} >= PICTURES
    assert all(
        (written / path).exists() and (written / path).with_suffix(".pdf").exists() for path, _ in linked
    )
    assert "not an approval" in report
    assert "Derivation of the top splits" in report


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_every_awkward_case_is_right_with_default_options(case, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # neither xelatex nor Graphviz
    run("audit", case / "train.csv", "-o", tmp_path)
    predicted = run("predict", tmp_path / "model.json", case / "score.csv").column()
    expected = (case / "expected.txt").read_text("utf-8").splitlines()
    assert [
        each if wanted != "*" else "*" for each, wanted in zip(predicted, expected, strict=True)
    ] == expected
    checks = json.loads((tmp_path / "audit.json").read_text("utf-8"), parse_constant=pytest.fail)[
        "verification"
    ]
    assert [(each["mismatches"], each["not_run"]) for each in checks] == [(0, None)] * 3


@pytest.mark.parametrize("path", SMALL_EXAMPLES, ids=lambda path: path.stem)
def test_a_textbook_table_is_used_whole(path):
    result = ruletree.audit(path, lang="zh")
    assert "no-independent-test" in [each["code"] for each in result.findings]
    assert "模型未经独立测试" in result.report.to_markdown()


def test_fail_on_sets_the_exit_status_after_writing(table, tmp_path):
    run("audit", table, "--algorithm", "cart", "--fail-on", "high")
    assert (
        "Protected column"
        in run(
            "audit",
            table,
            "--protected",
            "region",
            "--favourable",
            "no",
            "--fail-on",
            "high",
            "-o",
            tmp_path,
            status=1,
        ).out
    )
    assert (tmp_path / "report.html").exists()


def test_ownership_is_blank_unless_the_settings_give_it(table, written, tmp_path):
    blank = re.compile(r"\| (Owner|Independent reviewer|Next review) \| (?:\\?_)+ \|")
    assert len(blank.findall((written / "report.md").read_text("utf-8"))) == 3
    (config := tmp_path / "audit.toml").write_text('owner = "Risk <team>"\nnext_review = 2031-05-01\n')
    report = ruletree.audit(table, algorithm="cart", config=config).report
    assert blank.findall(report.to_markdown()) == ["Independent reviewer"]
    assert "Risk &lt;team&gt;" in report.to_html()
    assert "2031-05-01" in report.to_html()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("ownr = 'x'", "Did you mean 'owner'?"),
        ("owner = Risk", "not TOML"),
        ("[thresholds]\nowner = 'x'", "'owner' belongs above"),
        ("proxy_v = 0.4", "'proxy_v' belongs below"),
        ("[thresholds]\noverfit_gap = 5", "from 0 to 1"),
        ("[owner]\nname = 'x'", "must be text"),
    ],
)
def test_bad_settings_are_refused_by_file_and_name(table, tmp_path, content, message):
    (config := tmp_path / "audit.toml").write_text(content)
    said = refusal("audit", table, "--config", config)
    assert "audit.toml" in said
    assert message in said


def test_a_company_overrides_templates_and_wording(table, tmp_path):
    for name, text in {
        "wording/en/ours.toml": '[audit.finding]\nprotected_used = "{column} breaks policy 12."',
        "markdown/document.md.j2": "ACME: {{ page.text(page.document.title) }}",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    result = ruletree.audit(table, algorithm="cart", protected="region", favourable="no", templates=tmp_path)
    assert result.findings[0]["message"] == "region breaks policy 12."
    assert result.report.to_markdown() == "ACME: Model audit: default\n"


def test_a_folder_of_wording_adds_a_language_that_reaches_the_pictures(table, tmp_path):
    (tmp_path / "wording" / "fr").mkdir(parents=True)
    (tmp_path / "wording" / "fr" / "audit.toml").write_text('[audit.column]\nactual = "Réel"', "utf-8")
    files = ruletree.audit(table, algorithm="cart", lang="fr", templates=tmp_path).files()
    assert "Réel" in files["figures/confusion.svg"].decode()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--protected", "sx", "--favourable", "no"], "Did you mean 'sex'?"),
        (["--protected", "default"], "is the target"),
        (["--positive", "ye"], "Did you mean 'yes'?"),
        (["--fail-on", "hihg"], "Did you mean 'high'?"),
        (["--lang", "fr"], "no language 'fr'"),
        (["--dialect", "postgress"], "Did you mean 'postgres'?"),
        (["--templates", "nowhere"], "no folder nowhere"),
        (["--config", "nowhere.toml"], "nowhere.toml"),
        (["--test", EXAMPLES / "tennis.csv"], "no column 'default'"),
        (["--test", EXAMPLES / "tennis.csv", "--holdout", 0.3], "Leave out --holdout"),
        (["--max-rules", 3], "compact"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(table, tmp_path, flags, message):
    assert message in refusal("audit", table, "--algorithm", "cart", *flags, "-o", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_given_model_takes_no_learning_options_and_is_never_overwritten(table, written):
    model = written / "model.json"
    assert "--max-depth does not apply" in refusal("audit", table, "--model", model, "--max-depth", 2)
    assert "cannot be ignored" in refusal("audit", table, "--model", model, "--ignore", "income")
    assert "is an input" in refusal("audit", table, "--model", model, "-o", written)


def test_without_xelatex_a_pdf_is_refused_and_the_rest_is_kept(table, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "needs xelatex" in refusal("audit", table, "--algorithm", "cart", "--pdf", "-o", tmp_path)
    assert (tmp_path / "report.tex").exists()


def test_every_kind_of_column_reason_and_split_has_its_wording():
    groups = {
        "kind": Kind,
        "left_out": Reason,
        "split": HoldoutKind,
        "algorithm": ENSEMBLES,
        "check": CHECKS,
        "trigger": CHECKS,
    }
    keys = {f"audit.{group}.{name}" for group, names in groups.items() for name in names}
    assert keys <= set(catalogue("en").entries)


def many_classes():
    table = loans(900)
    return table.assign(default=table.region + "-" + pd.qcut(table.income, 7, labels=False).astype(str))


def test_a_long_list_of_rules_continues_in_the_appendix():
    result = ruletree.audit(loans(1200), algorithm="cart", prune="none")
    count, (body, appendix) = len(result.model.rules), result.report.to_markdown().split("## Appendix A")
    assert f"the 15 largest of the {count} rules" in body
    assert f"| {count} | otherwise |" in body
    assert all(f"\n| {rule} | " in appendix for rule in range(1, count + 1))


def test_the_positive_class_of_two_is_yes_or_else_the_rarer():
    table = loans(200)
    for common, rare, positive in [("yes", "no", "yes"), (1, 0, 1), ("good", "bad", "bad"), (1, 2, 2)]:
        labels = np.where(table.income > 40, common, rare)
        assert (
            ruletree.audit(table.assign(default=labels), algorithm="cart").to_dict()["positive"] == positive
        )


def test_a_protected_number_is_cut_into_ranges():
    groups = ruletree.audit(
        loans(), algorithm="cart", protected="debt", favourable="no", holdout=0
    ).to_dict()["groups"][0]["groups"]
    assert [group["rows"] for group in groups] == pytest.approx([480] * 5, abs=5)
    assert groups[0]["name"].startswith("debt <= ")


@needs_xelatex
@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (loans(600), {"protected": "sex", "favourable": "no", "lang": "zh"}, "局限与监控"),
        (prices(600), {"protected": "region", "favourable": "low"}, "RMSE"),
        (many_classes(), {"algorithm": "c45", "protected": "sex"}, "Name that class"),
        (FIXTURES / "cases" / "special-characters" / "train.csv", {}, "no independent test"),
    ],
    ids=["chinese", "regression", "many classes", "special characters"],
)
def test_the_latex_compiles_and_fits_its_pages(data, options, words):
    assert words in printed_text(ruletree.audit(data, **options).report)


@needs_chromium
def test_in_a_browser_the_rule_table_sorts_and_filters_with_no_network(tmp_path):
    ruletree.audit(
        loans(),
        algorithm="cart",
        prune="none",
        max_depth=4,
        simplify="none",
        protected="sex",
        favourable="no",
    ).report.save(tmp_path / "r.html")
    with opened(tmp_path / "r.html") as page:
        rules = page.locator("table", has_text="income <=").first
        rules.get_by_text("Training rows", exact=True).click()
        sizes = [
            int(text.replace(",", "")) for text in rules.locator("tbody td:nth-child(4)").all_inner_texts()
        ]
        assert len(sizes) > 2
        assert sizes in (sorted(sizes), sorted(sizes, reverse=True))
        page.locator("input[type=search]").first.fill("thin")
        assert 0 < rules.locator("tbody tr:visible").count() == rules.inner_text().count("thin") < len(sizes)
        assert fits_on_paper(page)
