"""The engineers' page, run against a real PostgreSQL server."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ruletree.sql.connection import connect
from tests.support.engines import on_engines
from tests.support.paths import EXAMPLES, ROOT
from tests.test_docs import script_of


@on_engines("postgres")
def test_the_page_leads_from_a_csv_to_a_verified_view(url, tmp_path):
    if not shutil.which("psql"):
        pytest.skip("psql is not installed")
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "-c", script_of(ROOT / "docs" / "engineers.md")],
        cwd=tmp_path,
        env={**os.environ, "PATH": path, "DATABASE_URL": url},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "over voyage.scored: agrees on all 891 rows" in done.stdout
    with connect(url) as database:
        assert database.query("SELECT COUNT(prediction) FROM voyage.scored").rows == [(891,)]
