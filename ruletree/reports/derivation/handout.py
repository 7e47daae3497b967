"""A solution as a document: whole, or as a worksheet with its key."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ruletree.document import Blank, Block, Document, Figure, Heading, Inline, Joined
from ruletree.model.fitted import Fitted
from ruletree.model.trace import Trace
from ruletree.render.i18n import say_or
from ruletree.reports.derivation.introduction import RowNames, write_data
from ruletree.reports.derivation.new_samples import NewSample
from ruletree.reports.derivation.options import DerivationOptions
from ruletree.reports.derivation.writer import Writer, tell


@dataclass(frozen=True)
class WorkedSolution(ABC):
    """The learning of one tree, or of an ensemble."""

    trace: Trace
    fitted: Fitted
    style: DerivationOptions
    simplified: Fitted | None
    naming: RowNames
    samples: Sequence[NewSample] = ()

    def write_data(self, writer: Writer) -> None:
        validation = self.trace.validation if self.fitted.predictor.has_rules else None
        write_data(writer, self.fitted.schema, self.trace.training, validation, self.naming)

    @abstractmethod
    def write_method(self, writer: Writer) -> None: ...

    @abstractmethod
    def write_working(self, writer: Writer) -> None: ...

    @abstractmethod
    def record(self) -> dict[str, Any]: ...


def handout(worked: WorkedSolution, source: str) -> Document:
    """`source` names the table, if it has a name."""
    writer = first_sheet(worked.style)
    # The question has the table already, unless the rows for validation were drawn here.
    is_drawn = isinstance(worked.fitted.metadata.options.get("validation"), float)
    if writer.blanks or is_drawn or not worked.style.brief:
        worked.write_data(writer)
    write_steps(worked, writer)
    if worked.style.is_worksheet and worked.style.key:
        write_key(worked, writer)
    kind = "worksheet.title" if writer.blanks else "title"
    title = tell(kind, target=worked.fitted.schema.target.name, algorithm=algorithm_title(worked))
    is_textbook = worked.fitted.metadata.options.get("textbook")
    form = tell("form.textbook" if is_textbook else "form.real")
    subtitle = tell("subtitle", source=source, form=form) if source else form
    return Document(title, writer.blocks, None if worked.style.brief else subtitle, worked.style.notation)


def algorithm_title(worked: WorkedSolution) -> Inline:
    name = str(worked.fitted.metadata.algorithm)
    return say_or(f"derive.algorithm.{name}", name.upper())


def first_sheet(style: DerivationOptions) -> Writer:
    writer = Writer(style, blanks=style.is_worksheet)
    if writer.blanks:
        write_student(writer)
        writer.write("worksheet.lead")
    return writer


def write_student(writer: Writer, name: str = "", group: str = "", number: str = "") -> None:
    """What is not known is left to fill in."""
    line = Joined([Blank(), Blank()], "")
    writer.write("worksheet.student", name=name or line, group=group or Blank(), number=number or line)


def write_steps(worked: WorkedSolution, writer: Writer) -> None:
    start = len(writer.blocks)
    worked.write_method(writer)
    if len(writer.blocks) > start:
        writer.blocks.insert(start, Heading(tell("method.heading")))
    worked.write_working(writer)


def write_key(worked: WorkedSolution, writer: Writer) -> None:
    key = Writer(worked.style)
    if writer.blanks:
        worked.write_working(key)
    else:
        write_steps(worked, key)
    writer.add(Heading(tell("worksheet.key"), new_page=True), *map(_in_key, key.blocks))


def _in_key(block: Block) -> Block:
    if isinstance(block, Heading):
        return replace(block, level=block.level + 1)
    return replace(block, name=f"key-{block.name}") if isinstance(block, Figure) else block
