"""`ruletree.compare`, its command, and `auto`."""

import subprocess
import sys
from math import sqrt

import numpy as np
import pandas as pd
import pytest

import ruletree
from ruletree.learn.selection.folds import assign_folds
from tests.learn.random_tables import inputs_of, random_table
from tests.support.command import refusal, run
from tests.support.paths import EXAMPLES

TENNIS = EXAMPLES / "tennis.csv"


@pytest.mark.parametrize("classes", [3, 0])
def test_the_figures_are_those_of_fitting_each_fold(classes):
    table = random_table(0, 200, classes)
    folds = assign_folds(inputs_of(table).dataset, 4, 0)
    models = [ruletree.fit(table[folds != fold], algorithm="chaid") for fold in range(4)]
    predicted = np.choose(folds, [model.predict(table) for model in models])
    (row,) = ruletree.compare(table, algorithms=["chaid"], folds=4).to_frame().itertuples()
    if classes:
        accuracy = np.mean(predicted == table.y)
        assert (row.accuracy, row.standard_error) == pytest.approx(
            (accuracy, sqrt(accuracy * (1 - accuracy) / 200))
        )
    else:
        assert row.rmse == pytest.approx(sqrt(np.mean((predicted - table.y) ** 2)))
    assert row.rules == np.mean([len(model.rules) for model in models])
    assert row.conditions == np.mean([sum(len(rule.conditions) for rule in model.rules) for model in models])


def test_the_smallest_within_a_standard_error_is_chosen():
    comparison = ruletree.compare(random_table(0, 300, 2), algorithms="id3,c45,public,forest", trees=20)
    frame = comparison.to_frame().set_index("algorithm")
    best = frame.loc[comparison.best]
    assert best.accuracy == frame.accuracy.max()
    assert (
        comparison.chosen == frame[frame.accuracy >= best.accuracy - best.standard_error].conditions.idxmin()
    )


def test_the_command_prints_every_algorithm_and_draws_the_plot(tmp_path):
    printed = run("compare", TENNIS, "--trees", 3, "--folds", 3, "--plot", tmp_path / "plot.png").out
    names = "id3 c45 c50 cart chaid sliq sprint public bagging forest adaboost gbdt c50-boosted"
    assert [line.split()[0] for line in printed.splitlines()[1:14]] == names.split()
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_number_is_left_to_the_algorithms_that_can_learn_it(tmp_path):
    result = run(
        "compare", EXAMPLES / "regression.csv", "--trees", 3, "--folds", 2, "-o", tmp_path / "out.csv"
    )
    assert pd.read_csv(tmp_path / "out.csv").algorithm.tolist() == [
        "cart",
        "chaid",
        "bagging",
        "forest",
        "gbdt",
    ]
    assert "id3 predicts classes" in result.err


def test_the_report_comes_in_chinese():
    assert "准确率" in run("compare", TENNIS, "--algorithms", "id3,c45", "--lang", "zh", "--format", "md").out


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        (("--algorithms", "c54"), "Did you mean"),
        (("--algorithms", "id3,c45", "--trees", 5), "takes the option trees"),
        (("--algorithms", "c45,chaid", "--criterion", "gini"), "p-values"),
        (("--algorithms", "forest", "--simplify", "exact"), "no rules to simplify"),
        (("--columns-per-node", 99), "from 1 to 4"),
        (("--plot", "plot.gif"), "ends in .svg, .png or .pdf"),
        (("--format", "png"), "cannot be printed"),
        (("-o", TENNIS), "tennis.csv"),
    ],
)
def test_what_cannot_apply_is_refused(flags, reason):
    assert reason in refusal("compare", TENNIS, *flags)


def test_auto_chooses_among_the_algorithms_that_take_the_options():
    assert ruletree.fit(TENNIS, algorithm="auto", winnow=True).fitted.metadata.algorithm == "c50"


def test_no_algorithm_starts_the_compiler_for_a_textbook_table():
    code = f"""import sys, ruletree
for name in ('auto', 'sliq', 'bagging', 'forest', 'adaboost', 'gbdt'):
    table = {str(EXAMPLES / "watermelon_3.0.csv")!r}
    ruletree.fit(table, algorithm=name).predict(table)
    assert 'numba' not in sys.modules, name"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).returncode == 0


def test_the_sine_example_draws_its_picture(tmp_path):
    done = subprocess.run(
        [sys.executable, EXAMPLES / "sine.py", tmp_path / "s.png"], capture_output=True, text=True
    )
    assert "x <=" in done.stdout, done.stderr
    assert (tmp_path / "s.png").read_bytes().startswith(b"\x89PNG")
