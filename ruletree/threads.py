"""Running independent pieces of work on threads. Kernels release the interpreter's lock."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = threading.local()


def thread_count(jobs: int | None) -> int:
    """The threads that `jobs` allows. None means all cores; work already on a worker stays there."""
    if hasattr(_worker, "cancelled"):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores if jobs is None else jobs


def map_threads(work: Callable[[Item], Result], items: Iterable[Item], jobs: int | None) -> list[Result]:
    """`work` on each item, with the results in the items' order."""
    items = list(items)
    threads = min(thread_count(jobs), len(items))
    if threads <= 1:
        return [work(item) for item in items]
    waiting, results, cancelled = enumerate(items), dict[int, Result](), threading.Event()

    def take_items() -> None:
        _worker.cancelled = cancelled
        try:
            for index, item in waiting:
                stop_if_cancelled()
                results[index] = work(item)
        except CancelledError:
            pass  # the thread that failed raises the cause
        except BaseException:
            cancelled.set()
            raise
        finally:
            del _worker.cancelled

    # The caller takes items too. If it slept, two new threads would often start on one core.
    with ThreadPoolExecutor(threads - 1) as pool:
        try:
            others = [pool.submit(take_items) for _ in range(threads - 1)]
            take_items()
            for other in others:
                other.result()
        finally:
            cancelled.set()
    return [results[index] for index in range(len(items))]


def stop_if_cancelled() -> None:
    """Call between the steps of long work: Ctrl-C reaches only the main thread."""
    if hasattr(_worker, "cancelled") and _worker.cancelled.is_set():
        raise CancelledError
