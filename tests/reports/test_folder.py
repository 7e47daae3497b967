import json

import pytest

from ruletree import RuleTreeError
from ruletree.reports.audit.folder import audit_folder
from ruletree.reports.folder import ResultFolder
from tests.support.command import refusal
from tests.support.paths import EXAMPLES


def visible(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize("name", ["report.md", "classifier.py", "audit.json"])
def test_an_audit_refuses_to_overwrite_the_users_own_file(tmp_path, name):
    (tmp_path / name).write_text("mine")
    assert name in refusal("audit", EXAMPLES / "tennis.csv", "-o", tmp_path)
    assert visible(tmp_path) == {name: "mine"}


def test_an_earlier_runs_files_are_replaced_or_removed_and_no_others(tmp_path):
    folder = ResultFolder(tmp_path, "audit")
    folder.write(dict.fromkeys(["report.md", "figures/old.svg", "edited.csv", "surrogate.json"], "first"))
    (tmp_path / "figures/mine.svg").write_text("mine")
    (tmp_path / "edited.csv").write_text("mine")
    folder.write({"report.md": "second"}, inputs=[tmp_path / "surrogate.json"])
    assert visible(tmp_path) == {
        "report.md": "second",
        "figures/mine.svg": "mine",
        "edited.csv": "mine",
        "surrogate.json": "first",
    }


def test_a_file_that_the_user_edited_is_theirs_until_moved_away(tmp_path):
    folder = ResultFolder(tmp_path, "audit")
    folder.write({"report.md": "first", "rules.csv": "first"})
    (tmp_path / "report.md").write_text("signed")
    with pytest.raises(RuleTreeError, match=r"'report\.md'.*move that away"):
        folder.write({"report.md": "second", "rules.csv": "second"})
    assert visible(tmp_path) == {"report.md": "signed", "rules.csv": "first"}
    (tmp_path / "report.md").rename(tmp_path / "signed.md")
    folder.write({"report.md": "second"})
    assert visible(tmp_path) == {"signed.md": "signed", "report.md": "second"}


def test_an_audit_that_left_no_manifest_is_known_by_its_record(tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "audit.json").write_text(json.dumps({"format": "ruletree-audit"}))
    (tmp_path / "report.md").write_text("![Drift](figures/drift.svg)")
    for name in ("figures/drift.svg", "figures/drift.pdf", "figures/mine.svg", "surrogate.sql"):
        (tmp_path / name).write_text("first")
    audit_folder(tmp_path).write({"report.md": "second", "audit.json": "second"})
    assert visible(tmp_path) == {"report.md": "second", "audit.json": "second", "figures/mine.svg": "first"}
