"""The grammar of rules as text, for Lark's LALR parser. Its lexer tries only the words that may come next."""

from functools import cache
from typing import Any

from lark import Lark
from lark.lexer import PatternRE

from ruletree import rule_words as words
from ruletree.rule_words import BARE_NAME, BARE_VALUE, OPENING, QUOTED, SPACE, WORD_END

_GRAMMAR = """
rules: (statement | _END)*
statement: _NUMBER? [LABEL] IF disjunction _THEN [TARGET] VALUE
    | _NUMBER? [LABEL] OTHERWISE _THEN? [TARGET] VALUE -> default
?disjunction: conjunction (_OR conjunction)*
?conjunction: operand (_AND operand)*
?operand: atom | _NOT atom -> negation
?atom: test | test _OR_MISSING -> or_missing | _OPEN disjunction _CLOSE
test: NAME SIGN BOUND -> comparison
    | NAME SIGN BOUND SIGN BOUND -> range
    | NAME EQUALITY VALUE -> equality
    | NAME AMONG _OPEN_LIST (VALUE (_COMMA VALUE)*)? _CLOSE_LIST -> membership
    | NAME BETWEEN LOW _TO BOUND -> between
    | NAME MISSING -> missing

names: NAME (_COMMA NAME)*
pairs: NAME EQUALITY VALUE ((_END | _COMMA) NAME EQUALITY VALUE)*
aliases: alias (_END alias)*
alias: NAME SPELLING EQUALITY VALUE
lists: listing (_END listing)*
listing: NAME _OPEN_LIST (VALUE (_COMMA VALUE)*)? _CLOSE_LIST

%ignore _BLANK
"""

IF = rf"(?i:(?:else{SPACE}+)?if|elif|when){WORD_END}|(?:否则[,，]?)?(?:如果|若)"
OTHERWISE = rf"(?i:otherwise|else|always){WORD_END}|否则|任何情况下"
NUMBER = r"\d+[.．、)）](?!\d)"
LABEL = rf"""(?:{QUOTED}|[^\s:："#][^\n:：]{{0,200}}+){SPACE}*[:：](?=\s*(?:{IF}|{OTHERWISE}))"""
_NAME = f"{QUOTED}|{BARE_NAME}"
_AFTER_TEST = rf"(?=\s*(?:[)）,，且或则]|并且|而且|那么|(?i:and|or|then){WORD_END}|{words.COMMENT}|[-=]>|\Z))"

# Each with its priority: a keyword goes before a name that begins with it.
_TERMINALS = {
    "_BLANK": (5, r"\s+|(?<![\x21-\x7e])(?:/\*[\s\S]*?\*/|(?:#|--|//)[^\n]*)|＃[^\n]*"),
    "_END": (1, "[;；。]"),
    "_NUMBER": (2, rf"{NUMBER}|[-*•](?=\s+(?:{LABEL}|{IF}|{OTHERWISE}))"),
    "LABEL": (0, LABEL),
    "IF": (3, IF),
    "OTHERWISE": (2, OTHERWISE),
    "_THEN": (2, rf"[,，]?\s*(?:(?i:then){WORD_END}|{words.ZH_THEN})[:：]?|[-=]>(?=\s)|→|[:：,，]"),
    "TARGET": (1, rf"(?:{_NAME}){SPACE}*[=＝](?={SPACE}*\S)"),
    "_OR_MISSING": (4, rf"(?:(?i:or\s+(?:is\s+)?(?:missing|null))|或者?{SPACE}*(?:缺失|为空)){_AFTER_TEST}"),
    "_OR": (3, rf"(?:[,，]\s*)?(?:(?i:or){WORD_END}|{words.ZH_OR})|\|\|"),
    "_AND": (3, rf"(?:[,，]\s*)?(?:(?i:and){WORD_END}|{words.ZH_AND})|&&"),
    "_NOT": (2, rf"(?i:not){WORD_END}|[非!](?=[\s(（])"),
    "_OPEN": (1, "[(（]"),
    "_CLOSE": (1, "[)）]"),
    "_OPEN_LIST": (1, OPENING),
    "_CLOSE_LIST": (1, words.CLOSING),
    "_COMMA": (1, "[,，、]"),
    "SIGN": (1, f"[<>＜＞][=＝]?|[≤≥≦≧]|{words.ZH_SIGN}"),
    "EQUALITY": (2, f"[!！][=＝]|<>|＜＞|≠|[=＝][=＝]?|{words.ZH_EQUALITY}"),
    "AMONG": (1, rf"(?i:{words.IS_NOT}in){WORD_END}|[∈∉]|不?属于"),
    "BETWEEN": (1, rf"(?i:{words.IS_NOT}between){WORD_END}|不?介于"),
    "LOW": (0, rf"{QUOTED}|[^\s和与至到～且]+(?: \d\d:[\d:]+)?"),
    "_TO": (1, rf"(?i:and){WORD_END}|[和与至到～且]"),
    "MISSING": (1, rf"(?i:is{SPACE}+(?:not{SPACE}+)?(?:missing|null)){WORD_END}|[未不]?(?:缺失|为空)"),
    "NAME": (0, _NAME),
    "SPELLING": (0, QUOTED),
    "BOUND": (0, _NAME),
    "VALUE": (0, f"{QUOTED}|{BARE_VALUE}"),
}


@cache
def parser(transformer: Any) -> Lark:
    """It hands each phrase to `transformer` as it goes, so nothing recurses."""

    def define(terminal: Any) -> None:
        terminal.pattern = PatternRE(f"(?:{_TERMINALS[terminal.name][1]})")

    # The patterns are set afterwards, because Lark's notation would read their backslashes a second time.
    declared = "".join(f"{name}.{priority}: /{name}/\n" for name, (priority, _) in _TERMINALS.items())
    return Lark(
        _GRAMMAR + declared,
        parser="lalr",
        start=["rules", "names", "pairs", "aliases", "lists"],
        transformer=transformer,
        edit_terminals=define,
    )
