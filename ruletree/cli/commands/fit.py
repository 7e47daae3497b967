"""`ruletree fit`."""

from typing import Any

from ruletree.api.signatures import FIT
from ruletree.cli.flags import Data, Language, SavedModel, with_flags
from ruletree.cli.output import emit
from ruletree.files import refuse_overwriting
from ruletree.notices import inform, warn, worded

# As text, more would take longer and need more memory than learning them did.
_MOST_PRINTED_RULES = 50_000


@with_flags(FIT)
def command(
    data: Data,
    output: SavedModel = None,
    lang: Language = "en",
    **keywords: Any,
) -> None:
    """Learn a model from a table, and print its rules. With --db, DATA is a table, file or query there."""
    from ruletree.api.fit import fit
    from ruletree.render.i18n import catalogue

    catalogue(lang)  # refuses before the work
    refuse_overwriting([output], (data, keywords.get("validation")))
    model = fit(data, **keywords)
    if output is not None:
        model.save(output)
        inform(f"Saved the model as {output}.")
    predictor = model.fitted.predictor
    if not predictor.has_rules and predictor.card is None:
        emit(worded(repr(model)))
    elif (count := len(model.rules)) > _MOST_PRINTED_RULES:
        emit(worded(repr(model)))
        warn(
            f"{count:,} rules are too many to print here. Set --max-depth or --min-leaf for fewer, or run "
            + (f"ruletree rules {output}" if output else "again with -o MODEL, and then ruletree rules MODEL")
        )
    else:
        emit(model.rules.to_text(lang).rstrip("\n") + "\n", None)
