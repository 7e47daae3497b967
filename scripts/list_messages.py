"""List the sentences of errors and notices that a language's catalogue lacks, ready to paste into it.

    python scripts/list_messages.py [LANGUAGE]          exits 1 if there are any
    python scripts/list_messages.py [LANGUAGE] --stale  lists the entries that no source file says any more

Messages are written in English where they are raised, and `ruletree/render/messages.py` matches them against
`templates/messages/LANGUAGE.toml`. Here any string that reads like prose counts as part of one. A string that
no user sees goes in the catalogue's list `unseen`.
"""

import ast
import json
import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

_WITHOUT_MESSAGES = ("api/keywords.py", "estimators.py")
# Their strings are help, patterns, SQL, or faults of our own.
_SILENT_CALLS = {
    "Option",
    "Argument",
    "compile",
    "AssertionError",
    "NotImplementedError",
    "require_agreement",
}
_SPEAKING_CALLS = {"RuleTreeError", "LineError", "inform", "warn", "progress", "require_at_most"}
_PROSE = re.compile(r"(?<![\w\\])[A-Za-z][a-z]+,? (?:[a-z]+\b|\{\})|\{\},? [a-z]{2,}\b")
_CODE = re.compile(
    r"\b(SELECT|FROM|WHERE|CASE|WHEN|THEN|AS|AND|OR|NULL|CAST)\b|\\[a-z]|\(\?|</|=\"|==|\n {4}"
)
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?])\s+(?=[A-Z{])|\s*\n\s*|(?<=\.)(?=\{\}$)")
_AFTER_ANOTHER_MESSAGE = re.compile(r"^\{\} ?(?=A |[A-Z][a-z]+ )")


def _name(call: ast.Call) -> str:
    return getattr(call.func, "id", getattr(call.func, "attr", ""))


def _strings(node: ast.AST, is_spoken: bool = False) -> Iterator[tuple[str, bool]]:
    """Each string with {} for what is put into it, and whether it surely goes to the user."""
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Expr(value=ast.Constant()) | ast.Assert():
            return
        case ast.Constant(value=str(text)):
            yield text, is_spoken
        case ast.JoinedStr(values=parts):
            yield (
                "".join(
                    str(getattr(each, "value", "")) if isinstance(each, ast.Constant) else "{}"
                    for each in parts
                ),
                is_spoken,
            )
            children = [each.value for each in parts if isinstance(each, ast.FormattedValue)]
        case ast.Call(args=[_, ast.Constant(value=noun)]) if _name(node) == "counted":
            yield f"{{#}} {noun}", True
            return
        case ast.Call(args=[ast.Constant(value=str(what)), *_]) if _name(node) == "require_choice":
            yield what, True
            return
        case ast.Call() if _name(node) == "option":
            children = [each.value for each in node.keywords if each.arg in ("advice", "others")]
        case ast.Call() if _name(node) in _SILENT_CALLS:
            return
        case ast.Call() if _name(node) in _SPEAKING_CALLS:
            is_spoken = True
    for child in children:
        yield from _strings(child, is_spoken)


def sentences(path: Path) -> Iterator[str]:
    for text, is_spoken in _strings(ast.parse(path.read_text("utf-8"))):
        is_word = text.startswith("{#}") or (
            is_spoken and re.search(r"[A-Za-z]{2} | [a-z]{2}|[a-z]{2}\.$", text)
        )
        if is_word or (_PROSE.search(text) and not _CODE.search(text)):
            for sentence in _BETWEEN_SENTENCES.split(text.strip()):
                if re.search("[A-Za-z]{2}", sentence):
                    yield _AFTER_ANOTHER_MESSAGE.sub("", sentence)


def main(language: str = "zh", *flags: str) -> int:
    catalogue = tomllib.loads((ROOT / "templates" / "messages" / f"{language}.toml").read_text("utf-8"))
    known, said, lacking = {*catalogue["unseen"], *catalogue["source"], *catalogue["other"]}, set(), 0
    for path in sorted((ROOT / "ruletree").rglob("*.py")):
        if not path.as_posix().endswith(_WITHOUT_MESSAGES):
            found = dict.fromkeys(sentences(path))
            if (new := [each for each in found if each not in known and each not in said]) and not flags:
                print(f"# {path.relative_to(ROOT / 'ruletree').as_posix()}")
                print(*(f'{json.dumps(each, ensure_ascii=False)} = ""' for each in new), sep="\n")
                lacking += len(new)
            said.update(found)
    if flags:
        print(*(each for each in (*catalogue["unseen"], *catalogue["source"]) if each not in said), sep="\n")
    return int(lacking > 0)


if __name__ == "__main__":
    words = sys.argv[1:]
    sys.exit(
        main(
            next((each for each in words if each[0] != "-"), "zh"),
            *(each for each in words if each[0] == "-"),
        )
    )
