"""Where a command's result goes."""

import sys
from collections.abc import Iterable
from pathlib import Path

from ruletree.cli import streams
from ruletree.errors import RuleTreeError
from ruletree.files import write_file
from ruletree.notices import inform


def emit(content: str | bytes, output: Path | None = None, inputs: Iterable[object] = ()) -> None:
    """Write a result to `output`, whole and never over one of `inputs`, or else to standard output."""
    if isinstance(content, str) and not content.endswith("\n"):
        content += "\n"
    if output is not None and str(output) != "-":
        write_file(output, content, inputs)
        inform(f"Wrote {output}.")
        return
    if sys.stdout is None:
        raise RuleTreeError("Standard output is closed. To discard it, send it to /dev/null.")
    try:
        if isinstance(content, str):
            sys.stdout.write(content)
        elif content:
            sys.stdout.buffer.write(content)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        streams.abandon(sys.stdout)
        raise RuleTreeError(f"Cannot write standard output: {error.strerror}. It is incomplete.") from None
