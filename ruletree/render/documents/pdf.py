"""LaTeX to PDF, through xelatex."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from ruletree.errors import RuleTreeError


def compile_latex(source: str, pictures: Mapping[str, bytes]) -> tuple[bytes, str]:
    """The PDF and xelatex's log. `pictures` are the files that `source` includes, by name."""
    xelatex = shutil.which("xelatex")
    if xelatex is None:
        raise RuleTreeError(
            "A PDF needs xelatex, which is not installed. Install TeX Live, MacTeX or MiKTeX, "
            "or choose HTML and print it from a browser."
        )
    with TemporaryDirectory(prefix="ruletree-") as name:
        folder = Path(name)
        for file, content in {**pictures, "report.tex": source.encode()}.items():
            (folder / file).write_bytes(content)
        # Only a list of contents needs the page numbers of an earlier pass, and it then moves them.
        for flags in [["-no-pdf"], ["-no-pdf"], []] if "\n\\rtcontents{" in source else [[]]:
            finished = subprocess.run(
                [
                    xelatex,
                    "-interaction=nonstopmode",
                    "-halt-on-error",
                    "-no-shell-escape",
                    *flags,
                    "report.tex",
                ],
                cwd=folder,
                env={"SOURCE_DATE_EPOCH": "0", **os.environ},  # the same input gives the same file
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=False,
            )
            if finished.returncode:
                lines = (finished.stdout + finished.stderr).decode(errors="replace").strip().splitlines()
                reason = next((line[2:] for line in lines if line.startswith("! ")), "".join(lines[-1:]))
                raise RuleTreeError(
                    f"xelatex stopped: {reason.rstrip('.')}. Install what it lacks, "
                    "or choose HTML and print it from a browser."
                )
        return (folder / "report.pdf").read_bytes(), (folder / "report.log").read_text("utf-8", "replace")
