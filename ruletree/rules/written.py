"""Importing written rules, from start to finish: parse them, complete the list, and measure it on a table."""

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ruletree import limits
from ruletree.conditions import Conditions
from ruletree.data.dataset import Dataset
from ruletree.data.encode import encode, labelled
from ruletree.data.labels import find_class
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.importers.written.answers import written_target
from ruletree.importers.written.columns import written_columns
from ruletree.importers.written.logic import alternatives
from ruletree.importers.written.printed import PrintedLines
from ruletree.importers.written.read import read_rules
from ruletree.importers.written.syntax import ConstantForm, LineError, WrittenRule, WrittenRules
from ruletree.learn.profile import with_profile
from ruletree.model.cutoff import apply_cutoff_options, with_cutoff, with_positive
from ruletree.model.fitted import Fitted
from ruletree.model.metadata import Metadata
from ruletree.model.rule_list import RuleList
from ruletree.notices import inform, warn
from ruletree.options import Options
from ruletree.rules.boxes.as_tree import Subtree, shaped_tree, tree_shape
from ruletree.rules.boxes.coverage import uncovered_box
from ruletree.rules.boxes.examples import example_row, row_text
from ruletree.rules.boxes.index import BoxIndex
from ruletree.rules.boxes.regions import TooManyRegionsError, require_room
from ruletree.rules.boxes.space import Space
from ruletree.schema import Schema

_MOST_NOTICES = 5


class RuleText(NamedTuple):
    text: str
    source: str  # what messages call it
    dialect: str | None = None
    alias: str | None = None


def import_rules(
    given: RuleText, printed: PrintedLines, table: Table | None, target: str | None, options: Options
) -> Fitted:
    try:
        written = read_rules(given.text, printed, given.dialect, given.alias)
        if not written.rules:
            raise RuleTreeError(f"{given.source} has no rules. Write each as: if age < 21 then decline")
        rules, sources, shape = _rule_list(written, table, target)
    except LineError as error:
        raise RuleTreeError(f"{given.source}, {error}") from None
    metadata = Metadata("sql" if written.is_sql else "written", imported=True)
    fitted = Fitted(rules, metadata=metadata).with_schema(_with_positive(rules.schema, written, options))
    fitted, dataset = (fitted, None) if table is None else _measured(fitted, table)
    fitted = _with_printed_probabilities(fitted, sources, written.cutoff is not None)
    if shape is not None and isinstance(fitted.predictor, RuleList):
        stats = fitted.rule_stats
        weights = np.ones(rules.size.rules) if stats is None else stats.sums.sum(axis=1).astype(np.float64)
        fitted = replace(fitted, predictor=shaped_tree(shape, fitted.predictor, weights))
    if written.cutoff is not None and not options.sets_cutoff:
        fitted = _with_printed_cutoff(fitted, written.cutoff)
    is_scored = fitted.rule_stats is not None or any(each.probability is not None for each in sources)
    if options.sets_cutoff and (not is_scored or fitted.schema.observed is not None):
        raise RuleTreeError(
            "A cut-off needs probabilities, and written rules get those only from data whose target has "
            "their answers as its classes. Leave it out."
        )
    return fitted if fitted.schema.observed is not None else apply_cutoff_options(fitted, options, dataset)


def _rule_list(
    written: WrittenRules, table: Table | None, target: str | None
) -> tuple[RuleList, list[WrittenRule], list[Subtree] | None]:
    """The rules, the source of each, and the shape of the tree that they were printed from and still make."""
    columns = written_columns(written, table)
    fields = tuple(dict.fromkeys(each.field for each in columns.values()))
    if table is not None:
        fields = tuple(sorted(fields, key=lambda each: table.names.index(each.name)))
    terms: list[Conditions] = []
    parts: list[Conditions] = []
    sources: list[WrittenRule] = []
    for rule in written.rules:
        own = alternatives(rule, columns)
        terms += [each.conditions for each in own]
        parts += [each.written_parts for each in own]
        sources += [rule] * len(own)
        what = "With their 'or's multiplied out, there are over {} rules"
        limits.require_at_most(limits.WRITTEN_RULES, len(terms), what, "Make some conditions columns.")
    shape = _complete(written, terms, sources)
    _tell_of_splits(sources)
    schema, answers = written_target(
        replace(written, rules=sources), table, target, [each.name for each in fields]
    )
    if schema.target.is_regression:
        values, labels = np.array(answers)[:, None], np.zeros(len(answers), np.int32)
    else:
        labels = np.array(answers, np.int32)
        values = np.eye(schema.target.outputs)[labels]
    names = tuple(each.name for each in sources)
    rules = RuleList(replace(schema, columns=fields), tuple(terms), values, labels, names=names * any(names))
    if any(parts := [*parts[: len(terms) - 1], ()]):
        rules = replace(rules, written_parts=tuple(parts))
    if shape is None and written.order != "ordered":
        rules = replace(rules, any_order=_overlaps_agree(terms, answers, sources))
    return rules, sources, shape


def _complete(
    written: WrittenRules, terms: list[Conditions], sources: list[WrittenRule]
) -> list[Subtree] | None:
    """End the list with a default rule. Where the others leave no row, the last of them becomes it."""
    last = sources[-1]
    is_implied = written.is_sql and last.answer.form is ConstantForm.NULL and not last.line and len(terms) > 1
    if not terms[-1] and not is_implied:
        return None
    stated = terms[:-1] if is_implied else terms
    space = Space(stated)
    require_room(len(stated), space)
    boxes = [space.box(each) for each in stated]
    is_unnamed = not any(each.name for each in sources)
    shape = tree_shape(space, boxes) if written.order == "disjoint" and is_unnamed else None
    if shape is None:
        try:
            left = uncovered_box(BoxIndex(space, boxes))
            example = None if left is None else f"a row with {row_text(example_row(space, left, False))}"
        except TooManyRegionsError:
            example = "some rows, as far as can be told"
        if example is not None and is_implied:
            warn(f"The CASE has no ELSE, so it answers NULL for {example}. So does the model.")
            return None
        if example is not None:
            raise LineError(
                last.line, f"the rules end here, and none decides {example}. Add: otherwise ANSWER"
            )
    del terms[len(stated) :], sources[len(stated) :]
    terms[-1] = ()
    return shape


def _tell_of_splits(sources: list[WrittenRule]) -> None:
    ids: dict[int, list[int]] = {}
    for position, rule in enumerate(sources, 1):
        ids.setdefault(id(rule), []).append(position)
    if split := [each for each in ids.values() if len(each) > 1]:
        shown = [f"line {sources[own[0] - 1].line} is rules {own[0]} to {own[-1]}" for own in split]
        rest = f"; and {len(shown) - _MOST_NOTICES:,} more" * (len(shown) > _MOST_NOTICES)
        inform(f"Each alternative is a rule of its own: {'; '.join(shown[:_MOST_NOTICES])}{rest}.")


def _overlaps_agree(terms: list[Conditions], answers: list[float], sources: list[WrittenRule]) -> bool:
    """Whether rules that were printed for any order still are, after an edit."""
    space = Space(terms)
    require_room(len(terms), space)
    index = BoxIndex(space, [space.box(each) for each in terms[:-1]])
    giving: dict[float, int] = {}
    for position, (box, answer) in enumerate(zip(index.boxes, answers, strict=False)):
        giving[answer] = giving.get(answer, 0) | 1 << position
        if space.is_inhabited(box) and (rivals := index.meeting(box) & (1 << position) - 1 & ~giving[answer]):
            warn(
                f"The rules on lines {sources[rivals.bit_length() - 1].line} and {sources[position].line} "
                "overlap with different answers, so the list is read from the top: the first match decides."
            )
            return False
    return True


def _with_positive(schema: Schema, written: WrittenRules, options: Options) -> Schema:
    target = schema.measured_target
    if written.positive is not None and len(target.classes) == 2:
        with suppress(RuleTreeError):  # an edit or another table may have changed the classes
            target = replace(target, positive=find_class(written.positive, target.classes))
    if schema.observed is None:
        return replace(schema, target=target)
    return replace(schema, observed=with_positive(target, options, None))


def _with_printed_probabilities(fitted: Fitted, sources: list[WrittenRule], has_cutoff: bool) -> Fitted:
    """Under a cut-off a rule's score gives its answer, so it stands even where a table could be counted."""
    rules, target, is_counted = fitted.predictor, fitted.schema.target, fitted.rule_stats is not None
    assert isinstance(rules, RuleList)
    if len(target.classes) < 2 or fitted.schema.observed is not None or (is_counted and not has_cutoff):
        return fitted
    values = rules.rule_values.copy()
    for shares, label, (printed, is_score) in (
        (values[at], rules.rule_labels[at], each.probability)
        for at, each in enumerate(sources)
        if each.probability is not None
    ):
        if (own := target.positive if is_score else None if is_counted else label) is not None:
            # Only one class's is printed, so any others share the rest.
            shares[:] = (1 - printed) / (len(shares) - 1)
            shares[own] = printed
    if is_counted and not np.array_equal(values, rules.rule_values):
        inform("The printed scores are kept. To count a rule's score from the data, delete it from the text.")
    return replace(fitted, predictor=replace(rules, rule_values=values))


def _with_printed_cutoff(fitted: Fitted, cutoff: float) -> Fitted:
    """The answers stand as written, so the cut-off is kept only if it gives the same ones."""
    if fitted.schema.target.positive is not None and 0 <= cutoff <= 1:
        scored = with_cutoff(fitted, cutoff, None)
        if np.array_equal(scored.ruled.rule_labels, fitted.ruled.rule_labels):
            return scored
    inform(
        f"The answers are taken as written, without the cut-off {cutoff}. To apply one, give it with data."
    )
    return fitted


def _measured(fitted: Fitted, table: Table) -> tuple[Fitted, Dataset | None]:
    """With its figures and its profile."""
    schema = fitted.schema
    if schema.measured_target.name not in table.names or schema.measured_target.name in schema.positions:
        rows = Dataset(schema, encode(table, schema), np.zeros(len(table)))
        warn(f"The rules have no figures: {table.source} has no column of true answers. Name it as `target`.")
        return with_profile(fitted, rows, table), None
    dataset = labelled(table, schema)
    return with_profile(with_class_shares(fitted.measured(dataset)), dataset, table), dataset


def with_class_shares(fitted: Fitted) -> Fitted:
    """A measured rule that answers a class returns the class shares of its rows, if it has any."""
    schema, rules, stats = fitted.schema, fitted.predictor, fitted.rule_stats
    if stats is None or not isinstance(rules, RuleList) or schema.observed or schema.target.is_regression:
        return fitted
    if schema.target.cutoff is not None:  # other scores could give other answers
        return fitted
    totals = stats.sums.sum(axis=1, keepdims=True)
    shares = np.divide(stats.sums, totals, out=rules.rule_values.copy(), where=totals > 0)
    return replace(fitted, predictor=replace(rules, rule_values=shares))
