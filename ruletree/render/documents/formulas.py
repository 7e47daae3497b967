"""Formulas on their way to a format: how wide they are, and where they break.

Here a formula is our own LaTeX, in which each name stands between two control characters. Names are the
user's text, so each format escapes them last, in its own way.
"""

import re
from collections.abc import Callable, Iterator, Sequence

from ruletree.render.documents.text_width import text_width
from ruletree.render.escaping import printable

BLANK = r"\underline{\hspace{3em}}"
STRUT = r"\vphantom{\frac{a}{b}}"  # room to write a fraction by hand
LINE_EMS = 43

_LONGEST_NAME_EMS = 17
_NAME = re.compile("\x02(.*?)\x03")
_TOKEN = re.compile("\x02.*?\x03|" + r"\\[A-Za-z]+|\\.|.")
_RELATION = re.compile(r"[=<>]|\\(approx|leq?|geq?|neq?)(?![a-z])")
_SYMBOLS = {
    "alpha": "α",
    "epsilon": "ε",
    "varepsilon": "ε",
    "rho": "ρ",
    "chi": "χ",
    "pi": "π",
    "sum": "Σ",
    "le": "≤",
    "ge": "≥",
    "ne": "≠",
    "approx": "≈",
    "times": "×",
    "in": "∈",
    "mid": "|",
    "infty": "∞",
    "lbrace": "{",
    "rbrace": "}",
    "ldots": "…",
    "cdots": "…",
    "quad": "  ",
    "Delta": "Δ",
    "cdot": "·",
    **{word: word for word in ("log", "ln", "exp", "min", "max")},
}
_OPERATORS = frozenset("+-=<>≤≥≠≈×∈Σ")


def name(text: str) -> str:
    """`text` as part of a formula. A formula cannot wrap inside a name, so a very long one is cut short."""
    text = printable(text)
    if (ems := text_width(text)) > _LONGEST_NAME_EMS:
        half = int(len(text) * _LONGEST_NAME_EMS / ems) // 2
        text = f"{text[:half]}…{text[-half:]}"
    return f"\x02{text}\x03"


def with_names(formula: str, show: Callable[[str], str]) -> str:
    return _NAME.sub(lambda found: show(found[1]), formula)


def plain(formula: str) -> str:
    """A short formula as ordinary text."""
    formula = re.sub(r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"\1/\2", formula.replace(BLANK, "____"))
    return "".join(map(_shown, _TOKEN.findall(formula))).replace("^2", "²")


def width(formula: str) -> float:
    """An estimate in ems, a little generous."""
    total, after_fraction = [0.0], False
    groups: list[
        tuple[str, float]
    ] = []  # what opened each brace, and the numerator's width if it follows one
    previous, numerator = "", 0.0
    for token in _TOKEN.findall(formula.replace(BLANK, "000000")):
        if token == "{":
            groups.append((previous, numerator if after_fraction else 0.0))
            total.append(0.0)
        after_fraction = False
        if token == "}":
            (opener, above), inner = groups.pop(), total.pop()
            if opener == r"\frac":
                numerator, after_fraction = inner, True
            else:
                total[-1] += (
                    max(inner, above) + 0.4 if above else inner * (0.85 if opener in ("^", "_") else 1)
                )
        elif token not in "^_ ":
            shown = _shown(token)
            total[-1] += 1.25 if shown in _OPERATORS else text_width(shown)
        previous = token
    return total[0]


def _with_depths(formula: str) -> Iterator[tuple[str, int, int]]:
    """Each token, with the number of groups around it, which cannot be cut, and the number of brackets."""
    groups = brackets = 0
    for token in _TOKEN.findall(formula):
        yield token, groups, brackets
        groups += (token in ("{", r"\left", r"\begin")) - (token in ("}", r"\right", r"\end"))
        brackets += (token in ("(", "[", r"\{", r"\lbrace")) - (token in (")", "]", r"\}", r"\rbrace"))


def terms(formula: str, within_brackets: bool = False) -> list[str]:
    """The formula cut before each outermost + and -, and after each outermost comma."""
    pieces = [""]
    for token, groups, brackets in _with_depths(formula):
        if not groups and (within_brackets or brackets <= 0):
            is_sign = token in "+-" and pieces[-1].endswith(" ") and not pieces[-1].endswith("= ")
            if is_sign or (pieces[-1].endswith(", ") and brackets <= 0):
                pieces.append("")
        pieces[-1] += token
    return pieces


def pieces(formula: str, room: float) -> list[str]:
    """The `terms`. Only one that is wider than `room` is cut inside its brackets."""
    return [each for term in terms(formula) for each in terms(term, width(term) > room)]


def sides(formula: str) -> list[str]:
    """The formula cut before each outermost relation."""
    found = [""]
    for token, groups, brackets in _with_depths(formula):
        if not groups and brackets <= 0 and found[-1].strip() and _RELATION.match(token):
            found.append("")
        found[-1] += token
    return found


def lines(left: str, steps: Sequence[str], ems: float = LINE_EMS) -> list[str]:
    """What follows `left` on each line of an equation. Short steps share a line, and long ones break."""
    room = max(ems - width(left), ems / 2)
    steps = [step if _RELATION.match(step) else f"= {step}" for step in steps]
    if width(whole := " ".join(steps)) <= room:
        return [whole]
    found: list[str] = []
    used = room
    for position, step in enumerate(steps, 1):
        if position == len(steps) and used + width(step) <= room:
            found[-1] += f" {step}"
            break
        first, *rest = pieces(step, room - 2)
        found.append(first)
        used = width(first)
        for term in rest:
            if used + width(term) > room:
                found.append(r"\qquad {}")
                used = 2
            found[-1] += term
            used += width(term)
    return [line.strip() for line in found]


def _shown(token: str) -> str:
    if token[0] == "\\":
        return _SYMBOLS.get(token[1:], token[1:] if token[1:] in "_%{}" else "")
    return "" if token in "{}" else token.strip("\x02\x03")
