"""What `Model.strategy` and `ruletree mine` share."""

from collections.abc import Mapping
from typing import Any

from ruletree.api.signatures import STRATEGY
from ruletree.data.io.read_options import ReadOptions
from ruletree.database.options import DatabaseOptions
from ruletree.model.fitted import Fitted
from ruletree.options import Options
from ruletree.render.i18n import Catalogue
from ruletree.reports.strategy import StrategyTable
from ruletree.rules.mining.options import MineOptions
from ruletree.rules.strategy import strategy_of


def strategy_table(fitted: Fitted, data: Any, keywords: Mapping[str, Any]) -> StrategyTable:
    given = STRATEGY.parse(keywords)
    sets = (given[Options], given[ReadOptions], given[DatabaseOptions])
    return StrategyTable(fitted, strategy_of(fitted, data, given[MineOptions].amount, *sets))


def strategy_text(fitted: Fitted, wording: Catalogue, test: str | None, keywords: Mapping[str, Any]) -> str:
    """The rules and their tables. `keywords` are for reading `test`."""
    tested = [] if test is None else [strategy_table(fitted, test, keywords).text(wording, test)]
    return strategy_table(fitted, None, {}).with_rules(wording, tested)
