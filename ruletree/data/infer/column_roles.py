"""Which column is the target, which are left out, and what kind the others are.

Deciding reads only summaries, so it serves a table in memory and one in a database alike.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from ruletree import limits
from ruletree.data.cells.summary import Content, Summary
from ruletree.data.infer.column_names import is_called_an_amount, is_called_an_id
from ruletree.data.infer.identifiers import IdentifierKind, identifier_kind, is_personal
from ruletree.data.names import find_name, find_names
from ruletree.errors import RuleTreeError
from ruletree.options import Options
from ruletree.schema import Kind
from ruletree.text import listing

MOST_WHOLE_CLASSES = 20
MOST_TEXTBOOK_CODES = 5
# More whole numbers than this, nearly all different, are amounts even in a small table.
_FEW_CLASSES = 4
_NEARLY_ALL = 0.7


class Reason(StrEnum):
    """Why a column is not learned from."""

    IGNORED = "ignored"
    EMPTY = "empty"
    IDENTIFIER = "identifier"
    NEAR_IDENTIFIER = "near-identifier"


class LeftOut(NamedTuple):
    """A column that is not learned from, and why."""

    column: str
    reason: Reason


@dataclass(frozen=True)
class Decisions:
    """The role of each column.

    Names are the table's own, whatever their spelling in the options.
    """

    target: str
    task: str  # "classification" or "regression"
    kinds: Mapping[str, Kind]  # the columns to learn from, in the table's order
    left_out: tuple[LeftOut, ...]
    row_ids: str | None  # a column with a different value for every row, which a report may print
    weight: str | None
    priority: tuple[str, ...]  # those of `Options.priority` that are learned from
    rows: int
    unlabelled_rows: int = 0  # left out, and not among `rows`
    ordered: Mapping[str, Sequence[str]] = field(default_factory=dict)  # as `Options.ordered`


def target_name(names: Sequence[str], options: Options, source: str) -> str:
    """The column named as the target, or else the last that no option gives another job."""
    if options.target is not None:
        return find_name(options.target, names, source)
    busy = find_names((*options.ignore, *filter(None, [options.weight])), names, source)
    for name in reversed(names):
        if name not in busy:
            return name
    raise RuleTreeError(f"{source} has no column left to predict.")


def decide(
    names: Sequence[str],
    summary_of: Callable[[str], Summary],
    rows: int,
    options: Options,
    source: str,
    find_identifiers: bool = True,
) -> Decisions:
    """`rows` and the summaries count the rows that have a target. No ignored column is summed up."""
    target = target_name(names, options, source)
    weight = None if options.weight is None else find_name(options.weight, names, source)
    ignored, categorical, priority, kept = (
        find_names(listed, names, source)
        for listed in (options.ignore, options.categorical, options.priority, options.keep)
    )
    ordered = {find_name(name, names, source): levels for name, levels in (options.ordered or {}).items()}
    if target in ordered:
        raise RuleTreeError(f"{target!r} is the target, and ordered is for the columns to learn from.")
    categorical = (*categorical, *ordered)
    if target in (weight, *ignored):
        raise RuleTreeError(f"{target!r} is the target, so it cannot also be ignored or be the weight.")
    numeric = find_names(options.numeric, names, source)
    if both := [name for name in numeric if name in categorical]:
        raise RuleTreeError(
            f"{listing(both)} cannot be both numeric and categorical. Name it in one of them."
        )
    asked = options.task or ("regression" if target in numeric else None)
    task = _task(summary_of(target), rows, asked, target in categorical, source)

    reasons = {name: Reason.IGNORED for name in ignored if name != weight}
    candidates = [name for name in names if name not in (target, weight) and name not in reasons]
    kinds, row_ids = {}, None
    # The books take a few whole numbers as categories, except in boosting, whose stumps are thresholds.
    reads_codes = bool(options.textbook) and options.algorithm not in ("adaboost", "gbdt")
    for name in candidates:
        column = summary_of(name)
        wanted = name in (*categorical, *numeric, *kept) or not find_identifiers
        # A count is the only thing to learn from in y = f(x).
        identifies = identifier_kind(
            column, rows, name == names[0], task == "regression", len(candidates) > 1
        )
        if identifies is IdentifierKind.EVERY_ROW and row_ids is None and column.known == rows:
            row_ids = None if is_personal(column) else name
        if name not in categorical and column.stray and not (identifies and is_called_an_id(name)):
            raise RuleTreeError(f"{column.stray} Or name the column in --categorical or --ignore.")
        if column.content is Content.EMPTY:
            reasons[name] = Reason.EMPTY
        elif identifies and not wanted:
            reasons[name] = (
                Reason.NEAR_IDENTIFIER if identifies is IdentifierKind.MOST_ROWS else Reason.IDENTIFIER
            )
        else:
            kinds[name] = kind_of(column, name in categorical, reads_codes and name not in numeric, source)

    left_out = tuple(LeftOut(name, reasons[name]) for name in names if name in reasons)
    if not kinds:
        raise RuleTreeError(_nothing_to_learn_from(source, target, weight, left_out))
    priority = tuple(name for name in priority if name in kinds)
    return Decisions(target, task, kinds, left_out, row_ids, weight, priority, rows, ordered=ordered)


def _task(target: Summary, rows: int, asked: str | None, categorical: bool, source: str) -> str:
    about = f"The target {target.name!r} of {source}"
    if asked == "regression" and target.content is not Content.NUMBER:
        raise RuleTreeError(target.stray or f"{about} does not hold numbers, which a regression needs.")
    if asked or categorical or target.declared_categorical:
        return asked or "classification"
    if target.content is Content.NUMBER:
        most = min(MOST_WHOLE_CLASSES, max(_FEW_CLASSES, _NEARLY_ALL * rows))
        # A price of 1 to 5 is a band, but one of 100 to 450 is money, however few its values.
        if is_called_an_amount(target.name) and target.span[1] > MOST_WHOLE_CLASSES:
            most = _FEW_CLASSES
        return "classification" if target.whole and target.distinct <= most else "regression"
    fault = target.stray
    if target.content in (Content.DATE, Content.TIMESTAMP):
        fault = f"{about} holds dates. Name another with --target."
    elif not fault and target.distinct > max(MOST_WHOLE_CLASSES, rows / 2):
        fault = f"{about} has {target.distinct:,} values in {rows:,} rows. Name another with --target."
    if fault:
        raise RuleTreeError(f"{fault} To take its values as classes, name it in --categorical.")
    return "classification"


def kind_of(column: Summary, categorical: bool, textbook: bool, source: str) -> Kind:
    kind = Kind.TEXT if column.content is Content.EMPTY else Kind(column.content)
    if categorical or column.declared_categorical:
        kind = {Kind.NUMBER: Kind.CODE, Kind.BOOLEAN: Kind.BOOLEAN}.get(kind, Kind.TEXT)
    elif textbook and column.whole and column.distinct <= MOST_TEXTBOOK_CODES:
        kind = Kind.CODE
    if kind in (Kind.TEXT, Kind.CODE):
        what = f"Column {column.name!r} of {source} has {{}} categories"
        limits.require_at_most(
            limits.CATEGORIES, column.distinct, what, "Group them, or leave it out with --ignore."
        )
    return kind


def _nothing_to_learn_from(source: str, target: str, weight: str | None, left_out: Sequence[LeftOut]) -> str:
    if not left_out and weight is not None:
        return f"{source} has no column to learn from beside the target {target!r} and the weight {weight!r}."
    if not left_out:
        return (
            f"{source} has no column to learn from beside the target {target!r}. "
            "If its fields were not told apart, give --separator."
        )
    why = ", ".join(f"{listing([name])} ({reason})" for name, reason in left_out[:5])
    refusal, reasons = (
        f"{source} has no column left to learn from: {why}.",
        {each.reason for each in left_out},
    )
    if reasons & {Reason.IDENTIFIER, Reason.NEAR_IDENTIFIER}:
        return f"{refusal} To use an identifier, name it in --keep."
    return f"{refusal} Take a column out of --ignore." if Reason.IGNORED in reasons else refusal
