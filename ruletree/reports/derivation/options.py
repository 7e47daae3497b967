"""How a derivation is written. These options are keywords and flags alike."""

from dataclasses import dataclass
from typing import Any

from ruletree.option_sets import CheckedOptions, Scope, option
from ruletree.options import language_option, templates_option


@dataclass(frozen=True, kw_only=True)
class FormulaOptions(CheckedOptions):
    lang: str = language_option()
    templates: Any = templates_option()
    notation: str = option(
        "Whose words and symbols. Default: zhou.",
        "zhou",
        choices=("zhou", "li", "han", "han2001", "mitchell"),
    )
    base: str = option(
        "The base of logarithms. Default: 2.",
        "2",
        choices=("2", "e"),
        normalise=str,
        accepts='Literal[2, "2", "e"]',
    )
    digits: int = option("Decimals shown. Default: 3.", 3, int, least=1, most=20)
    exact: bool = option("Also give closed forms in logarithms and fractions.", False, bool)


@dataclass(frozen=True, kw_only=True)
class DerivationOptions(FormulaOptions):
    depth: int | None = option(
        "Levels of splits to work out; 1 is the root alone.", flag=int, scope=Scope.LEARN
    )
    node: str | None = option(
        "Work out one node: its number, such as 1.2, or its path, such as Outlook=Sunny.",
        normalise=str,
        accepts="str | float",
        scope=Scope.LEARN,
    )
    learner_error: float | None = option(
        "For ensembles: the ε of the majority vote's section. Default: measured.",
        flag=float,
        least=0.001,
        most=0.499,
        scope=Scope.LEARN,
    )
    classify: Any = option(
        "A new sample to take to its class, such as 'Outlook=Sunny,Wind=Weak', or a file of samples.",
        repeated=True,
        scope=Scope.LEARN,
        metavar="ROW",
    )
    impurity: str | None = option("Show this in each node of the pictures.", choices=("entropy", "gini"))
    nested_dict: bool = option("Also give the tree as a nested Python dict.", False, bool)
    brief: bool = option(
        "To hand in: the root in full, one table for each other node, and the tree.", False, bool
    )
    worksheet: bool = option("Leave blanks for the answers, and add an answer key.", False, bool)
    hide_tree: bool | None = option(
        "Make a worksheet that does not give away the tree below its root.", flag=bool
    )
    key: bool = option("With --no-key, a worksheet comes without its answer key.", True, bool)

    @property
    def is_worksheet(self) -> bool:
        return self.worksheet or bool(self.hide_tree)
