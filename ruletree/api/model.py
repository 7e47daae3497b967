"""The public Model."""

from __future__ import annotations

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np
from numpy.typing import NDArray

from ruletree.api.exports import ModelExports
from ruletree.api.signatures import CHECK, PREDICT, READ, SIMPLIFY, STRATEGY, simplify_signature
from ruletree.data.io.read import read_optional_table, read_sole_table
from ruletree.data.io.read_options import ReadOptions
from ruletree.errors import RuleTreeError
from ruletree.files import FilePath, write_file
from ruletree.model.cutoff import known_class_totals, with_positive
from ruletree.model.fitted import Fitted
from ruletree.model.predict import Method, answers
from ruletree.model.predictor import ModelSize
from ruletree.options import Options
from ruletree.render.pictures import require_picture_format
from ruletree.text import counted

if TYPE_CHECKING:
    import pandas as pd

    from ruletree.api.check import RuleFindings
    from ruletree.api.frontier import Frontier
    from ruletree.api.keywords import (
        CheckKeywords,
        PredictKeywords,
        ReadKeywords,
        SimplifyKeywords,
        StrategyKeywords,
    )
    from ruletree.api.rules import Rules

_MOST_RULES_IN_A_NOTEBOOK = 200


class Model(ModelExports):
    """A tree, a list of rules or an ensemble, with the columns that it reads. A notebook shows its rules.

    `fit`, `load`, `from_model` and `surrogate` make one. A table's columns are matched by name.

    Examples
    --------
    >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
    >>> model.classes, sorted(model.columns)
    (['No', 'Yes'], ['Humidity', 'Outlook', 'Wind'])
    """

    def __init__(self, fitted: Fitted) -> None:
        self.fitted = fitted

    @property
    def target(self) -> str:
        """The name of the column that is predicted."""
        return self.fitted.schema.target.name

    @property
    def classes(self) -> list[Any]:
        """The labels in sorted order, which is that of `predict_proba`'s columns. A regression has none."""
        return list(self.fitted.schema.target.classes)

    @property
    def positive(self) -> Any:
        """Of two classes, the event, whose probability is the score. None for any other model."""
        target = with_positive(self.fitted.schema.target, Options(), known_class_totals(self.fitted))
        return None if target.positive is None else target.classes[target.positive]

    @property
    def cutoff(self) -> float | None:
        """A row is `positive` where its score is at least this. If None, the likeliest class wins."""
        return self.fitted.schema.target.cutoff

    @property
    def columns(self) -> list[str]:
        """The columns that prediction needs."""
        return self.fitted.used_names

    @property
    def size(self) -> ModelSize:
        """`size.rules` and `size.conditions`. A scorecard counts its lines, an ensemble all its trees'."""
        return self.fitted.predictor.size

    @property
    def importance(self) -> dict[str, float]:
        """Each used column's share of what the model tells apart, largest first."""
        from ruletree.learn.importance import importance_by_name

        return importance_by_name(self.fitted)

    @property
    def rules(self) -> Rules:
        """The rules, in order. `print(model.rules)` shows them with their figures, or a scorecard's lines."""
        from ruletree.api.rules import Rules
        from ruletree.api.scorecard import ScorecardLines

        return (Rules if self.fitted.card is None else ScorecardLines)(self.fitted)

    @property
    def points(self) -> pd.DataFrame:
        """A scorecard's lines: `conditions` (a tuple), `points`, the conditions as `text`, and figures.

        With several classes, `points` is a tuple in the order of `classes`.
        """
        from ruletree.render.rules.scorecard_records import points_frame

        return points_frame(self.fitted)

    @property
    def simplification(self) -> Mapping[str, Any] | None:
        """What the last simplification changed: sizes, accuracy, agreement and fidelity."""
        return self.fitted.metadata.simplified or None

    @PREDICT.documents
    def predict(self, data: Any, **options: Unpack[PredictKeywords]) -> NDArray[Any]:
        """One label, or one number, per row.

        Parameters
        ----------
        data
            A DataFrame, a path, records, an array, or one row as a mapping.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> day = {"Outlook": "Sunny", "Humidity": "High", "Wind": "Weak"}
        >>> model.predict(day).tolist()
        ['No']
        """
        found = self._answers(Fitted.predict, data, options)
        return found if self.fitted.schema.target.is_regression else self._labels.take(found)

    @PREDICT.documents
    def predict_proba(self, data: Any, **options: Unpack[PredictKeywords]) -> NDArray[np.float64]:
        """Per row, the probability of each of `classes`.

        Parameters
        ----------
        data
            A DataFrame, a path, records, an array, or one row as a mapping.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> day = {"Outlook": "Sunny", "Humidity": "High", "Wind": "Weak"}
        >>> model.predict_proba(day).tolist()
        [[1.0, 0.0]]
        """
        if self.fitted.schema.target.is_regression:
            raise RuleTreeError(
                f"This model predicts the number {self.target!r}, so it has no class probabilities."
            )
        return self._answers(Fitted.outputs, data, options)

    @PREDICT.documents
    def explain(self, data: Any, *, lang: str = "en", **options: Unpack[PredictKeywords]) -> pd.DataFrame:
        """Per row: the prediction, the rule that decided, and why.

        `reason` is a shortest sufficient reason, `reason_1` to `reason_4` are its conditions as ranked
        codes, and `change` is the smallest one that would give another answer. A scorecard gives its
        `points`, and the reasons that cost the row most, each with its `points_lost`. Any other
        ensemble gives the cells that push the row most towards its answer, each with its `contribution`.

        Parameters
        ----------
        data
            A DataFrame, a path, records, an array, or one row as a mapping.
        lang
            "en" or "zh".

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> day = {"Outlook": "Sunny", "Humidity": "High", "Wind": "Weak"}
        >>> "Humidity" in model.explain(day)["reason"][0]
        True
        """
        from ruletree.render.rules.explanations import explanation_frame

        given = PREDICT.parse(options)
        return explanation_frame(self.fitted, data, lang, given[ReadOptions], given[Options].jobs)

    @PREDICT.documents
    def contributions(self, data: Any, label: Any = None, **options: Unpack[PredictKeywords]) -> pd.DataFrame:
        """Exact path-dependent Shapley values (TreeSHAP): one for each of `columns`, and then `base`.

        A row adds up to its raw score: a booster's log odds or margin, before any calibration, or a tree's or
        a forest's probability or number.

        Parameters
        ----------
        data
            A DataFrame, a path, records, an array, or one row as a mapping.
        label
            The class whose score is explained. Default: `positive`, or of more classes each row's answer.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> day = {"Outlook": "Sunny", "Humidity": "Normal", "Wind": "Weak"}
        >>> model.contributions(day).sum(axis=1).round(9).tolist()
        [1.0]
        """
        from ruletree.render.rules.contributions import contribution_frame

        given = PREDICT.parse(options)
        return contribution_frame(self.fitted, data, label, given[ReadOptions], given[Options].jobs)

    @READ.documents
    def with_cutoff(
        self,
        cutoff: float | None = None,
        *,
        positive: Any = None,
        flag_rate: float | None = None,
        data: Any = None,
        **reading: Unpack[ReadKeywords],
    ) -> Self:
        """A new two-class model with the same probabilities, and another cut-off.

        Parameters
        ----------
        cutoff
            A row is positive where its probability is at least this, from 0 to 1.
        positive
            The class that the cut-off is for. Default: the model's.
        flag_rate
            Instead of `cutoff`: flag at most this share of the rows.
        data
            The rows for `flag_rate`. Default: those that the rules counted. An ensemble has counted none.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", max_depth=1).with_cutoff(0.9)
        >>> model.positive, model.cutoff
        ('Yes', 0.9)
        """
        from ruletree.rules.prepare import with_given_cutoff

        options = Options(cutoff=cutoff, positive=positive, flag_rate=flag_rate)
        return type(self)(with_given_cutoff(self.fitted, data, options, READ.parse(reading)[ReadOptions]))

    @SIMPLIFY.documents
    def simplify(
        self, level: str = "exact", data: Any = None, *, test: Any = None, **options: Unpack[SimplifyKeywords]
    ) -> Self:
        """A new model with shorter rules.

        Parameters
        ----------
        level
            "exact" and "unordered" change no answer, and refuse the options that steer a search.
            "compact" is shorter, and may; its `max_depth` caps the conditions of a rule.
        data
            A table that gives the rules their figures. "compact" learns from it.
        test
            For "compact": another table, on which to measure fidelity.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> model.simplify("exact", "examples/tennis.csv").size.rules
        3
        """
        from ruletree.rules.prepare import simplification_level, simplified

        level = simplification_level(level)
        given = simplify_signature(level).parse(options)
        return type(self)(simplified(self.fitted, level, data, test, given[Options], given[ReadOptions]))

    @SIMPLIFY.documents
    def frontier(self, data: Any, **options: Unpack[SimplifyKeywords]) -> Frontier:
        """Held-out accuracy against size, for the level "compact" at several settings of brevity.

        Parameters
        ----------
        data
            The table to learn the rules from.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> "accuracy" in model.frontier("examples/tennis.csv").to_frame()
        True
        """
        from ruletree.api.frontier import Frontier
        from ruletree.rules.prepare import compact_task

        given = SIMPLIFY.parse(options)
        return Frontier(compact_task(self.fitted, data, None, given[Options], given[ReadOptions]))

    @CHECK.documents
    def check(self, data: Any = None, *, lang: str = "en", **options: Unpack[CheckKeywords]) -> RuleFindings:
        """The rules' faults, proved for every possible input: a list, each with `code`, `rule` and `message`.

        The codes are "unreachable-rule", "redundant-rule", "redundant-condition", "order-matters" and, with
        `monotone`, "not-monotone". For that, `ordered` may also give the order of the answers. A
        scorecard's lines can have only the first and the last of these. An ensemble is refused.

        Parameters
        ----------
        data
            A DataFrame or a path. The list's `hits` then count the rows that meet each rule.
        lang
            "en" or "zh".

        Examples
        --------
        >>> model = ruletree.from_rules("if age < 21 then no; if age < 18 then never; otherwise yes")
        >>> [(each.code, each.rule, each.others) for each in model.check()]
        [('unreachable-rule', 2, (1,))]
        """
        from ruletree.api.check import RuleFindings
        from ruletree.rules.check.run import check_model

        given = CHECK.parse(options)
        table = read_optional_table(data, given[ReadOptions], self.columns)
        return RuleFindings(check_model(self.fitted, table, given[Options]), lang)

    @STRATEGY.documents
    def strategy(self, data: Any = None, **options: Unpack[StrategyKeywords]) -> pd.DataFrame:
        """The strategy table of a two-class tree or list: a row per rule, riskiest first.

        It has `hit_rate`, `event_rate`, `lift` and `caught`, each also as `cumulative_`, and the
        `remaining_event_rate`. The same in money start with `amount_`.

        Parameters
        ----------
        data
            A table with outcomes. Default: the training rows, beside which mined rules have figures that
            start with `out_of_sample_`.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", max_depth=1, prune="none")
        >>> model.strategy("examples/tennis.csv").cumulative_caught.round(2).tolist()
        [0.44, 0.78, 1.0]
        """
        from ruletree.api.strategy import strategy_table

        return strategy_table(self.fitted, data, options).frame()

    @STRATEGY.documents
    def draw_strategy(
        self, data: Any = None, format: str = "svg", lang: str = "en", **options: Unpack[StrategyKeywords]
    ) -> bytes:
        """The events caught against the rows flagged, rule by rule, as the bytes of a picture.

        Parameters
        ----------
        data
            As for `strategy`.
        format
            "svg", "png" or "pdf".
        lang
            "en" or "zh".

        Examples
        --------
        >>> ruletree.fit("examples/tennis.csv", algorithm="id3").draw_strategy(format="pdf")[:4]
        b'%PDF'
        """
        from ruletree.api.strategy import strategy_table

        require_picture_format(format)
        return strategy_table(self.fitted, data, options).figure().draw(format, lang)

    def save(self, path: FilePath) -> None:
        """Write the model as JSON, which `ruletree.load` reads.

        Parameters
        ----------
        path
            The file. It is written whole or not at all.

        Examples
        --------
        >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
        >>> model.save("model.json")
        """
        from ruletree.model.serialization.model_file import dumps

        write_file(path, dumps(self.fitted))

    def __repr__(self) -> str:
        shape, algorithm = self.fitted.predictor.description, self.fitted.metadata.algorithm
        task = f"{len(self.classes)} class{'es' * (len(self.classes) != 1)}" if self.classes else "a number"
        made = f"{algorithm} " if algorithm and not shape.startswith(algorithm) else ""
        columns = counted(len(self.columns), "column")
        return f"<Model: {made}{shape}; predicts {self.target!r} ({task}) from {columns}>"

    def _repr_markdown_(self) -> str | None:
        """None leaves the notebook with the one line of `repr`."""
        if (
            not (self.fitted.predictor.has_rules or self.fitted.card)
            or self.size.rules > _MOST_RULES_IN_A_NOTEBOOK
        ):
            return None
        return self.rules.to_markdown()

    @cached_property
    def _labels(self) -> NDArray[Any]:
        classes = self.classes
        numeric = len({type(label) for label in classes}) == 1 and not isinstance(classes[0], str)
        return np.array(classes, None if numeric else object)

    def _answers(self, method: Method, data: Any, keywords: Mapping[str, Any]) -> NDArray[Any]:
        given = PREDICT.parse(keywords)
        table = read_sole_table(data, given[ReadOptions], self.columns)
        return answers(method, self.fitted, table, given[Options].jobs)


def load(path: FilePath) -> Model:
    """Open a saved model. Loading runs no code from the file.

    Parameters
    ----------
    path
        A file that `Model.save` or a command wrote.

    Examples
    --------
    >>> model = ruletree.fit("examples/tennis.csv", algorithm="id3")
    >>> model.save("model.json")
    >>> ruletree.load("model.json").rules == model.rules
    True
    """
    from ruletree.model.serialization import model_file

    return Model(model_file.load(path))


def fitted_of(model: Model | FilePath) -> Fitted:
    """Of a model, or of the path of a saved one."""
    if not isinstance(model, Model | str | os.PathLike):
        raise RuleTreeError(
            f"A {type(model).__name__} is not a ruletree model. Convert it with `ruletree.from_model`."
        )
    return (model if isinstance(model, Model) else load(model)).fitted
