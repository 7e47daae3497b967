"""Compiling kernels under numba's settings. Each case needs a process, for numba reads those once."""

import os
import subprocess
import sys

import pytest

from ruletree.kernel_cache import runs_on

PROGRAM = """
import numpy as np
from ruletree.compiling import inlined_kernel, kernel, runner

@inlined_kernel
def item(values, index):
    return values[index]

@kernel
def doubled(values, index):
    return 2 * item(values, index)

{setup}
compiled = runner(doubled, 1)
try:
    print(compiled(np.arange(9)[:3], 4), len(compiled.signatures))
except IndexError:
    print("out of bounds")
"""

WITHOUT_PRIVATE_OPTIONS = """
from numba.core.registry import cpu_target

for owner in cpu_target.options.__mro__:
    for name in {"_nrt", "no_cfunc_wrapper", "forceinline"} & vars(owner).keys():
        delattr(owner, name)
"""


def output_of(folder, setup="", boundscheck="0", **variables):
    program = folder / "program.py"
    if not program.exists():  # writing it again would outdate numba's cache
        program.write_text(PROGRAM.format(setup=setup))
    settings = {"RULETREE_COMPILE": "always", "NUMBA_BOUNDSCHECK": boundscheck, **variables}
    done = subprocess.run(
        [sys.executable, program], env=os.environ | settings, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_bounds_are_checked_on_request_though_unchecked_code_is_cached(tmp_path):
    assert output_of(tmp_path) == "8 1"
    assert output_of(tmp_path, boundscheck="1") == "out of bounds"


def test_kernels_compile_without_numbas_private_options(tmp_path):
    assert output_of(tmp_path, WITHOUT_PRIVATE_OPTIONS) == "8 1"


FROM_A_BUILD = """
import os, pathlib
from ruletree import kernel_cache

kernel_cache.PRECOMPILED = pathlib.Path(os.environ["BUILT"])
print(runner(doubled, 1)(np.arange(9), 0), len(runner(doubled, 1).stats.cache_hits))
"""


def test_code_built_for_a_generic_processor_is_loaded_on_this_one(tmp_path):
    build = {"NUMBA_CACHE_DIR": str(tmp_path / "build"), "NUMBA_CPU_NAME": "generic"}
    assert output_of(tmp_path, FROM_A_BUILD, BUILT="nowhere", **build) == "0 0\n8 1"
    (built,) = (tmp_path / "build").iterdir()
    built.rename(tmp_path / "portable")
    assert output_of(tmp_path, BUILT=str(tmp_path), NUMBA_CACHE_DIR=str(tmp_path / "run")) == "0 1\n8 1"


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (("x86_64-linux", "generic", "+avx"), True),
        (("x86_64-linux", "sandybridge", "+avx,-avx2,+sse3"), True),
        (("x86_64-linux", "generic", "+avx,+avx2"), False),
        (("x86_64-linux", "haswell", "+avx"), False),  # a model implies more than is listed
        (("aarch64-linux", "generic", ""), False),
    ],
)
def test_code_runs_only_where_all_its_instructions_do(target, expected):
    assert runs_on(target, ("x86_64-linux", "sandybridge", "+avx,-avx2,+sse3")) is expected
