"""Expressions that read a table's column as the model reads a cell (see `data.parse.grammar`).

Nothing is known of the column's type, so each expression is valid for text and for the native types alike.
A missing value becomes NULL. Text that the model would refuse stops the query.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import count
from typing import ClassVar

from ruletree.data.parse import grammar
from ruletree.data.parse.categories import DISPUTED_CAPITALS, CategoryLookup, category_lookup
from ruletree.schema import Column, Kind
from ruletree.sql import local_spellings
from ruletree.sql.quoting import Case, Quoting, Type
from ruletree.sql.singles import highest_single, printed_digits

# Loaders turn these into a boolean column unasked.
_TRUTH_WORDS = (("no", "yes"), ("n", "y"), ("f", "t"), ("off", "on"), ("false", "true"))
# The capitals whose lower case is the same in every version of Unicode, and wherever they stand in a word.
_STABLE_CAPITALS = re.compile("(?![İΣ])[A-ZÀ-ſΆ-ΫЀ-ЯḀ-Ỹ]")
_MOST_UNGUARDED_ALIASES = 8
_MOST_CUTS_OF_A_FLAG = 4
# For a regular expression with no backslash, which engines escape differently.
NUMBER_PATTERN = "^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?$"
ZONE_PATTERN = "[T ][0-9:.]+(Z|[+-][0-9:]+)$"
ISO_TIME_PATTERN = "^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}([T ][0-9:.]+(Z|[+-]..:..)?)?$"  # inside a format


class CellReader(Quoting):
    """The part of a dialect that parses cells.

    `cell` is always a column reference. In each format, `{0}` stands for the operand.
    """

    # Tests of a column's type, where the engine has one. They only need to tell what the names say.
    holds_text: ClassVar[str]
    holds_native_number: ClassVar[str | None] = None
    holds_float: ClassVar[str | None] = None  # needed only if a whole float's text ends in ".0"
    holds_boolean: ClassVar[str | None] = None

    casts_booleans: ClassVar[bool] = True  # to floats
    # A client gets a 32-bit float as a decimal, if this many digits spell it.
    single_digits: ClassVar[int] = 0

    number_note: ClassVar[str] = ""  # for the reader of a query, where `number` needs explaining
    exact_text: ClassVar[str] = "{0}"  # compared byte by byte
    has_unicode_lower: ClassVar[bool] = False  # if not known to, letters are folded one by one
    has_ascii_lower: ClassVar[bool] = False  # but for A to Z, which LOWER is known to fold alone
    has_match: ClassVar[str] = "REGEXP_LIKE({0}, {1})"  # of a regular expression, anywhere in the text
    strict_time: ClassVar[str] = "CAST({0} AS TIMESTAMP)"  # of ISO 8601 with no zone; else NULL or error
    number_or_null: ClassVar[str] = "TRY_CAST({0} AS DOUBLE)"  # of text
    or_else: ClassVar[str] = "COALESCE({0}, {1})"  # the second must not be worked out unless it is needed
    without_nan: ClassVar[str] = "{0}"
    is_iso_time: ClassVar[str] = "{0} LIKE '____-__-__%'"
    utc_time: ClassVar[str] = "CAST({0} AS TIMESTAMP)"  # of ISO 8601 text
    whole_seconds: ClassVar[str] = "DATE_TRUNC('second', {0})"
    whole_days: ClassVar[str] = "CAST({0} AS DATE)"
    missing_words: ClassVar[tuple[str, ...]] = (*grammar.MISSING_MARKERS, *grammar.MISSING_WORDS)

    def read(self, column: Column, cell: str, cuts: Collection[float] = ()) -> str:
        """The value, of type `TYPE_OF_KIND[column.kind]`. `cuts` are the thresholds that it will meet.

        A category that the column does not list is left as it is. So is blank text, unless the column
        `has_other`: there, only a missing value is NULL.
        """
        if column.has_other:
            return self._any_category(column, cell)
        if column.kind is Kind.NUMBER:
            return self._unless_marked(column, cell, self._spelt_number(column, cell, cuts))
        if column.kind is Kind.TEXT:
            return self.category_key(column, self.category(cell, column.categories))
        if column.kind is Kind.CODE:
            return self.code(cell)
        if column.kind is Kind.BOOLEAN:
            return self.boolean(cell)
        return self._unless_marked(column, cell, self._spelt_moment(column, cell))

    def read_trusting(self, column: Column, cell: str) -> str:
        """As `read`, for a table whose columns have the right types, and NULL for every missing value."""
        if column.kind is Kind.TEXT:
            return self.category_key(column, self.category(cell))
        return self.unless_marked_value(column, cell) if column.is_ordered else cell

    def _unless_marked(self, column: Column, cell: str, value: str) -> str:
        """`value`, or NULL for one of an ordered column's own missing markers."""
        words = list(map(self.string, grammar.split_markers(column.missing_markers, column.kind)[0]))
        value = self.unless_marked_value(column, value)
        if not words:
            return value
        return Case((self.among(self.exact_text.format(self.trimmed(cell)), words, negated=True), value))

    def unless_marked_value(self, column: Column, value: str) -> str:
        for marked in grammar.split_markers(column.missing_markers, column.kind)[1]:
            value = f"NULLIF({value}, {self.value(column, marked)})"
        return value

    def _spelt_number(self, column: Column, cell: str, cuts: Collection[float]) -> str:
        if not local_spellings.is_local_number(column):
            return self.number(cell, cuts)
        text, padded = self.trimmed(cell), self.concatenated(["' '", self.trimmed(cell), "' '"])
        is_misspelt = self.contains_any(padded, local_spellings.misplaced_separators(column))
        return Case(
            (f"NOT ({self.holds_text.format(cell)})", self.number(cell, cuts)),
            (is_misspelt, self.stop(cell, "number", Type.DOUBLE)),
            otherwise=self.number(local_spellings.plain_number(self, column, text), cuts),
        )

    def contains_any(self, text: str, globs: Sequence[str]) -> str:
        """Whether part of `text` fits one of these patterns, made of `[sets]` and `*`."""
        return self.has_match.format(text, self.string("|".join(globs).replace("*", ".*")))

    def _spelt_moment(self, column: Column, cell: str) -> str:
        truncated = self.whole_days if column.kind is Kind.DATE else self.whole_seconds
        layouts = local_spellings.iso_times(self, column, self.trimmed(cell))
        if not layouts:
            return self.moment(cell, truncated)
        # Worded apart from the other stop: ClickHouse works out a repeated expression for every row.
        stop = self.stop(cell, "valid date", Type.TIMESTAMP)
        time = self.or_else.format(self.strict_time.format(Case(*layouts)), stop)
        is_local = f"{self.holds_text.format(cell)} AND ({' OR '.join(test for test, _ in layouts)})"
        return Case((is_local, truncated.format(time)), otherwise=self.moment(cell, truncated))

    def category_key(self, column: Column, text: str) -> str:
        """What `value` gives for the category that `text` spells."""
        lookup = category_lookup(column)
        key = self.lower_case(text, lookup) if lookup.capitals else text
        aliases = [
            (self.string(spelling), self.value(column, code))
            for spelling, code in lookup.codes.items()
            if spelling != lookup.key(column.categories[code])
        ]
        if len(aliases) > _MOST_UNGUARDED_ALIASES:
            is_alias = self.among(key, [spelling for spelling, _ in aliases])
            return Case((is_alias, Case(*aliases, of=key)), otherwise=key)
        return Case(*aliases, of=key, otherwise=key) if aliases else key

    def lower_case(self, text: str, lookup: CategoryLookup) -> str:
        """Text that equals one of the lookup's keys exactly where `lookup.key` of it does."""
        capitals = {chr(code): letter for code, letter in lookup.capitals.items()}
        if self.has_ascii_lower:
            lower = f"LOWER({text})"
            return self.translated(lower, others) if (others := beyond_ascii(lookup)) else lower
        if not self.has_unicode_lower:
            return self.translated(text, capitals)
        changes = {each: letter for each, letter in capitals.items() if not _STABLE_CAPITALS.match(each)}
        taken = set("".join([*lookup.codes, *lookup.markers]))
        unused = next(
            each
            for each in map(chr, count(ord("#")))
            if each not in taken and not each.isalpha() and each != "?"
        )
        # LOWER would turn these into ASCII letters, which the model does not.
        hidden = {each: unused for each, letter in DISPUTED_CAPITALS.items() if letter in taken}
        return f"LOWER({self.replaced(text, hidden | changes)})"

    def translated(self, text: str, letters: Mapping[str, str]) -> str:
        return f"TRANSLATE({text}, {self.string(''.join(letters))}, {self.string(''.join(letters.values()))})"

    def _any_category(self, column: Column, cell: str) -> str:
        if column.kind is Kind.TEXT:
            text = self.category_key(column, self.category(cell, column.listed_categories))
            return Case((self.among(text, self.blanks(column), negated=True), text))
        written = self.number_or_null.format(self.trimmed(cell))
        unlisted = self.double(column.unlisted_code)  # stands for text that is no number
        return Case(*self._native_branch(cell), (self.is_filled(cell), f"COALESCE({written}, {unlisted})"))

    def blanks(self, column: Column) -> list[str]:
        """The literals that are missing values among the keys of a column of text."""
        words = [word for word in self.missing_words if word in grammar.MISSING_MARKERS]
        return list(map(self.string, [*words, *sorted(category_lookup(column).markers)]))

    def text(self, cell: str) -> str:
        return self.cast(cell, Type.TEXT)

    def trimmed(self, cell: str) -> str:
        return f"TRIM({self.text(cell)})"

    def is_filled(self, cell: str) -> str:
        """Whether a cell of a non-text column is not missing."""
        return self.among(f"LOWER({self.trimmed(cell)})", list(map(self.string, self.missing_words)), True)

    def native_number(self, cell: str) -> str:
        return self.without_nan.format(self.cast(cell, Type.DOUBLE))

    def written_number(self, cell: str, cuts: Collection[float]) -> list[tuple[str, str]]:
        """The branches for a cell that `holds_native_number` does not vouch for."""
        source = self.trimmed(cell) if self.holds_native_number else cell
        return [(self.is_filled(cell), self.cast(source, Type.DOUBLE))]

    def number(self, cell: str, cuts: Collection[float] = ()) -> str:
        if self.casts_booleans or not cuts or not self._may_be_boolean(cuts):
            return Case(*self.number_branches(cell, cuts))
        text = self.text(cell)
        truths = zip(("'0'", "'1'", "'false'", "'true'"), "0101", strict=True)
        return Case(*truths, otherwise=Case((self.is_filled(cell), self.cast(text, Type.DOUBLE))), of=text)

    def number_branches(self, cell: str, cuts: Collection[float]) -> list[tuple[str, str]]:
        return [*self._native_branch(cell), *self.written_number(cell, cuts)]

    def _may_be_boolean(self, cuts: Collection[float]) -> bool:
        """Whether the thresholds suit a column of 0 and 1. Each library puts its own between them."""
        needs_exact_singles = printed_digits(self.single_digits, cuts) == 0 and any(
            highest_single(cut, self.single_digits) != highest_single(cut, 0) for cut in cuts
        )
        return (
            len(cuts) <= _MOST_CUTS_OF_A_FLAG
            and all(-1 < cut <= 1 for cut in cuts)
            and not needs_exact_singles
        )

    def code(self, cell: str) -> str:
        """A number that names a category. Other text is an unknown category, and no error."""
        written = self.number_or_null.format(self.trimmed(cell))
        return Case(*native, otherwise=written) if (native := self._native_branch(cell)) else written

    def _native_branch(self, cell: str) -> list[tuple[str, str]]:
        test = self.holds_native_number
        return [(test.format(cell), self.native_number(cell))] if test else []

    def boolean(self, cell: str) -> str:
        false, true = self.booleans
        words = [(self.string(word), self.booleans[int(bit)]) for word, bit in grammar.BOOLEAN_WORDS.items()]
        digits = Case(("0", false), ("1", true), of=self.number_or_null.format(self.trimmed(cell)))
        return Case(*words, otherwise=digits, of=f"LOWER({self.trimmed(cell)})")

    def category(self, cell: str, categories: Collection[str] = ()) -> str:
        """Trimmed text. A loader may have stored "yes" as a boolean or "7" as 7.0, which is undone."""
        text = self.trimmed(cell)
        branches: list[tuple[str, str]] = []
        if self.holds_boolean and (spelled := truth_spellings(categories)):
            words = [(self.string(word), self.string(category)) for word, category in spelled.items()]
            branches.append((self.holds_boolean.format(cell), Case(*words, of=text)))
        if self.holds_float and any(category.lstrip("-").isdigit() for category in categories):
            is_whole = f"{self.holds_float.format(cell)} AND {text} LIKE '%.0'"
            branches.append((is_whole, f"SUBSTR({text}, 1, LENGTH({text}) - 2)"))
        return self.exact_text.format(Case(*branches, otherwise=text) if branches else text)

    def moment(self, cell: str, truncated: str) -> str:
        """Engines would guess at 01/02/2024, and not always as the model does. So only ISO 8601 passes."""
        text = self.moment_text(cell)
        return Case(
            (self.is_iso_time.format(text), truncated.format(self.utc_time.format(text))),
            (self.is_filled(cell), truncated.format(self.stop(cell, "date", Type.TIMESTAMP))),
        )

    def moment_text(self, cell: str) -> str:
        return self.trimmed(cell)

    def stop(self, cell: str, expected: str, type: Type) -> str:
        """An expression that raises an error which shows the cell."""
        return self.cast(f"'not a {expected}: '{self.joiner}{self.text(cell)}", type)


def beyond_ascii(lookup: CategoryLookup) -> dict[str, str]:
    """The capitals that are left to fold after a LOWER that knows only A to Z."""
    return {chr(code): letter for code, letter in lookup.capitals.items() if not chr(code).isascii()}


def truth_spellings(categories: Collection[str]) -> Mapping[str, str]:
    """The category that "true" and "false" each stand for, if `categories` are such as yes and no."""
    spelled = {category.lower(): category for category in categories}
    for pair in _TRUTH_WORDS:
        if len(spelled) == len(categories) and spelled.keys() <= set(pair):
            return {
                truth: spelled[word]
                for truth, word in zip(("false", "true"), pair, strict=True)
                if word in spelled
            }
    return {}
