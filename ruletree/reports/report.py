"""A finished report, in every format."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ruletree.document import Document, Figure
from ruletree.errors import RuleTreeError, require_choice
from ruletree.files import FilePath, refuse_overwriting, write_files
from ruletree.render.documents.html import to_html
from ruletree.render.documents.latex import to_latex
from ruletree.render.documents.markdown import to_markdown
from ruletree.render.documents.pdf import compile_latex
from ruletree.render.i18n import Catalogue, catalogue, overriding
from ruletree.render.json_text import json_text
from ruletree.render.pictures import require_picture_format

_SPELLINGS = {"markdown": "md", "latex": "tex", "htm": "html", "txt": "md", "word": "docx"}
BINARY_FORMATS = ("pdf", "docx")


class Report:
    """A document in one language. Files in the folder `templates` replace ours of the same name.

    To pickle a report with figures, give it a function that writes the document.

    Examples
    --------
    >>> report = ruletree.impurity(6, 4)
    >>> "0.971" in str(report)
    True
    """

    formats: tuple[str, ...] = ("md", "tex", "pdf", "html", "docx")

    def __init__(
        self,
        document: Document | Callable[[], Document],
        language: str = "en",
        templates: FilePath | None = None,
    ) -> None:
        self._catalogue = wording_of(language, templates)
        self._templates = None if templates is None else Path(templates).resolve()
        self._source, self.language = document, language
        self.document = self._written()

    def __getstate__(self) -> dict[str, Any]:
        """A document holds the functions that draw its figures, so it is written again when unpickled."""
        return {name: value for name, value in vars(self).items() if name != "document"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.document = self._written()

    def _written(self) -> Document:
        """Each figure has this report's wording, and is drawn once, because several formats show it."""
        document = self._source() if callable(self._source) else self._source
        worded = overriding(self._templates, document.book)
        blocks = [
            replace(each, draw=cache(worded(each.draw)), stand_in=each.stand_in and worded(each.stand_in))
            if isinstance(each, Figure)
            else each
            for each in document.blocks
        ]
        return replace(document, blocks=blocks)

    def to_markdown(self, pictures: str | None = None) -> str:
        """Without `pictures` the text stands alone: trees are Mermaid diagrams, and charts are left out.

        Parameters
        ----------
        pictures
            The folder, relative to the text, in which you will save `self.pictures("svg")`.

        Examples
        --------
        >>> report = ruletree.impurity(6, 4)
        >>> "0.971" in report.to_markdown()
        True
        """
        return to_markdown(self.document, self.language, self._templates, pictures)

    def to_latex(self, pictures: str | None = None, *, fragment: bool = False) -> str:
        """Source for xelatex.

        Parameters
        ----------
        pictures
            The folder, relative to the text, in which you will save `self.pictures("pdf")`.
        fragment
            Only the body, to include in a file of your own.

        Examples
        --------
        >>> report = ruletree.impurity(6, 4)
        >>> "documentclass" in report.to_latex(fragment=True)
        False
        """
        return to_latex(self.document, self.language, self._templates, pictures, fragment)

    def to_html(self) -> str:
        """One file, which needs no network.

        Examples
        --------
        >>> report = ruletree.impurity(6, 4)
        >>> "</html>" in report.to_html()
        True
        """
        return to_html(self.document, self.language, self._templates)

    def to_pdf(self) -> bytes:
        """Needs xelatex.

        Examples
        --------
        >>> report = ruletree.impurity(6, 4)
        >>> report.to_pdf()[:4]
        b'%PDF'
        """
        return compile_latex(self.to_latex("."), self.pictures("pdf"))[0]

    def to_docx(self) -> bytes:
        """A Word file, whose equations and tables can be edited.

        Examples
        --------
        >>> report = ruletree.impurity(6, 4)
        >>> report.to_docx()[:2]  # a Word file is a zip
        b'PK'
        """
        from ruletree.render.documents.word import to_word

        return to_word(self.document, self.language, self._templates)

    def binary(self, format: str) -> bytes:
        """The report in a format that is not text.

        Parameters
        ----------
        format
            "pdf" or "docx".
        """
        require_choice("format", format := _SPELLINGS.get(format, format), BINARY_FORMATS)
        return self.to_pdf() if format == "pdf" else self.to_docx()

    def pictures(self, format: str = "svg") -> dict[str, bytes]:
        """Every figure, by file name.

        Parameters
        ----------
        format
            "svg", "png" or "pdf".

        Examples
        --------
        >>> drawn = ruletree.derive("examples/tennis.csv").pictures("svg")
        >>> {name[-4:] for name in drawn}
        {'.svg'}
        """
        require_picture_format(format)
        figures = (block for block in self.document.blocks if isinstance(block, Figure))
        return {f"{figure.name}.{format}": figure.draw(format, self.language) for figure in figures}

    @classmethod
    def format_of(cls, path: FilePath | None, format: str | None = None, fragment: bool = False) -> str:
        """`format` if given, else the one that the file's name implies, else Markdown.

        Parameters
        ----------
        path
            A file, or None.
        format
            One of `formats`.
        fragment
            Whether a LaTeX fragment is wanted. Any other format is then refused.
        """
        name = (format or Path(path or "").suffix[1:] or "md").lower()
        name = _SPELLINGS.get(name, name)
        require_choice("format", name, cls.formats)
        if fragment and name != "tex":
            raise RuleTreeError("Only LaTeX can be a fragment. Choose the format 'tex'.")
        return name

    def text(self, format: str, pictures: str | None = None, *, fragment: bool = False) -> str:
        """The report in a format other than PDF and Word.

        Parameters
        ----------
        format
            One of `formats`.
        pictures
            As in `to_markdown` and `to_latex`.
        fragment
            For LaTeX: only the body, to include in a file of your own.
        """
        format = _SPELLINGS.get(format, format)
        require_choice(
            "format", format, [each for each in self.formats if each not in (*BINARY_FORMATS, "png")]
        )
        if format == "tex":
            return self.to_latex(pictures, fragment=fragment)
        return self.to_html() if format == "html" else self.to_markdown(pictures)

    def files(self, path: Path, format: str, *, fragment: bool = False) -> dict[Path, str | bytes]:
        """What `save` writes: the file, and for Markdown and LaTeX a folder of pictures beside it.

        Parameters
        ----------
        path
            The file.
        format
            One of `formats`.
        fragment
            For LaTeX: only the body, to include in a file of your own.
        """
        if format in BINARY_FORMATS:
            return {path: self.binary(format)}
        # LaTeX cannot include a path that holds its special characters.
        folder = re.sub(r"[^\w.-]", "-", path.stem) + "-figures"
        drawn = self.pictures({"md": "svg", "tex": "pdf"}[format]) if format in ("md", "tex") else {}
        return {
            path: self.text(format, folder, fragment=fragment),
            **{path.parent / folder / name: content for name, content in drawn.items()},
        }

    def save(
        self,
        path: FilePath,
        format: str | None = None,
        *,
        fragment: bool = False,
        inputs: Iterable[object] = (),
    ) -> None:
        """Write the report. If no PDF can be made, its LaTeX is kept.

        Parameters
        ----------
        path
            The file.
        format
            One of `formats`. Default: the one that the file's name implies.
        fragment
            For LaTeX: only the body, to include in a file of your own.
        inputs
            Paths that must not be written over.

        Examples
        --------
        >>> report = ruletree.impurity(6, 4)
        >>> report.save("working.html")
        """
        path, format, inputs = Path(path), self.format_of(path, format, fragment), list(inputs)
        refuse_overwriting([path], inputs)
        try:
            files = self.files(path, format, fragment=fragment)
        except RuleTreeError as error:
            if format != "pdf":
                raise
            source = _free_path(path.with_suffix(".tex"), self)
            write_files(self.files(source, "tex"), inputs)
            raise RuleTreeError(f"{error} The LaTeX source is kept as {source}.") from None
        write_files(files, inputs)

    def _repr_html_(self) -> str:
        return to_html(self.document, self.language, self._templates, fragment=True)

    def __str__(self) -> str:
        return self.to_markdown()

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._catalogue.plain(self.document.title)}>"


class JsonReport(Report):
    """Beside a Report's formats it has JSON."""

    formats = (*Report.formats, "json")

    def to_dict(self) -> dict[str, Any]:
        """The figures, unrounded."""
        raise NotImplementedError

    def to_json(self) -> str:
        """`to_dict`, as text."""
        return json_text(self.to_dict())

    def text(self, format: str, pictures: str | None = None, *, fragment: bool = False) -> str:
        return self.to_json() if format == "json" else super().text(format, pictures, fragment=fragment)


def is_word_file(path: FilePath) -> bool:
    return Path(path).suffix.lower() == ".docx"


def wording_of(language: str, templates: FilePath | None, book: str | None = None) -> Catalogue:
    """Also a way to refuse a wrong language or folder before any long work."""
    if templates is not None and not Path(templates).is_dir():
        raise RuleTreeError(f"There is no folder {templates}. Give the folder that holds your templates.")
    return catalogue(language, None if templates is None else Path(templates).resolve(), book)


def _free_path(path: Path, report: Report) -> Path:
    """The user did not ask for this file, so it must not replace one that they may have edited."""
    free, number = path, 1
    while free.exists() and free.read_bytes() != str(report.files(free, "tex")[free]).encode():
        number += 1
        free = path.with_stem(f"{path.stem}-{number}")
    return free
