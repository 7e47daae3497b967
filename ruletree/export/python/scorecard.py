"""What the Python file of a scorecard is filled with."""

from collections.abc import Sequence
from typing import Any

from ruletree.export.plan import filled_columns, line_note
from ruletree.export.python.names import INDENT, printable
from ruletree.export.python.rules import Statements
from ruletree.model.fitted import Fitted
from ruletree.model.scorecard import Scorecard
from ruletree.schema import Column


def scorecard_parts(fitted: Fitted, card: Scorecard, columns: Sequence[Column]) -> dict[str, Any]:
    statements, target = Statements(columns, filled_columns(card)), fitted.schema.target
    is_single = len(card.outputs) == 1
    body = [*map(statements.read, columns), f"total = {card.base[0] if is_single else list(card.base)}"]
    for place, (conditions, points) in enumerate(card.lines):
        body += [
            "",
            f"# {line_note(fitted, place)}",
            *(statements.if_all(conditions) if conditions else ["if True:"]),
        ]
        for output, each in zip(card.outputs, points, strict=True):
            if each:
                change = f"{'+' if each > 0 else '-'}= {abs(each)}"
                name = "" if is_single else f"  # {printable(str(target.classes[output]))}"
                body.append(f"{INDENT}total{'' if is_single else f'[{output}]'} {change}{name}")
    return {
        "body": [INDENT + line if line else "" for line in body],
        "card": card,
        "is_single": is_single,
        "link": card.ensemble.link.value,
        "calibrator": None,
        "curves": (),
    }
