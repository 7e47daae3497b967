"""The working of each criterion. The names are those of the option `criterion`."""

from ruletree.reports.derivation.criteria.chi_square import ChiSquare
from ruletree.reports.derivation.criteria.criterion import Criterion
from ruletree.reports.derivation.criteria.entropy import Gain, GainRatio
from ruletree.reports.derivation.criteria.impurity import Gini, Misclassification
from ruletree.reports.derivation.criteria.significance import SignificanceTest
from ruletree.reports.derivation.criteria.squared_error import SquaredError
from ruletree.reports.derivation.node_view import NodeView

_CRITERIA: dict[str, type[Criterion]] = {
    "entropy": Gain,
    "gain-ratio": GainRatio,
    "gini": Gini,
    "error": Misclassification,
    "chi2": ChiSquare,
    "mse": SquaredError,
}


def criterion_at(view: NodeView) -> Criterion:
    return SignificanceTest(view) if view.numbered.is_tested else _CRITERIA[view.trace.criterion](view)
