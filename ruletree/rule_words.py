"""Which names and values may stand in a rule without quotes. The printer and the parser share this."""

import json
import re
from functools import lru_cache

SPACE = r"[^\S\n]"
# What follows a keyword, as opposed to a longer word that begins with it.
WORD_END = r"""(?=[\s(（{｛\["'“‘「,，)）:：]|\Z)"""
OPENING, CLOSING = r"[(（{｛\[]", r"[)）}｝\]]"
QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\n]|'')*+'|`[^`\n]*`|“[^”\n]*”|‘[^’\n]*’|「[^」\n]*」"""
COMMENT = r"(?:[#＃]|--|//|/\*)"
# Chinese needs no spaces, so its keywords end a word wherever they stand.
ZH_AND, ZH_OR, ZH_THEN = "并且|而且|且", "或者|或", "那么|(?<![规原准法守])则"
ZH_END = rf"(?={SPACE}*(?:[,，)）且或则\n]|并且|而且|那么|(?i:and|or|then)\s|\Z))"
ZH_MISSING = rf"[未不]?(?:缺失|为空){ZH_END}"
ZH_AMONG = rf"不?属于(?={SPACE}*{OPENING})|不?介于(?={SPACE}*[-\d])"
ZH_SIGN = rf"(?:不[大小]于|[大小]于(?:或?等于)?)(?={SPACE}*[-\d][-\d./]*+{ZH_END})"
ZH_EQUALITY = "不?等于"
IS_NOT = rf"(?:is{SPACE}+)?(?:not{SPACE}+)?"  # before "in" or "between"
# Between the notes in a CSV's `how_to_read`.
NOTE_SEPARATOR = " | "

_SIGNS = "<>=＜＞＝≤≥≠≦≧"
_PUNCTUATION = (
    r'()（）\[\]{}｛｝,，、;；。"∈∉\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff'
)
_BRACKETED = rf"[(（\[][^{_PUNCTUATION}{_SIGNS}且或]*+[)）\]]"
_START = rf"""(?!['`“‘「]|{COMMENT}|(?i:if|else|otherwise){SPACE})"""
_ENDS_VALUE = rf"(?i:and|or|then|is|if|else|otherwise){WORD_END}|{COMMENT}|&&|\|\|"
_ENDS_NAME = (
    rf"(?i:and|or|then|{IS_NOT}between|is(?:{SPACE}+not)?{SPACE}+(?:missing|null)){WORD_END}"
    rf"|(?i:{IS_NOT}in){SPACE}*{OPENING}|[-+*/]\s|{COMMENT}|&&|\|\|"
)


def _word(stops: str) -> str:
    return rf"(?:(?!{ZH_AND}|{ZH_OR}|{ZH_THEN}{stops})[^\s{_PUNCTUATION}]|{_BRACKETED})++"


_NAME_WORD = _word(rf"|[!！]?[{_SIGNS}]|{ZH_MISSING}|{ZH_AMONG}|{ZH_SIGN}|{ZH_EQUALITY}")
# Such as: petal length (cm)
BARE_NAME = rf"{_START}(?!{OPENING}){_NAME_WORD}(?:{SPACE}++(?!{_ENDS_NAME}){_NAME_WORD})*+"
# Only the first word may hold a sign, as in <=50K. Otherwise a mistyped "and" would go unnoticed.
BARE_VALUE = rf"{_START}{_word('')}(?:{SPACE}++(?!{_ENDS_VALUE}){_word(f'|[{_SIGNS}]')})*+"

_IS_NAME = re.compile(rf"(?!(?i:not){WORD_END}|[非!][\s(（]){BARE_NAME}")
_IS_VALUE = re.compile(BARE_VALUE)
_IS_LABEL = re.compile(r"(?!(?i:if|when|elif|else|otherwise|always)\b|[\d若如当否任])\w+(?:[-. ]\w+)*")
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]*[1-9])?(e-[0-9]{2,3})?")
_MISLEADING = re.compile(r" (?:and|or) |(?<!\S)\|(?!\S)|^NULL$|[^\S ]|^(?:若|否则|\d+[.．)])(?: |$)")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def is_plain_number(text: str) -> bool:
    """Whether `text` is a number as rules print one."""
    return _PLAIN_NUMBER.fullmatch(text) is not None


def quoted(text: str) -> str:
    """As a JSON string, in which every character is visible."""
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text, ensure_ascii=False))


def unquoted(token: str) -> str:
    """The text of a match of QUOTED."""
    if token[0] != '"':
        return token[1:-1].replace("''", "'") if token[0] == "'" else token[1:-1]
    try:
        return str(json.loads(token, strict=False))
    except ValueError:  # a backslash that escapes nothing, as in a Windows path
        return token[1:-1]


def quote_if_ambiguous(text: str) -> str:
    """A category or an answer as rules print it: bare, unless it could be taken for part of the rule."""
    return text if is_plain_number(text) or _stands_bare(_IS_VALUE, text, ("", " and ")) else quoted(text)


def name_text(name: str) -> str:
    """A column's name as rules print it."""
    return name if _stands_bare(_IS_NAME, name, ("", " in {", " {", " is missing")) else quoted(name)


@lru_cache(maxsize=100_000)
def _stands_bare(pattern: re.Pattern[str], text: str, followers: tuple[str, ...]) -> bool:
    """Whether the parser takes exactly `text`, whichever of `followers` comes after it."""
    matches = (pattern.match(text + each) for each in followers)
    return all(found and found[0] == text for found in matches) and not _MISLEADING.search(text)


def label_text(name: str) -> str:
    """A rule's name, as it is printed before a colon."""
    return name if _IS_LABEL.fullmatch(name) else quoted(name)
