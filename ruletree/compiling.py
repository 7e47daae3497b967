"""Hot loops are plain functions, compiled by numba only once there is enough work to pay for it."""

import hashlib
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FunctionType
from typing import Any, TypeVar, cast

from ruletree.kernel_cache import adopt_precompiled
from ruletree.notices import inform

Function = TypeVar("Function", bound=Callable[..., Any])

# A step is about a microsecond of interpreted work. Loading compiled code costs as much as the budget.
_BUDGET_STEPS = 600_000
# Compiling takes far longer than loading, so with nothing cached a middling table is quicker interpreted.
_FIRST_RUN_STEPS = 2_000_000
# Textbook-sized calls never start the compiler, however many there are.
_FREE_STEPS = 10_000

# numba does not document these. They only save time, so kernels run without them.
_PRIVATE_OPTIONS = ("_nrt", "no_cfunc_wrapper", "forceinline")

_options: dict[Any, dict[str, Any]] = {}
_compiled: dict[Any, Any] = {}
_registered: set[Any] = set()
_spent: Counter[Any] = Counter()
_foreseen = [0.0]
_lock = threading.Lock()
_mode = [os.environ.get("RULETREE_COMPILE", "auto")]
_is_selected: list[Callable[[Any], bool]] = [callable]


def kernel(function: Function) -> Function:
    """Mark a hot loop that creates no arrays. Without reference counts, calls and views cost nothing."""
    _options[function] = {"error_model": "numpy", "_nrt": False, "forceinline": False}
    return function


def inlined_kernel(function: Function) -> Function:
    """Mark a `kernel` that is called so often that it must melt into its callers."""
    _options[kernel(function)]["forceinline"] = True
    return function


def allocating_kernel(function: Function) -> Function:
    """Mark a hot loop that creates arrays."""
    _options[function] = {"error_model": "numpy", "_nrt": True}
    return function


def unsigned(index: Any) -> int:
    """An index known not to be negative, which spares compiled code the check for wrapping round."""
    return int(index)


def lowest_bit(word: Any) -> int:
    """The position of the lowest set bit of a non-zero 64-bit word."""
    return (int(word) & -int(word)).bit_length() - 1


def count_bits(word: Any) -> int:
    """The number of set bits in a 64-bit word."""
    return (int(word) & 0xFFFF_FFFF_FFFF_FFFF).bit_count()


def runner(function: Function, steps: float) -> Function:
    """The kernel as it is, or compiled if `steps` of work, with those before them, make that faster."""
    if _mode[0] == "never" or not _is_selected[0](function):
        return function
    if function not in _compiled:
        if _mode[0] != "always":
            _spent[function] += int(steps)
            if not _is_worth_compiling(function, steps):
                return function
        with _lock:
            _compiled[function] = _dispatcher(function)
    return cast(Function, _compiled[function])


def foresee(steps: float) -> None:
    """Tell of work that will come in many small calls, so that the first of them are not interpreted."""
    _foreseen[0] = max(_foreseen[0], steps)


def _is_worth_compiling(function: Any, steps: float) -> bool:
    spent = _spent[function]
    if _compiled:  # numba is loaded, and that is most of the cost
        return spent >= _FREE_STEPS
    if steps < _FREE_STEPS or max(spent, _foreseen[0]) < _BUDGET_STEPS:
        return False
    with _lock:
        return spent >= _FIRST_RUN_STEPS or _is_cached(_dispatcher(function))


def _is_cached(dispatcher: Any) -> bool:
    return any(Path(dispatcher.stats.cache_path).glob(f"*{dispatcher.py_func.__qualname__}*.nbi"))


@contextmanager
def compilation(mode: str) -> Iterator[None]:
    """Compile kernels "always", "never" or as needed ("auto") inside the block."""
    before, _mode[0] = _mode[0], mode
    try:
        yield
    finally:
        _mode[0] = before


def compile_only(is_selected: Callable[[FunctionType], bool]) -> None:
    """Leave all other kernels interpreted, so that a build can share them among processes."""
    _is_selected[0] = is_selected


@cache
def _dispatcher(function: Any) -> Any:
    """The kernel as numba will compile it, or load it, at its first call."""
    import numba
    from numba.extending import register_jitable

    from ruletree import kernel_linking, lane_lowering

    _prepare_numba()
    callees, constants = _dependencies(function)
    for callee in callees:
        if callee not in _registered:
            register_jitable(pipeline_class=kernel_linking.CALLEE_COMPILER, **_supported(_options[callee]))(
                callee
            )
            _registered.add(callee)

    # numba's cache watches only the kernel's own file, so its name carries all else that it depends on.
    files = [
        *sorted({each.__code__.co_filename for each in (function, *callees)}),
        lane_lowering.__file__,
        kernel_linking.__file__,
    ]
    options = _supported({**_options[function], "nogil": True})
    settings = f"{constants};{options};boundscheck={numba.config.BOUNDSCHECK}"  # type: ignore[attr-defined]
    digest = hashlib.sha256(b"".join(Path(file).read_bytes() for file in files) + settings.encode())
    twin = FunctionType(function.__code__, function.__globals__, function.__name__, function.__defaults__)
    twin.__qualname__ = f"{function.__name__}_{digest.hexdigest()[:12]}"
    cached = numba.njit(cache=True, pipeline_class=kernel_linking.KERNEL_COMPILER, **options)
    try:
        dispatcher = cached(twin)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        named, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _scratch_folder().name  # type: ignore[attr-defined]
        dispatcher = cached(twin)
        numba.config.CACHE_DIR = named  # type: ignore[attr-defined]
    adopt_precompiled(dispatcher)
    return dispatcher


@cache
def _scratch_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="ruletree-", ignore_cleanup_errors=True)


def _supported(options: dict[str, Any]) -> dict[str, Any]:
    """`options` and ours for every kernel, less the private ones that this release of numba lacks."""
    from numba.core.registry import cpu_target

    return {
        name: value
        for name, value in {**options, "no_cfunc_wrapper": True}.items()
        if name not in _PRIVATE_OPTIONS or hasattr(cpu_target.options, name)
    }


def _dependencies(function: FunctionType) -> tuple[list[FunctionType], str]:
    """The kernels that `function` calls, however indirectly, and the constants that they all read."""
    callees: list[FunctionType] = []
    constants = []
    pending = [function]
    while pending:
        caller = pending.pop()
        for name in caller.__code__.co_names:
            value = caller.__globals__.get(name)
            if isinstance(value, FunctionType) and value in _options and value not in callees:
                callees.append(value)
                pending.append(value)
            elif isinstance(value, int | float | tuple):
                constants.append(f"{name}={value!r}")
            elif isinstance(value, type) and issubclass(value, tuple):
                constants.append(f"{name}={value._fields!r}")  # type: ignore[attr-defined]
    return callees, ";".join(constants)


@cache
def _prepare_numba() -> None:
    """Give the bit primitives their machine instructions, and announce the compiler's first start."""
    from llvmlite import ir
    from numba import types
    from numba.core import event
    from numba.extending import lower_builtin, type_callable

    def define(primitive: Callable[..., int], result: Any, emit: Callable[[Any, Any], Any]) -> None:
        type_callable(primitive)(lambda context: lambda word: result)

        @lower_builtin(primitive, types.Number)
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return emit(builder, context.cast(builder, arguments[0], signature.args[0], types.int64))

    define(unsigned, types.uint64, lambda builder, word: word)
    define(count_bits, types.int64, lambda builder, word: builder.ctpop(word))
    define(
        lowest_bit,
        types.int64,
        lambda builder, word: builder.cttz(word, ir.IntType(1)(1)),
    )

    class Announcer(event.Listener):
        announced = False

        def on_start(self, started: Any) -> None:
            if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("ruletree"):
                self.announced = True
                inform("Compiling the fast path. This happens once, and takes some seconds.")

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
