"""Derivations as their readers get them: from the command, on paper and in a browser."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import ruletree
from ruletree.cli.app import main
from ruletree.data.infer.schema import training_set
from ruletree.data.io.read import read_table
from ruletree.document import Document
from ruletree.learn.train import train
from ruletree.model.trace import TOP_SPLITS
from ruletree.options import Options
from ruletree.reports.derivation.top_splits import top_splits
from ruletree.reports.report import Report
from tests.support.browser import fits_on_paper, needs_chromium, opened
from tests.support.latex import needs_xelatex, pdf_text, printed_text
from tests.support.paths import CASES, EXAMPLES

TENNIS, WATERMELON = str(EXAMPLES / "tennis.csv"), str(EXAMPLES / "watermelon_2.0.csv")
AWKWARD = [
    case
    for case in CASES
    if case.name in ("awkward-names", "special-characters", "chinese-gbk", "tiny-thresholds")
]


def joined(reports, language):
    """One document, because starting xelatex or a browser takes longer than the pages do."""
    blocks = [
        type(block)(**{**vars(block), "name": f"{number}-{block.name}"}) if hasattr(block, "draw") else block
        for number, report in enumerate(reports)
        for block in report.document.blocks
    ]
    return Report(Document("all", blocks), language)


def assorted(language):
    def derive(table, **options):
        return ruletree.derive(EXAMPLES / f"{table}.csv", lang=language, **options)

    reports = [
        *(ruletree.derive(case / "train.csv", lang=language, algorithm="c45", depth=2) for case in AWKWARD),
        derive("watermelon_2.0", categorical="编号", algorithm="c45", exact=True, depth=1),
        derive("watermelon_2.0a", algorithm="cart", notation="li", worksheet=True, depth=1),
        derive("watermelon_3.0a", notation="han", base="e", digits=12, depth=1),
        derive("tennis_numeric", notation="mitchell", algorithm="c45", textbook=False),
        derive("regression", textbook=False, depth=1),
        derive("tennis", criterion="chi2", prune="post", depth=1),
        derive("watermelon_3.0a", algorithm="adaboost", trees=3),
        derive("watermelon_2.0a", algorithm="chaid", depth=1, ignore=["根蒂", "敲声"]),
        derive("loan", algorithm="c50", prune="mdl", depth=1),
    ]
    return joined(reports, language)


@needs_xelatex
@pytest.mark.parametrize(("language", "words"), [("en", "information gain"), ("zh", "信息增益")])
def test_latex_has_every_glyph_and_stays_on_the_page(language, words):
    text = printed_text(assorted(language))
    for expected in (words, "4.087", "<b>bold</b>", "net_income"):
        assert expected in text


@needs_chromium
def test_html_works_offline_and_fits_on_paper(tmp_path):
    assorted("zh").save(tmp_path / "all.html")
    with opened(tmp_path / "all.html") as page:
        assert "<b>bold</b>" in page.inner_text("main")
        assert page.locator("main b").count() == 0
        top, bottom = (page.locator("mfrac").first.locator("> *").nth(each).bounding_box() for each in (0, 1))
        assert top["y"] + top["height"] <= bottom["y"]
        assert fits_on_paper(page)


def test_markdown_leaves_every_formula_as_it_is():
    """GitHub parses Markdown first, and finds the maths in what is left."""
    markdown = assorted("zh").to_markdown()
    # GitHub keeps a line break that ends a line. The underscore of Gain_ratio has no safe spelling.
    markdown = markdown.replace(" \\\\\n", "\n").replace(r"\_", "")
    html = MarkdownIt("commonmark").enable("table").render(markdown)
    unprotected = re.sub(r"(?s)```.*?```", "", markdown)
    formulas = re.findall(r"(?s)\$\$.*?\$\$|\$.*?\$", unprotected)
    assert len(formulas) > 200
    assert [each for each in formulas if each.replace("&", "&amp;").replace('"', "&quot;") not in html] == []
    inline = re.finditer(r"(.?)\$[^$\n]+\$(.?)", re.sub(r"(?s)\$\$.*?\$\$", "", unprotected))
    assert [each[0] for each in inline if each[1] not in " (" or each[2] not in " .,;:)"] == []


@needs_xelatex
def test_the_command_writes_a_pdf(tmp_path):
    assert main(["derive", WATERMELON, "--lang", "zh", "-o", str(tmp_path / "answer.pdf")]) == 0
    assert "0.381" in pdf_text((tmp_path / "answer.pdf").read_bytes())
    assert [each.name for each in tmp_path.iterdir()] == ["answer.pdf"]


@pytest.mark.parametrize(
    ("name", "link"), [("my answer.md", r"\]\((.*?)\)"), ("my answer.tex", r"\\rtfigure\{[\d.]+\}\{(.*?)\}")]
)
def test_a_saved_file_finds_its_pictures(tmp_path, name, link):
    assert main(["derive", TENNIS, "-o", str(tmp_path / name)]) == 0
    (picture,) = re.findall(link, (tmp_path / name).read_text("utf-8"))
    assert (tmp_path / picture).stat().st_size > 1000


def test_formats_on_standard_output(capsys):
    assert main(["derive", TENNIS, "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)["nodes"][0]["chosen"] == "Outlook"
    assert main(["derive", TENNIS, "--fragment"]) == 0
    fragment = capsys.readouterr().out
    assert r"\section" in fragment
    assert r"\documentclass" not in fragment


def test_a_language_from_the_users_folder_reaches_the_pictures(tmp_path):
    (tmp_path / "wording" / "de").mkdir(parents=True)
    (tmp_path / "wording" / "de" / "ours.toml").write_text('derive.quantity.gain = "Informationsgewinn"')
    report = ruletree.derive(EXAMPLES / "tennis_numeric.csv", lang="de", templates=tmp_path, depth=1)
    assert "| Informationsgewinn |" in report.to_markdown()
    assert b"Informationsgewinn" in report.pictures()["cuts-root-column2.svg"]


def test_a_notebook_gets_html_that_keeps_its_style_to_itself():
    html = ruletree.derive(TENNIS)._repr_html_()
    assert "<math" in html
    assert not re.search(r"<html|<script|^body", html, re.M)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--node", "9"], "no node '9'"),
        (["--node", "Outlook=Suny"], "Did you mean 'Outlook = Sunny'"),
        (["--node", "2.1"], "node 2, which is a leaf"),
        (["--lang", "fr"], "no language 'fr'"),
        (["--notation", "zou"], "Did you mean 'zhou'"),
        (["--digits", "0"], "digits must be"),
        (["-o", "answer.odt"], "no format 'odt'"),
        (["--format", "md", "--fragment"], "Only LaTeX"),
        (["--templates", "absent"], "no folder absent"),
        (["-o", "table.csv", "--format", "md"], "is an input"),
    ],
)
def test_refusals(tmp_path, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_bytes((EXAMPLES / "tennis.csv").read_bytes())
    assert main(["derive", "table.csv", *flags]) == 2
    assert message in capsys.readouterr().err
    assert [each.name for each in tmp_path.iterdir()] == ["table.csv"]


@pytest.mark.parametrize(
    ("options", "nodes"),
    [
        ({}, ["根结点", "结点 1", "结点 1.2", "结点 1.2.2", "结点 2"]),
        ({"depth": 1}, ["根结点"]),
        ({"depth": 2}, ["根结点", "结点 1", "结点 2"]),
        ({"node": "1.2"}, ["结点 1.2"]),
        ({"node": "纹理=清晰，根蒂 = 稍蜷", "depth": 2}, ["结点 1.2", "结点 1.2.2"]),
        ({"node": 3}, ["结点 3"]),
    ],
)
def test_depth_and_node_choose_what_is_worked_out(options, nodes):
    markdown = ruletree.derive(WATERMELON, lang="zh", **options).to_markdown()
    assert re.findall(r"^### (根结点|结点 [\d.]+)", markdown, re.M) == nodes
    assert ("其余从略" in markdown) == bool(options)


def test_a_worksheet_holds_no_answer_before_its_key():
    sheet, key = ruletree.derive(WATERMELON, worksheet=True).to_markdown().split("## Answer key")
    assert not re.search(r"\d\.\d{3}|chosen|mermaid", sheet)
    assert sheet.count("Splitting on") == key.count("Splitting on")
    assert "0.381" in key
    assert ruletree.derive(WATERMELON, worksheet=True, key=False).to_markdown().strip() == sheet.strip()


def test_a_large_table_gives_a_short_document_that_says_what_it_left_out():
    random, rows = np.random.default_rng(0), 100_000
    frame = pd.DataFrame(random.normal(size=(rows, 3)).round(4), columns=list("abc"))
    frame["city"] = np.char.add("c", random.integers(300, size=rows).astype(str))
    frame.loc[::7, "a"] = np.nan
    frame["y"] = np.where(frame["b"] + random.normal(size=rows) > 0, "up", "down")
    markdown = ruletree.derive(frame, max_depth=6).to_markdown()
    assert len(markdown) < 80_000
    for omission in (
        "The rows are left out",
        "this document works out 5",
        "around the best",
        "rules are left out",
    ):
        assert omission in markdown


@pytest.mark.parametrize(("algorithm", "decider"), [("c45", "after this penalty"), ("cart", "Gini index")])
def test_an_audit_gets_the_real_models_top_splits_and_no_row(algorithm, decider):
    options = Options(algorithm=algorithm)
    dataset, _ = training_set(read_table(EXAMPLES / "tennis_numeric.csv"), options)
    trace = train(dataset, options, trace=TOP_SPLITS).trace
    markdown = Report(Document("t", top_splits(trace))).to_markdown()
    assert decider in markdown
    assert "0.9403" in markdown  # Quinlan's 0.940 bits
    assert not re.search(r"\| Rows \||In order, the values|^## ", markdown, re.M)
