"""What `Model.strategy` and `ruletree mine` share."""

from collections.abc import Mapping
from typing import Any

from ruletree.api.signatures import STRATEGY
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.model.fitted import Fitted
from ruletree.options import Options
from ruletree.render.escaping import spreadsheet
from ruletree.render.i18n import Catalogue
from ruletree.render.rules.records import sheet_notes
from ruletree.render.rules.text import rules_text
from ruletree.render.spreadsheets import heading
from ruletree.reports.strategy import StrategyTable
from ruletree.rule_words import NOTE_SEPARATOR
from ruletree.rules.mining.options import MineOptions
from ruletree.rules.strategy import strategy_of


def strategy_table(fitted: Fitted, data: Any, keywords: Mapping[str, Any]) -> StrategyTable:
    given = STRATEGY.parse(keywords)
    sets = (given[Options], given[ReadOptions], given[DatabaseOptions])
    return StrategyTable(fitted, strategy_of(fitted, data, given[MineOptions].amount, *sets))


def strategy_csv(fitted: Fitted, data: Any, keywords: Mapping[str, Any], language: str) -> str:
    """If its rows are in the rules' order, it has the notes with which it reads back as rules."""
    frame = strategy_table(fitted, data, keywords).frame(language)
    if frame[heading("rule", language)].is_monotonic_increasing:
        frame.loc[0, heading("how_to_read", language)] = NOTE_SEPARATOR.join(sheet_notes(fitted, language))
    frame = frame.map(lambda cell: spreadsheet(cell) if isinstance(cell, str) else cell)
    return str(frame.to_csv(index=False, lineterminator="\n"))


def strategy_text(fitted: Fitted, wording: Catalogue, test: str | None, keywords: Mapping[str, Any]) -> str:
    """The rules and their tables. `keywords` are for reading `test`."""
    own = strategy_table(fitted, None, {})
    tested = [] if test is None else [strategy_table(fitted, test, keywords).text(wording, test)]
    notes = "\n".join(map(wording.plain, own.notes()))
    return "\n\n".join([rules_text(fitted, wording.language).rstrip("\n"), own.text(wording), *tested, notes])
