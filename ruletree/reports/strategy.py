"""A strategy table as a DataFrame, as text, and as a plot of the events caught against the rows flagged."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ruletree.document import Conjunction, Figure, Inline, Message, say
from ruletree.model.cutoff import default_positive
from ruletree.model.fitted import Fitted
from ruletree.model.strategy import Strategy, gains
from ruletree.render.charts.spec import Axis, Guide, Line, Plot, Points, chart_figure
from ruletree.render.documents.terminal import aligned
from ruletree.render.escaping import spreadsheet
from ruletree.render.i18n import Catalogue, catalogue
from ruletree.render.rules.records import sheet_notes
from ruletree.render.rules.text import rules_text
from ruletree.render.spreadsheets import heading
from ruletree.rule_words import NOTE_SEPARATOR, name_text, quote_if_ambiguous
from ruletree.text import percent

_OWN = ("hit_rate", "event_rate", "lift", "caught")
_GROUPS = (
    ("own", "", _OWN),
    ("cumulative", "cumulative_", _OWN),
    ("remaining", "remaining_", ("event_rate",)),
)


class StrategyTable:
    """The rules in falling order of their scores, or of their event rates if they answer something else."""

    def __init__(self, fitted: Fitted, strategy: Strategy) -> None:
        target, rules = fitted.schema.measured_target, fitted.ruled
        self._fitted, self._strategy = fitted, strategy
        totals = (fitted.rule_stats.sums if fitted.rule_stats else strategy.rows).sum(axis=0)
        self._positive = default_positive(target, totals) if target.positive is None else target.positive
        self._is_scored = fitted.schema.observed is None
        rates = np.nan_to_num(gains(strategy.rows, self._positive)["event_rate"])
        self._scores = rules.rule_values[:, self._positive] if self._is_scored else rates
        self._order = np.argsort(-self._scores, kind="stable")
        self._is_flagged = (rules.rule_labels == self._positive)[self._order] & self._is_scored

    def _parts(self) -> Iterator[tuple[str, NDArray[np.float64]]]:
        """Each set of sums that there is, by the prefix of its figures' names."""
        strategy = self._strategy
        for prefix, sums in (
            ("", strategy.rows),
            ("out_of_sample_", strategy.out_of_sample),
            ("amount_", strategy.amounts),
            ("out_of_sample_amount_", strategy.out_of_sample_amounts),
        ):
            if sums is not None:
                yield prefix, sums[self._order]

    def frame(self, language: str = "en") -> pd.DataFrame:
        rules, plain = [self._fitted.rules[each] for each in self._order], catalogue(language).plain
        columns = {
            "rule": [rule.id for rule in rules],
            "conditions": [
                plain(Conjunction(rule.conditions) if rule.conditions else say("rules.otherwise"))
                for rule in rules
            ],
            "prediction": [rule.prediction for rule in rules],
            **({"score": self._scores[self._order]} if self._is_scored else {}),
        }
        for prefix, sums in self._parts():
            columns |= self._totals(prefix, sums)
            columns |= {prefix + name: values for name, values in gains(sums, self._positive).items()}
        return pd.DataFrame({heading(name, language): values for name, values in columns.items()})

    def csv(self, language: str) -> str:
        """If its rows are in the rules' order, it has the notes with which it reads back as rules."""
        frame = self.frame(language)
        if frame[heading("rule", language)].is_monotonic_increasing:
            notes = NOTE_SEPARATOR.join(sheet_notes(self._fitted, language))
            frame.loc[0, heading("how_to_read", language)] = notes
        frame = frame.map(lambda cell: spreadsheet(cell) if isinstance(cell, str) else cell)
        return str(frame.to_csv(index=False, lineterminator="\n"))

    def text(self, wording: Catalogue, source: str | None = None) -> str:
        """A table for each set of sums. `source` names the rows, unless they are the training rows."""
        blocks = []
        for prefix, sums in self._parts():
            marked = zip(self._order.tolist(), self._is_flagged.tolist(), strict=True)
            columns: list[list[Inline]] = [["", say("rules.column.id")]]
            columns[0] += [f"{rule + 1}{' *' * is_flagged}" for rule, is_flagged in marked]
            for name, totals in self._totals(prefix, sums).items():
                columns.append(["", say(f"strategy.column.{name}"), *(f"{each:,.0f}" for each in totals)])
            figures = gains(sums, self._positive)
            for group, start, names in _GROUPS:
                for name in names:
                    above = say(f"strategy.group.{group}") if name == names[0] else ""
                    shown = (_shown(each, name) for each in figures[start + name])
                    columns.append([above, say(f"strategy.column.{name}"), *shown])
            lines = aligned([list(map(wording.plain, row)) for row in zip(*columns, strict=True)])
            blocks.append("\n".join([wording.plain(self._title(prefix, source)), *lines]))
        return "\n\n".join(blocks)

    def with_rules(self, wording: Catalogue, more_tables: Sequence[str] = ()) -> str:
        """The rules, these tables and any others, and how to read them."""
        rules = rules_text(self._fitted, wording.language).rstrip("\n")
        notes = "\n".join(map(wording.plain, self._notes()))
        return "\n\n".join([rules, self.text(wording), *more_tables, notes])

    def _totals(self, prefix: str, sums: NDArray[np.float64]) -> dict[str, NDArray[np.float64]]:
        """Out of sample there are none, since folds contribute parts of rules."""
        names = {"": ("hits", "events"), "amount_": ("amount", "event_amount")}.get(prefix, ())
        return dict(zip(names, (sums.sum(axis=1), sums[:, self._positive]), strict=False))

    def _title(self, prefix: str, source: str | None) -> Message:
        rows = say("strategy.training") if source is None else say("strategy.table", source=source)
        rows = say("strategy.out_of_sample") if "sample" in prefix else rows
        if "amount" not in prefix:
            return rows
        return say("strategy.in_money", rows=rows, amount=name_text(self._strategy.amount or ""))

    def _notes(self) -> list[Message]:
        """How to read the tables."""
        target = self._fitted.schema.measured_target
        event = f"{name_text(target.name)} = {quote_if_ambiguous(str(target.classes[self._positive]))}"
        validated = [] if self._strategy.out_of_sample is None else [say("strategy.validation")]
        return [say("strategy.reading", event=event), *validated]

    def figure(self) -> Figure:
        """The cumulative gains chart, as far as the last rule before the default."""
        count, flagged = max(len(self._order) - 1, 1), int(self._is_flagged.sum())
        parts, lines = dict(self._parts()), []
        for prefix, sums in parts.items():
            # Money is caught by flagging rows, so its curve runs along the share of rows too.
            rows = parts.get(prefix.removesuffix("amount_"), parts[""])
            x = np.append(0, gains(rows, self._positive)["cumulative_hit_rate"][:count])
            y = np.append(0, gains(sums, self._positive)["cumulative_caught"][:count])
            is_validated = "out_of_sample_" in parts
            label = self._title(prefix, None) if is_validated else say(f"strategy.plot.{prefix}caught")
            lines.append(Line(x, y, label, dashed="sample" in prefix, marked=True))
        own, numbers = lines[0], [str(each + 1) for each in self._order[:count]]
        series: list[Line | Points | Guide] = [
            *lines,
            Points(own.x[1:], own.y[1:], notes=numbers, muted=True),
            Line([0, own.x[-1]], [0, own.x[-1]], say("strategy.plot.random"), muted=True),
        ]
        if 0 < flagged <= count:
            series.append(Guide(x=float(own.x[flagged]), label=say("strategy.plot.cutoff")))
        across, up = (Axis(say(f"strategy.plot.{name}"), percent=True) for name in ("x", "y"))
        return chart_figure("strategy", Plot(series, across, up), say("strategy.plot.caption"))


def _shown(value: float, name: str) -> str:
    if name == "lift" and np.isfinite(value):
        return f"{value:.1f}"
    return percent(value, 1 if abs(value) >= 0.01 else 2, "-")
