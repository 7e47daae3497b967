"""A folder of results that is written again and again, among files of the user's own.

A hidden manifest holds the SHA-256 of each file that was written. Only a file that still matches it is
ever replaced or removed.
"""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ruletree.errors import RuleTreeError
from ruletree.files import encoded, is_input, write_files
from ruletree.notices import inform
from ruletree.text import listing


@dataclass(frozen=True)
class ResultFolder:
    """Where the command `job` writes. Files are named by their paths within it."""

    path: Path
    job: str
    unlisted: Collection[str] = ()  # the job's own files, if it wrote them without a manifest

    def require_room_for(self, names: Iterable[str]) -> None:
        """Refuse if one of these files is there, and is not as an earlier run left it."""
        if self.path.is_file():
            raise RuleTreeError(
                f"{self.path} is a file, and {self.job} writes a folder. Choose another name."
            )
        earlier = self._earlier()
        if taken := [name for name in names if name not in earlier and (self.path / name).is_file()]:
            raise RuleTreeError(
                f"{self.path} holds {listing(taken)}, which no earlier {self.job} wrote, or which changed "
                "since. Choose another folder, or move that away."
            )

    def write(self, files: Mapping[str, str | bytes], inputs: Collection[object] = ()) -> None:
        """All the files or none, and never over an input. Then remove the rest of an earlier run's."""
        self.require_room_for(files)
        stale = [name for name in self._earlier() if name not in files]
        stale = [name for name in stale if not is_input(self.path / name, inputs)]
        digests = {name: _digest(encoded(content, name)) for name, content in files.items()}
        contents = {self.path / name: content for name, content in files.items()}
        write_files(contents | {self._manifest: json.dumps(digests, indent=2) + "\n"}, inputs)
        for name in stale:
            (self.path / name).unlink()
        if stale:
            inform(f"Removed what was left of an earlier {self.job}: {listing(stale)}.")

    @property
    def _manifest(self) -> Path:
        return self.path / f".ruletree-{self.job}"

    def _earlier(self) -> list[str]:
        if not self._manifest.exists():
            return [name for name in self.unlisted if (self.path / name).is_file()]
        with suppress(ValueError, TypeError):  # a damaged manifest vouches for nothing
            digests = dict(json.loads(self._manifest.read_bytes()))
            return [name for name, digest in digests.items() if self._holds(name, digest)]
        return []

    def _holds(self, name: str, digest: str) -> bool:
        file = self.path / name
        is_inside = file.resolve().is_relative_to(self.path.resolve())
        return is_inside and file.is_file() and _digest(file.read_bytes()) == digest


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
