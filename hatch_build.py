"""Compiles the kernels while the package is built, so that no first run waits for them.

The result serves the same release of numba and of Python. It is tuned to this processor, and a wheel also
gets a portable copy for other models. Elsewhere numba compiles as usual.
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
            "Compiling the kernels, for a few minutes. RULETREE_COMPILE=never skips this."
        )
        targets: dict[str, dict[str, str]] = {"tuned": {}}
        if version != "editable" and "NUMBA_CPU_NAME" not in os.environ:
            targets["portable"] = _portable_target()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            runs = [pool.submit(self._run, part, *each) for part in PARTS for each in targets.items()]
        if failures := [run.result().stderr for run in runs if run.result().returncode]:
            self.app.display_warning(f"Some kernels will be compiled at their first use.\n{failures[0]}")
        compiled = {
            f"{FOLDER}/{kind}/{file.name}": file
            for kind in targets
            for file in Path(self._scratch.name, kind).glob("*/*/*.nb[ic]")
        }
        if version == "editable":
            compileall.compile_dir(Path(self.root, "ruletree"), quiet=2)  # as pip does for a wheel
            shutil.rmtree(Path(self.root, FOLDER), ignore_errors=True)
            Path(self.root, FOLDER, "tuned").mkdir(parents=True)
            for name, file in compiled.items():
                shutil.copy(file, Path(self.root, name))
        else:
            build_data["force_include"] |= {str(file): name for name, file in compiled.items()}

    def _run(self, part: str, kind: str, target: dict[str, str]) -> subprocess.CompletedProcess[str]:
        cache = Path(self._scratch.name, kind, part)
        settings = {**target, "NUMBA_CACHE_DIR": str(cache), "RULETREE_COMPILE": "always"}
        command = [sys.executable, "-m", "scripts.run_kernels", part]
        return subprocess.run(
            command, cwd=self.root, env=os.environ | settings, capture_output=True, text=True
        )

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
