"""An ensemble or a scorecard as a chain of models: one for each score, and one for the answer."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

from ruletree.export.plan import branches
from ruletree.export.pmml.elements import NUMBER_TYPE, apply, comparison, element, expression, number_field
from ruletree.export.pmml.fields import Fields
from ruletree.export.pmml.trees import MOST_DEPTH, prediction_field, probability_fields, root_node, tree_model
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.score_transforms import IsotonicCurve, SigmoidCurve
from ruletree.model.scorecard import Scorecard
from ruletree.model.tree import Tree

Expression = Element | str | float

_NORMALISATIONS = {Link.IDENTITY: "none", Link.EXP: "exp", Link.LOGISTIC: "logit"}


def ensemble_model(ensemble: Ensemble, fields: Fields) -> Element:
    return _Chain(ensemble, fields).model()


class _Chain:
    def __init__(self, ensemble: Ensemble, fields: Fields) -> None:
        self._ensemble, self._fields = ensemble, fields
        self._models: list[Element] = []
        self._sums: list[str] = []  # the results of all segments but the last
        self._derived: list[Element] = []  # what the last computes from them
        self._shown: list[Element] = []  # and gives beside its answer

    def model(self) -> Element:
        """The results are those of the last segment: pypmml can take them from no other."""
        ensemble, fields = self._ensemble, self._fields
        scores = self._votes() if ensemble.card is None else self._points(ensemble.card)
        if fields.target.is_regression:
            self._models.append(self._regression(scores, _NORMALISATIONS[ensemble.link]))
        elif self._likeliest_wins():
            self._models.append(self._regression(self._weights(scores), "simplemax"))
        else:
            weights = self._weights(scores)
            for label, weight in zip(fields.target.classes, weights, strict=True):
                self._show(f"probability_{label}", apply("/", weight, apply("sum", *weights)))
            self._models.append(self._decision(weights if ensemble.compares_probabilities else scores))
        return element(
            "MiningModel",
            fields.mining_schema(has_target=True),
            _segmentation("modelChain", self._models),
            functionName="regression" if fields.target.is_regression else "classification",
        )

    def _likeliest_wins(self) -> bool:
        """Whether PMML's own rule gives our answer. It knows no cut-off, and its readers differ on ties."""
        ensemble = self._ensemble
        is_booster = ensemble.link is Link.SOFTMAX and ensemble.card is None and ensemble.calibrator is None
        # Of two classes, a base for the first is there to break ties.
        return is_booster and ensemble.decision is None and (len(ensemble.base) > 2 or ensemble.base[0] == 0)

    def _show(self, name: str, value: Expression) -> None:
        self._shown.append(
            number_field("OutputField", self._fields.new_name(name), value, feature="transformedValue")
        )

    def _head(self, *outputs: Element) -> list[Element]:
        """What the last segment reads, gives and computes."""
        return [
            self._fields.mining_schema(self._sums, has_target=True),
            element("Output", prediction_field(self._fields), *outputs, *self._shown),
            *[element("LocalTransformations", *self._derived)] * bool(self._derived),
        ]

    def _result(self, name: str) -> Element:
        """The Output by which a segment hands its sum to the last."""
        self._sums.append(name := self._fields.new_name(name))
        result = element(
            "OutputField", name=name, **NUMBER_TYPE, feature="predictedValue", isFinalResult=False
        )
        return element("Output", result)

    def _computed(self, stem: str, values: Sequence[Expression]) -> list[str]:
        numbers = [f"_{at + 1}" for at in range(len(values))] if len(values) > 1 else [""]
        names = [self._fields.new_name(stem + number) for number in numbers]
        self._derived += [number_field("DerivedField", *each) for each in zip(names, values, strict=True)]
        return names

    def _votes(self) -> list[str]:
        """The base comes first and the trees in order, since another order could break a tie otherwise."""
        fields = self._fields
        for output, base in enumerate(self._ensemble.base.tolist()):
            start = tree_model(
                element("Node", element("True"), score=base), "regression", fields.mining_schema()
            )
            trees = [
                self._tree(each, output) for each in self._ensemble.trees if each.rule_values[:, output].any()
            ]
            parts = (
                fields.mining_schema(),
                self._result(f"score_{output + 1}"),
                _segmentation("sum", [start, *trees]),
            )
            self._models.append(element("MiningModel", *parts, functionName="regression"))
        return self._sums

    def _tree(self, tree: Tree, output: int) -> Element:
        votes = tree.rule_values[:, output]
        root = root_node(
            branches(tree, MOST_DEPTH, votes),
            self._fields,
            lambda leaf: element("Node", score=float(votes[leaf])),
        )
        names = [column.name for column in tree.used_fields]
        return tree_model(root, "regression", self._fields.mining_schema(names or None))

    def _points(self, card: Scorecard) -> list[str]:
        fields, scores = self._fields, list[Expression](map(float, card.scale.offsets))
        for at, (output, name) in enumerate(zip(card.outputs, card.total_names, strict=True)):
            lines = [
                element(
                    "Characteristic",
                    element("Attribute", fields.predicate(line.conditions), partialScore=line.points[at]),
                    element("Attribute", element("True"), partialScore=0),
                    name=f"line_{place + 1}",
                )
                for place, line in enumerate(card.lines)
            ]
            total = self._result(f"total_{at + 1}")
            parts = fields.mining_schema(), total, element("Characteristics", *lines)
            self._models.append(
                element(
                    "Scorecard",
                    *parts,
                    functionName="regression",
                    initialScore=card.base[at],
                    useReasonCodes=False,
                )
            )
            self._show(name, self._sums[-1])
            scores[output] = apply("+", apply("*", self._sums[-1], float(card.scale.factor)), scores[output])
        return self._computed("score", scores)

    def _weights(self, scores: list[str]) -> list[str]:
        """For each class, a number in proportion to its probability."""
        ensemble, weights = self._ensemble, scores
        if ensemble.link is Link.SOFTMAX and (
            ensemble.calibrator is None or ensemble.calibrator.source != "score"
        ):
            (best,) = self._computed("best_score", [apply("max", *scores)])
            weights = self._computed("weight", [apply("exp", apply("-", each, best)) for each in scores])
        if (calibrator := ensemble.calibrator) is None:
            return weights
        read: Sequence[Expression] = [apply("-", scores[1], scores[0])] if len(scores) == 2 else [*scores]
        if calibrator.source == "probability":
            read = [apply("/", each, apply("sum", *weights)) for each in weights][-len(calibrator.curves) :]
        names = self._computed("uncalibrated", read)
        weights = self._computed("calibrated", list(map(_curve, calibrator.curves, names)))
        if len(weights) == 1:
            return [*self._computed("rest", [apply("-", 1.0, weights[0])]), *weights]
        has_none = apply("equal", apply("sum", *weights), 0.0)
        return self._computed("or_even", [apply("if", has_none, 1.0, each) for each in weights])

    def _regression(self, names: list[str], normalisation: str) -> Element:
        classes = self._fields.target.classes
        tables = [
            element(
                "RegressionTable",
                element("NumericPredictor", name=name, coefficient=1),
                intercept=0,
                targetCategory=label,
            )
            for name, label in zip(names, classes or [None], strict=True)
        ]
        return element(
            "RegressionModel",
            *self._head(*probability_fields(self._fields)),
            *tables,
            functionName="classification" if classes else "regression",
            normalizationMethod=normalisation,
        )

    def _decision(self, scores: list[str]) -> Element:
        """As `Ensemble.labels_of`."""
        classes = self._fields.target.classes
        if (decision := self._ensemble.decision) is None:
            names = (
                self._computed("lead", [apply("-", each, apply("max", *scores)) for each in scores[:-1]])
                if scores[1:]
                else []
            )
            labels, bound = list(classes), 0.0
        else:
            own, other = scores[decision.measured], scores[1 - decision.measured]
            measure = apply("/", own, apply("+", own, other)) if decision.by_share else apply("-", own, other)
            names = self._computed("share" if decision.by_share else "lead", [measure])
            labels, bound = [classes[decision.answer], classes[1 - decision.answer]], decision.bound
        tests = [*(comparison(name, "greaterOrEqual", bound) for name in names), element("True")]
        nodes = (element("Node", test, score=label) for test, label in zip(tests, labels, strict=True))
        return tree_model(element("Node", element("True"), *nodes), "classification", *self._head())


def _segmentation(method: str, models: Sequence[Element]) -> Element:
    segments = (element("Segment", element("True"), model, id=at + 1) for at, model in enumerate(models))
    return element("Segmentation", *segments, multipleModelMethod=method)


def _curve(curve: SigmoidCurve | IsotonicCurve, name: str) -> Element:
    if isinstance(curve, SigmoidCurve):
        against = apply("-", apply("*", -float(curve.slope), name), float(curve.intercept))
        return apply("/", 1.0, apply("+", 1.0, apply("exp", apply("min", against, 700.0))))
    if len(curve.x) == 1:
        return expression(float(curve.y[0]))
    points = (element("LinearNorm", orig=float(x), norm=float(y)) for x, y in zip(*curve, strict=True))
    return element("NormContinuous", *points, field=name, outliers="asExtremeValues")
