"""Parsing rules as text, typed or printed."""

import re
import unicodedata
from typing import Any

from lark import Token, Transformer, UnexpectedInput, v_args

from ruletree import limits
from ruletree.conditions import MIRRORED_SIGNS
from ruletree.importers.written.constants import number_of, seconds_of
from ruletree.importers.written.grammar import parser
from ruletree.importers.written.syntax import (
    MAKE_IT_A_COLUMN,
    ColumnTest,
    Constant,
    ConstantForm,
    Formula,
    LineError,
    Negation,
    WrittenRule,
    as_range,
    both,
    either,
    mistyped_keyword,
    tests_in,
)
from ruletree.rule_words import QUOTED, unquoted

_IS_QUOTED = re.compile(QUOTED)
_THOUSANDS = re.compile(r"\d,\d")
_SPELLED = {
    "大于": ">",
    "小于": "<",
    **dict.fromkeys(("≤", "≦", "不大于", "小于等于", "小于或等于"), "<="),
    **dict.fromkeys(("≥", "≧", "不小于", "大于等于", "大于或等于"), ">="),
}
_DENIES = re.compile(r"(?i)not|[!！≠∉不未]|<>|＜＞")
_KEYWORDS = ("if", "then", "and", "or", "otherwise", "between", "missing", "not", "in", "is")
_EXPECTED = {
    "IF": "a rule that begins with 'if' or 'otherwise'",
    "_THEN": "'and', 'or' or 'then'",
    "_CLOSE": "a closing bracket",
    "_CLOSE_LIST": "a comma or a closing bracket",
    "EQUALITY": "a sign such as = or <, 'in', 'between' or 'is missing'",
    "NAME": "a column",
    "_OPEN_LIST": "a list in brackets",
    "_TO": "'and'",
}


def _text(token: str) -> str:
    return unquoted(token) if _IS_QUOTED.fullmatch(token) else str(token)


def _constant(token: Token) -> Constant:
    form = ConstantForm.QUOTED if _IS_QUOTED.fullmatch(token) else ConstantForm.BARE
    return Constant(_text(token), form, token.line or 1)


def _sign(token: Token) -> str:
    return _SPELLED.get(token) or unicodedata.normalize("NFKC", token)


def _test(name: Token, sign: str, *constants: Token) -> ColumnTest:
    if not _text(name):
        raise LineError(name.line or 1, "a column's name is empty.")
    return ColumnTest(_text(name), name.line or 1, sign, [_constant(each) for each in constants])


def _unless_denied(word: Token, formula: Formula) -> Formula:
    return Negation(formula) if _DENIES.search(word) else formula


def _is_bound(token: Token) -> bool:
    return number_of(_text(token)) is not None or seconds_of(_text(token)) is not None


@v_args(inline=True)
class _Phrases(Transformer[Token, Any]):
    """A method for each phrase of the grammar."""

    def rules(self, *statements: Any) -> list[Any]:
        return list(statements)

    lists = aliases = rules

    def statement(
        self, label: Token | None, start: Token, formula: Formula, target: Token | None, answer: Token
    ) -> tuple[WrittenRule, str | None]:
        """The rule, and the name that it gives its answer."""
        constant = _constant(answer)
        if answer == "NULL":
            constant = constant._replace(form=ConstantForm.NULL)
        name, target_name = (None if each is None else _text(each[:-1].strip()) for each in (label, target))
        return WrittenRule(formula, constant, start.line or 1, name or None), target_name

    def default(self, label: Token | None, start: Token, target: Token | None, answer: Token) -> Any:
        return self.statement(label, start, True, target, answer)

    def disjunction(self, *parts: Formula) -> Formula:
        return either(*parts)

    def conjunction(self, *parts: Formula) -> Formula:
        return both(*parts)

    def negation(self, part: Formula) -> Formula:
        return Negation(part)

    def or_missing(self, test: Formula) -> Formula:
        first = next(tests_in([test]))
        return either(test, ColumnTest(first.column, first.line, "missing"))

    def comparison(self, left: Token, sign: Token, right: Token) -> Formula:
        if _is_bound(left) and not _is_bound(right):
            return _test(right, MIRRORED_SIGNS[_sign(sign)], left)
        return _test(left, _sign(sign), right)

    def range(self, low: Token, first: Token, name: Token, second: Token, high: Token) -> Formula:
        if not _is_bound(low):
            raise _misplaced(str(name), name.line or 1, "'and' between two conditions")
        return as_range(_test(name, MIRRORED_SIGNS[_sign(first)], low), _test(name, _sign(second), high))

    def equality(self, name: Token, sign: Token, value: Token) -> Formula:
        if sign == "=" and value[0] in "<>" and value.start_pos == sign.end_pos:
            raise LineError(
                sign.line or 1,
                f"'={value[0]}' is not understood here. Did you mean '{value[0]}='? "
                "If the sign is part of a category, put that in quotes.",
            )
        return _unless_denied(sign, _test(name, "in", value))

    def membership(self, name: Token, word: Token, *values: Token) -> Formula:
        return _unless_denied(word, _test(name, "in", *values))

    def between(self, name: Token, word: Token, low: Token, high: Token) -> Formula:
        high = high.update(value=high.removesuffix("之间").strip())
        return _unless_denied(word, as_range(_test(name, ">=", low), _test(name, "<=", high)))

    def missing(self, name: Token, word: Token) -> Formula:
        return _unless_denied(word, _test(name, "missing"))

    def names(self, *names: Token) -> list[str]:
        return [_text(each) for each in names]

    def alias(self, name: Token, spelling: Token, sign: Token, value: Token) -> tuple[str, str, str]:
        return _text(name), _text(spelling), _text(value)

    def pairs(self, *tokens: Token) -> list[tuple[str, Constant]]:
        return list(zip(map(_text, tokens[::3]), map(_constant, tokens[2::3]), strict=True))

    def listing(self, name: Token, *values: Token) -> tuple[str, list[Constant]]:
        return _text(name), [_constant(each) for each in values]


_PHRASES = _Phrases()


def parse(text: str, start: str = "rules", first_line: int = 1) -> Any:
    """What `_Phrases` makes of the phrase `start`."""
    text = "\n" * (first_line - 1) + text
    parsing, depth = parser(_PHRASES).parse_interactive(text, start), 0
    last = None
    try:
        for last in parsing.iter_parse():
            depth += (last.type == "_OPEN") - (last.type == "_CLOSE")
            if last.type == "_THEN" and _THOUSANDS.match(text, (last.start_pos or 1) - 1):
                raise LineError(last.line or 1, "write numbers without commas, as 1000 or 0.5.")
            if depth > limits.RULE_NESTING:
                fault = f"brackets are nested more than {limits.RULE_NESTING} deep. Split the rule."
                raise LineError(last.line or 1, fault)
        return parsing.feed_eof(last)
    except UnexpectedInput as error:
        raise _explained(error, text, last, set(parsing.choices())) from None


def _explained(error: UnexpectedInput, text: str, last: Token | None, choices: set[str]) -> LineError:
    expected = next((phrase for name, phrase in _EXPECTED.items() if name in choices), "a value")
    if getattr(getattr(error, "token", None), "type", None) == "$END":
        return _misplaced(str(last or ""), max(error.line, 1), expected, found="the end of the text")
    start = error.pos_in_stream or 0
    word = text[start : start + 60].split()[0]
    if word in ("+", "-", "*", "/"):
        return LineError(
            error.line, f"a rule cannot hold arithmetic, as with {word!r} here. {MAKE_IT_A_COLUMN}"
        )
    # A mistyped keyword is read as part of the name or value before it.
    before = str(last) if last is not None and last.type in ("NAME", "BOUND", "VALUE") else ""
    if last is not None and last.type == "NAME" and "is" in before.lower().split()[1:-1]:
        return LineError(last.line or 1, f"in {before!r}, write = for 'is', and != for 'is not'.")
    if last is not None and last.line != error.line and "IF" not in choices:
        return _misplaced(before, last.line or 1, expected, found="the end of the line")
    return _misplaced(
        f"{before * ('IF' not in choices or last is None or last.line == error.line)} {word}",
        error.line,
        expected,
        repr(word),
    )


def _misplaced(words: str, line: int, expected: str, found: str | None = None) -> LineError:
    for word in reversed(words.split()):
        if keyword := mistyped_keyword(word, _KEYWORDS):
            return LineError(line, f"{word!r} is not understood here. Did you mean {keyword!r}?")
    return LineError(
        line,
        f"expected {expected}, and found {found or repr(words)}. "
        "A name or a value that holds a keyword or punctuation goes in quotes.",
    )
