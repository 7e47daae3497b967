"""One node in a derivation: how its sets, classes and rows are named and tabulated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from ruletree.conditions import CategorySet, Condition, Interval
from ruletree.document import Blank, Conjunction, Inline, Joined, Name
from ruletree.model.trace import Candidate, NodeTrace, Trace
from ruletree.reports.derivation.exact import Counts
from ruletree.reports.derivation.node_paths import Members, NumberedNode
from ruletree.reports.derivation.notation import Part, RowSet
from ruletree.reports.derivation.split import ExactSplit
from ruletree.reports.derivation.writer import Writer, tell
from ruletree.rule_words import name_text
from ruletree.schema import Column

_DEEPEST_NAMED_SET = 4
_LONGEST_SUBSCRIPT = 12
_MOST_CLASS_COLUMNS = 6
_MOST_LISTED_CATEGORIES = 12


@dataclass(frozen=True)
class NodeView:
    """A node with the writer and the row names that its section needs.

    `row_ids` are in the order of the training set, and empty where rows are not listed.
    """

    writer: Writer
    numbered: NumberedNode
    row_ids: Sequence[str] = ()
    has_costs: bool = False

    @property
    def trace(self) -> Trace:
        return self.numbered.trace

    @property
    def record(self) -> NodeTrace:
        assert self.numbered.record is not None
        return self.numbered.record

    @property
    def is_regression(self) -> bool:
        return self.trace.grown.schema.target.is_regression

    @property
    def lists_rows(self) -> bool:
        return bool(self.row_ids) and self.numbered.members is not None

    @property
    def title(self) -> Inline:
        return tell("node", number=self.numbered.number) if self.numbered.path else tell("root")

    @property
    def rows(self) -> RowSet:
        """Far down, a set's name would be longer than its formulas, so it starts afresh."""
        if len(self.numbered.path) > _DEEPEST_NAMED_SET:
            return RowSet()
        return RowSet(tuple(map(self._label, self.numbered.path, self.numbered.conditions)))

    def with_path(self, most_tests: int | None = None) -> Inline:
        """The title, and the last tests that lead here."""
        tests = self.numbered.conditions[-(most_tests or 0) :]
        lead = ["…"] * (len(tests) < len(self.numbered.conditions))
        texts = [
            Joined(["(", branch_text(each), ")"], "")
            if each.needs_brackets and len(tests) > 1
            else branch_text(each)
            for each in tests
        ]
        path = Joined([*lead, *texts], tell("and"))
        return tell("node_heading", node=self.title, path=path) if tests else self.title

    def answer(self, node: int | None = None) -> str:
        """What this node of the grown tree, or another, predicts as a leaf."""
        tree, node = self.trace.grown, self.numbered.node if node is None else node
        classes = tree.schema.target.classes
        return str(classes[tree.label[node]]) if classes else self.writer.amount(tree.value[node, 0])

    def at(self, numbered: NumberedNode) -> "NodeView":
        return replace(self, numbered=numbered)

    def at_node(self, node: int) -> "NodeView":
        """The view of the grown tree's `node`, which is at or below this one."""
        return self.at(self.numbered.descendant(node))

    def column(self, candidate: Candidate) -> Column:
        return self.trace.grown.schema.columns[candidate.column]

    def attribute(self, candidate: Candidate) -> Name:
        return Name(self.column(candidate).name)

    def split(self, candidate: Candidate) -> ExactSplit:
        return self.numbered.split(candidate, self.writer.style.base)

    def known_rows(self, split: ExactSplit) -> RowSet:
        return RowSet(self.rows.branches, known=split.missing_weight > 0)

    def subsets(self, candidate: Candidate, split: ExactSplit) -> list[RowSet]:
        whole = self.known_rows(split)
        return [whole.branch(self._label(*each)) for each in enumerate(candidate.conditions, 1)]

    def _label(self, number: int, test: Condition) -> Part:
        values = (
            test.values if isinstance(test, CategorySet) and self.writer.notation.subsets_by_value else ()
        )
        return Name(values[0]) if len(values) == 1 and len(values[0]) <= _LONGEST_SUBSCRIPT else str(number)

    def ordered(self, counts: Counts) -> Counts:
        """In the order in which the classes are shown."""
        return tuple(counts[label] for label in self.trace.class_order)

    @property
    def class_names(self) -> list[str]:
        return [str(self.trace.grown.schema.target.classes[label]) for label in self.trace.class_order]

    @property
    def class_header(self) -> list[Inline]:
        return (
            [*self.class_names] if len(self.class_names) <= _MOST_CLASS_COLUMNS else [tell("column.classes")]
        )

    @property
    def counts_heading(self) -> Inline:
        """What `counts_text` gives."""
        by_class = not self.is_regression and len(self.class_header) > 1
        return Joined(self.class_names, "\u00a0:\u00a0") if by_class else tell("column.count")

    def counts_text(self, sums: Counts) -> Inline:
        if self.is_regression or len(self.class_header) == 1:
            return self.writer.weight_text(sums[0] if self.is_regression else sum(sums, Fraction()))
        return Joined([self.writer.weight_text(count) for count in self.ordered(sums)], ":")

    def class_cells(self, counts: Counts) -> list[Inline]:
        if len(counts) > _MOST_CLASS_COLUMNS:
            return [self.writer.answer(self.class_list(counts))]
        return [self.writer.answer(self.writer.weight_text(count)) for count in self.ordered(counts)]

    def class_list(self, counts: Counts) -> Inline:
        """The classes that are present, with their weights."""
        pairs = [pair for pair in zip(self.class_names, self.ordered(counts), strict=True) if pair[1]]
        if len(pairs) > _MOST_CLASS_COLUMNS:
            pairs.sort(key=lambda pair: -pair[1])
        listed: list[Inline] = [
            tell("class_count", label=label, count=self.writer.answer(self.writer.weight_text(count)))
            for label, count in pairs[:_MOST_CLASS_COLUMNS]
        ]
        more = len(pairs) - len(listed)
        return Joined([*listed, *[tell("more", count=more)] * bool(more)])

    def members_text(self, members: Members | None) -> Inline:
        """Row ids, each with its weight unless that is 1."""
        listed = sorted((members or {}).items())
        return Joined([self._member(row, weight) for row, weight in listed], ", ") if listed else "—"

    def _member(self, row: int, weight: Fraction) -> Inline:
        if weight == 1:
            return self.row_ids[row]
        return Joined([self.row_ids[row], " (", self.writer.weight_text(weight), ")"], "")

    def tabulate(
        self,
        candidate: Candidate,
        split: ExactSplit,
        header: Sequence[Inline],
        quantities: Callable[[Counts], Sequence[Inline]],
    ) -> None:
        """Each branch's set, test, rows and weight, and then its `quantities` under `header`."""
        writer, lists_rows, branches = self.writer, self.lists_rows, split.filled
        subsets = self.subsets(candidate, split)
        members = self.numbered.known_members(candidate) if lists_rows else []
        hides_tests = writer.blanks and len(candidate.conditions) < len(candidate.counts.values)

        def row(branch: int) -> list[Inline]:
            return [
                writer.notation.rows(subsets[branch]),
                Blank() if hides_tests else branch_text(candidate.conditions[branch]),
                *([writer.answer(self.members_text(members[branch]))] if lists_rows else []),
                writer.answer(writer.weight_text(split.sizes[branch])),
                *quantities(split.branches[branch]),
            ]

        if writer.style.brief and lists_rows and not writer.blanks and header == self.class_header:
            # The class counts stand in the formulas that follow.
            lines = (row(branch)[:3] for branch in branches)
            writer.sentences(
                [tell("brief.subset", rows=rows, test=test, members=ids) for rows, test, ids in lines]
            )
            return
        is_counted = all(size.denominator == 1 for size in split.sizes)
        lead = [tell("column.subset"), tell("column.branch"), *[tell("column.members")] * lists_rows]
        figure_align = "".join("w" if each == tell("column.classes") else "r" for each in header)
        size = tell("column.count" if is_counted else "column.weight")
        writer.table([*lead, size, *header], "l" * len(lead) + "r" + figure_align, branches, row)


def branch_text(test: Condition) -> Inline:
    if isinstance(test, CategorySet) and len(test.codes) > _MOST_LISTED_CATEGORIES:
        some = Joined(test.values[: _MOST_LISTED_CATEGORIES // 2])
        return tell("many_values", column=test.column, some=some, count=len(test.codes))
    if isinstance(test, Interval) and not test.mentions_missing:
        if test.holds_for_no_value or test.holds_for_every_value:
            return str(test)
        return test.range_text(name_text(test.column), typeset=True)
    return Conjunction((test,))
