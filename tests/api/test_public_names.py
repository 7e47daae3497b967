"""The public names are typed, documented and loaded lazily."""

import doctest
import inspect
import runpy
import shutil
import subprocess
import sys

import pytest

import ruletree
from tests.support.paths import EXAMPLES, ROOT

PUBLIC = {name: getattr(ruletree, name) for name in dir(ruletree) if not name.startswith("_")}
FUNCTIONS = {
    **{name: each for name, each in PUBLIC.items() if inspect.isfunction(each)},
    **{
        f"Model.{name}": each
        for name, each in inspect.getmembers(ruletree.Model, inspect.isfunction)
        if not name.startswith("_")
    },
}
CLASSES = ("Model", "Rules", "Audit", "Monitoring", "Report", "RuleTreeClassifier", "RuleTreeRegressor")
METHODS_OF_RESULTS = {
    method.__qualname__: method
    for each in PUBLIC.values()
    if inspect.isclass(each) and each.__module__.startswith(("ruletree.api", "ruletree.reports"))
    for name, method in inspect.getmembers(each, inspect.isfunction)
    if not name.startswith("_") and method.__module__.startswith("ruletree")
}
WITH_EXAMPLES = (
    FUNCTIONS
    | {name: PUBLIC[name] for name in CLASSES}
    | {name: each for name, each in METHODS_OF_RESULTS.items() if ">>>" in (each.__doc__ or "")}
)


@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_the_example_in_a_docstring_gives_what_it_shows(name, tmp_path, monkeypatch):
    if name == "Report.to_pdf" and not shutil.which("xelatex"):
        pytest.skip("needs xelatex")
    (tmp_path / "examples").mkdir()
    shutil.copy(EXAMPLES / "tennis.csv", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(WITH_EXAMPLES[name])
    example = doctest.DocTestParser().get_doctest(text, {"ruletree": ruletree}, name, None, 0)
    failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed


@pytest.mark.parametrize("name", FUNCTIONS | METHODS_OF_RESULTS)
def test_every_parameter_is_typed_and_described(name):
    function = (FUNCTIONS | METHODS_OF_RESULTS)[name]
    described = {word for line in inspect.getdoc(function).splitlines() for word in line.split(", ")}
    assert inspect.signature(function).parameters.keys() - {"self"} <= described
    if function.__code__.co_flags & inspect.CO_VARKEYWORDS:
        assert any("Keywords" in str(each) for each in function.__annotations__.values())


def test_the_typed_keywords_are_those_of_the_options():
    script = runpy.run_path(str(ROOT / "scripts" / "generate_keywords.py"))
    assert script["PATH"].read_text("utf-8") == script["source"](), "Run `make keywords`."


def test_importing_loads_nothing_heavy_and_a_star_needs_no_scikit_learn():
    code = (
        "import sys, ruletree; assert 'numpy' not in sys.modules\n"
        "from ruletree import *; assert Rule and Audit and 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_a_notebook_shows_a_models_rules_and_an_ensembles_one_line():
    shown = ruletree.fit(EXAMPLES / "tennis.csv", algorithm="id3")._repr_markdown_()
    assert "5 rules" in shown and "Outlook = Overcast" in shown
    assert ruletree.fit(EXAMPLES / "tennis.csv", algorithm="bagging", trees=2)._repr_markdown_() is None
