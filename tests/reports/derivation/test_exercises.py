"""Generated exercises and class sets."""

import csv
import re
from itertools import product

import pandas as pd
import pytest

import ruletree
from ruletree.cli.app import main
from ruletree.errors import RuleTreeError
from tests.support.command import refusal, run
from tests.support.paths import EXAMPLES
from tests.support.word import WordFile

# From the best value to the worst, by common sense.
COURSE = {"出勤率": ["高", "中", "低"], "作业": ["完成", "未完成"], "基础": ["扎实", "一般", "薄弱"]}
ROSTER = "2027 级名单\n学号,姓名,班级\n0071,甲,1班\n0072,乙,1班\n0073,乙,2班\n"


@pytest.mark.parametrize(
    "options", [{}, {"algorithm": "c45", "numeric": True}, {"algorithm": "cart", "rows": 20, "columns": 5}]
)
def test_exercises_are_fresh_repeatable_and_have_one_answer(options):
    made = [ruletree.exercise(seed, **options) for seed in range(6)]
    assert len({each.to_csv() for each in made}) == len(made)
    assert ruletree.exercise(0, **options).to_markdown() == made[0].to_markdown()
    for each in made:
        assert not re.search(r"\bties?\b|\btied\b", each.to_markdown())
        frame = pd.DataFrame(each.table)
        learning = {"algorithm": options.get("algorithm", "id3"), "textbook": True}
        backwards = ruletree.fit(frame, priority=list(frame.columns[-2:0:-1]), **learning)
        assert list(map(str, backwards.rules)) == list(map(str, each.model.rules))
        assert list(backwards.predict(frame)) == list(frame.iloc[:, -1])


def test_an_exercise_is_the_same_in_each_language_and_its_table_can_be_saved(tmp_path, capsys):
    assert (
        main(["exercise", "--seed", "5", "--lang", "zh", "--no-key", "--table", str(tmp_path / "t.csv")]) == 0
    )
    assert "信息增益" not in capsys.readouterr().out
    saved, english = (
        each.to_dict()["nodes"] for each in (ruletree.derive(tmp_path / "t.csv"), ruletree.exercise(5))
    )
    assert [[each["gain"] for each in node["candidates"]] for node in saved] == [
        [each["gain"] for each in node["candidates"]] for node in english
    ]


@pytest.mark.parametrize("options", [{}, {"algorithm": "cart"}, {"topic": "adaboost"}, {"topic": "pruning"}])
def test_a_better_student_never_does_worse(options):
    for seed in range(1, 20, 4):  # those of the course's theme
        made = ruletree.exercise(seed, lang="zh", **options)
        levels = {name: [each for each in COURSE[name] if each in made.table[name]] for name in COURSE}
        students = pd.DataFrame(product(*levels.values()), columns=list(levels))
        passes = (made.model.predict(students) == "是").astype(int).reshape([*map(len, levels.values())])
        assert (passes.flat[0], passes.flat[-1]) == (1, 0)
        for better in product(*map(range, passes.shape)):
            assert passes[tuple(slice(each, None) for each in better)].max() == passes[better]


def test_each_topic_bears_on_the_answer():
    def made(topic):
        exercise = ruletree.exercise(3, topic=topic)
        return exercise, exercise.to_dict()

    assert any("<=" in str(rule) for rule in made("thresholds")[0].model.rules)
    exercise, record = made("missing")
    assert "" in exercise.table[record["nodes"][0]["chosen"]]
    exercise, record = made("pruning")
    assert len(exercise.validation["ID"]) == 6
    assert "prune" in [step["action"] for step in record["pruning"]["steps"]]
    assert [0 < each["error"] < 0.5 for each in made("adaboost")[1]["rounds"]] == [True] * 3
    exercise, _ = made("regression")
    frame = pd.DataFrame(exercise.table)
    means = frame["Audience"].astype(float).groupby(exercise.model.predict(frame)).mean()
    assert list(means) == pytest.approx(list(means.index))


def test_a_pruning_exercise_can_be_derived_again_from_its_saved_tables(tmp_path):
    run("exercise", "--topic", "pruning", "--lang", "zh", "--table", tmp_path / "t.csv")
    again = ruletree.derive(tmp_path / "t.csv", validation=tmp_path / "t-validation.csv", prune="post")
    first = ruletree.exercise(topic="pruning", lang="zh")
    assert list(map(str, again.model.rules)) == list(map(str, first.model.rules))


def test_a_teachers_own_attributes():
    table = ruletree.exercise(attributes="天气=晴，阴，雨；星级=5,4,3；风速=0.5..3.0；出游=去，不去").table
    assert list(table) == ["ID", "天气", "星级", "风速", "出游"]
    assert set(table["星级"]) <= {"5", "4", "3"}
    assert all(0.5 <= float(each) <= 3 for each in table["风速"])
    imitated = ruletree.exercise(attributes=EXAMPLES / "tennis.csv").table
    assert list(imitated)[1:] == ["Outlook", "Temperature", "Humidity", "Wind", "PlayTennis"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"topic": "prunning"}, "Did you mean 'pruning'"),
        ({"topic": ["pruning", "adaboost"]}, "cannot cover both"),
        ({"topic": "regression", "algorithm": "id3"}, "needs the algorithm cart"),
        ({"attributes": "a=x,y;b=x;c=y,n"}, "'b' needs 2 to 5"),
        ({"attributes": "a=x,y;c=y,n"}, "needs 2 to 6 attributes"),
        ({"attributes": "a=x,y;A=x,y;c=y,n"}, "taken already"),
        ({"attributes": "a=x,y;b=x,y;c=y,n", "topic": "thresholds"}, "Give one a range"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(RuleTreeError, match=message):
        ruletree.exercise(**options)


def test_one_command_makes_a_class_set(tmp_path):
    (tmp_path / "roster.csv").write_text(ROSTER, "gbk")
    run("exercise", "--roster", tmp_path / "roster.csv", "--lang", "zh", "-o", folder := tmp_path / "set")
    assert (folder / "marking.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    marking = list(csv.DictReader((folder / "marking.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["学号"], row["姓名"], row["得分"]) for row in marking][::2] == [
        ("0071", "甲", ""),
        ("0073", "乙", ""),
    ]
    assert len({path.read_bytes() for path in (folder / "tables").iterdir()}) == 3
    for row in marking:
        sheet, key = (
            WordFile((folder / kind / f"{row['文件名']}.docx").read_bytes())
            for kind in ("worksheets", "keys")
        )
        assert (
            f"姓名：{row['姓名']}\u3000\u3000班级：{row['班级']}\u3000\u3000学号：{row['学号']}"
            in sheet.paragraphs
        )
        assert not re.search(rf"\d\.\d{{3}}|结点 1|{row['随机种子']}", sheet.text)
        root = ruletree.derive(folder / "tables" / f"{row['文件名']}.csv").to_dict()["nodes"][0]
        assert row["根结点"] == root["chosen"]
        for each in root["candidates"]:
            gain = row[f"根结点处的信息增益：{each['column']}"]
            assert float(gain) == pytest.approx(each["gain"], abs=0.0005)
            assert gain in key.text
    assert WordFile((folder / "all-worksheets.docx").read_bytes()).text.count("姓名：") == 3


def test_marks_are_never_overwritten(tmp_path):
    (tmp_path / "roster.txt").write_text("Name\nA\n")
    command = ("exercise", "--roster", tmp_path / "roster.txt", "--format", "html", "-o", tmp_path / "set")
    run(*command)
    run(*command, "--topic", "adaboost")
    marks = (tmp_path / "set" / "marking.csv").read_text("utf-8-sig")
    assert "Coefficient 3" in marks
    (tmp_path / "set" / "marking.csv").write_text(marks.rstrip() + "95\n", "utf-8-sig")
    assert "marking.csv" in refusal(*command)


def test_a_late_student_changes_nobody_elses_exercise_and_a_seed_gives_it_again():
    before, after = (ruletree.class_set(names, 5).marking for names in (["A", "B"], ["C", "A", "B"]))
    assert before.to_dict("records") == after.to_dict("records")[1:]
    assert ruletree.exercise(int(before["Seed"][0])).to_dict()["nodes"][0]["chosen"] == before["Root"][0]


@pytest.mark.parametrize(
    ("text", "files"),
    [
        ("Aa\nBb\n", ["Aa", "Bb"]),
        ("First name;Last name;ID number\nAa;Bb;7\n", ["7-Aa-Bb"]),
        ("Student\n../x\nCON\nA b\na B\n", ["x", "CON_", "A-b", "a-B-2"]),
    ],
)
def test_rosters_as_they_are_kept(tmp_path, text, files):
    (tmp_path / "roster.csv").write_text(text)
    assert list(ruletree.class_set(tmp_path / "roster.csv").worksheets) == files


@pytest.mark.parametrize(
    ("roster", "message"),
    [
        ({"a": ["x"], "b": ["y"]}, "no column of names"),
        ({"学号": ["1", "1"], "姓名": ["甲", "乙"]}, "more than once"),
    ],
)
def test_an_unusable_roster_is_refused(roster, message):
    with pytest.raises(RuleTreeError, match=message):
        ruletree.class_set(roster)
