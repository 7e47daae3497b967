"""A whole derivation of an ensemble."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from ruletree.data.dataset import Dataset
from ruletree.document import Callout, Heading
from ruletree.model.ensemble import Ensemble
from ruletree.model.fitted import Fitted
from ruletree.model.trace import Round, Trace
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.boosting import alpha_of, state_adaboost, tabulate_weights, write_round
from ruletree.reports.derivation.introduction import RowNames, write_data
from ruletree.reports.derivation.node_paths import NumberedNode, searched_below
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.notation import series, tex
from ruletree.reports.derivation.options import DerivationOptions
from ruletree.reports.derivation.outcome import write_simplification
from ruletree.reports.derivation.record import tree_record
from ruletree.reports.derivation.voting import Vote
from ruletree.reports.derivation.writer import Writer, tell

_MOST_TREES_MEASURED = 20


@dataclass(frozen=True)
class EnsembleSolution:
    """The learning of an ensemble. Only boosting has a `trace`."""

    trace: Trace | None
    fitted: Fitted
    style: DerivationOptions
    simplified: Fitted | None
    naming: RowNames
    dataset: Dataset

    @property
    def rounds(self) -> tuple[Round, ...]:
        return self.trace.rounds if self.trace else ()

    @property
    def ensemble(self) -> Ensemble:
        assert isinstance(self.fitted.predictor, Ensemble)
        return self.fitted.predictor

    def write_data(self, writer: Writer) -> None:
        write_data(
            writer,
            self.dataset.schema,
            self.trace.training if self.trace else self.dataset,
            None,
            self.naming,
        )

    def write_method(self, writer: Writer) -> None:
        if not self.rounds:
            writer.write("bagging.lead")
            if tried := self.fitted.metadata.settings.get("columns_per_node"):
                writer.write("bagging.forest", tried=tried, columns=len(self.dataset.schema.columns))
        elif self.rounds[0].alpha is None:
            writer.write("boost.by_confidence")
        else:
            state_adaboost(writer, len(self.dataset.schema.target.classes))
        writer.write("method.rounding", digits=self.style.digits)

    def write_working(self, writer: Writer) -> None:
        writer.as_fractions = bool(self.naming.training)
        if self.rounds:
            self._write_rounds(writer)
        else:
            self._write_bootstrap(writer)
        if not self.dataset.schema.target.is_regression:
            wrong = int((self.fitted.predict(self.dataset.values) != self.dataset.target).sum())
            named = {"trees": len(self.ensemble.trees), "rows": len(self.dataset)}
            writer.add(Callout(tell("vote.in_the_end", mistakes=writer.answer(wrong), **named)))
            self._vote(writer).write()
        if self.simplified is not None and not writer.blanks:
            write_simplification(writer, None, self.simplified)

    def _write_rounds(self, writer: Writer) -> None:
        writer.add(Heading(tell("boost.heading")))
        if len(self.rounds) < len(self.ensemble.trees):
            writer.add(
                Callout(tell("boost.some_rounds", shown=len(self.rounds), total=len(self.ensemble.trees)))
            )
        for number, each in enumerate(self.rounds, 1):
            write_round(writer, number, each, self.naming.training)
        writer.add(Heading(tell("result.heading")))
        if self.naming.training:
            tabulate_weights(
                writer, self.rounds, self.naming.training, self.naming.heading or tell("column.row")
            )
        alphas = [alpha_of(each) for each in self.rounds]
        if len(self.dataset.schema.target.classes) == 2 and None not in alphas:
            terms = [f"{writer.number(alpha)} h_{{{number}}}(x)" for number, alpha in enumerate(alphas, 1)]
            terms += [r"\cdots"] * (len(alphas) < len(self.ensemble.trees))
            if not writer.blanks:
                writer.state(tex("H(x)"), tex(r"\mathrm{sign}(", series(terms), ")"))

    def _write_bootstrap(self, writer: Writer) -> None:
        rows = len(self.dataset)
        writer.add(Heading(tell("bagging.heading")))
        writer.write("bagging.missed")
        missed = exact.decimal(Fraction(rows - 1, rows)) ** rows
        writer.equation(
            tex(r"\left(1 - \frac{1}{n}\right)^n"),
            None,
            [rf"\left(1 - \frac{{1}}{{{rows}}}\right)^{{{rows}}}"],
            missed,
        )
        if (error := self.fitted.metadata.out_of_bag_error) is not None:
            is_regression = self.dataset.schema.target.is_regression
            writer.write(
                "bagging.out_of_bag_number" if is_regression else "bagging.out_of_bag",
                error=writer.amount(error),
            )

    def _vote(self, writer: Writer) -> Vote:
        rows = self.dataset
        trees = self.ensemble.trees[:_MOST_TREES_MEASURED]
        error = np.mean([tree.rule_labels[tree.route(rows.values)] != rows.target for tree in trees])
        return Vote(writer, len(self.ensemble.trees), float(error))

    def record(self) -> dict[str, Any]:
        """`nodes` are those of the first round's tree."""
        writer = Writer(self.style)
        found: dict[str, Any] = {"nodes": []}
        if self.trace is not None:
            root = NumberedNode.root(self.trace)
            found = tree_record(
                NodeView(writer, root, self.naming.training), searched_below(root, None, _MOST_TREES_MEASURED)
            )
        rounds = [
            {
                "error": each.error,
                "alpha": None if (alpha := alpha_of(each)) is None else float(alpha),
                "weights": each.weights.tolist() if self.naming.training else None,
                "ensemble_errors": int(each.ensemble_wrong.sum()),
            }
            for each in self.rounds
        ]
        vote = None if self.dataset.schema.target.is_regression else self._vote(writer).record()
        return {
            **found,
            "rounds": rounds,
            "vote": vote,
            "out_of_bag_error": self.fitted.metadata.out_of_bag_error,
        }
