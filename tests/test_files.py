import pytest

from ruletree.errors import RuleTreeError
from ruletree.files import write_file, write_files


def test_when_one_file_cannot_be_written_none_is(tmp_path):
    (tmp_path / "old.txt").write_text("old")
    (tmp_path / "folder").mkdir()
    with pytest.raises(RuleTreeError, match="folder"):
        write_files({tmp_path / "old.txt": "new", tmp_path / "fresh.txt": "new", tmp_path / "folder": "new"})
    assert (tmp_path / "old.txt").read_text() == "old"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["folder", "old.txt"]


def test_an_input_is_not_overwritten_under_another_name(tmp_path):
    (table := tmp_path / "table.csv").write_text("a,b")
    (link := tmp_path / "link.csv").symlink_to(table)
    with pytest.raises(RuleTreeError, match="is an input"):
        write_file(link, "other", [table])
    assert table.read_text() == "a,b"


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (path := tmp_path / "private.json").touch(0o600)
    write_file(path, "规则")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == ("规则".encode(), 0o600)


@pytest.mark.parametrize("name", ["rules.xlsx", "rules.DOCX", "rules.pdf"])
def test_text_is_not_passed_off_as_a_workbook_or_a_document(tmp_path, name):
    (path := tmp_path / name).write_bytes(b"earlier")
    with pytest.raises(RuleTreeError, match="this output is text"):
        write_files({tmp_path / "other.txt": "text", path: "text"})
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [b"earlier"]
