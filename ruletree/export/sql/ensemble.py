"""An ensemble's scores in SQL, and its answer from them.

Votes are added strictly in tree order, as the model adds them: any other order could break a tie otherwise.
"""

from collections.abc import Sequence

import numpy as np

from ruletree.errors import RuleTreeError
from ruletree.export.plan import branches
from ruletree.export.sql.calibration import LEAST_EXPONENT, calibration_steps, sigmoid
from ruletree.export.sql.cases import nested_case
from ruletree.export.sql.inputs import SqlInputs
from ruletree.model.ensemble import DecisionThreshold, Ensemble, Link
from ruletree.model.score_transforms import SigmoidCurve
from ruletree.sql.dialect import Dialect
from ruletree.sql.quoting import comment
from ruletree.sql.scopes import ScopeStep, SqlScope, indented, listed, wrapped

Lines = list[str]

_NEAR_TIE = 1e-6


def votes(ensemble: Ensemble, inputs: SqlInputs, output: int, trees: range) -> Lines:
    """The terms that `trees` add to one score, each starting with its plus sign."""
    dialect, lines = inputs.dialect, []
    for place in trees:
        tree = ensemble.trees[place]
        values = tree.rule_values[:, output]
        if values.any():
            literals = list(map(dialect.double, values.tolist()))
            case = nested_case(
                branches(tree, dialect.most_nested_cases, values), inputs, literals.__getitem__
            )
            lines += [comment(f"Tree {place + 1}"), *wrapped("+ ", inputs.apart(case), "")]
    return lines


def whole_scores(ensemble: Ensemble, inputs: SqlInputs) -> list[Lines]:
    """Each score as one expression."""
    if ensemble.compares_probabilities:
        raise RuleTreeError(
            "A calibrated model of more than two classes takes several steps, which one CASE cannot hold. "
            "Export it as a SELECT or a view."
        )
    trees = range(len(ensemble.trees))
    return [
        [inputs.dialect.double(base), *votes(ensemble, inputs, output, trees)]
        for output, base in enumerate(ensemble.base.tolist())
    ]


def score_steps(
    ensemble: Ensemble, inputs: SqlInputs, scope: SqlScope, span: range
) -> tuple[list[ScopeStep], list[Lines]]:
    """Steps that each add as many votes of the trees in `span` as one sum may hold, and the last scores."""
    dialect, count = inputs.dialect, len(ensemble.trees)

    scores, steps = inputs.carried or list(map(dialect.double, ensemble.base.tolist())), []
    length = _trees_per_sum(ensemble, dialect)
    for start in span[::length]:
        stop = min(start + length, span.stop)
        trees = range(start, stop)
        alias, stem = ("s", "score") if stop == count else (f"s{stop}", f"after_{stop}_trees")
        values = {
            f"{stem}_{output + 1}": inputs.apart(
                [so_far, *votes(ensemble, inputs, output, trees)], so_far if start else None
            )
            for output, so_far in enumerate(scores)
        }
        order = "" if ensemble.schema.target.is_regression else ", for each class in order"
        note = f"The votes of trees {start + 1} to {stop}{order}."
        step, scores = scope.step(alias, values, note, ensemble.schema.positions)
        steps.append(step)
    return steps, [[score] for score in scores]


def _trees_per_sum(ensemble: Ensemble, dialect: Dialect) -> int:
    if dialect.most_tests is None:
        return dialect.most_terms
    largest = max((len(tree.leaves) for tree in ensemble.trees), default=1)
    return max(1, min(dialect.most_terms, dialect.most_tests // largest))


def majority_steps(
    ensemble: Ensemble, inputs: SqlInputs, scope: SqlScope
) -> tuple[list[ScopeStep], Lines] | None:
    """A two-class forest's answer from one class's votes, which halves the work. None for any other model.

    Both sums have a fixed total. Only within rounding of its half does the other sum decide.
    """
    dialect, trees, classes = inputs.dialect, range(len(ensemble.trees)), ensemble.schema.target.classes
    is_simple = ensemble.link is Link.SHARE and len(classes) == 2 and ensemble.decision is None
    if not is_simple or not 0 < len(trees) <= _trees_per_sum(ensemble, dialect):
        return None
    totals = [tree.rule_values.sum(axis=1) for tree in ensemble.trees]
    half = (ensemble.base.sum() + sum(each.max() for each in totals)) / 2
    margin = half * _NEAR_TIE
    if not sum(map(np.ptp, totals)) < margin / 10 < np.inf:
        return None
    first, second = (inputs.apart(score) for score in whole_scores(ensemble, inputs))
    note = "The votes for the second class."
    step, (score,) = scope.step("s", {"score_2": second}, note, ensemble.schema.positions)
    no, yes = map(dialect.label, classes)
    above, below = (dialect.double(float(f"{half + side:.9g}")) for side in (margin, -margin))
    whens = [
        f"WHEN {score} > {above} THEN {yes}",
        f"WHEN {score} < {below} THEN {no}",
        comment("All but a tie, so the votes for the first class are added too."),
        *_filled_in("WHEN {} > {} THEN ", [score], first),
    ]
    return [step], ["CASE", *indented([*wrapped("", whens, yes), f"ELSE {no}"]), "END"]


def probability(ensemble: Ensemble, dialect: Dialect, scores: Sequence[Lines], scored: int) -> Lines:
    """One class's, as one expression. A score stands in it as often as it is needed."""
    calibrator = ensemble.calibrator
    if calibrator is None:
        return _share(ensemble, dialect, scores, scored)
    curve = calibrator.curves[0]
    if len(calibrator.curves) > 1 or not isinstance(curve, SigmoidCurve):
        raise RuleTreeError(
            "This model's calibration takes several steps, which one expression cannot hold. "
            "Export it as a SELECT or a view."
        )
    is_raw = calibrator.source == "score"
    read = _filled_in("{} - {}", scores[1], scores[0]) if is_raw else _share(ensemble, dialect, scores, 1)
    slope, intercept = (dialect.double(each if scored else -each) for each in curve)
    return _filled_in(sigmoid(dialect, f"{slope} * ({{}}) + {intercept}"), read)


def _share(ensemble: Ensemble, dialect: Dialect, scores: Sequence[Lines], scored: int) -> Lines:
    own, others = scores[scored], [each for at, each in enumerate(scores) if at != scored]
    if ensemble.link is not Link.SOFTMAX:
        return _filled_in(f"{{}} / ({' + '.join(['{}'] * len(scores))})", own, *scores)
    greatest = dialect.greatest
    odds = f" + EXP({greatest}(-{greatest}({{}} - {{}}, {LEAST_EXPONENT}), {LEAST_EXPONENT}))"
    return _filled_in(f"1 / (1{odds * len(others)})", *(each for other in others for each in (own, other)))


def prediction(ensemble: Ensemble, dialect: Dialect, scores: Sequence[Lines]) -> Lines:
    labels = list(map(dialect.label, ensemble.schema.target.classes))
    if ensemble.link is Link.LOGISTIC:
        return _filled_in(sigmoid(dialect, "{}"), scores[0])
    if not labels:
        return wrapped("EXP(", scores[0], ")") if ensemble.link is Link.EXP else scores[0]
    if len(labels) == 1:
        return labels
    if (decision := ensemble.decision) is not None:
        answers = f" THEN {labels[decision.answer]} ELSE {labels[1 - decision.answer]} END"
        return wrapped("CASE WHEN ", _reaches(decision, dialect, scores), answers)
    whens = [wrapped("WHEN ", score, f" THEN {label}") for score, label in zip(scores, labels, strict=True)]
    body = [line for when in whens[:-1] for line in when] + [f"ELSE {labels[-1]}"]
    return [*wrapped("CASE ", _greatest(dialect, scores), ""), *indented(body), "END"]


def _reaches(decision: DecisionThreshold, dialect: Dialect, scores: Sequence[Lines]) -> Lines:
    """As `Ensemble.labels_of`, by operations that every engine rounds alike."""
    own = scores[decision.measured]
    other = scores[1 - decision.measured]
    bound = dialect.double(decision.bound)
    if decision.by_share:
        return _filled_in(f"{{}} / ({{}} + {{}}) >= {bound}", own, own, other)
    return _filled_in(f"{{}} - {{}} >= {bound}", own, other)


def _filled_in(pattern: str, *operands: Lines) -> Lines:
    first, *texts = pattern.split("{}")
    lines = [first]
    for operand, text in zip(operands, texts, strict=True):
        if len(operand) == 1:
            lines[-1] += operand[0] + text
        else:
            lines[-1:] = [f"{lines[-1]}(", *indented(operand), f"){text}"]
    return lines


def probability_steps(
    ensemble: Ensemble, dialect: Dialect, scope: SqlScope, scores: Sequence[Lines]
) -> tuple[list[ScopeStep], list[Lines]]:
    """Further steps, and each class's probability."""
    if (calibrator := ensemble.calibrator) is None:
        return _link_steps(ensemble, dialect, scope, scores)
    steps, read = (
        ([], scores) if calibrator.source == "score" else _link_steps(ensemble, dialect, scope, scores)
    )
    more, shares = calibration_steps(calibrator, dialect, scope, [each for (each,) in read], ensemble.schema)
    return steps + more, [[share] for share in shares]


def _link_steps(
    ensemble: Ensemble, dialect: Dialect, scope: SqlScope, scores: Sequence[Lines]
) -> tuple[list[ScopeStep], list[Lines]]:
    weights, steps, taken = [score for (score,) in scores], [], ensemble.schema.positions
    if ensemble.link is Link.SOFTMAX:
        note = "Subtracted, so that EXP cannot overflow."
        step, (best,) = scope.step("b", {"best_score": _greatest(dialect, scores)}, note, taken)
        steps.append(step)
        weights = [f"EXP({dialect.greatest}({score} - {best}, {LEAST_EXPONENT}))" for score in weights]
    sums = [f"({' + '.join(weights[start : start + 25])})" for start in range(0, len(weights), 25)]
    step, (total,) = scope.step("w", {"total_weight": [" + ".join(sums)]}, "Shares are parts of this.", taken)
    steps.append(step)
    return steps, [[f"{weight} / {total}"] for weight in weights]


def _greatest(dialect: Dialect, scores: Sequence[Lines]) -> Lines:
    scores = list(scores)
    while len(scores) > 1:  # SQLite takes 127 arguments
        groups = [scores[start : start + 100] for start in range(0, len(scores), 100)]
        scores = [group[0] if len(group) == 1 else _call(dialect.greatest, group) for group in groups]
    return scores[0]


def _call(function: str, arguments: Sequence[Lines]) -> Lines:
    if all(len(each) == 1 for each in arguments):
        return [f"{function}({', '.join(each[0] for each in arguments)})"]
    return [f"{function}(", *listed(arguments), ")"]
