"""Rejection sampling of an exercise."""

from dataclasses import dataclass, replace
from typing import Any

from ruletree.data.io.read import read_table
from ruletree.errors import RuleTreeError
from ruletree.learn.inputs import learning_inputs
from ruletree.learn.memory.table import MemoryTable
from ruletree.learn.train import train
from ruletree.options import Options
from ruletree.reports.derivation.ensembles import EnsembleSolution
from ruletree.reports.derivation.exercises.options import ExerciseOptions, require_compatible
from ruletree.reports.derivation.exercises.suitability import ROUNDS, is_suitable
from ruletree.reports.derivation.exercises.tables import DrawnTables, TableDrawer
from ruletree.reports.derivation.exercises.themes import Theme
from ruletree.reports.derivation.handout import WorkedSolution
from ruletree.reports.derivation.options import DerivationOptions
from ruletree.reports.derivation.run import as_in_the_book, solution_of
from ruletree.reports.derivation.solution import trace_request

# Numbers and shared rows seldom give pure leaves, so such trees are cut short.
SHALLOW_DEPTH = 2

_MOST_DRAWS = 10_000


@dataclass(frozen=True)
class Question:
    seed: int
    topics: frozenset[str]
    tables: DrawnTables


def draw_exercise(
    wanted: ExerciseOptions, theme: Theme, style: DerivationOptions
) -> tuple[Question, WorkedSolution]:
    topics = wanted.topics() | ({"regression"} if theme.target.is_number else set())
    require_compatible(topics, wanted.algorithm)
    drawer, settings = TableDrawer(theme, topics, wanted.rows, wanted.seed), _settings(wanted, theme, topics)
    for tables in filter(None, (drawer.draw() for _ in range(_MOST_DRAWS))):
        table = read_table(tables.training)
        learning = as_in_the_book(Options(**settings, validation=tables.validation), style)
        inputs = learning_inputs(table, learning, quiet=True)
        if len(inputs.rows.schema.columns) < len(theme.attributes):
            continue
        training = train(inputs.dataset, inputs.options, inputs.validation, trace_request(style, wanted.rows))
        if training.trace is not None and is_suitable(training.trace, topics, theme, tables.training):
            solution = solution_of(training, inputs, style, MemoryTable(table))
            if isinstance(solution, EnsembleSolution):
                solution = replace(solution, explains_vote=False)
            return Question(wanted.seed, frozenset(topics), tables), solution
    raise RuleTreeError(
        "No table of this shape without ties was found. Ask for more rows, or try another seed."
    )


def _settings(wanted: ExerciseOptions, theme: Theme, topics: set[str]) -> dict[str, Any]:
    """The options of `derive` that give the answer."""
    settings: dict[str, Any] = {
        "algorithm": wanted.algorithm or ("cart" if "regression" in topics else "id3"),
        "textbook": True,
        "simplify": "none",
        "task": "regression" if "regression" in topics else "classification",
        "keep": [each.name for each in theme.attributes],
        "categorical": [each.name for each in theme.attributes if not each.is_number],
    }
    if "adaboost" in topics:
        settings |= {"algorithm": "adaboost", "trees": ROUNDS, "max_depth": 1}
    if topics & {"missing", "regression"}:
        settings["max_depth"] = SHALLOW_DEPTH
    if "pruning" in topics:
        settings["prune"] = "post"
    return settings
