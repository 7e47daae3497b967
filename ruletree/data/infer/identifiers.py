"""Identifier detection: telling columns that name their rows from columns that describe them."""

import re
from enum import Enum, auto

from ruletree.data.cells.summary import Content, Summary
from ruletree.data.infer.column_names import (
    ABOUT_AN_ID,
    CONTACT,
    PERSON,
    PERSONAL,
    PLACEHOLDER,
    QUANTITY,
    ROW_LABEL,
    SURE_ID,
    is_called_an_id,
    words_of,
)

# With more values than this, most of them rare, a column is not a set of categories.
_MANY_VALUES = 20
# With more values than this, a column with a name such as "customer" lists people rather than kinds of them.
_FEW_KINDS = 10
_FEWEST_ROWS = 6
# In fewer rows, 1, 2, 3... may well be the values of a textbook's x1.
_FEWEST_NUMBERED_ROWS = 20
_MOST_ROWS_REMOVED = 0.2  # from a numbered table
_LARGEST_ANSWER = 99_999  # under a name such as "address" or "phone": years there, or minutes on it
_LEAST_SHARE_PERSONAL = 0.8
_YES_AND_NO = {"yes", "no", *"yn是否有无"}


_PERSONAL_VALUE = re.compile(
    r"[^@\s]+@[^@\s]+\.[a-z]{2,}"  # email
    r"|\d{3}-\d\d-\d{4}"  # US social security number
    r"|\+\d[\d ().-]{8,}\d|\(?\d{3}\)?[ .-]\d{3,4}[ .-]\d{4}|1[3-9]\d{9}"  # telephone
    r"|[1-9]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dx]"  # Chinese identity card
    r"|[3-6]\d{3}(?:[ -]?\d{4}){3}"  # payment card
    r"|[a-z]{2}\d\d(?: ?[a-z\d]{4})(?: ?\d{4}){2,6}[ \da-z]{0,5}"  # IBAN
    r"|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{32,}"  # UUID, hash
    r"|(?:\d{1,3}\.){3}\d{1,3}",  # IP address
    re.IGNORECASE,
)
UNNAMED = "unnamed_{}"


class IdentifierKind(Enum):
    """How nearly unique the values of an identifier are."""

    EVERY_ROW = auto()  # each row has its own value
    MOST_ROWS = auto()  # a few rows share each value, as a family shares a ticket
    REPEATED = auto()  # any number do, as a customer's orders share the customer


def is_personal(column: Summary) -> bool:
    """Whether an identifier's values point to people outside the table too, as row numbers do not."""
    return bool(PERSONAL.search(words_of(column.name))) or _has_personal_values(column)


def identifier_kind(
    column: Summary,
    rows: int,
    is_first: bool = False,
    is_regression: bool = False,
    may_count_rows: bool = False,
) -> IdentifierKind | None:
    """How a column identifies rows, if it does. `may_count_rows`: 1, 2, 3... can be an id under any name."""
    text = column.content is Content.TEXT
    if not text and not column.whole:
        return None
    words, called = words_of(column.name), is_called_an_id(column.name)
    is_plain = _has_personal_values(column)
    if not (text or called or is_plain):
        counts = may_count_rows and _is_row_number(column, words, rows, is_first, is_regression)
        return IdentifierKind.EVERY_ROW if counts else None
    distinct, known = column.distinct, column.known
    if distinct == known and (known > 1 if called else known > 2 and rows >= _FEWEST_ROWS):
        return IdentifierKind.EVERY_ROW
    if is_plain or _is_named_identifier(column, words):
        return IdentifierKind.REPEATED
    return IdentifierKind.MOST_ROWS if distinct > max(_MANY_VALUES, known * (0.5 if text else 0.9)) else None


def _has_personal_values(column: Summary) -> bool:
    if column.content is Content.TEXT:
        values = [text.strip() for text in column.examples]
    elif QUANTITY.search(words_of(column.name)):
        return False
    else:
        values = [f"{end:.0f}" for end in column.span]
    matches = sum(bool(_PERSONAL_VALUE.fullmatch(value[:100])) for value in values)
    return matches > 0 and matches >= _LEAST_SHARE_PERSONAL * len(values)


def _is_named_identifier(column: Summary, words: str) -> bool:
    """Whether its name makes it one, however often its values repeat."""
    text = column.content is Content.TEXT
    if ROW_LABEL.search(words):  # tables that were joined end to end, each with its own row numbers
        if text or not (words.startswith(("unnamed", "level")) or column.distinct > _FEW_KINDS):
            return False
        return words != "index" or column.span[0] in (0, 1)
    if PERSON.search(words):
        return column.distinct > _FEW_KINDS
    if not SURE_ID.search(words) or ABOUT_AN_ID.search(words):
        return False
    if not text:
        return column.span[1] > (_LARGEST_ANSWER if re.search(CONTACT, words) else 1)
    if column.distinct <= 2 and {each.strip().lower() for each in column.examples} <= _YES_AND_NO:
        return False
    are_answers = column.distinct <= _FEW_KINDS and not any(
        re.search(r"\d{3}|@", each) for each in column.examples
    )
    return not (are_answers and re.search(CONTACT, words))


def _is_row_number(column: Summary, words: str, rows: int, is_first: bool, is_regression: bool) -> bool:
    """Measurements can be all different, even sorted. Only a plain count from 0 or 1 is suspect."""
    # R calls a saved table's row names X.
    is_from_r = column.name == "X" and is_first and not is_regression and rows >= _FEWEST_NUMBERED_ROWS
    if is_from_r and column.counts_rows:
        return True
    is_placeholder = bool(PLACEHOLDER.search(words))
    # In a regression, a count with a name of its own is as often a dose or a step.
    if QUANTITY.search(words) or (is_regression and not is_placeholder):
        return False
    if rows < _FEWEST_NUMBERED_ROWS:
        return is_first and not is_placeholder and column.counts_rows
    lowest, highest = column.span
    if not is_placeholder:
        return (is_first or highest >= rows - 1) and column.counts_rows
    if is_first and column.counts_rows:
        return True
    # The rows may have been shuffled or thinned out since they were numbered.
    is_dense = 0 <= lowest <= highest * _MOST_ROWS_REMOVED / 4 and rows - 1 <= highest <= rows / (
        1 - _MOST_ROWS_REMOVED
    )
    return is_dense and (is_first or not is_regression) and column.distinct == rows
