"""What an import may need to be told, because the model does not hold it."""

from dataclasses import dataclass

from ruletree.option_sets import CheckedOptions, option


@dataclass(frozen=True, kw_only=True)
class ImportOptions(CheckedOptions):
    """None means "find it out from the model and the data"."""

    sparse: bool | None = option(
        "Whether XGBoost was given sparse matrices, whose zeros it takes as missing. Default: detected.",
        flag=bool,
    )
    rounds: str | None = option(
        "After early stopping in XGBoost, the rounds to use. Default: 'best', but 'all' for a live Booster.",
        choices=("best", "all"),
    )
    float32: bool | None = option(
        "Whether a Pipeline is given 32-bit numbers, which it rescales in 32 bits. Default: detected.",
        flag=bool,
    )
