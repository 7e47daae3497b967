import pytest

import ruletree
from tests.support.command import refusal, run
from tests.support.paths import EXAMPLES

TENNIS = EXAMPLES / "tennis.csv"


@pytest.fixture
def model(tmp_path):
    ruletree.fit(TENNIS, algorithm="id3").save(tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.sql", b"-- "),
        ("a.py", b'"""'),
        ("a.dot", b"digraph"),
        ("a.md", b"```mermaid"),
        ("a.png", b"\x89PNG"),
        ("a.pdf", b"%PDF"),
    ],
)
def test_the_format_follows_the_files_name(model, name, start):
    run("export", model, "-o", model.with_name(name))
    assert model.with_name(name).read_bytes().startswith(start)


def test_flags_reach_the_sql(model):
    flags = "--to sql --dialect postgres --table a.b --shape view --view v --key Day"
    sql = run("export", model, *flags.split()).out
    assert 'CREATE OR REPLACE VIEW "v" AS\nSELECT\n  t."Day",' in sql
    assert 'FROM "a"."b" t' in sql


def test_a_diagram_is_cut_and_highlighted(model):
    assert "Normal" in run("export", model, "--to", "dot").out
    assert "Normal" not in run("export", model, "--to", "dot", "--max-depth", 1).out
    # The first two days are sunny and humid, and the third is overcast.
    first, second, third = (
        run("export", model, "--to", "dot", "--highlight", TENNIS, "--row", n).out for n in (1, 2, 3)
    )
    assert first == second != third
    assert (
        ruletree.load(model).to_dot(highlight={"Outlook": "Sunny", "Humidity": "High", "Wind": "Weak"})
        == first
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--to"),
        (["--to", "pyton"], "Did you mean 'python'"),
        (["--to", "sql", "--max-depth", 2], "--max-depth does not apply"),
        (["--to", "python", "--dialect", "mysql"], "--dialect does not apply"),
        (["--to", "svg", "--highlight", TENNIS, "--row", 15], "rows 1 to 14"),
        (["--to", "dot", "--max-depth", -1], "at least 0"),
    ],
)
def test_bad_flags_are_refused(model, arguments, message):
    assert message in refusal("export", model, *arguments)


def test_the_model_is_not_overwritten(model):
    assert "is an input" in refusal("export", model, "--to", "sql", "-o", model)


def test_verify_exits_1_only_when_an_export_differs(model):
    sql, python = model.with_name("a.sql"), model.with_name("a.py")
    run("export", model, "-o", sql), run("export", model, "-o", python)
    assert "No disagreements" in run("verify", model, TENNIS, "--sql", sql, "--python", python).out
    sql.write_text(sql.read_text().replace("'strong' THEN 'No'", "'strong' THEN 'Yes'"))
    assert (
        "row 6 (line 7): the model says 'No', the export 'Yes'"
        in run("verify", model, TENNIS, "--sql", sql, status=1).out
    )
