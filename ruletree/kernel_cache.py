"""Putting the kernels that hatch_build.py compiled into numba's cache.

numba files compiled code under the model of the processor. A wheel's portable code is built for a generic
one, and is filed anew under any model that has the instructions that it uses.
"""

import io
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruletree.files import write_files

PRECOMPILED = Path(__file__).with_name("precompiled")

Target = tuple[str, str, str]  # LLVM's triple, processor and features


def adopt_precompiled(dispatcher: Any) -> None:
    """Tuned code goes first. numba does not document its index; if that changes, it compiles as usual."""
    pattern = f"*{dispatcher.py_func.__qualname__}*.nbi"
    for shipped in (*PRECOMPILED.glob(f"tuned/{pattern}"), *PRECOMPILED.glob(f"portable/{pattern}")):
        with suppress(Exception):
            _adopt(shipped, Path(dispatcher.stats.cache_path), dispatcher.targetctx.codegen().magic_tuple())


def _adopt(shipped: Path, folder: Path, host: Target) -> None:
    import numba

    index, files = folder / shipped.name, {}
    stamp, offered = _read_index(shipped)
    own_stamp, entries = _read_index(index)
    entries = entries if own_stamp == stamp else {}
    for (signature, target, code), name in offered.items():
        if runs_on(target, host) and (signature, host, code) not in entries:
            # Under a name that numba never gives, since machines may share the folder.
            entries[signature, host, code] = copy = f"{shipped.parent.name}-{name}"
            files[folder / copy] = shipped.with_name(name).read_bytes()
    if files:  # the index comes last, for another process may be reading there
        write_files({**files, index: pickle.dumps(numba.__version__) + pickle.dumps((stamp, entries))})


def _read_index(path: Path) -> tuple[Any, dict[Any, str]]:
    """The stamp of the kernel's source, and a file's name by signature, target and bytecode."""
    import numba

    if not path.exists() or pickle.load(content := io.BytesIO(path.read_bytes())) != numba.__version__:
        return None, {}
    stamp, entries = pickle.load(content)
    return stamp, entries


def runs_on(target: Target, host: Target) -> bool:
    triple, processor, features = target
    needed = {each for each in features.split(",") if each.startswith("+")}
    return target == host or (
        triple == host[0] and processor == "generic" and needed <= {*host[2].split(",")}
    )
