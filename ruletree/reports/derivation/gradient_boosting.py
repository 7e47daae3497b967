"""A boosting tree (Li, 统计学习方法, section 8.4): each round's residuals, tree, model and loss."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from ruletree.data.dataset import Dataset, Floats
from ruletree.document import Bullets, Conjunction, Heading, Inline, TableBlock
from ruletree.model.ensemble import Ensemble
from ruletree.model.score_transforms import logistic
from ruletree.model.trace import Stage, Trace
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.ensemble_symbols import EnsembleSymbols, symbols_of
from ruletree.reports.derivation.geometry import pieces_of, piecewise
from ruletree.reports.derivation.node_paths import NumberedNode
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.notation import over, series, tex
from ruletree.reports.derivation.stumps import write_stumps
from ruletree.reports.derivation.writer import Writer, tell
from ruletree.schema import number_text

_MOST_LEAVES = 8
_LOG_LOSS = r"-\sum_{i} (y_i \ln p_i + (1 - y_i) \ln(1 - p_i))"


@dataclass(frozen=True)
class GradientBoosting:
    """`row_ids` are empty where the rows are not listed."""

    writer: Writer
    trace: Trace
    ensemble: Ensemble
    rows: Dataset
    row_ids: Sequence[str]
    row_heading: Inline

    @property
    def _is_regression(self) -> bool:
        return self.ensemble.schema.target.is_regression

    @property
    def _symbols(self) -> EnsembleSymbols:
        return symbols_of(self.writer)

    @property
    def _rate(self) -> str:
        """The learning rate as a factor, unless it is 1."""
        rate = self.trace.settings["learning_rate"]
        return rf"{Decimal(repr(rate)):f} \times " if rate != 1 else ""

    def write_method(self) -> None:
        writer, symbols = self.writer, self._symbols
        model, earlier = symbols.at(symbols.model), symbols.at(symbols.model, back=1)
        tree, residual = symbols.at(symbols.regression_tree), f"r_{{{symbols.index},i}}"
        if self._is_regression:
            writer.write("gradient.lead_number", tree=tex(tree))
            writer.state(tex(residual), f"y_i - {earlier}(x_i)")
        else:
            negative, positive = map(str, self.ensemble.schema.target.classes)
            writer.write("gradient.lead_class", tree=tex(tree), negative=negative, positive=positive)
            writer.state(tex("p_i"), over("1", rf"1 + \exp(-{earlier}(x_i))"))
            writer.state(tex(residual), "y_i - p_i")
            writer.write("gradient.newton")
            writer.state(tex("c"), over(rf"\sum_{{i}} {residual}", rf"\sum_{{i}} p_i (1 - p_i){self._ridge}"))
        writer.write("gradient.add_shrunk" if self._rate else "gradient.add")
        writer.state(tex(f"{model}(x)"), f"{earlier}(x) + {self._rate}{tree}(x)")
        writer.write("gradient.loss_number" if self._is_regression else "gradient.loss_class")
        squares = rf"\sum_{{i}} (y_i - {model}(x_i))^2"
        writer.state(tex(symbols.at("L")), squares if self._is_regression else _LOG_LOSS)
        if (self.rows.weights_or_ones != 1).any():
            writer.write("gradient.weighted")

    @property
    def _ridge(self) -> str:
        return f" + {ridge:g}" if (ridge := self.trace.settings["ridge"]) else ""

    def write_rounds(self) -> None:
        writer, symbols, start = self.writer, self._symbols, float(self.ensemble.base[-1])
        working = []
        if self._is_regression:
            writer.write(
                "gradient.from_zero" if self.trace.settings["starts_from_zero"] else "gradient.from_mean"
            )
        else:
            writer.write("gradient.from_odds")
            others, events = map(
                writer.weight, exact.fractions(np.bincount(self.rows.target, self.rows.weights_or_ones, 2))
            )
            working = [tex(r"\ln ", over(events, others))]
        writer.equation(
            symbols.of_x(symbols.model, 0), None, working, start, shown=writer.amount(start) if start else "0"
        )
        scores = np.full(len(self.rows), start)
        for number, stage in enumerate(self.trace.stages, 1):
            writer.add(Heading(tell("boost.round", number=number), 2))
            if self.row_ids:
                self._tabulate_residuals(number, scores, tell("gradient.residuals"))
                write_stumps(NodeView(writer, NumberedNode.root(stage.trace, with_members=False)))
            self._write_tree(number, stage, scores)
            scores = stage.scores
            self._write_model(number)
            self._write_loss(number, scores)

    def write_result(self) -> None:
        count, scores = len(self.ensemble.trees), self.ensemble.scores(self.rows.values)[:, -1]
        symbols = self._symbols
        self.writer.write("gradient.result", model=symbols.of_x(symbols.model, count), trees=count)
        if count > len(self.trace.stages):
            self._write_loss(count, scores)
        if (function := piecewise(self.writer, pieces_of(self.ensemble))) and not self.writer.blanks:
            self.writer.state(symbols.of_x(symbols.model, count), function)
        if self.row_ids:
            self._tabulate_residuals(count + 1, scores, tell("gradient.last_residuals"))

    def _expected(self, scores: Floats) -> Floats:
        return scores if self._is_regression else logistic(scores)

    def _cell(self, value: float) -> Inline:
        return self.writer.answer(self._amount(value).replace("-", "−"))

    def _amount(self, value: float) -> str:
        """Without the noise that a subtraction leaves. Only very small targets need further decimals."""
        scale = float(np.abs(self.rows.target).max())
        value = float(value) * (abs(value) > 1e-12 * scale)
        return self.writer.number(value) if scale >= 0.1 else self.writer.amount(value)

    def _tabulate_residuals(self, number: int, scores: Floats, lead: Inline) -> None:
        symbols, expected, targets = self._symbols, self._expected(scores), self.rows.target
        columns = {f"{symbols.at(symbols.model, number, 1)}(x_i)": scores}
        columns |= {} if self._is_regression else {"p_i": expected}
        columns[f"r_{{{number},i}}"] = targets - expected
        rows = [
            [name, number_text(targets[row]), *(self._cell(values[row]) for values in columns.values())]
            for row, name in enumerate(self.row_ids)
        ]
        self.writer.sentences([lead])
        header = [self.row_heading, *map(tex, ("y_i", *columns))]
        self.writer.add(TableBlock(header, rows, "l" + "r" * (len(header) - 1)))

    def _write_tree(self, number: int, stage: Stage, scores: Floats) -> None:
        writer, tree = self.writer, stage.trace.final
        symbol = self._symbols.of_x(self._symbols.regression_tree, number)
        if len(tree.leaves) > _MOST_LEAVES:
            writer.write("gradient.large_tree", learner=symbol, leaves=len(tree.leaves))
            return
        steps = stage.steps[tree.leaves].tolist()
        if not self._is_regression:
            self._work_steps(stage, scores)
        pieces = [*zip(tree.rule_conditions, steps, strict=True)]
        writer.write("gradient.tree", learner=symbol)
        if (function := piecewise(writer, pieces)) and not writer.blanks:
            writer.state(symbol, function)
        else:
            rules = (
                tell("gradient.rule", test=Conjunction(test), value=self._cell(step)) for test, step in pieces
            )
            writer.add(Bullets([*map(writer.answer, rules)]))

    def _work_steps(self, stage: Stage, scores: Floats) -> None:
        writer, tree, shares = self.writer, stage.trace.final, self._expected(scores)
        leaves, ridge = tree.route(self.rows.values), self.trace.settings["ridge"]
        residuals, curvatures = (
            np.bincount(leaves, self.rows.weights_or_ones * each, len(tree.leaves)).tolist()
            for each in (self.rows.target - shares, shares * (1 - shares))
        )
        writer.write("gradient.steps")
        for leaf, step in enumerate(stage.steps[tree.leaves].tolist()):
            if curvatures[leaf] > 1e-6:
                exact.require_agreement("Newton step", residuals[leaf] / (curvatures[leaf] + ridge), step)
            working = over(
                writer.number(residuals[leaf], 1), writer.number(curvatures[leaf], 1) + self._ridge
            )
            writer.equation(tex(f"c_{{{leaf + 1}}}"), None, [working], step)

    def _write_model(self, number: int) -> None:
        writer, symbols = self.writer, self._symbols
        added = tex(
            symbols.of_x(symbols.model, number, 1),
            f" + {self._rate}",
            symbols.of_x(symbols.regression_tree, number),
        )
        function = piecewise(writer, pieces_of(replace(self.ensemble, trees=self.ensemble.trees[:number])))
        writer.write("gradient.model")
        steps = tex(added, " = ", function) if function and not writer.blanks else added
        writer.state(symbols.of_x(symbols.model, number), steps)

    def _losses(self, scores: Floats) -> Floats:
        """Per row, before its weight."""
        targets = self.rows.target
        return (
            (targets - scores) ** 2
            if self._is_regression
            else np.logaddexp(0, np.where(targets, -scores, scores))
        )

    def _write_loss(self, number: int, scores: Floats) -> None:
        writer, losses, working = self.writer, self._losses(scores), []
        if self.row_ids:
            times = [
                rf"{writer.weight(each)} \times " * (each != 1)
                for each in exact.fractions(self.rows.weights_or_ones)
            ]
            terms = [writer.number(each, 1) for each in losses.tolist()]
            if self._is_regression:
                terms = [f"({self._amount(each)})^2" for each in (self.rows.target - scores).tolist()]
            working = [series([factor + term for factor, term in zip(times, terms, strict=True)])]
        loss = float(self.rows.weights_or_ones @ losses)
        shown = writer.amount(loss * (loss > 1e-24 * float(np.abs(self.rows.target).max()) ** 2))
        writer.equation(tex(self._symbols.at("L", number)), None, working, loss, shown=shown)

    def record(self) -> list[dict[str, Any]]:
        return [
            {
                "residuals": stage.trace.training.target.tolist()
                if self.row_ids and stage.trace.training
                else None,
                "leaves": [
                    {"conditions": [*map(str, conditions)], "value": float(stage.steps[leaf])}
                    for conditions, leaf in zip(
                        stage.trace.final.rule_conditions, stage.trace.final.leaves, strict=True
                    )
                ],
                "threshold": None
                if (winner := NumberedNode.root(stage.trace).winner) is None
                else winner.threshold,
                "loss": float(self.rows.weights_or_ones @ self._losses(stage.scores)),
            }
            for stage in self.trace.stages
        ]
