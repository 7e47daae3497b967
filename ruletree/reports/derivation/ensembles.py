"""A whole derivation of an ensemble."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ruletree.data.dataset import Dataset
from ruletree.document import Callout, Conjunction, Heading, Inline
from ruletree.model.ensemble import Ensemble
from ruletree.model.fitted import Fitted
from ruletree.reports.derivation.bagging import Bagging, tally
from ruletree.reports.derivation.boosting import alpha_of, state_adaboost, tabulate_weights, write_round
from ruletree.reports.derivation.classifying import samples_record, write_samples
from ruletree.reports.derivation.ensemble_symbols import symbols_of
from ruletree.reports.derivation.geometry import write_geometry
from ruletree.reports.derivation.gradient_boosting import GradientBoosting
from ruletree.reports.derivation.handout import WorkedSolution
from ruletree.reports.derivation.new_samples import NewSample
from ruletree.reports.derivation.node_paths import NumberedNode, searched_below
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.notation import series, signed, tex
from ruletree.reports.derivation.outcome import write_simplification
from ruletree.reports.derivation.record import tree_record
from ruletree.reports.derivation.voting import Vote
from ruletree.reports.derivation.writer import Writer, tell

_MOST_TREES_MEASURED = 20


@dataclass(frozen=True)
class EnsembleSolution(WorkedSolution):
    """The learning of an ensemble: by bagging, by reweighting the rows, or by fitting residuals."""

    explains_vote: bool = True  # why a vote helps, unless brief

    @property
    def ensemble(self) -> Ensemble:
        assert isinstance(self.fitted.predictor, Ensemble)
        return self.fitted.predictor

    @property
    def dataset(self) -> Dataset:
        assert self.trace.training is not None
        return self.trace.training

    @property
    def _is_voted(self) -> bool:
        return not (self.trace.stages or self.dataset.schema.target.is_regression)

    def _bagging(self, writer: Writer) -> Bagging:
        return Bagging(
            writer,
            self.trace,
            self.fitted,
            self.ensemble,
            self.dataset,
            self.naming.training,
            self.naming.title,
        )

    def _gradient_boosting(self, writer: Writer) -> GradientBoosting:
        return GradientBoosting(
            writer, self.trace, self.ensemble, self.dataset, self.naming.training, self.naming.title
        )

    def write_method(self, writer: Writer) -> None:
        if self.trace.bootstraps:
            self._bagging(writer).write_method()
        elif self.trace.stages:
            self._gradient_boosting(writer).write_method()
        elif self.trace.rounds[0].alpha is None:
            writer.write("boost.by_confidence")
        else:
            state_adaboost(writer, self.dataset.schema.target.classes)
        writer.write("method.rounding", digits=self.style.digits)

    def write_working(self, writer: Writer) -> None:
        writer.as_fractions, rows = bool(self.naming.training), self.dataset
        if self.trace.bootstraps:
            self._bagging(writer).write_trees()
            self._bagging(writer).write_vote()
        else:
            self._write_boosting(writer)
        if not rows.schema.target.is_regression:
            wrong = int((self.fitted.predict(rows.values) != rows.target).sum())
            named = {"trees": len(self.ensemble.trees), "rows": len(rows)}
            writer.add(Callout(tell("vote.in_the_end", mistakes=writer.answer(wrong), **named)))
        if not writer.blanks:
            write_geometry(writer, self.ensemble, rows if self.naming.training else None)
        if self.trace.bootstraps:
            self._bagging(writer).write_out_of_bag()
        write_samples(writer, self.fitted, self.samples, partial(self._write_votes, writer))
        is_asked = self.style.learner_error is not None
        if self._is_voted and (is_asked or (self.explains_vote and not self.style.brief)):
            self._vote(writer).write()
        if self.simplified is not None and not writer.blanks:
            write_simplification(writer, None, self.simplified)

    def _write_boosting(self, writer: Writer) -> None:
        rounds, total = self.trace.rounds, len(self.ensemble.trees)
        writer.add(Heading(tell("boost.heading")))
        if (shown := len(rounds or self.trace.stages)) < total:
            writer.add(Callout(tell("boost.some_rounds", shown=shown, total=total)))
        if self.trace.stages:
            self._gradient_boosting(writer).write_rounds()
            writer.add(Heading(tell("result.heading")))
            self._gradient_boosting(writer).write_result()
            return
        for number, each in enumerate(rounds, 1):
            write_round(writer, number, each, self.naming.training)
        writer.add(Heading(tell("result.heading")))
        if self.naming.training:
            tabulate_weights(writer, rounds, self.naming.training, self.naming.title)
        alphas, symbols = [alpha_of(each) for each in rounds], symbols_of(writer)
        if len(self.dataset.schema.target.classes) == 2 and None not in alphas and not writer.blanks:
            terms = [
                tex(writer.number(alpha), " ", symbols.of_x(symbols.learner, number))
                for number, alpha in enumerate(alphas, 1)
            ]
            terms += [tex(r"\cdots")] * (shown < total)
            writer.state(tex(symbols.vote, "(x)"), tex(r"\mathrm{sign}(", series(terms), ")"))

    def _write_votes(self, writer: Writer, sample: NewSample, _: int) -> None:
        """What each tree says of a new sample, and how that adds up."""
        ensemble, symbols, values = self.ensemble, symbols_of(writer), sample.values[:, None].copy()
        classes, trees = ensemble.schema.target.classes, ensemble.trees
        leaves = [int(tree.route(values)[0]) for tree in trees]
        # The books' α for two classes is half of the model's, and a bagged mean is stored divided.
        is_halved = bool(self.trace.rounds) and len(classes) == 2 and self.trace.rounds[0].alpha is not None
        unit = 0.5 if is_halved else len(trees) if self.trace.bootstraps and not classes else 1
        votes = [tree.rule_values[leaf] * unit for tree, leaf in zip(trees, leaves, strict=True)]
        letter = symbols.regression_tree if self.trace.stages else symbols.learner

        def row(at: int) -> list[Inline]:
            said = (
                tally(writer, classes, votes[at]) if self._is_voted else writer.amount(float(votes[at][-1]))
            )
            return [tex(symbols.at(letter, at + 1)), Conjunction(trees[at].rule_conditions[leaves[at]]), said]

        output = "classify.adds" if self.trace.stages else "classify.output"
        header = [
            *map(tell, ("bagging.tree", "classify.path", "bagging.votes" if self._is_voted else output))
        ]
        writer.table(header, "lwl", range(len(trees)), row)
        scores = ensemble.scores(values)[0]
        if self._is_voted:
            writer.write("classify.votes", votes=tally(writer, classes, scores * unit))
            return
        terms = [
            writer.amount(float(each[-1])) for each in ([ensemble.base] if self.trace.stages else []) + votes
        ]
        working = series([*map(signed, terms)])
        if self.trace.stages:
            left = symbols.of_x(symbols.model, len(trees))
        else:
            left = tex(symbols.vote, "(x)")
            working = tex(rf"\frac{{1}}{{{len(trees)}}} \times (", working, ")")
        writer.equation(left, None, [working], float(scores[-1]), shown=writer.amount(float(scores[-1])))
        if classes:
            share = writer.number(float(ensemble.linked(scores[None])[0, 1]))
            writer.write("classify.probability", label=str(classes[1]), share=share)

    def _vote(self, writer: Writer) -> Vote:
        rows = self.dataset
        trees = self.ensemble.trees[:_MOST_TREES_MEASURED]
        error = np.mean([tree.rule_labels[tree.route(rows.values)] != rows.target for tree in trees])
        return Vote(writer, len(self.ensemble.trees), float(error))

    def record(self) -> dict[str, Any]:
        """`nodes` are those of the first tree."""
        writer, trace = Writer(self.style), self.trace
        if trace.bootstraps:
            rounds = self._bagging(writer).record()
            first = {"criterion": trace.criterion, "nodes": rounds[0]["nodes"]}
        else:
            root = NumberedNode.root(trace.stages[0].trace if trace.stages else trace)
            first = tree_record(
                NodeView(writer, root, self.naming.training), searched_below(root, None, _MOST_TREES_MEASURED)
            )
            rounds = self._gradient_boosting(writer).record() if trace.stages else self._reweighting_record()
        return {
            **first,
            "rounds": rounds,
            "vote": self._vote(writer).record() if self._is_voted else None,
            "out_of_bag_error": self.fitted.metadata.out_of_bag_error,
            "classified": samples_record(self.fitted, self.samples),
        }

    def _reweighting_record(self) -> list[dict[str, Any]]:
        return [
            {
                "error": each.error,
                "alpha": None if (alpha := alpha_of(each)) is None else float(alpha),
                "rules": [
                    [[*map(str, rule.conditions)], rule.prediction] for rule in Fitted(each.trace.final).rules
                ],
                "weights": each.weights.tolist() if self.naming.training else None,
                "ensemble_errors": int(each.ensemble_wrong.sum()),
            }
            for each in self.trace.rounds
        ]
