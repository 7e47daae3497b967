"""Compiles the kernels while the package is built, so that no first run waits for them.

The result serves the same release of numba and of Python. A wheel's runs on other models of processor too; an
editable installation's is tuned to this one. Elsewhere numba compiles as usual.
"""

import compileall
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
# x86-64-v3: Intel's processors since 2013 and AMD's since 2015. Other architectures get their baseline.
COMMON_FEATURES = "sse3 ssse3 sse4.1 sse4.2 popcnt cx16 sahf avx avx2 bmi bmi2 f16c fma lzcnt movbe xsave"
IS_WANTED = os.environ.get("RULETREE_COMPILE") != "never"


def _portable_target() -> dict[str, str]:
    """numba's settings for it. The kernels run here as they are compiled, so this processor sets a limit."""
    from llvmlite.binding import get_host_cpu_features

    try:
        present = get_host_cpu_features()
    except RuntimeError:  # LLVM cannot tell on this system
        present = {}
    features = ",".join(f"+{name}" for name in COMMON_FEATURES.split() if present.get(name))
    return {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}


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
        self._target = {} if version == "editable" or "NUMBA_CPU_NAME" in os.environ else _portable_target()
        with ThreadPoolExecutor() as pool:
            failures = [run.stderr for run in pool.map(self._run, PARTS) if run.returncode]
        if failures:
            self.app.display_warning(f"Some kernels will be compiled at their first use.\n{failures[0]}")
        compiled = {file.name: file for file in Path(self._scratch.name).glob("*/*/*.nb[ic]")}
        if version == "editable":
            compileall.compile_dir(Path(self.root, "ruletree"), quiet=2)  # as pip does for a wheel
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
            command, cwd=self.root, env=self._target | os.environ | settings, capture_output=True, text=True
        )

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
