"""Seeded damage to model files, and what must hold of whatever still loads."""

import json
import re
from contextlib import suppress

import numpy as np

from ruletree import RuleTreeError
from ruletree.compiling import compilation
from ruletree.export.python.module import to_python
from ruletree.export.sql.statement import to_sql
from ruletree.model.ensemble import Ensemble
from ruletree.model.serialization.model_file import dumps, loads
from ruletree.render.diagrams.dot import to_dot
from ruletree.render.diagrams.mermaid import to_mermaid
from ruletree.render.rules.text import rules_text

_ODD_VALUES = (
    *(None, True, False, 0, 1, 2, 3, -1, -2, 0.5, 1e308, -1e308, 5e-324, 2**31, 2**32 + 1, 2**63, -(10**400)),
    *(
        "",
        " ",
        "?",
        "0",
        "1e999",
        "x'\"\n--",
        "\0",
        "\ud800",
        "number",
        "date",
        "code",
        "text",
        "share",
        "exp",
    ),
    *([], [[]], [0], [None], {}, {"": 0}),
)
_ODD_WORDS = (
    "",
    "0",
    "1",
    "2",
    "-1",
    "-2",
    "7",
    "nan",
    "inf",
    "-inf",
    "1e308",
    "4294967297",
    "9" * 30,
    "x",
    "\n",
)
_WORD = re.compile(r"[\w.+-]+")


def mutated_text(text, rng):
    """With a word changed, or a stretch lost, doubled or cut off."""
    if rng.random() < 0.8:
        word = rng.choice(list(_WORD.finditer(text)))
        return text[: word.start()] + rng.choice(_ODD_WORDS) + text[word.end() :]
    start = rng.randrange(len(text))
    return text[:start] + text[rng.choice([start + 1, start + 20, max(0, start - 20), len(text)]) :]


def mutated_json(text, rng):
    """Still JSON, with one or two values replaced, dropped, doubled or moved."""
    document = json.loads(text)
    for _ in range(rng.choice([1, 1, 2])):
        holders, places = [document], []
        for holder in holders:
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            places += [(holder, key) for key in keys]
            holders += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
        (holder, key), (other, other_key), action = rng.choice(places), rng.choice(places), rng.random()
        if action < 0.1:
            del holder[key]
        elif action < 0.15 and isinstance(holder, list):
            holder.append(holder[key])
        else:
            holder[key] = json.loads(
                json.dumps(other[other_key] if action < 0.3 else rng.choice(_ODD_VALUES))
            )
    return json.dumps(document)


def assert_usable(fitted, rng):
    """It predicts within its arrays, prints, exports and can be saved again."""
    choices = [
        [
            np.nan,
            *(
                [-np.inf, -1, 0, 1, 2.5, 80, 19730, np.inf]
                if each.is_ordered
                else range(len(each.categories))
            ),
        ]
        for each in fitted.schema.columns
    ]
    values = np.array([rng.choices(each, k=12) for each in choices], float).reshape(-1, 12)
    # Uncompiled, a kernel that steps outside an array raises an error.
    with compilation("never"), np.errstate(over="ignore"):
        assert not np.isnan(fitted.outputs(values)).any()
        assert np.array_equal(loads(dumps(fitted)).predict(values), fitted.predict(values))
        texts = [
            to_dot(fitted, highlight=values[:, 0]),
            to_mermaid(fitted),
            to_python(fitted),
        ]
    with suppress(RuleTreeError):  # not every name can be written in SQL
        texts.append(to_sql(fitted))
    texts += [] if isinstance(fitted.predictor, Ensemble) else [rules_text(fitted)]
    assert all(text.encode() for text in texts)
    compile(texts[2], "classifier.py", "exec")
