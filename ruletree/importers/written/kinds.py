"""Type inference for a column of written rules, from the text's notes, the table and the constants."""

from collections.abc import Callable, Sequence

from ruletree.data.cells.summary import Content
from ruletree.data.parse import grammar
from ruletree.importers.written.constants import boolean_of, code_of, seconds_of, whole_of
from ruletree.importers.written.syntax import ColumnNotes, ColumnTest, Constant, ConstantForm
from ruletree.rule_words import is_plain_number
from ruletree.schema import Kind

BY_SIZE = ("<", "<=", ">", ">=")
DATED = (Kind.DATE, Kind.TIMESTAMP)


def column_kind(
    tests: Sequence[ColumnTest], constants: list[Constant], notes: ColumnNotes, content: Content, is_sql: bool
) -> Kind:
    signs = {test.sign for test in tests}
    by_size, is_listed = not signs.isdisjoint(BY_SIZE), notes.has_other or notes.categories is not None
    constants = [*constants, *(notes.categories or ()), *([notes.fill] if notes.fill else [])]

    def all_are(read: Callable[[str], float | None]) -> bool:
        return bool(constants) and all(read(each.text) is not None for each in constants)

    def dated(kind: Kind) -> Kind:
        timed = any((seconds_of(each.text) or 0) % grammar.SECONDS_PER_DAY for each in constants)
        return Kind.TIMESTAMP if timed else kind

    if notes.kind is not None:
        return dated(notes.kind) if notes.kind in DATED else notes.kind
    is_bare = all(each.form is ConstantForm.BARE for each in constants)
    are_codes = is_bare and all_are(code_of)
    if is_listed:
        listed = notes.categories or constants
        are_codes = all(each.form is ConstantForm.BARE and is_plain_number(each.text) for each in listed)
        return Kind.CODE if listed and are_codes else Kind.TEXT
    if content in (Content.DATE, Content.TIMESTAMP):
        return dated(Kind(content))
    if content is Content.BOOLEAN and not by_size:
        return Kind.BOOLEAN
    if by_size:
        if not any(seconds_of(each.text) is not None for each in constants):
            return Kind.NUMBER
        # If the column has times of day, only < and >= treat a whole day alike.
        has_times = any(":" in each.text for each in constants)
        return Kind.TIMESTAMP if has_times or (is_sql and signs - {"<", ">=", "missing"}) else Kind.DATE
    if content is Content.TEXT:
        return Kind.TEXT
    if content is Content.NUMBER and (is_bare or not all_are(code_of)):
        is_coded = are_codes and "true" not in signs and not notes.is_printed
        return Kind.CODE if is_coded and all_are(whole_of) else Kind.NUMBER
    if "true" in signs or (is_bare and all_are(lambda text: grammar.BOOLEAN_WORDS.get(text.lower()))):
        return Kind.BOOLEAN if all_are(boolean_of) or not constants else Kind.NUMBER
    if is_bare and all_are(seconds_of):
        return Kind.TIMESTAMP if is_sql or any(":" in each.text for each in constants) else Kind.DATE
    if notes.is_printed:  # the notes would have listed its categories
        return Kind.NUMBER
    if are_codes and all_are(whole_of):
        return Kind.CODE
    return Kind.NUMBER if is_bare and all_are(code_of) else Kind.TEXT
