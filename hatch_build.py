"""Compiles the kernels while the package is built, so that no first run waits for them.

The result serves the same release of numba on the same processor. Elsewhere numba compiles as usual.
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDER = "ruletree/precompiled"
PARTS = ("growing", "others")  # of scripts/run_kernels.py; numba compiles on one core only
ONLY_FOR_OUTPUT = ("matplotlib", "sympy", "python-docx", "lxml", "pygraphviz")  # and slow to install
IS_WANTED = os.environ.get("RULETREE_COMPILE") != "never"


class Precompile(BuildHookInterface):
    def dependencies(self) -> list[str]:
        needed = [each for each in self.metadata.core.dependencies if not each.startswith(ONLY_FOR_OUTPUT)]
        return needed if IS_WANTED else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = TemporaryDirectory()
        if not IS_WANTED:
            return
        self.app.display_waiting(
            "Compiling the kernels, for a minute or two. RULETREE_COMPILE=never skips this."
        )
        with ThreadPoolExecutor() as pool:
            failures = [run.stderr for run in pool.map(self._run, PARTS) if run.returncode]
        if failures:
            self.app.display_warning(f"Some kernels will be compiled at their first use.\n{failures[0]}")
        compiled = {file.name: file for file in Path(self._scratch.name).glob("*/*/*.nb[ic]")}
        if version == "editable":
            shutil.rmtree(kept := Path(self.root, FOLDER), ignore_errors=True)
            kept.mkdir()
            for file in compiled.values():
                shutil.copy(file, kept)
        else:
            build_data["force_include"] |= {str(file): f"{FOLDER}/{name}" for name, file in compiled.items()}

    def _run(self, part: str) -> subprocess.CompletedProcess[str]:
        settings = {"NUMBA_CACHE_DIR": str(Path(self._scratch.name, part)), "RULETREE_COMPILE": "always"}
        command = [sys.executable, "-m", "scripts.run_kernels", part]
        return subprocess.run(
            command, cwd=self.root, env=os.environ | settings, capture_output=True, text=True
        )

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
