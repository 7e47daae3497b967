"""`Model.strategy`: a two-class model's rules, counted on a table or as they were in training."""

from typing import Any

from ruletree.data.io.read_options import ReadOptions
from ruletree.data.names import find_name, match_names
from ruletree.database.access import open_table
from ruletree.database.options import DatabaseOptions
from ruletree.errors import RuleTreeError
from ruletree.model.fitted import Fitted
from ruletree.model.strategy import Strategy
from ruletree.options import Options


def strategy_of(
    fitted: Fitted,
    data: Any,
    amount: str | None,
    options: Options,
    reading: ReadOptions,
    database: DatabaseOptions,
) -> Strategy:
    """The columns of weights and amounts that the model was made with apply, if the table has them."""
    used, target = fitted.ruled.used_columns, fitted.schema.measured_target
    if len(target.classes) != 2:
        raise RuleTreeError(
            f"A strategy table counts the events of one class against another, and {target.name!r} "
            f"{f'has {len(target.classes)} classes' if target.classes else 'is a number'}. "
            "Use mine, which sets one class against the rest."
        )
    saved = Strategy.saved_in(fitted)
    if data is None:
        if fitted.rule_stats is None or (amount is not None and amount != (saved and saved.amount)):
            raise RuleTreeError("The model has not counted that. Give the strategy table some data.")
        return saved or Strategy(fitted.rule_stats.sums)
    with open_table(data, options, reading, database, fitted.used_names) as table:

        def column(given: str | None, earlier: Any) -> str | None:
            if given is not None:
                return find_name(given, table.names, table.source)
            return match_names([earlier], table.names).get(earlier) if isinstance(earlier, str) else None

        weight = column(options.weight, fitted.metadata.options.get("weight"))
        rows = table.labelled(fitted.schema, used, weight, options.target)
        amount = column(amount, saved and saved.amount)
        stats = rows.measured(fitted).rule_stats
        assert stats is not None
        amounts = None if amount is None else rows.amounts(fitted.ruled, amount)
        return Strategy(stats.sums, amount=amount, amounts=amounts)
