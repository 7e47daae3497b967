"""Reading Word files back: their XML, and their pages as LibreOffice sets them."""

import io
import re
import shutil
import subprocess
import zipfile

import pytest
from lxml import etree

needs_libreoffice = pytest.mark.skipif(
    not (shutil.which("soffice") and shutil.which("pdftotext")), reason="needs LibreOffice and pdftotext"
)
needs_pandoc = pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")

_TEX = re.compile(r"\\[A-Za-z]+|[_^]\{|\$")


class WordFile:
    def __init__(self, content):
        self.package = zipfile.ZipFile(io.BytesIO(content))
        self.body = etree.fromstring(self.package.read("word/document.xml"))

    def count(self, tag):
        return len(self.body.findall(f".//{{*}}{tag}"))

    @property
    def paragraphs(self):
        found = self.body.iter("{*}p")
        return ["".join(text.text or "" for text in paragraph.iter("{*}t")) for paragraph in found]

    @property
    def text(self):
        return "\n".join(self.paragraphs)

    @property
    def raw_tex(self):
        return [paragraph for paragraph in self.paragraphs if _TEX.search(paragraph)]


def printed_pages(*paths):
    """The text of each page of each Word file. They must share a folder."""
    folder = paths[0].parent
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", folder, *paths]
    subprocess.run(command, capture_output=True, check=True, timeout=300)
    texts = (subprocess.check_output(["pdftotext", path.with_suffix(".pdf"), "-"]) for path in paths)
    return [text.decode().split("\f")[:-1] for text in texts]
