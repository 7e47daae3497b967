"""Decision trees as short if-then rules, with a report, SQL and Python that agree with the model."""

from importlib import import_module
from typing import Any

from ruletree.errors import RuleTreeError
from ruletree.version import __version__

# Loaded on first use, so that `ruletree --help` imports nothing heavy.
_HOMES = {
    "Model": "api.model",
    "load": "api.model",
    "fit": "api.fit",
    "compare": "api.compare",
    "from_model": "api.from_model",
    "surrogate": "api.surrogate",
    "diff": "api.diff",
    "derive": "api.derive",
    "exercise": "api.derive",
    "audit": "api.audit",
    "Report": "api.report",
    "RuleTreeClassifier": "estimators",
    "RuleTreeRegressor": "estimators",
}

__all__ = ["RuleTreeError", "__version__"]
__all__ += [name for name, home in _HOMES.items() if home != "estimators"]  # scikit-learn is optional


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ruletree' has no attribute {name!r}")
    return getattr(import_module(f"ruletree.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*__all__, *_HOMES})
