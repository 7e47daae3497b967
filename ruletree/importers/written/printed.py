"""What `ruletree rules` prints around its rules: the heading, the figures and the notes."""

import re
from collections.abc import Iterable, Mapping

from ruletree.importers.written.constants import number_of
from ruletree.importers.written.syntax import ColumnNotes, LineError, PrintedProbability, WrittenRules
from ruletree.importers.written.text import parse
from ruletree.schema import Kind

_PLACE = re.compile(r"\{(\w+)(?::[^{}]*)?\}")
_SKIPPED = re.compile(r"rules\.(counted|(changes|promise|weighted)\.\w+)|strategy\.(reading|validation)")
_READ = re.compile(
    r"rules\.(title|\w*figures|no_rows|probability|score\w*|(observed|order|cutoff|reading)\.(?!separator)\w+)"
)
_ROUNDING = 0.0005001  # of a percentage with one decimal


class PrintedLines:
    """Recognises lines by the templates that print them, which are given for each language."""

    def __init__(self, wordings: Iterable[Mapping[str, str]]) -> None:
        self._patterns: list[tuple[str, re.Pattern[str]]] = []
        self._tables: list[re.Pattern[str]] = []
        for entries in wordings:
            self._tables.append(_strategy_table(entries))
            heading = entries["rules.heading"].format(
                title=entries["rules.title"], size=entries["rules.size"]
            )
            self._patterns.append(("heading", _pattern(heading)))
            card = entries["rules.heading"].format(
                title=entries["scorecard.title"], size=entries["scorecard.size"]
            )
            self._patterns.append(("scorecard", _pattern(card)))
            # The longest first, since a shorter template's last place could take the rest of its line.
            self._patterns += [
                (key.removeprefix("rules."), _pattern(template))
                for key, template in sorted(entries.items(), key=lambda entry: -len(entry[1]))
                if _SKIPPED.fullmatch(key) or _READ.fullmatch(key)
            ]

    def without_tables(self, text: str) -> str:
        """With empty lines for the strategy tables that `ruletree mine` prints below its rules."""
        for table in self._tables:
            text = table.sub(lambda found: "\n" * found[0].count("\n"), text)
        return text

    def read(self, text: str, line: int, written: WrittenRules) -> bool:
        """Whether `text` is such a line. What it says goes into `written`."""
        for key, pattern in self._patterns:
            if found := pattern.fullmatch(text):
                _note(key, found.groupdict(), line, written)
                return True
        return False


def _pattern(template: str) -> re.Pattern[str]:
    """Each place takes the least that it can and never gives it back, so that matching takes linear time."""
    first, *rest = _PLACE.split(template)
    pattern, named = _as_retyped(first), set()
    for position, (name, text) in enumerate(zip(rest[::2], rest[1::2], strict=True), 1):
        place = ".*?" if name in named else f"(?P<{name}>.*?)"
        named.add(name)
        pattern += (
            f"{place}{_as_retyped(text)}" if 2 * position == len(rest) else f"(?>{place}{_as_retyped(text)})"
        )
    return re.compile(pattern)


def _strategy_table(entries: Mapping[str, str]) -> re.Pattern[str]:
    """A title after an empty line, two lines of headings, and rows of figures."""
    groups = " ++".join(
        re.escape(entries[f"strategy.group.{each}"]) for each in ("own", "cumulative", "remaining")
    )
    return re.compile(rf"\n\n.++\n *+{groups} *+\n.++(?:\n *+\d[-\d *.,%]*+$)*+", re.M)


def probability_of(text: str, is_score: bool = False) -> PrintedProbability | None:
    """From a share or a percentage. None for anything else."""
    value = number_of(f"{text[:-1]}e-2" if text.endswith("%") else text)
    return PrintedProbability(value, is_score) if value is not None and 0 <= value <= 1 else None


def _confidence(places: Mapping[str, str]) -> PrintedProbability | None:
    """The counts have more digits than the percentage. Weights may make them differ from it."""
    shown = probability_of(places.get("confidence", ""))
    correct, covered = (number_of(places.get(name, "").replace(",", "")) for name in ("correct", "covered"))
    if shown and correct is not None and covered and abs(correct / covered - shown.value) < _ROUNDING:
        return PrintedProbability(min(max(correct / covered, 0), 1))
    return shown


def _as_retyped(text: str) -> str:
    """A word processor may curl the quotes, and make spaces non-breaking."""
    return re.escape(text).translate({ord("'"): "['’]", ord('"'): '["“”]'}).replace("\\ ", "[ \xa0]")


def _note(key: str, places: Mapping[str, str], line: int, written: WrittenRules) -> None:
    def notes(name: str) -> ColumnNotes:
        (found := written.notes_on(name, line)).is_printed = True
        return found

    group, _, detail = key.partition(".")
    if group == "scorecard":
        raise LineError(line, "this is a scorecard, and only rules read back. Keep its model file.")
    if group == "order":
        written.order = detail
    elif group == "title":
        written.target = parse(places["target"], "names", line)[0]
    elif group == "observed":
        written.observed = parse(places["column"], "names", line)[0]
    elif group.endswith(("figures", "no_rows")):
        written.confidences[line] = _confidence(places)
        if group.endswith(("class_figures", "number_figures")):
            written.is_regression = "number" in group
    elif group == "probability":
        written.probabilities[line] = probability_of(places["probability"])
    elif group.startswith("score"):
        written.probabilities[line] = probability_of(places["score"], is_score=True)
    if "cutoff" in places:
        written.cutoff = number_of(places["cutoff"])
    if "positive" in places and not (group.startswith("score") and written.positive):
        written.positive = parse(f"x = {places['positive']}", "pairs", line)[0][1].text
    if group != "reading":
        return
    for name in parse(places["columns"], "names", line) if "columns" in places else ():
        column = notes(name)
        column.has_other |= detail == "other"
        column.kind = Kind.DATE if detail == "dates" else column.kind
        column.ignores_case |= detail == "case_ignored"
    if detail == "fills":
        for name, value in parse(places["fills"], "pairs", line):
            notes(name).fill = value
    elif detail == "categories":
        for name, values in parse(places["lists"], "lists", line):
            notes(name).categories = values
    elif detail == "markers":
        for name, values in parse(places["markers"], "lists", line):
            notes(name).missing_markers = tuple(each.text for each in values)
    elif detail == "aliases":
        for name, spelling, category in parse(places["aliases"], "aliases", line):
            notes(name).aliases.append((spelling, category))
