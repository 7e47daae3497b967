"""The books' figures, read from the rendered documents."""

import json
import re
from decimal import ROUND_HALF_UP, Decimal
from functools import cache

import pytest

import ruletree
from tests.support.derivations import results, table_rows
from tests.support.paths import EXAMPLES, FIXTURES

BOOKS = json.loads((FIXTURES / "textbook.json").read_text("utf-8"))
CLASSIFIED = list(BOOKS["tables"])
SYMBOLS = {"gain": "Gain", "split_info": "IV", "gain_ratio": "Gain_ratio", "gini_index": "Gini_index"}


@cache
def derived(table, **options):
    return ruletree.derive(EXAMPLES / f"{table}.csv", **options)


@cache
def text(table, **options):
    return derived(table, digits=6, **options).to_markdown()


def left_side(quantity, column, rows="D"):
    column = column.replace(" ", "")
    return f"IV({column})" if quantity == "split_info" else f"{SYMBOLS[quantity]}({rows},{column})"


def rows_of(table, quantity):
    return "tildeD" if table == "watermelon_2.0a" and quantity == "gini_index" else "D"


@pytest.mark.parametrize("table", CLASSIFIED)
def test_every_root_figure_is_printed(table):
    book = BOOKS["tables"][table]
    by_ratio, by_gini = (results(text(table, criterion=name, depth=1)) for name in ("gain-ratio", "gini"))
    in_two = results(text(table, algorithm="cart", depth=1))
    assert by_ratio["Ent(D)"] == pytest.approx(book["entropy"], abs=1e-6)
    assert by_gini["Gini(D)"] == pytest.approx(book["gini"], abs=1e-6)
    for column, figures in book["attributes"].items():
        for quantity in ("gain", "split_info", "gain_ratio"):
            assert by_ratio[left_side(quantity, column)] == pytest.approx(figures[quantity], abs=1e-6)
        index = left_side("gini_index", column, rows_of(table, "gini_index"))
        assert in_two[index] == pytest.approx(figures["binary_gini"], abs=1e-6)
        if "threshold" in figures:
            assert f"The threshold {figures['threshold']} gives" in text(
                table, criterion="gain-ratio", depth=1
            )
            assert f"The threshold {figures['binary_left']} gives" in text(table, algorithm="cart", depth=1)
        else:
            assert by_gini[index] == pytest.approx(figures["gini_index"], abs=1e-6)


@pytest.mark.parametrize("table", CLASSIFIED)
def test_json_has_every_root_figure(table):
    root = json.loads(derived(table).to_json())["nodes"][0]
    book = BOOKS["tables"][table]["attributes"]
    assert root["chosen"] == max(book, key=lambda column: book[column]["gain"])
    assert [each["column"] for each in root["candidates"]] == list(book)
    for candidate in root["candidates"]:
        for name in (*SYMBOLS, "threshold"):
            assert candidate[name] == pytest.approx(book[candidate["column"]].get(name), abs=1e-6)


@pytest.mark.parametrize(
    ("table", "figure"),
    [(table, figure) for table, each in BOOKS["printed"].items() for figure in each],
    ids=str,
)
def test_every_figure_that_a_book_prints(table, figure):
    quantity, column = figure["quantity"], figure.get("of")
    options = {"algorithm": "cart" if "gini" in quantity else "c45", "depth": 1}
    if "where" in figure:
        options = {"node": figure["where"]}
    if column == "编号":
        options["categorical"] = column
    markdown = text(table, **options)
    if quantity == "threshold":
        assert f"The threshold {figure['exact']} gives" in markdown
    elif "subset" in figure:
        section = markdown.split(f"Splitting on {column}")[1].split("####")[0]
        row = next(
            row
            for row in table_rows(section)
            if set(figure["subset"]) in [set(each.split(", ")) for each in row[:2]]
        )
        assert float(row[-1]) == pytest.approx(figure["exact"], abs=1e-6)
    else:
        bare = {re.sub(r"D\^\d", "D", left): value for left, value in reversed(results(markdown).items())}
        left = {"entropy": "Ent(D)", "gini": "Gini(D)"}.get(quantity) or left_side(quantity, column)
        assert bare[left] == pytest.approx(figure["exact"], abs=1e-6)


@pytest.mark.parametrize(
    "book",
    [each for each in BOOKS["trees"] if each["method"] in ("gain", "textbook C4.5")],
    ids=lambda each: str(each["figure"]),
)
def test_the_books_trees(book):
    nodes = derived(book["table"], algorithm="id3" if book["method"] == "gain" else "c45").to_dict()["nodes"]
    leaves = {
        (tuple(each["path"]), str(each["prediction"]), round(each["weight"], 6))
        for each in nodes
        if not each["chosen"]
    }
    assert leaves == {(tuple(path), label, weight) for path, label, weight in book["rules"]}


@pytest.mark.parametrize("method", ["pre", "post"])
def test_zhous_pruning_steps(method):
    book = BOOKS["pruning"]
    validation = EXAMPLES / "watermelon_2.0_validation.csv"
    report = derived(
        "watermelon_2.0_train", validation=validation, prune=method, priority=tuple(book["priority"])
    )
    markdown = report.to_markdown()
    shown = [row for row in table_rows(markdown) if len(row) == 5 and "/7 = " in row[2]]
    for row, step in zip(shown, book[f"{method}_steps"], strict=True):
        assert row[0].partition(": ")[2] == " and ".join(step["node"])
        assert (row[1][0], row[2][0]) == (str(step["before"]), str(step["after"]))
        assert (row[4] in ("split", "prune")) == step["applied"]
    assert f"is 5/7 = {book['printed_percent'][method]}%" in markdown
    # Zhou, section 4.3: the rows that the single node, the grown tree and the pruned tree get right.
    for rows in ("4, 5, 8" if method == "pre" else "4, 11, 12", "4, 5, 8, 11, 12"):
        assert f"gets these validation rows right: {rows}. " in markdown
    assert set(report.pictures()) == {"tree.svg", *["tree-before-pruning.svg"] * (method == "post")}


def test_missing_values_are_worked_in_exact_fractions():
    book, markdown = BOOKS["missing"], text("watermelon_2.0a")
    real = results(text("watermelon_2.0a", algorithm="c45", textbook=False, depth=1))
    for column, figures in book["attributes"].items():
        section = markdown.split(f"Splitting on {column}")[1]
        assert r"\frac{{{}}}{{{}}}".format(*figures["rho"].split("/")) in section.split("| Subset")[0]
        assert results(section)[left_side("gain", column, "tildeD")] == pytest.approx(
            figures["gain_known"], abs=1e-6
        )
        assert real[f"IV({column})"] == pytest.approx(figures["split_info_c45"], abs=1e-6)
    assert "纹理 is missing in these rows: 8, 10. Each goes down every branch" in markdown
    for value, weight in book["weights"].items():
        assert r"| 纹理 = {} | $\frac{{{}}}{{{}}}".format(value, *weight.split("/")) in markdown
    assert "8 (7/15), 10 (7/15)" in markdown


def test_lis_regression_split():
    book, markdown = BOOKS["regression"], text("regression", depth=1)
    found = results(markdown)
    expected = {
        "c(D)": "mean",
        "SSE(D)": "sse",
        "c(D^1)": "left_mean",
        "c(D^2)": "right_mean",
        "SSE(D,x)": "split_sse",
    }
    assert {left: found[left] for left in expected} == pytest.approx(
        {left: book[name] for left, name in expected.items()}
    )
    by_threshold = {
        row[0]: float(row[3]) for row in table_rows(markdown) if row[0] in book["sse_by_threshold"]
    }
    assert by_threshold == pytest.approx(book["sse_by_threshold"], abs=1.1e-6)


@pytest.mark.parametrize(
    ("notation", "left"),
    [
        ("zhou", "Gain(D,Outlook)"),
        ("li", "g(D,Outlook)"),
        ("han", "Gain(Outlook)"),
        ("mitchell", "Gain(S,Outlook)"),
    ],
)
def test_each_notation_uses_its_books_symbols(notation, left):
    found = results(derived("tennis", notation=notation).to_markdown())
    assert found[left] == 0.247
    whole = {"zhou": "Ent(D)", "li": "H(D)", "han": "Info(D)", "mitchell": "Entropy(S)"}[notation]
    assert found[whole] == 0.940


def test_a_result_is_rounded_once_and_a_note_says_why_it_differs_from_the_book():
    markdown = derived("watermelon_2.0").to_markdown()
    assert r"0.998 - 0.889 = 0.108^{\dagger}" in markdown  # the book prints 0.109
    assert markdown.count("come to 0.109, but the true value is 0.108125") == 1
    assert markdown.count(r"0 \log_2 0 = 0") == 1
    assert (
        markdown.index(r"\frac{0}{2} \log_2")
        < markdown.index(r"0 \log_2 0 = 0")
        < markdown.index("Splitting on 敲声")
    )


def test_many_digits_are_true_digits():
    entropy = -(Decimal("0.4") * Decimal("0.4").ln() + Decimal("0.6") * Decimal("0.6").ln())
    for base, value in ((2, entropy / Decimal(2).ln()), ("e", entropy)):
        shown = value.quantize(Decimal("1e-20"), ROUND_HALF_UP)
        assert f"= {shown}" in derived("fish", digits=20, base=base).to_markdown()


def test_closed_forms():
    # -(2/5 log 2/5 + 3/5 log 3/5) = log 5 - 2/5 - 3/5 log 3
    assert (
        r"\log_2 5 - \frac{2}{5} - \frac{3}{5}\log_2 3 = 0.971" in derived("fish", exact=True).to_markdown()
    )
    assert r"\frac{12}{25} = 0.480" in derived("fish", exact=True, algorithm="cart").to_markdown()


def test_an_identifier_shows_why_gain_favours_many_values():
    assert "不具有泛化能力" in derived("watermelon_2.0", categorical="编号", lang="zh").to_markdown()
    assert "不具有泛化能力" not in derived("watermelon_2.0", lang="zh").to_markdown()
