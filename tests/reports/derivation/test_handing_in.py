"""Brief derivations, each book's own words, typesetting, and worksheets."""

import json
import re

import pytest

import ruletree
from ruletree.render.documents import formulas
from ruletree.render.documents.pdf import compile_latex
from tests.support.command import run
from tests.support.derivations import results, table_rows
from tests.support.latex import needs_xelatex
from tests.support.paths import EXAMPLES
from tests.support.word import needs_libreoffice, printed_pages

WATERMELON = EXAMPLES / "watermelon_2.0.csv"


def markdown(table, **options):
    return ruletree.derive(EXAMPLES / f"{table}.csv", **options).to_markdown()


def test_a_brief_derivation_works_the_root_and_tabulates_the_rest():
    text = markdown("watermelon_2.0", brief=True)
    root, *others = text.split("\n### ")[1:]
    # Zhou, section 4.2.1.
    assert results(root)["Gain(D,纹理)"] == 0.381
    assert root.count("#### Splitting on") == 6
    assert [(each.count("\n| ---"), each.count("####")) for each in others] == [(1, 0)] * 4
    gains = {row[0]: (row[1].replace("\u00a0", " "), row[3]) for row in table_rows(others[0])}
    assert gains["色泽"] == ("青绿 3:1; 乌黑 3:1; 浅白 1:0", "0.043")
    assert gains["敲声"][1] == "0.331"
    assert re.findall("^## (.*)", text, re.M) == ["Growing the tree", "The result"]
    assert "Simplifying" not in text
    assert "Simplifying" in markdown("watermelon_2.0", brief=True, simplify="exact")


@needs_xelatex
def test_the_brief_watermelon_fits_on_four_pages_of_pdf():
    report = ruletree.derive(WATERMELON, brief=True, lang="zh")
    _, log = compile_latex(report.to_latex("."), report.pictures("pdf"))
    assert int(re.search(r"\((\d+) pages", log)[1]) <= 4


@needs_libreoffice
def test_the_brief_watermelon_fits_on_four_pages_of_word(tmp_path):
    ruletree.derive(WATERMELON, brief=True, lang="zh").save(tmp_path / "answer.docx")
    (pages,) = printed_pages(tmp_path / "answer.docx")
    assert len(pages) <= 4
    assert "¿" not in "".join(pages)


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("options", [{"brief": True}, {"depth": 2}, {"categorical": "编号"}])
def test_no_document_talks_of_flags(lang, options):
    assert not re.search(r"--[a-z]|ruletree ", markdown("watermelon_2.0", lang=lang, **options))


def test_the_flag_for_the_other_side_of_a_tie_is_a_notice():
    flag = re.search(r"'脐部' at node 1, add --priority (\S+)", run("derive", WATERMELON).err)[1]
    other = json.loads(run("derive", WATERMELON, "--priority", flag, "--format", "json").out)
    assert [node["chosen"] for node in other["nodes"][:2]] == ["纹理", "脐部"]


@pytest.mark.parametrize(
    ("notation", "lang", "used", "unused"),
    [
        ("li", "zh", ["特征", "经验熵", "经验条件熵", "信息增益比", "g_R("], ["属性", "信息熵", "增益率"]),
        ("zhou", "zh", ["属性", "信息熵", "增益率", "固有值"], ["特征", "经验熵"]),
        ("han", "zh", ["期望信息", "分裂信息", r"\mathrm{Info} _ {\text{年龄}}(D)"], ["信息熵", "固有值"]),
        ("han2001", "en", ["I(6, 9)", r"E(\text{年龄})"], ["Info} _"]),
        ("li", "en", ["A feature", "empirical entropy", "information gain ratio"], ["ttribute"]),
    ],
)
def test_each_notation_has_its_books_words(notation, lang, used, unused):
    text = markdown("loan", notation=notation, lang=lang, algorithm="c45")
    assert [each for each in used if each not in text] == []
    assert [each for each in unused if each in text] == []


def test_a_books_words_spare_the_users_names():
    table = {"属性": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5], "类": list("aabbbb")}
    assert "考察特征“属性”" in ruletree.derive(table, notation="li", lang="zh").to_markdown()


def test_every_bound_is_typeset():
    text = markdown("watermelon_3.0a", algorithm="cart", prune="cost-complexity")
    assert "密度 ≤ 0.3815" in text
    assert not re.search("[<>]=", text)


def test_a_formula_breaks_outside_its_brackets_where_it_can():
    inner = " + ".join([r"\frac{1}{3} \times 0.918"] * 4)
    lines = formulas.lines("G(D, a)", [rf"\biggl({inner}\biggr) - ({inner}) + f(a, b)"])
    assert len(lines) > 1
    assert [line.count("(") - line.count(")") for line in lines] == [0] * len(lines)
    assert len(formulas.lines("x", [f"({' + '.join([inner] * 4)})"])) > 1


def test_a_short_bracket_in_a_sentence_is_kept_whole():
    report = ruletree.derive(WATERMELON, brief=True, lang="zh")
    assert r"\mbox{（色泽 = 青绿）}" in report.to_latex()
    assert 'nowrap">（色泽 = 青绿）<' in report.to_html()


def test_a_worksheet_can_hide_its_tree():
    options = {"prune": "post", "validation": EXAMPLES / "watermelon_2.0_validation.csv", "key": False}
    sheets = [
        markdown("watermelon_2.0_train", hide_tree=True, priority=priority, **options)
        for priority in (["色泽"], ["脐部"])  # which tie at the root, and lead to different trees
    ]
    frames = "#### The node where"
    assert sheets[0].split(frames)[0] == sheets[1].split(frames)[0]
    assert not re.search(r"Node \d|(色泽|脐部) =", sheets[0].split(frames, 1)[1])
    assert re.search(r"Name: \S+ +Class: \S+ +Student number: \S+", sheets[0])
    assert "<br><br>" in sheets[0]
    assert "Node 1: " in markdown("watermelon_2.0_train", worksheet=True, **options)


def test_a_forests_worksheet_can_hide_its_trees():
    options = {"algorithm": "forest", "trees": 2, "key": False}
    assert "Node 1: " in markdown("watermelon_3.0a", worksheet=True, **options)
    assert not re.search(r"Node \d", markdown("watermelon_3.0a", hide_tree=True, **options))
