"""What ruletree tells its user on the side: decisions, warnings and progress.

Notices go to the `ruletree` logger. Python shows warnings by default; the command shows both kinds.
"""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

logger = logging.getLogger("ruletree")

_QUIET_SECONDS = 1.0
_PLAIN_LINE_SECONDS = 5.0
_display = threading.Lock()
_wording: Callable[[str], str] = str  # not a ContextVar, which worker threads would not see


def worded(text: str) -> str:
    """A message as it is to be shown. The log keeps it in English."""
    return _wording(text)


@contextmanager
def worded_by(wording: Callable[[str], str]) -> Iterator[None]:
    global _wording
    earlier, _wording = _wording, wording
    try:
        yield
    finally:
        _wording = earlier


def inform(text: str) -> None:
    """State a decision that is what the user would expect."""
    logger.info(_encodable(text))


def warn(text: str) -> None:
    """State something that the user may not expect, such as rows or columns left out."""
    logger.warning(_encodable(text))


def _encodable(text: str) -> str:
    """A file name that is not UTF-8 would make a log handler fail."""
    return text.encode(errors="backslashreplace").decode()


@contextmanager
def progress(task: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield `advance(amount)`. Only the outermost task shows, and only once it has run for a second."""
    if not _display.acquire(blocking=False):
        yield lambda amount: None
        return
    with ExitStack() as stack:
        stack.callback(_display.release)
        yield _Progress(task, total, stack).advance


class _Progress:
    """A bar on a terminal; an occasional line anywhere else."""

    def __init__(self, task: str, total: float, stack: ExitStack) -> None:
        self._task, self._total, self._stack = task, total, stack
        self._done = 0.0
        self._due = time.monotonic() + _QUIET_SECONDS
        self._move_bar: Callable[[float], None] | None = None
        self._lock = threading.Lock()

    def advance(self, amount: float) -> None:
        with self._lock:
            self._done += amount
            if self._move_bar is not None:
                self._move_bar(self._done)
            elif time.monotonic() >= self._due and self._done < 0.99 * self._total:
                self._show()

    def _show(self) -> None:
        if not sys.stderr.isatty():
            inform(f"{self._task}: {self._done / self._total:.0%}")
            self._due = time.monotonic() + _PLAIN_LINE_SECONDS
            return
        from rich.console import Console
        from rich.progress import Progress

        bar = self._stack.enter_context(
            Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        )
        task = bar.add_task(worded(self._task), total=self._total, completed=int(self._done))
        self._move_bar = lambda done: bar.update(task, completed=done)
