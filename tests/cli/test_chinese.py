"""`--lang zh`, the Chinese comma, and files that Excel opens."""

import pkgutil
import re
import subprocess
import sys
from string import Formatter

import pytest

import ruletree
from ruletree.cli import commands
from ruletree.render.messages import patterns, translated
from tests.support.command import refusal, run
from tests.support.paths import EXAMPLES, ROOT

WATERMELON = EXAMPLES / "watermelon_2.0.csv"
COMMANDS = [each.name.replace("importing", "import") for each in pkgutil.iter_modules(commands.__path__)]


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ruletree.fit(WATERMELON, algorithm="id3", textbook=True).save("m.json")
    return "m.json"


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_the_language_and_refuses_in_it(command):
    assert "--lang" in run(command, "--help").out
    said = run(command, "--lang", "zh", "--absent", status=2).err
    assert said.startswith("错误：没有选项 --absent")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (
            ("fit", WATERMELON),
            "目标列：'好瓜'（最后一列）；分类，类别为 '否'、'是'；共 17 行，6 列用于学习。",
        ),
        (("fit", WATERMELON), "若 纹理 = 模糊"),
        (("predict", "m.json", WATERMELON, "--explain"), "纹理 = 清晰 且 根蒂 = 蜷缩"),
        (("verify", "m.json", WATERMELON), "没有不一致之处。"),
        (("export", "m.json", "-o", "m.sql"), "已写入 m.sql。"),
        (("fit", WATERMELON, "--target", "好"), "中没有列 '好'。是否想输入 '好瓜'？"),
        (("fit", WATERMELON, "--max-depth", "-1"), "max_depth 必须是不小于 0 的整数，不能是 -1。"),
        (("fit", WATERMELON, "--algorithm", "id3", "--trees", "3"), "只生成一棵树，因此选项 trees 不适用。"),
    ],
)
def test_results_notices_and_errors_are_chinese(model, arguments, expected):
    done = run(*arguments, "--lang", "zh", status=None)
    assert expected in done.err + done.out


def test_the_language_may_come_first_and_lasts_for_one_command():
    assert run("--lang", "zh", "fit", "a b.csv", status=2).err == "错误：找不到文件 a b.csv。\n"
    assert refusal("fit", "a b.csv") == "Error: There is no file a b.csv.\n"
    assert "no language 'fr'" in refusal("verify", "m.json", "--lang", "fr")


def test_the_users_text_is_not_translated():
    message = "the table.csv has no column 'the table. 5 rows'. Did you mean 'a and b'?"
    expected = "the table.csv 中没有列 'the table. 5 rows'。是否想输入 'a and b'？"
    assert translated(message, "zh", ["the table.csv"]) == expected


def test_a_sentence_that_the_catalogue_lacks_stays_in_english():
    assert (
        translated("Cats of war have no peace. Leave it out.", "zh")
        == "Cats of war have no peace. 请去掉它。"
    )


def test_every_translation_fits_its_places():
    for pattern in patterns("zh"):
        count = len(re.findall(r"\{#\}|(?:\{\})+", pattern.english))
        places = [name for _, name, _, _ in Formatter().parse(pattern.translation) if name is not None]
        is_numbered = all(name.isdigit() and int(name) < count for name in places)
        assert places == [""] * count or (places and is_numbered), pattern


def test_the_script_lists_what_a_catalogue_lacks(tmp_path):
    (tmp_path / "scripts").mkdir()
    (script := tmp_path / "scripts" / "list.py").write_bytes(
        (ROOT / "scripts" / "list_messages.py").read_bytes()
    )
    (tmp_path / "templates" / "messages").mkdir(parents=True)
    (tmp_path / "templates" / "messages" / "zh.toml").write_text(
        'unseen = []\n[source]\n"Mend it." = "x"\n[other]'
    )
    (tmp_path / "ruletree").mkdir()
    (tmp_path / "ruletree" / "a.py").write_text(
        '"""A doc."""\nraise RuleTreeError(f"{x!r} is torn. Mend it.")'
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, '# a.py\n"{} is torn." = ""\n')


def test_headings_are_chinese_and_rules_still_read_back(model, tmp_path):
    predicted = run("predict", model, WATERMELON, "--explain", "--probabilities", "--lang", "zh")
    assert predicted.column("预测") == predicted.column("好瓜")
    assert not re.search("[a-z]", predicted.out.splitlines()[0])
    run("rules", model, "--lang", "zh", "-o", "rules.csv")
    assert not re.search("[a-z]", (tmp_path / "rules.csv").read_text("utf-8").splitlines()[0])
    assert list(ruletree.from_rules(tmp_path / "rules.csv").predict(WATERMELON)) == predicted.column("好瓜")


def test_a_csv_file_has_a_byte_order_mark_only_where_excel_needs_one(model, tmp_path):
    run("predict", model, WATERMELON, "-o", "zh.csv")
    assert (tmp_path / "zh.csv").read_bytes() == b"\xef\xbb\xbf" + run(
        "predict", model, WATERMELON
    ).output_bytes
    run("exercise", "--table", "en.csv")
    assert (tmp_path / "en.csv").read_bytes().startswith(b"ID,")


@pytest.mark.parametrize(
    "flags",
    [
        ("--ignore", "色泽，纹理"),
        ("--priority", "脐部、色泽"),
        ("--class-weight", "是=3，否=1"),
        ("--costs", "是：否=4，否：是=1"),
        ("--missing", "硬挺，清脆"),
    ],
)
def test_lists_take_the_chinese_comma(flags):
    flag, value = flags
    ascii_only = value.translate(str.maketrans("，、：", ",,:"))
    assert run("fit", WATERMELON, flag, value).out == run("fit", WATERMELON, flag, ascii_only).out


def test_a_name_may_hold_a_chinese_comma():
    table = "身高，厘米,甲、乙,丙,类\n" + "a,a,a,x\nb,b,b,y\n" * 3
    printed = run("fit", "-", "--ignore", "身高，厘米，甲、乙", stdin=table).out
    assert "丙 = a" in printed


def test_the_quick_start_needs_no_unix_shell():
    page = (ROOT / "docs" / "quickstart-zh.md").read_text("utf-8")
    lines = [
        line for block in re.findall(r"(?s)```(?:bash|text)\n(.*?)```", page) for line in block.splitlines()
    ]
    assert len(lines) > 8
    assert [line for line in lines if not re.fullmatch(r"(ruletree|python) [^\\'|<>&$]*", line)] == []


def test_a_strategy_table_has_chinese_headings():
    flags = ("--max-rules", "2", "--max-depth", "1", "--format", "csv", "--lang", "zh")
    table = "甲,类\n" + "a,是\n" * 15 + "b,否\n" * 25
    header, _, default = run("mine", "-", *flags, stdin=table).out.splitlines()
    assert {"规则编号", "累计命中率", "样本外累计召回率"} <= set(header.split(","))
    assert default.startswith("2,否则,否,")
