"""What a compact simplification is to do: learn from the true answers, or imitate a model."""

from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ruletree.data.dataset import Dataset, Floats
from ruletree.learn.scorecard.fit import AskOutputs
from ruletree.model.cutoff import apply_cutoff_options, known_class_totals, with_positive
from ruletree.model.fitted import Fitted
from ruletree.model.rule_list import RuleList
from ruletree.model.tree import Tree
from ruletree.options import Options
from ruletree.rules.compact.distill import Ask, training_set_from_data, training_set_from_model
from ruletree.rules.compact.ranking import ranking_set_from_data, ranking_set_from_model
from ruletree.rules.compact.solve import Caps, solve
from ruletree.rules.compact.training_set import TrainingSet
from ruletree.rules.source_model import is_imitated, simplification_objective

_MOST_RULES = 100
_IMITATING_RULES = 15
_RANKING_RULES = 20
_CONDITIONS_PER_RULE = 8
_CONDITIONS_PER_RANKING_RULE = 4
_LEAST_FLAGGED = 0.5


@dataclass(frozen=True, eq=False)
class Task:
    answered: Dataset  # the rows, with the source model's answers as their target
    truth: NDArray[Any] | None  # their true answers, if known
    options: Options  # with the objective resolved
    source: Fitted | None = None  # None for another library's model
    ask: Ask | None = None  # with it the rules imitate the source; without, they learn the truth
    unseen: Dataset | None = None  # other rows with the source's answers, on which to measure fidelity
    # Of two classes, the source's probability of the positive one. For ranking, `ask` gives that too.
    scores: Floats | None = None
    unseen_scores: Floats | None = None
    outputs: AskOutputs | None = None  # as `ask`, for all the source's probabilities or its number

    @property
    def ranks(self) -> bool:
        return self.options.objective == "ranking"

    @property
    def counted(self) -> Dataset:
        """The rows, with the answers against which figures are counted."""
        return self.answered if self.truth is None else replace(self.answered, target=self.truth)

    @property
    def goal(self) -> Dataset:
        """The rows, with the answers that the rules should give."""
        if self.ask is None:
            return self.counted
        if self.ranks and self.scores is not None:
            return replace(
                self.answered, schema=self.answered.schema.with_numeric_target(), target=self.scores
            )
        return self.answered

    @property
    def imitated_cutoff(self) -> float | None:
        """The one at which an imitation should give its source's answers.

        A source without one flags from 0.5. That is no guide if it flags few of the events that it expects.
        """
        given = self.answered.schema.target.cutoff if self.options.cutoff is None else self.options.cutoff
        if self.ask is None or self.scores is None or self.options.flag_rate is not None:
            return None
        if given is not None:
            return given
        surplus = (self.scores >= 0.5) - _LEAST_FLAGGED * self.scores
        return 0.5 if np.average(surplus, weights=self.answered.weights) >= 0 else None

    @property
    def ruled_source(self) -> Tree | RuleList | None:
        return self.source.predictor if self.source and self.source.predictor.has_rules else None

    def training(self, rows: NDArray[np.int64]) -> TrainingSet:
        trees = list(self.ruled_source.trees) if self.ruled_source else []
        goal = self.goal if len(rows) == len(self.answered) else self.goal.take(rows)
        if (ask := self.ask) is None:
            if self.ranks:
                return ranking_set_from_data(goal, self.options)
            return training_set_from_data(goal, trees, self.options)
        if self.ranks:
            schema = self.answered.schema
            return ranking_set_from_model(
                goal, schema, lambda donors: ask(rows[donors]), trees, self.imitated_cutoff, self.options
            )
        return training_set_from_model(goal, lambda donors: ask(rows[donors]), trees, self.options)

    def solve(self, training: TrainingSet, brevity: float, truth: Dataset | None = None) -> RuleList:
        """Unless asked for more, the list is no longer than its source, if that had the same objective."""
        options, classes = self.options, len(self.answered.schema.target.classes)
        usual = max(_MOST_RULES, 2 * classes) if self.ask is None else max(_IMITATING_RULES, classes + 10)
        ranks_afresh = self.ranks and self.ask is None
        usual = _RANKING_RULES if ranks_afresh else usual
        longest = _CONDITIONS_PER_RANKING_RULE if ranks_afresh else _CONDITIONS_PER_RULE
        caps = Caps(options.max_rules or usual, inf, longest, falling=ranks_afresh)
        if brevity < 1:
            caps = replace(caps, rules=options.max_rules or int(usual / max(brevity, 0.1)))
        elif self.source is not None and not ranks_afresh:
            rules = min(caps.rules, self.source.predictor.size.rules)
            caps = replace(caps, rules=rules, conditions=self.source.predictor.size.conditions)
        if options.max_conditions is not None:
            caps = replace(caps, conditions=min(caps.conditions, options.max_conditions))
        if options.max_depth is not None:
            caps = replace(caps, conditions_per_rule=min(options.max_depth, len(training.values)))
        return solve(training, truth, brevity, caps, options.seed, self.ruled_source)


def task_for(
    source: Fitted, dataset: Dataset, options: Options, has_truth: bool = True, unseen: Floats | None = None
) -> Task:
    """Without the truth, any model is imitated. A cut-off needs scores, so with one the rules rank."""
    totals = (
        dataset.class_totals if has_truth and dataset.schema.target.classes else known_class_totals(source)
    )
    target = with_positive(source.schema.target, options, totals)
    source = source.with_schema(replace(source.schema, target=target))
    if options.cutoff is not None:
        source = apply_cutoff_options(source, options)

    def answered(values: Floats) -> Dataset:
        return Dataset(
            source.schema, values, source.predict(values, options.jobs).astype(dataset.target.dtype)
        )

    def scores_on(values: Floats | None) -> Any:
        if values is None or len(target.classes) != 2:
            return None
        return source.outputs(values, options.jobs)[:, target.positive]

    rows = replace(answered(dataset.values), weights=dataset.weights, weight_column=dataset.weight_column)
    objective = simplification_objective(source, options, dataset if has_truth else rows)
    if source.schema.target.cutoff is not None or options.sets_cutoff:
        objective = "ranking"

    def mixed(donors: NDArray[np.int64]) -> Floats:
        return np.take_along_axis(dataset.values, donors, axis=1)

    def ask(donors: NDArray[np.int64]) -> NDArray[Any]:
        return (
            scores_on(mixed(donors))
            if objective == "ranking"
            else source.predict(mixed(donors), options.jobs)
        )

    return Task(
        rows,
        dataset.target if has_truth else None,
        replace(options, objective=objective),
        source,
        ask if is_imitated(source) or not has_truth else None,
        None if unseen is None else answered(unseen),
        scores_on(dataset.values),
        scores_on(unseen),
        outputs=lambda donors: source.outputs(mixed(donors), options.jobs),
    )
