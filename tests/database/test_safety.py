"""Read access is enough, one snapshot is read, nothing is left behind, and no password is shown."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager

import psutil
import pytest

import ruletree
from ruletree.database.training.search import SqlSearch
from ruletree.sql.connection import connect
from tests.support.command import refusal, run
from tests.support.databases import assert_same_model, loans, stored
from tests.support.engines import on_engines

FRAME = loans(400)[["income", "debt", "risk"]]
ENDLESS_IN_SPARK = "SELECT hash(id) AS x, hash(id, 1) AS y FROM range(10000000000000)"
OURS = "FROM pg_stat_activity WHERE application_name = 'ruletree' AND pid <> pg_backend_pid()"


@pytest.fixture
def after_the_root(monkeypatch):
    """Have something happen between two passes."""

    def arrange(event):
        divide, pending = SqlSearch.divide, [event]

        def divide_after_it(*arguments):
            while pending:
                pending.pop()()
            return divide(*arguments)

        monkeypatch.setattr(SqlSearch, "divide", divide_after_it)
        return pending

    return arrange


@contextmanager
def reader_of(url, name):
    """The URL of a role that may read one table, and may not even make a temporary one."""
    with connect(url) as owner:
        owner.execute(f"CREATE ROLE {name} LOGIN; GRANT SELECT ON {name} TO {name}")
        owner.execute("REVOKE TEMPORARY ON DATABASE postgres FROM PUBLIC")
        try:
            yield url.replace("postgres@", f"{name}:hunter2@")
        finally:
            owner.execute(
                f"GRANT TEMPORARY ON DATABASE postgres TO PUBLIC; DROP OWNED BY {name}; DROP ROLE {name}"
            )


@on_engines("postgres")
def test_read_access_is_enough_and_the_password_is_kept(url, tmp_path):
    with stored(url, FRAME) as name, reader_of(url, name) as reader:
        model, common = tmp_path / "model.json", ("--db", reader, "--fetch-mb", "0.04", "--show-sql")
        results = [
            run("fit", name, *common, "--algorithm", "cart", "-o", model),
            run("verify", model, name, "--db", reader),
            run("audit", name, *common, "--algorithm", "c45", "-o", tmp_path / "audit"),
        ]
        said = refusal("fit", "absent", *common)
    assert "GROUP BY GROUPING SETS" in results[0].err and "SELECT" not in results[0].out
    assert f"over {name}: agrees on all 400 rows" in results[1].out
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert (
        "hunter2" not in said + "".join(each.out + each.err for each in results) and b"hunter2" not in written
    )


@on_engines("postgres")
def test_a_query_cannot_write(url):
    with stored(url, FRAME) as name, connect(url) as owner:
        owner.execute(f"CREATE SEQUENCE {name}_next OWNED BY {name}.debt")
        assert "read-only" in refusal(
            "fit", f"SELECT nextval('{name}_next') AS n, * FROM {name}", "--db", url
        )


@on_engines("postgres")
def test_rows_deleted_meanwhile_are_still_seen(url, after_the_root):
    with stored(url, FRAME) as name, connect(url) as other:
        pending = after_the_root(lambda: other.execute(f"DELETE FROM {name} WHERE debt > 0"))
        assert_same_model(ruletree.fit(name, db=url, fetch_mb=0), ruletree.fit(FRAME))
    assert not pending


def test_a_file_that_changes_meanwhile_is_refused(parquet, after_the_root):
    after_the_root(lambda: parquet(FRAME[:300]))
    assert "counted different rows" in refusal("fit", parquet(FRAME), "--db", "duckdb://", "--fetch-mb", "0")


@on_engines("postgres")
def test_a_lost_connection_is_a_short_error(url, after_the_root):
    with stored(url, FRAME) as name, connect(f"{url}&application_name=test") as other:
        after_the_root(
            lambda: other.query(f"SELECT pg_terminate_backend(pid, 5000) {OURS} AND state <> 'idle'")
        )
        message = refusal("fit", name, "--db", url, "--fetch-mb", "0")
    assert "connection" in message and len(message.splitlines()) == 1


@on_engines("postgres")
def test_ctrl_c_cancels_the_query_on_the_server(url):
    query = "SELECT length(pg_sleep(60)::text) AS x, length(pg_sleep(60)::text) + random() AS y"
    command = subprocess.Popen(
        [sys.executable, "-m", "ruletree", "fit", query, "--db", url], stderr=subprocess.PIPE
    )
    with connect(f"{url}&application_name=test") as watcher:

        def sleepers():
            return watcher.query(f"SELECT COUNT(*) {OURS} AND wait_event = 'PgSleep'").rows[0][0]

        while not sleepers():
            assert command.poll() is None, command.stderr.read()
            time.sleep(0.05)
        command.send_signal(signal.SIGINT)
        assert command.communicate(timeout=30)[1] == b"Interrupted.\n"
        assert command.returncode == 130 and not sleepers()


def test_ctrl_c_stops_duckdb_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    ruletree.fit("SELECT 1 AS x, 2 AS y", db="duckdb://")  # so that the signal does not meet an import
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    run(
        "fit",
        "SELECT 1 AS x, SUM(hash(range)) AS y FROM range(20000000000)",
        "--db",
        "duckdb://",
        status=130,
    )
    assert not list(tmp_path.iterdir())


@on_engines("spark")
def test_ctrl_c_cancels_the_job_in_spark_and_leaves_no_view_or_file(url, tmp_path, caplog):
    with connect(url) as spark:
        views, jobs = spark.native.catalog.listTables(), spark.native.sparkContext.statusTracker()

        def interrupt_the_job():
            while not jobs.getActiveJobsIds():
                time.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)

        threading.Thread(target=interrupt_the_job, daemon=True).start()
        result = run("fit", ENDLESS_IN_SPARK, "--db", url, "-o", tmp_path / "model.json", status=130)
        assert result.err == "Interrupted.\n" and not caplog.records and not list(tmp_path.iterdir())
        assert spark.native.catalog.listTables() == views
        assert spark.native.range(3).count() == 3  # it would wait behind the job
        assert not jobs.getActiveJobsIds()


@on_engines("spark")
def test_a_spark_that_dies_is_a_short_error(url, tmp_path):
    arguments = ["fit", ENDLESS_IN_SPARK, "--db", url, "--show-sql", "-o", tmp_path / "model.json"]
    with subprocess.Popen(
        [sys.executable, "-m", "ruletree", *arguments],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(tmp_path), "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1"},
    ) as command:
        assert any(line.endswith(";\n") for line in command.stderr)  # the first query has been sent
        (java,) = psutil.Process(command.pid).children()
        java.kill()
        (watchdog := threading.Timer(60, command.kill)).start()  # a hang must fail, not stall the run
        said = command.stderr.read()
        watchdog.cancel()
    assert said.strip() == "Error: Reading from Spark SQL failed: the connection to Spark was lost."
    assert command.returncode == 2 and not list(tmp_path.iterdir())


@on_engines("duckdb")
def test_a_duckdb_file_and_its_folder_are_untouched(url, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with stored(url, FRAME) as name:
        before = {path: path.read_bytes() for path in tmp_path.iterdir()}
        ruletree.fit(f"SELECT * FROM {name}", db=url, fetch_mb=0, max_depth=2)
        assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_missing_driver_is_named_with_its_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "duckdb", None)
    assert (
        "pip install" in (message := refusal("fit", "a.csv", "--db", "duckdb://")) and "[duckdb]" in message
    )
