"""The entropy, Gini value and error rate of bare class counts, and of a split that is given by its counts."""

import re
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from ruletree.document import Document, Heading, Inline, Joined, TableBlock
from ruletree.errors import RuleTreeError
from ruletree.reports.derivation import exact
from ruletree.reports.derivation.exact import Counts, Value
from ruletree.reports.derivation.notation import (
    ERROR,
    ERROR_OF_SHARES,
    SPLIT_ERROR,
    RowSet,
    bracketed,
    over,
    series,
    tex,
)
from ruletree.reports.derivation.split import ExactSplit
from ruletree.reports.derivation.writer import Writer, tell

_MOST_COUNTS = 50
_NUMBER = re.compile(r"[0-9]{1,15}(\.[0-9]{0,17})?|\.[0-9]{1,17}|[0-9]{1,15}/[1-9][0-9]{0,14}")
_EXAMPLES = "such as 6 4 or, for the branches of a split, 6,2 3,3"


def read_counts(given: Sequence[Any]) -> tuple[Counts, ...]:
    """One set's class counts, or each branch's. A count may also be a share, such as 0.25 or 9/14."""
    groups = [_pieces(each) for each in given]
    if all(len(group) == 1 for group in groups):
        groups = [[count for group in groups for count in group]]
    for text in (text for group in groups for text in group):
        if not _NUMBER.fullmatch(text):
            raise RuleTreeError(f"{text!r} is not a count. Give numbers from 0 up, {_EXAMPLES}.")
    if len(set(map(len, groups))) > 1 or len(groups[0]) < 2:
        raise RuleTreeError(f"Give a count for each of two or more classes, {_EXAMPLES}.")
    if max(len(groups), len(groups[0])) > _MOST_COUNTS:
        raise RuleTreeError(f"Give at most {_MOST_COUNTS} classes and branches. For a table, use derive.")
    counts = tuple(tuple(map(_count, group)) for group in groups)
    if not all(map(any, counts)):
        raise RuleTreeError("A set with no rows has no entropy. Leave out a branch whose counts are all 0.")
    return counts


def _pieces(given: Any) -> list[str]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [str(each) for each in given]
    return re.split(r"\s*[,，:：、]\s*|\s+", str(given).strip(" []()"))


def _count(text: str) -> Fraction:
    return Fraction(text) if len(text) < 15 or "." not in text else exact.fraction(float(text))


def _split(groups: Sequence[Counts], base: str) -> ExactSplit:
    return ExactSplit(tuple(groups), (Fraction(),) * len(groups[0]), base)


def _impurities(counts: Counts, base: str) -> dict[str, Value]:
    return {
        "entropy": exact.entropy((counts,), base),
        "gini": exact.gini(counts),
        "error": exact.error_rate(counts),
    }


def counts_record(groups: Sequence[Counts], base: str) -> dict[str, Any]:
    def plain(values: dict[str, Value]) -> dict[str, Any]:
        return {name: float(exact.decimal(value)) for name, value in values.items()}

    def of_set(counts: Counts) -> dict[str, Any]:
        return {"counts": [*map(float, counts)], **plain(_impurities(counts, base))}

    split = _split(groups, base)
    if len(groups) == 1:
        return of_set(split.known)
    return {**of_set(split.known), "branches": [*map(of_set, groups)], "split": plain(split.measures())}


def counts_document(writer: Writer, groups: Sequence[Counts]) -> Document:
    split, whole = _split(groups, writer.style.base), RowSet()
    sets = {whole: split.known}
    if len(groups) > 1:
        sets |= {whole.branch(str(number)): counts for number, counts in enumerate(groups, 1)}
    table = []
    for rows, counts in sets.items():
        listed = Joined([*map(writer.weight_text, counts)], " : ")
        writer.write("counts.set", rows=writer.notation.rows(rows), counts=listed)
        _work_set(writer, rows, counts)
        values = _impurities(counts, split.base).values()
        table.append([writer.notation.rows(rows), listed, *map(writer.cell, values)])
    header: list[Inline] = [tell("counts.name"), tell("column.classes")]
    header += [tell(f"quantity.{key}") for key in ("entropy", "gini", "error_rate")]
    writer.add(TableBlock(header, table, "llrrr"))
    if len(groups) > 1:
        writer.add(Heading(tell("counts.split")))
        _work_split(writer, split)
    return Document(tell("counts.title"), writer.blocks, book=writer.style.notation)


def _work_set(writer: Writer, rows: RowSet, counts: Counts) -> None:
    notation = writer.notation
    workings = (
        (notation.entropy, notation.entropy_sum, writer.entropy_terms(counts)),
        (notation.gini, notation.gini_sum, writer.gini_terms(counts)),
        (ERROR, ERROR_OF_SHARES, writer.error_terms(counts)),
    )
    for (symbol, formula, working), value in zip(
        workings, _impurities(counts, writer.style.base).values(), strict=True
    ):
        general = None if rows.branches else writer.symbol(formula, rows)
        writer.equation(writer.symbol(symbol, rows), general, [working], value)
    if not all(counts):
        writer.write_once("zero_log", convention=tex(f"0 {writer.log} 0 = 0"))


def _work_split(writer: Writer, split: ExactSplit) -> None:
    notation, whole, shares = writer.notation, RowSet(), writer.shares(split.sizes)
    branches = [_impurities(counts, split.base) for counts in split.branches]

    def symbol(template: str) -> Any:
        return writer.symbol(template, whole, notation.attribute)

    def mean(key: str) -> Any:
        return series(
            [
                tex(share, rf" \times {writer.number(each[key])}")
                for share, each in zip(shares, branches, strict=True)
            ]
        )

    def by_hand(key: str) -> Fraction:
        return exact.weighted_mean((writer.as_shown(each[key]) for each in branches), split.sizes)

    before, info = exact.entropy((split.known,), split.base), split.split_info(with_missing=False)
    formula = tex(symbol(notation.entropy), " - ", writer.weighted_sum(whole, notation.entropy))
    working = tex(writer.number(before), " - ", bracketed(mean("entropy")))
    writer.equation(
        symbol(notation.gain), formula, [working], split.gain, [writer.as_shown(before) - by_hand("entropy")]
    )
    writer.equation(symbol(notation.split_info), None, [writer.entropy_terms(split.sizes)], info)
    rounded = [writer.as_shown(split.gain) / writer.as_shown(info)] if writer.as_shown(info) else []
    ratio = over(writer.number(split.gain), writer.number(info))
    writer.equation(
        symbol(notation.gain_ratio),
        over(symbol(notation.gain), symbol(notation.split_info)),
        [ratio],
        split.gain / info,
        rounded,
    )
    for key, left, each, value in (
        ("gini", notation.gini_index, notation.gini, split.gini_index),
        ("error", SPLIT_ERROR, ERROR, split.error_rate),
    ):
        writer.equation(symbol(left), writer.weighted_sum(whole, each), [mean(key)], value, [by_hand(key)])
