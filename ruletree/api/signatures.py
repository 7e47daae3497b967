"""The options of each public function and its command. `make keywords` types them in `keywords.py`.

Nothing heavy is imported here, because `--help` reads it.
"""

from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.export.formats import EXPORTERS
from ruletree.export.sql.options import SqlOptions
from ruletree.importers.options import ImportOptions
from ruletree.option_sets import Scope
from ruletree.options import CompareOptions, DiffOptions, Options
from ruletree.reports.audit.settings import AuditOptions
from ruletree.reports.derivation.exercises.options import ExerciseOptions
from ruletree.reports.derivation.options import DerivationOptions, FormulaOptions
from ruletree.reports.monitor.options import MonitorOptions
from ruletree.rules.mining.options import MineOptions
from ruletree.signature import Signature

_TARGET = ("target",)
_LEARNING = (Options, DatabaseOptions, ReadOptions)

FIT = Signature("fit", *_LEARNING, scope=Scope.LEARN | Scope.FIT, positional=_TARGET)
AUDIT = Signature("an audit", AuditOptions, *_LEARNING, scope=Scope.LEARN | Scope.FIT, positional=_TARGET)
MONITOR = Signature(
    "monitoring", MonitorOptions, *_LEARNING, scope=Scope.MONITOR, positional=("baseline", "by")
)
DERIVE = Signature("a derivation", DerivationOptions, *_LEARNING, scope=Scope.LEARN, positional=_TARGET)
EXERCISE = Signature(
    "an exercise", ExerciseOptions, DerivationOptions, scope=Scope.EXERCISE, positional=("seed",)
)
CLASS_SET = Signature(
    "a class set", ExerciseOptions, DerivationOptions, ReadOptions, scope=Scope.EXERCISE, positional=("seed",)
)
IMPURITY = Signature("impurity", FormulaOptions)
COMPARE = Signature("compare", CompareOptions, Options, ReadOptions, scope=Scope.COMPARE, positional=_TARGET)
MINE = Signature("mining", MineOptions, *_LEARNING, scope=Scope.MINE, positional=_TARGET)
STRATEGY = Signature("a strategy table", MineOptions, *_LEARNING, scope=Scope.STRATEGY)
SURROGATE = Signature("a surrogate", Options, ReadOptions, scope=Scope.SURROGATE, positional=_TARGET)
SIMPLIFY = Signature("the level 'compact'", Options, ReadOptions, scope=Scope.COMPACT)
IMPORT = Signature("an import", Options, ReadOptions, scope=Scope.IMPORT)
FROM_MODEL = Signature(
    "an import", ImportOptions, Options, ReadOptions, scope=Scope.IMPORT | Scope.FROM_MODEL
)
PREDICT = Signature("prediction", Options, ReadOptions, scope=Scope.PREDICT)
CHECK = Signature("a check", Options, ReadOptions, scope=Scope.CHECK)
DIFF = Signature("diff", DiffOptions, ReadOptions)
READ = Signature("reading a table", ReadOptions)
SQL = Signature("SQL", SqlOptions, positional=("dialect", "table"))
EXPORT = Signature("export", *dict.fromkeys(kind for each in EXPORTERS.values() for kind in each.option_sets))
CLASSIFIER = Signature("a classifier", Options, scope=Scope.CLASSIFIER)
REGRESSOR = Signature("a regressor", Options, scope=Scope.REGRESSOR)


def simplify_signature(level: str) -> Signature:
    if level == "compact":
        return SIMPLIFY
    return Signature(f"the level {level!r}", Options, ReadOptions, scope=Scope.EXACT)
