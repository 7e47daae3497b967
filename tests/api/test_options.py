"""One definition gives an option its flag, its scope, its normal form and its effect."""

import re
import shlex
from dataclasses import dataclass, fields, replace

import pandas as pd
import pytest

import ruletree
from ruletree import RuleTreeError
from ruletree.api import signatures
from ruletree.learn.algorithms import RECIPES
from ruletree.learn.recipe import Recipe
from ruletree.learn.resolve_options import recipe_for
from ruletree.option_sets import option
from ruletree.options import Options
from ruletree.render.rules import contributions
from ruletree.signature import Signature
from tests.support.command import refusal, run
from tests.support.paths import EXAMPLES, ROOT

TENNIS = EXAMPLES / "tennis.csv"


@pytest.fixture(scope="module")
def model():
    return ruletree.fit(TENNIS, algorithm="id3")


def test_the_command_that_an_audit_records_makes_the_same_audit(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "days.txt").write_text(TENNIS.read_text("utf-8").replace(",", "\t"), "utf-8")
    options = {"algorithm": "c50", "winnow": True, "subsets": False, "separator": "\t", "jobs": 1}
    first = ruletree.audit("days.txt", **options, class_weight={"No": 2}, min_leaf=1)
    command = first._review.provenance.command
    assert "--no-subsets --winnow" in command and "--separator tab" in command and "--jobs" not in command
    run(*shlex.split(command)[1:])
    assert ruletree.load("out/model.json").rules == first.model.rules


def test_a_recorded_command_is_quoted_as_windows_too_reads_it(tmp_path):
    days = pd.read_csv(TENNIS).rename(columns={"Wind": "Wind's speed", "Humidity": "$wet"})
    days.to_csv(path := tmp_path / "天气.csv", index=False)
    command = ruletree.audit(path, algorithm="id3", ignore=["Wind's speed", "$wet"]).to_dict()["command"]
    assert command.startswith("""ruletree audit 天气.csv --ignore "Wind's speed" --ignore '$wet' """)


def test_the_answers_in_place_of_the_targets_name_are_refused_with_the_way_out():
    days = pd.read_csv(TENNIS)
    for answers in (days.iloc[:, -1], days.iloc[:, -1].to_numpy(), days.iloc[:, -1].tolist()):
        with pytest.raises(RuleTreeError, match="name of a column, not its values"):
            ruletree.fit(days.iloc[:, :-1], answers)


def test_an_algorithm_may_be_named_as_the_books_name_it():
    assert Options(algorithm="C4.5").algorithm == "c45"
    scores = ruletree.compare(TENNIS, algorithms="C4.5,C5.0", folds=2).to_frame()
    assert list(scores["algorithm"]) == ["c45", "c50"]


@pytest.mark.parametrize("command", ["fit", "mine"])
def test_the_way_out_of_a_refused_target_is_a_flag_that_the_command_has(command):
    table = "size,note\n" + "".join(f"{row % 3},note {row}\n" for row in range(30))
    flag = re.findall(r"--[a-z]+", refusal(command, "-", stdin=table))[-1]
    assert flag in run(command, "--help").out


@pytest.mark.parametrize(("name", "character"), [("comma", ","), ("semicolon", ";"), ("TAB", "\t")])
@pytest.mark.parametrize("db", [None, "duckdb://"])
def test_a_separators_name_is_known_in_memory_and_in_a_database(model, tmp_path, name, character, db):
    (path := tmp_path / "days.csv").write_text(TENNIS.read_text("utf-8").replace(",", character), "utf-8")
    assert ruletree.fit(str(path), algorithm="id3", separator=name, db=db).rules == model.rules


def test_a_new_field_sets_the_recipes_field_of_its_name(model):
    @dataclass(frozen=True, kw_only=True)
    class Extended(Options):
        side_share: float | None = option("New.", flag=float)
        first_seen_class_wins: bool | None = option("New.", flag=bool, algorithms=("cart",))

    schema = model.fitted.schema
    assert recipe_for(schema, Extended(side_share=0.3), 14).side_share == 0.3
    with pytest.raises(RuleTreeError, match=r"first_seen_class_wins does not apply.*'cart'"):
        recipe_for(schema, Extended(first_seen_class_wins=True), 14)


def test_some_code_reads_every_option():
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "ruletree").rglob("*.py"))
    read = {*re.findall(r"\.(\w+)", sources), *(each.name for each in fields(Recipe))}
    public = [each for each in vars(signatures).values() if isinstance(each, Signature)]
    assert {each.sets or name for one in public for name, each in one.options.items()} <= read


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: ruletree.exercise(depth=1), "depth does not apply to an exercise"),
        (lambda model: ruletree.compare(TENNIS, db="duckdb://"), "db does not apply.*in memory"),
        (lambda model: model.predict(TENNIS, max_depth=1), "max_depth does not apply to prediction"),
        (lambda model: model.simplify("compact", TENNIS, prune="none"), "prune does not apply"),
        (lambda model: model.verify(separator=";"), "separator says how to read a table"),
        (lambda model: model.export("python", dialect="mysql"), "'python' takes none"),
        (lambda model: model.to_sql(shape="case", key="Day"), "key does nothing in the shape 'case'"),
    ],
)
def test_an_option_that_a_job_would_not_use_is_refused(model, call, message):
    with pytest.raises(RuleTreeError, match=message):
        call(model)


def test_a_command_has_no_flag_outside_its_scope():
    assert "No such option" in refusal("simplify", "model.json", "--prune", "none")


def test_an_algorithm_without_wording_is_derived_under_its_name(monkeypatch):
    monkeypatch.setitem(RECIPES, "id3", replace(RECIPES["id3"], name="id4"))
    assert "ID4" in ruletree.derive(TENNIS, depth=1, lang="zh").to_markdown()


@pytest.mark.parametrize(
    "call",
    [
        lambda model, frame: ruletree.fit(frame, separator=";"),
        lambda model, frame: ruletree.compare(frame, sheet=2),
        lambda model, frame: model.predict(frame, encoding="gbk"),
        lambda model, frame: model.explain(frame, header_row=2),
        lambda model, frame: model.simplify("exact", frame, separator=";"),
        lambda model, frame: model.verify(frame, separator=";"),
    ],
)
def test_an_option_for_files_is_refused_where_no_table_is_one(model, call):
    with pytest.raises(RuleTreeError, match="says how to read a file, and none is given"):
        call(model, pd.read_csv(TENNIS))


def test_an_option_for_files_may_serve_the_second_table_alone(model):
    pruned = ruletree.fit(
        pd.read_csv(TENNIS), algorithm="id3", prune="post", validation=TENNIS, separator=","
    )
    assert pruned.size == model.size


def test_explaining_keeps_to_the_threads_that_it_is_given(tmp_path, monkeypatch):
    asked, shapley = [], contributions.contributions
    monkeypatch.setattr(
        contributions, "contributions", lambda *given: asked.append(given[3]) or shapley(*given)
    )
    ruletree.fit(TENNIS, algorithm="bagging", trees=2).save(tmp_path / "model.json")
    run("predict", tmp_path / "model.json", TENNIS, "--explain", "--jobs", 3)
    assert asked == [3]
