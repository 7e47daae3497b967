"""Which outcome people want. A wrong guess would name the wrong group as harmed, so little is guessed."""

import re

from ruletree.data.labels import find_class
from ruletree.data.parse import grammar
from ruletree.errors import RuleTreeError
from ruletree.schema import Target
from ruletree.text import shell_word

_GRANTS = frozenset(["accept", "accepted", "approve", "approved", "通过", "批准", "录取", "录用"])
_WANTED = _GRANTS | frozenset(
    [
        "admit",
        "admitted",
        "alive",
        "approval",
        "creditworthy",
        "good",
        "granted",
        "hired",
        "passed",
        "promoted",
        "recovered",
        "repaid",
        "survival",
        "survive",
        "survived",
        "好",
        "好客户",
        "存活",
        "生还",
        "幸存",
    ]
)
_AROUND_A_NAME = re.compile(r"^(?:(?:is|was|loan|credit|application)[ _-]|是否)|\?$")
_YES_OR_NO = {"yes": 1, "y": 1, "是": 1, "no": 0, "n": 0, "否": 0}
HIGH, LOW = "high", "low"


def favourable_side(target: Target, named: object, needed: bool) -> int | str | None:
    """A class's position or, in a regression, HIGH or LOW. If it is `needed`, doubt is a refusal."""
    if target.is_regression:
        if named in (HIGH, LOW):
            return str(named)
        if named is not None or needed:
            raise RuleTreeError(
                f"To compare groups, say which end of {target.name!r} people want: "
                "--favourable must be 'high' or 'low'."
            )
        return None
    if named is not None:
        return find_class(named, target.classes)
    if len(target.classes) != 2:  # of which another could be better than "good", but not than "approve"
        grants = [at for at, label in enumerate(target.classes) if str(label).strip().casefold() in _GRANTS]
        return grants[0] if len(grants) == 1 else None
    if (inferred := _beyond_doubt(target)) is None and needed:
        first, second = (shell_word(str(label)) for label in target.classes)
        raise RuleTreeError(
            f"To compare groups, say which outcome of {target.name!r} people want: "
            f"--favourable {first} or --favourable {second}. The names do not settle it."
        )
    return inferred


def yes_or_no(label: object) -> float | None:
    """1 for a label that means yes, and 0 for one that means no."""
    return _YES_OR_NO.get(name := str(label).casefold(), grammar.boolean(name))


def _beyond_doubt(target: Target) -> int | None:
    """A class such as "approved", or the yes of a target with such a name."""
    names = [str(label).strip().casefold() for label in target.classes]
    if sum(wanted := [name in _WANTED for name in names]) == 1:
        return wanted.index(True)
    answers = [yes_or_no(name) for name in names]
    if set(answers) == {0, 1} and _AROUND_A_NAME.sub("", target.name.strip().casefold()) in _WANTED:
        return answers.index(1)
    return None
