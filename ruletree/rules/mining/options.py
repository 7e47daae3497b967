"""The options that only mining has."""

from dataclasses import dataclass

from ruletree.option_sets import CheckedOptions, Scope, option


@dataclass(frozen=True, kw_only=True)
class MineOptions(CheckedOptions):
    default_scope = Scope.MINE

    min_precision: float | None = option(
        "The event rate that the flagged rows must have on new data, such as 0.4.", flag=float, most=1
    )
    min_lift: float | None = option("The same, as a multiple of the event rate of all rows.", flag=float)
    max_hit_rate: float | None = option(
        "The largest share of new rows that may be flagged, such as 0.05.", flag=float, most=1
    )
    amount: str | None = option(
        "A column of money, in which to give the figures too.",
        metavar="COLUMN",
        scope=Scope.MINE | Scope.STRATEGY,
    )

    @property
    def promise(self) -> dict[str, float]:
        """What the flagged rows must meet, by the options' names."""
        return {name: value for name, value in self.given().items() if name != "amount"}
