"""Compiling kernels under numba's settings. Each case needs a process, for numba reads those once."""

import os
import subprocess
import sys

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


def output_of(folder, setup="", boundscheck="0"):
    program = folder / "program.py"
    if not program.exists():  # writing it again would outdate numba's cache
        program.write_text(PROGRAM.format(setup=setup))
    settings = {"RULETREE_COMPILE": "always", "NUMBA_BOUNDSCHECK": boundscheck}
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
