"""Small tables for practice, drawn until one has a single right answer."""

from collections.abc import Iterator
from random import Random

import numpy as np

from ruletree.model.trace import Stop, Trace, Verdict
from ruletree.render.i18n import Catalogue
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.alternatives import rival_splits
from ruletree.reports.derivation.criteria import criterion_at
from ruletree.reports.derivation.node_paths import NumberedNode, searched_below
from ruletree.reports.derivation.node_view import NodeView
from ruletree.reports.derivation.options import DerivationOptions, ExerciseOptions
from ruletree.reports.derivation.writer import Writer

_THEMES = ("cycling", "course", "restaurant", "film")
_NUMBERS = range(10, 40)
_SPLITS = range(2, 5)
# A student who works to three places must see which candidate is ahead.
_CLEAR_LEAD = 0.005


def drawn_tables(options: ExerciseOptions, wording: Catalogue) -> Iterator[dict[str, list[str]]]:
    """Endless tables, by column. A seed draws the same ones in every language."""
    random = Random(options.seed)

    def draw(count: int) -> int:
        return int(random.random() * count)  # only random() is the same in every version of Python

    def entry(key: str) -> list[str]:
        return wording.entries[f"derive.themes.{_THEMES[options.seed % len(_THEMES)]}.{key}"].split("|")

    columns = [entry(f"column{number}") for number in range(1, options.columns + 1)]
    if options.numeric:
        columns[-1] = [*entry("number"), *map(str, _NUMBERS)]
    target, *classes = entry("target")
    while True:
        codes = [[draw(len(column) - 1) for _ in range(options.rows)] for column in columns]
        # The class follows a tree of two levels, with a different test below each branch of the root.
        root, below = draw(len(columns)), [draw(len(columns)) for _ in range(3)]
        answers = [[draw(2) for _ in range(3)] for _ in range(3)]
        levels = [
            [code * 2 // len(_NUMBERS) if len(column) > 4 else code for code in each]
            for column, each in zip(columns, codes, strict=True)
        ]
        labels = [answers[branch][levels[below[branch]][row]] for row, branch in enumerate(levels[root])]
        if min(labels.count(0), labels.count(1)) >= options.rows // 4 and all(
            len(set(each)) > 1 for each in levels
        ):
            yield {
                wording.entries["derive.exercise.id"]: [str(row + 1) for row in range(options.rows)],
                **{
                    name: [values[code] for code in each]
                    for (name, *values), each in zip(columns, codes, strict=True)
                },
                target: [classes[label] for label in labels],
            }


def is_fair(trace: Trace) -> bool:
    """Whether the tree is small, ends in pure leaves, and no choice on the way is tied or close."""
    splits = [each for each in trace.nodes if each.stop is not Stop.PURE]
    if len(splits) not in _SPLITS or any(each.stop is not Stop.NONE for each in splits):
        return False
    for record in splits:
        standing = (Verdict.CHOSEN, Verdict.TIED, Verdict.ELIGIBLE)
        scores = sorted((each.score for each in record.candidates if each.verdict in standing), reverse=True)
        gains = np.array([each.gain for each in record.candidates if each.conditions])
        if len(scores) > 1 and scores[0] - scores[1] < _CLEAR_LEAD:
            return False
        if (
            record.average_gain is not None
            and len(gains) > 1
            and (abs(gains - record.average_gain) < _CLEAR_LEAD).any()
        ):
            return False
    root = NodeView(Writer(DerivationOptions()), NumberedNode.root(trace))
    return not any(
        _has_tied_splits(root.at(numbered)) for numbered in searched_below(root.numbered, None, len(splits))
    )


def _has_tied_splits(view: NodeView) -> bool:
    """Whether any column has two best thresholds or groupings."""
    criterion = criterion_at(view)
    for candidate in view.numbered.candidates:
        if len(candidate.conditions) == 2:
            best = criterion.measure(view.split(candidate))
            rivals = rival_splits(view, candidate)
            if sum(exact.is_equal(criterion.measure(each), best) for each in rivals) > 1:
                return True
    return False
