"""LaTeX to MathML. Formulas differ mostly in their names and numbers, so each shape is converted once."""

import re
from functools import lru_cache

from ruletree.render.documents import formulas

SLOT = "<mtext>slot</mtext>"

_NUMBER = r"(?<![\\\w.])\d+(?:\.\d+)?(?![\w.]|em)"
_FILLING = re.compile(f"\x02.*?\x03|{re.escape(formulas.BLANK)}|{_NUMBER}")


def shape_of(formula: str) -> tuple[str, list[str]]:
    """The formula with a slot for each name, blank and number, and those as they stood in it."""
    return _FILLING.sub(r"\\text{slot}", formula), _FILLING.findall(formula)


@lru_cache(maxsize=4096)
def converted(shape: str) -> str:
    """What goes inside <math>."""
    from latex2mathml.converter import convert

    # An upright word is spaced letter by letter unless it is one element.
    shape = re.sub(r"\\mathrm\{((?:[A-Za-z]|\\_)+)\}", lambda word: rf"\text{{{word[1]}}}", shape)
    body = convert(shape.replace(r"\_", "_").replace(r"\sum", r"\sum\limits"))
    # As operators, these would get too much room: the bars of |D|, and the stroke of 1/3.
    body = body.replace('<mo stretchy="false">&#x0007C;</mo>', "<mtext>|</mtext>")
    body = body.replace("<mo>&#x0002F;</mo>", "<mtext>/</mtext>")
    return body[body.index(">") + 1 : -len("</math>")]
