"""The export formats. One entry here gives `Model.export` and `ruletree export` a format and its options."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from ruletree.data.io.read_options import ReadOptions
from ruletree.errors import require_choice
from ruletree.export.sql.options import SqlOptions
from ruletree.option_sets import CheckedOptions
from ruletree.render.diagrams.options import DiagramOptions
from ruletree.signature import Signature

if TYPE_CHECKING:
    from ruletree.model.fitted import Fitted


@dataclass(frozen=True)
class Exporter:
    """`writer` takes the model and one object of each of `option_sets`, and returns text or bytes.

    It is given as "module:function", and imported on first use, so that `--help` loads nothing heavy.
    """

    writer: str
    suffixes: tuple[str, ...]  # the file names that imply this format
    option_sets: tuple[type[CheckedOptions], ...] = ()


_DIAGRAM = (DiagramOptions, ReadOptions)

EXPORTERS = {
    "sql": Exporter("ruletree.export.sql.statement:write_sql", ("sql",), (SqlOptions,)),
    "python": Exporter("ruletree.export.python.module:to_python", ("py",)),
    "dict": Exporter("ruletree.export.nested_dict:write_dict", ()),
    "pmml": Exporter("ruletree.export.pmml.document:to_pmml", ("pmml", "xml")),
    "dot": Exporter("ruletree.export.diagram:write_dot", ("dot", "gv"), _DIAGRAM),
    "mermaid": Exporter("ruletree.export.diagram:write_mermaid", ("mmd", "md"), _DIAGRAM),
    "svg": Exporter("ruletree.export.diagram:write_svg", ("svg",), _DIAGRAM),
    "png": Exporter("ruletree.export.diagram:write_png", ("png",), _DIAGRAM),
    "pdf": Exporter("ruletree.export.diagram:write_pdf", ("pdf",), _DIAGRAM),
}


def signature_of(format: str) -> Signature:
    require_choice("format", format, EXPORTERS)
    return Signature(f"the format {format!r}", *EXPORTERS[format].option_sets)


def export(fitted: Fitted, format: str, keywords: Mapping[str, Any]) -> Any:
    """The model in `format`, as text or bytes."""
    given, exporter = signature_of(format).parse(keywords), EXPORTERS[format]
    return resolve_name(exporter.writer)(fitted, *(given[kind] for kind in exporter.option_sets))
