"""Word files, read back from their XML, by pandoc and by LibreOffice."""

import subprocess

import pytest

import ruletree
from ruletree.document import Document, Equation, Heading, Math, Name, Paragraph, TableBlock
from ruletree.errors import RuleTreeError
from ruletree.reports.report import Report
from tests.support.command import run
from tests.support.paths import EXAMPLES
from tests.support.word import WordFile, needs_libreoffice, needs_pandoc, printed_pages

SMALL_TABLES = sorted(path.stem for path in EXAMPLES.glob("*.csv") if path.stem != "titanic")
FORMULAS = [
    r"-\sum_{k} \frac{|C_k|}{|D|} \log_2 \frac{|C_k|}{|D|}",
    r"\sum_{y \in D} (y - c(D))^2",
    r"\tilde{D}^{1} + \bar{y} + 2\sqrt{e} + 0.1^{\dagger} + \mathrm{Gain}^{\ast}(D)",
    r"\sum_{k=0}^{\lfloor T/2 \rfloor} \binom{T}{k} \exp\biggl(-\frac{1}{2} T(1 - 2 e)^2\biggr)",
    r"\sum_{i:\ h(x_i) \ne y_i} w_{t,i} + H(D \mid A)",
    r"\frac{1}{40} \times (" + " + ".join(["1.234"] * 40) + ")",
    r"-\biggl(" + " + ".join([r"\frac{1}{9} \log_2 \frac{1}{9}"] * 12) + r"\biggr)",
    r"\begin{cases} 1, & x \le 2 \\ 3, & x > 2 \end{cases}",
]


def formulas_report():
    left = Math(("f(", Name('a "b" <&> {c}'), ")"))
    return Report(Document("t", [Equation(left, [Math((each,)), Math(("1",))]) for each in FORMULAS]))


@pytest.mark.parametrize("table", SMALL_TABLES)
def test_no_examples_word_file_has_raw_tex(table):
    language = "zh" if table.startswith(("water", "loan")) else "en"
    word = WordFile(ruletree.derive(EXAMPLES / f"{table}.csv", lang=language).to_docx())
    assert word.raw_tex == []
    assert min(word.count(tag) for tag in ("oMath", "f", "tbl", "drawing")) > 0


def test_the_command_writes_the_same_file_each_time(tmp_path):
    run("derive", EXAMPLES / "tennis.csv", "-o", tmp_path / "answer.docx")
    assert [each.name for each in tmp_path.iterdir()] == ["answer.docx"]
    piped = run("derive", EXAMPLES / "tennis.csv", "--format", "docx").output_bytes
    assert piped == (tmp_path / "answer.docx").read_bytes()
    assert {each.date_time[0] for each in WordFile(piped).package.infolist()} == {1980}


def test_users_text_stays_text():
    text = '</w:t> & <b> "x" \x00'
    blocks = [Heading(text), Paragraph(text), TableBlock([text], [[text]], "l")]
    word = WordFile(Report(Document(text, blocks)).to_docx())
    assert [each for each in word.paragraphs if each] == ['</w:t> & <b> "x" \\x00'] * 5


def test_a_template_that_is_not_xml_is_refused(tmp_path):
    (tmp_path / "word").mkdir()
    (tmp_path / "word" / "styles.xml.j2").write_text("<w:style>")
    with pytest.raises(RuleTreeError, match="cannot be used"):
        Report(Document("t", []), templates=tmp_path).to_docx()


@needs_pandoc
def test_pandoc_reads_the_equations_back_as_they_were_meant():
    read = subprocess.check_output(["pandoc", "-f", "docx", "-t", "latex"], input=formulas_report().to_docx())
    latex = "".join(read.decode().split())
    for expected in (r"\sqrt{e}", r"\widetilde{D}", r"\sum_{k}", "{(y-c(D))}^{2}"):
        assert expected in latex
    assert WordFile(formulas_report().to_docx()).body.find(".//{*}fPr/{*}type").values() == ["noBar"]


@needs_pandoc
@pytest.mark.parametrize("reader", ["markdown", "gfm+tex_math_dollars"])
def test_markdown_survives_pandoc(reader):
    reports = [
        formulas_report(),
        ruletree.derive(EXAMPLES / "watermelon_2.0a.csv", algorithm="c45", lang="zh", depth=1),
        ruletree.derive(EXAMPLES / "watermelon_2.0a.csv", notation="li", worksheet=True, depth=1),
        ruletree.derive(EXAMPLES / "watermelon_3.0a.csv", algorithm="adaboost", trees=3),
    ]
    markdown = "\n".join(report.to_markdown() for report in reports)
    command = ["pandoc", "--fail-if-warnings", "-f", reader, "-t", "docx", "-o", "-"]
    word = WordFile(subprocess.check_output(command, input=markdown.encode()))
    assert word.raw_tex == []
    assert word.count("oMathPara") == markdown.count("$$") // 2


@needs_libreoffice
def test_libreoffice_reads_every_kind_of_formula(tmp_path):
    formulas_report().save(tmp_path / "formulas.docx")
    (pages,) = printed_pages(tmp_path / "formulas.docx")
    assert "¿" not in "".join(pages)  # its mark for a formula that it cannot read
    assert "".join(pages).count("1.234") == 40


def test_an_audit_is_a_word_file_alone_or_in_its_folder(tmp_path):
    table = EXAMPLES / "watermelon_3.0.csv"
    run("audit", table, "--algorithm", "cart", "--lang", "zh", "-o", tmp_path / "audit.docx")
    assert [each.name for each in tmp_path.iterdir()] == ["audit.docx"]
    word = WordFile((tmp_path / "audit.docx").read_bytes())
    assert word.raw_tex == []
    assert min(word.count(tag) for tag in ("oMath", "tbl", "drawing", "hyperlink")) > 0
    run("audit", table, "--algorithm", "cart", "--docx", "-o", tmp_path / "out")
    assert WordFile((tmp_path / "out" / "report.docx").read_bytes()).count("tbl") > 0
