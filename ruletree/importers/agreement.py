"""A differential test of an import against the library's own answers, on the data and on generated rows."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf, nan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ruletree.data.encode import encode
from ruletree.data.parse.grammar import split_markers
from ruletree.errors import RuleTreeError
from ruletree.importers.columns import Categorical
from ruletree.importers.foreign_tree import ForeignModel
from ruletree.importers.inputs import InputColumns
from ruletree.model.ensemble import Ensemble, Link
from ruletree.model.score_transforms import SigmoidCurve
from ruletree.model.tree import Tree
from ruletree.notices import inform, warn
from ruletree.schema import Column, Kind
from ruletree.text import counted

Values = NDArray[np.float64]
# From the library's input: the classes' positions, and the probabilities or numbers. Either may be None.
Answering = Callable[[Any], tuple[Any, Any]]

_PLAIN_ROWS, _ROWS_PER_ODD_VALUE, _MOST_ODD_VALUES = 300, 8, 48
_MOST_DATA_CELLS = 5_000_000


def require_agreement(
    predictor: Tree | Ensemble, foreign: ForeignModel, inputs: InputColumns, answer: Answering, name: str
) -> None:
    """Rows that the library itself refuses are passed over."""
    trial, tried = _Trial(predictor, foreign, inputs, answer, name), []
    if (table := inputs.hints.table) is not None and len(table):
        rows = np.arange(0, len(table), 1 + len(table) * len(inputs.names) // _MOST_DATA_CELLS)
        values = encode(table, predictor.schema, predictor.used_columns)[:, rows]
        given = inputs.as_given(rows)
        count = 0 if given is None else trial.compare(values, given, rows)
        count = count or trial.compare(values, trial.decoded(values), rows)
        if not count:
            complete = ~np.isnan(values).any(axis=0)
            count = trial.compare(values[:, complete], trial.decoded(values[:, complete]), rows[complete])
        tried.append(f"{counted(count, 'row')} of {table.source}")
    groups = list(trial.generated())
    values = np.hstack(groups)
    count = trial.compare(values, trial.decoded(values))
    if count := count or sum(trial.compare(each, trial.decoded(each)) for each in groups):
        inform(
            f"It gives the {name}'s own answers on {' and '.join([*tried, counted(count, 'generated row')])}."
        )
    else:
        warn(f"The {name} refused the generated rows, so the import was not checked on them: {trial.refusal}")


@dataclass
class _Trial:
    predictor: Tree | Ensemble
    foreign: ForeignModel
    inputs: InputColumns
    answer: Answering
    name: str
    refusal: str = ""

    def generated(self) -> Iterator[Values]:
        """Rows on and beside the thresholds. Then, column by column, values that a library may refuse."""
        rng, schema, cuts = np.random.default_rng(0), self.predictor.schema, self.predictor.thresholds()
        plain = np.zeros((len(schema.columns), _PLAIN_ROWS))
        odd: list[tuple[int, float]] = []
        for at, column in enumerate(schema.columns):
            if column.is_ordered:
                place = self.inputs.positions[column.name]
                edge = max(
                    (each.undefined_up_to for each in self.foreign.features if each.column == place),
                    default=-inf,
                )
                bounds = np.array(
                    sorted(cut for cut in cuts[column.name] if edge < cut and abs(cut) < 1e37)
                    or [max(edge + 2, 1)]
                )
                plain[at] = rng.choice(self._beside(place, bounds), _PLAIN_ROWS)
                odd += [(at, edge - 1 - abs(edge))] * (edge > -inf)
            elif column.categories:
                plain[at] = rng.choice(np.array(self._held_codes(column) or [nan]), _PLAIN_ROWS)
                unseen = len(column.categories) - 1 if column.has_other else inf
                odd += [(at, unseen)] * (column.kind is not Kind.BOOLEAN)
            odd += [(at, nan)]
        yield plain
        for choice in rng.permutation(len(odd))[:_MOST_ODD_VALUES]:
            rows = plain[:, rng.integers(_PLAIN_ROWS, size=_ROWS_PER_ODD_VALUE)]
            rows[odd[choice][0]] = odd[choice][1]
            yield rows

    def _beside(self, place: int, bounds: Values) -> Values:
        """Values of the column's own type, on each side of each bound."""
        if place in self.inputs.whole:
            return np.r_[bounds // 1, bounds // 1 + 1]
        if self.inputs.features[place].dtype == np.float32:
            near = bounds.astype(np.float32)
            return np.r_[near, np.nextafter(near, np.float32(inf)), np.nextafter(near, np.float32(-inf))]
        if any(each.steps for each in self.foreign.features if each.column == place):
            # A function's last bit may depend on where in an array the value stands.
            margin = 1e-11 * (np.abs(bounds) + np.ptp(bounds)) + 1e-300
            return np.r_[bounds - margin, bounds + margin]
        return np.r_[bounds, np.nextafter(bounds, inf)]

    def _categorical(self, name: str) -> Categorical:
        return Categorical.of(name, self.inputs.levels[self.inputs.positions[name]])

    def _held_codes(self, column: Column) -> list[float]:
        return sorted(set(self._categorical(column.name).places.tolist()) - {len(column.listed_categories)})

    def decoded(self, values: Values) -> Any:
        """The library's input for encoded rows. Infinity, among categories, is one that it has not seen."""
        inputs, schema, columns = self.inputs, self.predictor.schema, {}
        for place, name in enumerate(inputs.names):
            encoded = values[schema.positions[name]] if name in schema.positions else np.ones(values.shape[1])
            if place not in inputs.levels:
                columns[place] = encoded.astype(
                    np.float32 if inputs.features[place].dtype == np.float32 else float
                )
                continue
            categorical = self._categorical(name)
            if name not in schema.positions or schema.positions[name] not in self.predictor.used_columns:
                encoded = np.full(len(encoded), categorical.places[0] if len(categorical.places) else inf)
                encoded = np.where(encoded == len(categorical.column.categories), nan, encoded)
            cells = categorical.levels_of(encoded)
            if place in inputs.pandas_categories:
                unseen = [
                    each for each in pd.unique(cells) if each == each and each not in categorical.levels
                ]
                cells = pd.Categorical(cells, [*categorical.levels, *unseen])
            columns[place] = pd.Series(cells).infer_objects()
        frame = pd.DataFrame(columns)
        if inputs.library_names is not None:
            return frame.set_axis(inputs.library_names, axis=1)
        return frame if inputs.levels and any(kind.kind == "O" for kind in frame.dtypes) else frame.to_numpy()

    def compare(self, values: Values, given: Any, rows: NDArray[Any] | None = None) -> int:
        """The number of rows compared: all, or none if the library refuses them."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                labels, expected = self.answer(given)
        except Exception as error:  # each library has errors of its own
            self.refusal = " ".join(str(error).split())[:200]
            return 0
        values = self._as_read(values)
        outputs, tolerance = self.predictor.outputs(values), self._tolerance()
        differs = np.zeros(len(outputs), bool)
        if expected is not None:
            expected = np.asarray(expected, float).reshape(len(outputs), -1)
            is_relative = self.foreign.link is Link.EXP
            ours = outputs[:, -expected.shape[1] :]
            differs = ~np.isclose(ours, expected, tolerance * is_relative, tolerance).all(axis=1)
        if labels is not None:
            differs |= (self.predictor.labels(values) != labels) & (self._margins(outputs) > 2 * tolerance)
        if differs.any():
            row, what = int(differs.argmax()), "generated row" if rows is None else "row"
            own = self._shown(self.predictor.labels(values), outputs, row)
            raise RuleTreeError(
                f"Cannot import the {self.name}: ruletree's answer differs from its own in "
                f"{int(differs.sum()):,} of {counted(len(differs), what)}. {self._cite(values, row, rows)}, "
                f"it gives {self._shown(labels, expected, row)}, and ruletree {own}. Check that the columns "
                "have the types and spellings of training. `ruletree.surrogate` imitates any model."
            )
        return len(differs)

    def _as_read(self, values: Values) -> Values:
        """As `encode` gives them: a marker is missing, as is an unseen category with no case of its own."""
        values = values.copy()
        for cells, column in zip(values, self.predictor.schema.columns, strict=True):
            marked = split_markers(column.missing_markers, column.kind)[1] if column.is_ordered else inf
            cells[np.isin(cells, marked)] = nan
        return values

    def _cite(self, values: Values, row: int, rows: NDArray[Any] | None) -> str:
        if rows is not None and (table := self.inputs.hints.table) is not None:
            return f"In {table.source}, {table.row_source.location(int(rows[row]))}"
        shown = [
            f"{column.name} = {column.show(cell).strip()}" if cell == cell else f"{column.name} is missing"
            for at in self.predictor.used_columns[:8]
            for column, cell in [(self.predictor.schema.columns[at], values[at, row])]
        ]
        return f"Where {', '.join(shown)}"

    def _tolerance(self) -> float:
        """The library's own rounding, summed over its trees and magnified by a calibration."""
        size = sum(float(np.abs(tree.rule_values).max()) for tree in self.predictor.trees)
        size += float(np.abs(self.foreign.base).max())
        curves = self.foreign.calibrator.curves if self.foreign.calibrator else ()
        slopes = [
            abs(each.slope)
            if isinstance(each, SigmoidCurve)
            else (np.diff(each.y) / np.diff(each.x)).max(initial=0)
            for each in curves
        ]
        floor = 0 if self.foreign.link in (None, Link.IDENTITY) else 1
        return (1e-6 if self.foreign.sums_in_float32 else 1e-10) * (floor + size) * max([1, *slopes])

    def _margins(self, probabilities: Values) -> Values:
        """How far each row is from another class."""
        target = self.predictor.schema.target
        if target.cutoff is not None:
            return np.abs(probabilities[:, target.positive] - target.cutoff)
        return np.ptp(np.sort(probabilities, axis=1)[:, -2:], axis=1)

    def _shown(self, labels: Any, outputs: Values | None, row: int) -> str:
        numbers = "" if outputs is None else ", ".join(f"{each:.7g}" for each in outputs[row, :6])
        if labels is None or not self.foreign.classes:
            return numbers
        return repr(self.foreign.classes[labels[row]]) + f" ({numbers})" * bool(numbers)
