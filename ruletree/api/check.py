"""What `Model.check` returns."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from ruletree.render.i18n import plain
from ruletree.render.json_text import json_text
from ruletree.render.rules.check import check_text, fault_message
from ruletree.rules.boxes.examples import Row
from ruletree.rules.check.run import RuleCheck

if TYPE_CHECKING:
    import pandas as pd

MOST_LISTED = 100


@dataclass(frozen=True)
class RuleFinding:
    """`rule` and `others` are ids. `example` is a row that `predict` takes, with None for a missing value.

    For "not-monotone", `neighbour` differs from it in `column` alone, and the one of `others` decides it.
    Of a scorecard, `rule` is a line, and `others` are any more that hold for only one of the two rows.
    """

    code: str
    rule: int
    message: str
    others: tuple[int, ...]
    column: str | None
    example: Row | None
    neighbour: Row | None


class RuleFindings(list[RuleFinding]):
    """A list of findings, in the order of their rules. `print` it to read them."""

    def __init__(self, check: RuleCheck, lang: str = "en") -> None:
        self._check, self._lang = check, lang
        super().__init__(
            RuleFinding(
                str(each.code),
                each.rule + 1,
                plain(fault_message(check, each), lang),
                tuple(other + 1 for other in each.others),
                each.column if each.condition is None else each.condition.column,
                None if each.example is None else check.any_row | each.example,
                None if each.neighbour is None else check.any_row | each.neighbour,
            )
            for each in check.faults
        )

    @property
    def unsettled(self) -> list[int]:
        """The ids of the rules on which the search gave up. They may have more faults."""
        return [each + 1 for each in self._check.unsettled]

    @property
    def hits(self) -> "pd.DataFrame | None":
        """With a table, a row per rule: `rule`, `name`, `hits`, `unique_hits` and `decided`."""
        import pandas as pd

        return None if self._check.hits is None else pd.DataFrame(self._hit_records())

    def to_text(self, most: int | None = None) -> str:
        """The findings in words.

        Parameters
        ----------
        most
            List only so many findings.
        """
        return check_text(self._check, self._lang, most)

    def to_json(self) -> str:
        """The findings, and with a table each rule's hits, for a program."""
        record = {"findings": list(map(asdict, self)), "unsettled": self.unsettled}
        hits = {} if self._check.hits is None else {"rules": self._hit_records()}
        return json_text(record | hits)

    def __repr__(self) -> str:
        return self.to_text(MOST_LISTED).rstrip("\n")

    def _hit_records(self) -> list[dict[str, Any]]:
        assert self._check.hits is not None
        counts, fitted = self._check.hits._asdict(), self._check.fitted
        names = (
            [rule.name for rule in fitted.rules] if fitted.card is None else [None] * len(fitted.card.lines)
        )
        return [
            {"rule": at + 1, "name": own} | {name: int(each[at]) for name, each in counts.items()}
            for at, own in enumerate(names)
        ]
