"""A model's rules: a sequence that also prints itself."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, overload

from ruletree.conditions import Condition
from ruletree.document import Document
from ruletree.model.fitted import Fitted
from ruletree.model.rule import Rule
from ruletree.render.rules.records import rule_records, rules_csv, rules_json
from ruletree.render.rules.text import rules_document, rules_text

if TYPE_CHECKING:
    import pandas as pd


class Rules(Sequence[Rule]):
    """`print` it, or take a Rule by position. A Rule's `id` is its position plus one.

    Examples
    --------
    >>> rules = ruletree.fit("examples/tennis.csv", algorithm="id3").rules
    >>> len(rules), rules[0].id
    (5, 1)
    """

    def __init__(self, fitted: Fitted) -> None:
        self._fitted = fitted
        self._count = len(fitted.ruled.rule_labels)

    def __len__(self) -> int:
        return self._count

    @overload
    def __getitem__(self, position: int) -> Rule: ...
    @overload
    def __getitem__(self, position: slice) -> Sequence[Rule]: ...
    def __getitem__(self, position: int | slice) -> Rule | Sequence[Rule]:
        return self._fitted.rules[position]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return self.to_text().rstrip("\n")

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    @property
    def ordered(self) -> bool:
        """Whether a rule holds only where no earlier one does."""
        return self._fitted.ruled.rule_order == "ordered"

    def to_text(self, lang: str = "en") -> str:
        """As `print` shows them.

        Parameters
        ----------
        lang
            "en" or "zh".

        Examples
        --------
        >>> rules = ruletree.fit("examples/tennis.csv", algorithm="id3").rules
        >>> "Outlook = Overcast" in rules.to_text()
        True
        """
        return rules_text(self._fitted, lang)

    def to_markdown(self, lang: str = "en") -> str:
        """A Markdown table.

        Parameters
        ----------
        lang
            "en" or "zh".

        Examples
        --------
        >>> rules = ruletree.fit("examples/tennis.csv", algorithm="id3").rules
        >>> "| Outlook = Overcast |" in rules.to_markdown()
        True
        """
        from ruletree.render.documents.markdown import to_markdown

        return to_markdown(self._document(), lang)

    def to_csv(self, lang: str = "en") -> str:
        """One line per rule, with its figures.

        Parameters
        ----------
        lang
            "en" or "zh".

        Examples
        --------
        >>> rules = ruletree.fit("examples/tennis.csv", algorithm="id3").rules
        >>> len(rules.to_csv().splitlines())  # with the header
        6
        """
        return rules_csv(self._fitted, lang)

    def to_json(self, lang: str = "en") -> str:
        """The rules with their conditions and figures, for a program.

        Parameters
        ----------
        lang
            "en" or "zh".

        Examples
        --------
        >>> rules = ruletree.fit("examples/tennis.csv", algorithm="id3").rules
        >>> import json
        >>> len(json.loads(rules.to_json())["rules"])
        5
        """
        return rules_json(self._fitted, lang)

    def to_frame(self, lang: str = "en") -> pd.DataFrame:
        """One row per rule, with its conditions as text.

        Parameters
        ----------
        lang
            "en" or "zh".

        Examples
        --------
        >>> rules = ruletree.fit("examples/tennis.csv", algorithm="id3").rules
        >>> len(rules.to_frame())
        5
        """
        import pandas as pd

        return pd.DataFrame(self._records(lang))

    def to_sympy(self) -> Any:
        """A sympy Piecewise, which takes the first piece that holds. A class is a Symbol named after it.

        Examples
        --------
        >>> rules = ruletree.fit("examples/tennis.csv", algorithm="id3").rules
        >>> len(rules.to_sympy().args)
        5
        """
        import sympy

        answer = (
            sympy.Float
            if self._fitted.schema.target.is_regression
            else lambda label: sympy.Symbol(str(label))
        )
        pieces = [(answer(rule.prediction), rule.to_sympy()) for rule in self]
        return sympy.Piecewise(*pieces, evaluate=False)

    def from_sympy(self, expression: Any) -> list[tuple[Condition, ...]]:
        """`expression` as alternatives, each with at most one condition per column of this model.

        Parameters
        ----------
        expression
            A sympy Boolean over the columns, such as `Rule.to_sympy` gives.

        Examples
        --------
        >>> rules = ruletree.fit("examples/tennis.csv", algorithm="id3").rules
        >>> len(rules.from_sympy(rules[0].to_sympy()))
        1
        """
        from ruletree.model.symbolic import from_sympy

        return from_sympy(expression, self._fitted.schema)

    def _document(self) -> Document:
        return rules_document(self._fitted)

    def _records(self, lang: str) -> list[dict[str, Any]]:
        return rule_records(self._fitted, lang)
