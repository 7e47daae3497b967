"""Where a command's result goes."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ruletree.cli import streams
from ruletree.errors import RuleTreeError, require_choice
from ruletree.files import write_file, write_files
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


def emit_with_files(text: str, files: Mapping[Path, str | bytes], inputs: Iterable[object]) -> None:
    """Write all the files or none, and then print `text`."""
    write_files(files, inputs)
    emit(text)
    for path in files:
        inform(f"Wrote {path}.")


def chosen_format(format: str | None, output: Path | None, formats: Sequence[str]) -> str:
    """The one named, else that of the output's ending, else the first."""
    ending = output.suffix[1:].lower() if output else ""
    chosen = format.lower() if format else ending if ending in formats else formats[0]
    require_choice("format", chosen, formats)
    return chosen
