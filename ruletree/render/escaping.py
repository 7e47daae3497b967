"""Users' text, made safe for each format. Each function escapes in one pass."""

import re

# Characters that are invisible, reorder their neighbours, or cannot be written to a file.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")

_MARKDOWN = re.compile(
    r"[\\`*\[\]|~$]|<(?!=? )|(?<! )>|&(?=[#\w])|(?<![^\W_])_|_(?![^\W_])|:(?=//)|#(?=#* *$)"
    r"|^#|^[-+=](?![\d.])|(?<=\d)[.)](?= |$)"
)

CJK = "\u3001-\u3029\u3041-\u3096\u30a0-\u30ff\u3400-\u4db5\u4e00-\u9fef\uac00-\ud7a3\uff01-\uff9f"
_LATEX = {
    **{special: f"\\{special}" for special in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "`": r"\textasciigrave{}",
    '"': r"\textquotedbl{}",
    "'": r"\textquotesingle{}",
    "[": "{[}",
    "*": "{*}",
    "\u00a0": "~",
    "\u00ad": "",
    "\u3000": r"\quad{}",
    **{
        symbol: rf"\ensuremath{{\{command}}}"
        for symbol, command in zip(
            "≤≥≠≈∈∉→∞αερχ",
            ("le", "ge", "ne", "approx", "in", "notin", "to", "infty", "alpha", "varepsilon", "rho", "chi"),
            strict=True,
        )
    },
}
_LATEX_SPECIAL = re.compile(
    rf"""[#$%&_{{}}\\^~`"\[*\u00ad]|(?<![A-Za-z])'|([-<>,])(?=\1)|[^ -~\u00a1-\u00ff{CJK}‘’“”–—…]"""
)

_FORMULA_SPECIAL = re.compile(r"[#$%&{}\\^~`|<>*@\[\]]|:(?=//)|(?<![^\W_])_|_(?![^\W_])")
_TO_FULL_WIDTH = 0xFEE0


def printable(text: str) -> str:
    """`text` on one line, with control characters spelled out."""
    return UNPRINTABLE.sub(lambda found: " " if found[0].isspace() else ascii(found[0])[1:-1], text)


def markdown(text: str) -> str:
    """For a paragraph, a heading or a table's cell."""
    text = printable(text)
    body = text.lstrip(" ")

    def escaped(found: re.Match[str]) -> str:
        if found[0] in ".)" and not body[: found.start()].isdigit():
            return found[0]  # only a number at the start of a line begins a list
        # GitHub looks for maths after it has removed backslashes, but not across tags.
        return r"<span>\$</span>" if found[0] == "$" else f"\\{found[0]}"

    return " " * (body != text) + _MARKDOWN.sub(escaped, body)


def markdown_formula(text: str) -> str:
    """For a name inside a formula. No escape suits every reader, so a special sign takes its wide form."""
    safe = _FORMULA_SPECIAL.sub(lambda found: chr(ord(found[0]) + _TO_FULL_WIDTH), printable(text))
    return r"\_".join(rf"\text{{{word}}}" for word in safe.split("_"))


def latex(text: str) -> str:
    """For text mode. `\\rtglyph`, in `templates/latex/macros.tex`, finds a font for a rare character."""

    def escaped(found: re.Match[str]) -> str:
        if found[1]:
            return f"{found[1]}\\kern0pt "  # or the pair would become a dash or a quotation mark
        return _LATEX.get(found[0], rf"\rtglyph{{{ord(found[0]):04X}}}")

    return _LATEX_SPECIAL.sub(escaped, printable(text))


def spreadsheet(text: str) -> str:
    """For a CSV cell that holds text: a spreadsheet would run it if it began like a formula."""
    is_number = re.fullmatch(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r", "\n")) and not is_number else text
