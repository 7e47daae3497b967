"""The model that an audit is given: ours or another library's, as an object or a file."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ruletree.data.labels import classes_of
from ruletree.data.names import find_names, match_names
from ruletree.data.parse import grammar
from ruletree.data.table import Table
from ruletree.errors import RuleTreeError
from ruletree.files import FilePath
from ruletree.importers.ubjson import is_ubjson
from ruletree.learn.tables import OpenTable
from ruletree.model.fitted import Fitted
from ruletree.model.serialization import model_file
from ruletree.options import Options
from ruletree.render.i18n import catalogue, languages
from ruletree.reports.audit.favourable import yes_or_no
from ruletree.schema import Label

_SAMPLED_ROWS = 20_000
_WAY_OUT = "Give a ruletree model, written rules, or a saved LightGBM, XGBoost or CatBoost model."


def own_model(model: Any) -> Fitted | None:
    """None unless it is a ruletree model, or the file of one."""
    if isinstance(model, Fitted):
        return model
    if (
        isinstance(model, str | os.PathLike)
        and not is_ubjson(content := model_file.read_model_bytes(model))
        and model_file.FORMAT in (text := model_file.model_text(content, model, _WAY_OUT))
    ):
        return model_file.loads(text, str(model))
    return None


def imported_model(model: Any, table: OpenTable, options: Options) -> Fitted:
    """The table names what another library's file leaves unnamed."""
    from ruletree.importers.detect import is_saved_model
    from ruletree.importers.run import read_foreign_model

    if not isinstance(model, str | os.PathLike):
        return read_foreign_model(model, None, None, None, None)[0]
    cells = table.sample(_SAMPLED_ROWS, options.seed)
    if not is_saved_model(model):
        return _written_rules(model, cells, options)
    fitted = read_foreign_model(model, cells, options.target, None, None)[0]
    target = fitted.schema.target
    if (
        target.classes == (0, 1)
        and target.name in cells.names
        and (labels := _no_and_yes(cells, target.name, model))
    ):
        return read_foreign_model(model, cells, options.target, labels, None)[0]
    return fitted


def _written_rules(path: FilePath, cells: Table, options: Options) -> Fitted:
    """With no figures, since the audit has yet to settle which rows they are counted on."""
    from ruletree.importers.written.printed import PrintedLines
    from ruletree.importers.written.read import rules_source
    from ruletree.rules.written import RuleText, import_rules

    printed = PrintedLines(catalogue(language).entries for language in languages())
    fitted = import_rules(
        RuleText(*rules_source(Path(path), None)), printed, cells, options.target, Options()
    )
    return replace(fitted, rule_stats=None, profile=None)


def weight_column(fitted: Fitted, table: OpenTable, options: Options) -> str | None:
    """The one named, or else the one that the model was learned with, if the table has it."""
    if options.weight is not None:
        return find_names((options.weight,), table.names, table.source)[0]
    trained = fitted.metadata.options.get("weight")
    return match_names([trained], table.names).get(trained) if isinstance(trained, str) else None


def _no_and_yes(table: Table, target: str, path: object) -> list[Label] | None:
    """The table's labels for the classes 0 and 1, unless they are those numbers."""
    cells = table.cells(target)
    labels = classes_of(table.take(np.flatnonzero(~cells.missing)).cells(target))[0] if cells.known else ()
    if len(labels) != 2 or any(grammar.number(str(label)) in (0, 1) for label in labels):
        return None
    truths = [yes_or_no(label) for label in labels]
    if set(truths) != {0, 1}:
        raise RuleTreeError(
            f"{path} knows its classes only as 0 and 1, and {target!r} holds {labels[0]!r} and "
            f"{labels[1]!r}. Say which is which with `ruletree import --classes`, and audit the result."
        )
    return [labels[truths.index(truth)] for truth in (0, 1)]
