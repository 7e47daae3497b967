"""Real database engines with their default settings, started once per test process.

Parametrise a test's `url` argument with `on_engines(...)`.
Servers listen on a private socket only, or on the loopback address.
"""

import atexit
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest

ENGINES = ("sqlite", "duckdb", "postgres", "mysql", "spark", "clickhouse")

# Too heavy for every run: `make test-engines` names them in RULETREE_ENGINES. Each takes another's tests.
LIKE = {"mysql8": "mysql", "trino": "clickhouse"}


class EngineMissing(Exception):
    """The engine is not installed on this machine."""


def on_engines(*names):
    """Run a test on each engine. Under `--dist loadgroup`, one process starts each server."""
    names = names or ENGINES
    if chosen := os.environ.get("RULETREE_ENGINES"):
        names = [each for each in chosen.split(",") if LIKE.get(each, each) in names]
    return pytest.mark.parametrize("url", [engine_param(name) for name in names], indirect=True)


def engine_param(name):
    marks = [] if name in ("sqlite", "duckdb") else [pytest.mark.xdist_group(name)]
    return pytest.param(name, marks=marks, id=name)


@pytest.fixture
def url(request, tmp_path):
    """A database to make tables in. Servers are shared, so give tables names of their own."""
    if request.param in ("sqlite", "duckdb"):
        path = tmp_path / f"test_{request.param}.db"
        __import__("sqlite3" if request.param == "sqlite" else "duckdb").connect(str(path)).close()
        return f"{request.param}:///{path}"
    try:
        return server_url(request.param)
    except EngineMissing as reason:
        pytest.skip(str(reason))


@cache
def server_url(name):
    """Start the engine if it is not running. It stops when this process ends."""
    stack = ExitStack()
    servers = {"mysql": mariadb} | {
        each.__name__: each for each in (postgres, spark, clickhouse, mysql8, trino)
    }
    address = stack.enter_context(servers[name]())
    atexit.register(stack.close)
    return address


@contextmanager
def postgres():
    initdb = Path(_program("initdb", *sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1])).resolve()
    with _home("postgres") as (home, owner):
        _run([initdb, "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"], home, owner)
        start = [initdb.with_name("postgres"), "-D", "data", "-k", home, "-p", "5432", "-h", ""]
        ready = [initdb.with_name("pg_isready"), "-h", home, "-p", "5432", "-U", "postgres"]
        with _serving(start, ready, home, owner, stop_signal=2):
            yield f"postgresql://postgres@/postgres?host={home}&port=5432"


@contextmanager
def mariadb():
    server, install, client = (
        _program(name, "/usr/sbin") for name in ("mariadbd", "mariadb-install-db", "mariadb")
    )
    with _home("mysql") as (home, owner):
        places = ["--no-defaults", f"--datadir={home}/data", f"--tmpdir={home}"]
        _run([install, *places, "--auth-root-authentication-method=normal", "--skip-test-db"], home, owner)
        start = [server, *places, f"--socket={home}/socket", "--skip-networking"]
        create = "CREATE DATABASE ruletree CHARACTER SET utf8mb4"
        ready = [client, "--no-defaults", "-S", f"{home}/socket", "-u", "root", "-e", create]
        with _serving(start, ready, home, owner, stop_signal=15):
            yield f"mysql://root@/ruletree?unix_socket={home}/socket"


@contextmanager
def spark():
    if find_spec("pyspark") is None:
        raise EngineMissing("pyspark is not installed")
    _program("java")
    from ruletree.sql.connection import connect

    # Later connections find this session running, and leave it so.
    with connect("spark://local"):
        yield "spark://local"


@contextmanager
def clickhouse():
    if find_spec("chdb") is None:
        raise EngineMissing("chdb is not installed")
    from ruletree.sql.connection import connect

    # The engine stops with its last connection, and takes a while to start.
    with tempfile.TemporaryDirectory() as folder, connect(f"clickhouse:///{folder}"):
        yield f"clickhouse:///{folder}"


@contextmanager
def mysql8():
    programs = _heavy_engines() / "bin"
    with _home("root") as (home, owner):
        places = ["--no-defaults", f"--datadir={home}/data", f"--tmpdir={home}", "--user=root"]
        _run([programs / "mysqld", *places, "--initialize-insecure"], home, owner)
        start = [programs / "mysqld", *places, f"--socket={home}/socket", "--skip-networking", "--mysqlx=OFF"]
        ready = [
            programs / "mysql",
            "--no-defaults",
            "-S",
            f"{home}/socket",
            "-u",
            "root",
            "-e",
            "CREATE DATABASE ruletree CHARACTER SET utf8mb4",
        ]
        with _serving(start, ready, home, owner, stop_signal=15):
            yield f"mysql://root@/ruletree?unix_socket={home}/socket"


@contextmanager
def trino():
    """It listens on a free port, and keeps tables in memory."""
    root = _heavy_engines("trino")
    with _home("root") as (home, owner), socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
        free.close()
        Path(home, "etc/catalog").mkdir(parents=True)
        Path(home, "etc/catalog/memory.properties").write_text("connector.name=memory")
        Path(home, "plugin").mkdir()
        Path(home, "plugin/memory").symlink_to(root / "opt/trino-server/plugin/memory")
        Path(home, "config").write_text(
            f"node.environment=test\nnode.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\n"
            f"http-server.http.port={port}\ndiscovery.uri=http://127.0.0.1:{port}\n"
        )
        start = [root / "bin/java", "-Xmx3G", "-XX:TieredStopAtLevel=1", "-Djdk.attach.allowAttachSelf=true"]
        start += ["-Dconfig=config", "-cp", f"{root}/opt/trino-server/lib/*", "io.trino.server.TrinoServer"]
        with _serving(start, ["grep", "-q", "SERVER STARTED", f"{home}/log"], home, owner, stop_signal=9):
            yield f"trino://ruletree@127.0.0.1:{port}/memory/default"


def _heavy_engines(name="mysql"):
    folder = Path(os.environ.get("RULETREE_ENGINE_FOLDER", ""), name).resolve()
    if not (folder / "conda-meta").is_dir():
        raise EngineMissing(f"{name} is not installed: run make test-engines")
    return folder


def _program(name, *folders):
    path = os.pathsep.join([os.environ.get("PATH", ""), *map(str, folders)])
    if found := shutil.which(name, path=path):
        return found
    raise EngineMissing(f"{name} is not installed")


@contextmanager
def _home(service):
    """A folder, with a path short enough for a socket, and its owner: servers refuse to run as root."""
    owner = service if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix=f"{service}-", dir="/tmp") as home:
        if owner:
            shutil.chown(home, owner)
        yield home, owner


def _run(command, home, owner):
    done = subprocess.run(command, cwd=home, user=owner, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def _serving(start, ready, home, owner, stop_signal):
    log = Path(home, "log")
    with log.open("w") as output:
        server = subprocess.Popen(start, cwd=home, user=owner, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 300
        while subprocess.run(ready, capture_output=True).returncode:
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield
    finally:
        server.send_signal(stop_signal)
        server.wait()
