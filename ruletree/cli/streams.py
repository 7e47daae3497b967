"""The standard streams, which may be closed, unbuffered or on a full disk."""

import io
import os
import sys
from contextlib import suppress
from typing import TextIO

from ruletree.notices import worded


def prepare() -> None:
    """Make both write UTF-8, and standard output report every failure."""
    if sys.stderr is None:  # `print` would turn to standard output
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if isinstance(getattr(sys.stdout, "buffer", None), io.RawIOBase):
        # Unbuffered, a write that is cut short passes for a whole one.
        sys.stdout = open(sys.stdout.fileno(), "w", closefd=False)  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def say(text: str) -> None:
    """Print to standard error, in the user's language. If nobody can hear it, the work goes on."""
    try:
        print(worded(text), file=sys.stderr, flush=True)
    except OSError:
        abandon(sys.stderr)


def abandon(stream: TextIO) -> None:
    """After a failed write: Python flushes the stream again as it exits, and would change the status."""
    with suppress(OSError), open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())
