"""What a derivation starts from: the table, and the method."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

from ruletree.data.dataset import Dataset
from ruletree.document import Heading, Inline, Joined, TableBlock
from ruletree.learn.recipe import HAND_SIZED_ROWS
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria import criterion_at
from ruletree.reports.derivation.decision import least_gain
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.unused_values import is_numbered
from ruletree.reports.derivation.writer import Writer, tell
from ruletree.schema import Schema, number_text

_MOST_COLUMNS = 15


@dataclass(frozen=True)
class RowNames:
    """How the rows of a small table are called: by the column `heading`, or else by their numbers."""

    rows: int
    heading: str | None = None
    training: Sequence[str] = ()
    validation: Sequence[str] = ()
    left_out: Sequence[str] = ()  # columns that were not learned from

    @property
    def title(self) -> Inline:
        """Of a table's column of row names."""
        return self.heading or tell("column.row")


def write_data(
    writer: Writer, schema: Schema, training: Dataset | None, validation: Dataset | None, naming: RowNames
) -> None:
    """`training` is None where the rows stay in a database."""
    writer.add(Heading(tell("data.heading")))
    task = "number" if schema.target.is_regression else "class"
    sentences = [
        tell(
            f"data.{task}",
            rows=naming.rows if training is None else len(training),
            columns=len(schema.columns),
            target=schema.target.name,
        )
    ]
    if naming.left_out:
        sentences.append(tell("data.left_out", columns=Joined(naming.left_out[:_MOST_COLUMNS])))
    if validation is not None:
        sentences.append(tell("data.validation", rows=len(validation)))
    is_listed = bool(naming.training) and len(schema.columns) <= _MOST_COLUMNS
    writer.sentences(
        [
            *sentences,
            *[tell("data.not_listed", most=HAND_SIZED_ROWS, columns=_MOST_COLUMNS)] * (not is_listed),
        ]
    )
    if is_listed and training is not None:
        writer.add(_listing(writer, training, naming.heading, naming.training, "training"))
    if is_listed and validation is not None and naming.validation:
        writer.add(_listing(writer, validation, naming.heading, naming.validation, "held"))


def _listing(
    writer: Writer, rows: Dataset, heading: str | None, ids: Sequence[str], caption: str
) -> TableBlock:
    columns, target = rows.schema.columns, rows.schema.target
    answers = [str(target.classes[each]) if target.classes else number_text(each) for each in rows.target]
    cells: list[Sequence[Inline]] = [
        ["—" if isnan(value) else column.show(value) for value in values.tolist()]
        for column, values in zip(columns, rows.values, strict=True)
    ]
    cells.append(answers)
    header: list[Inline] = [*(column.name for column in columns), target.name]
    if heading not in rows.schema.positions:
        header, cells = [heading or tell("column.row"), *header], [ids, *cells]
    if rows.weights is not None and (rows.weights != 1).any():
        header.append(tell("column.weight"))
        cells.append([writer.weight_text(weight) for weight in exact.fractions(rows.weights)])
    return TableBlock(header, list(zip(*cells, strict=True)), "l" * len(header), tell(f"data.{caption}"))


def write_method(view: NodeView) -> None:
    """The criterion in general, the limits in force, and the conventions of what follows."""
    writer, settings, criterion = view.writer, view.trace.settings, criterion_at(view)
    sentences = []
    # A brief derivation states each formula where it is first used, which the tests of CHAID do not.
    if not writer.style.brief or view.numbered.is_tested:
        criterion.define()
        choice = view.trace.criterion if settings["average_gain"] else "plain-gain-ratio"
        sentences = [tell("method.tested" if view.numbered.is_tested else f"method.{choice}")]
    if settings["min_gain"]:
        measure = tell(f"min_gain.{view.trace.criterion}")
        sentences.append(tell("method.min_gain", measure=measure, least=least_gain(view)))
    if view.trace.winnowed:
        names = [view.trace.grown.schema.columns[each].name for each in view.trace.winnowed]
        sentences.append(tell("method.winnowed", columns=Joined(names)))
    if any(map(is_numbered, view.trace.grown.schema.columns)):
        sentences.append(tell("method.numbered_categories"))
    if view.trace.edges:
        sentences.append(tell("method.binned"))
    if view.has_costs and settings["costs_reweight"]:
        sentences.append(tell("method.reweighted"))
    if settings["min_leaf"] > (1 if writer.counts_only else 0):
        sentences.append(
            tell("method.min_leaf", least=writer.weight_text(exact.fraction(settings["min_leaf"])))
        )
    if settings["max_depth"] is not None:
        sentences.append(tell("method.max_depth", depth=settings["max_depth"]))
    if not writer.style.brief:
        sentences += [tell("method.numbering")] * (not (writer.blanks and writer.style.hide_tree))
        sentences.append(tell("method.rounding", digits=writer.style.digits))
    if sentences:
        writer.sentences(sentences)
