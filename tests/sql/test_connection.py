import signal
import sqlite3
import sys
import threading

import pytest

from ruletree.errors import RuleTreeError
from ruletree.sql.connection import connect
from ruletree.sql.quoting import Type, name_parts
from ruletree.sql.url import parse_url
from tests.support.engines import on_engines


@pytest.mark.parametrize(
    ("text", "password", "shown"),
    [
        ("postgresql://ann:s3cret@db:5433/risk", "s3cret", "postgresql://ann@db:5433/risk"),
        ("postgresql+psycopg://ann:p@ss/w?rd#1@db/risk", "p@ss/w?rd#1", "postgresql://ann@db/risk"),
        ("mysql://ann:a%40b@[::1]/risk?ssl_ca=x", "a@b", "mysql://ann@[::1]/risk"),
        ("postgres://db/risk?user=ann&password=s3@cret", "s3@cret", "postgres://db/risk"),
        ("postgres://db:5432/risk?password=s3@cret", "s3@cret", "postgres://db:5432/risk"),
        ("sc://db:15002/;token=s3cret", "s3cret", "sc://db:15002/"),
    ],
)
def test_a_url_prints_without_its_password(text, password, shown):
    parsed = parse_url(text)
    assert str(parsed) == repr(parsed) == shown
    assert parsed.without_secrets(f"bad {password}!") == "bad ***!"


@pytest.mark.parametrize("text", ["host=db password=s3cret", "ann:s3cret@db", "postgresql://ann:s3cret/risk"])
def test_a_url_that_is_not_valid_is_not_repeated(text):
    with pytest.raises(RuleTreeError, match="not valid") as refusal:
        parse_url(text)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(("scheme", "socket"), [("postgresql", "host"), ("mysql", "unix_socket")])
def test_a_failed_connection_names_no_password(tmp_path, scheme, socket):
    address = f"{scheme}://ann:s3cret@/risk?{socket}={tmp_path}/s3cret"
    with pytest.raises(RuleTreeError, match="Cannot connect") as refusal, connect(address):
        pass
    assert "s3cret" not in str(refusal.value)
    assert refusal.value.__context__ is None or refusal.value.__suppress_context__


def test_a_missing_driver_comes_with_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(RuleTreeError, match=r"pip install '\.\[duckdb\]'"), connect("duckdb://"):
        pass


@pytest.mark.parametrize("scheme", ["sqlite", "duckdb"])
def test_a_mistyped_file_is_not_created(tmp_path, scheme):
    with pytest.raises(RuleTreeError, match="no database file"), connect(f"{scheme}:///{tmp_path}/typo.db"):
        pass
    assert not list(tmp_path.iterdir())


def test_a_file_is_opened_for_reading_only(tmp_path):
    sqlite3.connect(tmp_path / "a b?.db").execute("CREATE TABLE kept (v)").connection.close()
    with (
        connect(f"sqlite://{tmp_path}/a b%3F.db") as database,
        pytest.raises(RuleTreeError, match="readonly"),
    ):
        database.query("DROP TABLE kept")


@on_engines("postgres", "mysql")
@pytest.mark.parametrize(
    "sql", ["INSERT INTO guarded VALUES (1)", "SELECT 1; COMMIT; INSERT INTO guarded VALUES (1)"]
)
def test_a_query_cannot_write(url, sql):
    with connect(url) as database:
        database.execute("CREATE TABLE IF NOT EXISTS guarded (v INTEGER)")
        with pytest.raises(RuleTreeError):
            database.query(sql)
        assert database.query("SELECT COUNT(*) FROM guarded").rows[0][0] == 0


@on_engines()
def test_a_temporary_table_holds_its_rows_and_then_goes(url):
    with connect(url) as database:
        with database.temporary_table(
            "brief", {"n": Type.DOUBLE, "50%": Type.TEXT}, [[0.1, None], ["%s", ""]]
        ):
            rows = [row for batch in database.stream("SELECT * FROM brief") for row in batch.rows]
        assert rows == [(0.1, "%s"), (None, "")]
        with pytest.raises(RuleTreeError):
            database.query("SELECT * FROM brief")


def test_ctrl_c_in_duckdb_is_not_taken_for_a_refusal():
    with connect("duckdb://") as database, pytest.raises(KeyboardInterrupt):
        database.query("SELECT 1")  # so that the signal does not land in a lazy import
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        database.query("SELECT MAX(hash(range)) FROM range(5000000000)")


def test_table_names_split_at_dots_outside_quotes():
    assert name_parts('risk."a.b""c".`d`.[e f].贷款 表') == ["risk", 'a.b"c', "d", "e f", "贷款 表"]
    for name in ("", "a.", '"a', "a..b"):
        with pytest.raises(RuleTreeError, match="not a table's name"):
            name_parts(name)
