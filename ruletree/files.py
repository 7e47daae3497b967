"""Writing outputs: whole or not at all, and never over an input."""

import os
import secrets
from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from ruletree.errors import RuleTreeError

FilePath = str | os.PathLike[str]
_BINARY_SUFFIXES = (".xlsx", ".xls", ".ods", ".parquet", ".docx", ".doc", ".pdf", ".png", ".jpg")


def write_files(contents: Mapping[Path, str | bytes], inputs: Iterable[object] = ()) -> None:
    """Write every file, or leave all as they were. `inputs` may hold anything; only paths matter."""
    refuse_overwriting(contents, inputs)
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.is_dir():
                raise RuleTreeError(f"Cannot write {path}: it is a folder. Give a file name.")
            if isinstance(content, str) and path.suffix.lower() in _BINARY_SUFFIXES:
                raise RuleTreeError(
                    f"Cannot write {path}: this output is text, and would not open as {path.suffix}. "
                    "Give it another ending. Excel opens a table that ends in .csv."
                )
            if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
                path.write_bytes(encoded(content, path))
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            final = path.resolve()
            drafts[final] = final.with_name(f".ruletree-{secrets.token_hex(6)}.part")
            drafts[final].write_bytes(encoded(content, path))
        for path, draft in drafts.items():
            if path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path)
    except OSError as error:
        raise RuleTreeError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def write_file(path: FilePath, content: str | bytes, inputs: Iterable[object] = ()) -> None:
    """`write_files` for one file."""
    write_files({Path(path): content}, inputs)


def refuse_overwriting(outputs: Iterable[FilePath | None], inputs: Iterable[object]) -> None:
    """Refuse an output that is one of the inputs, or another output, under any name. None is no output."""
    inputs, taken = list(inputs), set()
    for output in filter(None, outputs):
        if is_input(output, inputs):
            raise RuleTreeError(
                f"{output} is an input, and writing there would destroy it. Choose another name."
            )
        if (path := Path(output).resolve()) in taken:
            raise RuleTreeError(f"Two outputs cannot both go in {output}. Give each its own file.")
        if str(output) != "-" and (path.is_file() or not path.exists()):  # a stream can take several
            taken.add(path)


def is_input(path: FilePath, inputs: Iterable[object]) -> bool:
    read = (each for each in inputs if isinstance(each, str | os.PathLike) and os.path.isfile(each))
    return os.path.exists(path) and any(os.path.samefile(path, each) for each in read)


def encoded(content: str | bytes, path: FilePath = "") -> bytes:
    """As UTF-8, for the file `path`. The bytes of a file name that is not UTF-8 are written as escapes."""
    raw = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    # Without a byte order mark, Excel reads a table in the system's own code page.
    needs_mark = Path(path).suffix.lower() in (".csv", ".tsv") and not raw.isascii()
    return BOM_UTF8 + raw.removeprefix(BOM_UTF8) if needs_mark else raw
