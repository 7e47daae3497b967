"""Bagging and random forests: each bootstrap sample and its tree, the vote, and the out-of-bag error."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset
from ruletree.document import Blank, Callout, Heading, Inline, Joined, Math, TableBlock
from ruletree.model.ensemble import Ensemble
from ruletree.model.fitted import Fitted
from ruletree.model.trace import Bootstrap, Trace
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.criteria import criterion_at
from ruletree.reports.derivation.decision import compare
from ruletree.reports.derivation.ensemble_symbols import symbols_of
from ruletree.reports.derivation.node_paths import NumberedNode, searched_below
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.notation import over, series, tex
from ruletree.reports.derivation.record import tree_record
from ruletree.reports.derivation.tree_pictures import tree_figure
from ruletree.reports.derivation.writer import Writer, tell
from ruletree.schema import number_text

_TREES_OF_MANY = 3
_MOST_NODES = 25


def tally(writer: Writer, classes: Sequence[Any], votes: NDArray[np.float64]) -> Inline:
    """Each class that has any votes, with them."""
    shown = (
        (label, round(each) if each.is_integer() else writer.number(each))
        for label, each in zip(classes, votes.tolist(), strict=True)
        if each
    )
    return Joined([tell("vote.tally", label=str(label), votes=count) for label, count in shown])


@dataclass(frozen=True)
class Bagging:
    """`row_ids` are empty where the rows are not listed."""

    writer: Writer
    trace: Trace
    fitted: Fitted
    ensemble: Ensemble
    rows: Dataset
    row_ids: Sequence[str]
    row_heading: Inline

    @property
    def _has_every_tree(self) -> bool:
        return len(self.trace.bootstraps) == len(self.ensemble.trees)

    def _learner(self, number: int) -> Math:
        symbols = symbols_of(self.writer)
        return tex(symbols.at(symbols.learner, number))

    def _root(self, sample: Bootstrap) -> NodeView:
        row_ids = [self.row_ids[row] for row in np.unique(sample.drawn)] if self.row_ids else []
        return NodeView(self.writer, NumberedNode.root(sample.trace, bool(row_ids)), row_ids)

    def _left_out(self, sample: Bootstrap) -> NDArray[np.int64]:
        return np.setdiff1d(np.arange(len(self.rows)), sample.drawn)

    def _named(self, rows: NDArray[np.int64]) -> Inline:
        return Joined([self.row_ids[row] for row in rows], ", ") if len(rows) else "—"

    def write_method(self) -> None:
        writer, schema = self.writer, self.rows.schema
        joining = (
            "mean"
            if schema.target.is_regression
            else "majority"
            if self.trace.settings["majority_vote"]
            else "shares"
        )
        sentences = [tell("bagging.lead"), tell(f"bagging.{joining}")]
        if tried := self.trace.settings["tried_columns"]:
            sentences.append(tell("bagging.forest", tried=tried, columns=len(schema.columns)))
        writer.sentences(sentences)
        if not writer.style.brief:
            criterion_at(self._root(self.trace.bootstraps[0])).define()

    def write_trees(self) -> None:
        writer, count, samples = self.writer, len(self.rows), self.trace.bootstraps
        writer.add(Heading(tell("bagging.heading")))
        writer.write("bagging.missed")
        missed = exact.decimal(Fraction(count - 1, count)) ** count
        filled = rf"\left(1 - \frac{{1}}{{{count}}}\right)^{{{count}}}"
        writer.equation(tex(r"\left(1 - \frac{1}{n}\right)^n"), None, [filled], missed)
        if self.row_ids and not self._has_every_tree:
            samples = samples[:_TREES_OF_MANY]
        if not self._has_every_tree:
            writer.add(
                Callout(tell("bagging.some_trees", shown=len(samples), total=len(self.ensemble.trees)))
            )
        if not self.row_ids:
            self._summarise(samples)
        for number, sample in enumerate(samples if self.row_ids else (), 1):
            self._write_tree(number, sample)

    def _summarise(self, samples: Sequence[Bootstrap]) -> None:
        def row(number: int) -> list[Inline]:
            sample = samples[number - 1]
            root, tree = self._root(sample), sample.trace.final
            split = "—" if root.numbered.winner is None else root.column(root.numbered.winner).name
            return [self._learner(number), len(self._left_out(sample)), split, len(tree.leaves)]

        header = [*(tell(f"bagging.{key}") for key in ("tree", "left_out", "root")), tell("column.leaves")]
        self.writer.table(header, "lrlr", range(1, len(samples) + 1), row)

    def _write_tree(self, number: int, sample: Bootstrap) -> None:
        writer, root = self.writer, self._root(sample)
        writer.add(Heading(tell("bagging.tree_heading", number=number), 2))
        left_out = writer.answer(self._named(self._left_out(sample)))
        writer.write("bagging.sample", drawn=self._named(sample.drawn), left_out=left_out)
        for numbered in searched_below(root.numbered, None, _MOST_NODES):
            view = root.at(numbered)
            is_hidden = writer.blanks and writer.style.hide_tree and numbered.path
            writer.add(Heading(tell("worksheet.frame", blank=Blank()) if is_hidden else view.with_path(), 3))
            sentences = [tell("bagging.members", members=writer.answer(view.members_text(numbered.members)))]
            if not view.is_regression:
                sentences.append(
                    tell("holds.classes", classes=view.class_list(exact.fractions(view.record.summary)))
                )
            if drawn := [self.rows.schema.columns[column].name for column in view.record.drawn]:
                sentences.append(tell("bagging.drawn", columns=Joined(drawn)))
                sentences += [tell("bagging.drawn_again")] * (
                    len(drawn) > self.trace.settings["tried_columns"]
                )
            writer.sentences(sentences)
            compare(criterion_at(view), with_counts=not view.is_regression)
        if not writer.blanks:
            caption = tell("bagging.caption", learner=self._learner(number))
            writer.add(tree_figure(f"tree-{number}", root, caption, sample.trace.final))

    def _shown(self, value: Any) -> str:
        classes = self.rows.schema.target.classes
        return str(classes[value]) if classes else self.writer.amount(float(value))

    def _truth(self, row: int) -> str:
        target = self.rows.target[row]
        return self._shown(target) if self.rows.schema.target.classes else number_text(target)

    def _marked(self, row: int, answer: Any) -> Inline:
        if self.rows.schema.target.is_regression:
            return self._shown(answer)
        return tell("right" if answer == self.rows.target[row] else "wrong", answer=self._shown(answer))

    def _answers(self) -> list[NDArray[Any]]:
        """Each tree's, for every row; of many trees, none."""
        trees = [each.trace.final for each in self.trace.bootstraps] if self._has_every_tree else []
        values, is_regression = self.rows.values, self.rows.schema.target.is_regression
        return [tree.outputs(values)[:, 0] if is_regression else tree.labels(values) for tree in trees]

    def write_vote(self) -> None:
        writer, rows, classes = self.writer, self.rows, self.rows.schema.target.classes
        if not self.row_ids:
            return
        answers, scores, final = (
            self._answers(),
            self.ensemble.scores(rows.values),
            self.fitted.predict(rows.values),
        )
        writer.add(Heading(tell("bagging.vote" if classes else "bagging.average")))
        learners = [self._learner(number) for number in range(1, len(answers) + 1)]
        header = [
            self.row_heading,
            rows.schema.target.name,
            *learners,
            *[tell("bagging.votes")] * bool(classes),
            tex(symbols_of(writer).vote, "(x)"),
        ]

        def line(row: int) -> list[Inline]:
            votes = [tally(writer, classes, scores[row])] if classes else []
            cells = [*(self._shown(each[row]) for each in answers), *votes, self._marked(row, final[row])]
            return [self.row_ids[row], self._truth(row), *map(writer.answer, cells)]

        writer.write("bagging.vote_lead" if classes else "bagging.average_lead")
        writer.add(TableBlock(header, [line(row) for row in range(len(rows))], "l" * len(header)))

    def write_out_of_bag(self) -> None:
        writer, rows, outputs = self.writer, self.rows, self.trace.out_of_bag
        if (error := self.fitted.metadata.out_of_bag_error) is None or outputs is None:
            return
        is_regression, judged = rows.schema.target.is_regression, np.flatnonzero(~np.isnan(outputs[:, 0]))
        final = outputs[:, 0] if is_regression else outputs.argmax(axis=1)
        writer.add(Heading(tell("bagging.out_of_bag_heading")))
        writer.write("bagging.out_of_bag_number" if is_regression else "bagging.out_of_bag")
        if self.row_ids:
            self._tabulate_out_of_bag(final, set(judged.tolist()))
        weights = rows.weights_or_ones[judged]
        total = writer.weight(exact.fraction(weights.sum()))
        if is_regression:
            squares = (weights * (final - rows.target)[judged] ** 2).tolist()
            terms = (
                [writer.amount(each) for each in squares]
                if self.row_ids and len(squares) <= 8
                else [writer.amount(sum(squares))]
            )
            working = tex(r"\sqrt{", over(series(terms), total), "}")
        else:
            wrong = weights[(final != rows.target)[judged]].sum()
            exact.require_agreement("out-of-bag error", float(wrong / weights.sum()), error)
            working = over(writer.weight(exact.fraction(wrong)), total)
        writer.equation(tex(writer.name("bagging.error")), None, [working], error, shown=writer.amount(error))

    def _tabulate_out_of_bag(self, final: NDArray[Any], judged: set[int]) -> None:
        writer, answers = self.writer, self._answers()

        def line(row: int) -> list[Inline]:
            unseen = [at for at in range(len(answers)) if row not in self.trace.bootstraps[at].drawn]
            voters = Joined(
                [Joined([self._learner(at + 1), ": ", self._shown(answers[at][row])], "") for at in unseen]
            )
            cells = [
                *[voters if unseen else "—"] * bool(answers),
                self._marked(row, final[row]) if row in judged else "—",
            ]
            return [self.row_ids[row], self._truth(row), *map(writer.answer, cells)]

        header = [
            self.row_heading,
            self.rows.schema.target.name,
            *[tell("bagging.unseen_by")] * bool(answers),
            tell("bagging.their_answer"),
        ]
        writer.add(
            TableBlock(header, [line(row) for row in range(len(self.rows))], "ll" + "w" * bool(answers) + "l")
        )

    def record(self) -> list[dict[str, Any]]:
        return [
            {
                "sample": [self.row_ids[row] for row in sample.drawn] if self.row_ids else None,
                "out_of_bag": [self.row_ids[row] for row in self._left_out(sample)] if self.row_ids else None,
                "nodes": tree_record(
                    root := self._root(sample),
                    searched_below(root.numbered, None, _MOST_NODES if self.row_ids else 1),
                )["nodes"],
            }
            for sample in self.trace.bootstraps
        ]
