"""The learning options. Each field is a keyword, a flag and an estimator parameter, within its scope."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

from ruletree.errors import RuleTreeError
from ruletree.option_sets import CheckedOptions, Scope, option

# Each has its recipe in the module of that name in learn/algorithms.
SINGLE_TREES = ("id3", "c45", "c50", "cart", "chaid", "sliq", "sprint", "public")
SCORECARD = "scorecard"
ENSEMBLES = ("bagging", "forest", "adaboost", "gbdt")
SIMPLIFY_LEVELS = ("none", "exact", "unordered", "compact")
LANGUAGE_HELP = "The language: en or zh. Default: en."

_DIRECTIONS = {"up": "up", "1": "up", "+1": "up", "down": "down", "-1": "down"}
_NEEDS_COMPACT = {Scope.EXACT: "It needs the level 'compact'."}
_FOR_CLASSES = Scope.COMMANDS | Scope.CLASSIFIER | Scope.RULE_SEARCH
_FOR_COMPACT = Scope.LEARNERS | Scope.RULE_SEARCH | Scope.AUDIT_MODEL
_CHECKING = Scope.CHECK | Scope.AUDIT_MODEL | Scope.MONITOR  # a given model, for monotonicity
_FOR_SCORES = Scope.FIT | Scope.IMPORT | Scope.SIMPLIFIERS | Scope.AUDIT_MODEL


def _target_name(target: Any) -> Any:
    """Users of scikit-learn are apt to pass `y` itself."""
    if isinstance(target, list) or getattr(target, "ndim", 0) > 0:
        raise RuleTreeError(
            "target is the name of a column, not its values. "
            "Add them to the table, or use RuleTreeClassifier().fit(X, y)."
        )
    return target


def algorithm_key(name: Any) -> str:
    """The books' "C4.5" is "c45"."""
    return str(name).strip().lower().replace(".", "")


def _levels_by_column(given: Any) -> dict[str, tuple[str, ...]] | None:
    """From a mapping, or from texts such as "grade=A,B;size=S,M,L". A level with a comma goes in quotes."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts = given if isinstance(given, list | tuple) else [given]
        parts = (part for text in texts for part in re.split(r"[;；](?=[^;；,]*=)", str(text)))
        pairs = [part.partition("=")[::2] for part in parts]
    found = {}
    for column, levels in pairs:
        if isinstance(levels, str):
            text = " ".join(levels.splitlines())
            levels = next(csv.reader([text], skipinitialspace=True), []) if "," in text else text.split("，")
        levels = (
            tuple(map(str, levels)) if isinstance(levels, Iterable) and not isinstance(levels, Set) else ()
        )
        if len(levels) < 2 or not all(map(str.strip, levels)):
            raise RuleTreeError(
                f"ordered needs two or more levels for {column!r}, lowest first, as in 'grade=A,B,C,D'."
            )
        if (name := str(column).strip()) in found:
            raise RuleTreeError(f"ordered gives {name!r} two orders. Give it one.")
        found[name] = levels
    return found or None


def _direction_by_column(given: Any) -> dict[str, str] | None:
    """From a mapping, or from texts such as "dti=up,score=down". 1 and -1 are up and down, as in LightGBM."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        texts = given if isinstance(given, list | tuple) else [given]
        # A comma ends an entry only after its direction, since a column's name may hold one.
        parts = (part for text in texts for part in re.findall(r"[^=]+=[^,，;；]*[,，;；]?|.+", str(text)))
        pairs = [part.strip(",，;； ").partition("=")[::2] for part in parts if part.strip()]
    found: dict[str, str] = {}
    for column, word in pairs:
        name, direction = str(column).strip(), _DIRECTIONS.get(str(word).strip().lower())
        if direction is None:
            raise RuleTreeError(f"monotone needs 'up' or 'down' for {name!r}, as in 'dti=up,score=down'.")
        if found.setdefault(name, direction) != direction:
            raise RuleTreeError(
                f"monotone says both 'up' and 'down' of {name!r}, which contradict each other."
            )
    return found or None


def language_option() -> Any:
    """The field `lang`, for each set that has one."""
    return option(LANGUAGE_HELP, "en", metavar="LANGUAGE")


def templates_option() -> Any:
    """The field `templates`, for each set that has one."""
    return option(
        "A folder of templates and wording that replace the built-in ones.", is_file=True, metavar="FOLDER"
    )


@dataclass(frozen=True, kw_only=True)
class Options(CheckedOptions):
    """None means "the algorithm's own". An explicit option wins over `textbook`.

    An option named like a field of `Recipe` sets that field.
    """

    default_scope = Scope.LEARNERS

    target: str | None = option(
        "The column to predict. Default: the model's own, or else the last one.",
        scope=Scope.MONITOR
        | Scope.COMMANDS
        | Scope.SIMPLIFIERS
        | Scope.AUDIT_MODEL
        | Scope.MINE
        | Scope.STRATEGY,
        normalise=_target_name,
        saved=False,
    )
    task: str | None = option(
        "Override the guess.",
        choices=("classification", "regression"),
        scope=Scope.COMMANDS | Scope.SURROGATE,
        saved=False,
    )
    ignore: tuple[str, ...] = option(
        "Columns to leave out.",
        (),
        list,
        scope=Scope.LEARNERS | Scope.SURROGATE | Scope.AUDIT_MODEL | Scope.MINE,
        saved=False,
    )
    categorical: tuple[str, ...] = option(
        "Columns to take as categories, whatever they hold.",
        (),
        list,
        scope=Scope.LEARNERS | Scope.SURROGATE | Scope.MINE,
        saved=False,
    )
    ordered: Mapping[str, Sequence[str]] | None = option(
        "Categories in their order, lowest first, such as 'grade=A,B,C,D'.",
        normalise=_levels_by_column,
        accepts="str | Sequence[str] | Mapping[str, Sequence[Any]] | None",
        repeated=True,
        scope=Scope.LEARNERS | Scope.SURROGATE | Scope.MINE | _CHECKING,
        saved=False,
    )
    numeric: tuple[str, ...] = option(
        "Columns to read as numbers, whatever they look like.",
        (),
        list,
        scope=Scope.LEARNERS | Scope.SURROGATE | Scope.MINE,
        saved=False,
    )
    missing: tuple[str, ...] = option(
        "Further spellings of a missing value, such as -999,NA.",
        (),
        list,
        scope=Scope.LEARNERS | Scope.SURROGATE | Scope.FROM_MODEL | Scope.MINE,
        saved=False,
        metavar="VALUE,...",
    )
    spellings: str | None = option(
        "What to do with categories such as Male and MALE. Default: merge them unless both are common.",
        choices=("merge", "keep"),
        scope=Scope.LEARNERS | Scope.SURROGATE | Scope.MINE,
        saved=False,
    )
    keep: tuple[str, ...] = option(
        "Columns to learn from even if they look like identifiers.",
        (),
        list,
        saved=False,
        scope=Scope.LEARNERS | Scope.MINE,
    )
    weight: str | None = option(
        "A column of row weights.",
        scope=Scope.COMMANDS
        | Scope.SIMPLIFIERS
        | Scope.AUDIT_MODEL
        | Scope.MONITOR
        | Scope.MINE
        | Scope.STRATEGY,
    )
    class_weight: str | Mapping[Any, float] | None = option(
        "'balanced', or weights such as 'bad=5,good=1'.",
        scope=_FOR_CLASSES,
        advice=_NEEDS_COMPACT,
        inherited=True,
        shapes_splits=True,
        reweighs_classes=True,
    )
    costs: str | Mapping[Any, Any] | None = option(
        "Costs of mistakes as actual:predicted=cost, such as 'bad:good=5'. Other mistakes cost 1.",
        scope=_FOR_CLASSES,
        advice=_NEEDS_COMPACT,
        inherited=True,
        shapes_splits=True,
        reweighs_classes=True,
    )
    objective: str | None = option(
        "What models are judged by. Default: 'ranking' if one of two classes is under 15% of the rows and "
        "no algorithm is named.",
        choices=("accuracy", "ranking"),
        scope=_FOR_SCORES & ~Scope.IMPORT | Scope.COMPARE,
        saved=False,
    )
    positive: Any = option(
        "Of two classes, the event that the score is for. Default: one named like yes, 1 or bad, else the "
        "rarer.",
        scope=_FOR_SCORES | Scope.CHECK | Scope.MINE,
        saved=False,
        metavar="CLASS",
    )
    cutoff: float | None = option(
        "A row is positive where its probability is at least this.",
        flag=float,
        most=1,
        scope=_FOR_SCORES | Scope.MINE,
        saved=False,
    )
    flag_rate: float | None = option(
        "Set the cut-off that flags at most this share of the training rows.",
        flag=float,
        most=1,
        scope=_FOR_SCORES | Scope.MINE,
        saved=False,
    )

    algorithm: str | None = option(
        "The learner; 'auto' picks a single tree by cross-validation. 'scorecard' can also imitate a model.",
        choices=(*SINGLE_TREES, *ENSEMBLES, SCORECARD, "auto"),
        normalise=algorithm_key,
        scope=Scope.LEARNERS & ~Scope.COMPARE | Scope.RULE_SEARCH,
        advice={
            Scope.COMPARE: "It runs several algorithms. Name them in the option algorithms.",
            **_NEEDS_COMPACT,
        },
    )
    guards: bool | None = option(
        "Whether a split may ask if a value is missing, and many categories must beat chance. "
        "Default: on, unless an algorithm is named.",
        flag=bool,
        algorithms=SINGLE_TREES,
        others="grows many trees",
        sets=None,
        shapes_splits=True,
    )
    criterion: str | None = option(
        "What a split optimises.",
        choices=("entropy", "gain-ratio", "gini", "error", "chi2", "mse"),
        shapes_splits=True,
        for_trees=True,
    )
    average_gain: bool | None = option(
        "For the gain ratio: whether only columns with at least the average gain may win. Default: yes.",
        flag=bool,
        shapes_splits=True,
        for_trees=True,
    )
    min_gain: float | None = option(
        "Li's ε: a node whose best gain, or gain ratio, is below this is a leaf.", flag=float, for_trees=True
    )
    root: str | None = option(
        "The column that the root must test.",
        normalise=str,
        algorithms=SINGLE_TREES,
        others="grows many trees",
        metavar="COLUMN",
    )
    max_depth: int | None = option(
        "The most tests on any path, or in a scorecard's line.",
        flag=int,
        scope=Scope.LEARNERS | Scope.RULE_SEARCH | Scope.MINE,
        advice=_NEEDS_COMPACT,
        inherited=True,
    )
    min_leaf: float | None = option(
        "The least weight of rows in a branch.", flag=float, shapes_splits=True, for_trees=True
    )
    prune: str | None = option(
        "How to prune; 'pre' and 'post' use validation rows.",
        choices=("none", "pre", "post", "error", "pessimistic", "cost-complexity", "entropy", "mdl"),
        for_trees=True,
    )
    alpha: float | None = option(
        "Prune with this charge for each leaf: by 'cost-complexity', or by 'pessimistic' or 'entropy'.",
        flag=float,
        for_trees=True,
    )
    validation: Any = option(
        "A table, or a share of the rows to hold out, for pruning.", saved=False, is_file=True, for_trees=True
    )
    pruning_confidence: float | None = option(
        "For prune 'error': lower prunes more. Default: 0.25.",
        flag=float,
        least=0.000001,
        most=0.5,
        sets="confidence",
        for_trees=True,
    )
    bins: int | str | Sequence[str] | Mapping[str, Any] | None = option(
        "Cut numbers into ranges first: '5' of equal frequency, 'width:5', or per column 'age=20,30,40'.",
        repeated=True,
        sets=None,
        inherited=True,
        shapes_splits=True,
        scope=Scope.LEARNERS | Scope.MINE,
        for_trees=True,
    )
    priority: tuple[str, ...] = option(
        "The order in which columns win ties.", (), list, shapes_splits=True, for_trees=True
    )
    textbook: bool | None = option(
        "The algorithm as a course teaches it.", flag=bool, shapes_splits=True, for_trees=True
    )
    trees: int | None = option(
        "The size of an ensemble, or C5.0's boosting rounds.",
        flag=int,
        least=1,
        algorithms=("c50", *ENSEMBLES),
        others="grows one tree",
    )
    learning_rate: float | None = option(
        "For 'gbdt': the share of each tree that is added. Default: 0.1.",
        flag=float,
        least=0.000001,
        most=1,
        algorithms=("gbdt",),
        others="fits no residuals",
    )
    columns_per_node: int | float | str | None = option(
        "For 'forest': the columns that each node draws: 'sqrt', 'log2', a count or a share.",
        algorithms=("forest",),
        others="tries every column at every node",
    )
    subsets: bool | None = option(
        "For 'c50' and 'c45': whether categories may share a branch.",
        flag=bool,
        algorithms=("c45", "c50"),
        others="has its own way to split categories",
        shapes_splits=True,
    )
    winnow: bool | None = option(
        "For 'c50': first drop the columns that do not help.",
        flag=bool,
        algorithms=("c50",),
        others="does not winnow columns",
    )
    significance: float | None = option(
        "For 'chaid': the p-value that merging and splitting need. Default: 0.05.",
        flag=float,
        most=1,
        algorithms=("chaid",),
        others="makes no significance tests",
        shapes_splits=True,
    )

    simplify: str | None = option(
        "How to shorten the rules.", choices=SIMPLIFY_LEVELS, scope=Scope.LEARNERS | Scope.AUDIT_MODEL
    )
    max_rules: int | None = option(
        "A cap for 'compact', the default rule included.",
        flag=int,
        least=1,
        scope=_FOR_COMPACT | Scope.MINE,
        advice=_NEEDS_COMPACT,
        needs=("simplify", ("compact",)),
    )
    max_conditions: int | None = option(
        "A cap on the conditions of a whole compact list or scorecard. A range or a set is one.",
        flag=int,
        least=1,
        scope=_FOR_COMPACT | Scope.MINE,
        advice=_NEEDS_COMPACT,
        needs=("simplify", ("compact",)),
    )
    monotone: Mapping[str, str] | None = option(
        "Columns that the score must never move against, such as 'dti=up,score=down'.",
        normalise=_direction_by_column,
        accepts="str | Sequence[str] | Mapping[str, str | int] | None",
        repeated=True,
        scope=Scope.LEARNERS & ~Scope.COMPARE | Scope.RULE_SEARCH | Scope.MINE | _CHECKING,
        algorithms=(SCORECARD,),
        others="cannot keep its score from moving against a column",
    )
    brevity: float | None = option(
        "For 'compact': above 1 gives fewer rules, below 1 more accurate ones.",
        flag=float,
        scope=_FOR_COMPACT | Scope.MINE,
        advice=_NEEDS_COMPACT,
        needs=("simplify", ("compact",)),
    )

    seed: int = option(
        "The seed of every random choice.", 0, int, scope=_FOR_COMPACT | Scope.MINE, advice=_NEEDS_COMPACT
    )
    jobs: int | None = option(
        "Threads. Default: all cores.",
        flag=int,
        least=1,
        most=1024,
        scope=_FOR_COMPACT | Scope.EXACT | Scope.PREDICT | Scope.MINE,
        saved=False,
        spell=lambda jobs: None,  # threads change no result
    )
    db: str | None = option(
        "A database URL. The data then names a table there, and its rows stay there.",
        scope=Scope.LEARN | Scope.AUDIT_MODEL | Scope.MONITOR | Scope.MINE | Scope.STRATEGY,
        advice={Scope.COMPARE: "It needs the rows in memory. Give it a sample as a file."},
        saved=False,
        spell=lambda url: "URL",  # it may hold a password
    )

    @property
    def sets_cutoff(self) -> bool:
        return self.cutoff is not None or self.flag_rate is not None

    @property
    def given_for_trees(self) -> list[str]:
        """The given options that only algorithms which grow trees take."""
        return list(
            self.given(lambda each: each.for_trees or (each.algorithms and SCORECARD not in each.algorithms))
        )


@dataclass(frozen=True, kw_only=True)
class CompareOptions(CheckedOptions):
    algorithms: tuple[str, ...] = option(
        "The algorithms to compare. Default: all, and 'c50-boosted'.", (), list
    )
    folds: int | None = option("Default: 10, or 5 above 5,000 rows.", flag=int, least=2, most=1000)
    lang: str = language_option()


@dataclass(frozen=True)
class DiffOptions(CheckedOptions):
    """For the swap sets of two models on a table."""

    target: str | None = option("The column of true outcomes. Default: the models' own.", metavar="NAME")
    positive: Any = option(
        "Its class that is the event. Default: the models' own, one named like yes, 1 or bad, or the rarer.",
        metavar="CLASS",
    )
    flagged: tuple[str, ...] = option(
        "The answers that flag a row. Default: the event, one named like decline, or the riskiest.",
        (),
        list,
        metavar="ANSWER,...",
    )
    weight: str | None = option("A column of row weights. Default: the models' own.", metavar="NAME")
