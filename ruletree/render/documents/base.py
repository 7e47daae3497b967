"""What the formats share: a Document in one language, on its way through a template."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import Environment, TemplateError, TemplateSyntaxError

from ruletree.document import Block, Document, Equation, Figure, Heading, Inline, TableBlock, say
from ruletree.errors import RuleTreeError
from ruletree.render.documents import formulas
from ruletree.render.environment import environment
from ruletree.render.i18n import Span, catalogue


class Page:
    """Templates get one of these as `page`. A format says how to write a `Span`."""

    equation_ems: float = formulas.LINE_EMS

    def __init__(self, document: Document, language: str, overrides: Path | None) -> None:
        self.document = document
        self.catalogue = catalogue(language, overrides, document.book)
        self._overrides = overrides
        self._numbers: Counter[str] = Counter()

    def write(self, spans: list[Span]) -> str:
        raise NotImplementedError

    def text(self, inline: Inline) -> str:
        """`inline` in this format, escaped."""
        return self.write(self.catalogue.spans(inline))

    def word(self, key: str) -> str:
        return self.text(say(key))

    def kind(self, block: Block) -> str:
        """The name of the macro that writes `block`."""
        return type(block).__name__.lower().removesuffix("block")

    def caption(self, block: TableBlock | Figure) -> str:
        """The caption with the next number of its kind, so ask once for each block."""
        if block.caption is None:
            return ""
        self._numbers[kind := self.kind(block)] += 1
        return self.text(say(f"page.{kind}", number=self._numbers[kind], caption=block.caption))

    def sections(self, deepest: int = 1) -> list[tuple[int, Heading]]:
        """The headings, each with its position among the blocks."""
        return [
            (position, block)
            for position, block in enumerate(self.document.blocks)
            if isinstance(block, Heading) and block.level <= deepest
        ]

    def equation_lines(self, equation: Equation, finish: Callable[[str], str]) -> tuple[str, list[str]]:
        """The left side, and what stands to its right on each line."""
        left, *steps = map(self.catalogue.formula, (equation.left, *equation.steps))
        return finish(left), [finish(line) for line in formulas.lines(left, steps, self.equation_ems)]

    def environment(self) -> Environment:
        return environment(self._overrides)

    def render(self, template: str, **variables: Any) -> str:
        try:
            return self.environment().get_template(template).render(page=self, **variables)
        except (TemplateError, UnicodeDecodeError) as error:
            raise self.unusable(error) from None

    def unusable(self, error: Exception) -> Exception:
        """What to raise for a faulty template: a refusal, if it may be the user's."""
        if self._overrides is None:
            return error
        where = f"{error.name}, line {error.lineno}: " if isinstance(error, TemplateSyntaxError) else ""
        return RuleTreeError(
            f"A template in {self._overrides} cannot be used. {where}{str(error).rstrip('.')}. "
            "Mend it, or remove it to get the built-in one."
        )


class PageWithFiles(Page):
    """A format whose pictures are files of their own, in the folder `pictures` if there is one."""

    def __init__(self, document: Document, language: str, overrides: Path | None, pictures: str | None):
        super().__init__(document, language, overrides)
        self.pictures = pictures

    def picture_path(self, figure: Figure, format: str) -> str:
        return Path(self.pictures or "", f"{figure.name}.{format}").as_posix()
