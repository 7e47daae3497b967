"""Probability calibration in SQL: Platt scaling and isotonic regression."""

from collections.abc import Sequence
from itertools import pairwise

from ruletree.model.score_transforms import Calibrator, IsotonicCurve, SigmoidCurve
from ruletree.schema import Schema
from ruletree.sql.dialect import Dialect
from ruletree.sql.scopes import ScopeStep, SqlScope, indented

LEAST_EXPONENT = -700  # PostgreSQL takes an underflow for an error


def sigmoid(dialect: Dialect, log_odds: str) -> str:
    greatest = dialect.greatest
    return f"1 / (1 + EXP({greatest}(-{greatest}({log_odds}, {LEAST_EXPONENT}), {LEAST_EXPONENT})))"


def calibration_steps(
    calibrator: Calibrator, dialect: Dialect, scope: SqlScope, read: Sequence[str], schema: Schema
) -> tuple[list[ScopeStep], list[str]]:
    """As `Calibrator.probabilities`: further steps, and each class's probability."""
    steps: list[ScopeStep] = []

    def named(alias: str, stem: str, values: Sequence[list[str]], note: str) -> list[str]:
        numbered = {f"{stem}_{at + 1}": lines for at, lines in enumerate(values)}
        step, references = scope.step(alias, numbered, note, schema.positions)
        steps.append(step)
        return references

    if len(calibrator.curves) == 1:
        read = [f"{read[1]} - {read[0]}" if calibrator.source == "score" else read[1]]
    read = named("u", "uncalibrated", [[each] for each in read], "What the calibration reads.")
    curves = [_curve(curve, dialect, each) for curve, each in zip(calibrator.curves, read, strict=True)]
    weights = named("k", "calibrated", curves, "The calibration.")
    if len(weights) == 1:
        return steps, [f"1 - {weights[0]}", weights[0]]
    (total,) = named("kt", "calibrated_total", [[" + ".join(weights)]], "Probabilities are parts of this.")
    even = dialect.double(1 / len(weights))
    return steps, [f"COALESCE({weight} / NULLIF({total}, 0), {even})" for weight in weights]


def _curve(curve: SigmoidCurve | IsotonicCurve, dialect: Dialect, value: str) -> list[str]:
    double = dialect.double
    if isinstance(curve, SigmoidCurve):
        return [sigmoid(dialect, f"{double(curve.slope)} * {value} + {double(curve.intercept)}")]
    whens = [f"WHEN {value} < {double(curve.x[0])} THEN {double(curve.y[0])}"]
    for (x, y), (next_x, next_y) in pairwise(zip(curve.x, curve.y, strict=True)):
        rise = f" + {double((next_y - y) / (next_x - x))} * ({value} - {double(x)})" if next_y > y else ""
        whens.append(f"WHEN {value} < {double(next_x)} THEN {double(y)}{rise}")
    return ["CASE", *indented([*whens, f"ELSE {double(curve.y[-1])}"]), "END"]
