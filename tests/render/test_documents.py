"""Every kind of block, with hostile text, through every format."""

import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ruletree.conditions import Interval
from ruletree.document import (
    Blank,
    Bullets,
    Callout,
    Code,
    Conjunction,
    Contents,
    Document,
    Equation,
    Heading,
    Joined,
    Listing,
    Math,
    Name,
    Paragraph,
    Strong,
    TableBlock,
)
from ruletree.errors import RuleTreeError
from ruletree.render import escaping
from ruletree.reports.report import Report
from ruletree.schema import Column
from tests.support.browser import fits_on_paper, needs_chromium, opened
from tests.support.latex import compile_cleanly, needs_xelatex, pdf_text, printed_text

HOSTILE = [
    "50% off & $5 #1 a_b {x} ^~",
    r"\input{/no/such/file} \end{document}",
    "<script>alert(1)</script> <b>x</b>",
    "[0,5) a--b *c* `d` x|y",
    "≤ ∈ α 喆 镕 Ж é ① 😀 𠮷 ก",
    "two\nlines\x07",
    "W" * 150,
]
GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def hostile_document():
    term = r"\frac{1}{17}\log_2\frac{1}{17}"
    blocks = [Contents()]
    for text in HOSTILE:
        formula = Math((r"\mathrm{Gain\_ratio}(D, ", Name(text), ")"))
        blocks += [
            Heading(text),
            Paragraph(Joined([text, Strong(text), Code(text), formula, Blank()])),
            Callout(text, "high"),
            Bullets([text]),
            Equation(formula, [Math((" + ".join([term] * 17),)), Math((Blank(),))]),
            Listing(f"{text}\n    {text}"),
        ]
    age = Conjunction((Interval(Column("age"), high=30, includes_missing=True),))
    scores = [[age, "9.5%", 1200], ["b", "10.0%", 30], ["c", "untested", 4]]
    blocks += [
        TableBlock(["name", "text"], [[text, text] for text in HOSTILE], "lw", caption=HOSTILE[0]),
        TableBlock(["rule", "share", "rows"], scores, "wrr", sortable=True),
        TableBlock([], [["tall", "word " * 3000 + "finis"]], "lw"),
    ]
    return Document(HOSTILE[0], blocks, subtitle=HOSTILE[4])


@given(st.text(st.sampled_from(list("\\`*_[]()<>|&#~$!-+=.:/ 1aé中;")), min_size=1, max_size=12))
def test_markdown_shows_any_text_as_it_is(text):
    for source, pattern in (("{}", "<p>(.*)</p>"), ("| x |\n|-|\n| {} |", "<td>(.*)</td>")):
        html = GITHUB.render(source.format(escaping.markdown(text))).replace("<span>$</span>", "$")
        shown = "".join(re.findall(pattern, html))
        assert "<" not in shown
        assert unescape(shown) == text.strip()


def test_markdown_leaves_ordinary_rules_readable():
    assert escaping.markdown("net_income <= -1.5 and age > 30") == "net_income <= -1.5 and age > 30"


@pytest.mark.parametrize(
    ("text", "cell"), [("=1+1", "'=1+1"), ("@a", "'@a"), ("-1.5", "-1.5"), ("a=b", "a=b")]
)
def test_a_spreadsheet_cell_is_never_a_formula(text, cell):
    assert escaping.spreadsheet(text) == cell


def test_markdown_keeps_hostile_text_out_of_the_markup():
    html = GITHUB.render(Report(hostile_document()).to_markdown())
    assert set(re.findall(r"<(\w+)", html)) <= {
        *("h1", "h2", "p", "strong", "span", "code", "pre", "blockquote", "ul", "li"),
        *("table", "thead", "tbody", "tr", "th", "td"),
    }
    assert html.count("<h2>") == len(HOSTILE)
    assert html.count("<td") == 2 * len(HOSTILE) + 9 + 2


@needs_xelatex
@pytest.mark.parametrize(("language", "condition"), [("en", "age <= 30 or missing"), ("zh", "或缺失")])
def test_latex_prints_hostile_text_within_the_page(language, condition):
    text = printed_text(Report(hostile_document(), language))
    for expected in (*HOSTILE[:4], "喆", "Ж", "finis", condition):
        assert expected in text


@needs_xelatex
def test_a_table_too_wide_and_too_long_loses_no_cell():
    rows = [[f"r{row}c{column}" for column in range(30)] for row in range(70)]
    table = TableBlock([f"heading-{column}" for column in range(30)], rows, "l" + "r" * 29)
    printed = set(printed_text(Report(Document("wide", [table]))).split())
    assert printed >= {cell for row in rows for cell in row}


@needs_xelatex
def test_a_fragment_needs_only_the_packages_that_it_names():
    blocks = [Heading("one"), Callout("two"), TableBlock(["a"], [["three"]], "l"), Contents()]
    fragment = Report(Document("title", blocks)).to_latex(fragment=True)
    packages = re.search(r"\\usepackage\{.*\}", fragment)[0]
    source = (
        rf"\documentclass{{article}}{packages}\begin{{document}}\input{{part}}\input{{part}}\end{{document}}"
    )
    assert pdf_text(compile_cleanly(source, {"part.tex": fragment.encode()})).count("three") == 2


@needs_xelatex
@pytest.mark.parametrize("body", ["喆", r"\mbox{" + "wide " * 60 + "}"])
def test_the_latex_check_notices_faults(body):
    with pytest.raises(AssertionError, match=r"Missing character|Overfull"):
        compile_cleanly(rf"\documentclass{{article}}\begin{{document}}x {body}\end{{document}}")


@needs_chromium
def test_html_shows_hostile_text_and_its_tables_sort_and_filter(tmp_path):
    Report(hostile_document()).save(tmp_path / "report.html")
    with opened(tmp_path / "report.html") as page:
        assert page.locator("h2").all_inner_texts()[:5] == HOSTILE[:5]
        assert page.locator("mfrac").first.bounding_box()["height"] > 10
        table = page.locator(".sortable")

        def column(position):
            return table.locator(f"tbody tr:visible td:nth-child({position})").all_inner_texts()

        table.get_by_text("rows").click()
        assert column(3) == ["4", "30", "1,200"]
        table.get_by_text("share").click()
        table.get_by_text("share").click()
        assert column(2) == ["10.0%", "9.5%", "untested"]
        table.locator("input").fill("AGE")
        assert column(1) == ["age <= 30 or missing"]
        assert fits_on_paper(page)


def test_a_company_folder_overrides_templates_and_wording_and_adds_a_language(tmp_path):
    (tmp_path / "html").mkdir()
    (tmp_path / "html" / "page.css").write_text("body { color: teal }")
    (tmp_path / "wording" / "de").mkdir(parents=True)
    (tmp_path / "wording" / "de" / "ours.toml").write_text('page.table = "Tabelle {number}: {caption}"')
    html = Report(Document("t", [TableBlock(["a"], [["b"]], "l", caption="c")]), "de", tmp_path).to_html()
    assert "color: teal" in html
    assert "Tabelle 1: c" in html


def test_a_broken_template_is_named(tmp_path):
    (tmp_path / "markdown").mkdir()
    (tmp_path / "markdown" / "document.md.j2").write_text("fine\n{% if %}")
    with pytest.raises(RuleTreeError, match=r"document\.md\.j2, line 2"):
        Report(Document("t", []), templates=tmp_path).to_markdown()


def test_without_xelatex_the_source_is_kept_beside_the_users_own(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "answer.tex").write_text("my notes")
    for _ in range(2):
        with pytest.raises(RuleTreeError, match=r"needs xelatex.*answer-2\.tex"):
            Report(Document("t", [])).save(tmp_path / "answer.pdf")
    assert (tmp_path / "answer.tex").read_text() == "my notes"
    assert r"\begin{document}" in (tmp_path / "answer-2.tex").read_text()
    assert not (tmp_path / "answer.pdf").exists()


def test_a_report_never_comes_in_another_format_than_was_asked_for():
    report = Report(Document("t", []))
    assert report.text("latex") == report.to_latex()
    for method, format in ((report.text, "pdf"), (report.text, "rtf"), (report.binary, "html")):
        with pytest.raises(RuleTreeError, match=f"no format '{format}'"):
            method(format)
