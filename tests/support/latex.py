"""Compile LaTeX with the real xelatex, and fail on what a reader would see as a fault."""

import re
import shutil
import subprocess

import pytest

from ruletree.render.documents.pdf import compile_latex

needs_xelatex = pytest.mark.skipif(
    not (shutil.which("xelatex") and shutil.which("pdftotext")), reason="needs xelatex and pdftotext"
)

_FAULT = re.compile(r"^(?:Missing character|Overfull \\[hv]box|LaTeX Warning: Float too large).*\n.*", re.M)


def compile_cleanly(source, pictures=None):
    """The PDF's bytes. `pictures` maps file names to bytes, as `Report.pictures("pdf")` does."""
    pdf, log = compile_latex(source, pictures or {})
    faults = _FAULT.findall(log)
    assert not faults, "\n".join(faults)
    return pdf


def pdf_text(pdf):
    """The text of a PDF, with every run of white space as one space."""
    found = subprocess.run(["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True, check=True)
    return " ".join(found.stdout.decode().split())


def printed_text(report):
    """Compile a Report cleanly, and read it back."""
    return pdf_text(compile_cleanly(report.to_latex("."), report.pictures("pdf")))
