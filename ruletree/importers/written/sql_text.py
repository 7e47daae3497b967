"""SQL text to sqlglot's syntax tree, within limits, and the way back to its lines."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import sqlglot
from sqlglot import exp
from sqlglot.tokens import Token, TokenType

from ruletree import limits
from ruletree.errors import RuleTreeError
from ruletree.importers.written.syntax import LineError, mistyped_keyword
from ruletree.sql.dialect import Dialect, get_dialect
from ruletree.sql.dialects import DIALECTS

OUR_HEADING = "-- Written by ruletree"

_NOT_CODE = re.compile(r"'(?:[^']|'')*+'|\"[^\"]*+\"|--[^\n]*+|/\*.*?(?:\*/|\Z)", re.S)
_NAME = re.compile(r"(?!(?i:and|or|when|then|else)\b)\w[^<>=']{0,59}")  # and not code that was switched off
_OPENING = (TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE)
_CLOSING = (TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END)
_KEYWORDS = ("CASE", "WHEN", "THEN", "ELSE", "END", "AND", "OR", "NOT", "BETWEEN", "NULL", "SELECT", "FROM")
_FRAMES_PER_LEVEL = 40
# sqlglot tries some things both as a type and as a function, so nesting them takes exponential time.
_MOST_BACKTRACKING = 8


def dialect_of(text: str, named: str | None) -> Dialect:
    """The one named, the one that our export states, or one in which the text's quotes are valid."""
    if named is not None:
        return get_dialect(named)
    if OUR_HEADING in text:
        for dialect in map(get_dialect, DIALECTS):
            if f" For {dialect.title}.\n" in text:
                return dialect
    code = _NOT_CODE.sub(lambda found: found[0][0], text)
    if "`" in code:
        if '"' in code or "\\" in text:
            raise RuleTreeError(
                "Engines that quote names with ` differ on double quotes and backslashes, and this SQL has "
                "them. Name its engine with --dialect."
            )
        return get_dialect("sqlite")
    return get_dialect("tsql" if re.search(r"(?i)(?<!array)\[|\bisnull\s*\(", code) else "postgres")


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """sqlglot parses by recursive descent, with some twenty calls for each level."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(before + _FRAMES_PER_LEVEL * limits.RULE_NESTING)
    try:
        yield
    except RecursionError:
        raise RuleTreeError("The SQL is nested too deeply to be read. Flatten it.") from None
    finally:
        sys.setrecursionlimit(before)


def parse_statement(text: str, dialect: Dialect) -> exp.Expr:
    engine = sqlglot.Dialect.get_or_raise(dialect.name)
    tokenizer = engine.tokenizer()
    if OUR_HEADING in text:  # sqlglot does not know these in a JSON_TABLE
        text = re.sub(r" CHARACTER SET utf8mb4 COLLATE \w+(?= PATH)", "", text)
    try:
        tokens = tokenizer.tokenize(text)
    except sqlglot.TokenError:
        line = tokenizer.tokens[-1].line if tokenizer.tokens else 1
        raise LineError(line, "from here on, a quote or a comment is never closed.") from None
    if tokens and tokens[-1].token_type is TokenType.COMMA:  # one column, copied out of a query
        tokens.pop()
    _require_shallow(tokens, engine)
    try:
        statements = [each for each in engine.parser().parse(tokens, text) if each is not None]
    except sqlglot.ParseError as error:
        raise _syntax_error(error, tokens, dialect) from None
    except (AttributeError, LookupError, TypeError, ValueError, AssertionError):  # some faults crash sqlglot
        raise RuleTreeError(f"This is not SQL that can be read as {dialect.title}'s.") from None
    statements = [each for each in statements if not isinstance(each, exp.Semicolon)]
    with_case = [each for each in statements if each.find(exp.Case, exp.If)] or statements
    if len(with_case) != 1:
        raise RuleTreeError(f"The SQL has {len(with_case)} statements with rules. Keep one of them.")
    return with_case[0]


def _require_shallow(tokens: list[Token], engine: sqlglot.Dialect) -> None:
    levels = [0]  # for each open bracket, how many of those around it belong to a type's name
    for before, token in zip([*tokens[:1], *tokens], tokens, strict=False):
        if token.token_type in _OPENING:
            is_typed = before.token_type in engine.parser_class.TYPE_TOKENS
            levels.append(levels[-1] + (is_typed or token.token_type is TokenType.L_BRACKET))
        elif token.token_type in _CLOSING and len(levels) > 1:
            levels.pop()
        if len(levels) > limits.RULE_NESTING + 1 or levels[-1] > _MOST_BACKTRACKING:
            raise LineError(
                token.line,
                f"this is nested too deeply. The limit is {limits.RULE_NESTING} levels of brackets and CASE, "
                f"and {_MOST_BACKTRACKING} of arrays and conversions. Flatten it.",
            )


def _syntax_error(error: sqlglot.ParseError, tokens: list[Token], dialect: Dialect) -> RuleTreeError:
    detail = error.errors[0] if error.errors else {}
    line, word = detail.get("line") or 1, detail.get("highlight") or ""
    # The parser may take a mistyped keyword for a name, and stop only at the next word.
    names = [each for each in tokens if each.token_type is TokenType.VAR and line - 1 <= each.line <= line]
    for token in sorted(names, key=lambda each: each.text != word):
        if keyword := mistyped_keyword(token.text, _KEYWORDS):
            return LineError(token.line, f"{token.text!r} is not understood here. Did you mean {keyword}?")
    reason = str(detail.get("description", ""))
    reason = f" {reason}." if reason.startswith("Expect") and "<" not in reason else ""
    return LineError(
        line,
        f"the SQL cannot be read at {word[:40]!r}.{reason} "
        f"It was read as {dialect.title}'s; --dialect names another engine.",
    )


def line_comments(text: str) -> dict[int, str | None]:
    """By line, a comment that is short enough to be a name."""
    found: dict[int, str | None] = {}
    line, counted = 1, 0
    for each in _NOT_CODE.finditer(text):
        line, counted = line + text.count("\n", counted, each.start()), each.start()
        name = " ".join(each[0].removesuffix("*/")[2:].split())
        if each[0][0] in "-/" and "\n" not in each[0] and _NAME.fullmatch(name):
            found[line] = name
    return found


def line_of(node: exp.Expr) -> int:
    """Only names, constants and functions know their lines, so this is the first one's, in or near `node`."""
    around: exp.Expr | None = node
    while around is not None:
        for each in around.dfs():
            if "line" in each.meta:
                return int(each.meta["line"])
        around = around.parent
    return 1
