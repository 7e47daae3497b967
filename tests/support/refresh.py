"""Output that is kept in the repository: tests compare it, and under `make examples` they rewrite it."""

import os
import re

REFRESHING = bool(os.environ.get("RULETREE_REFRESH"))
REMEDY = "If the change is meant, run `make examples` and commit the result."

_SOFTWARE = "ruletree|Python|SQLite|numpy|pandas|numba|scipy|sympy|matplotlib"
_VARYING = {
    r"\b\d{4}-\d\d-\d\d\b": "DATE",
    rf"\b({_SOFTWARE})(\W{{1,4}})\d+\.\d[\w.+]*": r"\1\2VERSION",
    r"\b[0-9a-f]{64}\b": "SHA-256",  # of text with floats in full, whose last digits vary
    r"(?<=base64,)[\w+/=]+": "PICTURE",
    r"<math\b.*?</math>": "FORMULA",  # as latex2mathml spells it; the Markdown has its source
}


def stable_lines(text):
    """Without what varies with the day, the libraries' versions or the machine's arithmetic."""
    for pattern, placeholder in _VARYING.items():
        text = re.sub(pattern, placeholder, text)
    text = re.sub(r"-?\d+\.\d+(e-\d+)?", lambda found: _rounded(found[0]), text)
    return text.splitlines()


def _rounded(number):
    return number if len(number) < 12 else repr(round(float(number), 8) + 0.0)
