"""On random tables, the working of ensembles, pruning and new samples equals a plain calculation."""

import os
import re
import subprocess
import sys
from ast import literal_eval
from collections import Counter
from math import exp, log, log2

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.tree import DecisionTreeClassifier

import ruletree
from ruletree.render.charts.spec import Regions
from ruletree.reports.derivation.writer import Writer
from tests.support.command import refusal, run
from tests.support.derivations import results, table_rows
from tests.support.paths import EXAMPLES

TENNIS = EXAMPLES / "tennis.csv"
seeds = pytest.mark.parametrize("seed", range(3))


def random_rows(seed, count=16, number=False):
    rng = np.random.default_rng(seed)
    u, v = (rng.permutation(40)[:count] + 0.25 for _ in range(2))
    y = (u + v + rng.normal(0, 14, count)).round(2)
    return pd.DataFrame({"u": u, "v": v, "y": y if number else np.where(y > np.median(y), "p", "q")})


def passing(rows, path):
    return rows.query(" and ".join(path)) if path else rows


def cuts(rows):
    """Each stump, as its test and the rows that pass."""
    for name in "uv":
        values = np.unique(rows[name])
        for middle in (values[1:] + values[:-1]) / 2:
            yield f"{name} ≤ {middle:g}", (rows[name] <= middle).to_numpy()


def stump_errors(markdown):
    rounds = markdown.split("\n### Round ")[1:]
    return [
        {row[0]: float(row[3]) for row in table_rows(each.split("\n## ")[0]) if " ≤ " in row[0]}
        for each in rounds
    ]


def gini(labels):
    return 1 - sum((count / len(labels)) ** 2 for count in Counter(labels).values())


@seeds
def test_adaboost_shows_each_stumps_weighted_error(seed):
    rows = random_rows(seed)
    markdown = ruletree.derive(rows, algorithm="adaboost", trees=3, digits=8).to_markdown()
    weights, y = np.full(len(rows), 1 / len(rows)), rows.y.to_numpy()
    for number, shown in enumerate(stump_errors(markdown), 1):
        wrong = {}
        for test, left in cuts(rows):
            sides = (
                max(pd.unique(y), key=lambda k: round(weights[side & (y == k)].sum(), 12))
                for side in (left, ~left)
            )
            wrong[test] = np.where(left, *sides) != y
        errors = {test: round(weights[each].sum(), 12) for test, each in wrong.items()}
        assert shown == pytest.approx(errors, abs=1e-8)
        best = min(errors, key=errors.get)
        alpha = log((1 - errors[best]) / errors[best]) / 2
        assert results(markdown)[f"alpha_{number}"] == pytest.approx(alpha, abs=1e-7)
        weights = weights * np.where(wrong[best], exp(alpha), exp(-alpha))
        weights /= weights.sum()
    assert number == 3


@seeds
@pytest.mark.parametrize("number", [True, False])
def test_a_boosting_trees_residuals_stumps_and_losses(seed, number):
    rows = random_rows(seed, 15, number)
    report = ruletree.derive(rows, algorithm="gbdt", trees=3, digits=7, learning_rate=0.5)
    markdown, y = report.to_markdown(), (rows.y if number else rows.y == "q").to_numpy(float)
    f = np.full(len(y), 0 if number else log(y.mean() / (1 - y.mean())))
    for at, (shown, record) in enumerate(
        zip(stump_errors(markdown), report.to_dict()["rounds"], strict=True), 1
    ):
        p = f if number else 1 / (1 + np.exp(-f))
        residuals, stumps = y - p, dict(cuts(rows))
        errors = {
            test: sum(residuals[side].var() * side.sum() for side in (left, ~left))
            for test, left in stumps.items()
        }
        assert record["residuals"] == pytest.approx(residuals)
        assert shown == pytest.approx(errors, abs=1e-6)
        left = stumps[min(errors, key=lambda test: round(errors[test], 9))]
        curvature = np.ones(len(y)) if number else p * (1 - p)
        f = f + 0.5 * np.where(
            left, *(residuals[side].sum() / curvature[side].sum() for side in (left, ~left))
        )
        loss = ((y - f) ** 2 if number else np.log1p(np.exp(f)) - y * f).sum()
        assert results(markdown)[f"L_{at}"] == pytest.approx(loss, abs=1e-6)
    assert at == 3


@seeds
@pytest.mark.parametrize(("algorithm", "depth"), [("bagging", 1), ("forest", 3)])
def test_each_tree_of_a_forest_its_vote_and_its_out_of_bag_error(seed, algorithm, depth):
    rows = random_rows(seed).set_axis(range(1, 17))
    report = ruletree.derive(rows, algorithm=algorithm, trees=5, max_depth=depth, seed=seed, digits=6)
    markdown, votes, unseen = report.to_markdown(), [], []
    for record in report.to_dict()["rounds"]:
        sample, answers = rows.loc[[*map(int, record["sample"])]], pd.Series("", rows.index)
        assert f"The rows drawn are {', '.join(record['sample'])}." in markdown
        for node in record["nodes"]:
            here = passing(sample, node["path"])
            assert {label: count for label, count in node["counts"].items() if count} == Counter(here.y)
            if node["chosen"] is None:
                assert Counter(here.y)[node["prediction"]] == max(Counter(here.y).values())
                answers[passing(rows, node["path"]).index] = node["prediction"]
                continue
            drawn = node.get("drawn", "uv")
            assert len(drawn) == (1 if algorithm == "forest" else 2)
            indexes = [
                sum(gini(here.y[side]) * side.mean() for side in (left, ~left))
                for test, left in cuts(here)
                if test[0] in drawn
            ]
            chosen = next(each for each in node["candidates"] if each["column"] == node["chosen"])
            assert chosen["gini_index"] == pytest.approx(min(indexes))
        votes.append(answers)
        unseen.append(answers.drop(sample.index))
    majority, out_of_bag = (pd.concat(each, axis=1).mode(axis=1)[0] for each in (votes, unseen))
    assert [row[-1][0] for row in table_rows(markdown) if len(row) == 9 and row[0].isdigit()] == [*majority]
    error = (out_of_bag != rows.y[out_of_bag.index]).mean()
    assert results(markdown)["Out-of-bagerror"] == pytest.approx(error, abs=1e-6)


def grown_nodes(rows):
    """The unpruned tree's nodes by their numbers, with the root's empty."""
    nodes = ruletree.derive(rows, algorithm="cart", simplify="none").to_dict()["nodes"]
    return {node["id"].replace("root", ""): node for node in nodes}


def leaves_of(nodes, top, cut):
    if top in cut or nodes[top]["chosen"] is None:
        return [top]
    return [leaf for branch in "12" for leaf in leaves_of(nodes, f"{top}.{branch}".lstrip("."), cut)]


@seeds
@pytest.mark.parametrize("method", ["pre", "post"])
def test_the_validation_rows_that_are_right_before_and_after(seed, method):
    rows, held = random_rows(seed, 24), random_rows(seed + 10, 12).set_axis(range(1, 13))
    nodes, report = grown_nodes(rows), ruletree.derive(rows, algorithm="cart", prune=method, validation=held)

    def right(cut):
        parts = (
            (passing(held, nodes[leaf]["path"]), nodes[leaf]["prediction"])
            for leaf in leaves_of(nodes, "", cut)
        )
        return sorted(row for part, answer in parts for row in part.index[part.y == answer])

    cut, expected = set(nodes) if method == "pre" else set(), []
    for step in report.to_dict()["pruning"]["steps"]:
        changed = cut ^ {step["node"].replace("root", "")}
        expected += [right(cut), right(changed)]
        cut = changed if len(expected[-1]) > len(expected[-2]) else cut
    shown = re.findall(r"validation rows right: (.*?)\. ", report.to_markdown())
    assert shown == [", ".join(map(str, each)) or "—" for each in expected] != []
    assert len(report.model.rules) == len(leaves_of(nodes, "", cut))


def errors_at(node):
    return node["weight"] - max(node["counts"].values())


@seeds
def test_every_nodes_g_in_every_tree_of_the_sequence(seed):
    rows = random_rows(seed, 24)
    nodes, cut, expected = grown_nodes(rows), set(), []
    while "" not in cut:
        inner = [
            top
            for top in nodes
            if any(leaf != top and leaf.startswith(top) for leaf in leaves_of(nodes, "", cut))
        ]
        below = {top: leaves_of(nodes, top, cut) for top in inner}
        g = {
            top: (errors_at(nodes[top]) - sum(errors_at(nodes[leaf]) for leaf in below[top]))
            / (len(below[top]) - 1)
            for top in inner
        }
        expected += [each / 24 for each in g.values()]
        cut |= {top for top in g if g[top] == min(g.values())}
    markdown = ruletree.derive(rows, algorithm="cart", alpha=0.03, digits=7).to_markdown()
    shown = [float(row[4].split()[-1]) for row in table_rows(markdown) if " − 1)" in row[-1]]
    assert shown == pytest.approx(expected, abs=1e-7)


@seeds
@pytest.mark.parametrize(("method", "alpha"), [("pessimistic", 0.75), ("entropy", 3)])
def test_the_charged_losses(seed, method, alpha):
    rows = random_rows(seed, 24)
    nodes, report = (
        grown_nodes(rows),
        ruletree.derive(rows, algorithm="cart", prune=method, alpha=alpha, digits=7),
    )

    def loss(node):
        bits = node["weight"] * stats.entropy([*node["counts"].values()], base=2)
        return alpha + (errors_at(node) if method == "pessimistic" else bits)

    cut = set()
    for top in sorted(nodes, key=len, reverse=True):
        if loss(nodes[top]) <= sum(loss(nodes[leaf]) for leaf in leaves_of(nodes, top, cut)):
            cut.add(top)
    totals = [sum(loss(nodes[leaf]) for leaf in leaves_of(nodes, "", each)) for each in ((), cut)]
    found, unit = results(report.to_markdown()), 24 if method == "pessimistic" else 1
    assert [found["Beforepruning"] * unit, found["Afterpruning"] * unit] == pytest.approx(totals, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_each_error_based_estimate_is_the_sum_of_its_terms(seed):
    report = ruletree.derive(random_rows(seed, 40), algorithm="cart", prune="error", digits=9)
    markdown = re.sub(r"\\\\|&|\\qquad \{\}|\n|\^\{\\dagger\}", " ", report.to_markdown())
    sums = re.findall(r"\\text\{As a subtree\} += ([^=$]*)=\s+([\d.]+)", markdown)
    steps = [step for step in report.to_dict()["pruning"]["steps"] if step["action"] != "collapse"]
    assert len(sums) == len(steps) > 0
    for (terms, total), step in zip(sums, steps, strict=True):
        pairs = [[*map(float, pair)] for pair in re.findall(r"(\d+) \\times ([\d.]+)", terms)]
        assert sum(size for size, _ in pairs) == step["weight"]
        assert sum(size * bound for size, bound in pairs) == pytest.approx(float(total), abs=1e-6)


@seeds
def test_the_error_rate_of_each_candidate(seed):
    rows = random_rows(seed)
    for node in ruletree.derive(rows, criterion="error").to_dict()["nodes"]:
        here = passing(rows, node["path"])
        for each in node["candidates"]:
            stumps = (left for test, left in cuts(here) if test[0] == each["column"])
            right = max(sum(max(Counter(here.y[side]).values()) for side in (left, ~left)) for left in stumps)
            assert each["error"] == pytest.approx(1 - right / len(here))


@seeds
def test_a_regression_tree_as_a_function(seed):
    rows = random_rows(seed, number=True)[["u", "y"]]
    report = ruletree.derive(rows, max_depth=2, digits=6)
    cases = re.search(r"(?s)\\begin\{cases\}(.*?)\\end", report.to_markdown())[1].split("\\\\")
    covered = 0
    for value, test in (re.sub(r"\\text|[{}]", "", case).split(",&") for case in cases):
        inside = rows.query(test.replace(r"\le", "<=").replace(r"\lt", "<").replace(r"\gt", ">").strip())
        assert float(value) == pytest.approx(inside.y.mean(), abs=1e-6)
        covered += len(inside)
    assert covered == len(rows)
    assert "function.svg" in report.pictures()


@seeds
def test_each_row_lies_in_the_region_of_its_class(seed, monkeypatch):
    rows, plots = random_rows(seed), {}
    monkeypatch.setattr(Writer, "chart", lambda self, name, chart, caption: plots.update({name: chart}))
    ruletree.derive(rows)
    (regions,) = (each for each in plots["regions"].series if isinstance(each, Regions))
    cells = np.searchsorted(regions.y, rows.v) - 1, np.searchsorted(regions.x, rows.u) - 1
    assert np.array(["p", "q"])[regions.series[cells]].tolist() == rows.y.tolist()


@seeds
def test_a_new_sample_meets_each_test_on_its_path(seed):
    rows, new = random_rows(seed), random_rows(seed + 10, 4).assign(u=lambda new: new.u + 0.1)
    report = ruletree.derive(rows, classify=new)
    assert len(report.to_dict()["classified"]) == len(new)
    for row, found in enumerate(report.to_dict()["classified"]):
        assert row in passing(new, found["paths"][0]).index
        assert {*passing(rows, found["paths"][0]).y} == {found["prediction"]}


@pytest.mark.parametrize(
    "row", ["Outlook=Rain,wind = Strong", "Rain，Hot，High，Strong", "Outlook＝Rain；Wind＝Strong"]
)
def test_a_sample_as_people_type_it(row):
    markdown = run("derive", TENNIS, "--classify", row).out
    steps, picture = markdown.split("## Classifying a new sample")[1].split("```mermaid")
    assert re.findall(r"- (Root|Node \d) tests (\w+)", steps) == [("Root", "Outlook"), ("Node 3", "Wind")]
    assert re.findall(r'==>\|"(\w+)"', picture) == ["Rain", "Strong"]
    assert "Wind<br/>Node 3" in picture
    assert "**No**" in picture


def test_a_value_that_starts_with_a_sign_is_no_name():
    # Han, Kamber and Pei, example 8.4, in the spelling of the first edition.
    rows = pd.DataFrame(
        {"age": ["<=30", ">40", "<=30", ">40"], "student": list("yynn"), "buys": list("yynn")}
    )
    for row in ("<=30,y", "age=<=30,student=y", "student=y,age=<=30"):
        assert ruletree.derive(rows, classify=row).to_dict()["classified"][0]["sample"]["age"] == "<=30"


def test_a_missing_or_unseen_value_is_named_as_such():
    assert (
        "Root tests Outlook, which the sample lacks" in run("derive", TENNIS, "--classify", "Wind=Weak").out
    )
    assert "No training row has the value Snow" in run("derive", TENNIS, "--classify", "Outlook=Snow").out
    assert "Outlook" in refusal("derive", TENNIS, "--classify", "Outlok=Rain")
    assert "Give a value for each" in refusal("derive", TENNIS, "--classify", "Rain,Hot")


@pytest.mark.parametrize("algorithm", ["adaboost", "gbdt", "forest"])
def test_an_ensemble_gives_a_new_sample_the_models_answer(algorithm):
    rows, new = random_rows(0), random_rows(1, 5)
    report = ruletree.derive(rows, algorithm=algorithm, trees=3, classify=new)
    answers = re.findall(r"classified as y \\?= \*\*(\w)", report.to_markdown())
    assert answers == ruletree.fit(rows, algorithm=algorithm, trees=3, textbook=True).predict(new).tolist()


@pytest.mark.parametrize("impurity", ["entropy", "gini"])
def test_a_diagrams_impurities_are_scikit_learns(impurity):
    rows = random_rows(0, 40)[["u", "y"]]
    peer = DecisionTreeClassifier(criterion=impurity, max_depth=2).fit(rows[["u"]], rows.y)
    options = {"algorithm": "cart", "criterion": impurity, "max_depth": 2, "textbook": True}
    pictures = (
        ruletree.fit(rows, **options).to_mermaid(impurity=impurity),
        ruletree.derive(rows, **options, impurity=impurity).to_markdown(),
    )
    for picture in pictures:
        shown = re.findall(r"<br/>(?:entropy|Gini) ([\d.]+)", picture)
        assert [*map(float, shown)] == pytest.approx(peer.tree_.impurity, abs=5.1e-4)


def test_a_nested_dict_names_ranges_sets_and_missing_values():
    rows = pd.DataFrame({"x": [0.5, 0.5, 0.5, 2.5, 2.5, None], "c": list("abcaca"), "y": list("ppqrrr")})
    model = ruletree.fit(rows, algorithm="cart", textbook=True, max_depth=2)
    below = literal_eval(model.export("dict"))["x"]
    assert below == {"<= 1.5": {"c": {("a", "b"): "p", "c": "q"}}, ("> 1.5", None): "r"}


@seeds
def test_bare_counts_are_scipys(seed):
    counts = np.random.default_rng(seed).integers(1, 30, (3, 4))
    found, sizes = ruletree.impurity(*counts).to_dict(), counts.sum(axis=1)
    gain = stats.entropy(counts.sum(axis=0), base=2) - np.average(
        stats.entropy(counts.T, base=2), weights=sizes
    )
    assert found["split"]["gain_ratio"] == pytest.approx(gain / stats.entropy(sizes, base=2))
    assert found["branches"][0]["entropy"] == pytest.approx(-sum(p * log2(p) for p in counts[0] / sizes[0]))


@pytest.mark.parametrize("flags", [("--algorithm", "cart"), ("--algorithm", "gbdt", "--trees", 3)])
@pytest.mark.parametrize("number", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_fit_states_its_training_accuracy(flags, number, weighted, tmp_path):
    rows = random_rows(0, 40, number)
    rows.insert(0, "w", np.arange(40) % 3 + 1 if weighted else 1)
    rows.to_csv(path := tmp_path / "rows.csv", index=False)
    said = run(
        "fit", path, *flags, "--weight" if weighted else "--ignore", "w", "-o", tmp_path / "m.json"
    ).err
    answers = ruletree.load(tmp_path / "m.json").predict(rows)
    mean = np.average((answers - rows.y) ** 2 if number else answers == rows.y, weights=rows.w)
    assert (f"Training RMSE: {mean**0.5:.4g}" if number else f": {mean:.1%} (") in said


def test_no_derivation_starts_the_compiler():
    code = f"""import sys, ruletree
for options in (
    *({{"algorithm": name}} for name in ("gbdt", "adaboost", "forest")),
    *({{"prune": name}} for name in ("pre", "pessimistic", "error")),
    {{"criterion": "error", "alpha": 0.1, "root": "触感", "classify": "密度=0.5"}},
):
    ruletree.derive({str(EXAMPLES / "watermelon_3.0.csv")!r}, **options).to_markdown()
    assert "numba" not in sys.modules, options"""
    usual = {name: value for name, value in os.environ.items() if name != "RULETREE_COMPILE"}
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, env=usual)
    assert done.returncode == 0, done.stderr
