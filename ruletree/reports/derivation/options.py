"""How a derivation is written. These options are keywords and flags alike."""

from dataclasses import dataclass

from ruletree.options import CheckedOptions, option


@dataclass(frozen=True, kw_only=True)
class DerivationOptions(CheckedOptions):
    lang: str = option("The language: en or zh. Default: en.", "en")
    notation: str = option("Whose symbols. Default: zhou.", "zhou", choices=("zhou", "li", "han", "mitchell"))
    base: str = option("The base of logarithms. Default: 2.", "2", choices=("2", "e"))
    digits: int = option("Decimals shown. Default: 3.", 3, int, least=1, most=20)
    exact: bool = option("Also give closed forms in logarithms and fractions.", False, bool)
    depth: int | None = option("Levels of splits to work out; 1 is the root alone.", flag=int, least=0)
    node: str | None = option(
        "Work out one node: its number, such as 1.2, or its path, such as Outlook=Sunny."
    )
    learner_error: float | None = option(
        "For ensembles: the ε of the majority vote's section. Default: measured.",
        flag=float,
        least=0.001,
        most=0.499,
    )
    worksheet: bool = option("Leave blanks for the answers, and add an answer key.", False, bool)
    key: bool = option("With --no-key, a worksheet comes without its answer key.", True, bool)

    def __post_init__(self) -> None:
        for name in ("base", "node"):  # Python's users write base=2 and node=1
            if (value := getattr(self, name)) is not None:
                object.__setattr__(self, name, str(value))
        super().__post_init__()


@dataclass(frozen=True, kw_only=True)
class ExerciseOptions(CheckedOptions):
    seed: int = option("The same seed gives the same exercise. Default: 0.", 0, int, least=0)
    algorithm: str = option("The learner to practise. Default: id3.", "id3", choices=("id3", "c45", "cart"))
    rows: int = option("The size of the table. Default: 12.", 12, int, least=8, most=30)
    columns: int = option("The number of attributes. Default: 3.", 3, int, least=2, most=5)
    numeric: bool = option("Make one attribute a number.", False, bool)
