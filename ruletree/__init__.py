"""Decision trees as short if-then rules, with a report, SQL and Python that agree with the model."""

import lazy_loader

# __init__.pyi lists the public names. Each loads on first use, so `ruletree --help` imports nothing heavy.
__getattr__, __dir__, _public = lazy_loader.attach_stub(__name__, __file__)

# `from ruletree import *` must work without scikit-learn.
__all__ = [name for name in _public if name not in ("RuleTreeClassifier", "RuleTreeRegressor")]
