"""Finding the node that the option `node` names."""

import re

from ruletree.conditions import Condition
from ruletree.errors import RuleTreeError, suggestion
from ruletree.learn.recipe import HAND_SIZED_ROWS as HAND_SIZED_ROWS
from ruletree.render.i18n import languages, words
from ruletree.reports.derivation.node_paths import NumberedNode


def depth_named(name: str) -> int:
    """No node that `name` could mean lies deeper than this."""
    return len(name.split(".")) if _is_number(name) else len(re.split("[,，、]|且| and ", name))


def node_named(root: NumberedNode, name: str) -> NumberedNode:
    """`name` is "root", a number such as "1.2", or the tests on a path, such as "Outlook=Sunny,Wind=Weak"."""
    numbered = root
    if name.strip().lower() in ("0", "root"):
        return root
    is_number = _is_number(name)
    rest = name.strip() if is_number else _squeezed(name)
    while rest:
        spelled = {
            spelling: child
            for child in numbered.children
            for spelling in ([str(child.path[-1])] if is_number else _spellings(child.conditions[-1]))
        }
        after = r"(\.|$)" if is_number else "([,，、且]|and|$)"
        steps = (re.match(re.escape(each) + after, rest) for each in sorted(spelled, key=len, reverse=True))
        if not (step := next(filter(None, steps), None)):
            options = [
                child.number if is_number else str(child.conditions[-1]) for child in numbered.children
            ]
            where = f"node {numbered.number}" if numbered.path else "the root"
            way_out = suggestion(rest, options) if options else f"It ends at {where}, which is a leaf."
            raise RuleTreeError(f"The tree has no node {name!r}. {way_out}")
        numbered, rest = spelled[rest[: step.start(1)]], rest[step.end() :]
    return numbered


def _is_number(name: str) -> bool:
    return re.fullmatch(r"\d+(\.\d+)*", name.strip()) is not None


def _spellings(condition: Condition) -> set[str]:
    return {_squeezed(condition.text(words(language))) for language in languages()}


def _squeezed(text: str) -> str:
    return re.sub(r'[\s"]', "", text).replace("≤", "<=").replace("＝", "=")
