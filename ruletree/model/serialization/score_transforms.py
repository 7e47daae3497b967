"""A scorecard's scale and an ensemble's calibration in a model file."""

from dataclasses import replace
from typing import Any

import numpy as np

from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.score_transforms import Calibrator, IsotonicCurve, PointScale, SigmoidCurve
from ruletree.model.serialization.validation import is_rising, number, numbers, record, require, typed

_MOST_POINTS = 2**53  # up to here, whole numbers add up exactly


def write_score_transforms(ensemble: Ensemble) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if (scale := ensemble.scale) is not None:
        fields["scale"] = {"factor": float(scale.factor), "offsets": _floats(scale.offsets)}
    if (calibrator := ensemble.calibrator) is not None:
        curves = [
            {name: _floats(value) for name, value in curve._asdict().items()} for curve in calibrator.curves
        ]
        fields["calibration"] = {"of": calibrator.source, "curves": curves}
    return fields


def _floats(values: Any) -> Any:
    return (np.asarray(values, np.float64) + 0.0).tolist()


def with_score_transforms(ensemble: Ensemble, document: dict[str, Any]) -> Ensemble:
    require("scale" not in document or "calibration" not in document, "a scorecard cannot have a calibration")
    return replace(
        ensemble,
        scale=_read_scale(document["scale"], ensemble) if "scale" in document else None,
        calibrator=_read_calibrator(document["calibration"], ensemble) if "calibration" in document else None,
    )


def _read_scale(value: Any, ensemble: Ensemble) -> PointScale:
    fields = record(value, "'scale'", ("factor", "offsets"))
    scale = PointScale(number(fields["factor"], "'factor'"), numbers(fields["offsets"], "'offsets'"))
    require(len(scale.offsets) == len(ensemble.base), "'offsets' does not fit the target")
    require(
        ensemble.link in (Link.IDENTITY, Link.SOFTMAX), f"a scorecard cannot have the link '{ensemble.link}'"
    )
    lines = [tree.rule_values for tree in ensemble.trees]
    require(
        all(np.count_nonzero(line.any(axis=1)) == 1 for line in lines),
        "a line of a scorecard must give points at exactly one leaf",
    )
    points = [ensemble.base, *lines]
    require(
        len(ensemble.base) != 2 or not np.vstack(points).any(axis=0).all(),
        "of a scorecard's two classes, only one may get points",
    )
    most = sum(float(np.abs(each).max()) for each in points)
    require(
        most < _MOST_POINTS and not any((each % 1).any() for each in points),
        "a scorecard's points are not whole numbers, or are too large",
    )
    require(
        scale.factor > 0 and scale.factor * most + max(map(abs, scale.offsets)) < 1e300,
        "'scale' makes its scores fall, or constant or too large",
    )
    return scale


def _read_calibrator(value: Any, ensemble: Ensemble) -> Calibrator:
    fields = record(value, "'calibration'", ("of", "curves"))
    require(fields["of"] in ("score", "probability"), "a calibration must be of 'score' or 'probability'")
    classes, listed = len(ensemble.schema.target.classes), typed(fields["curves"], list, "'curves'")
    require(
        classes >= 2 and len(listed) == (1 if classes == 2 else classes),
        "a calibration needs one curve for two classes, and one each for more",
    )
    return Calibrator(fields["of"], tuple(map(_read_curve, listed)))


def _read_curve(value: Any) -> SigmoidCurve | IsotonicCurve:
    if "slope" in typed(value, dict, "a curve"):
        fields = record(value, "a curve", SigmoidCurve._fields)
        return SigmoidCurve(*(number(fields[name], repr(name)) for name in SigmoidCurve._fields))
    fields = record(value, "a curve", IsotonicCurve._fields)
    x, y = numbers(fields["x"], "'x'"), numbers(fields["y"], "'y'")
    require(0 < len(x) == len(y) and is_rising(x), "a curve needs a 'y' for each of its rising 'x'")
    require(list(y) == sorted(y) and y[0] >= 0 and y[-1] <= 1, "a curve falls, or goes outside 0 to 1")
    return IsotonicCurve(x, y)
